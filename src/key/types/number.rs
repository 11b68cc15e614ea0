//! Numbers as keys.
#![allow(clippy::unnecessary_cast, reason = "one cast serves several types")]

use super::simple::simple_key;
use crate::key::exact;
use crate::key::hash::{Key, KeyHash};
use crate::key::kinds::Kinds;
use crate::key::reading::Reading;
use crate::key::text_rule::TextRule;
use crate::simd::Cpu;
use core::num::NonZero;

macro_rules! integer_keys {
    ($($integer:ty),+ => |$value:ident| $hash:expr, $more:tt) => {$(
        simple_key!($integer, INTEGER, |$value| $hash, $more);
        simple_key!(NonZero<$integer>, INTEGER, |value| KeyHash::of(&value.get()).0);
    )+};
}

simple_key!(bool, BOOL, |value| (*value).into());
integer_keys!(u8 => |value| (*value).into(), {
    #[inline(always)]
    fn as_bytes(keys: &[Self]) -> Option<&[u8]> {
        Some(keys)
    }
});
integer_keys!(u16, u32, i8, i16, i32 => |value| *value as u64, {});
integer_keys!(u64, i64, usize, isize => |value| *value as u64, {
    #[inline(always)]
    fn as_hashes(keys: &[Self]) -> Option<&[u64]> {
        (size_of::<Self>() == 8).then(|| bytemuck::cast_slice(keys))
    }
});
integer_keys!(u128 => |value| exact::integer(false, *value), {});
integer_keys!(i128 => |value| exact::integer(*value < 0, value.unsigned_abs()), {});

macro_rules! float_keys {
    ($($float:ty: $kind:ident),+) => {$(
        simple_key!($float, $kind, |value| exact::float((*value).into()), {
            #[inline]
            fn hash_all(keys: &[Self], _: Reading, cpu: Cpu, hashes: &mut [u64]) {
                exact::floats(cpu, keys, |&value| value.into(), hashes);
            }
        });
    )+};
}
float_keys!(f32: FLOAT32, f64: FLOAT64);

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

simple_key!(Decimal, DECIMAL, |value| exact::decimal(value.unscaled, value.scale), {
    #[inline]
    fn hash_all(keys: &[Self], _: Reading, cpu: Cpu, hashes: &mut [u64]) {
        exact::decimals(cpu, keys, |value| (value.unscaled, value.scale), hashes);
    }
});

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

    fn key_hash_with(&self, _: Reading) -> KeyHash {
        KeyHash::of(self)
    }

    fn key_kinds(&self) -> Kinds {
        if self.scale == 0 { Kinds::INTEGER } else { Kinds::DECIMAL }
    }
}
