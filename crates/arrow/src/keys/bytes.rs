//! Columns of text, bytes and UUIDs.

use super::runs::{Rows, Source, hash_listed};
use arrow_array::cast::AsArray;
use arrow_array::types::{ByteArrayType, ByteViewType};
use arrow_array::{Array, GenericByteArray, GenericByteViewArray};
use arrow_buffer::{ArrowNativeType, Buffer};
use arrow_schema::DataType;
use bloomline::{Key, KeyHash, Kinds, Reading, Text, UuidBytes};
use std::convert::identity;
use std::hint::select_unpredictable;
use std::iter::once;

pub(super) fn source(column: &dyn Array, kinds: Kinds, reading: Reading) -> Source<'_> {
    match column.data_type() {
        DataType::Utf8 => with_offsets(column.as_string::<i32>(), Text, reading),
        DataType::LargeUtf8 => with_offsets(column.as_string::<i64>(), Text, reading),
        DataType::Binary => with_offsets(column.as_binary::<i32>(), identity, reading),
        DataType::LargeBinary => with_offsets(column.as_binary::<i64>(), identity, reading),
        DataType::Utf8View => with_views(column.as_string_view(), Text, reading),
        DataType::BinaryView => with_views(column.as_binary_view(), identity, reading),
        _ => {
            let column = column.as_fixed_size_binary();
            let (data, size) = (column.value_data(), column.value_size());
            if kinds == Kinds::UUID {
                return uuids(data.as_chunks().0, reading);
            }
            listed(move |row| &data[row * size..][..size], identity, reading)
        }
    }
}

fn uuids(values: &[[u8; 16]], reading: Reading) -> Source<'_> {
    Source::computed(move |rows, hashes| {
        let list = |rows: Rows, keys: &mut _| rows.map(values, keys, UuidBytes);
        hash_listed(reading, rows, hashes, UuidBytes([0; 16]), list)
    })
}

fn with_offsets<'a, T: ByteArrayType, K: Key + Copy>(
    column: &'a GenericByteArray<T>,
    key: impl Fn(&'a [u8]) -> K + Sync + 'a,
    reading: Reading,
) -> Source<'a> {
    let (data, offsets) = (column.value_data(), column.value_offsets());
    listed(move |row| &data[offsets[row].as_usize()..offsets[row + 1].as_usize()], key, reading)
}

fn with_views<'a, T: ByteViewType, K: Key + Copy>(
    column: &'a GenericByteViewArray<T>,
    key: impl Fn(&'a [u8]) -> K + Sync + 'a,
    reading: Reading,
) -> Source<'a> {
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
    listed(move |row| value(row).unwrap_or_default(), key, reading)
}

fn listed<'a, K: Key + Copy>(
    value: impl Fn(usize) -> &'a [u8] + Sync + 'a,
    key: impl Fn(&'a [u8]) -> K + Sync + 'a,
    reading: Reading,
) -> Source<'a> {
    Source::computed(move |rows, hashes| {
        // Codes and IDs of one length have nothing to gain from the list.
        if let (Rows::From(start), true, 8..) = (rows, reading.is_plain(), hashes.len())
            && (start + 1..start + 8).all(|row| value(row).len() == value(start).len())
        {
            rows.fill(hashes, |row| KeyHash::of(value(row)));
            return Ok(());
        }
        hash_listed(reading, rows, hashes, key(&[]), |rows, keys| {
            rows.fill(keys, |row| key(value(row)))
        })
    })
}
