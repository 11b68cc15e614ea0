//! Instruction sets, vectors of keys, and the batch loops. Nothing here knows a layout.
//!
//! [`pipeline`] is the loop for layouts that keep a key's bits together, and [`scattered`] the one
//! for those that spread them.
#![allow(unsafe_code)]
#![cfg_attr(
    not(all(target_arch = "x86_64", target_feature = "sse2")),
    allow(dead_code, unused_imports, reason = "much of this serves only the x86 back ends")
)]

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
pub(crate) mod avx2;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx512;
mod backend;
mod cache;
mod cpu;
mod isa;
pub(crate) mod pipeline;
mod portable;
pub(crate) mod scattered;

pub use backend::Backend;
#[cfg(any(feature = "guava", feature = "spark"))]
pub(crate) use cache::outgrows_cache;
pub(crate) use cache::{BLOCK_BYTES, LAST_CACHE_BYTES, prefetch, prefetch_to_write};
pub(crate) use cpu::Cpu;
pub(crate) use isa::{GROUP, Isa, Lanes, Task, load, opaque, rolled, scale_by_halves};
