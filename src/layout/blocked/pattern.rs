//! Where a hash's bits lie. This is part of the stored format.
//!
//! A key's *span* is `2 * W` little-endian 32-bit words: a whole block (`W` = 8), or half of one when `K`
//! is 4 (`W` = 4). Byte `i` of a pattern names one bit. Its top bit chooses between word `i` and
//! word `i + W`, and its low five bits count down from that word's highest bit. So one byte blend
//! and one shift test eight bits in a 256-bit register. `K` = 16 uses two patterns.

use crate::mixer;
use crate::simd::{BLOCK_BYTES, GROUP, Lanes};
use core::mem::MaybeUninit;

/// The bits of each pattern byte that are used.
pub(super) const PATTERN_BITS: u64 = 0x9f9f_9f9f_9f9f_9f9f;

pub(crate) const fn span_bytes(k: usize) -> usize {
    if k == 4 { BLOCK_BYTES / 2 } else { BLOCK_BYTES }
}

pub(crate) const fn pattern_count(k: usize) -> usize {
    k.div_ceil(8)
}

/// Where a group's bits lie.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Spots<const K: usize> {
    pub places: [u64; GROUP],
    first: [u64; GROUP],
    /// Written only when `K` is 16, since stores are what limits an insert.
    second: MaybeUninit<[u64; GROUP]>,
}

impl<const K: usize> Spots<K> {
    #[inline(always)]
    pub fn new(places: [u64; GROUP], first: [u64; GROUP], second: [u64; GROUP]) -> Self {
        Self {
            places,
            first,
            second: if K == 16 { MaybeUninit::new(second) } else { MaybeUninit::uninit() },
        }
    }

    /// With one pattern a key, that pattern twice.
    #[inline(always)]
    pub fn patterns(&self) -> [&[u64; GROUP]; 2] {
        // SAFETY: `new` wrote it for this `K`.
        [&self.first, if K == 16 { unsafe { self.second.assume_init_ref() } } else { &self.first }]
    }

    #[inline(always)]
    pub fn patterns_of(&self, key: usize) -> [&u64; 2] {
        let [first, second] = self.patterns();
        [&first[key], &second[key]]
    }
}

/// The byte offset of a key's span, and its patterns, from its mixed hash and its block's offset.
#[inline(always)]
pub(super) fn locate<V: Lanes>(k: usize, mut offset: V, mixed: V) -> (V, [V; 2]) {
    let first = mixer::next(mixed);
    if k == 4 {
        offset = offset.add(first.shr(58).and(mixed.splat(32)));
    }
    // Without the shift, its low bytes would follow from a few bytes of the first.
    let second = if k == 16 { mixer::xorshift(mixer::next(first)) } else { mixed.splat(0) };
    (offset, [first, second])
}

/// Calls `each` with the index of the 32-bit word, counted from the span's start, and the mask of
/// every bit in `patterns`.
#[inline(always)]
pub(super) fn for_each_bit(k: usize, patterns: [u64; 2], mut each: impl FnMut(usize, u32)) {
    let words = span_bytes(k) / 8;
    for pattern in &patterns[..pattern_count(k)] {
        for word in 0..words {
            let byte = (pattern >> (8 * word)) as u8;
            each(word + usize::from(byte >> 7) * words, 0x8000_0000 >> (byte & 31));
        }
    }
}
