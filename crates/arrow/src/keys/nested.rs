//! Columns that are made of other columns: dictionaries and structs.

use super::{Keys, RUN, Rows, Source};
use crate::Result;
use arrow_array::types::ArrowDictionaryKeyType;
use arrow_array::{Array, DictionaryArray, StructArray, downcast_dictionary_array};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, NullBuffer};
use bloomline::{KeyHash, TextRule};

/// Batches often share one large dictionary. Past this many values for each row, a pass over it
/// costs more than hashing the few repeats again.
const MAX_VALUES_PER_ROW: usize = 4;

type SourceAndNulls<'a> = (Source<'a>, Option<NullBuffer>);

pub(super) fn tuple(column: &StructArray, rule: TextRule) -> Result<SourceAndNulls<'_>> {
    let parts = column.columns().iter().map(|part| Keys::new(part, rule));
    let parts = parts.collect::<Result<Vec<_>>>()?;
    let nulls = NullBuffer::union_many(
        parts.iter().map(|part| part.nulls.as_ref()).chain([column.nulls()]),
    );
    let hash_rows = move |rows: Rows, hashes: &mut [KeyHash]| {
        let Some((first, rest)) = parts.split_first() else {
            return hashes.fill(KeyHash::of(&()));
        };
        first.hash(rows, hashes);
        let next = &mut [KeyHash::default(); RUN][..hashes.len()];
        for part in rest {
            part.hash(rows, next);
            hashes.iter_mut().zip(&*next).for_each(|(hash, &next)| *hash = hash.then(next));
        }
    };
    Ok((Source::Computed(Box::new(hash_rows)), nulls))
}

pub(super) fn dictionary(column: &dyn Array, rule: TextRule) -> Result<SourceAndNulls<'_>> {
    downcast_dictionary_array! {
        column => through_indices(column, rule),
        other => unreachable!("{other} is not a dictionary"),
    }
}

/// A dictionary's values, with the unused ones null. `None` for any other column, and for a
/// dictionary too large to pass over.
pub(super) fn used_values(column: &dyn Array, rule: TextRule) -> Result<Option<Keys<'_>>> {
    downcast_dictionary_array! {
        column => {
            let values = Keys::new(column.values(), rule)?;
            Ok(is_worth_a_pass(column).then(|| only_used(column, values)))
        },
        _ => Ok(None),
    }
}

fn is_worth_a_pass<K: ArrowDictionaryKeyType>(column: &DictionaryArray<K>) -> bool {
    column.values().len() <= column.len() * MAX_VALUES_PER_ROW
}

fn only_used<'a, K: ArrowDictionaryKeyType>(
    column: &DictionaryArray<K>,
    values: Keys<'a>,
) -> Keys<'a> {
    // A byte for each value, since marking a bit would wait on the last mark.
    let (indices, mut used) = (column.keys().values(), vec![false; values.len]);
    match column.nulls() {
        None => indices.iter().for_each(|index| used[index.as_usize()] = true),
        Some(nulls) => nulls.valid_indices().for_each(|row| used[indices[row].as_usize()] = true),
    }
    Keys { nulls: NullBuffer::union(values.nulls.as_ref(), Some(&used.into())), ..values }
}

fn through_indices<K: ArrowDictionaryKeyType>(
    column: &DictionaryArray<K>,
    rule: TextRule,
) -> Result<SourceAndNulls<'_>> {
    let (indices, values) = (column.keys().values(), Keys::new(column.values(), rule)?);
    // A null row may hold any index.
    let last = values.len.saturating_sub(1);
    let clamp = move |index: K::Native| index.as_usize().min(last);
    let null_values = values.nulls.as_ref().map(|nulls| {
        let is_valid = |row: usize| nulls.is_valid(clamp(indices[row]));
        NullBuffer::new(BooleanBuffer::collect_bool(indices.len(), is_valid))
    });
    let nulls = NullBuffer::union(column.nulls(), null_values.as_ref());

    if !is_worth_a_pass(column) {
        let hash_rows = move |rows: Rows, hashes: &mut [KeyHash]| {
            let value_rows = &mut [0; RUN][..hashes.len()];
            rows.map(indices, value_rows, clamp);
            values.hash(Rows::At(value_rows), hashes);
        };
        return Ok((Source::Computed(Box::new(hash_rows)), nulls));
    }
    let mut value_hashes = vec![KeyHash::default(); last + 1];
    let used = only_used(column, values);
    used.for_each_valid_run(0..used.len, |rows, hashes| {
        hashes.iter().enumerate().for_each(|(index, &hash)| value_hashes[rows.get(index)] = hash);
    });
    let hash_rows = move |rows: Rows, hashes: &mut [KeyHash]| {
        rows.map(indices, hashes, |index| value_hashes[clamp(index)]);
    };
    Ok((Source::Computed(Box::new(hash_rows)), nulls))
}
