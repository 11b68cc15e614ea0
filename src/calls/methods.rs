//! The shared methods, with their documentation. `$key` says which types `K` are keys, and `$one`
//! names the core's single call.

macro_rules! insert_calls {
    (where $($key:tt)+) => {
        $crate::calls::insert_calls!(by insert where $($key)+);
    };
    (by $one:ident where $($key:tt)+) => {
        /// Adds a key, and says whether it was new: `true` is certain, and `false` is wrong as
        /// often as [`contains`](Self::contains) is.
        #[inline(always)]
        pub fn insert<K>(&mut self, key: &K) -> bool
        where
            K: ?Sized,
            $($key)+
        {
            self.core.$one(key)
        }

        /// Adds every key, several times faster than one at a time. For an iterator, `extend` is
        /// batched too.
        #[inline]
        pub fn insert_batch<K>(&mut self, keys: &[K])
        where
            $($key)+
        {
            self.core.insert_batch(keys, None);
        }

        /// Adds every key, marks the new ones in a [bitmap](crate::bitmap), and returns how many
        /// were new. A repeat within the batch is not new.
        ///
        /// # Panics
        /// If `new` has fewer than `keys.len().div_ceil(64)` words.
        #[track_caller]
        pub fn insert_batch_into<K>(&mut self, keys: &[K], new: &mut [u64]) -> usize
        where
            $($key)+
        {
            let new = $crate::bitmap::checked(new, keys.len());
            self.core.insert_batch(keys, Some(new));
            $crate::bitmap::count(new)
        }

        /// Removes every key.
        #[inline]
        pub fn clear(&mut self) {
            self.core.clear();
        }
    };
}

/// With `<K>`, the type of key chooses the kernel, so `core.probe` is told it.
macro_rules! probe_calls {
    ($(<$chooser:ident>)? where $($key:tt)+) => {
        $crate::calls::probe_calls!(by contains $(<$chooser>)? where $($key)+);
    };
    (by $one:ident $(<$chooser:ident>)? where $($key:tt)+) => {
        /// Says whether the key may have been inserted. `false` is certain.
        #[inline(always)]
        pub fn contains<K>(&self, key: &K) -> bool
        where
            K: ?Sized,
            $($key)+
        {
            self.core.$one(key)
        }

        /// Probes every key into a new vector, several times faster than one at a time.
        pub fn contains_batch<K>(&self, keys: &[K]) -> alloc::vec::Vec<bool>
        where
            $($key)+
        {
            let mut found = alloc::vec![false; keys.len()];
            self.contains_batch_into_bools(keys, &mut found);
            found
        }

        /// Probes every key into a [bitmap](crate::bitmap), and returns the number of hits. This
        /// is the fastest probe.
        ///
        /// # Panics
        /// If `bitmap` has fewer than `keys.len().div_ceil(64)` words. Later words are left alone.
        #[inline]
        #[track_caller]
        pub fn contains_batch_into<K>(&self, keys: &[K], bitmap: &mut [u64]) -> usize
        where
            $($key)+
        {
            self.core.contains_batch(keys, $crate::bitmap::checked(bitmap, keys.len()))
        }

        /// Probes every key into a `bool`, and returns the number of hits.
        ///
        /// # Panics
        /// If `found` is shorter than `keys`.
        #[track_caller]
        pub fn contains_batch_into_bools<K>(&self, keys: &[K], found: &mut [bool]) -> usize
        where
            $($key)+
        {
            $crate::calls::answers::bools(keys, found, |keys, bitmap| {
                self.contains_batch_into(keys, bitmap)
            })
        }

        /// Yields each key's answer, reading 256 keys ahead.
        pub fn contains_iter<K>(
            &self,
            keys: impl IntoIterator<Item = K>,
        ) -> impl Iterator<Item = bool>
        where
            $($key)+
        {
            let prepare = self.core.preparer();
            let keys = keys.into_iter().map(move |key| prepare(&key));
            $crate::calls::answers::each(keys, |hashes, found| self.core.probe$(::<$chooser>)?(hashes, found))
        }

        /// [`contains_batch_into`](Self::contains_batch_into) for an iterator.
        ///
        /// # Panics
        /// If the keys outnumber the bits of `bitmap`.
        pub fn contains_iter_into<K>(
            &self,
            keys: impl IntoIterator<Item = K>,
            bitmap: &mut [u64],
        ) -> usize
        where
            $($key)+
        {
            let prepare = self.core.preparer();
            let keys = keys.into_iter().map(move |key| prepare(&key));
            $crate::calls::answers::bitmap_of(keys, bitmap, |hashes, found| {
                self.core.probe$(::<$chooser>)?(hashes, found)
            })
        }

        /// Writes the indices of the hits, in order, to the start of `selection`, and returns how
        /// many there are.
        ///
        /// # Panics
        /// If `selection` is shorter than `keys`, or an index does not fit a `u32`.
        #[track_caller]
        pub fn select_into<K>(&self, keys: &[K], selection: &mut [u32]) -> usize
        where
            $($key)+
        {
            $crate::calls::answers::select(keys, selection, |keys, bitmap| {
                self.contains_batch_into(keys, bitmap)
            })
        }

        /// Probes only the keys that `selection` indexes. Moves the hits' indices to its start, in
        /// order, and returns how many there are.
        ///
        /// # Panics
        /// If an index is outside `keys`.
        pub fn refine_selection<K>(&self, keys: &[K], selection: &mut [u32]) -> usize
        where
            $($key)+
        {
            let prepare = self.core.preparer();
            let prepare = move |row: usize| prepare(&keys[row]);
            $crate::calls::answers::refine(selection, prepare, |hashes, found| {
                self.core.probe$(::<$chooser>)?(hashes, found)
            })
        }

        /// [`contains_batch_into`](Self::contains_batch_into) on rayon's current pool. A batch too
        /// short to gain stays on this thread.
        #[cfg(feature = "rayon")]
        pub fn par_contains_batch_into<K>(&self, keys: &[K], bitmap: &mut [u64]) -> usize
        where
            K: Sync,
            $($key)+
        {
            $crate::calls::answers::in_parallel::<64, _, _>(keys, bitmap, |keys, bitmap| {
                self.contains_batch_into(keys, bitmap)
            })
        }

        /// [`contains_batch_into_bools`](Self::contains_batch_into_bools) on rayon's current pool.
        #[cfg(feature = "rayon")]
        pub fn par_contains_batch_into_bools<K>(&self, keys: &[K], found: &mut [bool]) -> usize
        where
            K: Sync,
            $($key)+
        {
            $crate::calls::answers::in_parallel::<1, _, _>(keys, found, |keys, found| {
                self.contains_batch_into_bools(keys, found)
            })
        }
    };
}

macro_rules! backend_calls {
    () => {
        /// The bytes that hold the filter's bits.
        #[inline]
        pub fn size_in_bytes(&self) -> usize {
            self.core.size_in_bytes()
        }

        /// The instruction set that this filter's calls run on.
        #[inline]
        pub fn backend(&self) -> $crate::Backend {
            self.core.cpu().backend()
        }

        /// Forces a back end, to compare or test it.
        ///
        /// # Errors
        /// If this CPU cannot run it.
        #[inline]
        pub fn set_backend(&mut self, backend: $crate::Backend) -> $crate::Result<()> {
            $crate::simd::Cpu::new(backend).map(|cpu| self.core.set_cpu(cpu))
        }
    };
}

/// `core.store(sink)` hands over the stored bytes in order, and stops at the sink's first error.
macro_rules! write_calls {
    () => {
        /// Writes the filter to a file, atomically and durably: after a crash or a full disk, the
        /// path holds the whole old file or the whole new one. [`PendingFile`](crate::PendingFile)
        /// gives the details.
        ///
        /// # Errors
        /// If writing fails, or the path names something other than a regular file.
        #[cfg(feature = "std")]
        pub fn save(&self, path: impl AsRef<std::path::Path>) -> $crate::Result<()> {
            $crate::PendingFile::create(path)?.commit_with(|file| self.write_to(file))
        }

        /// [`save`](Self::save) that fails if the file exists.
        #[cfg(feature = "std")]
        pub fn save_new(&self, path: impl AsRef<std::path::Path>) -> $crate::Result<()> {
            $crate::PendingFile::create_new(path)?.commit_with(|file| self.write_to(file))
        }

        /// The filter in its stored format.
        #[inline]
        pub fn to_bytes(&self) -> alloc::vec::Vec<u8> {
            let mut bytes = alloc::vec::Vec::with_capacity(self.stored_len());
            let Ok(()) = self.core.store::<core::convert::Infallible>(|part| {
                bytes.extend_from_slice(part);
                Ok(())
            });
            bytes
        }

        /// Writes [`to_bytes`](Self::to_bytes) to a stream, without building them in memory, and
        /// flushes.
        ///
        /// # Errors
        /// If writing fails.
        #[cfg(feature = "std")]
        pub fn write_to(&self, mut writer: impl std::io::Write) -> $crate::Result<()> {
            self.core.store(|part| writer.write_all(part))?;
            Ok(writer.flush()?)
        }

        /// The length of [`to_bytes`](Self::to_bytes).
        #[inline]
        pub fn stored_len(&self) -> usize {
            self.core.stored_len()
        }
    };
}

pub(crate) use {backend_calls, insert_calls, probe_calls, write_calls};
