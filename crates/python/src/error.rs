//! Rust's errors as Python's exceptions.

use arrow_schema::ArrowError;
use bloomline::{Error, ErrorKind};
use pyo3::exceptions::{PyMemoryError, PyOSError, PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use std::io;

/// A result whose error has a Python form.
pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for bloomline::Result<T> {
    #[inline(always)]
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| exception(&error))
    }
}

impl<T> OrRaise<T> for Result<T, ArrowError> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| match error {
            // This is how bloomline-arrow refuses a column's type.
            ArrowError::InvalidArgumentError(message) => PyTypeError::new_err(message),
            ArrowError::ExternalError(source) => source
                .downcast_ref()
                .map_or_else(|| PyValueError::new_err(source.to_string()), exception),
            other => PyValueError::new_err(other.to_string()),
        })
    }
}

#[cold]
fn exception(error: &Error) -> PyErr {
    let message = error.to_string();
    match (error.io_kind(), error.kind()) {
        (Some(kind), _) => os_error(error, kind),
        (_, ErrorKind::OutOfMemory) => PyMemoryError::new_err(message),
        (_, ErrorKind::KeyType) => PyTypeError::new_err(message),
        (_, ErrorKind::Full) => PyOverflowError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// With `errno`, `strerror` and `filename`, as Python's own `open` raises it.
fn os_error(error: &Error, kind: io::ErrorKind) -> PyErr {
    let Some(code) = error.raw_os_error() else {
        return io::Error::new(kind, error.to_string()).into();
    };
    let reason =
        io::Error::from_raw_os_error(code).to_string().replace(&format!(" (os error {code})"), "");
    let path = error.path().map(|path| path.as_os_str().to_owned());
    // On Windows the code is not an errno, and Python derives one from it.
    PyOSError::new_err((code, reason, path, cfg!(windows).then_some(code)))
}

/// The name of an object's type, for messages.
pub fn type_name(object: &Bound<PyAny>) -> String {
    object.get_type().fully_qualified_name().map_or_else(|_| "?".into(), |name| name.to_string())
}
