//! The calls of the filters that own their blocks, in the order of their pages.

macro_rules! owned_calls {
    () => {
        owned_calls!(insert, contains);
    };
    ($insert:ident, $contains:ident) => {
        /// An empty filter whose false-positive rate stays at or under `rate` up to `capacity`
        /// distinct keys.
        ///
        /// # Errors
        /// If `rate` is not between 0 and 1, no filter can reach it, or memory runs out.
        #[inline]
        pub fn new(capacity: usize, rate: f64) -> Result<Self> {
            Self::builder().capacity(capacity).rate(rate).build()
        }

        /// Starts a [`Builder`], for more choices than [`new`](Self::new) has.
        #[inline]
        pub fn builder() -> Builder<Self> {
            Builder::new(Maker { holds: &Self::HOLDS, wrap: Self::wrap, core: |filter| &mut filter.core })
        }

        insert_calls!(by $insert where K: Key);
        probe_calls!(by $contains where K: Key);

        /// Takes keys one at a time at the speed of a batch, and gives no answers.
        #[inline]
        pub fn inserter(&mut self) -> Inserter<'_> {
            Inserter::new(&mut self.core)
        }

        more_insert_calls!(Stored::unshare);
        try_probe_calls!();
        write_calls!();

        /// Reads a file that [`save`](Self::save) wrote, and verifies every byte.
        ///
        /// # Errors
        /// As [`from_bytes`](Self::from_bytes), or if reading fails. The message names the file.
        #[cfg(feature = "std")]
        pub fn load(path: impl AsRef<std::path::Path>) -> Result<Self> {
            Stored::loading(path.as_ref(), &Self::HOLDS).map(Self::wrap)
        }

        #[cfg(feature = "std")]
        $crate::file::edit_calls!();

        /// Copies what [`to_bytes`](Self::to_bytes) wrote, and verifies every byte.
        ///
        /// # Errors
        /// If the bytes are damaged, cut short or followed by more, or hold a kind of filter that
        /// this type cannot.
        #[inline]
        pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
            Stored::copying(bytes, &Self::HOLDS, Verify::All).map(Self::wrap)
        }

        /// [`from_bytes`](Self::from_bytes) that verifies only the header and the length. Damaged
        /// blocks lose keys, but are memory safe.
        #[inline]
        pub fn from_bytes_unverified(bytes: &[u8]) -> Result<Self> {
            Stored::copying(bytes, &Self::HOLDS, Verify::Header).map(Self::wrap)
        }

        /// [`from_bytes`](Self::from_bytes) that keeps the buffer and copies nothing. Clones share
        /// it, and the first write makes a private copy.
        pub fn from_buffer(buffer: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
            Stored::sharing(&Memory::sharing(buffer), &Self::HOLDS, Verify::All).map(Self::wrap)
        }

        /// Reads one filter from a stream, verifies it, and leaves what follows unread.
        ///
        /// Memory grows with the bytes that arrive, never on the header's word, and peaks at 1.5
        /// times the filter. [`load`](Self::load) needs only the filter's own size.
        ///
        /// # Errors
        /// As [`from_bytes`](Self::from_bytes), or if reading fails.
        #[cfg(feature = "std")]
        pub fn read_from(mut reader: impl std::io::Read) -> Result<Self> {
            Stored::reading(&mut reader, None, &Self::HOLDS).map(Self::wrap)
        }

        /// Maps a file read-only, so that processes share its pages, and verifies every byte. The
        /// first write makes a private copy, and never changes the file.
        ///
        /// # Safety
        /// Nothing may change or truncate the file while this filter or a clone lives.
        /// [`save`](Self::save) never does: it puts a new file at the path. Windows may refuse that
        /// while the old one is mapped.
        ///
        /// # Errors
        /// As [`load`](Self::load).
        #[cfg(feature = "mmap")]
        #[allow(unsafe_code)]
        pub unsafe fn map(path: impl AsRef<std::path::Path>) -> Result<Self> {
            // SAFETY: the caller's promise is the same as ours.
            unsafe { Stored::mapping(path.as_ref(), &Self::HOLDS, Verify::All) }.map(Self::wrap)
        }

        /// [`map`](Self::map) that verifies only the header and the length, and so opens at once.
        /// Damaged blocks lose keys.
        ///
        /// # Safety
        /// As [`map`](Self::map).
        #[cfg(feature = "mmap")]
        #[allow(unsafe_code)]
        pub unsafe fn map_unverified(path: impl AsRef<std::path::Path>) -> Result<Self> {
            // SAFETY: the caller's promise is the same as ours.
            unsafe { Stored::mapping(path.as_ref(), &Self::HOLDS, Verify::Header) }.map(Self::wrap)
        }

        /// An empty filter with the same parameters, for a shard or a worker. A union of this one
        /// into it always succeeds. It has no metadata.
        ///
        /// # Errors
        /// If memory runs out.
        #[inline]
        pub fn empty_like(&self) -> Result<Self> {
            self.core.empty_like().map(Self::wrap)
        }

        /// Adds every key of `other`, which may be a view. This filter never shrinks, and keeps its
        /// target rate and its metadata.
        ///
        /// | `other` is | it is |
        /// |---|---|
        /// | of the same fixed size | merged |
        /// | a multiple of that size | folded in, unless that would pass the target |
        /// | smaller | refused, unless it is empty |
        /// | growing, as this one is | merged, unless its stages would pass the target |
        /// | a window of this one's shape | merged, and each key keeps its age |
        /// | counting, as this one is | added to the counts, if it has the same size and key type |
        /// | counting, where this one is fixed | taken as a fixed filter of its live keys |
        ///
        /// # Errors
        /// In those cases, or if the filters differ in layout, k, seed, text rule or key type. This
        /// filter is then unchanged. Parts that start from [`empty_like`](Self::empty_like) of one
        /// fixed filter always merge.
        pub fn union_with(&mut self, other: &impl AsView) -> Result<()> {
            self.core.union_with(&other.as_view().core)
        }

        /// Keeps the bits that `other` has too, and so every key that both hold.
        ///
        /// # Errors
        /// If the filters differ in size or as [`union_with`](Self::union_with) says, or this one
        /// grows, is a window or counts.
        pub fn intersect_with(&mut self, other: &impl AsView) -> Result<()> {
            self.core.intersect_with(&other.as_view().core)
        }

        /// Shrinks the filter as far as leaves its current rate at or under `rate`, and loses no
        /// key. Says whether it shrank, in which case its capacity and rate follow.
        ///
        /// # Errors
        /// If `rate` is not between 0 and 1, the filter grows, is a window or counts, or the smaller
        /// copy cannot be allocated.
        #[inline]
        pub fn fold_to_rate(&mut self, rate: f64) -> Result<bool> {
            self.core.fold_to_rate(rate)
        }

        inspect_calls!();
        kind_calls!();

        /// `clone` that fails, where `clone` would abort.
        ///
        /// # Errors
        /// If memory runs out.
        #[inline]
        pub fn try_clone(&self) -> Result<Self> {
            self.core.with_memory(Memory::try_clone).map(Self::wrap)
        }

        /// Copies now any blocks that it shares with a buffer or a mapped file, so that no later
        /// write has to.
        ///
        /// # Errors
        /// If memory runs out.
        #[inline]
        pub fn unshare(&mut self) -> Result<()> {
            self.core.unshare()?;
            self.core.stages_mut().try_for_each(|stage| stage.memory.unshare())
        }

        /// Converts it without copying.
        #[inline]
        pub fn into_any(self) -> AnyFilter {
            AnyFilter { core: self.core }
        }
    };
}

macro_rules! owned_traits {
    ($filter:ident, $holds:expr) => {
        stored_traits!($filter, stringify!($filter));
        insert_traits!($filter, Stored::unshare);

        impl $filter {
            const HOLDS: Holds = Holds { name: stringify!($filter), ..$holds };

            #[inline]
            fn wrap(core: Stored<Memory>) -> Self {
                Self { core }
            }
        }

        /// The bytes are verified.
        #[cfg(feature = "serde")]
        impl<'de> serde::Deserialize<'de> for $filter {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                // Owned, since some formats cap the bytes that they will lend.
                let bytes: serde_bytes::ByteBuf = serde::Deserialize::deserialize(deserializer)?;
                Self::from_bytes(&bytes).map_err(serde::de::Error::custom)
            }
        }
    };
}

pub(super) use {owned_calls, owned_traits};
