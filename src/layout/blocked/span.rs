//! A span's bits as one vector, for kernels that do more than set or test them. A span of half a
//! block leaves the other half clear.

use super::kernel::Kernel;
use super::pattern::{PATTERN_BITS, Spots};
use crate::simd::pipeline::Scheme;
use crate::simd::{BLOCK_BYTES, GROUP, Isa, Lanes};
use core::ptr::copy_nonoverlapping;

/// The bits of one key of a group.
#[inline(always)]
pub(super) fn mask<S: Scheme, I: Isa>(isa: I, spots: &S::Spots, key: usize) -> I::Lanes {
    let mut words = [0; GROUP];
    // SAFETY: a span is at most a block.
    unsafe { S::set(isa, words.as_mut_ptr().cast(), spots, key) };
    isa.lanes(words)
}

/// The offset of one hash's span within the kernel's bytes, and its bits.
#[inline(always)]
pub(super) fn locate<const K: usize, I: Isa>(
    isa: I,
    kernel: Kernel<K>,
    hash: u64,
) -> (usize, I::Lanes) {
    let (offset, [first, second]) = kernel.locate(kernel.bytes(), hash);
    let spots =
        Spots::new([0; GROUP], [first & PATTERN_BITS; GROUP], [second & PATTERN_BITS; GROUP]);
    (offset, mask::<Kernel<K>, I>(isa, &spots, 0))
}

/// Where a span at `offset` lies once each block has become the first of a run of `blocks`.
#[inline(always)]
pub(super) fn spread<S: Scheme>(offset: usize, blocks: usize) -> usize {
    let in_block = if S::SPAN_BYTES == BLOCK_BYTES { 0 } else { offset % BLOCK_BYTES };
    (offset - in_block) * blocks + in_block
}

/// # Safety
/// The span is valid to read.
#[inline(always)]
pub(super) unsafe fn read<S: Scheme, I: Isa>(isa: I, span: *const u8) -> I::Lanes {
    let mut words = [0; GROUP];
    // SAFETY: a span is at most a block, and the caller vouches for this one.
    unsafe { copy_nonoverlapping(span, words.as_mut_ptr().cast(), S::SPAN_BYTES) };
    isa.lanes(words)
}

/// # Safety
/// The span is valid to write.
#[inline(always)]
pub(super) unsafe fn write<S: Scheme, I: Isa>(span: *mut u8, bits: I::Lanes) {
    let words: [u64; GROUP] = bits.into();
    // SAFETY: as in `read`.
    unsafe { copy_nonoverlapping(words.as_ptr().cast(), span, S::SPAN_BYTES) };
}

#[inline(always)]
pub(super) fn without<V: Lanes>(bits: V, others: V) -> V {
    bits.xor(bits.and(others))
}
