//! Which of the core's keys each flat Arrow type holds.

use super::{Rows, Source};
use crate::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, GenericByteArray, GenericByteViewArray};
use arrow_buffer::{ArrowNativeType, Buffer, i256};
use arrow_schema::{ArrowError, DataType, TimeUnit};
use bloomline::{BigDecimal, Decimal, Key, KeyHash, TextRule, TimeSpan, Timestamp as Instant};
use std::convert::identity;
use std::hint::select_unpredictable;
use std::iter::once;

pub(super) fn source(column: &dyn Array, rule: TextRule) -> Result<Source<'_>> {
    use DataType::*;
    use TimeUnit::*;

    macro_rules! keys {
        ($arrow:ty, $key:expr) => {
            primitive(column.as_primitive::<$arrow>().values(), $key)
        };
    }
    Ok(match *column.data_type() {
        Null => Source::Computed(Box::new(|_, _| ())),
        Boolean => {
            let bits = column.as_boolean().values();
            Source::Computed(Box::new(move |rows, hashes| {
                for (index, hash) in hashes.iter_mut().enumerate() {
                    *hash = KeyHash::of(&bits.value(rows.get(index)));
                }
            }))
        }
        Int8 => keys!(Int8Type, identity),
        Int16 => keys!(Int16Type, identity),
        Int32 => keys!(Int32Type, identity),
        Int64 => words(column.as_primitive::<Int64Type>().values()),
        UInt8 => keys!(UInt8Type, identity),
        UInt16 => keys!(UInt16Type, identity),
        UInt32 => keys!(UInt32Type, identity),
        UInt64 => words(column.as_primitive::<UInt64Type>().values()),
        Float16 => keys!(Float16Type, f64::from),
        Float32 => keys!(Float32Type, identity),
        Float64 => keys!(Float64Type, identity),
        Decimal32(_, scale) => keys!(Decimal32Type, decimal(scale)),
        Decimal64(_, scale) => keys!(Decimal64Type, decimal(scale)),
        Decimal128(_, scale) => keys!(Decimal128Type, decimal(scale)),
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
        Utf8 => with_offsets(column.as_string::<i32>(), rule),
        LargeUtf8 => with_offsets(column.as_string::<i64>(), rule),
        Binary => with_offsets(column.as_binary::<i32>(), rule),
        LargeBinary => with_offsets(column.as_binary::<i64>(), rule),
        Utf8View => with_views(column.as_string_view(), rule),
        BinaryView => with_views(column.as_binary_view(), rule),
        FixedSizeBinary(_) => {
            let column = column.as_fixed_size_binary();
            let (data, size) = (column.value_data(), column.value_size());
            bytes(move |row| &data[row * size..][..size], rule)
        }
        ref other => {
            return Err(ArrowError::InvalidArgumentError(format!(
                "a value of type {other} cannot be a Bloom filter key: use a number, text, bytes, \
                 a date or time, or a dictionary or struct of those"
            )));
        }
    })
}

fn words<T: bytemuck::Pod>(values: &[T]) -> Source<'_> {
    Source::InPlace(bytemuck::cast_slice(values))
}

fn primitive<'a, T: Copy + Sync, K: Key>(
    values: &'a [T],
    key: impl Fn(T) -> K + Sync + 'a,
) -> Source<'a> {
    Source::Computed(Box::new(move |rows, hashes| {
        rows.map(values, hashes, |value| KeyHash::of(&key(value)));
    }))
}

fn decimal<T: Into<i128>>(scale: i8) -> impl Fn(T) -> Decimal {
    move |unscaled| Decimal::new(unscaled.into(), scale.into())
}

fn wide_decimal(unscaled: i256, scale: i8) -> KeyHash {
    // `i256::MIN` wraps to itself, and those bits are its magnitude.
    let magnitude = unscaled.wrapping_abs().to_le_bytes();
    KeyHash::of(&BigDecimal::new(unscaled.is_negative(), &magnitude, scale.into()))
}

fn with_offsets<T: ByteArrayType>(column: &GenericByteArray<T>, rule: TextRule) -> Source<'_> {
    let (data, offsets) = (column.value_data(), column.value_offsets());
    bytes(move |row| &data[offsets[row].as_usize()..offsets[row + 1].as_usize()], rule)
}

fn with_views<T: ByteViewType>(column: &GenericByteViewArray<T>, rule: TextRule) -> Source<'_> {
    const MAX_INLINE_LEN: usize = 12;
    let views = column.views();
    // With the views as one more buffer, short and long values need no branch between them.
    let buffers: Vec<&[u8]> =
        once(views.inner()).chain(column.data_buffers().iter()).map(Buffer::as_slice).collect();
    let value = move |row: usize| {
        let [len, _, buffer, offset] =
            [0, 32, 64, 96].map(|bit| (views[row] >> bit) as u32 as usize);
        let is_inline = len <= MAX_INLINE_LEN;
        let buffer = select_unpredictable(is_inline, 0, buffer.wrapping_add(1));
        let start = select_unpredictable(is_inline, row * size_of::<u128>() + 4, offset);
        // Only a null row's view can point outside the buffers.
        buffers.get(buffer)?.get(start..start.wrapping_add(len))
    };
    bytes(move |row| value(row).unwrap_or_default(), rule)
}

/// Lists the values first, so that the core can hash like lengths together.
fn bytes<'a>(value: impl Fn(usize) -> &'a [u8] + Sync + 'a, rule: TextRule) -> Source<'a> {
    const LISTED: usize = 256;
    Source::Computed(Box::new(move |rows, hashes| {
        // Codes and IDs of one length have nothing to gain from the list.
        if let (Rows::From(start), TextRule::NONE, 8..) = (rows, rule, hashes.len())
            && (start + 1..start + 8).all(|row| value(row).len() == value(start).len())
        {
            for (hash, row) in hashes.iter_mut().zip(start..) {
                *hash = KeyHash::of(value(row));
            }
            return;
        }
        let mut values: [&[u8]; LISTED] = [&[]; LISTED];
        for (part, hashes) in hashes.chunks_mut(LISTED).enumerate() {
            let (values, done) = (&mut values[..hashes.len()], part * LISTED);
            let slots = values.iter_mut();
            match rows {
                Rows::From(start) => slots.zip(start + done..).for_each(|(v, row)| *v = value(row)),
                Rows::At(rows) => slots.zip(&rows[done..]).for_each(|(v, &row)| *v = value(row)),
            }
            KeyHash::of_batch(values, rule, hashes);
        }
    }))
}
