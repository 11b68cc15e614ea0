//! wyhash's steps on eight keys at once, in AVX-512 registers.

use super::scalar::SECRET;
use crate::simd::{Backend, Cpu};
use bytemuck::{cast, cast_ref};
use core::arch::x86_64::*;
pub use core::arch::x86_64::{
    _mm512_add_epi64 as add, _mm512_or_si512 as or, _mm512_xor_si512 as xor,
};

pub const LANES: usize = 8;

/// Keys that take each step before any takes the next. One key's steps are a long chain of multiplies.
pub const RUN: usize = 64;
pub const GROUPS: usize = RUN / LANES;

/// A value for each key of a run.
pub type Column = [__m512i; GROUPS];

/// Whether the CPU has the features that these functions ask for.
#[inline(always)]
pub fn run_on(cpu: Cpu) -> bool {
    matches!(cpu.backend(), Backend::Avx512Bw | Backend::Avx512)
}

/// Sixteen bytes of each key: the even keys' in one vector, and the odd keys' in the other.
pub type Pairs = [__m512i; 2];

/// Each key's two words for a step.
type Words = [__m512i; 2];

#[inline(always)]
pub fn lanes(vector: &__m512i) -> &[u64; LANES] {
    cast_ref(vector)
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
pub fn pairs(bytes: impl Fn(usize) -> __m128i) -> Pairs {
    let four = |first: usize| {
        let vector = _mm512_castsi128_si512(bytes(first));
        let vector = _mm512_inserti32x4::<1>(vector, bytes(first + 2));
        let vector = _mm512_inserti32x4::<2>(vector, bytes(first + 4));
        _mm512_inserti32x4::<3>(vector, bytes(first + 6))
    };
    [four(0), four(1)]
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
pub fn words([even, odd]: Pairs) -> Words {
    [_mm512_unpacklo_epi64(even, odd), _mm512_unpackhi_epi64(even, odd)]
}

/// Which of a key's bytes make up each word, by its length modulo 16. The empty key shares the
/// entry of 16 bytes, since all that it can pick are zeros.
static PICKS: [[u64; 16]; 2] = {
    const NOTHING: u64 = 0x8080_8080_8080_8080;
    const fn halves(high: u64, low: u64) -> u64 {
        (high << 32 | low) * 0x0101_0101 + 0x0302_0100_0302_0100
    }
    let (mut picks, mut len) = ([[NOTHING; 16]; 2], 1);
    while len <= 16 {
        let (entry, inset) = (len as usize % 16, len / 8 * 4);
        if len < 4 {
            picks[0][entry] = NOTHING << 24 | (len / 2) << 8 | (len - 1);
        } else {
            picks[0][entry] = halves(0, inset);
            picks[1][entry] = halves(len - 4, len - 4 - inset);
        }
        len += 1;
    }
    picks
};

/// What [`pick`] needs for the last step of keys of these lengths.
#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
pub fn picks(lens: __m512i) -> Words {
    let long = _mm512_cmpgt_epu64_mask(lens, splat(16));
    let word = |index: usize, in_order: u64| {
        let [low, high]: [__m512i; 2] = cast(PICKS[index]);
        _mm512_mask_mov_epi64(_mm512_permutex2var_epi64(low, lens, high), long, splat(in_order))
    };
    [word(0, 0x0706_0504_0302_0100), word(1, 0x0f0e_0d0c_0b0a_0908)]
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
pub fn pick([even, odd]: Pairs, [first, second]: Words) -> Words {
    const ODD_LANES: u64 = 0xff00_ff00_ff00_ff00;
    let word =
        |picks| _mm512_mask_shuffle_epi8(_mm512_shuffle_epi8(even, picks), ODD_LANES, odd, picks);
    [word(first), word(second)]
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
pub fn absorb(state: __m512i, [a, b]: Words, secret: u64) -> __m512i {
    product(xor(a, splat(secret)), xor(b, state))
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
pub fn finish(lens: __m512i, state: __m512i) -> __m512i {
    product(xor(lens, splat(SECRET[1])), state)
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
fn product(a: __m512i, b: __m512i) -> __m512i {
    let [low, high] = wide_product(a, b);
    xor(low, high)
}

/// The low and high halves of each 128-bit product, from four products of 32 by 32 bits.
#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
pub fn wide_product(a: __m512i, b: __m512i) -> [__m512i; 2] {
    let (high, mul) = (|value| _mm512_srli_epi64::<32>(value), |a, b| _mm512_mul_epu32(a, b));
    // The multiply ignores the upper half, and a shuffle leaves the shift units free.
    let (a_high, b_high) = (_mm512_shuffle_epi32::<0xf5>(a), _mm512_shuffle_epi32::<0xf5>(b));
    let bottom = mul(a, b);
    let first = add(mul(a_high, b), high(bottom));
    let second = add(mul(a, b_high), _mm512_maskz_mov_epi32(0x5555, first));
    let upper = add(add(mul(a_high, b_high), high(first)), high(second));
    [_mm512_mask_shuffle_epi32::<0xa0>(bottom, 0xaaaa, second), upper]
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
pub fn splat(value: u64) -> __m512i {
    _mm512_set1_epi64(value as i64)
}
