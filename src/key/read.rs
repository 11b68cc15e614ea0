//! Hashing a whole key under a [`Reading`], which may first convert it.

use super::hash::{Key, KeyHash};
use super::key_type::KeyType;
use super::kinds::Kinds;
use super::parse;
use super::reading::{Conversion, Reading};
use super::types::Text;
use crate::error::{Error, Result};
use crate::simd::Cpu;

impl Reading {
    /// Hashes a key.
    ///
    /// # Errors
    /// If it is text that is not of the filter's declared type, or hex digits as bytes.
    #[inline]
    pub fn hash<K: Key + ?Sized>(self, key: &K) -> Result<KeyHash> {
        self.read(key).map(KeyHash).map_err(|_| self.unreadable(key.key_kinds(), key.bytes_hint()))
    }

    /// Hashes each key, faster than one at a time.
    ///
    /// # Errors
    /// As [`hash`](Self::hash), for the first such key. The other keys' hashes are still written.
    ///
    /// # Panics
    /// If `hashes` is shorter than `keys`.
    #[inline]
    pub fn hash_batch<K: Key>(self, keys: &[K], hashes: &mut [KeyHash]) -> Result<()> {
        if self.read_all(Cpu::best(), keys, bytemuck::cast_slice_mut(&mut hashes[..keys.len()])) {
            return Ok(());
        }
        self.check_readable(keys)
    }

    pub(crate) fn check_readable<K: Key>(self, keys: &[K]) -> Result<()> {
        if self.can_fail() && !self.takes_as_digests(keys) {
            keys.iter().try_for_each(|key| self.hash(key).map(drop))
        } else {
            Ok(())
        }
    }

    /// The error holds the hash for an insert that cannot fail.
    #[inline(always)]
    pub(crate) fn read<K: Key + ?Sized>(self, key: &K) -> Result<u64, u64> {
        match self.conversion {
            Conversion::Parse { key_type, is_strict }
                if key_type.spellings().intersects(key.key_kinds()) =>
            {
                match key.bytes_hint().and_then(|text| self.parse(key_type, text)) {
                    Some(hash) => Ok(hash),
                    None if is_strict => Err(key.key_hash_with(self).0),
                    None => Ok(key.key_hash_with(self).0),
                }
            }
            Conversion::Parse { key_type: KeyType::Hex, is_strict }
                if key.key_kinds() == Kinds::BYTES =>
            {
                let as_digest = key.key_hash_with(self.of_parts()).0;
                if key.bytes_hint().is_some_and(|bytes| !parse::may_be_digits(bytes)) {
                    return Ok(as_digest);
                }
                // Not every sequence of bytes lies in a slice.
                let conversion = Conversion::Forwarded(KeyType::Hex);
                let hash = key.key_hash_with(Self { conversion, ..self }).0;
                if is_strict && hash != as_digest { Err(hash) } else { Ok(hash) }
            }
            Conversion::HexTwice => {
                let twice = key.bytes_hint().and_then(|bytes| match key.key_kinds() {
                    Kinds::TEXT => self.parse_hex_twice(bytes),
                    _ => self.parse_hex_in_bytes(bytes),
                });
                Ok(twice.unwrap_or_else(|| key.key_hash_with(self).0))
            }
            // A whole number is its own hash.
            Conversion::Spell { is_signed } if Kinds::NUMBERS.contains(key.key_kinds()) => {
                let number = key.key_hash_with(self).0;
                Ok(self.hash_spelled(&if is_signed {
                    i128::from(number as i64)
                } else {
                    number.into()
                }))
            }
            _ => Ok(key.key_hash_with(self).0),
        }
    }

    /// Fills `hashes`, which is as long as `keys`, and says whether every key could be read.
    #[inline]
    pub(crate) fn read_all<K: Key>(self, cpu: Cpu, keys: &[K], hashes: &mut [u64]) -> bool {
        if self.conversion == Conversion::None || self.takes_as_digests(keys) {
            K::hash_all(keys, self.of_parts(), cpu, hashes);
            return true;
        }
        let mut all_read = true;
        for (hash, key) in hashes.iter_mut().zip(keys) {
            *hash = self.read(key).unwrap_or_else(|as_it_is| {
                all_read = false;
                as_it_is
            });
        }
        all_read
    }

    /// Says whether the keys are all plainly digests, which need no reading one by one.
    #[inline]
    fn takes_as_digests<K: Key>(self, keys: &[K]) -> bool {
        let is_digest = |key: &K| {
            key.key_kinds() == Kinds::BYTES
                && key.bytes_hint().is_some_and(|bytes| !parse::may_be_digits(bytes))
        };
        matches!(self.conversion, Conversion::Parse { key_type: KeyType::Hex, .. })
            && keys.iter().all(is_digest)
    }

    fn parse_hex_in_bytes(self, bytes: &[u8]) -> Option<u64> {
        parse::hex_in_bytes(bytes, |digest| digest.key_hash_with(self.of_parts()).0)
    }

    /// The hash under which the bytes that text spells went in, if they are hex digits themselves.
    pub(crate) fn parse_hex_twice(self, text: &[u8]) -> Option<u64> {
        parse::hex(text, |bytes| self.parse_hex_in_bytes(bytes))?
    }

    /// The hash of text as a value of `key_type`, if it is one.
    #[inline(never)]
    pub(crate) fn parse(self, key_type: KeyType, text: &[u8]) -> Option<u64> {
        let reading = self.of_parts();
        let hash = match key_type {
            KeyType::Text => Text(text).key_hash_with(reading),
            KeyType::Int32 => KeyHash::of(&parse::int32(text)?),
            KeyType::Int64 => KeyHash::of(&parse::int64(text)?),
            KeyType::Hex => parse::hex(text, |bytes| bytes.key_hash_with(reading))?,
            KeyType::Ip => parse::ip(text)?.key_hash_with(reading),
            #[cfg(feature = "time")]
            KeyType::Time => KeyHash::of(&parse::time(text)?),
            #[cfg(feature = "domain")]
            KeyType::Domain => parse::domain(text, |name| Text(name).key_hash_with(reading))?,
            #[allow(unreachable_patterns, reason = "a build without the feature refuses the type")]
            _ => return None,
        };
        Some(hash.0)
    }

    #[inline(always)]
    pub(super) fn parse_forwarded(self, text: &[u8], kind: Kinds) -> Option<u64> {
        #[cold]
        fn parse(reading: Reading, key_type: KeyType, text: &[u8], kind: Kinds) -> Option<u64> {
            if (key_type, kind) == (KeyType::Hex, Kinds::BYTES) {
                return reading.parse_hex_in_bytes(text);
            }
            key_type.spellings().intersects(kind).then(|| reading.parse(key_type, text))?
        }
        let Conversion::Forwarded(key_type) = self.conversion else { return None };
        parse(self, key_type, text, kind)
    }

    #[cold]
    fn unreadable(self, kinds: Kinds, text: Option<&[u8]>) -> Error {
        let Conversion::Parse { key_type, .. } = self.conversion else {
            unreachable!("only parsing fails")
        };
        if (key_type, kinds) == (KeyType::Hex, Kinds::BYTES) {
            return parse::digits_in_bytes(text);
        }
        parse::unreadable(key_type, text.unwrap_or_default())
    }
}
