//! Guava's `BloomFilter`, as `writeTo` and `readFrom` store it.

use super::foreign::{Foreign, Format, KeyType, Unreadable, key_types, take};
use super::keys::{Hashes, TypedKey, Untyped};
use super::stride::{self, Sequence, Stride};
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::memory::Memory;
use crate::simd::Cpu;
use crate::sizing::check_same;
use alloc::{format, string::String, vec::Vec};
use core::fmt;
use core::hash::Hasher;

/// Guava's Bloom filter. `T` stands for its funnel:
///
/// | `T` | `Funnels.` |
/// |---|---|
/// | `i64` | `longFunnel()` |
/// | `i32` | `integerFunnel()` |
/// | `str` | `stringFunnel(UTF_8)` |
/// | `[u8]` | `byteArrayFunnel()`, or a funnel of your own, given the bytes that it puts |
/// | [`Utf16`] | `unencodedCharsFunnel()` |
///
/// ```
/// use bloomline::compat::GuavaFilter;
///
/// let mut filter = GuavaFilter::<i64>::new(1000, 0.01)?;
/// filter.insert_batch(&[1, 2, 3]);
/// let copy = GuavaFilter::<i64>::from_bytes(&filter.to_bytes())?;
/// assert_eq!(copy.contains_batch(&[3, 4]), [true, false]);
/// # Ok::<(), bloomline::Error>(())
/// ```
///
/// A key of another type would be missed, so it does not compile:
///
/// ```compile_fail,E0277
/// let filter = bloomline::compat::GuavaFilter::<i64>::new(1000, 0.01).unwrap();
/// filter.contains(&3i32);
/// ```
pub type GuavaFilter<T> = Filter<Foreign<Shape, Memory, T>>;

/// [`GuavaFilter`] in borrowed bytes.
pub type GuavaView<'a, T> = Filter<Foreign<Shape, &'a [u8], T>>;

impl<T: KeyType<Shape> + ?Sized> GuavaFilter<T> {
    /// An empty filter, as `BloomFilter.create(funnel, capacity, rate)` makes it.
    ///
    /// # Errors
    /// As [`Shape::new`], or if the bits cannot be allocated.
    pub fn new(capacity: u64, rate: f64) -> Result<Self> {
        Self::with_shape(Shape::new(capacity, rate)?)
    }
}

/// How Guava turns a hash into positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Strategy {
    /// `MURMUR128_MITZ_32`, found in old data. It uses only a filter's first 2^31 bits.
    Mitz32 = 0,
    /// `MURMUR128_MITZ_64`, which `BloomFilter.create` uses.
    #[default]
    Mitz64 = 1,
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Mitz32 => "MURMUR128_MITZ_32",
            Self::Mitz64 => "MURMUR128_MITZ_64",
        })
    }
}

/// The parameters of a [`GuavaFilter`].
///
/// ```
/// use bloomline::compat::guava::{GuavaFilter, Shape, Strategy};
///
/// let shape = Shape { strategy: Strategy::Mitz32, ..Shape::new(1000, 0.01)? };
/// assert_eq!((shape.k, shape.words), (7, 150));
/// assert_eq!(GuavaFilter::<str>::with_shape(shape)?.size_in_bytes(), 1200);
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// How a hash becomes positions.
    pub strategy: Strategy,
    /// The bits that a key sets: 1 or more.
    pub k: u8,
    /// The size in 64-bit words: 1 to 2^31 - 1.
    pub words: u32,
}

impl Shape {
    /// What Guava 33.6 chooses. A capacity of 0 counts as 1.
    ///
    /// # Errors
    /// Where Guava throws: if `rate` is not between 0 and 1, or gives no bits, over 16 GiB of them,
    /// or a k over 255.
    pub fn new(capacity: u64, rate: f64) -> Result<Self> {
        Self::sized(capacity, rate, |_, _| {
            stride::rounded_k(-libm::log(rate) / core::f64::consts::LN_2)
        })
    }

    /// What Guava 31.1 chooses. Its k can be one lower, mostly for a small capacity.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn as_guava_31(capacity: u64, rate: f64) -> Result<Self> {
        Self::sized(capacity, rate, stride::k_for_bits)
    }

    fn sized(capacity: u64, rate: f64, k: impl FnOnce(u64, u64) -> u32) -> Result<Self> {
        let bits = stride::optimal_bits(capacity.max(1), rate)?;
        let k = k(capacity.max(1), bits);
        let k = k.try_into().map_err(|_| {
            Error::parameter(format_args!(
                "a rate of {rate:?} needs a k of {k}, but Guava's limit is 255"
            ))
        })?;
        Ok(Self { strategy: Strategy::default(), k, words: stride::words_for(capacity, bits)? })
    }
}

impl Format for Shape {
    const NAME: &str = "Guava";

    fn size_in_bytes(self) -> u64 {
        u64::from(self.words) * 8
    }

    fn check(self) -> Result<(), String> {
        if self.k == 0 {
            return Err("k is 0, but must be 1 to 255".into());
        }
        stride::check_words(self.words)
    }

    fn check_same_bits(self, other: Self) -> Result<()> {
        check_same("strategy", self.strategy, other.strategy)?;
        check_same("k", self.k, other.k)
    }

    fn frame(self) -> [Vec<u8>; 2] {
        [[&[self.strategy as u8, self.k][..], &self.words.to_be_bytes()].concat(), Vec::new()]
    }

    fn read_header(input: &mut &[u8]) -> Result<Self, Unreadable> {
        let strategy = match take(input)? {
            [0] => Strategy::Mitz32,
            [1] => Strategy::Mitz64,
            // The first byte of Java's object serialization.
            [0xac] => {
                return Err(Unreadable::Invalid(
                    "it is a Java object; save it with writeTo".into(),
                ));
            }
            [other] => {
                return Err(Unreadable::Invalid(format!(
                    "the strategy is {other}, but must be 0 or 1"
                )));
            }
        };
        let [k] = take(input)?;
        Ok(Self { strategy, k, words: u32::from_be_bytes(take(input)?) })
    }

    fn k(self) -> u32 {
        self.k.into()
    }
}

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
            fn value(&self) -> &str {
                self.0.as_ref()
            }
        }
    )+};
}
utf16_keys!(Utf16, Untyped);

key_types!(Shape => Stride<Murmur128>: i32, i64, str, [u8], Utf16, Untyped);

#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Murmur128;

impl From<Shape> for Stride<Murmur128> {
    fn from(shape: Shape) -> Self {
        Self::new(shape.words, shape.k.into(), shape.strategy == Strategy::Mitz64, Murmur128)
    }
}

impl Sequence for Murmur128 {
    type Hash = [u64; 2];
    const FOLDS: bool = false;

    #[inline(always)]
    fn narrow([first, _]: [u64; 2]) -> [u32; 2] {
        let step = (first >> 32) as u32;
        [step.wrapping_add(first as u32), step]
    }

    #[inline(always)]
    fn wide(hash: [u64; 2]) -> [u64; 2] {
        hash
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

impl Hashes<i32> for Stride<Murmur128> {
    #[inline(always)]
    fn hash(self, _: Cpu, value: &i32) -> [u64; 2] {
        hash_word(value.cast_unsigned().into(), 4)
    }
}

impl Hashes<i64> for Stride<Murmur128> {
    #[inline(always)]
    fn hash(self, _: Cpu, value: &i64) -> [u64; 2] {
        hash_word(value.cast_unsigned(), 8)
    }
}

impl Hashes<[u8]> for Stride<Murmur128> {
    #[inline]
    fn hash(self, _: Cpu, bytes: &[u8]) -> [u64; 2] {
        mur3::murmurhash3_x64_128(bytes, 0).into()
    }
}

/// Only [`Utf16`] has this value: other text is its bytes.
impl Hashes<str> for Stride<Murmur128> {
    fn hash(self, _: Cpu, text: &str) -> [u64; 2] {
        let mut hasher = mur3::Hasher128::with_seed(0);
        text.encode_utf16().for_each(|unit| hasher.write(&unit.to_le_bytes()));
        hasher.finish128().into()
    }
}
