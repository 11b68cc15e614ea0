//! Numbers as keys.

use super::{Key, KeyHash, TextRule, exact};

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
        KeyHash(exact::integer(false, *self))
    }
}

impl Key for i128 {
    #[inline]
    fn key_hash(&self, _: TextRule) -> KeyHash {
        KeyHash(exact::integer(*self < 0, self.unsigned_abs()))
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
        KeyHash(exact::float(*self))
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
        KeyHash(exact::decimal(self.unscaled, self.scale))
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
        KeyHash(exact::big(self.negative, self.magnitude, self.scale))
    }
}
