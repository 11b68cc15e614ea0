//! Rust's errors as Python's exceptions.

use arrow_schema::ArrowError;
use bloomline::ErrorKind;
use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use std::io;

/// A result whose error has a Python form.
pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for bloomline::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| match (error.io_kind(), error.kind()) {
            (Some(kind), _) => io::Error::new(kind, error.to_string()).into(),
            (_, ErrorKind::OutOfMemory) => PyMemoryError::new_err(error.to_string()),
            _ => PyValueError::new_err(error.to_string()),
        })
    }
}

impl<T> OrRaise<T> for Result<T, ArrowError> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| match error {
            // This is how bloomline-arrow refuses a column's type.
            ArrowError::InvalidArgumentError(message) => PyTypeError::new_err(message),
            other => PyValueError::new_err(other.to_string()),
        })
    }
}

/// The name of an object's type, for messages.
pub fn type_name(object: &Bound<PyAny>) -> String {
    object.get_type().fully_qualified_name().map_or_else(|_| "?".into(), |name| name.to_string())
}
