//! The arithmetic from a hash to a block and a bit pattern. It is part of the stored format.
//!
//! It is written once, over [`Lanes`], for one key and for a vector of keys. It uses only the low
//! half of 64-bit products, since no vector unit has the high half.

use crate::simd::Lanes;

/// Odd, and 32 bits wide, so that AVX2 multiplies by it in three instructions instead of six. Near
/// 2^32, so that the carry out of a word's low half spans the whole of its high half.
const FACTOR: u64 = 0xf135_7aeb;

#[inline(always)]
pub(crate) fn xorshift<V: Lanes>(value: V) -> V {
    value.xor(value.shr(32))
}

/// The word drawn after `word`. Each step is a bijection, so distinct hashes stay distinct.
#[inline(always)]
pub(crate) fn next<V: Lanes>(word: V) -> V {
    xorshift(word).mul(FACTOR)
}

/// The first word drawn from a hash. Its top bits choose the block.
///
/// With a multiply fewer, even of full width, the block is a linear function of keys that differ
/// only in their high half, and their rate is up to 1.5 times the target.
#[inline(always)]
pub(crate) fn mix<V: Lanes>(hash: V, salt: u64) -> V {
    next(next(hash.xor(hash.splat(salt)).mul(FACTOR)))
}

/// Spreads a seed over 64 bits, so that near seeds, and a filter's segments, are unrelated.
#[inline]
pub(crate) fn salt(seed: u64, segment: usize) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    xorshift(next(mix(seed, GOLDEN_RATIO.wrapping_mul(segment as u64 + 1))))
}
