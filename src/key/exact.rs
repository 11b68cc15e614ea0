//! The hash of a number, which follows from its exact value alone.
//!
//! An integer from -2^63 to 2^64 - 1 is its own hash. Any other finite number is written in one way
//! only as ±m × 2^a × 5^b, with m divisible by neither 2 nor 5. Modulo 2^128, dividing by 5 is a
//! multiplication, so a float and a decimal reach the same m × 5^b with no loop over their digits.

use super::wyhash::{Domain, wyhash};
use crate::simd::Cpu;
use alloc::vec::Vec;

#[inline]
pub(super) fn integer(negative: bool, magnitude: u128) -> u64 {
    own_hash(negative, magnitude).unwrap_or_else(|| exact(negative, magnitude, 0, 1))
}

#[inline(always)]
pub(super) fn float(value: f64) -> u64 {
    const FRACTION_BITS: u32 = 52;
    let (negative, bits) = (value.is_sign_negative(), value.to_bits());
    let fraction = u128::from(bits % (1 << FRACTION_BITS));
    match (bits >> FRACTION_BITS) as i64 & 0x7ff {
        0x7ff if value.is_nan() => wyhash(b"nan", Domain::NotFinite),
        0x7ff => wyhash(if negative { b"-inf" } else { b"+inf" }, Domain::NotFinite),
        0 => exact(negative, fraction, -1074, 1),
        exponent => exact(negative, fraction | 1 << FRACTION_BITS, exponent - 1075, 1),
    }
}

/// `unscaled / 10^scale`.
#[inline(always)]
pub(super) fn decimal(unscaled: i128, scale: i32) -> u64 {
    let exponent = -i64::from(scale);
    let factor = SCALE_FACTORS.get(scale as usize).copied();
    let factor = factor.unwrap_or_else(|| power_of_5(exponent));
    exact(unscaled < 0, unscaled.unsigned_abs(), exponent, factor)
}

/// `±magnitude / 10^scale`, where `magnitude` is unsigned and little-endian.
pub(super) fn big(negative: bool, magnitude: &[u8], scale: i64) -> u64 {
    let mut twos = scale.wrapping_neg();
    let mut fives = twos;
    if let Some(magnitude) = narrow(magnitude) {
        return exact(negative, magnitude, twos, power_of_5(fives));
    }
    let mut magnitude = magnitude.to_vec();
    twos = twos.wrapping_add(remove_factor(&mut magnitude, 2));
    fives = fives.wrapping_add(remove_factor(&mut magnitude, 5));
    if let Some(magnitude) = narrow(&magnitude) {
        return exact(negative, magnitude, twos, power_of_5(fives));
    }
    magnitude.truncate(significant(&magnitude).len());
    magnitude.extend(twos.to_le_bytes().into_iter().chain(fives.to_le_bytes()));
    wyhash(&magnitude, sign(negative))
}

/// [`float`] of each key. `hashes` is as long as `keys`.
#[inline]
#[allow(dead_code)]
pub(super) fn floats<K>(cpu: Cpu, keys: &[K], value: impl Fn(&K) -> f64, hashes: &mut [u64]) {
    cpu.vectorize(
        #[inline(always)]
        || hashes.iter_mut().zip(keys).for_each(|(hash, key)| *hash = float(value(key))),
    );
}

/// [`decimal`] of each key. `hashes` is as long as `keys`.
#[inline]
#[allow(dead_code)]
pub(super) fn decimals<K>(
    cpu: Cpu,
    keys: &[K],
    parts: impl Fn(&K) -> (i128, i32),
    hashes: &mut [u64],
) {
    cpu.vectorize(
        #[inline(always)]
        || {
            for (hash, (unscaled, scale)) in hashes.iter_mut().zip(keys.iter().map(parts)) {
                *hash = decimal(unscaled, scale);
            }
        },
    );
}

fn significant(magnitude: &[u8]) -> &[u8] {
    &magnitude[..magnitude.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

fn narrow(magnitude: &[u8]) -> Option<u128> {
    let (magnitude, mut bytes) = (significant(magnitude), [0; 16]);
    bytes.get_mut(..magnitude.len())?.copy_from_slice(magnitude);
    Some(u128::from_le_bytes(bytes))
}

/// Divides a positive number by `factor` as often as it can, and says how often.
fn remove_factor(magnitude: &mut Vec<u8>, factor: u64) -> i64 {
    let mut removed = 0;
    // Many at a step first, since each step passes over the whole number.
    for count in [(1u64 << 55).ilog(factor), 1] {
        let divisor = factor.pow(count);
        loop {
            let (mut quotient, mut remainder) = (significant(magnitude).to_vec(), 0);
            for byte in quotient.iter_mut().rev() {
                let dividend = remainder << 8 | u64::from(*byte);
                (*byte, remainder) = ((dividend / divisor) as u8, dividend % divisor);
            }
            if remainder != 0 {
                break;
            }
            *magnitude = quotient;
            removed += i64::from(count);
        }
    }
    removed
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
fn exact(negative: bool, magnitude: u128, twos: i64, odd_factor: u128) -> u64 {
    if magnitude == 0 {
        return 0;
    }
    let twos = twos.wrapping_add(magnitude.trailing_zeros().into());
    let odd = (magnitude >> magnitude.trailing_zeros()).wrapping_mul(odd_factor);
    // One test, since a decimal's `twos` alone is hard to predict.
    if (twos as u64).saturating_add(64) <= odd.leading_zeros().into()
        && let Some(hash) = own_hash(negative, odd << twos)
    {
        return hash;
    }
    let words = [odd as u64, (odd >> 64) as u64, twos as u64];
    wyhash(words.map(u64::to_le_bytes).as_flattened(), sign(negative))
}
