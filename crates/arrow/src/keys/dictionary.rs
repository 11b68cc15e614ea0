//! A dictionary's rows, which take their hashes and answers from its values.

use super::runs::Keys;
use super::source::{RUN, Rows, Source};
use arrow_array::types::ArrowDictionaryKeyType;
use arrow_array::{Array, DictionaryArray, downcast_dictionary_array};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, NullBuffer};
use bloomline::KeyHash;

/// Batches often share one large dictionary. Past this many values for each row, a pass over it
/// costs more than hashing the few repeats again.
const MAX_VALUES_PER_ROW: usize = 4;

/// A dictionary's indices, whatever their width. A null row may hold any index.
pub(crate) trait Indices: Array {
    /// Each row's bit, given each value's.
    fn bits(&self, of_values: &BooleanBuffer) -> BooleanBuffer;

    /// The values that some row uses, but for the rows of `nulls`.
    fn used(&self, nulls: Option<&NullBuffer>) -> NullBuffer;

    /// These rows' indices, none past `last`.
    fn list(&self, rows: Rows, last: usize, indices: &mut [usize]);

    /// These rows' hashes, given each value's.
    fn gather(&self, rows: Rows, of_values: &[KeyHash], hashes: &mut [KeyHash]);
}

impl<K: ArrowDictionaryKeyType> Indices for DictionaryArray<K> {
    fn bits(&self, of_values: &BooleanBuffer) -> BooleanBuffer {
        let indices = self.keys().values();
        let index = |row: usize| indices[row].as_usize();
        if of_values.len() > indices.len() {
            let bit = |row| index(row) < of_values.len() && of_values.value(index(row));
            return BooleanBuffer::collect_bool(indices.len(), bit);
        }
        // One more, for the indices that are out of range.
        let bools = Vec::from_iter(of_values.iter().chain([false]));
        let bit = |index: &K::Native| u8::from(bools[index.as_usize().min(bools.len() - 1)]);
        let byte =
            |group: &[K::Native]| group.iter().rfold(0, |byte, index| byte << 1 | bit(index));
        let (groups, rest) = indices.as_chunks::<8>();
        let bytes = Vec::from_iter(groups.iter().map(|group| byte(group)).chain([byte(rest)]));
        BooleanBuffer::new(bytes.into(), 0, indices.len())
    }

    fn used(&self, nulls: Option<&NullBuffer>) -> NullBuffer {
        // A byte for each value, since marking a bit would wait on the last mark.
        let (indices, mut used) = (self.keys().values(), vec![false; self.values().len()]);
        match nulls {
            None => {
                // Unrolled, since the loop's own work is as much as a mark's.
                let mut mark = |index: &K::Native| used[index.as_usize()] = true;
                let (groups, rest) = indices.as_chunks::<8>();
                groups.iter().for_each(|group| group.iter().for_each(&mut mark));
                rest.iter().for_each(mark);
            }
            Some(nulls) => {
                nulls.valid_indices().for_each(|row| used[indices[row].as_usize()] = true)
            }
        }
        used.into()
    }

    fn list(&self, rows: Rows, last: usize, indices: &mut [usize]) {
        rows.map(self.keys().values(), indices, |index| index.as_usize().min(last));
    }

    fn gather(&self, rows: Rows, of_values: &[KeyHash], hashes: &mut [KeyHash]) {
        let last = of_values.len() - 1;
        rows.map(self.keys().values(), hashes, |index| of_values[index.as_usize().min(last)]);
    }
}

/// A dictionary's indices and values. `None` for any other column.
pub(super) fn split(column: &dyn Array) -> Option<(&dyn Indices, &dyn Array)> {
    downcast_dictionary_array! {
        column => Some((column, column.values().as_ref())),
        _ => None,
    }
}

pub(super) fn is_worth_a_pass(indices: &dyn Indices, value_count: usize) -> bool {
    value_count <= indices.len() * MAX_VALUES_PER_ROW
}

/// `nulls` are the rows', and cover those whose values are null.
pub(super) fn only_used<'a>(
    indices: &dyn Indices,
    nulls: Option<&NullBuffer>,
    values: Keys<'a>,
) -> Keys<'a> {
    Keys { nulls: Some(indices.used(nulls)), ..values }
}

pub(super) fn source<'a>(
    indices: &'a dyn Indices,
    nulls: Option<&NullBuffer>,
    mut values: Keys<'a>,
) -> Source<'a> {
    let last = values.len.saturating_sub(1);
    if is_worth_a_pass(indices, values.len) {
        values = only_used(indices, nulls, values);
        let mut of_values = vec![KeyHash::default(); last + 1];
        let hashed = values.for_each_valid_run(0..values.len, |rows, hashes| {
            hashes.iter().enumerate().for_each(|(slot, &hash)| of_values[rows.get(slot)] = hash);
            Ok(())
        });
        // A value that is refused must wait for a row that asks for it.
        if hashed.is_ok() {
            return Source::infallible(move |rows, hashes| {
                indices.gather(rows, &of_values, hashes)
            });
        }
    }
    Source::computed(move |rows, hashes| {
        let value_rows = &mut [0; RUN][..hashes.len()];
        indices.list(rows, last, value_rows);
        values.hash(Rows::At(value_rows), hashes)
    })
}
