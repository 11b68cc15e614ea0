//! Where a filter is saved or loaded: a path, or one of Python's binary file objects.

use crate::error::{OrRaise, type_name};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::{PyBlockingIOError, PyOSError, PyTypeError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyMemoryView, PySlice, PyString};
use std::io::{self, Read};
use std::path::PathBuf;

/// The most that one call reads or writes, so that Ctrl-C is noticed between calls.
const STEP_BYTES: usize = 1 << 20;

pub enum Place<'py> {
    Path(PathBuf),
    File(Bound<'py, PyAny>),
}

impl<'py> FromPyObject<'_, 'py> for Place<'py> {
    type Error = PyErr;

    fn extract(place: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if place.is_instance_of::<PyString>() || place.hasattr("__fspath__")? {
            return place.extract().map(Self::Path);
        }
        let is_text = place.is_instance(&place.py().import("io")?.getattr("TextIOBase")?)?;
        if is_text || !(place.hasattr("read")? || place.hasattr("write")?) {
            return Err(PyTypeError::new_err(format!(
                "expected a path, or a file opened in binary mode (\"rb\" or \"wb\"), not {}",
                type_name(&place)
            )));
        }
        Ok(Self::File(place.to_owned()))
    }
}

/// Writes all of `bytes`, though an unbuffered file may take only some at each call.
pub fn write(file: &Bound<PyAny>, bytes: &Bound<PyBytes>) -> PyResult<()> {
    let (py, view, len) = (file.py(), PyMemoryView::from(bytes)?, bytes.as_bytes().len());
    let is_raw = file.is_instance(&py.import("io")?.getattr("RawIOBase")?)?;
    let mut done = 0;
    while done < len {
        let end = len.min(done + STEP_BYTES);
        let piece = view.get_item(PySlice::new(py, done as isize, end as isize, 1))?;
        let written = file.call_method1(intern!(py, "write"), (piece,))?;
        // Only a raw file writes less than it is given, and many others return no count.
        done = match is_raw.then(|| written.extract::<Option<usize>>()).transpose()? {
            None => end,
            Some(Some(count @ 1..)) => done + count,
            Some(_) => return Err(PyBlockingIOError::new_err("the file takes no more bytes now")),
        };
        py.check_signals()?;
    }
    Ok(())
}

/// Lets `read` take one filter from the file. What the file raises is raised as it is.
pub fn read<T>(
    file: &Bound<PyAny>,
    read: impl FnOnce(&mut dyn Read) -> bloomline::Result<T>,
) -> PyResult<T> {
    let mut reader = Reader { file, raised: None };
    let result = read(&mut reader);
    reader.raised.map_or_else(|| result.or_raise(), Err)
}

struct Reader<'a, 'py> {
    file: &'a Bound<'py, PyAny>,
    raised: Option<PyErr>,
}

impl Reader<'_, '_> {
    fn fill(&self, buffer: &mut [u8]) -> PyResult<usize> {
        let (py, wanted) = (self.file.py(), buffer.len().min(STEP_BYTES));
        py.check_signals()?;
        let piece = PyBuffer::<u8>::get(&self.file.call_method1(intern!(py, "read"), (wanted,))?)?;
        let too_many = || PyOSError::new_err("the file gave more bytes than it was asked for");
        piece.copy_to_slice(py, buffer.get_mut(..piece.item_count()).ok_or_else(too_many)?)?;
        Ok(piece.item_count())
    }
}

impl Read for Reader<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill(buffer).map_err(|error| {
            self.raised = Some(error);
            io::ErrorKind::Other.into()
        })
    }
}
