//! Single inserts at the speed of a batch.

use super::growth::WhenFull;
use super::keys;
use crate::format::Stored;
use crate::key::{Key, Kinds};
use crate::memory::Memory;
use alloc::boxed::Box;
use core::fmt;

/// Enough that the batch loop's start costs little.
const BUFFERED: usize = 1024;

/// Takes keys one at a time, and inserts them in batches. A filter's `inserter()` makes one.
///
/// It suits callers who don't need to know whether a key was new. It borrows the filter, and puts
/// in its last keys when it is dropped, so no probe can come before them.
///
/// ```
/// let mut filter = bloomline::BloomFilter::new(1000, 0.01)?;
/// let mut inserter = filter.inserter();
/// for id in 0..1000 {
///     inserter.push(&id);
/// }
/// drop(inserter);
/// assert!(filter.contains(&999));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub struct Inserter<'a> {
    core: &'a mut Stored<Memory>,
    /// The kinds that are hashed as they are, and that the filter has recorded.
    ready: Kinds,
    len: usize,
    /// On the heap, so that no call sees this struct, and a caller's loop keeps it in registers.
    hashes: Box<[u64; BUFFERED]>,
}

impl<'a> Inserter<'a> {
    #[inline]
    pub(super) fn new(core: &'a mut Stored<Memory>) -> Self {
        Self { core, ready: Kinds::NONE, len: 0, hashes: Box::new([0; _]) }
    }

    /// Adds a key.
    #[inline(always)]
    pub fn push<K: Key + ?Sized>(&mut self, key: &K) {
        let hash;
        if self.ready.contains(key.key_kinds()) {
            hash = keys::plain_hash(key);
        } else {
            (hash, self.ready) = admit(self.core, key);
        }
        self.hashes[self.len % BUFFERED] = hash;
        self.len += 1;
        if self.len == BUFFERED {
            self.len = 0;
            flush(self.core, &*self.hashes);
        }
    }
}

/// Records the key's kinds, and gives its hash and the kinds that are now ready.
#[cold]
#[inline(never)]
fn admit<K: Key + ?Sized>(core: &mut Stored<Memory>, key: &K) -> (u64, Kinds) {
    let (hash, kinds) = core.rules().admit(key);
    core.held |= kinds;
    core.admit();
    (hash, core.plain.and(core.held))
}

#[cold]
fn flush(core: &mut Stored<Memory>, hashes: &[u64]) {
    _ = core.put(hashes, Kinds::NONE, None, WhenFull::Overfill);
}

impl<K: Key> Extend<K> for Inserter<'_> {
    #[inline]
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        keys.into_iter().for_each(|key| self.push(&key));
    }
}

impl Drop for Inserter<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        flush(self.core, &self.hashes[..self.len]);
    }
}

impl fmt::Debug for Inserter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inserter").field("waiting", &self.len).finish_non_exhaustive()
    }
}
