//! The base class, with the calls that every filter has.

use super::engine::Engine;
use crate::error::OrRaise;
use crate::files::{self, Place};
use crate::held::{Combine, Held, with_core};
use pyo3::PyClass;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyTuple};

/// The base class of every filter. Threads may share one.
#[pyclass(subclass, frozen, weakref, module = "bloomline")]
pub struct Filter {
    pub engine: Engine,
    wrap: Wrap,
}

/// Makes another instance of the same subclass.
type Wrap = fn(Python, Held) -> PyResult<Py<PyAny>>;

/// Evaluates `$body` with the core's filter: at once if `$brief`, and else without the GIL.
macro_rules! ask {
    ($self:ident, $py:ident, $brief:expr, |$filter:ident| $body:expr) => {
        $self.engine.held.read_if($py, $brief, |held| with_core!(held, |$filter| $body))
    };
}

impl Filter {
    pub fn holding(held: Held, wrap: Wrap) -> PyClassInitializer<Self> {
        Self { engine: Engine::new(held), wrap }.into()
    }

    /// An instance of the subclass `S`.
    pub fn subclass<S: PyClass<BaseType = Self> + Default>(held: Held) -> PyClassInitializer<S> {
        let wrap = |py: Python, held| Ok(Py::new(py, Self::subclass::<S>(held))?.into_any());
        Self::holding(held, wrap).add_subclass(S::default())
    }

    fn sibling<'py>(&self, py: Python<'py>, held: PyResult<Held>) -> PyResult<Bound<'py, Self>> {
        Ok((self.wrap)(py, held?)?.into_bound(py).cast_into()?)
    }

    fn combine(&self, other: &Bound<Self>, how: Combine) -> PyResult<()> {
        let py = other.py();
        self.engine.held.write_with(py, Some(&other.get().engine.held), |ours, theirs| {
            ours.combine(theirs, how)
        })?;
        self.engine.warn_if_overfull(py)
    }

    fn combined<'py>(&self, other: &Bound<'py, Self>, how: Combine) -> PyResult<Bound<'py, Self>> {
        let (py, other) = (other.py(), Some(&other.get().engine.held));
        let result = self
            .engine
            .held
            .write_with(py, other, |ours, theirs| ours.combined(theirs.unwrap_or(ours), how));
        let result = self.sibling(py, result)?;
        result.get().engine.warn_if_overfull(py).map(|()| result)
    }
}

#[pymethods]
impl Filter {
    /// Add a key, and say whether it was new.
    ///
    /// True is certain. False is wrong as often as `in` is.
    #[pyo3(signature = (key, /))]
    fn add(&self, key: &Bound<PyAny>) -> PyResult<bool> {
        self.engine.add(key)
    }

    fn __contains__(&self, key: &Bound<PyAny>) -> PyResult<bool> {
        self.engine.contains(key)
    }

    /// Add every key of a batch.
    ///
    /// A batch is any iterable, a NumPy array, or an Arrow, pandas or Polars column. The rows of a
    /// frame or table are tuples. After an error, keys that came before it stay in the filter. But a
    /// WindowFilter or a CountingFilter takes a list, an array, a column or a frame whole or not at
    /// all, since a second try would count those keys twice.
    #[pyo3(signature = (keys, /))]
    fn update(&self, keys: &Bound<PyAny>) -> PyResult<()> {
        self.engine.update(keys)
    }

    /// Add every key of a batch, and return a mask of the new ones.
    ///
    /// A repeat within the batch is not new. The mask is as in `contains_many`. If the batch cannot
    /// be read to its end, no key is added.
    #[pyo3(signature = (keys, /))]
    fn add_many<'py>(&self, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.engine.add_many(keys)
    }

    /// Return a mask of the keys that may have been added.
    ///
    /// An array or a column gets a NumPy array of bool, if NumPy is installed. Any other iterable
    /// gets a list.
    #[pyo3(signature = (keys, /))]
    fn contains_many<'py>(&self, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.engine.contains_many(keys)
    }

    /// Remove every key.
    fn clear(&self, py: Python) -> PyResult<()> {
        self.engine.held.write(py, Held::clear)
    }

    /// Return a filter with the same parameters and no keys. The two can be merged.
    fn empty_like<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, Self>> {
        self.sibling(py, self.engine.held.read(py, Held::empty_like))
    }

    /// Return an independent filter with the same keys.
    fn copy<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, Self>> {
        self.sibling(py, self.engine.held.read(py, Held::copy))
    }

    fn __copy__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, Self>> {
        self.copy(py)
    }

    #[pyo3(signature = (memo, /))]
    fn __deepcopy__<'py>(&self, memo: &Bound<'py, PyAny>) -> PyResult<Bound<'py, Self>> {
        self.copy(memo.py())
    }

    fn __or__<'py>(&self, other: &Bound<'py, Self>) -> PyResult<Bound<'py, Self>> {
        self.combined(other, Combine::Union)
    }

    fn __and__<'py>(&self, other: &Bound<'py, Self>) -> PyResult<Bound<'py, Self>> {
        self.combined(other, Combine::Intersection)
    }

    fn __ior__(&self, other: &Bound<Self>) -> PyResult<()> {
        self.combine(other, Combine::Union)
    }

    fn __iand__(&self, other: &Bound<Self>) -> PyResult<()> {
        self.combine(other, Combine::Intersection)
    }

    fn __eq__(&self, other: &Bound<Self>) -> bool {
        self.engine.held.write_with(other.py(), Some(&other.get().engine.held), |ours, theirs| {
            theirs.is_none_or(|theirs| ours.equals(theirs))
        })
    }

    /// Return the number of distinct keys that the bits suggest. This reads the whole filter.
    fn estimated_keys(&self, py: Python) -> f64 {
        ask!(self, py, false, |filter| filter.estimated_keys())
    }

    /// Return the false-positive rate that the bits give now. This reads the whole filter.
    fn current_rate(&self, py: Python) -> f64 {
        ask!(self, py, false, |filter| filter.current_rate())
    }

    /// Return the share of the bits that are set. This reads the whole filter.
    fn fill(&self, py: Python) -> f64 {
        ask!(self, py, false, |filter| filter.fill())
    }

    /// The bytes that hold the filter's bits.
    #[getter]
    fn size_in_bytes(&self, py: Python) -> usize {
        ask!(self, py, true, |filter| filter.size_in_bytes())
    }

    /// The instruction set that was chosen for this CPU: "avx512", "avx512bw", "avx2" or "portable".
    #[getter]
    fn backend(&self, py: Python) -> String {
        ask!(self, py, true, |filter| filter.backend()).to_string()
    }

    fn __sizeof__(&self, py: Python) -> usize {
        size_of::<Self>() + self.size_in_bytes(py)
    }

    fn __repr__(filter: &Bound<Self>) -> PyResult<String> {
        let (py, this) = (filter.py(), filter.get());
        let parameters = this.engine.held.read_if(py, true, Held::parameters);
        Ok(format!(
            "<{} {parameters}, {} bytes>",
            filter.get_type().name()?,
            this.size_in_bytes(py)
        ))
    }

    /// Return the filter in its stored format.
    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        loop {
            let (len, mut fits) = (ask!(self, py, true, |filter| filter.stored_len()), false);
            let bytes = PyBytes::new_with(py, len, |bytes| {
                self.engine
                    .held
                    .read(py, |held| {
                        // Another thread may have resized it in between.
                        fits = with_core!(held, |filter| filter.stored_len()) == len;
                        if fits {
                            with_core!(held, |filter| filter.write_to(bytes))
                        } else {
                            Ok(())
                        }
                    })
                    .or_raise()
            })?;
            if fits {
                return Ok(bytes);
            }
        }
    }

    /// Write the filter to a path, or to a binary file object.
    ///
    /// After a crash, a path holds the whole old file or the whole new one.
    fn save(&self, py: Python, path: Place) -> PyResult<()> {
        match path {
            Place::Path(path) => ask!(self, py, false, |filter| filter.save(&path)).or_raise(),
            Place::File(file) => files::write(&file, &self.to_bytes(py)?),
        }
    }

    fn __reduce__<'py>(filter: &Bound<'py, Self>) -> PyResult<Bound<'py, PyTuple>> {
        let (py, load) = (filter.py(), filter.get_type().getattr("from_bytes")?);
        let mut arguments = vec![filter.get().to_bytes(py)?.into_any()];
        if filter.get().engine.stated.is_some() {
            arguments.extend(filter.getattr_opt("key_type")?);
        }
        // pickle sets each of these attributes on what `load` returns.
        let schema = filter.getattr_opt("_spark_schema")?.filter(|schema| !schema.is_none());
        let attributes = schema.map(|schema| [("_spark_schema", schema)].into_py_dict(py));
        let state = attributes.transpose()?.map(|attributes| (py.None(), attributes));
        (load, PyTuple::new(py, arguments)?, state).into_pyobject(py)
    }
}
