//! Bloom filters for Arrow columns: kernels that read Arrow's buffers in place, and a runtime
//! [`JoinFilter`].
//!
//! ```
//! use arrow_array::{BooleanArray, Int32Array, Int64Array};
//! use bloomline::BloomFilter;
//!
//! let mut filter = BloomFilter::new(1000, 0.001)?;
//! bloomline_arrow::insert(&mut filter, &Int64Array::from(vec![Some(1), None, Some(3)]))?;
//! assert!(filter.contains(&3));
//!
//! let found = bloomline_arrow::contains(&filter, &Int32Array::from(vec![Some(1), Some(2), None]))?;
//! assert_eq!(found, BooleanArray::from(vec![Some(true), Some(false), None]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Key types
//! A value is the same [`Key`](bloomline::Key) as in the core crate, read by the filter's text rule
//! and key type. A null is not inserted, and probes as null, unless you ask for [`nulls_as_keys`].
//!
//! | Arrow type | the key |
//! |---|---|
//! | `Boolean`, integers, floats, decimals | the exact number, whatever its width or scale |
//! | `Utf8`, and its large and view forms | the text, or what it spells in a filter with a key type |
//! | `Binary`, its large and view forms, `FixedSizeBinary` | the bytes |
//! | the `arrow.uuid` extension, through [`with_field`] | the UUID |
//! | `Timestamp`, `Date32`, `Date64` | the instant, whatever its unit or zone |
//! | `Time32`, `Time64`, `Duration` | the length of time |
//! | `Dictionary` | the row's value |
//! | `Struct`, or a [`tuple()`] of columns | the fields in order; null if any is |
//! | `Null` | none |
//!
//! # Refused columns
//! A refused column is an error that names the cause, and the filter is left as it was.
//!
//! | the column | the [`ArrowError`](arrow_schema::ArrowError) |
//! |---|---|
//! | is of a type that is not listed above | `InvalidArgumentError` |
//! | does not suit the filter's key type, as integers in a filter of text | `ExternalError`, holding a [`bloomline::Error`] |
//! | holds text that does not spell a key of that type | the same |
//!
//! # Features
//! - `rayon` (default): the `par_` calls.
//! - `parquet`: the `parquet` module, which prunes row groups by a file's own filters.

mod bits;
mod casts;
mod column;
mod error;
mod hashes;
mod insert;
mod join;
mod keys;
#[cfg(feature = "rayon")]
mod parallel;
#[cfg(feature = "parquet")]
pub mod parquet;
mod probe;
mod rounding;
mod zone;

pub use casts::{join_metadata, may_join};
pub use column::{Column, nulls_as_keys, tuple, with_field};
pub use error::Result;
pub use hashes::{Hashes, hash, hash_for};
pub use insert::{collect, insert, insert_new, remove};
pub use join::{JoinFilter, JoinFilterBuilder, JoinFilterStats};
pub use keys::check_key_type;
#[cfg(feature = "rayon")]
pub use parallel::{par_contains, par_insert};
pub use probe::{contains, refine_selection, select};

#[cfg(all(doctest, feature = "parquet"))]
#[doc = include_str!("../../../docs/query-engines.md")]
struct Manual;
