//! Which of the core's keys each flat Arrow type holds.

use super::bytes;
use super::source::Source;
use crate::error::Result;
use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_buffer::i256;
use arrow_schema::{ArrowError, DataType, TimeUnit};
use bloomline::{
    BigDecimal, Decimal, Key, KeyHash, Kinds, Reading, TimeSpan, Timestamp as Instant,
};
use std::convert::identity;

pub(super) fn kinds(data_type: &DataType, is_marked_uuid: bool) -> Result<Kinds> {
    use DataType::*;
    use TimeUnit::*;

    Ok(match data_type {
        Null => Kinds::NONE,
        Boolean => Kinds::BOOL,
        integer if integer.is_integer() => Kinds::INTEGER,
        Float16 | Float32 => Kinds::FLOAT32,
        Float64 => Kinds::FLOAT64,
        decimal if decimal.is_decimal() => Kinds::DECIMAL,
        Date32 | Date64 | Timestamp(..) => Kinds::INSTANT,
        Time32(Second | Millisecond) | Time64(Microsecond | Nanosecond) | Duration(_) => {
            Kinds::SPAN
        }
        Utf8 | LargeUtf8 | Utf8View => Kinds::TEXT,
        FixedSizeBinary(16) if is_marked_uuid => Kinds::UUID,
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Kinds::BYTES,
        other => {
            return Err(ArrowError::InvalidArgumentError(format!(
                "a value of type {other} cannot be a Bloom filter key: use a number, text, bytes, \
                 a date or time, or a dictionary or struct of those"
            )));
        }
    })
}

/// `kinds` are those that [`kinds`] gave, or none if no row holds a value.
pub(super) fn source(column: &dyn Array, kinds: Kinds, reading: Reading) -> Source<'_> {
    use DataType::*;
    use TimeUnit::*;

    macro_rules! keys {
        ($arrow:ty, $key:expr) => {
            one_by_one(column.as_primitive::<$arrow>().values(), $key)
        };
    }
    macro_rules! batches {
        ($arrow:ty, $key:expr) => {
            Source::converted(column.as_primitive::<$arrow>().values(), $key, reading)
        };
    }
    match *column.data_type() {
        _ if kinds.is_empty() => Source::infallible(|_, _| ()),
        Boolean => {
            let bits = column.as_boolean().values();
            Source::infallible(move |rows, hashes| {
                rows.fill(hashes, |row| KeyHash::of(&bits.value(row)))
            })
        }
        Int8 => keys!(Int8Type, identity),
        Int16 => keys!(Int16Type, identity),
        Int32 => keys!(Int32Type, identity),
        Int64 => Source::in_place(column.as_primitive::<Int64Type>().values()),
        UInt8 => keys!(UInt8Type, identity),
        UInt16 => keys!(UInt16Type, identity),
        UInt32 => keys!(UInt32Type, identity),
        UInt64 => Source::in_place(column.as_primitive::<UInt64Type>().values()),
        Float16 => batches!(Float16Type, f32::from),
        Float32 => Source::of_keys(column.as_primitive::<Float32Type>().values(), reading),
        Float64 => Source::of_keys(column.as_primitive::<Float64Type>().values(), reading),
        Decimal32(_, scale) => batches!(Decimal32Type, decimal(scale)),
        Decimal64(_, scale) => batches!(Decimal64Type, decimal(scale)),
        Decimal128(_, scale) => batches!(Decimal128Type, decimal(scale)),
        Decimal256(_, scale) => keys!(Decimal256Type, move |value| wide_decimal(value, scale)),
        Date32 => keys!(Date32Type, |days| Instant::from_days(days.into())),
        Date64 => keys!(Date64Type, Instant::from_millis),
        Timestamp(Second, _) => keys!(TimestampSecondType, Instant::from_secs),
        Timestamp(Millisecond, _) => keys!(TimestampMillisecondType, Instant::from_millis),
        Timestamp(Microsecond, _) => keys!(TimestampMicrosecondType, Instant::from_micros),
        Timestamp(Nanosecond, _) => {
            keys!(TimestampNanosecondType, |nanos| Instant::from_nanos(nanos.into()))
        }
        Time32(Second) => keys!(Time32SecondType, |secs| TimeSpan::from_secs(secs.into())),
        Time32(Millisecond) => keys!(Time32MillisecondType, |ms| TimeSpan::from_millis(ms.into())),
        Time64(Microsecond) => keys!(Time64MicrosecondType, TimeSpan::from_micros),
        Time64(Nanosecond) => keys!(Time64NanosecondType, |ns| TimeSpan::from_nanos(ns.into())),
        Duration(Second) => keys!(DurationSecondType, TimeSpan::from_secs),
        Duration(Millisecond) => keys!(DurationMillisecondType, TimeSpan::from_millis),
        Duration(Microsecond) => keys!(DurationMicrosecondType, TimeSpan::from_micros),
        Duration(Nanosecond) => keys!(DurationNanosecondType, |ns| TimeSpan::from_nanos(ns.into())),
        _ => bytes::source(column, kinds, reading),
    }
}

/// For keys whose hash is an instruction or two, and the same in every filter.
fn one_by_one<'a, T: Copy + Sync, K: Key>(
    values: &'a [T],
    key: impl Fn(T) -> K + Sync + 'a,
) -> Source<'a> {
    Source::infallible(move |rows, hashes| {
        rows.map(values, hashes, |value| KeyHash::of(&key(value)))
    })
}

fn decimal<T: Into<i128>>(scale: i8) -> impl Fn(T) -> Decimal {
    move |unscaled| Decimal::new(unscaled.into(), scale.into())
}

fn wide_decimal(unscaled: i256, scale: i8) -> KeyHash {
    // `i256::MIN` wraps to itself, and those bits are its magnitude.
    let magnitude = unscaled.wrapping_abs().to_le_bytes();
    KeyHash::of(&BigDecimal::new(unscaled.is_negative(), &magnitude, scale.into()))
}
