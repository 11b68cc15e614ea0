//! From hashes to bits: the only code that touches blocks through raw pointers.
//!
//! [`pipeline`] is the one batch loop. A [`pipeline::Scheme`] tells it where a hash's bits lie,
//! and an [`Isa`] gives it vector operations.
#![allow(unsafe_code)]

pub(crate) mod atomic;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx2;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx2_inline;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx512;
mod backend;
pub(crate) mod blocked;
mod cache;
pub(crate) mod mixer;
pub(crate) mod pipeline;
mod portable;
#[cfg(feature = "rayon")]
pub(crate) mod routing;
pub(crate) mod scattered;
#[cfg(feature = "parquet")]
pub(crate) mod split_block;
#[cfg(any(feature = "guava", feature = "spark"))]
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
pub(crate) mod stride_avx2;

pub use backend::Backend;
pub(crate) use backend::{Cpu, Task};
use blocked::Spots;
use cache::outgrows_cache;
pub(crate) use cache::prefetch;
use mixer::Lanes;

/// Bytes in a block, which is one cache line.
pub(crate) const BLOCK_BYTES: usize = 64;

/// Keys that go through each step together.
pub(crate) const GROUP: usize = 8;

/// An instruction set. Holding a value proves that the CPU has it.
///
/// A key's *span* is the `span_bytes(K)` bytes in which its `K` bits lie.
pub(crate) trait Isa: Copy {
    type Lanes: Lanes + Into<[u64; GROUP]>;

    fn lanes(self, values: [u64; GROUP]) -> Self::Lanes;

    /// Sets one key's bits, and says whether any was clear.
    ///
    /// # Safety
    /// The span at `span` is valid to read and write. It need not be aligned.
    unsafe fn set<const K: usize>(self, span: *mut u8, patterns: [&u64; 2]) -> bool;

    /// Moves the values whose lane in `keep` has its top bit set to the front, and counts them.
    #[cfg(feature = "rayon")]
    #[inline(always)]
    fn compress(self, values: [u64; GROUP], keep: [u64; GROUP], kept: &mut [u64; GROUP]) -> usize {
        values.into_iter().zip(keep).fold(0, |count, (value, keep)| {
            kept[count % GROUP] = value;
            count + (keep >> 63) as usize
        })
    }

    /// Tests a group of keys. Bit `i` of the result is key `i`'s answer.
    ///
    /// # Safety
    /// The span at `base` plus each offset is valid to read. It need not be aligned.
    unsafe fn test_group<const K: usize>(self, base: *const u8, spots: &Spots) -> u8;
}

/// Hides a value's origin, at no cost. LLVM would merge the shift that follows a 128-bit product
/// into `shld`, which is slow on AMD.
#[inline(always)]
fn opaque(#[allow(unused_mut)] mut value: u64) -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: there is no instruction.
    unsafe {
        core::arch::asm!("/* {} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags));
    }
    value
}
