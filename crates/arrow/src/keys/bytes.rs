//! Columns of text, bytes and UUIDs.

use super::source::{RUN, Rows, Source, hash_listed};
use arrow_array::cast::AsArray;
use arrow_array::types::{ByteArrayType, ByteViewType};
use arrow_array::{Array, FixedSizeBinaryArray, GenericByteArray, GenericByteViewArray};
use arrow_buffer::{ArrowNativeType, Buffer};
use arrow_schema::DataType;
use bloomline::{Key, KeyHash, Kinds, Reading, Text, UuidBytes};
use std::convert::identity;
use std::hint::select_unpredictable;
use std::iter::once;
use std::sync::OnceLock;

/// A value of up to this many bytes lies within its view.
const MAX_INLINE_LEN: usize = 12;

/// Views that are looked at to tell whether short and long values are mixed.
const SAMPLED: usize = 16;

type View = [u8; 16];

pub(super) fn source(column: &dyn Array, kinds: Kinds, reading: Reading) -> Source<'_> {
    match column.data_type() {
        DataType::Utf8 => with_offsets(column.as_string::<i32>(), Text, reading),
        DataType::LargeUtf8 => with_offsets(column.as_string::<i64>(), Text, reading),
        DataType::Binary => with_offsets(column.as_binary::<i32>(), identity, reading),
        DataType::LargeBinary => with_offsets(column.as_binary::<i64>(), identity, reading),
        DataType::Utf8View => with_views(column.as_string_view(), Text, reading),
        DataType::BinaryView => with_views(column.as_binary_view(), identity, reading),
        _ => of_one_size(column.as_fixed_size_binary(), kinds, reading),
    }
}

fn of_one_size(column: &FixedSizeBinaryArray, kinds: Kinds, reading: Reading) -> Source<'_> {
    let (data, size) = (column.value_data(), column.value_size());
    match size {
        // Only a rule tells a UUID from its bytes.
        16 if kinds == Kinds::UUID && !reading.is_plain() => {
            Source::converted(data.as_chunks().0, UuidBytes, reading)
        }
        16 => Source::of_keys(data.as_chunks::<16>().0, reading),
        20 => Source::of_keys(data.as_chunks::<20>().0, reading),
        32 => Source::of_keys(data.as_chunks::<32>().0, reading),
        _ => {
            let offsets =
                Vec::from_iter((0..=column.len().min(RUN)).map(|row| (row * size) as i64));
            Source::computed(move |rows, hashes| match rows {
                Rows::From(start) if reading.is_plain() => {
                    KeyHash::of_packed(&data[start * size..], &offsets[..=hashes.len()], hashes);
                    Ok(())
                }
                _ => hash_values(reading, rows, hashes, |row| &data[row * size..][..size], &[][..]),
            })
        }
    }
}

fn with_offsets<'a, T: ByteArrayType<Offset: Into<i64>>, K: Key + Copy>(
    column: &'a GenericByteArray<T>,
    key: impl Fn(&'a [u8]) -> K + Sync + 'a,
    reading: Reading,
) -> Source<'a> {
    let (data, offsets) = (column.value_data(), column.value_offsets());
    let value = move |row: usize| &data[offsets[row].as_usize()..offsets[row + 1].as_usize()];
    Source::computed(move |rows, hashes| match rows {
        Rows::From(start) if reading.is_plain() => {
            KeyHash::of_packed(data, &offsets[start..=start + hashes.len()], hashes);
            Ok(())
        }
        _ => hash_values(reading, rows, hashes, |row| key(value(row)), key(&[])),
    })
}

fn with_views<'a, T: ByteViewType, K: Key + Copy>(
    column: &'a GenericByteViewArray<T>,
    key: impl Fn(&'a [u8]) -> K + Sync + 'a,
    reading: Reading,
) -> Source<'a> {
    let (views, buffers) = (column.views().inner(), column.data_buffers());
    // With the views as one more buffer, short and long values need no branch between them.
    let all_buffers = OnceLock::new();
    Source::computed(move |rows, hashes| {
        let all_buffers = || {
            all_buffers.get_or_init(|| {
                Vec::from_iter(once(views).chain(buffers.iter()).map(Buffer::as_slice))
            })
        };
        let views: &[View] = views.as_chunks().0;
        let is_inline = |slot: usize| fields(&views[rows.get(slot)])[0] <= MAX_INLINE_LEN;
        if hashes.len() <= SAMPLED || (1..SAMPLED).all(|slot| is_inline(slot) == is_inline(0)) {
            let value = |view| key(view_value(view, buffers).unwrap_or_default());
            let list = |rows: Rows, keys: &mut _| rows.map_refs(views, keys, value);
            return hash_listed(reading, rows, hashes, key(&[]), list);
        }
        let all_buffers = &all_buffers()[..];
        let value = |row: usize| {
            let [len, _, buffer, offset] = fields(&views[row]);
            let is_inline = len <= MAX_INLINE_LEN;
            let buffer = select_unpredictable(is_inline, 0, buffer.wrapping_add(1));
            let start = select_unpredictable(is_inline, row * size_of::<View>() + 4, offset);
            all_buffers.get(buffer)?.get(start..start.wrapping_add(len))
        };
        hash_values(reading, rows, hashes, |row| key(value(row).unwrap_or_default()), key(&[]))
    })
}

/// A view's length, prefix, buffer and offset.
#[inline(always)]
fn fields(view: &View) -> [usize; 4] {
    let view = u128::from_ne_bytes(*view);
    [0, 32, 64, 96].map(|bit| (view >> bit) as u32 as usize)
}

/// Only a null row's view can point outside the buffers.
#[inline(always)]
fn view_value<'a>(view: &'a View, buffers: &'a [Buffer]) -> Option<&'a [u8]> {
    let [len, _, buffer, offset] = fields(view);
    if len <= MAX_INLINE_LEN {
        return Some(&view[4..][..len]);
    }
    buffers.get(buffer)?.get(offset..offset.wrapping_add(len))
}

#[inline(always)]
fn hash_values<K: Key + Copy>(
    reading: Reading,
    rows: Rows,
    hashes: &mut [KeyHash],
    key: impl Fn(usize) -> K,
    blank: K,
) -> bloomline::Result<()> {
    hash_listed(reading, rows, hashes, blank, |rows, keys| rows.fill(keys, &key))
}
