//! Borrowing a column through the Arrow C data interface.

use crate::batch::Batch;
use crate::pointers::required;
use crate::status::{Failure, Result, caught};
use arrow_array::ffi::from_ffi;
use arrow_array::{Array, ArrayRef, make_array};
use arrow_schema::{ArrowError, Field};
use bloomline::AnyFilter;
use std::error::Error;
use std::mem::ManuallyDrop;
use std::ops::Range;

pub(crate) use arrow_array::ffi::{FFI_ArrowArray as ArrowArray, FFI_ArrowSchema as ArrowSchema};

impl From<ArrowError> for Failure {
    fn from(error: ArrowError) -> Self {
        let ours = error.source().and_then(|source| source.downcast_ref::<bloomline::Error>());
        ours.map_or_else(|| Self::argument(&error), Self::from)
    }
}

/// # Safety
/// The array follows its schema and the interface, and outlives the column.
pub(crate) unsafe fn borrow(
    array: Option<&ArrowArray>,
    schema: Option<&ArrowSchema>,
    nulls_are_keys: bool,
) -> Result<ArrayRef> {
    let (array, schema) = (required("array", array)?, required("schema", schema)?);
    if array.is_released() || schema.release().is_none() {
        return Err(Failure::argument("the Arrow array or its schema has been released"));
    }
    // arrow-rs panics on some structs that break the interface.
    caught(|| {
        check_extensions(schema, false)?;
        // SAFETY: the copy has no callback by the time that it can be dropped, so the caller's
        // struct stays the one owner. The caller vouches for its content.
        let data = unsafe {
            let mut copy = ManuallyDrop::new(std::ptr::read(array));
            copy.set_release(None);
            from_ffi(ManuallyDrop::into_inner(copy), schema)
        }?;
        data.validate()?;
        let column = bloomline_arrow::with_field(make_array(data), &Field::try_from(schema)?);
        Ok(if nulls_are_keys { bloomline_arrow::nulls_as_keys(column) } else { column })
    })
}

/// An extension's values are not what it stores: a pandas period would become a bare integer.
/// arrow-rs drops the mark that tells a dictionary's UUIDs from bytes.
fn check_extensions(schema: &ArrowSchema, is_dictionary: bool) -> Result {
    match schema.metadata()?.get("ARROW:extension:name").map(String::as_str) {
        Some("arrow.uuid") if is_dictionary => {
            Err(Failure::argument("a dictionary of UUIDs is not a key type: decode it first"))
        }
        Some("arrow.uuid" | "arrow.json") => Ok(()),
        Some(name) => Err(Failure::argument(format_args!(
            "the Arrow extension type {name} is not a key type"
        ))),
        None => {
            schema.children().try_for_each(|child| check_extensions(child, false))?;
            schema.dictionary().map_or(Ok(()), |values| check_extensions(values, true))
        }
    }
}

impl Batch for ArrayRef {
    fn len(&self) -> usize {
        Array::len(self)
    }

    fn insert_into(&self, filter: &mut AnyFilter) -> Result {
        Ok(bloomline_arrow::insert(filter, self)?)
    }

    fn probe(&self, filter: &AnyFilter, rows: Range<usize>, found: &mut [u64]) -> Result<usize> {
        let answers = bloomline_arrow::contains(filter, &self.slice(rows.start, rows.len()))?;
        let words = answers.values().bit_chunks();
        let slots = found.iter_mut().take(rows.len().div_ceil(64));
        slots.zip(words.iter_padded()).for_each(|(slot, word)| *slot = word);
        Ok(answers.values().count_set_bits())
    }
}
