//! Errors that name the SQL function that met them.

use datafusion_common::arrow::datatypes::DataType;
use datafusion_common::{DataFusionError, Result, plan_datafusion_err};

pub(crate) fn check_key_type(function: &str, key: &DataType) -> Result<()> {
    bloomline_arrow::check_key_type(key)
        .map_err(|error| plan_datafusion_err!("{function}: {error}"))
}

/// Wraps the core's error.
pub(crate) fn in_function(function: &'static str) -> impl Fn(bloomline::Error) -> DataFusionError {
    move |error| DataFusionError::External(Box::new(error)).context(function)
}
