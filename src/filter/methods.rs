//! The calls that native filters share, with their documentation. Each forwards to `self.core`.

/// The probes that can refuse a key.
macro_rules! try_probe_calls {
    () => {
        /// [`contains`](Self::contains) that refuses a key which the filter's
        /// [`KeyType`](crate::KeyType) does not take, where `contains` answers `true`.
        ///
        /// # Errors
        /// The message names both types, and the way out.
        #[inline(always)]
        pub fn try_contains<K: $crate::Key + ?Sized>(&self, key: &K) -> $crate::Result<bool> {
            self.core.try_contains(key)
        }

        /// [`contains_batch_into`](Self::contains_batch_into) that refuses such keys.
        ///
        /// # Errors
        /// As [`try_contains`](Self::try_contains).
        #[track_caller]
        pub fn try_contains_batch_into<K: $crate::Key>(
            &self,
            keys: &[K],
            bitmap: &mut [u64],
        ) -> $crate::Result<usize> {
            $crate::filter::keys::check(self.core.rules(), keys)?;
            Ok(self.contains_batch_into(keys, bitmap))
        }
    };
}

/// The inserts that native filters add to the common ones. `$unshare` makes the blocks writable.
macro_rules! more_insert_calls {
    ($unshare:expr) => {
        /// [`insert`](Self::insert) that fails where `insert` would go on with a higher rate, or
        /// with keys of the wrong type.
        ///
        /// # Errors
        /// If the filter's [`KeyType`](crate::KeyType) does not take the key, memory runs out, or a
        /// growing filter cannot add a stage. The key is then not in the filter.
        #[inline(always)]
        pub fn try_insert<K: $crate::Key + ?Sized>(&mut self, key: &K) -> $crate::Result<bool> {
            self.core.try_insert(key, $unshare)
        }

        /// [`insert_batch`](Self::insert_batch) that can fail.
        ///
        /// # Errors
        /// As [`try_insert`](Self::try_insert). After a key of the wrong type, nothing has changed.
        /// If the filter could not grow, it has the keys before that point.
        pub fn try_insert_batch<K: $crate::Key>(&mut self, keys: &[K]) -> $crate::Result<()> {
            $crate::filter::keys::check(self.core.rules(), keys)?;
            $unshare(&mut self.core)?;
            self.core.put_keys(keys, None, $crate::filter::growth::WhenFull::Refuse)
        }

        /// [`insert_batch`](Self::insert_batch) on rayon's current pool, with the same bits as a
        /// result. A batch too short to gain stays on this thread. A growing, window or counting
        /// filter only hashes in parallel.
        ///
        /// Scratch is at most 32 MiB, or just over 3 MiB a thread if that is more. If it cannot be had, the
        /// keys go in on this thread.
        #[cfg(feature = "rayon")]
        pub fn par_insert_batch<K: $crate::Key + Sync>(&mut self, keys: &[K]) {
            self.core.par_insert_batch(keys);
        }

        /// Adds the keys of a parallel iterator. The threads make and hash keys, and take turns to
        /// insert them, so for a slice [`par_insert_batch`](Self::par_insert_batch) is faster. They
        /// go in in no set order, so a window by count may keep any of them as its latest.
        #[cfg(feature = "rayon")]
        pub fn par_extend<K: $crate::Key + Send>(
            &mut self,
            keys: impl rayon::iter::IntoParallelIterator<Item = K>,
        ) {
            self.core.par_extend(keys.into_par_iter());
        }
    };
}

macro_rules! insert_traits {
    ($filter:ty, $unshare:expr) => {
        impl<K: $crate::Key> Extend<K> for $filter {
            fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
                self.core.extend(keys.into_iter());
            }
        }

        #[cfg(feature = "rayon")]
        impl<K: $crate::Key + Send> rayon::iter::ParallelExtend<K> for $filter {
            fn par_extend<I: rayon::iter::IntoParallelIterator<Item = K>>(&mut self, keys: I) {
                self.core.par_extend(keys.into_par_iter());
            }
        }

        impl $crate::Insert for $filter {
            #[inline]
            fn key_rules(&self) -> $crate::KeyRules {
                self.core.rules()
            }

            #[inline]
            fn insert_hashes(
                &mut self,
                hashes: &[$crate::KeyHash],
                kinds: $crate::Kinds,
                new: Option<&mut [u64]>,
            ) -> $crate::Result<()> {
                let new = new.map(|new| $crate::bitmap::checked(new, hashes.len()));
                let when_full = $crate::filter::growth::WhenFull::Refuse;
                $unshare(&mut self.core)?;
                self.core.put(bytemuck::cast_slice(hashes), kinds, new, when_full)
            }

            #[cfg(feature = "rayon")]
            #[inline]
            fn par_insert_hashes(
                &mut self,
                hashes: &[$crate::KeyHash],
                kinds: $crate::Kinds,
            ) -> $crate::Result<()> {
                $unshare(&mut self.core)?;
                self.core.par_put(bytemuck::cast_slice(hashes), kinds)
            }

            #[inline]
            fn counts_repeats(&self) -> bool {
                self.core.forgets()
            }
        }
    };
}

macro_rules! inspect_calls {
    () => {
        /// Says whether it holds no key.
        #[inline]
        pub fn is_empty(&self) -> bool {
            self.core.is_empty()
        }

        /// The distinct keys that it is sized for. A growing filter counts its stages so far.
        #[inline]
        pub fn capacity(&self) -> usize {
            self.plans().fold(0, |sum, plan| sum.saturating_add(plan.capacity()))
        }

        /// The false-positive rate that it is sized for.
        #[inline]
        pub fn rate(&self) -> f64 {
            self.core.rate()
        }

        /// The false-positive rate that its bits give now. This reads the whole filter.
        #[inline]
        pub fn current_rate(&self) -> f64 {
            self.core.current_rate()
        }

        /// The number of distinct keys that its bits suggest: infinite once all are set, and too
        /// high after an intersection. A window counts a key once for each period that had it. This
        /// reads the whole filter.
        #[inline]
        pub fn estimated_keys(&self) -> f64 {
            let keys = |(plan, fill)| $crate::sizing::model::keys_at_fill(&plan, fill);
            self.core.fills().map(keys).sum()
        }

        /// The share of its bits that are set. This reads the whole filter.
        #[inline]
        pub fn fill(&self) -> f64 {
            let bytes = |(plan, fill): ($crate::Plan, f64)| plan.size_in_bytes() as f64 * fill;
            let all: u64 = self.plans().map(|plan| plan.size_in_bytes()).sum();
            self.core.fills().map(bytes).sum::<f64>() / all as f64
        }

        /// Says whether it holds too many keys for its [`rate`](Self::rate). That goes by
        /// [`estimated_keys`](Self::estimated_keys), less a margin for that estimate's error, so a
        /// filter within its capacity is not overfull.
        #[inline]
        pub fn is_overfull(&self) -> bool {
            self.exceeds_rate(self.rate())
        }

        /// [`is_overfull`](Self::is_overfull) for another rate.
        #[inline]
        pub fn exceeds_rate(&self, rate: f64) -> bool {
            if self.core.window().is_some() {
                return $crate::sizing::load::window_exceeds(self.core.fills(), rate);
            }
            $crate::sizing::load::exceeds(self.core.fills(), self.rate(), rate)
        }

        /// About how many more distinct keys it takes before it [is overfull](Self::is_overfull):
        /// `usize::MAX` if it grows, or is a window by count. A window by time gives the room in
        /// this period. This reads the whole filter.
        #[inline]
        pub fn room(&self) -> usize {
            let makes_room = self.core.growth().is_some()
                || self.core.window().is_some_and(|window| window.periods().is_none());
            let fixed = (!makes_room).then(|| self.core.fills().next()).flatten();
            fixed.map_or(usize::MAX, |(plan, fill)| $crate::sizing::load::room(&plan, fill))
        }

        /// The hash under which it holds a key, so that a key that is probed in many like filters
        /// is hashed once.
        ///
        /// # Errors
        /// If the filter's key type does not take the key, or the filter may hold it under more
        /// than one hash, as one with a key type and unknown kinds may. Pass the key itself then.
        #[inline]
        pub fn hash<K: $crate::Key + ?Sized>(&self, key: &K) -> $crate::Result<$crate::KeyHash> {
            $crate::filter::keys::detached_hash(self.core.rules(), key)
                .map($crate::KeyHash::from_raw)
        }

        /// Its declared type.
        #[inline]
        pub fn key_type(&self) -> Option<$crate::KeyType> {
            self.core.rules().key_type()
        }

        /// The kinds of key that it has been given.
        #[inline]
        pub fn kinds(&self) -> $crate::Kinds {
            self.core.rules().kinds()
        }

        /// What it does to text before hashing.
        #[inline]
        pub fn text_rule(&self) -> $crate::TextRule {
            self.core.rules().text_rule()
        }

        /// Its text rule, declared type and kinds together, for code that hashes keys itself.
        #[inline]
        pub fn key_rules(&self) -> $crate::KeyRules {
            self.core.rules()
        }

        /// Where a key's bits lie.
        #[inline]
        pub fn layout(&self) -> $crate::Layout {
            self.core.plan().layout()
        }

        /// Says whether it adds stages as keys come.
        #[inline]
        pub fn is_growing(&self) -> bool {
            self.core.growth().is_some()
        }

        /// The parameters of each stage. Only a growing filter has more than one.
        #[inline]
        pub fn plans(&self) -> impl ExactSizeIterator<Item = $crate::Plan> {
            self.core.plans()
        }

        /// The caller's bytes that are stored with it.
        #[inline]
        pub fn metadata(&self) -> &[u8] {
            &self.core.metadata
        }

        /// Replaces the caller's bytes that are stored with it.
        ///
        /// # Errors
        /// If there are more than 65,535.
        #[inline]
        pub fn set_metadata(&mut self, metadata: &[u8]) -> $crate::Result<()> {
            $crate::filter::methods::checked_metadata(metadata).map(|it| self.core.metadata = it)
        }

        /// A 128-bit digest of all that it stores. It is not cryptographic. This reads the whole
        /// filter, where [`stored_digest`](crate::stored_digest) reads it off stored bytes at once.
        #[inline]
        pub fn digest(&self) -> u128 {
            self.core.digest()
        }

        $crate::calls::backend_calls!();
    };
}

/// What tells the filters that forget from the others.
macro_rules! kind_calls {
    () => {
        /// Says whether it keeps only its latest keys, as a [`WindowFilter`](crate::WindowFilter) does.
        #[inline]
        pub fn is_window(&self) -> bool {
            self.core.window().is_some()
        }

        /// The periods of a window by time.
        #[inline]
        pub fn periods(&self) -> Option<usize> {
            self.core.window()?.periods()
        }

        /// Says whether it counts its keys, as a [`CountingFilter`](crate::CountingFilter) does.
        #[inline]
        pub fn is_counting(&self) -> bool {
            self.core.counts().is_some()
        }
    };
}

pub(super) fn checked_metadata(metadata: &[u8]) -> crate::Result<alloc::vec::Vec<u8>> {
    match metadata.len() {
        ..=0xffff => Ok(metadata.to_vec()),
        len => Err(crate::Error::parameter(format_args!(
            "metadata takes {len} bytes, but may take 0 to 65535"
        ))),
    }
}

macro_rules! fixed_calls {
    () => {
        /// The filter's parameters.
        #[inline]
        pub fn plan(&self) -> $crate::Plan {
            self.core.plan()
        }

        /// The bits alone, with no header or checksum. Keep the [`plan`](Self::plan) with them, and
        /// read them with [`BloomView::from_blocks_unverified`](crate::BloomView::from_blocks_unverified).
        #[inline]
        pub fn blocks(&self) -> &[u8] {
            &self.core.first.memory
        }
    };
}

macro_rules! probe_traits {
    ($filter:ty, $name:expr) => {
        impl $crate::Probe for $filter {
            #[inline]
            fn key_rules(&self) -> $crate::KeyRules {
                self.core.rules()
            }

            #[inline]
            fn contains_hashes(&self, hashes: &[$crate::KeyHash], found: &mut [u64]) -> usize {
                self.contains_batch_into(hashes, found)
            }
        }

        impl core::fmt::Debug for $filter {
            #[inline]
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                let mut shown = f.debug_struct($name);
                self.key_type().inspect(|key_type| _ = shown.field("key_type", key_type));
                shown
                    .field("layout", &self.layout())
                    .field("capacity", &self.capacity())
                    .field("rate", &self.rate())
                    .field("bytes", &self.size_in_bytes())
                    .finish_non_exhaustive()
            }
        }
    };
}

pub(super) use {
    fixed_calls, insert_traits, inspect_calls, kind_calls, more_insert_calls, probe_traits,
    try_probe_calls,
};
