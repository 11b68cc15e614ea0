//! A SIMD, cache-line-blocked Bloom filter. A key that was inserted is always found: on any CPU,
//! through any interface, after any save.
//!
//! ```
//! use bloomline::BloomFilter;
//!
//! let mut filter = BloomFilter::new(1_000_000, 0.01)?; // keys, false-positive rate
//! filter.insert("alice");
//! assert!(filter.contains("alice"));
//!
//! let ids: Vec<u64> = (0..1000).collect();
//! filter.insert_batch(&ids);
//! let mut bitmap = vec![0; ids.len().div_ceil(64)];
//! assert_eq!(filter.contains_batch_into(&ids, &mut bitmap), 1000);
//!
//! let copy = BloomFilter::from_bytes(&filter.to_bytes())?;
//! filter.union_with(&copy)?;
//! # Ok::<(), bloomline::Error>(())
//! ```
//!
//! | you have | use |
//! |---|---|
//! | a known number of keys | [`BloomFilter`], or [`ClassicFilter`] for the fewest bytes |
//! | an unknown number, probed after the last | [`Collector`] |
//! | an unknown number, probed as they come | [`GrowingFilter`] |
//! | a stream, of which only the latest keys matter | [`WindowFilter`] |
//! | keys to remove | [`CountingFilter`] |
//! | threads that insert at once | [`AtomicBloomFilter`] |
//! | stored bytes to probe in place | [`BloomView`], [`AnyView`] |
//! | memory of your own to build in | [`BloomInPlace`] |
//! | a stored filter of any kind | [`AnyFilter`] |
//! | a large file and a few keys | `FilterFile` |
//! | a Parquet, Guava, Spark or BIP37 filter | `compat` |
//!
//! # Features
//! - `std` (default): files, streams, and choosing the [`Backend`] at run time. Without it the
//!   crate is `no_std` with `alloc`.
//! - `rayon` (default): the `par_` calls.
//! - `mmap`: memory-mapped files.
//! - `derive`: `#[derive(Key)]`.
//! - `uuid`, `bytes`: those crates' types are keys.
//! - `time`, `domain`: those [`KeyType`]s.
//! - `serde`: filters serialize as their stored bytes.
//! - `parquet`, `guava`, `spark`, `bip37`: those programs' filters, in `compat`.
//! - `bitcoin`: `bip37`, and matching the `bitcoin` crate's transactions and blocks.
#![no_std]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod array;
pub mod bitmap;
mod calls;
#[cfg(any(feature = "parquet", feature = "guava", feature = "spark", feature = "bip37"))]
pub mod compat;
mod error;
#[cfg(feature = "std")]
mod file;
mod filter;
mod format;
mod hashed;
mod key;
mod layout;
mod memory;
mod mixer;
mod simd;
mod sizing;

#[cfg(feature = "derive")]
pub use bloomline_derive::Key;
pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "std")]
pub use file::{FileLock, PendingFile};
#[cfg(feature = "std")]
pub use filter::FilterFile;
pub use filter::{
    AnyFilter, AnyView, AsView, AtomicBloomFilter, BloomFilter, BloomInPlace, BloomView, Builder,
    ClassicFilter, Collected, Collector, CountingFilter, GrowingFilter, Inserter, WindowFilter,
};
pub use format::stored_digest;
pub use hashed::{Insert, KeyBatch, LineReader, Probe, Remove};
pub use key::{
    BigDecimal, Decimal, Key, KeyHash, KeyRules, KeyType, Kinds, Reading, Row, StdHash, Text,
    TextRule, TimeSpan, Timestamp, UuidBytes, parse,
};
pub use simd::Backend;
pub use sizing::{Layout, Plan};

#[cfg(all(doctest, feature = "rayon", feature = "derive"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/primer.md")]
#[doc = include_str!("../docs/parameters.md")]
#[doc = include_str!("../docs/rust.md")]
struct Manual;
