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
//! A value is the same [`Key`](bloomline::Key) as in the core crate, under the filter's text rule.
//! A null is never inserted, and probes as null.
//!
//! | Arrow type | the key |
//! |---|---|
//! | `Boolean`, integers, floats, decimals | the exact number, whatever its width or scale |
//! | `Utf8`, `Binary`, their large and view forms, `FixedSizeBinary` | the bytes |
//! | `Timestamp`, `Date32`, `Date64` | the instant, whatever its unit or zone |
//! | `Time32`, `Time64`, `Duration` | the length of time |
//! | `Dictionary` | the row's value |
//! | `Struct`, or a [`tuple()`] of columns | the fields in order; null if any is |
//! | `Null` | none |
//!
//! Any other type is an [`ArrowError::InvalidArgumentError`](arrow_schema::ArrowError) that names
//! it, and the filter is left as it was.
//!
//! # Features
//! - `rayon` (default): the `par_` calls.
//! - `parquet`: the `parquet` module, which prunes row groups by a file's own filters.

mod insert;
mod join;
mod keys;
#[cfg(feature = "rayon")]
mod parallel;
#[cfg(feature = "parquet")]
pub mod parquet;
mod probe;
#[cfg(feature = "parquet")]
mod zone;

pub use insert::{collect, insert, insert_new};
pub use join::{JoinFilter, JoinFilterBuilder, JoinFilterStats};
pub use keys::{check_key_type, hash, tuple};
#[cfg(feature = "rayon")]
pub use parallel::{par_contains, par_insert};
pub use probe::{contains, refine_selection, select};

#[cfg(all(doctest, feature = "parquet"))]
#[doc = include_str!("../../../docs/query-engines.md")]
struct Manual;

/// The result of a call on a column.
pub type Result<T, E = arrow_schema::ArrowError> = std::result::Result<T, E>;

/// Wraps the core's error, which stays reachable as the source.
fn external(error: bloomline::Error) -> arrow_schema::ArrowError {
    arrow_schema::ArrowError::ExternalError(Box::new(error))
}
