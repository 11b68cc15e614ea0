//! Other programs' Bloom filters, bit for bit. Each is behind the feature of its name.
//!
//! Each has the single, batch, selection and saving calls of [`BloomFilter`](crate::BloomFilter).
//! These formats don't store the type of their keys, and a wrong guess would miss keys. So the type
//! is a parameter, as in `GuavaFilter<i64>`, and a key of another type does not compile. A program
//! that learns the format or the type at run time uses `AnyForeign`, which needs all four features.
//!
//! # Unions
//! Filters of one shape always merge, and a union never changes its receiver's size. A Parquet
//! filter also takes in one that is a whole number of times larger, unless its rate would rise to
//! over the one that it was made or folded for. The format does not store that rate, so it is 1% for
//! a filter that was read, or made from a shape.

mod algebra;
#[cfg(all(feature = "parquet", feature = "guava", feature = "spark", feature = "bip37"))]
mod any;
#[cfg(feature = "bip37")]
pub mod bip37;
#[cfg(all(feature = "parquet", feature = "guava", feature = "spark", feature = "bip37"))]
mod choice;
mod foreign;
mod format;
#[cfg(feature = "guava")]
pub mod guava;
mod keys;
mod methods;
#[cfg(any(feature = "guava", feature = "spark", feature = "bip37"))]
mod modulus;
#[cfg(any(feature = "spark", feature = "bip37"))]
mod murmur32;
#[cfg(feature = "parquet")]
pub mod parquet;
#[cfg(feature = "spark")]
pub mod spark;
mod stored;
#[cfg(any(feature = "guava", feature = "spark"))]
mod stride;

#[cfg(feature = "bip37")]
pub use bip37::{Bip37Filter, Bip37View};
#[cfg(feature = "guava")]
pub use guava::{GuavaFilter, GuavaView};
pub use keys::{TypedKey, Untyped};
#[cfg(feature = "parquet")]
pub use parquet::{ParquetFilter, ParquetView};
#[cfg(feature = "spark")]
pub use spark::{SparkFilter, SparkJoinFilter, SparkView};
#[cfg(all(feature = "parquet", feature = "guava", feature = "spark", feature = "bip37"))]
pub use {any::AnyForeign, choice::*};

#[cfg(all(
    doctest,
    feature = "parquet",
    feature = "guava",
    feature = "spark",
    feature = "bitcoin"
))]
#[doc = include_str!("../../docs/compat.md")]
struct Manual;
