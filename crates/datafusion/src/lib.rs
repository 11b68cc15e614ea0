//! Bloom filters in DataFusion. [`with_join_filters`] makes joins faster, with no change to any query.
//! [`register`] adds two SQL functions, for filters that you place or store yourself.
//!
//! | function | result |
//! |---|---|
//! | `bloom_agg(key [, rate])` | a filter of the group's keys, in bloomline's stored format |
//! | `bloom_contains(filter, key)` | whether the filter may hold the key; `false` is certain |
//!
//! ```
//! # #[tokio::main]
//! # async fn main() -> datafusion::error::Result<()> {
//! let mut context = datafusion::prelude::SessionContext::new();
//! bloomline_datafusion::register(&mut context)?;
//!
//! let sql = "SELECT value FROM range(1000)
//!            WHERE bloom_contains((SELECT bloom_agg(value, 1e-9) FROM range(10)), value)";
//! assert_eq!(context.sql(sql).await?.count().await?, 10);
//! # Ok(())
//! # }
//! ```
//!
//! # Features
//! - `parquet` (default): a very selective join filter saves a Parquet scan from decoding most rows. It
//!   turns on DataFusion's feature of that name.

mod aggregate;
mod cache;
mod contains;
mod error;
mod join;

pub use aggregate::BloomAgg;
pub use contains::BloomContains;
pub use join::{JoinFilterOptions, with_join_filters};

use datafusion::common::Result;
use datafusion::logical_expr::registry::FunctionRegistry;
use std::sync::Arc;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/datafusion.md")]
struct Manual;

/// Adds `bloom_agg` and `bloom_contains` to a `SessionContext`, or to any other registry.
///
/// # Errors
/// If the registry takes no new functions.
pub fn register(registry: &mut dyn FunctionRegistry) -> Result<()> {
    registry.register_udaf(Arc::new(BloomAgg::default().into()))?;
    registry.register_udf(Arc::new(BloomContains::default().into()))?;
    Ok(())
}
