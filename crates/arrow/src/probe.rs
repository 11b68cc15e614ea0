//! The calls that ask about a column's keys.

use crate::bits;
use crate::column::Column;
use crate::error::{Result, external};
use crate::keys::{Form, KeyColumn, Keys, RUN, Rows};
use arrow_array::{BooleanArray, UInt32Array};
use arrow_buffer::BooleanBuffer;
use arrow_schema::ArrowError;
use bloomline::{KeyHash, Probe, Reading, bitmap};
use std::ops::Range;

/// Fills a cleared bitmap with the answers for all of the keys.
pub(crate) type ProbeKeys<'a> = &'a dyn Fn(&Keys, &mut [u64]) -> Result<()>;

/// Says whether each row may have been inserted. A null row's answer is null, over a clear bit, so
/// the result's `values()` are a mask as they stand.
///
/// # Errors
/// If the column is [refused](crate#refused-columns).
pub fn contains(filter: &impl Probe, column: &(impl Column + ?Sized)) -> Result<BooleanArray> {
    probe(filter, &KeyColumn::new(column.as_array())?)
}

pub(crate) fn probe(filter: &impl Probe, column: &KeyColumn) -> Result<BooleanArray> {
    probe_by(filter, column, &|keys, found| probe_rows(filter, keys, 0..keys.len, found))
}

/// Does all of a probe but for looking up the values, which is left to `probe_keys`.
pub(crate) fn probe_by(
    filter: &impl Probe,
    column: &KeyColumn,
    probe_keys: ProbeKeys,
) -> Result<BooleanArray> {
    let mut found: Option<BooleanBuffer> = None;
    for reading in filter.key_rules().readings(column.kinds()).map_err(external)? {
        let hits = probe_values(column, reading, probe_keys)?;
        found = Some(found.map(|found| &found | &hits).unwrap_or(hits));
    }
    let found = found.unwrap_or_else(|| BooleanBuffer::new_unset(column.len));
    Ok(match (&column.nulls, column.missing_key()) {
        (None, _) => found.into(),
        (Some(nulls), None) => BooleanArray::new(&found & nulls.inner(), Some(nulls.clone())),
        (Some(nulls), Some(missing)) if filter.contains_hashes(&[missing], &mut [0]) > 0 => {
            (&found | &!nulls.inner()).into()
        }
        (Some(nulls), Some(_)) => (&found & nulls.inner()).into(),
    })
}

/// A null row's bit is arbitrary.
fn probe_values(
    column: &KeyColumn,
    reading: Reading,
    probe_keys: ProbeKeys,
) -> Result<BooleanBuffer> {
    // Probing all of so few values costs less than finding out which are used. If one is refused,
    // it may be one that no row uses.
    if let Form::Dictionary(indices, values) = &column.form
        && values.len < column.len / 4
        && let Ok(of_values) = probe_values(values, reading, probe_keys)
    {
        return Ok(indices.bits(&of_values));
    }
    bits::written(column.len, |found| probe_keys(&column.values(reading), found))
}

/// The first of `rows` is bit 0 of `found`.
pub(crate) fn probe_rows(
    filter: &impl Probe,
    keys: &Keys,
    rows: Range<usize>,
    found: &mut [u64],
) -> Result<()> {
    let first = rows.start;
    keys.for_each_run(rows, |start, hashes| {
        filter.contains_hashes(hashes, &mut found[(start - first) / 64..]);
        Ok(())
    })
}

/// The indices of the rows that may have been inserted, in order, as Arrow's `take` wants them.
///
/// # Errors
/// If the column is [refused](crate#refused-columns), or has 2^32 rows or more.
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
pub fn select(filter: &impl Probe, column: &(impl Column + ?Sized)) -> Result<UInt32Array> {
    let column = column.as_array();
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
/// If the column is [refused](crate#refused-columns), or an index is outside it.
pub fn refine_selection(
    filter: &impl Probe,
    column: &(impl Column + ?Sized),
    selection: &[u32],
) -> Result<UInt32Array> {
    let column = KeyColumn::new(column.as_array())?;
    if let Some(row) = selection.iter().copied().max().filter(|&row| row as usize >= column.len) {
        return Err(ArrowError::InvalidArgumentError(format!(
            "the selection holds row {row}, but the column has {} rows",
            column.len
        )));
    }
    let readings = filter.key_rules().readings(column.kinds()).map_err(external)?;
    let readings = Vec::from_iter(readings.map(|reading| column.keys(reading)));
    let nulls = readings.first().and_then(|keys| keys.nulls.as_ref());
    let is_valid = |&row: &u32| nulls.is_none_or(|nulls| nulls.is_valid(row as usize));

    let mut refined = Vec::with_capacity(selection.len());
    let mut hashes = [KeyHash::default(); RUN];
    for run in selection.chunks(RUN) {
        let rows = Vec::from_iter(run.iter().map(|&row| row as usize));
        let (hashes, mut found) = (&mut hashes[..run.len()], [0; RUN / 64]);
        for keys in &readings {
            let mut hits = [0; RUN / 64];
            keys.hash(Rows::At(&rows), hashes).map_err(external)?;
            filter.contains_hashes(hashes, &mut hits);
            found.iter_mut().zip(hits).for_each(|(found, hits)| *found |= hits);
        }
        refined.extend(bitmap::ones(&found).map(|slot| run[slot]).filter(is_valid));
    }
    Ok(refined.into())
}
