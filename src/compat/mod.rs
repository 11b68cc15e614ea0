//! Other programs' Bloom filters, bit for bit. Each is behind the feature of its name.
//!
//! Each is an alias of [`Filter`](crate::Filter), and has its single, batch, selection and saving
//! calls. These formats don't store the type of their keys, and a wrong guess misses keys without
//! an error. So the type is a parameter, as in `GuavaFilter<i64>`, and a key of another type does
//! not compile. A program that learns the type at run time uses [`Untyped`].

mod algebra;
#[cfg(feature = "bip37")]
pub mod bip37;
mod foreign;
#[cfg(feature = "guava")]
pub mod guava;
mod keys;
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
pub use bip37::Bip37Filter;
pub use foreign::{Foreign, Format, KeyType};
#[cfg(feature = "guava")]
pub use guava::{GuavaFilter, GuavaView};
pub use keys::{TypedKey, Untyped};
#[cfg(feature = "parquet")]
pub use parquet::{ParquetFilter, ParquetView};
#[cfg(feature = "spark")]
pub use spark::{SparkFilter, SparkJoinFilter, SparkView};

#[cfg(all(
    doctest,
    feature = "parquet",
    feature = "guava",
    feature = "spark",
    feature = "bitcoin"
))]
#[doc = include_str!("../../docs/compat.md")]
struct Manual;
