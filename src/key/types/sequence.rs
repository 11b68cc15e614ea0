//! Bytes, and other sequences of keys.
//!
//! Whole numbers from 0 to 255 are those bytes whatever their type, so `[1, 2]` means the same
//! whether it is inferred as `u8` or as `i32`.

use super::simple::{read_as, same_key_as};
use crate::key::hash::{Key, KeyHash};
use crate::key::kinds::Kinds;
use crate::key::reading::{Quirks, Reading};
use crate::key::text_rule::with_buffer;
use crate::key::wyhash::Domain;
use alloc::{collections::VecDeque, vec::Vec};

#[inline(always)]
fn as_byte<K: Key>(key: &K) -> Option<u8> {
    Kinds::NUMBERS.contains(key.key_kinds()).then(|| KeyHash::of(key).0.try_into().ok())?
}

#[inline(always)]
fn kinds<'a, K: Key + 'a>(mut keys: impl Iterator<Item = &'a K>) -> Kinds {
    if keys.all(|key| as_byte(key).is_some()) { Kinds::BYTES } else { Kinds::SEQUENCE }
}

fn hash<'a, K: Key + 'a>(
    keys: impl ExactSizeIterator<Item = &'a K> + Clone,
    reading: Reading,
) -> KeyHash {
    if kinds(keys.clone()) == Kinds::BYTES {
        return with_buffer(keys.len(), |bytes| {
            bytes.iter_mut().zip(keys.filter_map(as_byte)).for_each(|(slot, byte)| *slot = byte);
            KeyHash(reading.hash_bytes(bytes))
        });
    }
    // No version 1 filter holds a sequence, so it has one hash in all filters.
    let (reading, len) = (Reading { quirks: Quirks::NONE, ..reading }, keys.len());
    let start = KeyHash(Domain::Sequence.tag());
    keys.fold(start, |hash, key| hash.then(reading.hash_part(key))).then(KeyHash::of(&len))
}

impl<K: Key> Key for [K] {
    read_as!(
        |keys, reading| hash: match K::as_bytes(keys) {
            Some(bytes) => KeyHash(reading.hash_bytes(bytes)),
            None => hash(keys.iter(), reading),
        },
        kinds: K::as_bytes(keys).map_or_else(|| kinds(keys.iter()), |_| Kinds::BYTES)
    );

    #[inline(always)]
    fn bytes_hint(&self) -> Option<&[u8]> {
        K::as_bytes(self)
    }
}

impl<K: Key, const N: usize> Key for [K; N] {
    same_key_as!(|keys| keys[..]);
}

impl<K: Key> Key for Vec<K> {
    same_key_as!(|keys| keys[..]);
}

impl<K: Key> Key for VecDeque<K> {
    read_as!(|keys, reading| hash: hash(keys.iter(), reading), kinds: kinds(keys.iter()));
}

#[cfg(feature = "bytes")]
impl Key for bytes::Bytes {
    same_key_as!(|bytes| bytes[..]);
}

#[cfg(feature = "bytes")]
impl Key for bytes::BytesMut {
    same_key_as!(|bytes| bytes[..]);
}
