//! Each of the core's typed filters as a [`Kind`].

use crate::error::OrRaise;
use crate::kind::{Combine, Held, Kind, forward_to_core};
use crate::workers;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, ArrowPrimitiveType};
use arrow_buffer::BooleanBuffer;
use bloomline::compat::{Bip37Filter, GuavaFilter, ParquetFilter, SparkFilter, SparkJoinFilter};
use pyo3::prelude::*;
use std::borrow::Cow;

#[derive(Clone)]
pub struct Typed<F> {
    pub filter: F,
}

/// The keys of the rows that are not null.
fn numbers<T: ArrowPrimitiveType>(column: &dyn Array) -> Cow<'_, [T::Native]> {
    match column.as_primitive::<T>() {
        column if column.null_count() == 0 => Cow::Borrowed(column.values()),
        column => column.iter().flatten().collect(),
    }
}

/// As [`numbers`].
fn bytes(column: &dyn Array) -> Vec<&[u8]> {
    column.as_binary::<i64>().iter().flatten().collect()
}

/// Lets `write` answer for the rows that are not null, and spreads its answers over all the rows.
fn answers(column: &dyn Array, write: impl FnOnce(&mut [u64]) -> usize) -> BooleanBuffer {
    let keys = column.len() - column.null_count();
    let mut bitmap = vec![0; keys.div_ceil(64)];
    write(&mut bitmap);
    bitmap.iter_mut().for_each(|word| *word = word.to_le());
    let answers = BooleanBuffer::new(bitmap.into(), 0, keys);
    let Some(nulls) = column.nulls() else { return answers };
    let mut answers = answers.iter();
    nulls.iter().map(|is_valid| is_valid && answers.next() == Some(true)).collect()
}

macro_rules! kinds {
    ($($filter:ty: $keys:expr,)+) => {$(
        impl Kind for Typed<$filter> {
            fn insert(&mut self, column: &dyn Array) -> PyResult<()> {
                self.filter.insert_batch(&$keys(column));
                Ok(())
            }

            fn insert_new(&mut self, column: &dyn Array) -> PyResult<BooleanBuffer> {
                Ok(answers(column, |new| self.filter.insert_batch_into(&$keys(column), new)))
            }

            fn contains(&self, column: &dyn Array) -> PyResult<BooleanBuffer> {
                let keys = $keys(column);
                Ok(answers(column, |found| match workers::pool_for(keys.len()) {
                    Some(pool) => pool.install(|| self.filter.par_contains_batch_into(&keys, found)),
                    None => self.filter.contains_batch_into(&keys, found),
                }))
            }

            fn clear(&mut self) {
                self.filter.clear();
            }

            fn combine(&mut self, other: &dyn Kind, how: Combine) -> PyResult<()> {
                let other = &other.like(self)?.filter;
                match how {
                    Combine::Union => self.filter.union_with(other),
                    Combine::Intersection => self.filter.intersect_with(other),
                }
                .or_raise()
            }

            fn copy(&self) -> Held {
                Held::Compat(Box::new(self.clone()))
            }

            fn parameters(&self) -> String {
                format!("k={}", self.filter.k())
            }

            forward_to_core!();
        }
    )+};
}

kinds! {
    Bip37Filter: bytes,
    GuavaFilter<i32>: numbers::<Int32Type>,
    GuavaFilter<i64>: numbers::<Int64Type>,
    GuavaFilter<[u8]>: bytes,
    ParquetFilter<i32>: numbers::<Int32Type>,
    ParquetFilter<i64>: numbers::<Int64Type>,
    ParquetFilter<f32>: numbers::<Float32Type>,
    ParquetFilter<f64>: numbers::<Float64Type>,
    ParquetFilter<[u8]>: bytes,
    SparkFilter<i32>: numbers::<Int32Type>,
    SparkFilter<i64>: numbers::<Int64Type>,
    SparkFilter<[u8]>: bytes,
    SparkJoinFilter<i32>: numbers::<Int32Type>,
    SparkJoinFilter<i64>: numbers::<Int64Type>,
    SparkJoinFilter<f32>: numbers::<Float32Type>,
    SparkJoinFilter<f64>: numbers::<Float64Type>,
    SparkJoinFilter<[u8]>: bytes,
}
