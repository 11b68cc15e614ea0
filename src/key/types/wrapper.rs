//! Keys that hold another value.

use super::simple::{read_as, same_key_as};
use crate::key::hash::{Key, KeyHash};
use crate::key::kinds::Kinds;
use crate::key::wyhash::{Domain, wyhash};
use alloc::{borrow::Cow, borrow::ToOwned, boxed::Box, rc::Rc, sync::Arc};
use core::hash::{Hash, Hasher};

macro_rules! pointer_keys {
    ($($pointer:ty $(: $bound:path)?),+) => {$(
        #[diagnostic::do_not_recommend]
        impl<K: Key + ?Sized $(+ $bound)?> Key for $pointer {
            same_key_as!(|pointer| (**pointer));
        }
    )+};
}
pointer_keys!(&K, &mut K, Box<K>, Rc<K>, Arc<K>, Cow<'_, K>: ToOwned);

impl<K: Key> Key for Option<K> {
    read_as!(
        |key, reading| hash: match key {
            Some(key) => key.key_hash_with(reading),
            None => KeyHash(Domain::Missing.tag()),
        },
        kinds: key.as_ref().map_or(Kinds::MISSING, K::key_kinds)
    );

    #[inline(always)]
    fn bytes_hint(&self) -> Option<&[u8]> {
        self.as_ref()?.bytes_hint()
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

/// wyhash's own `Hasher` forgets earlier short writes.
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

impl<T: Hash> Key for StdHash<T> {
    read_as!(
        |value, _reading| hash: {
            let mut chain = Chain(KeyHash(0));
            value.0.hash(&mut chain);
            chain.0
        },
        kinds: Kinds::UNKNOWN
    );
}
