//! Arrow's error, which every call returns.

use arrow_schema::ArrowError;

/// The result of a call on a column.
pub type Result<T, E = ArrowError> = std::result::Result<T, E>;

/// Wraps the core's error, which stays reachable as the source.
pub(crate) fn external(error: bloomline::Error) -> ArrowError {
    ArrowError::ExternalError(Box::new(error))
}
