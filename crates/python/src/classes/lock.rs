//! The core's lock on a stored filter, for `bloomline._edit`.

use super::native::{NativeFilter, engine};
use crate::error::OrRaise;
use crate::workers;
use pyo3::prelude::*;
use std::path::PathBuf;

/// A turn to change a stored filter.
#[pyclass(name = "_FileLock", module = "bloomline._native")]
pub struct FileLock(Option<bloomline::FileLock>);

#[pymethods]
impl FileLock {
    /// Return the lock, or None if another holds it.
    #[staticmethod]
    fn try_acquire(py: Python, path: PathBuf) -> PyResult<Option<Self>> {
        let lock = workers::detach(py, || bloomline::FileLock::try_acquire(path)).or_raise()?;
        Ok(lock.map(|lock| Self(Some(lock))))
    }

    /// Store the filter in the locked file.
    fn save(&mut self, filter: &Bound<NativeFilter>) -> PyResult<()> {
        let lock = self.0.as_mut().expect("`edit` saves before it closes");
        let saved = engine(filter)
            .held
            .read(filter.py(), |held| lock.replace(|file| held.native().filter.write_to(file)));
        saved.or_raise()
    }

    /// End the turn.
    fn close(&mut self) {
        self.0 = None;
    }
}
