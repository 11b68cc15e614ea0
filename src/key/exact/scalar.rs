//! One number at a time.

use super::limbs;
use crate::key::wyhash::{Domain, wyhash};
use alloc::vec::Vec;

pub(super) const FRACTION_BITS: u32 = 52;

/// A float's significand is multiplied by 2 to the power of its exponent field less this.
pub(super) const EXPONENT_BIAS: i64 = 1075;

#[inline]
pub(crate) fn integer(negative: bool, magnitude: u128) -> u64 {
    own_hash(negative, magnitude).unwrap_or_else(|| exact_wide(negative, magnitude, 0, 1))
}

#[inline(always)]
pub(crate) fn float(value: f64) -> u64 {
    let (negative, bits) = (value.is_sign_negative(), value.to_bits());
    let fraction = bits % (1 << FRACTION_BITS);
    match (bits >> FRACTION_BITS) as i64 & 0x7ff {
        0x7ff if value.is_nan() => wyhash(b"nan", Domain::NotFinite),
        0x7ff => wyhash(if negative { b"-inf" } else { b"+inf" }, Domain::NotFinite),
        0 => exact(negative, fraction, 1 - EXPONENT_BIAS, 1),
        exponent => exact(negative, fraction | 1 << FRACTION_BITS, exponent - EXPONENT_BIAS, 1),
    }
}

/// `unscaled / 10^scale`.
#[inline(always)]
pub(crate) fn decimal(unscaled: i128, scale: i32) -> u64 {
    let (twos, factor) = (-i64::from(scale), scale_factor(scale));
    match i64::try_from(unscaled) {
        Ok(short) => exact(short < 0, short.unsigned_abs(), twos, factor),
        Err(_) => exact_wide(unscaled < 0, unscaled.unsigned_abs(), twos, factor),
    }
}

/// `5^-scale`, modulo 2^128.
#[inline(always)]
pub(super) fn scale_factor(scale: i32) -> u128 {
    SCALE_FACTORS.get(scale as usize).copied().unwrap_or_else(|| power_of_5(-i64::from(scale)))
}

/// `±magnitude / 10^scale`, where `magnitude` is unsigned and little-endian.
pub(crate) fn big(negative: bool, magnitude: &[u8], scale: i64) -> u64 {
    let mut twos = scale.wrapping_neg();
    let mut fives = twos;
    if let Some(magnitude) = narrow(magnitude) {
        return exact_wide(negative, magnitude, twos, power_of_5(fives));
    }
    let mut number = limbs::from_bytes(significant(magnitude));
    twos = twos.wrapping_add_unsigned(limbs::remove_twos(&mut number));
    fives = fives.wrapping_add_unsigned(limbs::remove_odd_factor(&mut number, &[5]));
    let mut magnitude = Vec::with_capacity(size_of_val(&number[..]) + 16);
    magnitude.extend(number.into_iter().flat_map(u64::to_le_bytes));
    if let Some(magnitude) = narrow(&magnitude) {
        return exact_wide(negative, magnitude, twos, power_of_5(fives));
    }
    magnitude.truncate(significant(&magnitude).len());
    magnitude.extend(twos.to_le_bytes().into_iter().chain(fives.to_le_bytes()));
    wyhash(&magnitude, sign(negative))
}

fn significant(magnitude: &[u8]) -> &[u8] {
    &magnitude[..magnitude.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

fn narrow(magnitude: &[u8]) -> Option<u128> {
    let (magnitude, mut bytes) = (significant(magnitude), [0; 16]);
    bytes.get_mut(..magnitude.len())?.copy_from_slice(magnitude);
    Some(u128::from_le_bytes(bytes))
}

#[inline]
fn sign(negative: bool) -> Domain {
    if negative { Domain::Negative } else { Domain::Positive }
}

#[inline]
fn own_hash(negative: bool, magnitude: u128) -> Option<u64> {
    let magnitude = u64::try_from(magnitude).ok()?;
    if negative {
        0i64.checked_sub_unsigned(magnitude).map(|value| value as u64)
    } else {
        Some(magnitude)
    }
}

/// Five times this is 1, modulo 2^128.
const ONE_FIFTH: u128 = 0xcccc_cccc_cccc_cccc_cccc_cccc_cccc_cccd;

/// `5^exponent`, modulo 2^128.
const fn power_of_5(exponent: i64) -> u128 {
    let (mut square, mut left) =
        (if exponent < 0 { ONE_FIFTH } else { 5 }, exponent.unsigned_abs());
    let mut power = 1u128;
    while left != 0 {
        power = power.wrapping_mul(if left % 2 == 1 { square } else { 1 });
        (square, left) = (square.wrapping_mul(square), left / 2);
    }
    power
}

/// `5^-scale` for the scales that SQL allows.
static SCALE_FACTORS: [u128; 39] = {
    let (mut factors, mut scale) = ([0; _], 0);
    while scale < factors.len() {
        factors[scale] = power_of_5(-(scale as i64));
        scale += 1;
    }
    factors
};

/// The hash of ±`magnitude` × 2^`twos` × `odd_factor`.
#[inline(always)]
fn exact(negative: bool, magnitude: u64, twos: i64, odd_factor: u128) -> u64 {
    if magnitude == 0 {
        return 0;
    }
    let zeros = magnitude.trailing_zeros();
    of_odd(negative, odd_factor.wrapping_mul((magnitude >> zeros).into()), twos + i64::from(zeros))
}

/// The same for more than 64 bits, which few numbers need.
#[inline]
fn exact_wide(negative: bool, magnitude: u128, twos: i64, odd_factor: u128) -> u64 {
    if magnitude == 0 {
        return 0;
    }
    let zeros = magnitude.trailing_zeros();
    of_odd(negative, odd_factor.wrapping_mul(magnitude >> zeros), twos.wrapping_add(zeros.into()))
}

#[inline(always)]
fn of_odd(negative: bool, odd: u128, twos: i64) -> u64 {
    let (low, high) = (odd as u64, (odd >> 64) as u64);
    // One test, since a decimal's `twos` alone is hard to predict.
    if high | twos as u64 >> 6 == 0
        && let Some(hash) = own_hash(negative, u128::from(low) << (twos % 64))
    {
        return hash;
    }
    wyhash([low, high, twos as u64].map(u64::to_le_bytes).as_flattened(), sign(negative))
}
