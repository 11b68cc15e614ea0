//! What the kernels take, and the ways to make one column of others. None copies a value.

use crate::error::Result;
use crate::keys::Mark;
use arrow_array::{Array, ArrayRef, StructArray};
use arrow_schema::{ArrowError, Field};
use std::sync::Arc;

/// A column of keys: any Arrow array, or [`Hashes`](crate::Hashes).
pub trait Column {
    /// The array that holds the keys.
    fn as_array(&self) -> &dyn Array;
}

impl<A: Array> Column for A {
    fn as_array(&self) -> &dyn Array {
        self
    }
}

impl Column for dyn Array + '_ {
    fn as_array(&self) -> &dyn Array {
        self
    }
}

/// Makes one key of several columns. A row is null if any of its parts is.
///
/// # Errors
/// If there are no columns, or their lengths differ.
///
/// ```
/// use arrow_array::{Int32Array, StringArray};
/// use std::sync::Arc;
///
/// let (banks, names) = (Int32Array::from(vec![7]), StringArray::from(vec!["bo"]));
/// let accounts = bloomline_arrow::tuple(&[Arc::new(banks), Arc::new(names)])?;
/// let mut filter = bloomline::BloomFilter::new(100, 0.01)?;
/// bloomline_arrow::insert(&mut filter, &accounts)?;
/// assert!(filter.contains(&(7, "bo")));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn tuple(columns: &[ArrayRef]) -> Result<StructArray> {
    let lengths: Vec<usize> = columns.iter().map(|column| column.len()).collect();
    if lengths.is_empty() || lengths.iter().any(|&len| len != lengths[0]) {
        return Err(ArrowError::InvalidArgumentError(format!(
            "a key needs one or more columns of one length, but their lengths are {lengths:?}"
        )));
    }
    let field = |(index, column): (usize, &ArrayRef)| {
        Field::new(index.to_string(), column.data_type().clone(), true)
    };
    StructArray::try_new(columns.iter().enumerate().map(field).collect(), columns.to_vec(), None)
}

/// Gives a column the meaning that only its field records: an `arrow.uuid` column holds UUIDs,
/// where the bare array holds bytes. A struct's own fields are always read.
///
/// ```
/// use arrow_array::FixedSizeBinaryArray;
/// use arrow_schema::{DataType, Field};
/// use std::sync::Arc;
///
/// let field = Field::new("id", DataType::FixedSizeBinary(16), false)
///     .with_metadata([("ARROW:extension:name", "arrow.uuid")]);
/// let ids = FixedSizeBinaryArray::try_from_iter([[7; 16]].iter())?;
/// let mut filter = bloomline::BloomFilter::new(100, 0.01)?;
/// bloomline_arrow::insert(&mut filter, &bloomline_arrow::with_field(Arc::new(ids), &field))?;
/// assert_eq!(filter.kinds(), bloomline::Kinds::UUID);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn with_field(column: ArrayRef, field: &Field) -> ArrayRef {
    match Mark::of(field) {
        Some(mark) => Arc::new(mark.put_on(column)),
        None => column,
    }
}

/// Makes a null a key like any other, as in pandas or under `IS NOT DISTINCT FROM`. It is the key
/// `None`, alone or as a part of a struct, and no answer is null.
///
/// ```
/// use arrow_array::Int64Array;
/// use std::sync::Arc;
///
/// let column = bloomline_arrow::nulls_as_keys(Arc::new(Int64Array::from(vec![Some(1), None])));
/// let mut filter = bloomline::BloomFilter::new(100, 0.01)?;
/// bloomline_arrow::insert(&mut filter, &column)?;
/// assert_eq!(bloomline_arrow::contains(&filter, &column)?.true_count(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn nulls_as_keys(column: ArrayRef) -> ArrayRef {
    if column.is_nullable() || column.data_type().is_nested() {
        Arc::new(Mark::NullsAsKeys.put_on(column))
    } else {
        column
    }
}
