//! Columns that are hashed already.

use crate::column::Column;
use crate::error::{Result, external};
use crate::keys::{KeyColumn, Mark};
use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{Array, ArrayRef, StructArray, UInt64Array};
use arrow_buffer::NullBuffer;
use bloomline::{KeyHash, Kinds, Probe, Reading, TextRule};
use std::sync::Arc;

/// Hashes a column once, for every filter that has this `rule` and no declared key type, whatever
/// its size and seed. The result is probed in place.
///
/// # Errors
/// If the column's type is not a [key type](crate#key-types).
///
/// ```
/// use arrow_array::StringArray;
/// use bloomline::{KeyHash, TextRule};
///
/// let hashes = bloomline_arrow::hash(&StringArray::from(vec!["alice"]), TextRule::NONE)?;
/// assert_eq!(hashes.value(0), KeyHash::of("alice").to_raw());
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn hash(column: &(impl Column + ?Sized), rule: TextRule) -> Result<Hashes> {
    hash_as(&KeyColumn::new(column.as_array())?, rule.into())
}

/// [`hash`] by a filter's own rules, for it and for every filter with the same text rule and key
/// type.
///
/// # Errors
/// If the filter would [refuse the column](crate#refused-columns), or may hold its keys under more
/// than one hash, as one with a key type and unknown kinds may. Pass the column itself then.
///
/// ```
/// use bloomline::{BloomFilter, KeyType};
///
/// let mut filter = BloomFilter::builder().capacity(100).key_type(KeyType::Int64).build()?;
/// filter.insert(&42);
/// let hashes = bloomline_arrow::hash_for(&filter, &arrow_array::StringArray::from(vec!["42"]))?;
/// assert!(bloomline_arrow::contains(&filter, &hashes)?.value(0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn hash_for(filter: &impl Probe, column: &(impl Column + ?Sized)) -> Result<Hashes> {
    let column = KeyColumn::new(column.as_array())?;
    hash_as(&column, filter.key_rules().only_reading(column.kinds()).map_err(external)?)
}

fn hash_as(column: &KeyColumn, reading: Reading) -> Result<Hashes> {
    let keys = column.keys(reading);
    let raw = Vec::from_iter(keys.hash_all()?.into_iter().map(KeyHash::to_raw));
    Ok(Hashes::new(UInt64Array::new(raw.into(), keys.nulls), Kinds::UNKNOWN))
}

/// A column of hashed keys. Every kernel takes it, and tells it from a column of integers.
#[derive(Clone, Debug, PartialEq)]
pub struct Hashes(StructArray);

impl Hashes {
    /// Takes [`KeyHash::to_raw`] values, and the kinds of key that they were made from. With
    /// [`Kinds::UNKNOWN`] no filter refuses them, and one that takes them no longer knows its kinds.
    pub fn new(raw: UInt64Array, kinds: Kinds) -> Self {
        Self(Mark::Hashes(kinds).put_on(Arc::new(raw)))
    }

    /// An array that is still read as hashes after `slice`, `take` or IPC, and in a
    /// [`tuple`](crate::tuple).
    pub fn into_array(self) -> ArrayRef {
        Arc::new(self.0)
    }

    /// The bare numbers, which a filter would take for integers.
    pub fn as_raw(&self) -> &UInt64Array {
        self.0.column(0).as_primitive::<UInt64Type>()
    }

    /// One row of [`as_raw`](Self::as_raw).
    ///
    /// # Panics
    /// If there is no such row.
    pub fn value(&self, row: usize) -> u64 {
        self.as_raw().value(row)
    }

    /// Every row's hash, as a batch for the core's calls. A null row's is arbitrary.
    pub fn values(&self) -> &[KeyHash] {
        bytemuck::cast_slice(self.as_raw().values())
    }

    /// Each row's hash, or `None` for a null row.
    pub fn iter(&self) -> impl Iterator<Item = Option<KeyHash>> {
        self.as_raw().iter().map(|raw| raw.map(KeyHash::from_raw))
    }

    /// Which rows are null.
    pub fn nulls(&self) -> Option<&NullBuffer> {
        self.as_raw().nulls()
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Column for Hashes {
    fn as_array(&self) -> &dyn Array {
        &self.0
    }
}
