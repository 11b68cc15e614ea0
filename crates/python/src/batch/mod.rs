//! Every kind of batch as Arrow columns, which is the one form that filters take.
//!
//! `bloomline._batches` knows the libraries' own types, and cuts them into pieces for this module.

mod arrow;
mod buffer;
mod objects;

pub use objects::{ColumnBuilder, Hashes};

use crate::error::{OrRaise, type_name};
use crate::key::{Foreign, is_view_of_bytes};
use arrow_array::ArrayRef;
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyList, PyString, PyTuple};
use std::collections::VecDeque;
use std::sync::Arc;

/// Up to this many keys take a few microseconds, and keep the GIL.
pub const BRIEF: usize = 4096;

static NDARRAY: Foreign = Foreign::new("numpy", "ndarray");

/// Takes a batch's columns, in order.
pub type Sink<'a> = &'a mut dyn FnMut(ArrayRef) -> PyResult<()>;

/// How a batch came, and so how its answers go back.
#[derive(Clone, Copy)]
pub enum Shape {
    Iterable,
    Column,
}

/// Feeds `sink` the batch. `builder` encodes the keys that are Python objects.
pub fn read(batch: &Bound<PyAny>, builder: &mut impl ColumnBuilder, sink: Sink) -> PyResult<Shape> {
    static PIECES: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = batch.py();
    if batch.is_exact_instance_of::<PyList>() || batch.is_exact_instance_of::<PyTuple>() {
        return objects::read(batch, builder, sink).map(|()| Shape::Iterable);
    }
    if NDARRAY.get(py)?.is_some_and(|class| batch.get_type().is(class))
        && let Some(column) = buffer::column(batch, None, None)?
    {
        return sink(column).map(|()| Shape::Column);
    }
    refuse_one_key(batch)?;
    let pieces = PIECES.import(py, "bloomline._batches", "pieces")?.call1((batch,))?;
    if pieces.is_none() {
        return read_exported(batch, builder, sink);
    }
    for piece in pieces.try_iter()? {
        let piece = piece?;
        if let Ok(rows) = piece.cast::<Rows>() {
            read_rows(py, &rows.get().parts, builder, sink)?;
        } else if let Ok(values) = piece.cast::<buffer::Values>() {
            sink(values.get().column.clone())?;
        } else {
            read_exported(&piece, builder, sink)?;
        }
        py.check_signals()?;
    }
    Ok(Shape::Column)
}

fn read_exported(
    batch: &Bound<PyAny>,
    builder: &mut impl ColumnBuilder,
    sink: Sink,
) -> PyResult<Shape> {
    if arrow::read(batch, sink)? {
        return Ok(Shape::Column);
    }
    objects::read(batch, builder, sink).map(|()| Shape::Iterable)
}

/// Iterating one of these would quietly take its characters for the keys.
fn refuse_one_key(batch: &Bound<PyAny>) -> PyResult<()> {
    if batch.is_instance_of::<PyString>()
        || batch.is_instance_of::<PyBytes>()
        || batch.is_instance_of::<PyByteArray>()
        || is_view_of_bytes(batch)?
    {
        return Err(PyTypeError::new_err(format!(
            "a bare {} is one key, not a batch: use add() or `in`, or put it in a list",
            type_name(batch)
        )));
    }
    Ok(())
}

/// Batches of one length, whose rows are tuples.
#[pyclass(frozen, module = "bloomline._native")]
pub struct Rows {
    parts: Vec<Py<PyAny>>,
}

#[pymethods]
impl Rows {
    #[new]
    fn new(parts: Vec<Py<PyAny>>) -> Self {
        Self { parts }
    }
}

fn read_rows(
    py: Python,
    parts: &[Py<PyAny>],
    builder: &mut impl ColumnBuilder,
    sink: Sink,
) -> PyResult<()> {
    let mut queues = vec![VecDeque::new(); parts.len()];
    for (part, queue) in parts.iter().zip(&mut queues) {
        read(part.bind(py), builder, &mut |column| {
            queue.push_back(column);
            Ok(())
        })?;
    }
    // The parts may be cut at different rows, so each step goes to the nearest cut.
    let next_len = |queue: &VecDeque<ArrayRef>| queue.front().map(|column| column.len());
    while let Some(len) = queues.iter().map(next_len).min().flatten() {
        let take = |queue: &mut VecDeque<ArrayRef>| {
            let column = queue.pop_front()?;
            if column.len() > len {
                queue.push_front(column.slice(len, column.len() - len));
            }
            Some(column.slice(0, len))
        };
        let columns: Vec<_> = queues.iter_mut().filter_map(take).collect();
        sink(Arc::new(bloomline_arrow::tuple(&columns).or_raise()?))?;
    }
    Ok(())
}

pub use buffer::Values;

/// Joins the answers for a batch's columns: a list for an iterable, else a NumPy array if it can.
pub fn mask<'py>(
    py: Python<'py>,
    shape: Shape,
    answers: &[BooleanBuffer],
) -> PyResult<Bound<'py, PyAny>> {
    static UNPACK: PyOnceLock<Option<Py<PyAny>>> = PyOnceLock::new();
    let mut mask = BooleanBufferBuilder::new(answers.iter().map(BooleanBuffer::len).sum());
    answers.iter().for_each(|answers| mask.append_buffer(answers));
    if let Shape::Column = shape
        && let Some(unpack) = UNPACK.get_or_try_init(py, || find_unpack(py))?
    {
        return unpack.bind(py).call1((PyBytes::new(py, mask.as_slice()), mask.len()));
    }
    // A branch on each answer would be mispredicted.
    let flags = [false, true].map(|flag| PyBool::new(py, flag));
    Ok(PyList::new(py, mask.finish().iter().map(|flag| flags[usize::from(flag)]))?.into_any())
}

fn find_unpack(py: Python) -> PyResult<Option<Py<PyAny>>> {
    match py.import("bloomline._numpy") {
        Ok(module) => Ok(Some(module.getattr("unpack")?.unbind())),
        Err(error) if error.is_instance_of::<pyo3::exceptions::PyImportError>(py) => Ok(None),
        Err(error) => Err(error),
    }
}
