//! One array of blocks, and the kernel that its plan calls for. Every native filter is made of these.

mod algebra;
mod atomic;
mod blocks;
pub(crate) mod bytes;
mod counts;
#[cfg(feature = "rayon")]
mod crew;
#[cfg(feature = "rayon")]
pub(crate) mod parallel;
mod placement;
#[cfg(feature = "rayon")]
mod share;
mod subset;
mod window;

pub(crate) use blocks::Array;
pub(crate) use counts::Counts;
pub(crate) use subset::{CHUNK, narrow, pick};
