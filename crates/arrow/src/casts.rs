//! Probes that stand before a join. A join casts its sides to one type, and so matches values that
//! are not the same key. Such rows are kept, or the column is refused.

use crate::column::Column;
use crate::error::{Result, external};
use crate::keys::{Form, KeyColumn};
use crate::probe::{contains, probe};
use crate::zone::is_utc;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, BooleanArray};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{ArrowError, DataType};
use bloomline::{AnyFilter, Kinds};

const NOTE_START: &str = "join key: ";
const SEPARATOR: &str = ", ";

const FLOAT: &str = "float";
const DECIMAL: &str = "decimal";
const NO_ZONE: &str = "timestamp with no zone";
const OTHER_ZONE: &str = "timestamp in a zone other than UTC";
const OTHER: &str = "other";

/// A cast between these changes nearly every value.
const CLASHES: [[&str; 2]; 2] = [[FLOAT, DECIMAL], [NO_ZONE, OTHER_ZONE]];

/// [`contains`] for the probe side of a join: it drops no row that the join could match.
///
/// A join rounds an integer to compare it with a float, so the rows that may match that way are
/// kept.
///
/// # Errors
/// If [`contains`] would fail, or the join's cast would change the keys:
/// - The filter has keys, but none of the column's family, as with text against numbers.
/// - One side is floats, and the other decimals.
/// - By the filter's [`join_metadata`], one side has no time zone, and the other's is not UTC.
///
/// ```
/// use arrow_array::{Int64Array, StringArray};
///
/// let mut filter = bloomline::AnyFilter::builder().capacity(100).build()?;
/// filter.insert("7");
/// assert!(bloomline_arrow::may_join(&filter, &StringArray::from(vec!["7"]))?.value(0));
/// assert!(bloomline_arrow::may_join(&filter, &Int64Array::from(vec![7])).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn may_join(filter: &AnyFilter, column: &(impl Column + ?Sized)) -> Result<BooleanArray> {
    let (data_type, column) = (column.as_array().data_type(), KeyColumn::new(column.as_array())?);
    let (held, kinds) = (filter.kinds(), column.kinds());
    filter.key_rules().check_comparable(kinds).map_err(external)?;
    if !held.is_empty() {
        check_note(filter.metadata(), data_type)?;
    }
    // A filter that holds the column's own kind was not built from a column of another.
    if held.intersects(kinds | Kinds::UNKNOWN) {
        return probe(filter, &column);
    }
    if let (Some(held), Some(asked)) = (inexact_number(held), inexact_number(kinds)) {
        check_parts(held, asked)?;
    }
    let found = probe(filter, &column)?;
    let Some(mut rounded) = match_when_rounded(filter, &column)? else { return Ok(found) };
    if let Some(nulls) = &column.nulls {
        rounded &= nulls.inner();
    }
    Ok(BooleanArray::new(found.values() | &rounded, found.nulls().cloned()))
}

/// What [`may_join`] needs to know of a build side's type, beyond the kinds that a filter records:
/// the zones of its timestamps, and which parts of a struct are floats or decimals. Store it as the
/// filter's metadata. For other types it is empty.
pub fn join_metadata(build_side: &DataType) -> Vec<u8> {
    match &parts(build_side)[..] {
        [FLOAT | DECIMAL] => Vec::new(),
        parts if parts.iter().all(|&part| part == OTHER) => Vec::new(),
        parts => format!("{NOTE_START}{}", parts.join(SEPARATOR)).into(),
    }
}

fn parts(data_type: &DataType) -> Vec<&'static str> {
    match data_type {
        DataType::Struct(fields) => {
            fields.iter().flat_map(|field| parts(field.data_type())).collect()
        }
        DataType::Dictionary(_, values) => parts(values),
        DataType::Timestamp(_, None) => vec![NO_ZONE],
        DataType::Timestamp(_, Some(zone)) if !is_utc(zone) => vec![OTHER_ZONE],
        float if float.is_floating() => vec![FLOAT],
        decimal if decimal.is_decimal() => vec![DECIMAL],
        _ => vec![OTHER],
    }
}

fn check_note(metadata: &[u8], probe_side: &DataType) -> Result<()> {
    let Some(note) = metadata.strip_prefix(NOTE_START.as_bytes()) else { return Ok(()) };
    let note = String::from_utf8_lossy(note);
    note.split(SEPARATOR)
        .zip(parts(probe_side))
        .try_for_each(|(held, asked)| check_parts(held, asked))
}

fn inexact_number(kinds: Kinds) -> Option<&'static str> {
    if kinds.intersects(Kinds::FLOAT32 | Kinds::FLOAT64) {
        return Some(FLOAT);
    }
    kinds.contains(Kinds::DECIMAL).then_some(DECIMAL)
}

fn check_parts(held: &str, asked: &str) -> Result<()> {
    if !CLASHES.iter().any(|&clash| clash == [held, asked] || clash == [asked, held]) {
        return Ok(());
    }
    Err(ArrowError::InvalidArgumentError(format!(
        "the filter's key is a {held}, but the column's is a {asked}, and a join would change one \
         to compare them: cast both sides to one type"
    )))
}

/// The rows that may match once integers are rounded to the other side's floats. `None` unless one
/// side is integers and the other floats.
fn match_when_rounded(filter: &AnyFilter, column: &KeyColumn) -> Result<Option<BooleanBuffer>> {
    let column = match &column.form {
        &Form::Flat(column) => column,
        Form::Dictionary(indices, values) => {
            return Ok(
                match_when_rounded(filter, values)?.map(|of_values| indices.bits(&of_values))
            );
        }
        Form::Hashed(_) | Form::Row(_) => return Ok(None),
    };
    let held = filter.kinds();
    macro_rules! rounded {
        ($integer:ty) => {{
            let integers = column.as_primitive::<$integer>();
            let found = if held.contains(Kinds::FLOAT32) {
                contains(filter, &integers.unary::<_, Float32Type>(|integer| integer as f32))
            } else {
                contains(filter, &integers.unary::<_, Float64Type>(|integer| integer as f64))
            };
            found?.into_parts().0
        }};
    }
    let holds_floats = held.intersects(Kinds::FLOAT32 | Kinds::FLOAT64);
    let holds_integers = held.contains(Kinds::INTEGER);
    Ok(Some(match column.data_type() {
        DataType::Int32 if holds_floats => rounded!(Int32Type),
        DataType::Int64 if holds_floats => rounded!(Int64Type),
        DataType::UInt32 if holds_floats => rounded!(UInt32Type),
        DataType::UInt64 if holds_floats => rounded!(UInt64Type),
        DataType::Float16 if holds_integers => beyond_digits::<Float16Type>(column, 11),
        DataType::Float32 if holds_integers => {
            beyond_digits::<Float32Type>(column, f32::MANTISSA_DIGITS)
        }
        DataType::Float64 if holds_integers => {
            beyond_digits::<Float64Type>(column, f64::MANTISSA_DIGITS)
        }
        _ => return Ok(None),
    }))
}

/// The floats that more than one 64-bit integer rounds to.
fn beyond_digits<T: ArrowPrimitiveType<Native: Into<f64>>>(
    column: &dyn Array,
    digits: u32,
) -> BooleanBuffer {
    let (floats, rounded) =
        (column.as_primitive::<T>().values(), (1u64 << digits) as f64..=u64::MAX as f64);
    BooleanBuffer::collect_bool(floats.len(), |row| rounded.contains(&floats[row].into().abs()))
}
