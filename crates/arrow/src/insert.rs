//! The calls that add a column's keys, or remove them.

use crate::bits;
use crate::column::Column;
use crate::error::{Result, external};
use crate::keys::{KeyColumn, Keys, RUN, Rows};
use arrow_array::{Array, BooleanArray};
use bloomline::{AsView, Collector, Insert, KeyHash, Kinds, Reading, Remove, bitmap};

/// Adds every row that is not null. An atomic filter is passed as `&mut &filter`. A window or a
/// counting filter gets each row in turn, repeats included.
///
/// # Errors
/// If the column is [refused](crate#refused-columns), memory runs out, or a growing filter can grow
/// no more.
pub fn insert(filter: &mut impl Insert, column: &(impl Column + ?Sized)) -> Result<()> {
    insert_by(filter, column.as_array(), insert_keys)
}

/// Does all of an insert but for adding the values, which is left to `insert_values`.
pub(crate) fn insert_by<F: Insert>(
    filter: &mut F,
    column: &dyn Array,
    insert_values: impl FnOnce(&mut F, &Keys, Kinds) -> Result<()>,
) -> Result<()> {
    let column = KeyColumn::new(column)?;
    let (reading, kinds) = reading(filter, &column)?;
    let (mut values, missing) = match filter.counts_repeats() {
        true => (column.keys(reading), None),
        false => (column.unordered_values(reading), column.missing_key()),
    };
    values.check()?;
    insert_values(filter, &values, kinds)?;
    missing.map_or(Ok(()), |key| filter.insert_hashes(&[key], kinds, None).map_err(external))
}

pub(crate) fn insert_keys(filter: &mut impl Insert, keys: &Keys, kinds: Kinds) -> Result<()> {
    keys.for_each_valid_run(0..keys.len, |_, hashes| filter.insert_hashes(hashes, kinds, None))
}

/// How the filter reads the column, and the kinds that it will then hold.
fn reading(filter: &impl Insert, column: &KeyColumn) -> Result<(Reading, Kinds)> {
    let reading = filter.key_rules().reading(column.kinds()).map_err(external)?;
    Ok((reading, reading.stored_kinds(column.kinds())))
}

/// [`insert`] that says which rows were new, as single inserts would in row order. A null row's
/// answer is null, over a clear bit.
///
/// # Errors
/// Those of [`insert`].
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
pub fn insert_new(
    filter: &mut impl Insert,
    column: &(impl Column + ?Sized),
) -> Result<BooleanArray> {
    let column = KeyColumn::new(column.as_array())?;
    let (reading, kinds) = reading(filter, &column)?;
    change_each(column.keys(reading), |hashes, new| filter.insert_hashes(hashes, kinds, Some(new)))
}

/// Undoes one insert for each row that is not null, in order, and says which rows were found. A
/// null row's answer is null, over a clear bit.
///
/// **Remove only keys that you inserted.** Removing a false positive can lose other keys.
///
/// # Errors
/// If the column is [refused](crate#refused-columns), the filter does not count its keys, or memory
/// runs out. No key has then been removed.
///
/// ```
/// use arrow_array::{BooleanArray, StringArray};
///
/// let mut filter = bloomline::CountingFilter::new(100, 0.001)?;
/// bloomline_arrow::insert(&mut filter, &StringArray::from(vec!["a", "b"]))?;
/// let removed = bloomline_arrow::remove(&mut filter, &StringArray::from(vec!["a", "a"]))?;
/// assert_eq!(removed, BooleanArray::from(vec![true, false]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn remove(filter: &mut impl Remove, column: &(impl Column + ?Sized)) -> Result<BooleanArray> {
    let column = KeyColumn::new(column.as_array())?;
    let reading = filter.key_rules().removal_reading(column.kinds()).map_err(external)?;
    change_each(column.keys(reading), |hashes, gone| filter.remove_hashes(hashes, gone).map(drop))
}

/// Hands `change` the rows that are not null, in order, and gathers its answers.
fn change_each(
    mut keys: Keys,
    mut change: impl FnMut(&[KeyHash], &mut [u64]) -> bloomline::Result<()>,
) -> Result<BooleanArray> {
    keys.check()?;
    let answers = bits::written(keys.len, |answers| {
        keys.for_each_valid_run(0..keys.len, |rows, hashes| match rows {
            Rows::From(start) => change(hashes, &mut answers[start / 64..]),
            Rows::At(rows) => {
                let mut in_run = [0; RUN / 64];
                change(hashes, &mut in_run)?;
                bitmap::ones(&in_run).for_each(|slot| bitmap::set(answers, rows[slot]));
                Ok(())
            }
        })
    })?;
    Ok(BooleanArray::new(answers, keys.nulls))
}

/// [`insert`] into a [`Collector`], which sizes its filter after the last key.
///
/// # Errors
/// Those of [`insert`].
///
/// ```
/// let mut collector = bloomline::BloomFilter::builder().rate(0.01).collector()?;
/// bloomline_arrow::collect(&mut collector, &arrow_array::Int8Array::from(vec![1, 2, 1]))?;
/// assert_eq!(collector.finish()?.filter.capacity(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn collect<F: AsView>(
    collector: &mut Collector<F>,
    column: &(impl Column + ?Sized),
) -> Result<()> {
    insert(collector, column)
}
