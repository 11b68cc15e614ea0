//! What a filter stores, and its bytes in each version. docs/format.md specifies them.

mod header;
#[cfg(feature = "std")]
mod lookup;
mod model;
mod read;
mod seal;
#[cfg(feature = "std")]
mod stream;
mod write;

pub(crate) use header::Header;
#[cfg(feature = "std")]
pub(crate) use lookup::Lookup;
pub(crate) use model::{Forgetting, Growth, Holds, Kind, MAX_STAGES, Stored};
pub(crate) use read::Verify;
pub use read::stored_digest;
pub(crate) use write::{PART_BYTES, Writer};
