//! Single inserts at the speed of a batch.

use super::growth::WhenFull;
use super::keys;
use crate::format::Stored;
use crate::key::{Key, Kinds};
use crate::memory::Memory;
use core::fmt;

/// Enough that the batch loop's start costs little.
const BUFFERED: usize = 512;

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
    hashes: [u64; BUFFERED],
}

impl<'a> Inserter<'a> {
    #[inline]
    pub(super) fn new(core: &'a mut Stored<Memory>) -> Self {
        Self { core, ready: Kinds::NONE, len: 0, hashes: [0; _] }
    }

    /// Adds a key.
    #[inline(always)]
    pub fn push<K: Key + ?Sized>(&mut self, key: &K) {
        let is_ready = self.ready.contains(key.key_kinds());
        self.hashes[self.len % BUFFERED] =
            if is_ready { keys::plain_hash(key) } else { self.admit(key) };
        self.len += 1;
        if self.len == BUFFERED {
            self.flush();
        }
    }

    #[inline(never)]
    fn admit<K: Key + ?Sized>(&mut self, key: &K) -> u64 {
        let (hash, kinds) = self.core.rules().admit(key);
        self.core.held |= kinds;
        self.core.admit();
        self.ready = self.core.plain.and(self.core.held);
        hash
    }

    #[inline(never)]
    fn flush(&mut self) {
        let hashes = &self.hashes[..core::mem::take(&mut self.len)];
        _ = self.core.put(hashes, Kinds::NONE, None, WhenFull::Overfill);
    }
}

impl Drop for Inserter<'_> {
    fn drop(&mut self) {
        self.flush();
    }
}

impl fmt::Debug for Inserter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inserter").field("waiting", &self.len).finish_non_exhaustive()
    }
}
