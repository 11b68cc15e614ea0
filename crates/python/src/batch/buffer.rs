//! NumPy arrays through the buffer protocol. Numbers, times and raw bytes are not copied.
#![allow(unsafe_code)]

use super::strings;
use crate::error::OrRaise;
use crate::memory;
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

/// A longer array that must be converted is left for `bloomline._numpy` to cut up first.
const MAX_CONVERTED_ROWS: usize = 1 << 19;

/// `None` unless the array is flat, contiguous, in the machine's byte order, and of a plain type.
///
/// `arrow_format` says what its numbers mean, and `validity` has a clear bit for each missing value.
pub fn column(
    array: &Bound<PyAny>,
    arrow_format: Option<&str>,
    validity: Option<&[u8]>,
) -> PyResult<Option<ArrayRef>> {
    // NumPy calls an empty array aligned, wherever it starts.
    let is_flat = |view: &PyUntypedBuffer| {
        view.dimensions() == 1 && view.is_c_contiguous() && view.len_bytes() > 0
    };
    let Some(view) = PyUntypedBuffer::get(array).ok().filter(is_flat) else { return Ok(None) };
    let (py, len, width) = (array.py(), view.shape()[0], view.item_size());
    // Any other byte order or alignment puts a sign in front.
    let code = view.format().to_string_lossy().trim_start_matches(char::is_numeric).to_owned();
    let Some(start) = NonNull::new(view.buf_ptr().cast()) else { return Ok(None) };
    // SAFETY: the view keeps these bytes where they are until it is dropped. As with NumPy's own
    // calls, it is for the caller not to write to the array from another thread meanwhile.
    let bytes = unsafe {
        Buffer::from_custom_allocation(start, view.len_bytes(), Arc::new(AssertUnwindSafe(view)))
    };
    if validity.is_some_and(|validity| validity.len() < len.div_ceil(8)) {
        return Err(PyValueError::new_err("the mask is shorter than its array"));
    }
    let nulls = validity.map(|bits| NullBuffer::new(BooleanBuffer::new(bits.into(), 0, len)));

    if let "?" | "s" | "w" = &*code {
        if len > MAX_CONVERTED_ROWS {
            return Ok(None);
        }
        memory::check(2 * bytes.len() + len * size_of::<i64>())?;
    }
    Ok(match &*code {
        "?" => {
            let flags = BooleanBuffer::collect_bool(len, |row| bytes[row] != 0);
            Some(Arc::new(BooleanArray::new(flags, nulls)))
        }
        "s" => Some(Arc::new(py.detach(|| strings::bytes(&bytes, width, nulls))?)),
        "w" => py
            .detach(|| strings::text(bytes.typed_data(), width / 4, nulls))
            .map(|text| Arc::new(text) as _),
        code => {
            let stated =
                |format| DataType::try_from(&FFI_ArrowSchema::try_new(format, vec![], None)?);
            let stated = arrow_format.map(stated).transpose().or_raise()?;
            let Some(data_type) = stated.or_else(|| plain_type(code, width)) else {
                return Ok(None);
            };
            let data = ArrayData::builder(data_type).len(len).add_buffer(bytes).nulls(nulls);
            Some(make_array(data.build().or_raise()?))
        }
    })
}

fn plain_type(code: &str, width: usize) -> Option<DataType> {
    use DataType::*;
    let by_width: [DataType; 4] = match code {
        "b" | "h" | "i" | "l" | "q" => [Int8, Int16, Int32, Int64],
        "B" | "H" | "I" | "L" | "Q" => [UInt8, UInt16, UInt32, UInt64],
        "e" | "f" | "d" => [Null, Float16, Float32, Float64],
        "x" => return width.try_into().ok().map(FixedSizeBinary),
        _ => return None,
    };
    by_width.into_iter().nth(width.ilog2() as usize)
}
