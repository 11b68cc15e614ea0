//! Batches of Python objects.

use super::{BRIEF, Sink};
use crate::key;
use arrow_array::{ArrayRef, UInt64Array};
use arrow_buffer::NullBufferBuilder;
use bloomline::{KeyHash, TextRule};
use pyo3::prelude::*;
use pyo3::types::PyList;
use std::sync::Arc;

/// Encodes keys as a column, with a null for each missing one.
pub trait ColumnBuilder {
    fn reserve(&mut self, _keys: usize) {}
    fn push(&mut self, key: &Bound<PyAny>) -> PyResult<()>;
    /// Takes the keys pushed since the last call.
    fn finish(&mut self) -> ArrayRef;
}

/// Keys as their hashes, each of which is the same key again.
pub struct Hashes {
    rule: TextRule,
    hashes: Vec<u64>,
    /// Reaches only to the last missing key, so that the others cost it nothing.
    nulls: NullBufferBuilder,
}

impl Hashes {
    pub fn new(rule: TextRule) -> Self {
        Self { rule, hashes: Vec::new(), nulls: NullBufferBuilder::new(0) }
    }

    fn catch_up_nulls(&mut self) {
        self.nulls.append_n_non_nulls(self.hashes.len() - self.nulls.len());
    }

    #[cold]
    fn mark_next_missing(&mut self) {
        self.catch_up_nulls();
        self.nulls.append_null();
    }
}

impl ColumnBuilder for Hashes {
    fn reserve(&mut self, keys: usize) {
        self.hashes.reserve(keys);
    }

    #[inline(always)]
    fn push(&mut self, key: &Bound<PyAny>) -> PyResult<()> {
        let hash = key::hash(key, self.rule)?;
        if hash.is_none() {
            self.mark_next_missing();
        }
        self.hashes.push(hash.map_or(0, KeyHash::to_raw));
        Ok(())
    }

    fn finish(&mut self) -> ArrayRef {
        self.catch_up_nulls();
        Arc::new(UInt64Array::new(std::mem::take(&mut self.hashes).into(), self.nulls.finish()))
    }
}

pub fn read(batch: &Bound<PyAny>, builder: &mut impl ColumnBuilder, sink: Sink) -> PyResult<()> {
    match batch.cast_exact::<PyList>() {
        Ok(list) => read_each(batch.py(), list.iter().map(Ok), builder, sink),
        Err(_) => read_each(batch.py(), batch.try_iter()?, builder, sink),
    }
}

fn read_each<'py>(
    py: Python<'py>,
    mut keys: impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
    builder: &mut impl ColumnBuilder,
    sink: Sink,
) -> PyResult<()> {
    loop {
        let pushed = push_some(&mut keys, builder);
        let column = builder.finish();
        let is_last = column.len() < BRIEF;
        // Even after an error, since an iterator cannot give these keys again.
        sink(column)?;
        if pushed.is_err() || is_last {
            return pushed;
        }
        py.check_signals()?;
    }
}

#[inline(always)]
fn push_some<'py>(
    keys: &mut impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
    builder: &mut impl ColumnBuilder,
) -> PyResult<()> {
    builder.reserve(keys.size_hint().0.min(BRIEF));
    for key in keys.take(BRIEF) {
        builder.push(&key?)?;
    }
    Ok(())
}
