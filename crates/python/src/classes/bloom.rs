//! `BloomFilter`, the class of bloomline's own filters.

use super::filter::Filter;
use crate::arguments::{Capacity, Data, choose};
use crate::error::OrRaise;
use crate::files::{self, Place};
use crate::held::Held;
use crate::held::native::{self, Native};
use crate::key::{self, Value};
use bloomline::{AnyFilter, Key, KeyType, Layout, TextRule};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyFrozenSet;

const LAYOUTS: [(&str, Layout); 3] =
    [("blocked", Layout::Blocked), ("compact", Layout::Compact), ("classic", Layout::Classic)];

/// A set that may claim a key it was never given, but always finds one that it was.
///
/// Keys are str, bytes, int, float, bool, Decimal, UUID, dates and times, IP addresses, None, NumPy
/// scalars, and tuples of those. Equal values are one key,
/// in every process and in Rust and Arrow too.
///
/// Args:
///     capacity: The number of distinct keys to size for. If None, the filter grows as keys come.
///         Past its capacity, a fixed filter gives one CapacityWarning.
///     rate: The false-positive rate at capacity.
///     key_type: "text", "int32", "int64", "hex", "time", "ip" or "domain". Text is then read as
///         that type, as the command reads it, and a key of another kind is a TypeError.
///     growing: Pass True to grow from the given capacity.
///     layout: "blocked" is the fastest, "classic" the smallest, and "compact" lies between.
///     seed: Is mixed into every hash. Only filters with one seed merge.
///     ignore_case: Take A to Z as a to z.
///     trim: Drop ASCII white space from both ends of text.
///
/// Raises:
///     ValueError: If a parameter is out of range, or no filter can reach the rate.
#[pyclass(extends = Filter, frozen, module = "bloomline")]
#[derive(Default)]
pub struct BloomFilter;

impl BloomFilter {
    fn holding(native: Native) -> PyClassInitializer<Self> {
        Filter::subclass(Held::Native(native))
    }

    fn open(
        py: Python,
        read: impl FnOnce() -> bloomline::Result<AnyFilter> + Send,
    ) -> PyResult<Py<Self>> {
        Py::new(py, Self::holding(Native::filled(py.detach(read).or_raise()?)))
    }
}

fn inspect<R: Send>(filter: &Bound<BloomFilter>, get: impl Fn(&AnyFilter) -> R + Sync) -> R {
    filter
        .as_super()
        .get()
        .engine
        .held
        .read_if(filter.py(), true, |held| get(&held.native().filter))
}

fn change<R: Send>(
    filter: &Bound<BloomFilter>,
    work: impl FnOnce(&mut Native) -> bloomline::Result<R> + Send,
) -> PyResult<R> {
    filter
        .as_super()
        .get()
        .engine
        .held
        .write(filter.py(), |held| work(held.native_mut()))
        .or_raise()
}

#[pymethods]
impl BloomFilter {
    #[new]
    #[pyo3(signature = (
        capacity=None, rate=0.01, *, key_type=None, growing=None, layout="blocked", seed=0,
        ignore_case=false, trim=false
    ))]
    #[allow(clippy::too_many_arguments)]
    fn new(
        capacity: Option<Capacity>,
        rate: f64,
        key_type: Option<&str>,
        growing: Option<bool>,
        layout: &str,
        seed: u64,
        ignore_case: bool,
        trim: bool,
    ) -> PyResult<PyClassInitializer<Self>> {
        let builder = AnyFilter::builder()
            .rate(rate)
            .growing(growing.unwrap_or(capacity.is_none()))
            .layout(choose("layout", layout, &LAYOUTS)?)
            .seed(seed)
            .text_rule(TextRule { ignore_case, trim });
        let builder = capacity.map_or(builder, |Capacity(keys)| builder.capacity(keys));
        let key_types = KeyType::ALL.map(|choice| (choice.name(), choice));
        let key_type = key_type.map(|name| choose("key_type", name, &key_types)).transpose()?;
        let builder = key_type.map_or(builder, |key_type| builder.key_type(key_type));
        Ok(Self::holding(Native::empty(builder.build().or_raise()?)))
    }

    /// Read what `to_bytes` returned, and verify every byte. Damage is a ValueError.
    #[staticmethod]
    fn from_bytes(py: Python, data: Data) -> PyResult<Py<Self>> {
        Self::open(py, || AnyFilter::from_bytes(&data.0))
    }

    /// Read a file from `save`, Rust or the command, and verify every byte. Damage is a ValueError.
    ///
    /// `path` may be a binary file object, which is read to the filter's last byte.
    ///
    /// With `mmap=True`, processes share the file's pages, and the first write makes a private
    /// copy. Nothing may then change the file in place. `save` does not: it puts a new file there.
    #[staticmethod]
    #[pyo3(signature = (path, *, mmap=false))]
    #[allow(unsafe_code)]
    fn load(py: Python, path: Place, mmap: bool) -> PyResult<Py<Self>> {
        match (path, mmap) {
            (Place::Path(path), false) => Self::open(py, || AnyFilter::load(path)),
            // SAFETY: as with Python's own `mmap`, it is for the caller to leave the file as it is.
            (Place::Path(path), true) => Self::open(py, || unsafe { AnyFilter::map(path) }),
            (Place::File(file), false) => {
                let filter = files::read(&file, |file| AnyFilter::read_from(file))?;
                Py::new(py, Self::holding(Native::filled(filter)))
            }
            (Place::File(_), true) => {
                Err(PyValueError::new_err("mmap=True needs a path, not a file object"))
            }
        }
    }

    /// Shrink as far as leaves the current rate at or under `rate`, and say whether it shrank.
    fn fold_to_rate(filter: &Bound<Self>, rate: f64) -> PyResult<bool> {
        change(filter, |native| native.fold_to_rate(rate))
    }

    /// Say whether it holds so many keys that its rate is past the target. This reads the whole
    /// filter.
    fn is_overfull(filter: &Bound<Self>) -> bool {
        filter
            .as_super()
            .get()
            .engine
            .held
            .read(filter.py(), |held| held.native().filter.is_overfull())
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

    // The rest is for `bloomline.spark`.

    /// Raise TypeError unless a join could compare the filter's keys with ones like this.
    fn _check_comparable(filter: &Bound<Self>, sample: &Bound<PyAny>) -> PyResult<()> {
        let mut value = Value::UNREAD;
        key::read(sample, &mut value)?;
        inspect(filter, AnyFilter::key_rules).check_comparable(value.key_kinds()).or_raise()
    }

    /// The kinds of number in its tuples.
    #[getter]
    fn _part_kinds<'py>(filter: &Bound<'py, Self>) -> PyResult<Bound<'py, PyFrozenSet>> {
        PyFrozenSet::new(filter.py(), inspect(filter, AnyFilter::kinds).of_parts().names())
    }

    #[getter]
    fn _spark_schema(filter: &Bound<Self>) -> Option<String> {
        let held = &filter.as_super().get().engine.held;
        held.read_if(filter.py(), true, |held| held.native().spark_schema.clone())
    }

    #[setter(_spark_schema)]
    fn set_spark_schema(filter: &Bound<Self>, schema: Option<String>) {
        let held = &filter.as_super().get().engine.held;
        held.write(filter.py(), |held| held.native_mut().spark_schema = schema);
    }
}
