//! Numbers as keys.
//!
//! An integer from -2^63 to 2^64 - 1 is its own hash. Any other finite number is written in one way
//! only as ±m × 2^a × 5^b, with m divisible by neither 2 nor 5. Modulo 2^128, dividing by 5 is a
//! multiplication, so a float and a decimal reach the same m × 5^b with no loop over their digits.

use super::text::{Domain, wyhash};
use super::{Key, KeyHash, TextRule};
use alloc::vec::Vec;

macro_rules! small_integer_keys {
    ($($integer:ty),+) => {$(
        impl Key for $integer {
            #[inline]
            fn key_hash(&self, _: TextRule) -> KeyHash {
                KeyHash(*self as u64)
            }
        }
    )+};
}
small_integer_keys!(bool, u8, u16, u32, i8, i16, i32);

macro_rules! word_keys {
    ($($integer:ty),+) => {$(
        impl Key for $integer {
            #[inline]
            fn key_hash(&self, _: TextRule) -> KeyHash {
                KeyHash(*self as u64)
            }

            #[inline]
            fn as_hashes(keys: &[Self]) -> Option<&[u64]> {
                (size_of::<Self>() == 8).then(|| bytemuck::cast_slice(keys))
            }
        }
    )+};
}
word_keys!(u64, i64, usize, isize);

impl Key for u128 {
    #[inline]
    fn key_hash(&self, _: TextRule) -> KeyHash {
        u64::try_from(*self).map_or_else(|_| exact(false, *self, 0, 1), KeyHash)
    }
}

impl Key for i128 {
    #[inline]
    fn key_hash(&self, _: TextRule) -> KeyHash {
        let (negative, magnitude) = (*self < 0, self.unsigned_abs());
        own_hash(negative, magnitude).unwrap_or_else(|| exact(negative, magnitude, 0, 1))
    }
}

impl Key for f32 {
    #[inline]
    fn key_hash(&self, rule: TextRule) -> KeyHash {
        f64::from(*self).key_hash(rule)
    }
}

impl Key for f64 {
    #[inline(always)]
    fn key_hash(&self, _: TextRule) -> KeyHash {
        const FRACTION_BITS: u32 = 52;
        let (negative, bits) = (self.is_sign_negative(), self.to_bits());
        let fraction = u128::from(bits % (1 << FRACTION_BITS));
        match (bits >> FRACTION_BITS) as i64 & 0x7ff {
            0x7ff if self.is_nan() => wyhash(b"nan", Domain::NotFinite),
            0x7ff => wyhash(if negative { b"-inf" } else { b"+inf" }, Domain::NotFinite),
            0 => exact(negative, fraction, -1074, 1),
            exponent => exact(negative, fraction | 1 << FRACTION_BITS, exponent - 1075, 1),
        }
    }
}

/// The number `unscaled / 10^scale`, as Arrow, Parquet and SQL hold decimals.
///
/// ```
/// use bloomline::{Decimal, KeyHash};
///
/// assert_eq!(KeyHash::of(&Decimal::new(500, 2)), KeyHash::of(&5));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Decimal {
    unscaled: i128,
    scale: i32,
}

impl Decimal {
    /// `scale` is the number of digits after the point, and may be negative.
    pub const fn new(unscaled: i128, scale: i32) -> Self {
        Self { unscaled, scale }
    }
}

impl Key for Decimal {
    #[inline(always)]
    fn key_hash(&self, _: TextRule) -> KeyHash {
        let exponent = -i64::from(self.scale);
        let factor = SCALE_FACTORS.get(self.scale as usize).copied();
        let factor = factor.unwrap_or_else(|| power_of_5(exponent));
        exact(self.unscaled < 0, self.unscaled.unsigned_abs(), exponent, factor)
    }
}

/// An integer or a decimal of any size.
///
/// ```
/// use bloomline::{BigDecimal, KeyHash};
///
/// let mut magnitude = [0; 26];
/// magnitude[25] = 1;
/// assert_eq!(KeyHash::of(&BigDecimal::new(false, &magnitude, 0)), KeyHash::of(&2f64.powi(200)));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct BigDecimal<'a> {
    negative: bool,
    magnitude: &'a [u8],
    scale: i64,
}

impl<'a> BigDecimal<'a> {
    /// The number `±magnitude / 10^scale`, where `magnitude` is unsigned and little-endian.
    pub const fn new(negative: bool, magnitude: &'a [u8], scale: i64) -> Self {
        Self { negative, magnitude, scale }
    }
}

impl Key for BigDecimal<'_> {
    fn key_hash(&self, _: TextRule) -> KeyHash {
        let mut twos = self.scale.wrapping_neg();
        let mut fives = twos;
        if let Some(magnitude) = narrow(self.magnitude) {
            return exact(self.negative, magnitude, twos, power_of_5(fives));
        }
        let mut magnitude = self.magnitude.to_vec();
        twos = twos.wrapping_add(remove_factor(&mut magnitude, 2));
        fives = fives.wrapping_add(remove_factor(&mut magnitude, 5));
        if let Some(magnitude) = narrow(&magnitude) {
            return exact(self.negative, magnitude, twos, power_of_5(fives));
        }
        magnitude.truncate(significant(&magnitude).len());
        magnitude.extend(twos.to_le_bytes().into_iter().chain(fives.to_le_bytes()));
        wyhash(&magnitude, sign(self.negative))
    }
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
fn own_hash(negative: bool, magnitude: u128) -> Option<KeyHash> {
    let magnitude = u64::try_from(magnitude).ok()?;
    if negative {
        0i64.checked_sub_unsigned(magnitude).map(|value| KeyHash(value as u64))
    } else {
        Some(KeyHash(magnitude))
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
fn exact(negative: bool, magnitude: u128, twos: i64, odd_factor: u128) -> KeyHash {
    if magnitude == 0 {
        return KeyHash(0);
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
