//! Columns into another program's filter. Those formats have no key for a null, so it is skipped.

use crate::batch::answers;
use crate::error::OrRaise;
use crate::workers;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, ArrowPrimitiveType};
use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType;
use bloomline::compat::{AnyForeign, ForeignKeys};
use pyo3::prelude::*;
use std::borrow::Cow;

pub fn insert(filter: &mut AnyForeign, column: &dyn Array) -> PyResult<()> {
    with_keys(column, |keys| filter.insert_batch(keys)).or_raise()
}

pub fn insert_new(filter: &mut AnyForeign, column: &dyn Array) -> PyResult<BooleanBuffer> {
    answer(column, |keys, new| filter.insert_batch_into(keys, new))
}

pub fn contains(filter: &AnyForeign, column: &dyn Array) -> PyResult<BooleanBuffer> {
    answer(column, |keys, found| match workers::pool_for(keys.len()) {
        Some(pool) => pool.install(|| filter.par_contains_batch_into(keys, found)),
        None => filter.contains_batch_into(keys, found),
    })
}

/// Gives `work` the rows that are not null. The column has been converted to its key type.
fn with_keys<R>(column: &dyn Array, work: impl FnOnce(ForeignKeys) -> R) -> R {
    match column.data_type() {
        DataType::Int32 => work(ForeignKeys::Int32(&numbers::<Int32Type>(column))),
        DataType::Int64 => work(ForeignKeys::Int64(&numbers::<Int64Type>(column))),
        DataType::Float32 => work(ForeignKeys::Float32(&numbers::<Float32Type>(column))),
        DataType::Float64 => work(ForeignKeys::Float64(&numbers::<Float64Type>(column))),
        _ => work(ForeignKeys::Bytes(&Vec::from_iter(column.as_binary::<i64>().iter().flatten()))),
    }
}

fn numbers<T: ArrowPrimitiveType>(column: &dyn Array) -> Cow<'_, [T::Native]> {
    match column.as_primitive::<T>() {
        column if column.null_count() == 0 => Cow::Borrowed(column.values()),
        column => column.iter().flatten().collect(),
    }
}

/// Lets `write` answer for the rows that are not null, and spreads its answers over all the rows.
fn answer(
    column: &dyn Array,
    write: impl FnOnce(ForeignKeys, &mut [u64]) -> bloomline::Result<usize>,
) -> PyResult<BooleanBuffer> {
    let for_keys = with_keys(column, |keys| answers(keys.len(), |bitmap| write(keys, bitmap)))?;
    let Some(nulls) = column.nulls() else { return Ok(for_keys) };
    let mut for_keys = for_keys.iter();
    Ok(nulls.iter().map(|is_valid| is_valid && for_keys.next() == Some(true)).collect())
}
