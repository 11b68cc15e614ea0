//! NumPy arrays through the buffer protocol. Numbers and times are not copied.
#![allow(unsafe_code)]

use crate::error::OrRaise;
use arrow_array::builder::LargeBinaryBuilder;
use arrow_array::ffi::FFI_ArrowSchema;
use arrow_array::{ArrayRef, BooleanArray, make_array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_data::ArrayData;
use arrow_schema::DataType;
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

/// A contiguous array of numbers, as a column.
#[pyclass(frozen, module = "bloomline._native")]
pub struct Values {
    pub(super) column: ArrayRef,
}

#[pymethods]
impl Values {
    /// `arrow_format` says what the numbers mean, and `validity` has a clear bit for each missing
    /// one. Returns None for an array that can only be read as objects.
    #[staticmethod]
    fn of(
        array: &Bound<PyAny>,
        arrow_format: Option<&str>,
        validity: Option<&[u8]>,
    ) -> PyResult<Option<Self>> {
        let data_type =
            |format| DataType::try_from(&FFI_ArrowSchema::try_new(format, vec![], None)?);
        let data_type = arrow_format.map(data_type).transpose().or_raise()?;
        Ok(column(array, data_type, validity)?.map(|column| Self { column }))
    }
}

/// `None` unless the array is flat, contiguous, in the machine's byte order, and of a plain type.
pub fn column(
    array: &Bound<PyAny>,
    data_type: Option<DataType>,
    validity: Option<&[u8]>,
) -> PyResult<Option<ArrayRef>> {
    let is_flat = |view: &PyUntypedBuffer| view.dimensions() == 1 && view.is_c_contiguous();
    let Some(view) = PyUntypedBuffer::get(array).ok().filter(is_flat) else { return Ok(None) };
    let (len, width) = (view.shape()[0], view.item_size());
    // Any other byte order or alignment puts a sign in front.
    let code = view.format().to_string_lossy().trim_start_matches(char::is_numeric).to_owned();
    let Some(start) = NonNull::new(view.buf_ptr().cast()).filter(|_| width > 0) else {
        return Ok(None);
    };
    // SAFETY: the view keeps these bytes where they are until it is dropped. As with NumPy's own
    // calls, it is for the caller not to write to the array from another thread meanwhile.
    let bytes = unsafe {
        Buffer::from_custom_allocation(start, view.len_bytes(), Arc::new(AssertUnwindSafe(view)))
    };
    if validity.is_some_and(|validity| validity.len() < len.div_ceil(8)) {
        return Err(PyValueError::new_err("the mask is shorter than its array"));
    }
    let nulls = validity.map(|bits| NullBuffer::new(BooleanBuffer::new(bits.into(), 0, len)));

    let values = match &*code {
        "?" => {
            let flags = BooleanBuffer::collect_bool(len, |row| bytes[row] != 0);
            return Ok(Some(Arc::new(BooleanArray::new(flags, nulls))));
        }
        "s" => array.py().detach(|| byte_strings(&bytes, width)),
        "w" => match array.py().detach(|| text(bytes.typed_data(), width / 4)) {
            Some(text) => text,
            None => return Ok(None),
        },
        code => {
            let Some(data_type) = data_type.or_else(|| number_type(code, width)) else {
                return Ok(None);
            };
            let data = ArrayData::builder(data_type).len(len).add_buffer(bytes).nulls(nulls);
            return Ok(Some(make_array(data.build().or_raise()?)));
        }
    };
    let (offsets, bytes, _) = values.into_parts();
    Ok(Some(Arc::new(arrow_array::LargeBinaryArray::new(offsets, bytes, nulls))))
}

fn number_type(code: &str, width: usize) -> Option<DataType> {
    use DataType::*;
    let by_width: [DataType; 4] = match code {
        "b" | "h" | "i" | "l" | "q" => [Int8, Int16, Int32, Int64],
        "B" | "H" | "I" | "L" | "Q" => [UInt8, UInt16, UInt32, UInt64],
        "e" | "f" | "d" => [Null, Float16, Float32, Float64],
        _ => return None,
    };
    by_width.into_iter().nth(width.ilog2() as usize)
}

/// NumPy pads a string with zeros, which are no part of it.
fn unpadded<T: Default + PartialEq>(cell: &[T]) -> &[T] {
    &cell[..cell.iter().rposition(|unit| *unit != T::default()).map_or(0, |last| last + 1)]
}

fn byte_strings(cells: &[u8], width: usize) -> arrow_array::LargeBinaryArray {
    arrow_array::LargeBinaryArray::from_iter_values(cells.chunks(width).map(unpadded))
}

/// UTF-32 as UTF-8. `None` if it holds a surrogate.
fn text(cells: &[u32], width: usize) -> Option<arrow_array::LargeBinaryArray> {
    let mut column = LargeBinaryBuilder::with_capacity(cells.len() / width, 0);
    let mut utf8 = Vec::new();
    for cell in cells.chunks(width).map(unpadded) {
        utf8.clear();
        if cell.iter().fold(0, |all, unit| all | unit) < 0x80 {
            utf8.extend(cell.iter().map(|&unit| unit as u8));
        } else {
            for &unit in cell {
                utf8.extend(char::from_u32(unit)?.encode_utf8(&mut [0; 4]).bytes());
            }
        }
        column.append_value(&utf8);
    }
    Some(column.finish())
}
