//! A batch's answers, as a list or a NumPy array.

use crate::error::OrRaise;
use crate::memory;
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use pyo3::exceptions::PyImportError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyList};

/// Lets the core write its answers for so many rows.
pub fn answers<T>(
    rows: usize,
    write: impl FnOnce(&mut [u64]) -> bloomline::Result<T>,
) -> PyResult<BooleanBuffer> {
    let mut bitmap = vec![0; bloomline::bitmap::words(rows)];
    write(&mut bitmap).or_raise()?;
    bitmap.iter_mut().for_each(|word| *word = word.to_le());
    Ok(BooleanBuffer::new(bitmap.into(), 0, rows))
}

/// How a batch came, and so how its answers go back.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Iterable,
    Column,
}

impl Shape {
    /// The memory that [`mask`](Self::mask) needs for so many rows.
    pub fn mask_bytes(self, py: Python, rows: usize) -> PyResult<usize> {
        let each = if self.unpack(py)?.is_some() { 1 } else { size_of::<usize>() };
        Ok(rows * each + rows / 2)
    }

    /// Joins the answers: a list for an iterable, else a NumPy array if it can.
    pub fn mask<'py>(
        self,
        py: Python<'py>,
        answers: &[BooleanBuffer],
    ) -> PyResult<Bound<'py, PyAny>> {
        let rows = answers.iter().map(BooleanBuffer::len).sum();
        memory::check(self.mask_bytes(py, rows)?)?;
        let mut mask = BooleanBufferBuilder::new(rows);
        answers.iter().for_each(|answers| mask.append_buffer(answers));
        if let Some(unpack) = self.unpack(py)? {
            return unpack.bind(py).call1((PyBytes::new(py, mask.as_slice()), rows));
        }
        // A branch on each answer would be mispredicted.
        let flags = [false, true].map(|flag| PyBool::new(py, flag));
        Ok(PyList::new(py, mask.finish().iter().map(|flag| flags[usize::from(flag)]))?.into_any())
    }

    /// The function that makes a NumPy array of a bitmap, if the mask is to be one.
    fn unpack(self, py: Python) -> PyResult<Option<&'static Py<PyAny>>> {
        static UNPACK: PyOnceLock<Option<Py<PyAny>>> = PyOnceLock::new();
        let find = || match py.import("bloomline._numpy") {
            Ok(module) => Ok(Some(module.getattr("unpack")?.unbind())),
            Err(error) if error.is_instance_of::<PyImportError>(py) => Ok(None),
            Err(error) => Err(error),
        };
        match self {
            Self::Iterable => Ok(None),
            Self::Column => UNPACK.get_or_try_init(py, find).map(Option::as_ref),
        }
    }
}
