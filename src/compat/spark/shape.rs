//! Spark's parameters, its sizing, and its header.

use super::hash::Spark;
use crate::compat::format::{Format, Unreadable, take};
use crate::compat::stride::{self, Stride};
use crate::error::{Error, Result, check_same};
use alloc::{format, string::String, vec::Vec};
use core::fmt;

/// The version of Spark's format. The two set different bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Version {
    /// Every release reads it. It uses only a filter's first 2^31 bits.
    V1 = 1,
    /// The default from Spark 4.1 on.
    #[default]
    V2 = 2,
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// The parameters of a [`SparkFilter`](super::SparkFilter). The constructors choose V2 and a seed of 0.
///
/// ```
/// use bloomline::compat::spark::{Shape, SparkFilter, Version};
///
/// let for_spark_3 = Shape { version: Version::V1, ..Shape::new(1000, 0.03)? };
/// assert_eq!(SparkFilter::<i64>::with_shape(for_spark_3)?.to_bytes()[..4], [0, 0, 0, 1]);
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The format's version.
    pub version: Version,
    /// The bits that a key sets: 1 or more, and no more than there are.
    pub k: u32,
    /// The hash's seed. V1 has only 0.
    pub seed: i32,
    /// The size in 64-bit words: 1 to 2^31 - 1.
    pub words: u32,
}

/// The default `spark.sql.optimizer.runtime.bloomFilter.maxNumItems` and `maxNumBits`.
const MAX_SQL_CAPACITY: usize = 4_000_000;
const MAX_SQL_BITS: u64 = 1 << 26;

impl Shape {
    /// What `BloomFilter.create(capacity, rate)` chooses.
    ///
    /// # Errors
    /// Where Spark throws: if `capacity` is 0, or `rate` is not between 0 and 1, or gives no bits
    /// or over 16 GiB of them.
    pub fn new(capacity: usize, rate: f64) -> Result<Self> {
        Self::with_bits(capacity, stride::optimal_bits(capacity, rate)?)
    }

    /// What `BloomFilter.create(capacity, bits)` chooses.
    ///
    /// # Errors
    /// If `capacity` or `bits` is 0, or the bits take over 16 GiB.
    pub fn with_bits(capacity: usize, bits: u64) -> Result<Self> {
        if capacity == 0 {
            return Err(Error::parameter("capacity is 0, but Spark's must be 1 or more"));
        }
        let (k, words) = (stride::k_for_bits(capacity, bits), stride::words_for(capacity, bits)?);
        Ok(Self { version: Version::default(), k, seed: 0, words })
    }

    /// What `bloom_filter_agg` chooses for its optional arguments, under the default settings. Those
    /// cut them down to 4,000,000 keys and 2^26 bits.
    ///
    /// # Errors
    /// If an argument is 0.
    pub fn for_aggregate(capacity: Option<usize>, bits: Option<u64>) -> Result<Self> {
        let bits = bits.unwrap_or(capacity.map_or(1 << 23, |keys| (keys as u64).saturating_mul(8)));
        Self::with_bits(capacity.unwrap_or(1_000_000).min(MAX_SQL_CAPACITY), bits.min(MAX_SQL_BITS))
    }

    /// What the optimizer chooses for a join side of an estimated `rows`, under the default settings.
    ///
    /// # Errors
    /// If `rows` is 0.
    pub fn for_runtime_filter(rows: usize) -> Result<Self> {
        const MAX_RATE: f64 = 0.03;
        let rate = (rows.max(1) as f64 / (MAX_SQL_CAPACITY as f64 / MAX_RATE)).min(MAX_RATE);
        Self::for_aggregate(Some(rows), Some(stride::optimal_bits(rows, rate)?))
    }

    /// The bytes that hold the bits.
    pub fn size_in_bytes(self) -> u64 {
        u64::from(self.words) * 8
    }
}

impl Format for Shape {
    type Kernel = Spark;

    const NAME: &str = "Spark";

    fn bitset_len(self) -> u64 {
        self.size_in_bytes()
    }

    fn check(self) -> Result<(), String> {
        stride::check_words(self.words)?;
        // Spark never chooses more, and a few bytes that did would take seconds for each key.
        let max_k = (self.size_in_bytes() * 8).min(i32::MAX as u64);
        if !(1..=max_k).contains(&self.k.into()) {
            return Err(format!("k is {}, but must be 1 to {max_k}", self.k));
        }
        if self.version == Version::V1 && self.seed != 0 {
            return Err(format!("the seed is {}, but V1 has only 0", self.seed));
        }
        Ok(())
    }

    fn check_same_bits(self, other: Self) -> Result<()> {
        check_same("version", self.version, other.version)?;
        check_same("k", self.k, other.k)?;
        check_same("seed", self.seed, other.seed)
    }

    fn frame(self) -> [Vec<u8>; 2] {
        let seed = (self.version == Version::V2).then_some(self.seed.cast_unsigned());
        let fields = [Some(self.version as u32), Some(self.k), seed, Some(self.words)];
        [fields.into_iter().flatten().flat_map(u32::to_be_bytes).collect(), Vec::new()]
    }

    fn read_header(input: &mut &[u8]) -> Result<Self, Unreadable> {
        let mut field = || take(input).map(u32::from_be_bytes);
        let version = match field()? {
            1 => Version::V1,
            2 => Version::V2,
            other => {
                return Err(Unreadable::Invalid(format!(
                    "the version is {other}, but must be 1 or 2"
                )));
            }
        };
        let k = field()?;
        let seed = if version == Version::V2 { field()?.cast_signed() } else { 0 };
        Ok(Self { version, k, seed, words: field()? })
    }

    fn k(self) -> u32 {
        self.k
    }
}

impl From<Shape> for Spark {
    fn from(Shape { version, k, seed, words }: Shape) -> Self {
        Self { stride: Stride::new(words, k, version == Version::V2), seed: seed.cast_unsigned() }
    }
}
