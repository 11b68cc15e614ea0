//! The keys of a join filter, whose value is their `xxhash64`.

use crate::compat::keys::{Sealed, TypedKey, Untyped};
use alloc::{string::String, vec::Vec};
use core::borrow::Borrow;
use core::marker::PhantomData;
use twox_hash::XxHash64;

const SEED: u64 = 42;

/// The key type that views a [`SparkJoinFilter<T>`](super::SparkJoinFilter).
pub struct Join<T: ?Sized>(PhantomData<T>);

/// SQL's null, which is a key of every [`SparkJoinFilter`](super::SparkJoinFilter).
#[derive(Clone, Copy, Debug)]
pub struct Null;

impl<T: ?Sized> TypedKey<Join<T>> for Null {
    type Value = i64;

    fn value(&self, _: Sealed) -> impl Borrow<i64> {
        SEED as i64
    }
}

/// Spark SQL's `xxhash64` of one value. [`SparkJoinFilter`](super::SparkJoinFilter) lists the types.
///
/// ```
/// use bloomline::compat::spark::{Null, xxhash64};
///
/// assert_eq!(xxhash64(&true), xxhash64(&1i32));
/// assert_ne!(xxhash64(&1i32), xxhash64(&1i64));
/// assert_eq!(xxhash64(&Null), 42);
/// ```
#[inline]
pub fn xxhash64<K: TypedKey<Join<Untyped>, Value = i64> + ?Sized>(key: &K) -> i64 {
    *key.value(Sealed).borrow()
}

macro_rules! join_keys {
    ($($($generics:tt $key:ty: $($key_type:ty),+);+ => |$value:ident| $bytes:expr;)+) => {$($($(
        join_keys!(@one $generics $key, $key_type, $value, $bytes);
    )+)+)+};
    (@one [$($generics:tt)*] $key:ty, $key_type:ty, $value:ident, $bytes:expr) => {
        impl<$($generics)*> TypedKey<Join<$key_type>> for $key {
            type Value = i64;

            #[inline(always)]
            fn value(&self, _: Sealed) -> impl Borrow<i64> {
                let $value = self;
                XxHash64::oneshot(SEED, $bytes) as i64
            }

            #[inline(always)]
            fn key_bytes(&self) -> Option<&[u8]> {
                TypedKey::<Untyped>::key_bytes(self)
            }
        }
    };
}
join_keys! {
    [] str: str, [u8], Untyped;
    [] String: str, [u8], Untyped;
    [] [u8]: [u8], Untyped;
    [] Vec<u8>: [u8], Untyped;
    [const N: usize] [u8; N]: [u8; N], [u8], Untyped
        => |bytes| AsRef::<[u8]>::as_ref(bytes);
    [] bool: bool, Untyped; [] i8: i8, Untyped; [] i16: i16, Untyped
        => |value| &i32::from(*value).to_le_bytes();
    [] i32: i32, Untyped; [] i64: i64, Untyped => |value| &value.to_le_bytes();
    // Adding zero turns -0.0 into 0.0.
    [] f32: f32, Untyped
        => |value| &if value.is_nan() { 0x7fc0_0000 } else { (value + 0.0).to_bits() }.to_le_bytes();
    [] f64: f64, Untyped
        => |value| &if value.is_nan() { 0x7ff8 << 48 } else { (value + 0.0).to_bits() }.to_le_bytes();
    // The shortest two's complement, as `BigInteger.toByteArray` gives it.
    [] i128: i128, Untyped
        => |value| &value.to_be_bytes()[((value ^ value >> 127).leading_zeros() as usize - 1) / 8..];
}
