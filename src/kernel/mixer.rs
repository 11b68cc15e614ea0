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
        let carry = self.mul_low_half(count).shr(32);
        self.shr(32).mul_low_half(count).add(carry).shr(32)
    }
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
        ((u128::from(self) * u128::from(count)) >> 64) as u64
    }
}

/// Odd, with well-spread bits: the golden ratio, and the two multipliers of SplitMix64.
const FACTORS: [u64; 3] = [0x9e37_79b9_7f4a_7c15, 0xbf58_476d_1ce4_e5b9, 0x94d0_49bb_1331_11eb];

#[inline(always)]
pub(crate) fn fold<V: Lanes>(value: V) -> V {
    value.xor(value.shr(32))
}

/// The first word drawn from a hash. Its top bits choose the block.
#[inline(always)]
pub(crate) fn mix<V: Lanes>(hash: V, salt: u64) -> V {
    fold(hash.xor(hash.splat(salt)).mul(FACTORS[0])).mul(FACTORS[1])
}

/// The word drawn after `word`. Each step is a bijection, so distinct hashes stay distinct.
#[inline(always)]
pub(crate) fn next<V: Lanes>(word: V) -> V {
    fold(word).mul(FACTORS[2])
}

/// Spreads a seed over 64 bits, so that near seeds, and a filter's segments, are unrelated.
pub(crate) fn salt(seed: u64, segment: usize) -> u64 {
    let segment = FACTORS[2].wrapping_mul(segment as u64 + 1);
    fold(next(mix(seed, segment)))
}
