//! The classes of bloomline's own filters: how each is made, and the calls that only it has.

use super::filter::Filter;
use super::native::{NativeFilter, change, engine, inspect};
use crate::arguments::{Capacity, Options};
use crate::error::OrRaise;
use crate::held::Held;
use crate::held::native::Native;
use crate::key::{self, Value};
use bloomline::{AnyFilter, Key};
use pyo3::PyClass;
use pyo3::prelude::*;
use pyo3::types::PyFrozenSet;

fn holding<S: PyClass<BaseType = NativeFilter>>(class: S, native: Native) -> PyClassInitializer<S> {
    let wrap = |py: Python, held: Held| instance(py, held.into_native());
    Filter::holding(Held::Native(native), wrap).add_subclass(NativeFilter).add_subclass(class)
}

/// An instance of the class that suits the filter.
pub fn instance(py: Python, native: Native) -> PyResult<Py<PyAny>> {
    Ok(match (native.filter.is_window(), native.filter.is_counting()) {
        (true, _) => Py::new(py, holding(WindowFilter, native))?.into_any(),
        (_, true) => Py::new(py, holding(CountingFilter, native))?.into_any(),
        _ => Py::new(py, holding(BloomFilter, native))?.into_any(),
    })
}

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
#[pyclass(extends = NativeFilter, frozen, module = "bloomline")]
pub struct BloomFilter;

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
        let options = Options { rate, key_type, layout, seed, ignore_case, trim };
        let builder = options.builder()?.growing(growing.unwrap_or(capacity.is_none()));
        let builder = capacity.map_or(builder, |Capacity(keys)| builder.capacity(keys));
        Ok(holding(Self, Native::empty(builder.build().or_raise()?)))
    }

    /// Shrink as far as leaves the current rate at or under `rate`, and say whether it shrank.
    fn fold_to_rate(filter: &Bound<Self>, rate: f64) -> PyResult<bool> {
        change(filter.as_super(), |native| native.fold_to_rate(rate))
    }

    // The rest is for `bloomline.spark`.

    /// Raise TypeError unless a join could compare the filter's keys with ones like this.
    fn _check_comparable(filter: &Bound<Self>, sample: &Bound<PyAny>) -> PyResult<()> {
        let mut value = Value::UNREAD;
        key::read(sample, &mut value)?;
        inspect(filter.as_super(), AnyFilter::key_rules)
            .check_comparable(value.key_kinds())
            .or_raise()
    }

    /// The kinds of number in its tuples.
    #[getter]
    fn _part_kinds<'py>(filter: &Bound<'py, Self>) -> PyResult<Bound<'py, PyFrozenSet>> {
        PyFrozenSet::new(
            filter.py(),
            inspect(filter.as_super(), AnyFilter::kinds).of_parts().names(),
        )
    }

    #[getter]
    fn _spark_schema(filter: &Bound<Self>) -> Option<String> {
        let held = &engine(filter.as_super()).held;
        held.read_if(filter.py(), true, |held| held.native().spark_schema.clone())
    }

    #[setter(_spark_schema)]
    fn set_spark_schema(filter: &Bound<Self>, schema: Option<String>) {
        let held = &engine(filter.as_super()).held;
        held.write(filter.py(), |held| held.native_mut().spark_schema = schema);
    }
}

/// A filter of the latest keys. It holds its rate for ever, and never grows.
///
/// With no `periods`, a key is found through the next `capacity` adds, and is gone after
/// `3 * ceil(capacity / 2)`. A repeat counts as an add, and renews its key.
///
/// With `periods`, keys expire only by `advance()`: a key is found through that many calls, and is
/// gone at the next. `capacity` is for that many periods together. A period with too many keys
/// drops none, but the rate rises, with one CapacityWarning.
///
/// The other arguments are BloomFilter's. `layout` is "blocked" or "compact".
#[pyclass(extends = NativeFilter, frozen, module = "bloomline")]
pub struct WindowFilter;

#[pymethods]
impl WindowFilter {
    #[new]
    #[pyo3(signature = (
        capacity, rate=0.01, *, periods=None, key_type=None, layout="blocked", seed=0,
        ignore_case=false, trim=false
    ))]
    #[allow(clippy::too_many_arguments)]
    fn new(
        capacity: Capacity,
        rate: f64,
        periods: Option<usize>,
        key_type: Option<&str>,
        layout: &str,
        seed: u64,
        ignore_case: bool,
        trim: bool,
    ) -> PyResult<PyClassInitializer<Self>> {
        let options = Options { rate, key_type, layout, seed, ignore_case, trim };
        let builder = options.builder()?.capacity(capacity.0).window(true);
        let builder = periods.map_or(builder, |periods| builder.periods(periods));
        Ok(holding(Self, Native::empty(builder.build().or_raise()?)))
    }

    /// End a period, and forget the oldest. With no `periods`, it is a ValueError.
    fn advance(filter: &Bound<Self>) -> PyResult<()> {
        change(filter.as_super(), Native::advance)
    }

    /// How many calls of `advance()` a key is kept through, or None for a window by count.
    #[getter]
    fn periods(filter: &Bound<Self>) -> Option<usize> {
        inspect(filter.as_super(), AnyFilter::periods)
    }
}

/// A filter whose keys can be removed. A key that was added twice needs two removals.
///
/// `capacity` is the number of distinct keys that it holds at one time. The other arguments are
/// BloomFilter's. `layout` is "blocked" or "compact". A union adds the counts.
#[pyclass(extends = NativeFilter, frozen, module = "bloomline")]
pub struct CountingFilter;

#[pymethods]
impl CountingFilter {
    #[new]
    #[pyo3(signature = (
        capacity, rate=0.01, *, key_type=None, layout="blocked", seed=0, ignore_case=false,
        trim=false
    ))]
    fn new(
        capacity: Capacity,
        rate: f64,
        key_type: Option<&str>,
        layout: &str,
        seed: u64,
        ignore_case: bool,
        trim: bool,
    ) -> PyResult<PyClassInitializer<Self>> {
        let options = Options { rate, key_type, layout, seed, ignore_case, trim };
        let builder = options.builder()?.capacity(capacity.0).counting(true);
        Ok(holding(Self, Native::empty(builder.build().or_raise()?)))
    }

    /// Undo one add of a key. False means that it is certainly absent, and nothing changed.
    ///
    /// Remove only keys that you added. Any other may be a false positive, and removing one of
    /// those can lose other keys.
    #[pyo3(signature = (key, /))]
    fn remove(filter: &Bound<Self>, key: &Bound<PyAny>) -> PyResult<bool> {
        engine(filter.as_super()).remove(key)
    }

    /// Remove each key of a batch in turn, and return a mask of those that were found.
    ///
    /// Remove only keys that you added: a false positive among them can lose other keys. If the
    /// batch cannot be read to its end, no key is removed.
    #[pyo3(signature = (keys, /))]
    fn remove_many<'py>(
        filter: &Bound<'py, Self>,
        keys: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        engine(filter.as_super()).remove_many(keys)
    }

    /// Return a BloomFilter of the keys that it holds now, without their counts.
    fn live_filter(filter: &Bound<Self>) -> PyResult<Py<PyAny>> {
        let held = &engine(filter.as_super()).held;
        let live = held.read(filter.py(), |held| held.native().filter.live_filter());
        instance(filter.py(), Native::filled(live.or_raise()?))
    }
}
