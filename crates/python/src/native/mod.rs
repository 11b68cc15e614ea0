//! `BloomFilter`, the class of bloomline's own filters.

mod state;

pub use state::{CapacityWarning, Native, warn_if_overfull};

use crate::arguments::{Capacity, Data, choose};
use crate::error::OrRaise;
use crate::filter::{Filter, Keys};
use crate::kind::Held;
use bloomline::{AnyFilter, Layout, TextRule};
use pyo3::prelude::*;
use std::path::PathBuf;

const LAYOUTS: [(&str, Layout); 3] =
    [("blocked", Layout::Blocked), ("compact", Layout::Compact), ("classic", Layout::Classic)];

/// A set that may claim a key it was never given, but always finds one that it was.
///
/// Keys are str, bytes, int, float, bool, Decimal, UUID, dates and times, NumPy scalars, and tuples
/// of those. Equal values are one key, in every process and in Rust and Arrow too.
///
/// Args:
///     capacity: The number of distinct keys to size for. If None, the filter grows as keys come.
///         Past its capacity, a fixed filter gives one CapacityWarning.
///     rate: The false-positive rate at capacity.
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
        Filter::subclass(Keys::Native(native.filter.text_rule()), Held::Native(native))
    }

    fn open(
        py: Python,
        read: impl FnOnce() -> bloomline::Result<AnyFilter> + Send,
    ) -> PyResult<Py<Self>> {
        Py::new(py, Self::holding(Native::filled(py.detach(read).or_raise()?)))
    }
}

fn inspect<R: Send>(filter: &Bound<BloomFilter>, get: impl Fn(&AnyFilter) -> R + Sync) -> R {
    filter.as_super().get().held.read_if(filter.py(), true, |held| get(&held.native().filter))
}

fn change<R: Send>(
    filter: &Bound<BloomFilter>,
    work: impl FnOnce(&mut Native) -> bloomline::Result<R> + Send,
) -> PyResult<R> {
    filter.as_super().get().held.write(filter.py(), |held| work(held.native_mut())).or_raise()
}

#[pymethods]
impl BloomFilter {
    #[new]
    #[pyo3(signature = (
        capacity=None, rate=0.01, *, growing=None, layout="blocked", seed=0, ignore_case=false,
        trim=false
    ))]
    fn new(
        capacity: Option<Capacity>,
        rate: f64,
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
        Ok(Self::holding(Native::empty(builder.build().or_raise()?)))
    }

    /// Read what `to_bytes` returned, and verify every byte. Damage is a ValueError.
    #[staticmethod]
    fn from_bytes(py: Python, data: Data) -> PyResult<Py<Self>> {
        Self::open(py, || AnyFilter::from_bytes(&data.0))
    }

    /// Read a file from `save`, Rust or the command, and verify every byte. Damage is a ValueError.
    ///
    /// With `mmap=True`, processes share the file's pages, and the first write makes a private
    /// copy. Nothing may then change the file in place. `save` does not: it puts a new file there.
    #[staticmethod]
    #[pyo3(signature = (path, *, mmap=false))]
    #[allow(unsafe_code)]
    fn load(py: Python, path: PathBuf, mmap: bool) -> PyResult<Py<Self>> {
        Self::open(py, || match mmap {
            // SAFETY: as with Python's own `mmap`, it is for the caller to leave the file as it is.
            true => unsafe { AnyFilter::map(path) },
            false => AnyFilter::load(path),
        })
    }

    /// Shrink as far as leaves the current rate at or under `rate`, and say whether it shrank.
    fn fold_to_rate(filter: &Bound<Self>, rate: f64) -> PyResult<bool> {
        change(filter, |native| native.fold_to_rate(rate))
    }

    /// The distinct keys that it is sized for. A growing filter counts its stages so far.
    #[getter]
    fn capacity(filter: &Bound<Self>) -> u64 {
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
        inspect(filter, state::seed)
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

    /// Up to 65,535 bytes that are stored with the filter. The command keeps its key type here.
    #[getter]
    fn metadata(filter: &Bound<Self>) -> Vec<u8> {
        inspect(filter, |filter| filter.metadata().to_vec())
    }

    #[setter]
    fn set_metadata(filter: &Bound<Self>, metadata: Data) -> PyResult<()> {
        change(filter, |native| native.filter.set_metadata(&metadata.0))
    }
}
