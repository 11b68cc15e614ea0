//! Guava's funnels, and its MurmurHash3.

use crate::compat::format::{Hashes, runs_on};
use crate::compat::keys::{Sealed, TypedKey, Untyped};
use crate::compat::stride::Stride;
use crate::simd::Cpu;
use alloc::string::String;
use core::borrow::Borrow;
use core::hash::Hasher;

/// Text that is hashed as UTF-16, as `unencodedCharsFunnel` does.
///
/// ```
/// use bloomline::compat::guava::{GuavaFilter, Utf16};
///
/// let mut filter = GuavaFilter::<Utf16>::new(100, 0.01)?;
/// filter.insert(&Utf16("zoë"));
/// assert!(filter.contains(&Utf16(String::from("zoë"))));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Utf16<S = String>(pub S);

macro_rules! utf16_keys {
    ($($key_type:ty),+) => {$(
        impl<S: AsRef<str>> TypedKey<$key_type> for Utf16<S> {
            type Value = str;

            #[inline]
            fn value(&self, _: Sealed) -> impl Borrow<str> {
                self.0.as_ref()
            }
        }
    )+};
}
utf16_keys!(Utf16, Untyped);

#[derive(Clone, Copy)]
pub struct Guava(pub(super) Stride<Murmur128, false>);

#[derive(Clone, Copy, Default)]
pub struct Murmur128([u64; 2]);

impl From<Murmur128> for [u32; 2] {
    #[inline(always)]
    fn from(Murmur128([first, _]): Murmur128) -> Self {
        let step = (first >> 32) as u32;
        [step.wrapping_add(first as u32), step]
    }
}

impl From<Murmur128> for [u64; 2] {
    #[inline(always)]
    fn from(hash: Murmur128) -> Self {
        hash.0
    }
}

/// MurmurHash3 x64_128 of up to eight bytes, in a form that vectorizes.
#[inline(always)]
fn hash_word(word: u64, len: u64) -> [u64; 2] {
    let avalanche = |state: u64| {
        let state = (state ^ state >> 33).wrapping_mul(0xff51_afd7_ed55_8ccd);
        let state = (state ^ state >> 33).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
        state ^ state >> 33
    };
    let cross = |first: u64, second: u64| {
        let first = first.wrapping_add(second);
        [first, first.wrapping_add(second)]
    };
    let word = word.wrapping_mul(0x87c3_7b91_1142_53d5).rotate_left(31);
    let [first, second] = cross(word.wrapping_mul(0x4cf5_ad43_2745_937f) ^ len, len);
    cross(avalanche(first), avalanche(second))
}

fn hash_utf16(text: &str) -> [u64; 2] {
    let mut hasher = mur3::Hasher128::with_seed(0);
    text.encode_utf16().for_each(|unit| hasher.write(&unit.to_le_bytes()));
    hasher.finish128().into()
}

macro_rules! hashes {
    ($(|$value:ident: $type:ty| $hash:expr;)+) => {$(
        impl Hashes<$type> for Guava {
            runs_on!(Murmur128, |Self(stride)| stride);

            #[inline(always)]
            fn hash(self, _: Cpu, $value: &$type) -> Murmur128 {
                Murmur128($hash)
            }
        }
    )+};
}
hashes! {
    |value: i32| hash_word(value.cast_unsigned().into(), 4);
    |value: i64| hash_word(value.cast_unsigned(), 8);
    |bytes: [u8]| mur3::murmurhash3_x64_128(bytes, 0).into();
    // Only `Utf16` has this value: other text is its bytes.
    |text: str| hash_utf16(text);
}
