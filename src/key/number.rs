//! Numbers as keys.
//!
//! An integer from -2^63 to 2^64 - 1 is its own hash. Any other finite number is written in one way
//! only as ±m × 2^a × 5^b, with m divisible by neither 2 nor 5. That form is hashed, so a float and a
//! decimal meet without either being expanded.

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
        u64::try_from(*self).map_or_else(|_| exact(false, *self, 0, 0), KeyHash)
    }
}

impl Key for i128 {
    #[inline]
    fn key_hash(&self, _: TextRule) -> KeyHash {
        let (negative, magnitude) = (*self < 0, self.unsigned_abs());
        own_hash(negative, magnitude).unwrap_or_else(|| exact(negative, magnitude, 0, 0))
    }
}

impl Key for f32 {
    #[inline]
    fn key_hash(&self, rule: TextRule) -> KeyHash {
        f64::from(*self).key_hash(rule)
    }
}

impl Key for f64 {
    #[inline]
    fn key_hash(&self, _: TextRule) -> KeyHash {
        const FRACTION_BITS: u32 = 52;
        let (negative, bits) = (self.is_sign_negative(), self.to_bits());
        let fraction = u128::from(bits % (1 << FRACTION_BITS));
        match (bits >> FRACTION_BITS) as i64 & 0x7ff {
            0x7ff if self.is_nan() => wyhash(b"nan", Domain::NotFinite),
            0x7ff => wyhash(if negative { b"-inf" } else { b"+inf" }, Domain::NotFinite),
            0 => exact(negative, fraction, -1074, 0),
            exponent => exact(negative, fraction | 1 << FRACTION_BITS, exponent - 1075, 0),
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
    #[inline]
    fn key_hash(&self, _: TextRule) -> KeyHash {
        let exponent = -i64::from(self.scale);
        exact(self.unscaled < 0, self.unscaled.unsigned_abs(), exponent, exponent)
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
            return exact(self.negative, magnitude, twos, fives);
        }
        let mut magnitude = self.magnitude.to_vec();
        twos = twos.wrapping_add(remove_factor(&mut magnitude, 2));
        fives = fives.wrapping_add(remove_factor(&mut magnitude, 5));
        if let Some(magnitude) = narrow(&magnitude) {
            return exact(self.negative, magnitude, twos, fives);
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

/// The hash of ±`magnitude` × 2^`twos` × 5^`fives`.
#[inline]
fn exact(negative: bool, mut magnitude: u128, mut twos: i64, mut fives: i64) -> KeyHash {
    /// Multiplying by it divides a multiple of 5, and takes any other number above `MAX / 5`.
    const INVERSE_OF_5: u128 = 0xcccc_cccc_cccc_cccc_cccc_cccc_cccc_cccd;
    if magnitude == 0 {
        return KeyHash(0);
    }
    twos = twos.wrapping_add(magnitude.trailing_zeros().into());
    magnitude >>= magnitude.trailing_zeros();
    let integer = |magnitude: u128, fives: i64| {
        let (twos, fives) =
            (u32::try_from(twos).ok().filter(|&twos| twos < 64)?, u32::try_from(fives).ok()?);
        let odd = u64::try_from(magnitude).ok()?.checked_mul(5u64.checked_pow(fives)?)?;
        own_hash(negative, u128::from(odd) << twos)
    };
    // Whole floats leave here, before the loop's unpredictable branch.
    if let Some(hash) = integer(magnitude, fives) {
        return hash;
    }
    while magnitude.wrapping_mul(INVERSE_OF_5) <= u128::MAX / 5 {
        magnitude = magnitude.wrapping_mul(INVERSE_OF_5);
        fives = fives.wrapping_add(1);
    }
    integer(magnitude, fives).unwrap_or_else(|| {
        let words = [magnitude as u64, (magnitude >> 64) as u64, twos as u64, fives as u64];
        wyhash(words.map(u64::to_le_bytes).as_flattened(), sign(negative))
    })
}
