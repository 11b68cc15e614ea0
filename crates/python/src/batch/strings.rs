//! NumPy's fixed-width strings, whose cells are padded with zeros.

use arrow_array::{LargeBinaryArray, LargeStringArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

fn unpadded<T: Default + PartialEq>(cell: &[T]) -> &[T] {
    &cell[..cell.iter().rposition(|unit| *unit != T::default()).map_or(0, |last| last + 1)]
}

/// Lets `append` write each cell's bytes.
fn gather<T: Default + PartialEq>(
    cells: &[T],
    width: usize,
    nulls: Option<NullBuffer>,
    append: impl Fn(&[T], &mut Vec<u8>) -> Option<()>,
) -> Option<LargeBinaryArray> {
    let mut bytes = Vec::with_capacity(cells.len());
    let mut offsets = Vec::with_capacity(cells.len() / width + 1);
    offsets.push(0);
    for cell in cells.chunks(width) {
        append(unpadded(cell), &mut bytes)?;
        offsets.push(bytes.len() as i64);
    }
    Some(LargeBinaryArray::new(OffsetBuffer::new(offsets.into()), bytes.into(), nulls))
}

/// The `U` type, which is UTF-32. `None` if it holds a surrogate.
pub fn text(cells: &[u32], width: usize, nulls: Option<NullBuffer>) -> Option<LargeStringArray> {
    let utf8 = gather(cells, width, nulls, |cell, utf8| {
        if cell.iter().fold(0, |all, unit| all | unit) < 0x80 {
            utf8.extend(cell.iter().map(|&unit| unit as u8));
            return Some(());
        }
        for &unit in cell {
            utf8.extend(char::from_u32(unit)?.encode_utf8(&mut [0; 4]).bytes());
        }
        Some(())
    });
    LargeStringArray::try_from_binary(utf8?).ok()
}

/// The `S` type.
pub fn bytes(cells: &[u8], width: usize, nulls: Option<NullBuffer>) -> PyResult<LargeBinaryArray> {
    let column = gather(cells, width, nulls, |cell, bytes| {
        bytes.extend_from_slice(cell);
        Some(())
    });
    column.filter(|column| !may_have_lost_zeros(column, width)).ok_or_else(|| {
        PyValueError::new_err(format!(
            "this S{width} array holds binary values, and NumPy drops their final zero bytes: pass \
             array.view(\"V{width}\") if every key has {width} bytes, as digests do, or else \
             array.astype(object) to drop the zeros"
        ))
    })
}

/// Zeros after text are padding. After binary data, or amid mostly binary values, they may be data.
fn may_have_lost_zeros(column: &LargeBinaryArray, width: usize) -> bool {
    if is_text(column.values()) {
        return false;
    }
    let values = || column.iter().flatten();
    let mut short = values().filter(|value| value.len() < width).peekable();
    let is_mostly_binary =
        || values().filter(|value| !is_text(value)).count() > values().count() / 2;
    short.peek().is_some() && (!short.all(is_text) || is_mostly_binary())
}

fn is_text(bytes: &[u8]) -> bool {
    let is_control = |byte: u8| (byte < b' ') & !(b'\t'..=b'\r').contains(&byte);
    !bytes.iter().fold(false, |any, &byte| any | is_control(byte)) && str::from_utf8(bytes).is_ok()
}
