//! The blocked layout: all of a key's bits in one 512-bit block. A compact filter is two or three
//! such segments.
#![allow(unsafe_code)]

mod atomic;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx2;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx512;
#[cfg(all(test, target_arch = "x86_64", target_feature = "sse2"))]
mod clobbers;
mod counting;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod inline;
mod kernel;
mod locked;
mod locks;
mod pattern;
mod portable;
mod rate;
mod segment;
mod span;
mod spill;
mod window;

pub(crate) use counting::{Counted, PLANES, add_counts};
pub(crate) use locked::Locked;
pub(crate) use locks::Locks;
pub(crate) use rate::{
    keys_per_block, log_clear_per_key, measured_rate, measured_rate_of_every, rate,
};
pub(crate) use segment::Segment;
pub(crate) use spill::Spill;
pub(crate) use window::Generations;
