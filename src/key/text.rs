//! Keys that are bytes.

use super::wyhash::{Domain, wyhash};
use super::{Key, KeyHash};
use alloc::{string::String, vec::Vec};
use core::fmt;

/// What is done to text and bytes before they are hashed. It is stored with the filter.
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

    fn hash(self, bytes: &[u8]) -> KeyHash {
        let bytes = if self.trim { bytes.trim_ascii() } else { bytes };
        if !self.ignore_case {
            return KeyHash(wyhash(bytes, Domain::Bytes));
        }
        let mut buffer = [0; 128];
        let Some(lower) = buffer.get_mut(..bytes.len()) else {
            return KeyHash(wyhash(&bytes.to_ascii_lowercase(), Domain::Bytes));
        };
        for (lower, byte) in lower.iter_mut().zip(bytes) {
            *lower = byte.to_ascii_lowercase();
        }
        KeyHash(wyhash(lower, Domain::Bytes))
    }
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

macro_rules! byte_keys {
    ($([$($generics:tt)*] $bytes:ty),+) => {$(
        impl<$($generics)*> Key for $bytes {
            #[inline(always)]
            fn key_hash(&self, rule: TextRule) -> KeyHash {
                let bytes: &[u8] = self.as_ref();
                if rule == TextRule::NONE { KeyHash(wyhash(bytes, Domain::Bytes)) } else { rule.hash(bytes) }
            }

            #[inline]
            fn bytes_hint(&self) -> Option<&[u8]> {
                Some(self.as_ref())
            }
        }
    )+};
}
byte_keys!([] [u8], [] Vec<u8>, [] str, [] String, [const N: usize] [u8; N]);

impl Key for char {
    #[inline]
    fn key_hash(&self, rule: TextRule) -> KeyHash {
        self.encode_utf8(&mut [0; 4]).key_hash(rule)
    }
}
