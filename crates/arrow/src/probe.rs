//! The calls that ask about a column's keys.

use crate::Result;
use crate::keys::{Keys, RUN, Rows};
use arrow_array::cast::AsArray;
use arrow_array::types::ArrowDictionaryKeyType;
use arrow_array::{Array, BooleanArray, DictionaryArray, UInt32Array, downcast_dictionary_array};
use arrow_buffer::bit_iterator::BitIndexIterator;
use arrow_buffer::{ArrowNativeType, BooleanBuffer};
use arrow_schema::ArrowError;
use bloomline::generic::Native;
use bloomline::{Filter, KeyHash};
use std::ops::Range;

/// Says whether each row may have been inserted. A null row's answer is null, over a clear bit, so
/// the result's `values()` are a mask as they stand.
///
/// # Errors
/// If the column's type is not a [key type](crate#key-types).
pub fn contains<C: Native>(filter: &Filter<C>, column: &dyn Array) -> Result<BooleanArray> {
    if is_small_dictionary(column) {
        return downcast_dictionary_array! {
            column => Ok(answers_by_index(column, &contains(filter, column.values())?)),
            other => unreachable!("{other} is not a dictionary"),
        };
    }
    let keys = Keys::new(column, filter.text_rule())?;
    Ok(answers(&keys, |found| probe_rows(filter, &keys, 0..keys.len, found)))
}

/// Probing all of so few values costs less than finding out which are used.
pub(crate) fn is_small_dictionary(column: &dyn Array) -> bool {
    column.as_any_dictionary_opt().is_some_and(|column| column.values().len() < column.len() / 4)
}

/// Gives each row the answer for its value.
fn answers_by_index<K: ArrowDictionaryKeyType>(
    column: &DictionaryArray<K>,
    for_values: &BooleanArray,
) -> BooleanArray {
    let indices = column.keys().values();
    let for_rows = |bits: &BooleanBuffer| {
        let bools = Vec::from_iter(bits);
        // A null row may hold any index.
        let bit = |row: usize| bools.get(indices[row].as_usize()).is_some_and(|&bit| bit);
        let bits = BooleanBuffer::collect_bool(indices.len(), bit);
        column.nulls().map_or(bits.clone(), |nulls| &bits & nulls.inner())
    };
    let nulls = for_values.nulls().map(|nulls| for_rows(nulls.inner()).into());
    BooleanArray::new(for_rows(for_values.values()), nulls.or_else(|| column.nulls().cloned()))
}

/// The first of `rows` is bit 0 of `found`.
pub(crate) fn probe_rows<C: Native>(
    filter: &Filter<C>,
    keys: &Keys,
    rows: Range<usize>,
    found: &mut [u64],
) {
    let first = rows.start;
    keys.for_each_run(rows, |start, hashes| {
        filter.contains_batch_into(hashes, &mut found[(start - first) / 64..]);
    });
}

/// Lets `write` fill a cleared bitmap, and makes it an array with the keys' nulls.
pub(crate) fn answers(keys: &Keys, write: impl FnOnce(&mut [u64])) -> BooleanArray {
    let mut bitmap = vec![0; keys.len.div_ceil(64)];
    write(&mut bitmap);
    if let Some(nulls) = &keys.nulls {
        let validity = nulls.inner().bit_chunks();
        bitmap.iter_mut().zip(validity.iter_padded()).for_each(|(word, valid)| *word &= valid);
    }
    bitmap.iter_mut().for_each(|word| *word = word.to_le());
    BooleanArray::new(BooleanBuffer::new(bitmap.into(), 0, keys.len), keys.nulls.clone())
}

/// The indices of the rows that may have been inserted, in order, as Arrow's `take` wants them.
///
/// # Errors
/// If the column's type is not a [key type](crate#key-types), or it has 2^32 rows or more.
///
/// ```
/// use arrow_array::Int64Array;
///
/// let mut filter = bloomline::BloomFilter::new(100, 1e-6)?;
/// filter.insert_batch(&[10, 30, 40]);
/// let selection = bloomline_arrow::select(&filter, &Int64Array::from(vec![10, 20, 30, 40]))?;
/// assert_eq!(selection.values(), &[0, 2, 3]);
///
/// // Only those rows are hashed and probed in the next column.
/// let next = Int64Array::from(vec![Some(1), Some(10), Some(10), None]);
/// let selection = bloomline_arrow::refine_selection(&filter, &next, selection.values())?;
/// assert_eq!(selection.values(), &[2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn select<C: Native>(filter: &Filter<C>, column: &dyn Array) -> Result<UInt32Array> {
    if u32::try_from(column.len()).is_err() {
        return Err(ArrowError::InvalidArgumentError(format!(
            "a selection can index fewer than 2^32 rows, but the column has {}",
            column.len()
        )));
    }
    let (found, _) = contains(filter, column)?.into_parts();
    let mut selection = Vec::with_capacity(found.count_set_bits());
    selection.extend(found.set_indices_u32());
    Ok(selection.into())
}

/// [`select`] among the rows that `selection` indexes. Their order is kept.
///
/// # Errors
/// If the column's type is not a [key type](crate#key-types), or an index is outside it.
pub fn refine_selection<C: Native>(
    filter: &Filter<C>,
    column: &dyn Array,
    selection: &[u32],
) -> Result<UInt32Array> {
    let keys = Keys::new(column, filter.text_rule())?;
    if let Some(row) = selection.iter().copied().max().filter(|&row| row as usize >= keys.len) {
        return Err(ArrowError::InvalidArgumentError(format!(
            "the selection holds row {row}, but the column has {} rows",
            keys.len
        )));
    }
    let is_valid = |&row: &usize| keys.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
    let mut refined = Vec::with_capacity(selection.len());
    let (mut hashes, mut found) = ([KeyHash::default(); RUN], [0; RUN / 64]);
    for run in selection.chunks(RUN) {
        let rows: Vec<usize> = run.iter().map(|&row| row as usize).collect();
        keys.hash(Rows::At(&rows), &mut hashes[..rows.len()]);
        filter.contains_batch_into(&hashes[..rows.len()], &mut found);
        refined.extend(picked(&rows, &mut found).filter(is_valid).map(|row| row as u32));
    }
    Ok(refined.into())
}

/// The rows whose bits the core has just set in `bitmap`, which is left in Arrow's byte order.
pub(crate) fn picked(rows: &[usize], bitmap: &mut [u64]) -> impl Iterator<Item = usize> {
    bitmap.iter_mut().for_each(|word| *word = word.to_le());
    BitIndexIterator::new(bytemuck::cast_slice(bitmap), 0, rows.len()).map(|index| rows[index])
}
