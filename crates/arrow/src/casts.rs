//! Probes that stand before a join. A join casts its sides to one type, and so matches values that
//! are not the same key. Such rows are kept, or the column is refused.

use crate::column::Column;
use crate::error::{Result, external};
use crate::keys::KeyColumn;
use crate::probe::probe;
use crate::rounding;
use crate::zone::is_utc;
use arrow_array::{Array, BooleanArray};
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

/// [`contains`](crate::contains) for the probe side of a join: it drops no row that the join could match.
///
/// A join rounds an integer to compare it with a float, so the rows that may match that way are
/// kept.
///
/// # Errors
/// If [`contains`](crate::contains) would fail, or the join's cast would change the keys:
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
    let found = probe(filter, &column)?;
    if held.is_empty() {
        return Ok(found);
    }
    let held_parts = noted_parts(filter.metadata());
    if !held_parts.is_empty() {
        held_parts
            .iter()
            .zip(parts(data_type))
            .try_for_each(|(held, asked)| check_parts(held, asked))?;
    }
    let rounded = if kinds.contains(Kinds::TUPLE) {
        rounding::in_parts(&column, &mut held_parts.iter().map(|&part| part == FLOAT))
    } else if held.intersects(kinds | Kinds::UNKNOWN) {
        // A filter that holds the column's own kind was not built from a column of another.
        None
    } else {
        check_parts(number_part(held), number_part(kinds))?;
        rounding::in_values(filter, &column)?
    };
    let Some(mut rounded) = rounded else { return Ok(found) };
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

/// Reads [`join_metadata`]. Any other metadata has no parts.
fn noted_parts(metadata: &[u8]) -> Vec<&str> {
    let note =
        metadata.strip_prefix(NOTE_START.as_bytes()).and_then(|note| str::from_utf8(note).ok());
    note.map_or(Vec::new(), |note| note.split(SEPARATOR).collect())
}

fn number_part(kinds: Kinds) -> &'static str {
    if kinds.intersects(Kinds::FLOAT32 | Kinds::FLOAT64) {
        FLOAT
    } else if kinds.contains(Kinds::DECIMAL) {
        DECIMAL
    } else {
        OTHER
    }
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
