//! The calls that add a column's keys.

use crate::keys::{Keys, RUN, Rows};
use crate::probe::{answers, picked};
use crate::{Result, external};
use arrow_array::{Array, BooleanArray};
use bloomline::generic::{Insert, Native, Owned};
use bloomline::{Collector, Filter};

/// Adds every row that is not null.
///
/// # Errors
/// If the column's type is not a [key type](crate#key-types).
pub fn insert<C: Native + Insert>(filter: &mut Filter<C>, column: &dyn Array) -> Result<()> {
    insert_keys(filter, &Keys::unordered(column, filter.text_rule())?);
    Ok(())
}

pub(crate) fn insert_keys<C: Native + Insert>(filter: &mut Filter<C>, keys: &Keys) {
    keys.for_each_valid_run(0..keys.len, |_, hashes| filter.insert_batch(hashes));
}

/// [`insert`] that says which rows were new, as [`Filter::insert`] would in row order. A null row's
/// answer is null, over a clear bit.
///
/// # Errors
/// If the column's type is not a [key type](crate#key-types).
///
/// ```
/// use arrow_array::{BooleanArray, StringArray};
///
/// let mut filter = bloomline::BloomFilter::new(100, 0.001)?;
/// let column = StringArray::from(vec![Some("a"), None, Some("a")]);
/// let new = bloomline_arrow::insert_new(&mut filter, &column)?;
/// assert_eq!(new, BooleanArray::from(vec![Some(true), None, Some(false)]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn insert_new<C: Native + Insert>(
    filter: &mut Filter<C>,
    column: &dyn Array,
) -> Result<BooleanArray> {
    let keys = Keys::new(column, filter.text_rule())?;
    Ok(answers(&keys, |new| {
        keys.for_each_valid_run(0..keys.len, |rows, hashes| match rows {
            Rows::From(start) => _ = filter.insert_batch_into(hashes, &mut new[start / 64..]),
            Rows::At(rows) => {
                let mut in_run = [0; RUN / 64];
                filter.insert_batch_into(hashes, &mut in_run);
                picked(rows, &mut in_run).for_each(|row| new[row / 64] |= 1 << (row % 64));
            }
        });
    }))
}

/// [`insert`] into a [`Collector`], which sizes its filter after the last key.
///
/// # Errors
/// If the column's type is not a [key type](crate#key-types), or memory runs out.
///
/// ```
/// let mut collector = bloomline::BloomFilter::builder().rate(0.01).collector()?;
/// bloomline_arrow::collect(&mut collector, &arrow_array::Int8Array::from(vec![1, 2, 1]))?;
/// assert_eq!(collector.finish()?.filter.capacity(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn collect<C: Owned>(collector: &mut Collector<C>, column: &dyn Array) -> Result<()> {
    let (keys, mut result) = (Keys::unordered(column, collector.text_rule())?, Ok(()));
    keys.for_each_valid_run(0..keys.len, |_, hashes| {
        if result.is_ok() {
            result = collector.insert_batch(hashes);
        }
    });
    result.map_err(external)
}
