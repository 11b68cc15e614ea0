//! The stored format, which docs/format.md specifies.

#[cfg(feature = "std")]
mod file;
mod header;
#[cfg(feature = "std")]
mod lookup;
mod read;
mod seal;
#[cfg(feature = "serde")]
mod serde;
#[cfg(feature = "std")]
mod stream;
mod write;

#[cfg(feature = "std")]
pub use lookup::FilterFile;
pub use read::stored_digest;
