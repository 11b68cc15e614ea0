//! The work behind the base class's calls: from Python's keys and batches to a shared filter.

use crate::batch::{self, BRIEF, Chunk, INSERT, PROBE, Pass, REMOVE, Shape, Sink, Stated};
use crate::error::{OrRaise, type_name};
use crate::held::{Change, Held};
use crate::key::classes::NUMPY_ARRAY;
use crate::key::{self, Value};
use crate::memory;
use crate::shared::Shared;
use crate::workers;
use arrow_buffer::BooleanBuffer;
use bloomline::{KeyRules, Kinds, TextRule};
use pyo3::exceptions::{PyRuntimeError, PyRuntimeWarning, PyTypeError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyRange, PyTuple};
use std::ffi::CString;

pyo3::create_exception!(
    bloomline,
    CapacityWarning,
    PyRuntimeWarning,
    "A filter of a fixed size has more keys than its capacity, so its rate is above the target."
);

pub struct Engine {
    pub held: Shared<Held>,
    /// The key type of another program's filter.
    pub stated: Option<Stated>,
    counts_repeats: bool,
}

/// How one call reads its keys.
#[derive(Clone, Copy)]
enum Keys {
    Native(KeyRules),
    Stated(Stated),
}

impl Keys {
    fn read(self, change: Change, batch: &Bound<PyAny>, sink: Sink) -> PyResult<Shape> {
        match self {
            Self::Native(rules) if change == Change::Remove => {
                Pass::first(rules).read_batch::<REMOVE>(batch, sink)
            }
            Self::Native(rules) => Pass::first(rules).read_batch::<INSERT>(batch, sink),
            Self::Stated(stated) => stated.read(batch, sink),
        }
    }

    /// Raises what a chunk after the first would. That one is refused whole, and objects were
    /// refused as they were read.
    fn rehearse(self, py: Python, change: Change, chunks: &[Chunk]) -> PyResult<()> {
        let Self::Native(rules) = self else { return Ok(()) };
        // A text rule gives some keys two hashes, and the filter may not know which to remove.
        let may_refuse = rules.key_type().is_some()
            || change == Change::Remove && rules.text_rule() != TextRule::NONE;
        let later = chunks.iter().skip(1).filter(|_| may_refuse);
        later.filter(|chunk| matches!(chunk, Chunk::Column(_))).try_for_each(|chunk| {
            let rehearse = || change.rehearse(rules, chunk);
            if chunk.len() <= BRIEF { rehearse() } else { workers::detach(py, rehearse) }?;
            py.check_signals()
        })
    }

    /// A union from another thread, or from the batch's own iterator, can change how a filter
    /// hashes. Keys that were hashed before it would never be found.
    fn check_current(self, held: &Held) -> PyResult<()> {
        let (Self::Native(then), Held::Native(native)) = (self, held) else { return Ok(()) };
        let (now, nested) = (native.filter.key_rules(), Kinds::of_row([Kinds::TUPLE; 2]));
        let hashing = |rules: KeyRules| (rules.key_type(), rules.reading(nested).ok());
        if then == now || hashing(then) == hashing(now) {
            return Ok(());
        }
        Err(PyRuntimeError::new_err(
            "the filter's key type or format version changed during this call: repeat the call",
        ))
    }
}

impl Engine {
    pub fn new(held: Held) -> Self {
        let stated = match &held {
            Held::Native(_) => None,
            Held::Foreign(filter) => Some(Stated(filter.key_type())),
        };
        Self { counts_repeats: held.counts_repeats(), held: Shared::new(held), stated }
    }

    fn keys(&self, py: Python) -> Keys {
        let rules = || self.held.read_if(py, true, |held| held.native().filter.key_rules());
        self.stated.map_or_else(|| Keys::Native(rules()), Keys::Stated)
    }

    pub fn add(&self, key: &Bound<PyAny>) -> PyResult<bool> {
        let py = key.py();
        if let Some(stated) = self.stated {
            let chunk = chunk_of(stated, key)?;
            let new = self.held.write_if(py, true, |held| held.change(Change::AddNew, &chunk))?;
            return Ok(new.is_some_and(|new| new.value(0)));
        }
        let mut value = Value::UNREAD;
        key::read(key, &mut value)?;
        let new = self.held.write_if(py, true, |held| held.native_mut().insert_value(&value));
        let new = new.or_raise()?;
        self.warn_if_overfull(py).map(|()| new)
    }

    pub fn contains(&self, key: &Bound<PyAny>) -> PyResult<bool> {
        let py = key.py();
        if let Some(stated) = self.stated {
            let chunk = chunk_of(stated, key)?;
            return Ok(self.held.read_if(py, true, |held| held.contains(&chunk))?.value(0));
        }
        let mut value = Value::UNREAD;
        key::read(key, &mut value)?;
        self.held.read_if(py, true, |held| held.native().contains_value(&value)).or_raise()
    }

    pub fn remove(&self, key: &Bound<PyAny>) -> PyResult<bool> {
        let mut value = Value::UNREAD;
        key::read(key, &mut value)?;
        self.held.write_if(key.py(), true, |held| held.native_mut().remove_value(&value)).or_raise()
    }

    pub fn update(&self, batch: &Bound<PyAny>) -> PyResult<()> {
        let py = batch.py();
        if self.counts_repeats && !is_stream(batch)? {
            self.change_whole(Change::Add, batch)?;
        } else {
            let keys = self.keys(py);
            keys.read(Change::Add, batch, &mut |chunk| {
                self.held.write_if(py, chunk.len() <= BRIEF, |held| {
                    keys.check_current(held)?;
                    held.change(Change::Add, &chunk).map(drop)
                })
            })?;
        }
        self.warn_if_overfull(py)
    }

    pub fn add_many<'py>(&self, batch: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (shape, new) = self.change_whole(Change::AddNew, batch)?;
        let mask = shape.mask(batch.py(), &new)?;
        self.warn_if_overfull(batch.py()).map(|()| mask)
    }

    pub fn remove_many<'py>(&self, batch: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (shape, removed) = self.change_whole(Change::Remove, batch)?;
        shape.mask(batch.py(), &removed)
    }

    /// Does all that can fail before the first key is changed. A key that went in without its answer
    /// would never be called new again, and a second try would count or remove it twice.
    fn change_whole(
        &self,
        change: Change,
        batch: &Bound<PyAny>,
    ) -> PyResult<(Shape, Vec<BooleanBuffer>)> {
        let (py, keys, mut chunks) = (batch.py(), self.keys(batch.py()), Vec::new());
        let shape = keys.read(change, batch, &mut |chunk| memory::push(&mut chunks, chunk))?;
        keys.rehearse(py, change, &chunks)?;
        let rows = chunks.iter().map(Chunk::len).sum();
        let mask_bytes = if change == Change::Add { 0 } else { shape.mask_bytes(py, rows)? };
        let (_for_mask, mut marks) = (memory::reserve(mask_bytes)?, Vec::new());
        // Where repeats count, neither Ctrl-C nor another thread may come between two rows.
        let step_len = if self.counts_repeats { usize::MAX } else { batch::step_len(&chunks) };
        for step in chunks.chunks(step_len) {
            py.check_signals()?;
            memory::check(batch::working_bytes(rows))?;
            self.held.write_if(py, rows <= BRIEF, |held| {
                keys.check_current(held)?;
                step.iter().try_for_each(|chunk| {
                    let marked = held.change(change, chunk)?;
                    marked.map_or(Ok(()), |marked| memory::push(&mut marks, marked))
                })
            })?;
        }
        Ok((shape, marks))
    }

    pub fn contains_many<'py>(&self, batch: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, mut found, mut has_missing) = (batch.py(), Vec::new(), false);
        let sink: Sink = &mut |chunk| {
            has_missing |= chunk.has_nulls();
            memory::push(&mut found, self.probe(py, &chunk)?)
        };
        let rules = match self.keys(py) {
            Keys::Native(rules) => rules,
            Keys::Stated(stated) => return stated.read(batch, sink)?.mask(py, &found),
        };
        let mut pass = Pass::first(rules);
        let shape = pass.read_batch::<PROBE>(batch, sink)?;
        has_missing |= pass.met_missing.get();
        while let Some(next) = pass.next() {
            let mut earlier = found.iter_mut();
            next.read_batch::<PROBE>(batch, &mut |chunk| {
                let more = self.probe(py, &chunk)?;
                earlier.next().into_iter().for_each(|found| *found = &*found | &more);
                Ok(())
            })?;
            pass = next;
        }
        let mask = shape.mask(py, &found)?;
        if shape == Shape::Column && may_hold_nan_another_way(batch, has_missing, rules.kinds())? {
            self.find_nans(batch, &mask)?;
        }
        Ok(mask)
    }

    fn probe(&self, py: Python, chunk: &Chunk) -> PyResult<BooleanBuffer> {
        self.held.read_if(py, chunk.len() <= BRIEF, |held| held.contains(chunk))
    }

    /// Asks again, as objects, about the rows that hold a NaN: objects are tried both ways.
    fn find_nans(&self, batch: &Bound<PyAny>, mask: &Bound<PyAny>) -> PyResult<()> {
        static NAN_ROWS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = batch.py();
        let pieces = NAN_ROWS.import(py, "bloomline._batches", "nan_rows")?.call1((batch, mask))?;
        for piece in pieces.try_iter()? {
            let (rows, keys): (Bound<PyAny>, Bound<PyAny>) = piece?.extract()?;
            mask.set_item(rows, self.contains_many(&keys)?)?;
        }
        Ok(())
    }

    /// Call it once keys have gone in, so that none is lost if the warning is raised as an error.
    #[inline]
    pub fn warn_if_overfull(&self, py: Python) -> PyResult<()> {
        let is_due = |held: &Held| matches!(held, Held::Native(native) if native.is_count_due());
        if self.held.read_if(py, true, is_due)
            && let Some(warning) = self.held.write(py, |held| held.native_mut().count())
        {
            return PyErr::warn(py, &py.get_type::<CapacityWarning>(), &CString::new(warning)?, 1);
        }
        Ok(())
    }
}

/// Says whether the batch makes its keys as it goes, and so may have more than memory could hold.
fn is_stream(batch: &Bound<PyAny>) -> PyResult<bool> {
    Ok(batch.is_instance_of::<PyRange>() || !batch.hasattr(intern!(batch.py(), "__len__"))?)
}

/// pandas' NaN is read as the missing value, and NumPy's as a number. Says whether a filter of
/// these kinds could have taken the batch's NaNs the other way.
fn may_hold_nan_another_way(
    batch: &Bound<PyAny>,
    has_missing: bool,
    held: Kinds,
) -> PyResult<bool> {
    let floats = key::fractions() | Kinds::UNKNOWN;
    Ok(match NUMPY_ARRAY.is_instance(batch)? {
        true => held.intersects(Kinds::MISSING | Kinds::TUPLE | Kinds::UNKNOWN),
        false => has_missing && (held | held.of_parts()).intersects(floats),
    })
}

/// One key as a chunk, for the filters that have no single-key path.
fn chunk_of(stated: Stated, key: &Bound<PyAny>) -> PyResult<Chunk> {
    let mut last = None;
    stated.read(PyTuple::new(key.py(), [key])?.as_any(), &mut |chunk| {
        last = Some(chunk);
        Ok(())
    })?;
    last.filter(|chunk| chunk.column().null_count() == 0).ok_or_else(|| {
        PyTypeError::new_err(format!(
            "this {} is a missing value, for which the format has no key; a batch would skip it",
            type_name(key)
        ))
    })
}
