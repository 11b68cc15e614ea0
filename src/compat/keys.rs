//! Which Rust values are keys of which filter.

use crate::array::CHUNK;
use crate::simd::prefetch;
use alloc::{
    borrow::Cow, borrow::ToOwned, boxed::Box, rc::Rc, string::String, sync::Arc, vec::Vec,
};
use core::borrow::Borrow;

/// The key type of a filter that hashes each key as its own Rust type says. The program must then
/// keep to one type: to Guava and Parquet, `1i32` and `1i64` are different keys.
#[derive(Clone, Copy, Debug)]
pub enum Untyped {}

/// A key of a filter whose key type is `T`.
///
/// | `T` | keys |
/// |---|---|
/// | a number, `bool`, `[u8; N]` | that type |
/// | `str` | `str`, `String` |
/// | `[u8]` | `[u8]`, `[u8; N]`, `Vec<u8>`, and text as UTF-8 |
/// | [`Untyped`] | any of these that the format can hash |
///
/// A reference or smart pointer to a key is the same key. Only this crate implements the trait.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a key of a filter of `{T}`")]
pub trait TypedKey<T: ?Sized> {
    /// What the format hashes: a number, or `[u8]` for text and bytes.
    type Value: ?Sized;

    #[doc(hidden)]
    fn value(&self, _: Sealed) -> impl Borrow<Self::Value>;

    /// A key that is text or bytes. Batches hash equal lengths together.
    #[doc(hidden)]
    #[inline(always)]
    fn key_bytes(&self) -> Option<&[u8]> {
        None
    }

    /// The bits of keys that are 64-bit numbers.
    #[doc(hidden)]
    #[inline(always)]
    fn as_words(_keys: &[Self]) -> Option<&[u64]>
    where
        Self: Sized,
    {
        None
    }
}

/// Other crates cannot name this, so they cannot implement [`TypedKey`].
pub struct Sealed;

macro_rules! number_keys {
    ($($number:ty),+) => {$(
        number_keys!($number as $number);
        number_keys!($number as Untyped);
    )+};
    ($number:ty as $key_type:ty) => {
        impl TypedKey<$key_type> for $number {
            type Value = Self;

            #[inline(always)]
            fn value(&self, _: Sealed) -> impl Borrow<Self> {
                *self
            }

            #[inline(always)]
            fn as_words(keys: &[Self]) -> Option<&[u64]> {
                bytemuck::try_cast_slice(keys).ok().filter(|_| size_of::<Self>() == 8)
            }
        }
    };
}
number_keys!(bool, i8, i16, i32, i64, i128, f32, f64);

macro_rules! byte_keys {
    ($($generics:tt $bytes:ty: $($key_type:ty),+;)+) => {$($(
        byte_keys!(@one $generics $bytes, $key_type);
    )+)+};
    (@one [$($generics:tt)*] $bytes:ty, $key_type:ty) => {
        impl<$($generics)*> TypedKey<$key_type> for $bytes {
            type Value = [u8];

            #[inline(always)]
            fn value(&self, _: Sealed) -> impl Borrow<[u8]> {
                AsRef::<[u8]>::as_ref(self)
            }

            #[inline(always)]
            fn key_bytes(&self) -> Option<&[u8]> {
                Some(self.as_ref())
            }
        }
    };
}
byte_keys! {
    [] str: str, [u8], Untyped;
    [] String: str, [u8], Untyped;
    [] [u8]: [u8], Untyped;
    [] Vec<u8>: [u8], Untyped;
    [const N: usize] [u8; N]: [u8; N], [u8], Untyped;
}

macro_rules! pointer_keys {
    ($($pointer:ty $(: $bound:path)?),+) => {$(
        impl<T: ?Sized, K: TypedKey<T> + ?Sized $(+ $bound)?> TypedKey<T> for $pointer {
            type Value = K::Value;

            #[inline(always)]
            fn value(&self, _: Sealed) -> impl Borrow<K::Value> {
                K::value(self, Sealed)
            }

            #[inline(always)]
            fn key_bytes(&self) -> Option<&[u8]> {
                K::key_bytes(self)
            }
        }
    )+};
}
pointer_keys!(&K, Box<K>, Rc<K>, Arc<K>, Cow<'_, K>: ToOwned);

/// The keys' indices in order of length, if their lengths vary. These hashes branch on every bit of
/// a length, where the native one needs only its class, and mispredictions would be most of the cost.
#[inline(always)]
pub(super) fn order_by_length<T: ?Sized, K: TypedKey<T>>(keys: &[K]) -> Option<[u16; CHUNK]> {
    const LENGTHS: usize = 128;
    let bytes = |key| K::key_bytes(key).unwrap_or_default();
    let varies = |sample: &[K; 16]| {
        let len = |key: &K| key.key_bytes().map(<[u8]>::len);
        sample.windows(2).filter(|pair| len(&pair[0]) != len(&pair[1])).count() >= 4
    };
    if !(LENGTHS..=CHUNK).contains(&keys.len()) || !keys.first_chunk().is_some_and(varies) {
        return None;
    }
    let (mut starts, mut order) = ([0u16; LENGTHS], [0; CHUNK]);
    for key in keys.iter().map(bytes) {
        starts[key.len() % LENGTHS] += 1;
        // The new order hides the keys' own from the CPU.
        prefetch(key.as_ptr());
    }
    starts.iter_mut().fold(0, |start, count| start + core::mem::replace(count, start));
    for (index, key) in (0..).zip(keys.iter().map(bytes)) {
        let start = &mut starts[key.len() % LENGTHS];
        order[usize::from(*start)] = index;
        *start += 1;
    }
    Some(order)
}
