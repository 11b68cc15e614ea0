//! The base class, with the calls that every filter has.

use crate::batch::{self, BRIEF, Hashes, Shape, Sink};
use crate::compat::KeyType;
use crate::error::{OrRaise, type_name};
use crate::key;
use crate::kind::{Combine, Held};
use crate::native::warn_if_overfull;
use crate::shared::Shared;
use arrow_array::{Array, ArrayRef};
use bloomline::TextRule;
use pyo3::PyClass;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};
use std::path::PathBuf;

/// How Python's values become a filter's keys.
#[derive(Clone, Copy, PartialEq)]
pub enum Keys {
    Native(TextRule),
    Typed(KeyType),
}

impl Keys {
    pub fn stated(self) -> Option<KeyType> {
        match self {
            Self::Native(_) => None,
            Self::Typed(key_type) => Some(key_type),
        }
    }
}

/// The base class of every filter. Threads may share one.
#[pyclass(subclass, frozen, weakref, module = "bloomline")]
pub struct Filter {
    pub keys: Keys,
    pub held: Shared<Held>,
    /// Makes another instance of the same subclass.
    wrap: fn(Python, Keys, Held) -> PyResult<Py<PyAny>>,
}

impl Filter {
    /// An instance of the subclass `S`.
    pub fn subclass<S: PyClass<BaseType = Self> + Default>(
        keys: Keys,
        held: Held,
    ) -> PyClassInitializer<S> {
        let wrap =
            |py: Python, keys, held| Ok(Py::new(py, Self::subclass::<S>(keys, held))?.into_any());
        PyClassInitializer::from(Self { keys, held: Shared::new(held), wrap })
            .add_subclass(S::default())
    }

    fn read(&self, batch: &Bound<PyAny>, sink: Sink) -> PyResult<Shape> {
        match self.keys {
            Keys::Native(rule) => batch::read(batch, &mut Hashes::new(rule), sink),
            Keys::Typed(key_type) => batch::read(batch, &mut key_type.builder(), &mut |column| {
                sink(key_type.convert(batch.py(), column)?)
            }),
        }
    }

    /// One key as a column, for the filters that have no single-key path.
    fn column_of(&self, key: &Bound<PyAny>) -> PyResult<ArrayRef> {
        let mut columns = Vec::new();
        self.read(PyTuple::new(key.py(), [key])?.as_any(), &mut |column| {
            columns.push(column);
            Ok(())
        })?;
        columns.pop().filter(|column| column.is_valid(0)).ok_or_else(|| missing(key))
    }

    fn combine(&self, other: &Bound<Self>, how: Combine) -> PyResult<()> {
        let (py, other) = (other.py(), other.get());
        self.held.write_with(py, Some(&other.held), |ours, theirs| {
            theirs.map_or(Ok(()), |theirs| ours.combine(&**theirs, how))
        })?;
        warn_if_overfull(py, &self.held)
    }

    fn combined<'py>(&self, other: &Bound<'py, Self>, how: Combine) -> PyResult<Bound<'py, Self>> {
        let copy = self.copy(other.py())?;
        copy.get().combine(other, how)?;
        Ok(copy)
    }
}

fn missing(key: &Bound<PyAny>) -> PyErr {
    PyTypeError::new_err(format!(
        "this {} is or holds a missing value, which is not a key; a batch would skip it",
        type_name(key)
    ))
}

#[pymethods]
impl Filter {
    /// Add a key, and say whether it was new.
    ///
    /// True is certain. False is wrong as often as `in` is.
    #[pyo3(signature = (key, /))]
    fn add(&self, key: &Bound<PyAny>) -> PyResult<bool> {
        let py = key.py();
        let Keys::Native(rule) = self.keys else {
            let column = self.column_of(key)?;
            return Ok(self.held.write_if(py, true, |held| held.insert_new(&column))?.value(0));
        };
        let hash = key::hash(key, rule)?.ok_or_else(|| missing(key))?;
        let new = self.held.write_if(py, true, |held| held.native_mut().insert_one(hash));
        warn_if_overfull(py, &self.held).map(|()| new)
    }

    fn __contains__(&self, key: &Bound<PyAny>) -> PyResult<bool> {
        let py = key.py();
        let Keys::Native(rule) = self.keys else {
            let column = self.column_of(key)?;
            return Ok(self.held.read_if(py, true, |held| held.contains(&column))?.value(0));
        };
        let hash = key::hash(key, rule)?.ok_or_else(|| missing(key))?;
        Ok(self.held.read_if(py, true, |held| held.native().filter.contains(&hash)))
    }

    /// Add every key of a batch, and skip its missing values.
    ///
    /// A batch is any iterable, a NumPy array, or an Arrow, pandas or Polars column. The rows of a
    /// frame or table are tuples. After an error, the keys that came before it stay in the filter.
    #[pyo3(signature = (keys, /))]
    fn update(&self, keys: &Bound<PyAny>) -> PyResult<()> {
        let py = keys.py();
        self.read(keys, &mut |column| {
            self.held.write_if(py, column.len() <= BRIEF, |held| held.insert(&column))
        })?;
        warn_if_overfull(py, &self.held)
    }

    /// Add every key of a batch, and return a mask of the new ones.
    ///
    /// A repeat within the batch is not new, and nor is a missing value. The mask is as in
    /// `contains_many`. If the batch cannot be read to its end, no key is added.
    #[pyo3(signature = (keys, /))]
    fn add_many<'py>(&self, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, mut columns) = (keys.py(), Vec::new());
        // A key that went in without its answer would never be called new again.
        let shape = self.read(keys, &mut |column| {
            columns.push(column);
            Ok(())
        })?;
        let brief = columns.iter().map(Array::len).sum::<usize>() <= BRIEF;
        let new: PyResult<Vec<_>> = self.held.write_if(py, brief, |held| {
            columns.iter().map(|column| held.insert_new(column)).collect()
        });
        let mask = batch::mask(py, shape, &new?)?;
        warn_if_overfull(py, &self.held).map(|()| mask)
    }

    /// Return a mask of the keys that may have been added. A missing value is absent.
    ///
    /// An array or a column gets a NumPy array of bool, if NumPy is installed. Any other iterable
    /// gets a list.
    #[pyo3(signature = (keys, /))]
    fn contains_many<'py>(&self, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, mut found) = (keys.py(), Vec::new());
        let shape = self.read(keys, &mut |column| {
            found
                .push(self.held.read_if(py, column.len() <= BRIEF, |held| held.contains(&column))?);
            Ok(())
        })?;
        batch::mask(py, shape, &found)
    }

    /// Remove every key.
    fn clear(&self, py: Python) {
        self.held.write(py, |held| held.clear());
    }

    /// Return an independent filter with the same keys.
    fn copy<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, Self>> {
        let copy = (self.wrap)(py, self.keys, self.held.read(py, |held| held.copy()))?;
        Ok(copy.into_bound(py).cast_into()?)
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
        self.held.write_with(other.py(), Some(&other.get().held), |ours, theirs| {
            theirs.is_none_or(|theirs| ours.equals(&**theirs))
        })
    }

    /// Return the number of distinct keys that the bits suggest. This reads the whole filter.
    fn estimated_keys(&self, py: Python) -> f64 {
        self.held.read(py, |held| held.estimated_keys())
    }

    /// Return the false-positive rate that the bits give now. This reads the whole filter.
    fn current_rate(&self, py: Python) -> f64 {
        self.held.read(py, |held| held.current_rate())
    }

    /// Return the share of the bits that are set. This reads the whole filter.
    fn fill(&self, py: Python) -> f64 {
        self.held.read(py, |held| held.fill())
    }

    /// The bytes that hold the filter's bits.
    #[getter]
    fn size_in_bytes(&self, py: Python) -> usize {
        self.held.read_if(py, true, |held| held.size_in_bytes())
    }

    /// The instruction set that was chosen for this CPU: "avx512", "avx2" or "portable".
    #[getter]
    fn backend(&self, py: Python) -> String {
        self.held.read_if(py, true, |held| held.backend()).to_string()
    }

    fn __sizeof__(&self, py: Python) -> usize {
        size_of::<Self>() + self.size_in_bytes(py)
    }

    fn __repr__(filter: &Bound<Self>) -> PyResult<String> {
        let (py, this) = (filter.py(), filter.get());
        let mut parameters = this.held.read_if(py, true, |held| held.parameters());
        if let Keys::Typed(key_type) = this.keys {
            parameters += &format!(" key_type='{}'", key_type.name());
        }
        Ok(format!(
            "<{} {parameters}, {} bytes>",
            filter.get_type().name()?,
            this.size_in_bytes(py)
        ))
    }

    /// Return the filter in its stored format.
    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        loop {
            let (len, mut fits) = (self.held.read_if(py, true, |held| held.stored_len()), false);
            let bytes = PyBytes::new_with(py, len, |bytes| {
                self.held.read(py, |held| {
                    // Another thread may have resized it in between.
                    fits = held.stored_len() == len;
                    if fits { held.write_to(bytes).or_raise() } else { Ok(()) }
                })
            })?;
            if fits {
                return Ok(bytes);
            }
        }
    }

    /// Write the filter to a file. After a crash, the path holds the whole old file or the new one.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.held.read(py, |held| held.save(&path)).or_raise()
    }

    fn __reduce__<'py>(
        filter: &Bound<'py, Self>,
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyTuple>)> {
        let mut arguments = vec![filter.get().to_bytes(filter.py())?.into_any()];
        arguments.extend(filter.getattr_opt("key_type")?);
        Ok((filter.get_type().getattr("from_bytes")?, PyTuple::new(filter.py(), arguments)?))
    }
}
