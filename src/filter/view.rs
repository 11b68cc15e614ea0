//! Filters in borrowed bytes.

use super::methods::{fixed_calls, inspect_calls, kind_calls, probe_traits, try_probe_calls};
use crate::array::Array;
use crate::calls::{probe_calls, write_calls};
use crate::error::{Error, Result};
use crate::format::{Holds, Kind, Stored, Verify};
use crate::key::Key;
use crate::sizing::Plan;
use alloc::vec::Vec;
use core::ops::Deref;

/// A filter of any fixed size and layout, probed in borrowed bytes. They need not be aligned.
///
/// ```
/// use bloomline::{BloomFilter, BloomView};
///
/// let mut filter = BloomFilter::new(1000, 0.01)?;
/// filter.insert("alice");
/// let bytes = filter.to_bytes();
/// assert!(BloomView::from_bytes(&bytes)?.contains("alice"));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone)]
pub struct BloomView<'a> {
    core: Stored<&'a [u8]>,
}

/// [`AnyFilter`](crate::AnyFilter) in borrowed bytes, which need not be aligned.
///
/// ```
/// use bloomline::{AnyView, GrowingFilter};
///
/// let mut filter = GrowingFilter::new(10, 0.01)?;
/// filter.extend(0..1000);
/// let bytes = filter.to_bytes();
/// assert!(AnyView::from_bytes(&bytes)?.contains(&999));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone)]
pub struct AnyView<'a> {
    pub(super) core: Stored<&'a [u8]>,
}

/// A filter whose bits can be borrowed, or a pointer to one: what a union takes, and `==` compares.
///
/// ```
/// use bloomline::{AnyFilter, AsView, BloomFilter, GrowingFilter};
///
/// fn is_stale(filter: &impl AsView) -> bool {
///     filter.as_view().is_overfull()
/// }
/// assert!(!is_stale(&BloomFilter::new(10, 0.01)?) && !is_stale(&GrowingFilter::new(10, 0.01)?));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot lend its bits",
    note = "for an `AtomicBloomFilter`, pass its `snapshot()`"
)]
pub trait AsView {
    /// The same filter, with its blocks borrowed.
    fn as_view(&self) -> AnyView<'_>;
}

impl<P: Deref<Target: AsView>> AsView for P {
    fn as_view(&self) -> AnyView<'_> {
        (**self).as_view()
    }
}

impl<'a> AnyView<'a> {
    pub(super) fn of(core: &'a Stored<impl Deref<Target = [u8]>>) -> Self {
        let Ok::<_, core::convert::Infallible>(core) = core.with_memory(|blocks| Ok(&blocks[..]));
        Self { core }
    }
}

/// The traits of every filter whose core is a [`Stored`].
macro_rules! stored_traits {
    ($filter:ty, $name:expr) => {
        probe_traits!($filter, $name);

        impl $crate::AsView for $filter {
            #[inline]
            fn as_view(&self) -> $crate::AnyView<'_> {
                $crate::AnyView::of(&self.core)
            }
        }

        /// Filters are equal when their parameters, bits and metadata are. Their kinds may differ.
        impl<O: $crate::AsView> PartialEq<O> for $filter {
            #[inline]
            fn eq(&self, other: &O) -> bool {
                self.core.equals(&other.as_view().core)
            }
        }

        impl Eq for $filter {}

        /// A filter serializes as its stored bytes.
        #[cfg(feature = "serde")]
        impl serde::Serialize for $filter {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_bytes(&self.to_bytes())
            }
        }
    };
}
pub(super) use stored_traits;

const FIXED: Holds = Holds { name: "BloomView", ..Holds::only(&[Kind::Fixed, Kind::Counting]) };

impl<'a> BloomView<'a> {
    /// Borrows what `to_bytes` wrote, and verifies every byte.
    ///
    /// # Errors
    /// If the bytes are damaged, cut short or followed by more, or hold a filter that grows, is a window
    /// or has a text rule.
    #[inline]
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self> {
        Stored::borrowing(bytes, &FIXED, Verify::All).map(|core| Self { core })
    }

    /// [`from_bytes`](Self::from_bytes) that verifies only the header and the length, quickly enough
    /// to do for every look-up. Use it on bytes that have been verified once. Damaged blocks lose
    /// keys, but are memory safe. It refuses a counting filter, whose counts take time to read: store
    /// its `live_filter()` for this.
    #[inline(always)]
    pub fn from_bytes_unverified(bytes: &'a [u8]) -> Result<Self> {
        let Some((plan, held, blocks, metadata)) = Stored::fixed_parts(bytes) else {
            return Err(Self::refusal(bytes));
        };
        let metadata = if metadata.is_empty() { Vec::new() } else { metadata.to_vec() };
        Ok(Self { core: Stored::fixed(Array::new(plan, blocks), held, metadata) })
    }

    #[cold]
    fn refusal(bytes: &[u8]) -> Error {
        let quick = Holds { name: "an unverified BloomView", kinds: &[Kind::Fixed], ..FIXED };
        Stored::borrowing(bytes, &quick, Verify::Header).err().expect("the quick way refused it")
    }

    probe_calls!(where K: Key);
    try_probe_calls!();
    inspect_calls!();
    kind_calls!();
    write_calls!();
    fixed_calls!();

    /// Borrows bare [`blocks`](Self::blocks). Damage, or another filter's plan, goes unnoticed and
    /// loses keys.
    ///
    /// # Errors
    /// If `blocks` is not of the plan's size.
    #[inline(always)]
    pub fn from_blocks_unverified(plan: Plan, blocks: &'a [u8]) -> Result<Self> {
        Ok(Self { core: Stored::over(plan, blocks)? })
    }
}

impl<'a> AnyView<'a> {
    /// Borrows what `to_bytes` wrote, and verifies every byte.
    ///
    /// # Errors
    /// If the bytes are damaged, cut short or followed by more.
    #[inline]
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self> {
        Stored::borrowing(bytes, &Holds::ANY, Verify::All).map(|core| Self { core })
    }

    /// [`from_bytes`](Self::from_bytes) that verifies only the header and the length. Damaged blocks
    /// lose keys, but are memory safe.
    #[inline]
    pub fn from_bytes_unverified(bytes: &'a [u8]) -> Result<Self> {
        Stored::borrowing(bytes, &Holds::ANY, Verify::Header).map(|core| Self { core })
    }

    probe_calls!(where K: Key);
    try_probe_calls!();
    inspect_calls!();
    kind_calls!();
    write_calls!();
}

stored_traits!(BloomView<'_>, "BloomView");
stored_traits!(AnyView<'_>, "AnyView");
