//! The calls that add keys.

use super::Filter;
use super::hashing::{MIN_BATCH, for_each_run, for_each_run_of};
use super::traits::{Insert, KeyFor};
use crate::bitmap;

impl<C: Insert> Filter<C> {
    /// Adds a key, and says whether it was new: `true` is certain, and `false` is wrong as often as
    /// [`contains`](Self::contains) is.
    #[inline(always)]
    pub fn insert<K: KeyFor<C::Hasher> + ?Sized>(&mut self, key: &K) -> bool {
        self.core.insert_one(key.hash_with(self.core.hasher()))
    }

    /// Adds every key. For an iterator or a selection, [`extend`](Self::extend) is batched too.
    pub fn insert_batch<K: KeyFor<C::Hasher>>(&mut self, keys: &[K]) {
        if keys.len() < MIN_BATCH {
            return keys.iter().for_each(|key| _ = self.insert(key));
        }
        for_each_run(keys, self.core.hasher(), self.core.cpu(), |_, hashes| {
            self.core.insert(hashes, None)
        });
    }

    /// Adds every key, marks the new ones in a bitmap, and returns how many were new. A repeat
    /// within the batch is not new.
    ///
    /// # Panics
    /// If `new` has fewer than `keys.len().div_ceil(64)` words.
    ///
    /// ```
    /// let mut filter = bloomline::BloomFilter::new(100, 0.001)?;
    /// let mut new = [0];
    /// assert_eq!(filter.insert_batch_into(&["a", "a", "b"], &mut new), 2);
    /// assert_eq!(new, [0b101]);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    #[track_caller]
    pub fn insert_batch_into<K: KeyFor<C::Hasher>>(
        &mut self,
        keys: &[K],
        new: &mut [u64],
    ) -> usize {
        let new = bitmap::checked(new, keys.len());
        for_each_run(keys, self.core.hasher(), self.core.cpu(), |start, hashes| {
            self.core.insert(hashes, Some(&mut new[start / 64..]));
        });
        bitmap::count(new)
    }

    /// Removes every key.
    pub fn clear(&mut self) {
        self.core.clear();
    }
}

impl<C: Insert, K: KeyFor<C::Hasher>> Extend<K> for Filter<C> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        for_each_run_of(keys.into_iter(), self.core.hasher(), |_, hashes| {
            self.core.insert(hashes, None)
        });
    }
}
