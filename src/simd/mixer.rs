//! The arithmetic from a hash to a block and a bit pattern. It is part of the stored format.
//!
//! It is written once, over [`Lanes`], for one key and for a vector of keys. It uses only the low
//! half of 64-bit products, since no vector unit has the high half.

/// One `u64`, or several side by side. All arithmetic wraps.
pub(crate) trait Lanes: Copy {
    fn splat(self, value: u64) -> Self;
    fn xor(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn add(self, other: Self) -> Self;
    fn shl(self, bits: u32) -> Self;
    fn shr(self, bits: u32) -> Self;
    fn mul(self, factor: u64) -> Self;
    /// The full product of each lane's low 32 bits and `factor`.
    fn mul_low_half(self, factor: u32) -> Self;

    /// `self * count / 2^64`: an even choice below `count` that all 64 bits take part in.
    #[inline(always)]
    fn scale(self, count: u32) -> Self {
        scale_by_halves(self, count)
    }
}

/// [`Lanes::scale`] from 32-bit products, which a loop over `u64`s can vectorise.
#[inline(always)]
pub(crate) fn scale_by_halves<V: Lanes>(value: V, count: u32) -> V {
    let carry = value.mul_low_half(count).shr(32);
    value.shr(32).mul_low_half(count).add(carry).shr(32)
}

impl Lanes for u64 {
    #[inline(always)]
    fn splat(self, value: u64) -> Self {
        value
    }
    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        self ^ other
    }
    #[inline(always)]
    fn and(self, other: Self) -> Self {
        self & other
    }
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.wrapping_add(other)
    }
    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        self << bits
    }
    #[inline(always)]
    fn shr(self, bits: u32) -> Self {
        self >> bits
    }
    #[inline(always)]
    fn mul(self, factor: u64) -> Self {
        self.wrapping_mul(factor)
    }
    #[inline(always)]
    fn mul_low_half(self, factor: u32) -> Self {
        u64::from(self as u32) * u64::from(factor)
    }
    #[inline(always)]
    fn scale(self, count: u32) -> Self {
        super::opaque(((u128::from(self) * u128::from(count)) >> 64) as u64)
    }
}

/// Odd, and 32 bits wide, so that AVX2 multiplies by it in three instructions instead of six. Near
/// 2^32, so that the carry out of a word's low half spans the whole of its high half.
const FACTOR: u64 = 0xf135_7aeb;

#[inline(always)]
pub(crate) fn fold<V: Lanes>(value: V) -> V {
    value.xor(value.shr(32))
}

/// The word drawn after `word`. Each step is a bijection, so distinct hashes stay distinct.
#[inline(always)]
pub(crate) fn next<V: Lanes>(word: V) -> V {
    fold(word).mul(FACTOR)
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
pub(crate) fn salt(seed: u64, segment: usize) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    fold(next(mix(seed, GOLDEN_RATIO.wrapping_mul(segment as u64 + 1))))
}
