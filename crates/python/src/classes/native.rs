//! `NativeFilter`, with the calls that bloomline's own filters share.

use super::engine::Engine;
use super::filter::Filter;
use super::variants::instance;
use crate::arguments::Data;
use crate::error::OrRaise;
use crate::files::{self, Place};
use crate::held::native::{self, Native};
use bloomline::{AnyFilter, KeyType};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyFrozenSet, PyType};
use std::path::PathBuf;

/// The base class of the filters in bloomline's own format.
///
/// Its `load`, `from_bytes` and `edit` open any of them. A subclass's open only its own kind.
#[pyclass(extends = Filter, subclass, frozen, module = "bloomline")]
pub struct NativeFilter;

pub fn engine<'a>(filter: &'a Bound<NativeFilter>) -> &'a Engine {
    &filter.as_super().get().engine
}

/// Runs brief work on the core's filter.
pub fn inspect<R: Send>(filter: &Bound<NativeFilter>, get: impl Fn(&AnyFilter) -> R + Sync) -> R {
    engine(filter).held.read_if(filter.py(), true, |held| get(&held.native().filter))
}

pub fn change<R: Send>(
    filter: &Bound<NativeFilter>,
    work: impl FnOnce(&mut Native) -> bloomline::Result<R> + Send,
) -> PyResult<R> {
    engine(filter).held.write(filter.py(), |held| work(held.native_mut())).or_raise()
}

/// A stored filter as an instance of `class`.
fn opened(class: &Bound<PyType>, filter: AnyFilter) -> PyResult<Py<PyAny>> {
    let filter = instance(class.py(), Native::filled(filter))?;
    let stored = filter.bind(class.py()).get_type();
    if stored.is_subclass(class)? {
        return Ok(filter);
    }
    let (stored, asked) = (stored.name()?, class.name()?);
    Err(PyValueError::new_err(format!(
        "the stored filter is a {stored}, not a {asked}: open it through {stored}"
    )))
}

#[pymethods]
impl NativeFilter {
    /// Read what `to_bytes` returned, and verify every byte. Damage is a ValueError.
    #[classmethod]
    fn from_bytes(class: &Bound<PyType>, data: Data) -> PyResult<Py<PyAny>> {
        opened(class, class.py().detach(|| AnyFilter::from_bytes(&data.0)).or_raise()?)
    }

    /// Read a file from `save`, Rust or the command, and verify every byte. Damage is a ValueError.
    ///
    /// `path` may be a binary file object, which is read to the filter's last byte.
    ///
    /// With `mmap=True`, processes share the file's pages, and the first write makes a private
    /// copy. Nothing may then change the file in place. `save` does not: it puts a new file there.
    #[classmethod]
    #[pyo3(signature = (path, *, mmap=false))]
    #[allow(unsafe_code)]
    fn load(class: &Bound<PyType>, path: Place, mmap: bool) -> PyResult<Py<PyAny>> {
        let py = class.py();
        let filter = match (path, mmap) {
            (Place::Path(path), false) => py.detach(|| AnyFilter::load(path)).or_raise(),
            // SAFETY: as with Python's own `mmap`, it is for the caller to leave the file as it is.
            (Place::Path(path), true) => py.detach(|| unsafe { AnyFilter::map(path) }).or_raise(),
            (Place::File(file), false) => files::read(&file, |file| AnyFilter::read_from(file)),
            (Place::File(_), true) => {
                Err(PyValueError::new_err("mmap=True needs a path, not a file object"))
            }
        };
        opened(class, filter?)
    }

    /// Change a stored filter in a `with` block, under the lock that the command takes.
    ///
    /// Entering waits for the lock, and loads the filter. Leaving saves it, unless the block
    /// raised. If there is no file, `default` is saved there first.
    #[classmethod]
    #[pyo3(signature = (path, *, default=None))]
    fn edit<'py>(
        class: &Bound<'py, PyType>,
        path: PathBuf,
        default: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let arguments = (class, path.into_os_string(), default);
        class.py().import("bloomline._edit")?.call_method1("edit", arguments)
    }

    /// `save` that raises FileExistsError in place of replacing a file.
    fn _save_new(filter: &Bound<Self>, path: PathBuf) -> PyResult<()> {
        engine(filter).held.read(filter.py(), |held| held.native().filter.save_new(path)).or_raise()
    }

    /// Say whether it holds so many keys that its rate is past the target. This reads the whole
    /// filter.
    fn is_overfull(filter: &Bound<Self>) -> bool {
        engine(filter).held.read(filter.py(), |held| held.native().filter.is_overfull())
    }

    /// The declared type of its keys, or None.
    #[getter]
    fn key_type(filter: &Bound<Self>) -> Option<&'static str> {
        inspect(filter, AnyFilter::key_type).map(KeyType::name)
    }

    /// The kinds of key that it has been given, such as "text" and "integer".
    #[getter]
    fn kinds<'py>(filter: &Bound<'py, Self>) -> PyResult<Bound<'py, PyFrozenSet>> {
        PyFrozenSet::new(filter.py(), inspect(filter, AnyFilter::kinds).names())
    }

    /// The distinct keys that it is sized for. A growing filter counts its stages so far.
    #[getter]
    fn capacity(filter: &Bound<Self>) -> usize {
        inspect(filter, AnyFilter::capacity)
    }

    /// The false-positive rate that it is sized for.
    #[getter]
    fn rate(filter: &Bound<Self>) -> f64 {
        inspect(filter, AnyFilter::rate)
    }

    /// Whether it adds stages as keys come.
    #[getter]
    fn is_growing(filter: &Bound<Self>) -> bool {
        inspect(filter, AnyFilter::is_growing)
    }

    /// Where a key's bits lie: "blocked", "compact" or "classic".
    #[getter]
    fn layout(filter: &Bound<Self>) -> String {
        inspect(filter, AnyFilter::layout).to_string()
    }

    /// The seed that is mixed into every hash.
    #[getter]
    fn seed(filter: &Bound<Self>) -> u64 {
        inspect(filter, native::seed)
    }

    /// Whether A to Z count as a to z.
    #[getter]
    fn ignore_case(filter: &Bound<Self>) -> bool {
        inspect(filter, AnyFilter::text_rule).ignore_case
    }

    /// Whether ASCII white space is dropped from both ends of text.
    #[getter]
    fn trim(filter: &Bound<Self>) -> bool {
        inspect(filter, AnyFilter::text_rule).trim
    }

    /// Up to 65,535 bytes that are stored with the filter. They are yours alone.
    #[getter]
    fn metadata(filter: &Bound<Self>) -> Vec<u8> {
        inspect(filter, |filter| filter.metadata().to_vec())
    }

    #[setter]
    fn set_metadata(filter: &Bound<Self>, metadata: Data) -> PyResult<()> {
        change(filter, |native| native.filter.set_metadata(&metadata.0))
    }
}
