//! Where a hash's bits lie. This is part of the stored format.
//!
//! A key's *span* is `2 * W` little-endian 32-bit words: a whole block (`W` = 8), or half of one when `K`
//! is 4 (`W` = 4). Byte `i` of a pattern names one bit. Its top bit chooses between word `i` and
//! word `i + W`, and its low five bits count down from that word's highest bit. So one byte blend
//! and one shift test eight bits in a 256-bit register. `K` = 16 uses two patterns.

use crate::mixer;
use crate::simd::{BLOCK_BYTES, GROUP, Lanes};

/// The bits of each pattern byte that are used. Vector shifts need the others clear.
const PATTERN_BITS: u64 = 0x9f9f_9f9f_9f9f_9f9f;

pub(crate) const fn span_bytes(k: usize) -> usize {
    if k == 4 { BLOCK_BYTES / 2 } else { BLOCK_BYTES }
}

pub(crate) const fn pattern_count(k: usize) -> usize {
    k.div_ceil(8)
}

/// Where a group's bits lie.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Spots {
    pub offsets: [u64; GROUP],
    pub patterns: [[u64; GROUP]; 2],
}

/// The byte offset of a hash's span, and its patterns.
#[inline(always)]
pub(super) fn locate<V: Lanes>(k: usize, salt: u64, blocks: u32, hash: V) -> (V, [V; 2]) {
    let mixed = mixer::mix(hash, salt);
    let first = mixer::next(mixed);
    let mut offset = mixed.scale(blocks).shl(6);
    if k == 4 {
        offset = offset.add(first.shr(58).and(hash.splat(32)));
    }
    let used = hash.splat(PATTERN_BITS);
    // Without the shift, its low bytes would follow from a few bytes of the first.
    let second =
        if k == 16 { mixer::xorshift(mixer::next(first)).and(used) } else { hash.splat(0) };
    (offset, [first.and(used), second])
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
