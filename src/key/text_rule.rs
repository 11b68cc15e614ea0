//! What a filter does to text before it hashes it.

use super::wyhash::{Domain, wyhash};
use core::fmt;

/// What is done to text and bytes before they are hashed. It is stored with the filter. UUIDs
/// and addresses are not text, and are left alone.
///
/// [`AnyFilter`](crate::AnyFilter), [`AnyView`](crate::AnyView) and `FilterFile` apply a stored
/// rule. The other filters refuse to open a file that has one.
///
/// ```
/// use bloomline::{AnyFilter, TextRule};
///
/// let rule = TextRule { ignore_case: true, trim: true };
/// let mut filter = AnyFilter::builder().capacity(100).text_rule(rule).build()?;
/// filter.insert(" Alice\n");
/// assert!(filter.contains("ALICE"));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TextRule {
    /// `A` to `Z` count as `a` to `z`.
    pub ignore_case: bool,
    /// Spaces, tabs, line feeds, form feeds and carriage returns are dropped from both ends.
    pub trim: bool,
}

impl TextRule {
    /// Keys are taken as they are.
    pub const NONE: Self = Self { ignore_case: false, trim: false };

    #[inline(always)]
    pub(super) fn hash(self, bytes: &[u8]) -> u64 {
        if self == Self::NONE { wyhash(bytes, Domain::Bytes) } else { self.hash_changed(bytes) }
    }

    fn hash_changed(self, bytes: &[u8]) -> u64 {
        let bytes = if self.trim { bytes.trim_ascii() } else { bytes };
        if !self.ignore_case {
            return wyhash(bytes, Domain::Bytes);
        }
        with_buffer(bytes.len(), |lower| {
            lower
                .iter_mut()
                .zip(bytes)
                .for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
            wyhash(lower, Domain::Bytes)
        })
    }
}

/// Lends `len` bytes, from the stack if they are few.
#[inline(always)]
pub(super) fn with_buffer<R>(len: usize, work: impl FnOnce(&mut [u8]) -> R) -> R {
    let (mut short, mut long) = ([0; 128], alloc::vec::Vec::new());
    work(short.get_mut(..len).unwrap_or_else(|| {
        long.resize(len, 0);
        &mut long
    }))
}

impl fmt::Display for TextRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match (self.ignore_case, self.trim) {
            (false, false) => "none",
            (true, false) => "ignore case",
            (false, true) => "trim",
            (true, true) => "ignore case and trim",
        })
    }
}
