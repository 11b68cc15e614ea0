//! Guava's `BloomFilter`, as `writeTo` and `readFrom` store it.

mod hash;
mod shape;

pub use hash::Utf16;
pub use shape::{Shape, Strategy};

use super::foreign::Foreign;
use super::format::{Format, Hashes};
use super::keys::TypedKey;
use super::methods::{filter_calls, key_type_calls, standard_traits, view_calls};
use crate::error::Result;
use crate::memory::Memory;
use hash::Guava;

/// Guava's Bloom filter. `T` stands for its funnel:
///
/// | `T` | `Funnels.` |
/// |---|---|
/// | `i64` | `longFunnel()` |
/// | `i32` | `integerFunnel()` |
/// | `str` | `stringFunnel(UTF_8)` |
/// | `[u8]` | `byteArrayFunnel()`, or a funnel of your own, given the bytes that it puts |
/// | [`Utf16`] | `unencodedCharsFunnel()` |
///
/// ```
/// use bloomline::compat::GuavaFilter;
///
/// let mut filter = GuavaFilter::<i64>::new(1000, 0.01)?;
/// filter.insert_batch(&[1, 2, 3]);
/// let copy = GuavaFilter::<i64>::from_bytes(&filter.to_bytes())?;
/// assert_eq!(copy.contains_batch(&[3, 4]), [true, false]);
/// # Ok::<(), bloomline::Error>(())
/// ```
///
/// A key of another type would be missed, so it does not compile:
///
/// ```compile_fail,E0277
/// let filter = bloomline::compat::GuavaFilter::<i64>::new(1000, 0.01).unwrap();
/// filter.contains(&3i32);
/// ```
pub struct GuavaFilter<T: ?Sized> {
    core: Foreign<Shape, Memory, T>,
}

impl<T: ?Sized> GuavaFilter<T> {
    /// An empty filter, as `BloomFilter.create(funnel, capacity, rate)` makes it.
    ///
    /// # Errors
    /// As [`Shape::new`], or if the bits cannot be allocated.
    pub fn new(capacity: usize, rate: f64) -> Result<Self> {
        Self::with_shape(Shape::new(capacity, rate)?)
    }

    filter_calls!(GuavaView<'v, T> where K: TypedKey<T>, Guava: Hashes<K::Value>);
    key_type_calls!(GuavaView, GuavaFilter);
}

standard_traits!([T: ?Sized] GuavaFilter<T>, GuavaView<'v, T> where K: TypedKey<T>, Guava: Hashes<K::Value>);

/// [`GuavaFilter`] in borrowed bytes.
pub struct GuavaView<'a, T: ?Sized> {
    core: Foreign<Shape, &'a [u8], T>,
}

impl<'a, T: ?Sized> GuavaView<'a, T> {
    view_calls!(where K: TypedKey<T>, Guava: Hashes<K::Value>);
    key_type_calls!(GuavaView, GuavaView<'a>);
}

standard_traits!(['a, T: ?Sized] GuavaView<'a, T>, GuavaView<'v, T>);
