//! The hashes of 64 floats or decimals at once, with no branch on which of them are whole.
#![allow(unsafe_code)]

use super::scalar::{EXPONENT_BIAS, FRACTION_BITS, scale_factor};
use crate::key::wyhash::lanes::*;
use crate::key::wyhash::{Domain, SECRET};
use crate::simd::Cpu;
use bytemuck::cast;
use core::arch::x86_64::*;

/// The low halves of a run of `i128`s, and then the high ones.
pub(super) type Halves = [[u64; RUN]; 2];

/// Writes the hashes of all but NaNs and infinities, and returns a mask of those.
#[inline(always)]
pub(super) fn floats(cpu: Cpu, values: &[f64; RUN], hashes: &mut [u64; RUN]) -> u64 {
    assert!(run_on(cpu));
    // SAFETY: the CPU has the features.
    unsafe { hash_floats(values, hashes) }
}

#[inline(always)]
pub(super) fn decimals(cpu: Cpu, unscaled: &Halves, scale: i32, hashes: &mut [u64; RUN]) {
    assert!(run_on(cpu));
    // SAFETY: the CPU has the features.
    unsafe { hash_decimals(unscaled, scale, hashes) }
}

#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
fn hash_floats(values: &[f64; RUN], hashes: &mut [u64; RUN]) -> u64 {
    let (values, mut not_finite) = (values.as_chunks::<LANES>().0, [0; GROUPS]);
    let number = |group: usize| {
        let bits: __m512i = cast(values[group]);
        let exponent = _mm512_and_si512(_mm512_srli_epi64::<FRACTION_BITS>(bits), splat(0x7ff));
        not_finite[group] = _mm512_cmpeq_epi64_mask(exponent, splat(0x7ff));
        let fraction = _mm512_and_si512(bits, splat((1 << FRACTION_BITS) - 1));
        let normal = _mm512_test_epi64_mask(exponent, exponent);
        let magnitude = _mm512_mask_or_epi64(fraction, normal, fraction, splat(1 << FRACTION_BITS));
        let twos = add(_mm512_max_epu64(exponent, splat(1)), splat(-EXPONENT_BIAS as u64));
        let zeros = trailing_zeros(magnitude);
        let (odd, twos) = (_mm512_srlv_epi64(magnitude, zeros), add(twos, zeros));
        Numbers { negative: _mm512_movepi64_mask(bits), odd: [odd, splat(0)], twos }
    };
    hash(number, hashes);
    u64::from_le_bytes(not_finite)
}

#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
fn hash_decimals(unscaled: &Halves, scale: i32, hashes: &mut [u64; RUN]) {
    let factor = scale_factor(scale);
    let (factor_low, factor_high) = (splat(factor as u64), splat((factor >> 64) as u64));
    let number = |group: usize| {
        let half = |index: usize| cast(unscaled[index].as_chunks::<LANES>().0[group]);
        let (low, high): (__m512i, __m512i) = (half(0), half(1));
        let (negative, empty) = (_mm512_movepi64_mask(high), _mm512_testn_epi64_mask(low, low));
        // Negating borrows from the high half, unless the low one is zero.
        let borrow = _mm512_maskz_mov_epi64(!empty, splat(u64::MAX));
        let high = _mm512_mask_sub_epi64(high, negative, borrow, high);
        let low = _mm512_mask_sub_epi64(low, negative, splat(0), low);

        let twos = splat(-i64::from(scale) as u64);
        let twos = _mm512_mask_add_epi64(twos, empty, twos, splat(64));
        let (low, high) =
            (_mm512_mask_mov_epi64(low, empty, high), _mm512_maskz_mov_epi64(!empty, high));
        let zeros = trailing_zeros(low);
        let from_high = _mm512_sllv_epi64(high, _mm512_sub_epi64(splat(64), zeros));
        let (low, high) =
            (or(_mm512_srlv_epi64(low, zeros), from_high), _mm512_srlv_epi64(high, zeros));

        let crossed =
            add(_mm512_mullo_epi64(low, factor_high), _mm512_mullo_epi64(high, factor_low));
        let [low, high] = wide_product(low, factor_low);
        Numbers { negative, odd: [low, add(high, crossed)], twos: add(twos, zeros) }
    };
    hash(number, hashes);
}

/// ±`odd` × 2^`twos` in each lane. Zero has an `odd` of zero.
#[derive(Clone, Copy)]
struct Numbers {
    negative: __mmask8,
    /// The low and the high half.
    odd: [__m512i; 2],
    twos: __m512i,
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
fn trailing_zeros(magnitude: __m512i) -> __m512i {
    // The lowest set bit, as a float, has the count of zeros below it for its exponent.
    let lowest = _mm512_and_si512(magnitude, _mm512_sub_epi64(splat(0), magnitude));
    let bits = _mm512_castpd_si512(_mm512_cvtepu64_pd(lowest));
    _mm512_sub_epi64(_mm512_srli_epi64::<FRACTION_BITS>(bits), splat(1023))
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
fn hash(mut number: impl FnMut(usize) -> Numbers, hashes: &mut [u64; RUN]) {
    let hashes = hashes.as_chunks_mut::<LANES>().0;
    let mut numbers = [Numbers { negative: 0, odd: [splat(0); 2], twos: splat(0) }; GROUPS];
    let mut whole = [0; GROUPS];
    for group in 0..GROUPS {
        numbers[group] = number(group);
        let Numbers { negative, odd: [low, high], twos } = numbers[group];
        // A count that is negative, or over 63, shifts everything out.
        let value = _mm512_sllv_epi64(low, twos);
        let lost = or(high, xor(low, _mm512_srlv_epi64(value, twos)));
        let most = _mm512_mask_mov_epi64(splat(u64::MAX), negative, splat(1 << 63));
        whole[group] =
            _mm512_mask_cmple_epu64_mask(_mm512_testn_epi64_mask(lost, lost), value, most);
        hashes[group] = cast(_mm512_mask_sub_epi64(value, negative, splat(0), value));
    }
    if whole == [u8::MAX; GROUPS] {
        return;
    }
    // wyhash of the 24 bytes `low`, `high` and `twos`.
    let start = |domain: Domain| splat(domain.tag() ^ SECRET[0]);
    let mut state: Column = [splat(0); GROUPS];
    for (state, Numbers { negative, odd, .. }) in state.iter_mut().zip(&numbers) {
        let start =
            _mm512_mask_mov_epi64(start(Domain::Positive), *negative, start(Domain::Negative));
        *state = absorb(start, *odd, SECRET[1]);
    }
    for (state, Numbers { odd: [_, high], twos, .. }) in state.iter_mut().zip(&numbers) {
        *state = absorb(*state, [*high, *twos], SECRET[1]);
    }
    for group in 0..GROUPS {
        let hashed = finish(splat(24), state[group]);
        hashes[group] = cast(_mm512_mask_mov_epi64(hashed, whole[group], cast(hashes[group])));
    }
}
