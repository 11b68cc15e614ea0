//! The calls of the filters that forget, which [`AnyFilter`] has too.

use super::builder::Builder;
use super::owned::{AnyFilter, BloomFilter, CountingFilter, WindowFilter};
use crate::bitmap;
use crate::error::Result;
use crate::hashed::Remove;
use crate::key::{Key, KeyHash};

macro_rules! window_calls {
    ($($filter:ty),+) => {$(
        impl $filter {
            /// Ends a period of a window by time. A key is kept through as many calls as the window
            /// has [`periods`](Self::periods), and is gone at the next.
            ///
            /// # Errors
            /// If it is not a window by time, or shared blocks cannot be copied. A window by count
            /// refuses, since it would no longer find its last keys.
            #[inline]
            pub fn advance(&mut self) -> Result<()> {
                self.core.advance()
            }

            /// Forgets now what the next insert would, and says how many inserts can follow before
            /// more is forgotten: at least 1, and `usize::MAX` unless it is a window by count. It
            /// serves a caller who probes keys now and inserts them later, and needs the answers
            /// that the inserts would give.
            ///
            /// # Errors
            /// If shared blocks cannot be copied.
            #[inline]
            pub fn expire(&mut self) -> Result<usize> {
                self.core.expire()
            }
        }

        impl Builder<$filter> {
            /// Makes it a window by time, whose keys expire only by `advance`. The capacity is that
            /// of this many periods together. There may be 1 to 1,023, and a probe reads a cache
            /// line for each, and one more.
            pub fn periods(mut self, periods: usize) -> Self {
                self.periods = Some(periods);
                self
            }
        }
    )+};
}
window_calls!(WindowFilter, AnyFilter);

impl CountingFilter {
    /// Undoes one insert of a key. `false` means that it is certainly absent, and nothing changed.
    ///
    /// **Remove only keys that you inserted**, in the form that you inserted them. Any other key
    /// may be a false positive, and removing one of those can lose other keys.
    #[inline]
    pub fn remove<K: Key + ?Sized>(&mut self, key: &K) -> bool {
        self.core.remove(key)
    }

    /// [`remove`](Self::remove)s each key in turn, faster than one at a time, and returns how many
    /// were removed. A false positive among them can lose other keys.
    #[inline]
    pub fn remove_batch<K: Key>(&mut self, keys: &[K]) -> usize {
        self.core.remove_batch_unmarked(keys)
    }

    /// [`remove_batch`](Self::remove_batch) that marks the removed keys in a [bitmap].
    ///
    /// # Panics
    /// If `removed` has fewer than `keys.len().div_ceil(64)` words.
    #[track_caller]
    pub fn remove_batch_into<K: Key>(&mut self, keys: &[K], removed: &mut [u64]) -> usize {
        self.core.remove_batch(keys, bitmap::checked(removed, keys.len()))
    }
}

macro_rules! counting_calls {
    ($($filter:ty => $live:ident),+) => {$(
        impl $filter {
            /// [`CountingFilter::remove`] that can fail. Removing a false positive can lose other keys.
            ///
            /// # Errors
            /// If it is not a counting filter, its [`KeyType`](crate::KeyType) does not take the
            /// key, or shared blocks cannot be copied. Nothing has then changed.
            #[inline]
            pub fn try_remove<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool> {
                self.core.prepare_removal()?;
                self.core.rules().removal_hash(key).map(|hash| self.core.remove_one(hash))
            }

            /// [`CountingFilter::remove_batch_into`] that can fail. Removing a false positive can
            /// lose other keys.
            ///
            /// # Errors
            /// As [`try_remove`](Self::try_remove). No key has then been removed.
            #[track_caller]
            pub fn try_remove_batch_into<K: Key>(
                &mut self,
                keys: &[K],
                removed: &mut [u64],
            ) -> Result<usize> {
                self.core.prepare_removal()?;
                self.core.check_removals(keys)?;
                Ok(self.core.remove_batch(keys, bitmap::checked(removed, keys.len())))
            }

            /// An ordinary filter of the keys that a counting filter holds now, for shipping. It has
            /// the bits that inserting just those keys would have set.
            ///
            /// # Errors
            /// If it is not a counting filter, or memory runs out.
            #[inline]
            pub fn live_filter(&self) -> Result<$live> {
                self.core.live_filter().map(|core| $live { core })
            }
        }

        impl Remove for $filter {
            #[inline]
            fn remove_hashes(&mut self, hashes: &[KeyHash], removed: &mut [u64]) -> Result<usize> {
                let removed = bitmap::checked(removed, hashes.len());
                self.core.prepare_removal()?;
                self.core.remove_hashes(bytemuck::cast_slice(hashes), removed);
                Ok(bitmap::count(removed))
            }
        }
    )+};
}
counting_calls!(CountingFilter => BloomFilter, AnyFilter => AnyFilter);

impl Builder<AnyFilter> {
    /// Makes it keep only its latest keys, as a [`WindowFilter`] does.
    pub fn window(mut self, is_window: bool) -> Self {
        self.is_window = is_window;
        self
    }

    /// Makes it count its keys, as a [`CountingFilter`] does.
    pub fn counting(mut self, counts: bool) -> Self {
        self.counts = counts;
        self
    }
}
