//! Where each layout puts a hash's bits, the kernels that reach them, and the rate that results.

pub(crate) mod blocked;
mod chance;
pub(crate) mod classic;
#[cfg(feature = "rayon")]
pub(crate) mod draw;

#[cfg(feature = "parquet")]
pub(crate) use chance::mean_over_loads;
