//! Errors that name the SQL function that met them.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{DataFusionError, Result, plan_datafusion_err};
use std::error::Error;

pub(crate) fn check_key_type(function: &str, key: &DataType) -> Result<()> {
    bloomline_arrow::check_key_type(key)
        .map_err(|error| plan_datafusion_err!("{function}: {error}"))
}

/// Wraps the core's error, or Arrow's.
pub(crate) fn in_function<E: Error + Send + Sync + 'static>(
    function: &'static str,
) -> impl Fn(E) -> DataFusionError {
    move |error| DataFusionError::External(Box::new(error)).context(function)
}
