//! The rows that a join of integers with floats may match, once it has rounded the integers.

use crate::error::Result;
use crate::keys::{Form, KeyColumn};
use crate::probe::contains;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, PrimitiveArray};
use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType;
use bloomline::{AnyFilter, Kinds};

const F16_DIGITS: u32 = 11;

/// For keys of one part. `None` unless one side is integers and the other floats.
pub(crate) fn in_values(filter: &AnyFilter, column: &KeyColumn) -> Result<Option<BooleanBuffer>> {
    let held = filter.kinds();
    let probe = |rounded: &dyn Array| Ok(Some(contains(filter, rounded)?.into_parts().0));
    match column.form {
        Form::Dictionary(indices, ref values) => {
            Ok(in_values(filter, values)?.map(|of_values| indices.bits(&of_values)))
        }
        Form::Flat(column) if held.contains(Kinds::FLOAT32) => {
            as_floats::<Float32Type>(column, |integer| integer as f32)
                .map_or(Ok(None), |rounded| probe(&rounded))
        }
        Form::Flat(column) if held.contains(Kinds::FLOAT64) => {
            as_floats::<Float64Type>(column, |integer| integer as f64)
                .map_or(Ok(None), |rounded| probe(&rounded))
        }
        Form::Flat(column) if held.contains(Kinds::INTEGER) => Ok(large_floats(column)),
        _ => Ok(None),
    }
}

/// For structs: the rows with a part so large that rounding may change it. `holds_float` says, for
/// each part in turn, whether the filter's is known to be a float.
pub(crate) fn in_parts(
    column: &KeyColumn,
    holds_float: &mut dyn Iterator<Item = bool>,
) -> Option<BooleanBuffer> {
    let part = match &column.form {
        Form::Row(parts) => {
            let of_parts = parts.iter().filter_map(|part| in_parts(part, holds_float));
            return of_parts.reduce(|left, right| &left | &right);
        }
        Form::Dictionary(indices, values) => {
            return in_parts(values, holds_float).map(|of_values| indices.bits(&of_values));
        }
        &Form::Flat(part) => Some(part),
        Form::Hashed(_) => None,
    };
    if holds_float.next() == Some(true) {
        large_floats(&as_floats::<Float32Type>(part?, |integer| integer as f32)?)
    } else {
        large_floats(part?)
    }
}

/// `None` for any column but one of integers wide enough to be rounded.
fn as_floats<F: ArrowPrimitiveType>(
    column: &dyn Array,
    round: impl Fn(i128) -> F::Native,
) -> Option<PrimitiveArray<F>> {
    macro_rules! rounded {
        ($integer:ty) => {
            Some(column.as_primitive::<$integer>().unary(|integer| round(integer.into())))
        };
    }
    match column.data_type() {
        DataType::Int32 => rounded!(Int32Type),
        DataType::Int64 => rounded!(Int64Type),
        DataType::UInt32 => rounded!(UInt32Type),
        DataType::UInt64 => rounded!(UInt64Type),
        _ => None,
    }
}

/// The floats that more than one 64-bit integer rounds to. `None` for any other column.
fn large_floats(column: &dyn Array) -> Option<BooleanBuffer> {
    fn beyond<F: ArrowPrimitiveType<Native: Into<f64>>>(
        column: &dyn Array,
        digits: u32,
    ) -> BooleanBuffer {
        let floats = column.as_primitive::<F>().values();
        let large = (1u64 << digits) as f64..=u64::MAX as f64;
        BooleanBuffer::collect_bool(floats.len(), |row| large.contains(&floats[row].into().abs()))
    }
    match column.data_type() {
        DataType::Float16 => Some(beyond::<Float16Type>(column, F16_DIGITS)),
        DataType::Float32 => Some(beyond::<Float32Type>(column, f32::MANTISSA_DIGITS)),
        DataType::Float64 => Some(beyond::<Float64Type>(column, f64::MANTISSA_DIGITS)),
        _ => None,
    }
}
