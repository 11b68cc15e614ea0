//! Spark's `util.sketch.BloomFilter`, and the runtime join filters that are built on it.

mod hash;
mod join;
mod shape;

pub use join::{Join, Null, xxhash64};
pub use shape::{Shape, Version};

use super::foreign::Foreign;
use super::format::{Format, Hashes};
use super::keys::TypedKey;
use super::methods::{filter_calls, key_type_calls, standard_traits, view_calls};
use crate::error::Result;
use crate::memory::Memory;
use hash::Spark;

/// Spark's Bloom filter, as `df.stat.bloomFilter` makes it. `T` is `i8`, `i16`, `i32` or `i64`,
/// which all hash as the same `long`, or `str` or `[u8]`.
///
/// ```
/// use bloomline::compat::SparkFilter;
///
/// let mut filter = SparkFilter::<str>::new(1000, 0.03)?;
/// filter.insert("alice");
/// assert!(SparkFilter::<str>::from_bytes(&filter.to_bytes())?.contains("alice"));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub struct SparkFilter<T: ?Sized> {
    core: Foreign<Shape, Memory, T>,
}

impl<T: ?Sized> SparkFilter<T> {
    /// An empty filter, as `BloomFilter.create(capacity, rate)` makes it from Spark 4.1 on. Earlier
    /// releases need a [`Shape`] with [`Version::V1`].
    ///
    /// # Errors
    /// As [`Shape::new`], or if the bits cannot be allocated.
    pub fn new(capacity: usize, rate: f64) -> Result<Self> {
        Self::with_shape(Shape::new(capacity, rate)?)
    }

    filter_calls!(SparkView<'v, T> where K: TypedKey<T>, Spark: Hashes<K::Value>);
    key_type_calls!(SparkView, SparkFilter);
}

standard_traits!([T: ?Sized] SparkFilter<T>, SparkView<'v, T> where K: TypedKey<T>, Spark: Hashes<K::Value>);

/// [`SparkFilter`] in borrowed bytes. For a join filter, `T` is a [`Join`].
pub struct SparkView<'a, T: ?Sized> {
    core: Foreign<Shape, &'a [u8], T>,
}

impl<'a, T: ?Sized> SparkView<'a, T> {
    view_calls!(where K: TypedKey<T>, Spark: Hashes<K::Value>);
    key_type_calls!(SparkView, SparkView<'a>);
}

standard_traits!(['a, T: ?Sized] SparkView<'a, T>, SparkView<'v, T>);

/// A runtime join filter: a [`SparkFilter`] of each key's [`xxhash64`]. The stored bytes don't tell
/// the two apart.
///
/// | `T` | SQL type |
/// |---|---|
/// | `bool`, `i8`, `i16`, `i32` | boolean, byte, short, int; a date as days |
/// | `i64` | long; a timestamp as microseconds; an unscaled decimal of up to 18 digits' precision |
/// | `i128` | an unscaled decimal of a greater precision |
/// | `f32`, `f64` | float, double, with one zero and one NaN |
/// | `str`, `[u8]` | string in the default collation, binary |
///
/// Its `view` and `with_key_type` give a plain filter: of the hashes for `i64`, or of keys for a
/// [`Join`].
///
/// ```
/// use bloomline::compat::spark::{Null, Shape, SparkJoinFilter};
///
/// let mut filter = SparkJoinFilter::<f64>::with_shape(Shape::for_runtime_filter(1000)?)?;
/// filter.insert(&-0.0);
/// assert!(filter.contains(&0.0) && !filter.contains(&Null));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub struct SparkJoinFilter<T: ?Sized> {
    core: Foreign<Shape, Memory, Join<T>>,
}

impl<T: ?Sized> SparkJoinFilter<T> {
    /// An empty filter, as `BloomFilter.create(capacity, rate)` makes it from Spark 4.1 on. Earlier
    /// releases need a [`Shape`] with [`Version::V1`].
    ///
    /// # Errors
    /// As [`Shape::new`], or if the bits cannot be allocated.
    pub fn new(capacity: usize, rate: f64) -> Result<Self> {
        Self::with_shape(Shape::new(capacity, rate)?)
    }

    filter_calls!(SparkView<'v, Join<T>> where K: TypedKey<Join<T>>, Spark: Hashes<K::Value>);
    key_type_calls!(SparkView, SparkFilter);
}

standard_traits!([T: ?Sized] SparkJoinFilter<T>, SparkView<'v, Join<T>> where K: TypedKey<Join<T>>, Spark: Hashes<K::Value>);

impl<T: ?Sized> From<SparkFilter<Join<T>>> for SparkJoinFilter<T> {
    fn from(filter: SparkFilter<Join<T>>) -> Self {
        Self { core: filter.core }
    }
}
