//! Every kind of batch as chunks, and its answers as a mask.

mod arrow;
mod buffer;
mod chunk;
mod hashers;
mod mask;
mod objects;
mod read;
mod rows;
mod stated;
mod strings;

pub use chunk::{BRIEF, Chunk, Sink};
pub use hashers::{INSERT, PROBE, Pass, REMOVE};
pub use mask::{Shape, answers};
pub use read::{step_len, working_bytes};
pub use stated::Stated;
