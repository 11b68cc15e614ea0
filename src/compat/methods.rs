//! The methods that only outside filters have, written once with their documentation. Each macro
//! forwards to a `core` field, as those of `crate::calls` do.

macro_rules! estimate_calls {
    () => {
        /// The false-positive rate that its bits give now, which Guava and Spark call
        /// `expectedFpp`. This reads the whole filter.
        pub fn current_rate(&self) -> f64 {
            self.core.current_rate()
        }

        /// The number of distinct keys that its bits suggest: infinite if it matches every key.
        /// Rounded, it is Guava's `approximateElementCount`. This reads the whole filter.
        pub fn estimated_keys(&self) -> f64 {
            self.core.estimated_keys()
        }

        /// The share of its bits that are set, or 1 if it has none. This reads the whole filter.
        pub fn fill(&self) -> f64 {
            self.core.fill()
        }

        /// The number of bits that are set. This reads the whole filter.
        pub fn count_ones(&self) -> u64 {
            self.core.count_ones()
        }

        /// The bits that each key sets.
        pub fn k(&self) -> u32 {
            self.core.k()
        }
    };
}

/// What an owned filter and its view both have, but for their probes.
macro_rules! inspect_calls {
    () => {
        $crate::calls::write_calls!();
        $crate::compat::methods::estimate_calls!();

        /// The filter's parameters.
        pub fn shape(&self) -> Shape {
            self.core.shape
        }

        /// The bits alone, in the order that the format stores them.
        pub fn bitset(&self) -> &[u8] {
            &self.core.bits
        }

        $crate::calls::backend_calls!();
    };
}

/// An owned filter's calls. `$view` is its view, with the lifetime `'v`.
macro_rules! filter_calls {
    ($view:ty where $($key:tt)+) => {
        $crate::calls::insert_calls!(where $($key)+);
        $crate::calls::probe_calls!(<K> where $($key)+);

        /// An empty filter with exactly these parameters.
        ///
        /// # Errors
        /// If a parameter is outside the format's range, or the bits cannot be allocated.
        pub fn with_shape(shape: Shape) -> Result<Self> {
            Foreign::with_shape(shape).map(|core| Self { core })
        }

        /// Copies one stored filter. The format has no checksum, so damaged bits go unnoticed.
        ///
        /// # Errors
        /// If the header is not valid, or `bytes` is not of the length that it calls for.
        pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
            Foreign::copy_from(bytes).map(|core| Self { core })
        }

        /// [`from_bytes`](Self::from_bytes) that keeps the buffer, and copies only at the first
        /// write.
        pub fn from_buffer(buffer: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
            Foreign::from_buffer(Memory::sharing(buffer)).map(|core| Self { core })
        }

        /// Reads a file that holds one filter and nothing else.
        ///
        /// # Errors
        /// As [`from_bytes`](Self::from_bytes), or if reading fails. The message names the file.
        #[cfg(feature = "std")]
        pub fn load(path: impl AsRef<std::path::Path>) -> Result<Self> {
            Foreign::load(path.as_ref()).map(|core| Self { core })
        }

        /// Reads one filter from a stream, and leaves what follows unread.
        ///
        /// Memory grows with the bytes that arrive, never on the header's word, and they are then
        /// copied once. [`load`](Self::load) needs only the filter's own size.
        ///
        /// # Errors
        /// If the header is not valid, the stream ends early, or reading fails.
        #[cfg(feature = "std")]
        pub fn read_from(reader: impl std::io::Read) -> Result<Self> {
            Foreign::read_from(reader).map(|core| Self { core })
        }

        /// Adds every key of `other`, which is a reference to a filter or to a view.
        ///
        /// # Errors
        /// If the filters differ in size or in how they hash. This filter is then unchanged.
        /// Only [Parquet's](crate::compat#unions) can differ in size.
        pub fn union_with<'v>(&mut self, other: impl Into<$view>) -> Result<()> {
            self.core.union_with(&other.into().core)
        }

        /// Keeps the bits that `other` has too, and so every key that both hold.
        ///
        /// # Errors
        /// If the filters differ in size or in how they hash. This filter is then unchanged.
        pub fn intersect_with<'v>(&mut self, other: impl Into<$view>) -> Result<()> {
            self.core.intersect_with(&other.into().core)
        }

        /// An empty filter with the same parameters, which merges with this one.
        ///
        /// # Errors
        /// If the bits cannot be allocated.
        pub fn empty_like(&self) -> Result<Self> {
            self.core.empty_like().map(|core| Self { core })
        }

        /// `clone` that returns an error if the bits cannot be allocated.
        pub fn try_clone(&self) -> Result<Self> {
            self.core.try_clone().map(|core| Self { core })
        }

        $crate::compat::methods::inspect_calls!();
    };
}

/// The calls of a view with the lifetime `'a`.
macro_rules! view_calls {
    (where $($key:tt)+) => {
        /// Borrows one stored filter, without copying. The bytes need not be aligned.
        ///
        /// # Errors
        /// If the header is not valid, or `bytes` is not of the length that it calls for.
        pub fn from_bytes(bytes: &'a [u8]) -> Result<Self> {
            Foreign::borrow_from(bytes).map(|core| Self { core })
        }

        $crate::calls::probe_calls!(<K> where $($key)+);
        $crate::compat::methods::inspect_calls!();
    };
}

/// `$retyped` is this type, for keys of type `U`.
#[cfg(any(feature = "parquet", feature = "guava", feature = "spark"))]
macro_rules! key_type_calls {
    ($view:ident, $retyped:ident $(<$life:lifetime>)?) => {
        /// Borrows the bits, to probe them with keys of type `U`.
        pub fn view<U: ?Sized>(&self) -> $view<'_, U> {
            $view { core: self.core.view() }
        }

        /// The same bits, for keys of type `U`.
        pub fn with_key_type<U: ?Sized>(self) -> $retyped<$($life,)? U> {
            $retyped { core: self.core.with_key_type() }
        }
    };
}

/// The standard traits of a filter or a view. `$view` has the lifetime `'v`.
macro_rules! standard_traits {
    ([$($generics:tt)*] $type:ty, $view:ty) => {
        impl<$($generics)*> Clone for $type {
            fn clone(&self) -> Self {
                Self { core: self.core.clone() }
            }
        }

        /// Filters are equal when they would be stored as the same bytes.
        impl<$($generics)*> PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                self.core == other.core
            }
        }

        impl<$($generics)*> Eq for $type {}

        impl<$($generics)*> core::fmt::Debug for $type {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(Shape::NAME).field("shape", &self.shape()).finish_non_exhaustive()
            }
        }

        impl<'v, $($generics)*> From<&'v $type> for $view {
            fn from(filter: &'v $type) -> Self {
                Self { core: filter.core.view() }
            }
        }
    };
    ([$($generics:tt)*] $type:ty, $view:ty where $($key:tt)+) => {
        $crate::compat::methods::standard_traits!([$($generics)*] $type, $view);

        impl<'v, $($generics)*> PartialEq<$view> for $type {
            fn eq(&self, other: &$view) -> bool {
                self.core == other.core
            }
        }

        impl<'v, $($generics)*> PartialEq<$type> for $view {
            fn eq(&self, other: &$type) -> bool {
                other == self
            }
        }

        impl<K, $($generics)*> Extend<K> for $type
        where
            $($key)+
        {
            fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
                self.core.extend(keys.into_iter());
            }
        }
    };
}

#[cfg(any(feature = "parquet", feature = "guava", feature = "spark"))]
pub(super) use key_type_calls;
pub(super) use {estimate_calls, filter_calls, inspect_calls, standard_traits, view_calls};
