//! The values to look for, freed from their Arrow type.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float16Type, Float32Type, Float64Type};
use arrow_buffer::i256;
use arrow_schema::{DataType, TimeUnit};

pub(super) const NANOS_PER_DAY: i128 = 86_400_000_000_000;

/// The rows that are not null.
pub(super) enum Values<'a> {
    /// The `Null` type, which suits every column.
    None,
    /// Each is `unscaled / 10^scale`.
    Exact {
        unscaled: Vec<i256>,
        scale: i32,
    },
    Floats(Vec<f64>),
    /// Nanoseconds since 1970.
    Instants(Vec<i128>),
    /// Nanoseconds.
    Spans(Vec<i128>),
    Bytes(Vec<&'a [u8]>),
}

/// `None` for a type that no column stores.
pub(super) fn read(array: &dyn Array) -> Option<Values<'_>> {
    let rows = match array.logical_nulls() {
        Some(nulls) => nulls.valid_indices().collect(),
        None => Vec::from_iter(0..array.len()),
    };
    read_rows(array, &rows)
}

fn read_rows<'a>(array: &'a dyn Array, rows: &[usize]) -> Option<Values<'a>> {
    use DataType::*;

    let exact = |scale: i8| Values::Exact { unscaled: integers(array, rows), scale: scale.into() };
    let nanos = |unit: i128| integers(array, rows).iter().map(|n| n.as_i128() * unit).collect();
    macro_rules! each {
        ($array:expr, $convert:expr) => {{
            let array = $array;
            rows.iter().map(|&row| array.value(row)).map($convert).collect()
        }};
    }
    Some(match *array.data_type() {
        Null => Values::None,
        Boolean => Values::Exact {
            unscaled: each!(array.as_boolean(), |bit| i8::from(bit).into()),
            scale: 0,
        },
        Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64 => exact(0),
        Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) | Decimal256(_, scale) => {
            exact(scale)
        }
        Float16 => Values::Floats(each!(array.as_primitive::<Float16Type>(), f64::from)),
        Float32 => Values::Floats(each!(array.as_primitive::<Float32Type>(), f64::from)),
        Float64 => Values::Floats(each!(array.as_primitive::<Float64Type>(), f64::from)),
        Date32 => Values::Instants(nanos(NANOS_PER_DAY)),
        Date64 => Values::Instants(nanos(nanos_per(TimeUnit::Millisecond))),
        Timestamp(unit, _) => Values::Instants(nanos(nanos_per(unit))),
        Time32(unit) | Time64(unit) | Duration(unit) => Values::Spans(nanos(nanos_per(unit))),
        Utf8 => Values::Bytes(each!(array.as_string::<i32>(), str::as_bytes)),
        LargeUtf8 => Values::Bytes(each!(array.as_string::<i64>(), str::as_bytes)),
        Utf8View => Values::Bytes(each!(array.as_string_view(), str::as_bytes)),
        Binary => Values::Bytes(each!(array.as_binary::<i32>(), AsRef::as_ref)),
        LargeBinary => Values::Bytes(each!(array.as_binary::<i64>(), AsRef::as_ref)),
        BinaryView => Values::Bytes(each!(array.as_binary_view(), AsRef::as_ref)),
        FixedSizeBinary(_) => Values::Bytes(each!(array.as_fixed_size_binary(), AsRef::as_ref)),
        Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let indices = integers(dictionary.keys(), rows);
            let rows: Vec<usize> = indices.iter().map(|index| index.as_i128() as usize).collect();
            return read_rows(dictionary.values(), &rows);
        }
        _ => return None,
    })
}

pub(super) fn nanos_per(unit: TimeUnit) -> i128 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    }
}

/// The numbers in the buffer of any type that is held as integers.
fn integers(array: &dyn Array, rows: &[usize]) -> Vec<i256> {
    let data = array.to_data();
    macro_rules! widened {
        ($native:ty) => {{
            let values = data.buffer::<$native>(0);
            rows.iter().map(|&row| i256::from_i128(values[row].into())).collect()
        }};
    }
    match (array.data_type().primitive_width(), array.data_type().is_unsigned_integer()) {
        (Some(1), true) => widened!(u8),
        (Some(2), true) => widened!(u16),
        (Some(4), true) => widened!(u32),
        (Some(8), true) => widened!(u64),
        (Some(1), false) => widened!(i8),
        (Some(2), false) => widened!(i16),
        (Some(4), false) => widened!(i32),
        (Some(8), false) => widened!(i64),
        (Some(16), _) => widened!(i128),
        _ => rows.iter().map(|&row| data.buffer::<i256>(0)[row]).collect(),
    }
}
