//! From keys to 64-bit hashes. Every rule here is part of the stored format.

mod exact;
mod number;
mod text;
mod time;
mod wyhash;

pub use number::{BigDecimal, Decimal};
pub use text::TextRule;
pub use time::{TimeSpan, Timestamp};
pub(crate) use wyhash::{HASH_CHECK, check_hash_function, hash_by_length};

use crate::mixer;
use alloc::{borrow::Cow, borrow::ToOwned, boxed::Box, rc::Rc, sync::Arc};
use core::hash::{Hash, Hasher};
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use wyhash::{Domain, wyhash};

/// A value that a filter can hold. Its hash is the same on every platform and in every release.
///
/// Equal values are one key, whatever their types:
///
/// | values | the key |
/// |---|---|
/// | integers, floats, `bool`, [`Decimal`], [`BigDecimal`] | the exact number; one zero and one NaN |
/// | `str`, `char`, `[u8]`, a UUID's `[u8; 16]` | the bytes |
/// | [`Timestamp`], `SystemTime` | the instant |
/// | [`TimeSpan`], `Duration` | the length of time |
/// | IP addresses | the 16 bytes of the IPv6 or IPv6-mapped address |
/// | tuples | the parts in order |
///
/// ```
/// use bloomline::{Decimal, Key, KeyHash, TextRule};
///
/// assert_eq!(KeyHash::of(&5u8), KeyHash::of(&5.0));
/// assert_eq!(KeyHash::of(&0.5), KeyHash::of(&Decimal::new(50, 2)));
/// assert_eq!(KeyHash::of("a"), KeyHash::of(b"a"));
///
/// // A type of your own passes on the fields that identify it.
/// struct Account { bank: u32, name: String }
/// impl Key for Account {
///     fn key_hash(&self, rule: TextRule) -> KeyHash {
///         (self.bank, &self.name).key_hash(rule)
///     }
/// }
/// assert_eq!(KeyHash::of(&Account { bank: 7, name: "bo".into() }), KeyHash::of(&(7, "bo")));
/// ```
#[diagnostic::on_unimplemented(
    note = "implement `bloomline::Key`, or wrap the value in `bloomline::StdHash`"
)]
pub trait Key {
    /// This key's hash, with `rule` applied to any text or bytes in it.
    fn key_hash(&self, rule: TextRule) -> KeyHash;

    /// The bytes of a key that is text or bytes. Batches prefetch them, and hash like lengths together.
    #[doc(hidden)]
    #[inline]
    fn bytes_hint(&self) -> Option<&[u8]> {
        None
    }

    /// Keys that are their own hashes, which batches read in place.
    #[doc(hidden)]
    #[inline]
    fn as_hashes(_keys: &[Self]) -> Option<&[u64]>
    where
        Self: Sized,
    {
        None
    }
}

/// A hashed key: hash once, and probe any number of filters, whatever their seeds.
///
/// A filter with a [`TextRule`] needs hashes made by [`Key::key_hash`] under that rule.
///
/// ```
/// use bloomline::{BloomFilter, KeyHash};
///
/// let mut filter = BloomFilter::new(100, 0.01)?;
/// filter.insert("alice");
/// assert!(filter.contains(&KeyHash::of("alice")));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct KeyHash(u64);

#[allow(unsafe_code)]
// SAFETY: it is a transparent wrapper of a `u64`.
unsafe impl bytemuck::Zeroable for KeyHash {}
#[allow(unsafe_code)]
// SAFETY: as above.
unsafe impl bytemuck::Pod for KeyHash {}

impl KeyHash {
    /// Hashes a key as it is.
    #[inline]
    pub fn of<K: Key + ?Sized>(key: &K) -> Self {
        key.key_hash(TextRule::NONE)
    }

    /// Hashes each key under `rule`, as the batch calls do: text of mixed lengths goes faster than
    /// one key at a time.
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
        crate::generic::KeyFor::hash_all(keys, rule, crate::simd::Cpu::best(), hashes);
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

    /// The hash of a key with one more part: `(a, b, c)` is `a.then(b).then(c)`.
    ///
    /// ```
    /// use bloomline::KeyHash;
    ///
    /// assert_eq!(KeyHash::of(&7).then(KeyHash::of("a")), KeyHash::of(&(7, "a")));
    /// ```
    #[inline]
    #[must_use]
    pub fn then(self, part: Self) -> Self {
        let scrambled = mixer::xorshift(mixer::next(mixer::mix(self.0, Domain::Tuple.tag())));
        Self(scrambled.wrapping_add(part.0))
    }
}

impl Key for KeyHash {
    #[inline]
    fn key_hash(&self, _: TextRule) -> KeyHash {
        *self
    }

    #[inline]
    fn as_hashes(keys: &[Self]) -> Option<&[u64]> {
        Some(bytemuck::cast_slice(keys))
    }
}

macro_rules! pointer_keys {
    ($($pointer:ty $(: $bound:path)?),+) => {$(
        impl<K: Key + ?Sized $(+ $bound)?> Key for $pointer {
            #[inline(always)]
            fn key_hash(&self, rule: TextRule) -> KeyHash {
                (**self).key_hash(rule)
            }

            #[inline]
            fn bytes_hint(&self) -> Option<&[u8]> {
                (**self).bytes_hint()
            }
        }
    )+};
}
pointer_keys!(&K, &mut K, Box<K>, Rc<K>, Arc<K>, Cow<'_, K>: ToOwned);

macro_rules! tuple_keys {
    ($(($($part:ident $index:tt),*)),+) => {$(
        impl<A: Key, $($part: Key),*> Key for (A, $($part,)*) {
            #[inline]
            fn key_hash(&self, rule: TextRule) -> KeyHash {
                self.0.key_hash(rule)$(.then(self.$index.key_hash(rule)))*
            }
        }
    )+};
}
tuple_keys!(
    (), (B 1), (B 1, C 2), (B 1, C 2, D 3), (B 1, C 2, D 3, E 4), (B 1, C 2, D 3, E 4, F 5),
    (B 1, C 2, D 3, E 4, F 5, G 6), (B 1, C 2, D 3, E 4, F 5, G 6, H 7)
);

impl Key for () {
    fn key_hash(&self, _: TextRule) -> KeyHash {
        KeyHash(Domain::Tuple.tag())
    }
}

impl Key for Ipv6Addr {
    #[inline]
    fn key_hash(&self, rule: TextRule) -> KeyHash {
        self.octets().key_hash(rule)
    }
}

impl Key for Ipv4Addr {
    #[inline]
    fn key_hash(&self, rule: TextRule) -> KeyHash {
        self.to_ipv6_mapped().key_hash(rule)
    }
}

impl Key for IpAddr {
    #[inline]
    fn key_hash(&self, rule: TextRule) -> KeyHash {
        match self {
            Self::V4(address) => address.key_hash(rule),
            Self::V6(address) => address.key_hash(rule),
        }
    }
}

/// Makes a key of any `T: Hash`. **Not portable:** `Hash` may change with the platform, the compiler
/// or a crate's version, so keep such a filter within one process. Text rules do not apply.
///
/// ```
/// use bloomline::{BloomFilter, StdHash};
///
/// let mut filter = BloomFilter::new(100, 0.01)?;
/// filter.insert(&StdHash(Some(1..3)));
/// assert!(filter.contains(&StdHash(Some(1..3))));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct StdHash<T>(pub T);

impl<T: Hash> Key for StdHash<T> {
    #[inline]
    fn key_hash(&self, _: TextRule) -> KeyHash {
        // wyhash's own `Hasher` forgets earlier short writes.
        struct Chain(KeyHash);
        impl Hasher for Chain {
            #[inline]
            fn write(&mut self, bytes: &[u8]) {
                self.0 = self.0.then(KeyHash(wyhash(bytes, Domain::Bytes)));
            }
            #[inline]
            fn finish(&self) -> u64 {
                self.0.0
            }
        }
        let mut chain = Chain(KeyHash(0));
        self.0.hash(&mut chain);
        chain.0
    }
}
