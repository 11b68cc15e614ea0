//! Guava's parameters, its sizing, and its header.

use super::hash::Guava;
use crate::compat::format::{Format, Unreadable, take};
use crate::compat::stride::{self, Stride};
use crate::error::{Error, Result, check_same};
use alloc::{format, string::String, vec::Vec};
use core::fmt;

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

/// The parameters of a [`GuavaFilter`](super::GuavaFilter).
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
    pub fn new(capacity: usize, rate: f64) -> Result<Self> {
        Self::sized(capacity, rate, |_, _| {
            stride::rounded_k(-libm::log(rate) / core::f64::consts::LN_2)
        })
    }

    /// What Guava 31.1 chooses. Its k can be one lower, mostly for a small capacity.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn as_guava_31(capacity: usize, rate: f64) -> Result<Self> {
        Self::sized(capacity, rate, stride::k_for_bits)
    }

    fn sized(capacity: usize, rate: f64, k: impl FnOnce(usize, u64) -> u32) -> Result<Self> {
        let bits = stride::optimal_bits(capacity.max(1), rate)?;
        let k = k(capacity.max(1), bits);
        let k = k.try_into().map_err(|_| {
            Error::parameter(format_args!(
                "a rate of {rate:?} needs a k of {k}, but Guava's limit is 255"
            ))
        })?;
        Ok(Self { strategy: Strategy::default(), k, words: stride::words_for(capacity, bits)? })
    }

    /// The bytes that hold the bits.
    pub fn size_in_bytes(self) -> u64 {
        u64::from(self.words) * 8
    }
}

impl Format for Shape {
    type Kernel = Guava;

    const NAME: &str = "Guava";

    fn bitset_len(self) -> u64 {
        self.size_in_bytes()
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

impl From<Shape> for Guava {
    fn from(shape: Shape) -> Self {
        Self(Stride::new(shape.words, shape.k.into(), shape.strategy == Strategy::Mitz64))
    }
}
