//! Telling what a batch is, and cutting it into chunks.
//!
//! `bloomline._batches` knows the libraries' own types, and cuts them into pieces for this module.

use super::chunk::{Chunk, Encoder, Sink};
use super::mask::Shape;
use super::{arrow, buffer, objects, rows};
use crate::error::type_name;
use crate::key::classes::{Class, NUMPY_ARRAY};
use crate::key::is_view_of_bytes;
use crate::memory;
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyByteArray, PyBytes, PyList, PyString, PyTuple};

/// Ctrl-C is noticed between steps of this many rows. The slowest filters take a third of a second.
const STEP: usize = 1 << 21;

static ROWS: Class = Class::new("bloomline._pieces", "Rows");
static VALUES: Class = Class::new("bloomline._pieces", "Values");

/// Feeds `sink` the batch. `encoder` takes the keys that are Python objects.
pub fn read(batch: &Bound<PyAny>, encoder: &mut impl Encoder, sink: Sink) -> PyResult<Shape> {
    read_any(batch, encoder, &mut |chunk| in_steps(batch.py(), chunk, sink))
}

fn in_steps(py: Python, chunk: Chunk, sink: Sink) -> PyResult<()> {
    let rows = chunk.len();
    if rows <= STEP {
        memory::check(working_bytes(rows))?;
        return sink(chunk).and_then(|()| py.check_signals());
    }
    (0..rows).step_by(STEP).try_for_each(|start| {
        in_steps(py, Chunk::Column(chunk.column().slice(start, STEP.min(rows - start))), sink)
    })
}

/// How many of these chunks make a step.
pub fn step_len(chunks: &[Chunk]) -> usize {
    STEP / chunks.iter().map(Chunk::len).fold(1, usize::max)
}

/// The most that a filter allocates for one step of a batch of so many rows.
pub fn working_bytes(rows: usize) -> usize {
    rows.min(STEP) * 16
}

fn read_any(batch: &Bound<PyAny>, encoder: &mut impl Encoder, sink: Sink) -> PyResult<Shape> {
    static PIECES: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    if batch.is_exact_instance_of::<PyList>() || batch.is_exact_instance_of::<PyTuple>() {
        return objects::read(batch, encoder, sink).map(|()| Shape::Iterable);
    }
    if NUMPY_ARRAY.is_exact_instance(batch)?
        && let Some(column) = buffer::column(batch, None, None)?
    {
        return sink(Chunk::Column(column)).map(|()| Shape::Column);
    }
    refuse_one_key(batch)?;
    let pieces = PIECES.import(batch.py(), "bloomline._batches", "pieces")?.call1((batch,))?;
    if pieces.is_none() {
        return read_exported(batch, encoder, sink);
    }
    for piece in pieces.try_iter()? {
        read_piece(&piece?, encoder, sink)?;
    }
    Ok(Shape::Column)
}

fn read_piece(piece: &Bound<PyAny>, encoder: &mut impl Encoder, sink: Sink) -> PyResult<()> {
    if VALUES.is_exact_instance(piece)? {
        let (array, format, validity): (Bound<PyAny>, Bound<PyAny>, Bound<PyAny>) =
            piece.extract()?;
        match buffer::column(&array, format.extract()?, validity.extract()?)? {
            Some(column) => sink(Chunk::Column(column)),
            None => objects::read(&piece.call_method0(intern!(piece.py(), "keys"))?, encoder, sink),
        }
    } else if ROWS.is_exact_instance(piece)? {
        read_rows(&piece.get_item(0)?.extract::<Vec<_>>()?, encoder, sink)
    } else {
        read_exported(piece, encoder, sink).map(drop)
    }
}

fn read_rows(parts: &[Bound<PyAny>], encoder: &mut impl Encoder, sink: Sink) -> PyResult<()> {
    if let [only] = parts {
        return read_any(only, encoder, sink).map(drop);
    }
    let mut columns = vec![Vec::new(); parts.len()];
    for (part, pieces) in parts.iter().zip(&mut columns) {
        read(part, &mut encoder.part(), &mut |piece| memory::push(pieces, piece.column().clone()))?;
    }
    rows::join(columns, sink)
}

fn read_exported(batch: &Bound<PyAny>, encoder: &mut impl Encoder, sink: Sink) -> PyResult<Shape> {
    if arrow::read(batch, sink)? {
        return Ok(Shape::Column);
    }
    objects::read(batch, encoder, sink).map(|()| Shape::Iterable)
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
