//! Values as a column's physical type, which is what its filters hashed.

use super::values::{self, NANOS_PER_DAY, Values, nanos_per};
use crate::zone::is_utc;
use arrow_array::Array;
use arrow_buffer::i256;
use arrow_schema::{DataType, TimeUnit};
use bloomline::compat::parquet::{ParquetView, int96};
use parquet::basic::{self, ConvertedType, LogicalType, Type};
use parquet::schema::types::ColumnDescriptor;
use uuid::Uuid;

const JULIAN_DAY_OF_1970: i128 = 2_440_588;

const UUID_BYTES: i32 = 16;

/// Values probed before looking for a hit, which ends the search.
const RUN: usize = 1024;

/// A value that the column cannot hold is left out, since no row equals it.
#[derive(Clone, Debug)]
pub(super) enum Physical {
    Int32(Vec<i32>),
    Int64(Vec<i64>),
    Float(Vec<f32>),
    Double(Vec<f64>),
    Bytes(Vec<Vec<u8>>),
    /// A writer may have hashed other bytes for these values.
    Uncertain,
}

/// What a column's stored values stand for.
#[derive(Clone, Copy)]
enum Meaning {
    Plain,
    Unsigned,
    Decimal { scale: i32 },
    Instant { unit: i128 },
    Span { unit: i128 },
    Uncertain,
}

impl Meaning {
    /// The `parquet` crate fills in the converted type from the logical one, where there is one.
    fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType::*;

        let (millis, micros) = (nanos_per(TimeUnit::Millisecond), nanos_per(TimeUnit::Microsecond));
        let nanos = |unit: &basic::TimeUnit| match unit {
            basic::TimeUnit::MILLIS => millis,
            basic::TimeUnit::MICROS => micros,
            basic::TimeUnit::NANOS => 1,
        };
        match (column.physical_type(), column.logical_type_ref(), column.converted_type()) {
            (Type::BOOLEAN, ..) | (Type::BYTE_ARRAY, _, DECIMAL) => Self::Uncertain,
            (Type::INT96, ..) => Self::Instant { unit: 1 },
            (_, Some(LogicalType::Timestamp(time)), _) => Self::Instant { unit: nanos(&time.unit) },
            (_, Some(LogicalType::Time(time)), _) => Self::Span { unit: nanos(&time.unit) },
            (.., DATE) => Self::Instant { unit: NANOS_PER_DAY },
            (.., TIMESTAMP_MILLIS) => Self::Instant { unit: millis },
            (.., TIMESTAMP_MICROS) => Self::Instant { unit: micros },
            (.., TIME_MILLIS) => Self::Span { unit: millis },
            (.., TIME_MICROS) => Self::Span { unit: micros },
            (.., DECIMAL) => Self::Decimal { scale: column.type_scale() },
            (.., UINT_8 | UINT_16 | UINT_32 | UINT_64) => Self::Unsigned,
            (.., INT_8 | INT_16 | INT_32 | INT_64 | UTF8 | ENUM | JSON | BSON)
            | (_, None | Some(LogicalType::Uuid), NONE) => Self::Plain,
            _ => Self::Uncertain,
        }
    }
}

impl Physical {
    /// `None` if the values are not of the column's kind.
    pub fn new(column: &ColumnDescriptor, values: &dyn Array) -> Option<Self> {
        use Type::*;

        let meaning = Meaning::of(column);
        if matches!(meaning, Meaning::Uncertain) || is_matched_by_a_cast(column, values.data_type())
        {
            return Some(Self::Uncertain);
        }
        let rescaled = |unscaled: Vec<i256>, shift: i32| {
            Self::from_integers(column, unscaled.into_iter().filter_map(|n| rescale(n, shift)))
        };
        Some(match (column.physical_type(), meaning, values::read(values)?) {
            (.., Values::None) => Self::Bytes(Vec::new()),
            (
                INT32 | INT64,
                Meaning::Plain | Meaning::Unsigned,
                Values::Exact { unscaled, scale },
            ) => rescaled(unscaled, -scale),
            (_, Meaning::Decimal { scale: stored }, Values::Exact { unscaled, scale }) => {
                rescaled(unscaled, stored.saturating_sub(scale))
            }
            (_, Meaning::Instant { unit }, Values::Instants(nanos))
            | (_, Meaning::Span { unit }, Values::Spans(nanos)) => {
                let whole = nanos.into_iter().filter(|nanos| nanos % unit == 0);
                Self::from_integers(column, whole.map(|nanos| i256::from_i128(nanos / unit)))
            }
            // Arrow's writers store durations and whole seconds so, and the unit elsewhere.
            (INT32 | INT64, Meaning::Plain, Values::Instants(_) | Values::Spans(_)) => {
                Self::Uncertain
            }
            (FLOAT | DOUBLE, _, Values::Floats(floats)) => Self::from_floats(column, floats),
            (FLOAT | DOUBLE, _, Values::Exact { unscaled, scale: 0 }) => {
                let floats = unscaled.iter().map(|integer| Some(integer.to_i128()? as f64));
                floats
                    .collect::<Option<_>>()
                    .map_or(Self::Uncertain, |floats| Self::from_floats(column, floats))
            }
            // Many writers leave a UUID column unmarked, so its width decides.
            (FIXED_LEN_BYTE_ARRAY, Meaning::Plain, Values::Bytes(bytes))
                if column.type_length() == UUID_BYTES =>
            {
                let uuids = bytes.into_iter().map(uuid_bytes).collect::<Option<_>>();
                uuids.map_or(Self::Uncertain, Self::Bytes)
            }
            (BYTE_ARRAY | FIXED_LEN_BYTE_ARRAY, Meaning::Plain, Values::Bytes(bytes)) => {
                Self::Bytes(bytes.into_iter().map(Vec::from).collect())
            }
            _ => return None,
        })
    }

    /// Rounding keeps what an engine would match after casting the value to the column's type.
    fn from_floats(column: &ColumnDescriptor, floats: Vec<f64>) -> Self {
        match column.physical_type() {
            Type::FLOAT => Self::Float(floats.into_iter().map(|float| float as f32).collect()),
            _ => Self::Double(floats),
        }
    }

    fn from_integers(column: &ColumnDescriptor, integers: impl Iterator<Item = i256>) -> Self {
        fn fitting<T: TryFrom<i128>>(all: impl Iterator<Item = i256>) -> impl Iterator<Item = T> {
            all.filter_map(|integer| integer.to_i128()?.try_into().ok())
        }
        match (column.physical_type(), Meaning::of(column)) {
            (Type::INT32, Meaning::Unsigned) => {
                Self::Int32(fitting(integers).map(u32::cast_signed).collect())
            }
            (Type::INT64, Meaning::Unsigned) => {
                Self::Int64(fitting(integers).map(u64::cast_signed).collect())
            }
            (Type::INT32, _) => Self::Int32(fitting(integers).collect()),
            (Type::INT64, _) => Self::Int64(fitting(integers).collect()),
            (Type::INT96, _) => {
                Self::Bytes(fitting(integers).filter_map(legacy_timestamp).collect())
            }
            _ => match column.type_length() {
                width @ 1..=32 => {
                    Self::Bytes(integers.filter_map(|n| big_endian(n, width as usize)).collect())
                }
                _ => Self::Uncertain,
            },
        }
    }

    /// Fails if the bytes are not a filter.
    pub fn may_be_in(&self, stored_filter: &[u8]) -> bloomline::Result<bool> {
        macro_rules! any {
            ($key:ty, $values:expr) => {{
                let filter = ParquetView::<$key>::from_bytes(stored_filter)?;
                $values
                    .chunks(RUN)
                    .any(|run| filter.contains_batch_into(run, &mut [0; RUN / 64]) > 0)
            }};
        }
        Ok(match self {
            Self::Int32(values) => any!(i32, values),
            Self::Int64(values) => any!(i64, values),
            Self::Float(values) => any!(f32, values),
            Self::Double(values) => any!(f64, values),
            Self::Bytes(values) => any!([u8], values),
            Self::Uncertain => true,
        })
    }
}

/// Whether engines match such values by changing what the column stores, in a way that a hash
/// cannot follow.
fn is_matched_by_a_cast(column: &ColumnDescriptor, values: &DataType) -> bool {
    let is_int96 = column.physical_type() == Type::INT96;
    match values {
        DataType::Dictionary(_, values) => is_matched_by_a_cast(column, values),
        // A reader cuts an INT96 to its own unit, so many stored values equal one of these.
        DataType::Date32 | DataType::Date64 => is_int96,
        DataType::Timestamp(unit, _) if is_int96 && *unit != TimeUnit::Nanosecond => true,
        // A column with no zone is read as the clock in the values' zone.
        DataType::Timestamp(_, Some(zone)) if !is_utc(zone) => matches!(
            column.logical_type_ref(),
            Some(LogicalType::Timestamp(time)) if !time.is_adjusted_to_u_t_c
        ),
        // These may be UUIDs, which the column spells in a way of its own.
        DataType::FixedSizeBinary(UUID_BYTES) => column.converted_type() == ConvertedType::UTF8,
        _ => false,
    }
}

/// A UUID's bytes, from those or from its text. `None` for a spelling that only an engine may know.
fn uuid_bytes(value: &[u8]) -> Option<Vec<u8>> {
    Some(Uuid::from_slice(value).or_else(|_| Uuid::try_parse_ascii(value)).ok()?.as_bytes().into())
}

/// `unscaled` × 10^`shift`, if that is a whole number that fits.
fn rescale(unscaled: i256, shift: i32) -> Option<i256> {
    if shift == 0 || unscaled == i256::ZERO {
        return Some(unscaled);
    }
    let factor = i256::from(10).checked_pow(shift.unsigned_abs())?;
    if shift > 0 {
        unscaled.checked_mul(factor)
    } else {
        (unscaled % factor == i256::ZERO).then(|| unscaled / factor)
    }
}

fn legacy_timestamp(nanos: i128) -> Option<Vec<u8>> {
    let day = (nanos.div_euclid(NANOS_PER_DAY) + JULIAN_DAY_OF_1970).try_into().ok()?;
    Some(int96(day, nanos.rem_euclid(NANOS_PER_DAY) as i64).into())
}

/// Two's complement in `width` bytes, if it fits.
fn big_endian(integer: i256, width: usize) -> Option<Vec<u8>> {
    let sign = integer >> (8 * width - 1) as u8;
    (sign == i256::ZERO || sign == i256::MINUS_ONE)
        .then(|| integer.to_be_bytes()[32 - width..].into())
}
