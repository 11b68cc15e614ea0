//! The `Key` trait, and the hash that it gives.

use super::kinds::Kinds;
use super::reading::Reading;
use super::text_rule::TextRule;
use super::wyhash::{self, Domain};
use crate::mixer;
use crate::simd::Cpu;

/// A value that a filter can hold. Its hash is the same on every platform and in every release.
///
/// Equal values are one key, whatever their types:
///
/// | values | the key |
/// |---|---|
/// | integers, `NonZero`, floats, `bool`, [`Decimal`](crate::Decimal), [`BigDecimal`](crate::BigDecimal) | the exact number; one zero and one NaN |
/// | `str`, `char`, `OsStr`, `[u8]`, `Bytes`, `Uuid` | the bytes |
/// | paths | the text of their components, with `/` between them: `a//b/` is `"a/b"` |
/// | [`Timestamp`](crate::Timestamp), `SystemTime` | the instant |
/// | [`TimeSpan`](crate::TimeSpan), `Duration` | the length of time |
/// | IP addresses | the 16 bytes of the IPv6 or IPv6-mapped address |
/// | tuples, derived structs | the parts in order |
/// | socket addresses | the tuple of the address and the port |
/// | slices, vectors and arrays | the items in order |
/// | `Option` | the value in it, so `Some(None)` is `None`, which is Python's missing value |
///
/// ```
/// use bloomline::{Decimal, KeyHash};
///
/// assert_eq!(KeyHash::of(&5u8), KeyHash::of(&5.0));
/// assert_eq!(KeyHash::of(&0.5), KeyHash::of(&Decimal::new(50, 2)));
/// assert_eq!(KeyHash::of("a"), KeyHash::of(b"a"));
/// ```
///
/// # Your own types
/// With the `derive` feature, write `#[derive(bloomline::Key)]`. To choose the fields that identify
/// a value, implement [`key_hash`](Self::key_hash) alone, and pass them on. A filter that takes such
/// a key no longer knows its [`Kinds`]. Without `std`, it does not parse one as a
/// [`KeyType`](crate::KeyType) either.
///
/// ```
/// use bloomline::{Key, KeyHash, TextRule};
///
/// struct Account { bank: u32, name: String }
/// impl Key for Account {
///     fn key_hash(&self, rule: TextRule) -> KeyHash {
///         (self.bank, &self.name).key_hash(rule)
///     }
/// }
/// assert_eq!(KeyHash::of(&Account { bank: 7, name: "bo".into() }), KeyHash::of(&(7, "bo")));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a bloomline key",
    label = "not a key",
    note = "add `#[derive(bloomline::Key)]` to the type, with bloomline's `derive` feature",
    note = "or, for a filter that stays in this process, wrap the value in `bloomline::StdHash`"
)]
pub trait Key {
    /// This key's hash, with `rule` applied to any text or bytes in it.
    fn key_hash(&self, rule: TextRule) -> KeyHash;

    /// The hash that a filter asks for. A type that stands for another key forwards this, and the
    /// two calls below, to that key.
    #[inline(always)]
    fn key_hash_with(&self, reading: Reading) -> KeyHash {
        reading.lend(|rule| self.key_hash(rule))
    }

    /// What kind of key this is.
    #[inline(always)]
    fn key_kinds(&self) -> Kinds {
        Kinds::UNKNOWN | Kinds::HAND_WRITTEN
    }

    /// The bytes of a key that is text or bytes, and hashes as they do.
    #[inline(always)]
    fn bytes_hint(&self) -> Option<&[u8]> {
        None
    }

    /// Keys that are their own hashes, which batches read in place.
    #[doc(hidden)]
    #[inline(always)]
    fn as_hashes(_keys: &[Self]) -> Option<&[u64]>
    where
        Self: Sized,
    {
        None
    }

    /// Keys that are `u8`, whose sequence is bytes.
    #[doc(hidden)]
    #[inline(always)]
    fn as_bytes(_keys: &[Self]) -> Option<&[u8]>
    where
        Self: Sized,
    {
        None
    }

    /// [`key_hash_with`](Self::key_hash_with) of each key. `hashes` is as long as `keys`.
    #[doc(hidden)]
    #[inline(always)]
    fn hash_all(keys: &[Self], reading: Reading, cpu: Cpu, hashes: &mut [u64])
    where
        Self: Sized,
    {
        if keys.iter().all(|key| key.bytes_hint().is_some()) {
            fn bytes<K: Key>(key: &K) -> &[u8] {
                key.bytes_hint().unwrap_or_default()
            }
            if reading.is_plain() {
                return wyhash::hash_all(cpu, keys, bytes, hashes);
            }
            // A rule spares some keys that are not text, such as UUIDs.
            if keys.len() >= 64 && keys.iter().all(|key| key.key_kinds() == Kinds::TEXT) {
                return reading.text_rule.hash_all(cpu, keys, bytes, hashes);
            }
        }
        // A constant reading leaves the loop no branches.
        #[inline(always)]
        fn each<K: Key>(keys: &[K], reading: Reading, hashes: &mut [u64]) {
            for (hash, key) in hashes.iter_mut().zip(keys) {
                *hash = key.key_hash_with(reading).0;
            }
        }
        if reading != Reading::PLAIN {
            return each(keys, reading, hashes);
        }
        cpu.vectorize(
            #[inline(always)]
            || each(keys, Reading::PLAIN, hashes),
        );
    }
}

/// A hashed key: hash once, and probe any number of filters, whatever their sizes and seeds.
///
/// Take it from a filter's `hash`. It then holds for every filter with the same text rule and key
/// type whose own `hash` would not refuse the key. A filter that takes a hash no longer knows its [`Kinds`].
///
/// ```
/// use bloomline::{AnyFilter, TextRule};
///
/// let rule = TextRule { ignore_case: true, trim: false };
/// let mut filter = AnyFilter::builder().capacity(100).text_rule(rule).build()?;
/// filter.insert("alice");
/// assert!(filter.contains(&filter.hash("Alice")?));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct KeyHash(pub(crate) u64);

#[allow(unsafe_code)]
// SAFETY: it is a transparent wrapper of a `u64`.
unsafe impl bytemuck::Zeroable for KeyHash {}
#[allow(unsafe_code)]
// SAFETY: as above.
unsafe impl bytemuck::Pod for KeyHash {}

impl KeyHash {
    /// Hashes a key as a new filter with no text rule and no key type does.
    #[inline(always)]
    pub fn of<K: Key + ?Sized>(key: &K) -> Self {
        key.key_hash(TextRule::NONE)
    }

    /// Hashes each key under `rule`, as the batch calls do, which is faster than one at a time.
    ///
    /// # Panics
    /// If `hashes` is shorter than `keys`.
    ///
    /// ```
    /// use bloomline::{KeyHash, TextRule};
    ///
    /// let mut hashes = [KeyHash::default(); 2];
    /// KeyHash::of_batch(&["a", "b"], TextRule::NONE, &mut hashes);
    /// assert_eq!(hashes, [KeyHash::of("a"), KeyHash::of("b")]);
    /// ```
    #[inline]
    pub fn of_batch<K: Key>(keys: &[K], rule: TextRule, hashes: &mut [Self]) {
        let hashes = bytemuck::cast_slice_mut(&mut hashes[..keys.len()]);
        K::hash_all(keys, rule.into(), Cpu::best(), hashes);
    }

    /// Hashes text or bytes that lie end to end in `data`, as in an Arrow column, with no text rule.
    /// Key `i` runs from `offsets[i]` to `offsets[i + 1]`.
    ///
    /// ```
    /// use bloomline::KeyHash;
    ///
    /// let mut hashes = [KeyHash::default(); 2];
    /// KeyHash::of_packed(b"alicebob", &[0, 5, 8], &mut hashes);
    /// assert_eq!(hashes, [KeyHash::of("alice"), KeyHash::of("bob")]);
    /// ```
    ///
    /// # Panics
    /// If an offset is less than the one before or outside `data`, or `hashes` is too short.
    #[inline]
    pub fn of_packed<O: Copy + Into<i64>>(data: &[u8], offsets: &[O], hashes: &mut [Self]) {
        let hashes = bytemuck::cast_slice_mut(&mut hashes[..offsets.len().saturating_sub(1)]);
        wyhash::hash_packed(Cpu::best(), data, offsets, hashes);
    }

    /// A hash of your own, which is the same key as that `u64`: a `&[u64]` of them is a batch.
    ///
    /// Filters mix it again, so an identity hash or a CRC32 will do. With `n` keys, a hash of `b`
    /// bits adds `n / 2^b` to the false-positive rate.
    #[inline]
    pub const fn from_raw(hash: u64) -> Self {
        Self(hash)
    }

    /// The 64 bits of this hash. They are not mixed: an integer's hash is the integer.
    #[inline]
    pub const fn to_raw(self) -> u64 {
        self.0
    }

    /// The hash of a key with one more part: `(a, b, c)` is `a.then(b).then(c)`. A part that is
    /// itself a tuple comes from [`Reading::hash_part`].
    ///
    /// ```
    /// use bloomline::KeyHash;
    ///
    /// assert_eq!(KeyHash::of(&7).then(KeyHash::of("a")), KeyHash::of(&(7, "a")));
    /// ```
    #[inline]
    #[must_use]
    pub fn then(self, part: Self) -> Self {
        Self(self.scrambled(Domain::Tuple).0.wrapping_add(part.0))
    }

    #[inline]
    fn scrambled(self, domain: Domain) -> Self {
        Self(mixer::xorshift(mixer::next(mixer::mix(self.0, domain.tag()))))
    }
}

impl Key for KeyHash {
    #[inline(always)]
    fn key_hash(&self, _: TextRule) -> KeyHash {
        *self
    }

    #[inline(always)]
    fn key_hash_with(&self, _: Reading) -> KeyHash {
        *self
    }

    #[inline(always)]
    fn key_kinds(&self) -> Kinds {
        Kinds::UNKNOWN
    }

    #[inline(always)]
    fn as_hashes(keys: &[Self]) -> Option<&[u64]> {
        Some(bytemuck::cast_slice(keys))
    }
}

impl Reading {
    /// The hash of a key as one part of a tuple, for [`KeyHash::then`].
    #[inline(always)]
    pub fn hash_part<K: Key + ?Sized>(self, key: &K) -> KeyHash {
        self.part(key.key_hash_with(self.of_parts()), key.key_kinds())
    }

    /// [`hash_part`](Self::hash_part) of a key of these kinds that [`of_parts`](Self::of_parts) has
    /// hashed. A tuple is scrambled, or `(a, (b, c))` would equal `(b, (a, c))`.
    #[inline(always)]
    pub fn part(self, hash: KeyHash, kinds: Kinds) -> KeyHash {
        let is_scrambled = kinds.intersects(Kinds::TUPLE) && !self.quirks.flattens_tuples;
        if is_scrambled { hash.scrambled(Domain::Nested) } else { hash }
    }
}
