//! For code that is generic over filters, or that hashes keys itself: the adapters.

mod batch;
mod line;
mod lines;
mod traits;
mod typed;

pub use batch::KeyBatch;
pub use lines::LineReader;
pub use traits::{Insert, Probe, Remove};
