//! One way of hashing keys.

use super::key_type::KeyType;
use super::kinds::Kinds;
use super::text_rule::TextRule;
use alloc::string::ToString;
use core::fmt;

/// One way in which a filter hashes keys. [`KeyRules`](crate::KeyRules) gives the ones that apply.
///
/// Only code that hashes keys itself, a column at a time, needs one.
///
/// ```
/// use bloomline::{BloomFilter, KeyHash, KeyType, Kinds};
///
/// let filter = BloomFilter::builder().capacity(100).key_type(KeyType::Int64).build()?;
/// let reading = filter.key_rules().reading(Kinds::TEXT)?;
/// assert_eq!(reading.hash("42")?, KeyHash::of(&42));
/// assert!(reading.hash("forty-two").is_err());
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    pub(crate) text_rule: TextRule,
    pub(crate) quirks: Quirks,
    pub(crate) conversion: Conversion,
}

/// What a whole key is turned into before it is hashed. A tuple's parts never are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Conversion {
    None,
    /// Text is read as this type. If it is not one, it is an error, or else is hashed as it is.
    /// Under hex, bytes that are hex digits are an error, or else are read as that text.
    Parse {
        key_type: KeyType,
        is_strict: bool,
    },
    /// As `Parse`, for text that a hand-written key passes on, which only that text can see.
    #[cfg_attr(not(feature = "std"), allow(dead_code))]
    Forwarded(KeyType),
    /// Hex text and UUIDs stand for bytes, which are read once more if they are hex digits.
    HexTwice,
    /// Whole numbers, UUIDs and addresses become their text.
    Spell {
        is_signed: bool,
    },
}

/// Departures from the current hashes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Quirks {
    /// A tuple within a tuple is not scrambled.
    pub flattens_tuples: bool,
    /// The text rule applies to UUIDs and addresses.
    pub rules_ids: bool,
    /// The text rule does not apply to 16 bytes, which may be a UUID's.
    pub spares_ids: bool,
}

impl Quirks {
    pub const NONE: Self = Self { flattens_tuples: false, rules_ids: false, spares_ids: false };
    pub const VERSION_1: Self = Self { flattens_tuples: true, rules_ids: true, spares_ids: false };
}

// A hand-written `Key` passes on only a `TextRule`, so the rest of the reading reaches the tuples,
// addresses and text in it this way.
#[cfg(feature = "std")]
std::thread_local! {
    static LENT: core::cell::Cell<Reading> = const { core::cell::Cell::new(Reading::PLAIN) };
}

impl Reading {
    /// Keys are hashed as they are.
    pub(crate) const PLAIN: Self =
        Self { text_rule: TextRule::NONE, quirks: Quirks::NONE, conversion: Conversion::None };

    /// Says whether numbers, text and bytes are hashed as they are.
    #[inline]
    pub fn is_plain(self) -> bool {
        self.text_rule == TextRule::NONE && self.conversion == Conversion::None
    }

    /// Says whether [`hash`](Self::hash) can be an error, because it parses text or checks bytes.
    #[inline]
    pub fn can_fail(self) -> bool {
        matches!(self.conversion, Conversion::Parse { is_strict: true, .. })
    }

    /// The kinds that a filter holds once it has taken keys of these kinds.
    pub fn stored_kinds(self, kinds: Kinds) -> Kinds {
        match self.conversion {
            Conversion::Parse { key_type, .. } if kinds.intersects(key_type.spellings()) => {
                kinds.without(key_type.spellings()) | key_type.parsed()
            }
            _ => kinds,
        }
    }

    /// The reading of a tuple's parts, to which a declared type does not apply.
    #[inline(always)]
    #[must_use]
    pub fn of_parts(self) -> Self {
        Self { conversion: Conversion::None, ..self }
    }

    #[inline(always)]
    pub(super) fn hash_text(self, text: &[u8]) -> u64 {
        self.parse_forwarded(text, Kinds::TEXT).unwrap_or_else(|| self.text_rule.hash(text))
    }

    #[inline(always)]
    pub(super) fn hash_bytes(self, bytes: &[u8]) -> u64 {
        if let Some(hash) = self.parse_forwarded(bytes, Kinds::BYTES) {
            return hash;
        }
        let is_ruled = self.text_rule != TextRule::NONE;
        let is_spared = is_ruled && self.quirks.spares_ids && bytes.len() == 16;
        if is_spared { TextRule::NONE } else { self.text_rule }.hash(bytes)
    }

    #[cold]
    pub(super) fn hash_spelled(self, value: &dyn fmt::Display) -> u64 {
        self.text_rule.hash(value.to_string().as_bytes())
    }

    /// Runs a hand-written key's `hash` under this reading.
    #[inline(always)]
    pub(super) fn lend<R>(self, hash: impl FnOnce(TextRule) -> R) -> R {
        #[cfg(feature = "std")]
        let _restore = {
            struct Restore(Reading);
            impl Drop for Restore {
                #[inline]
                fn drop(&mut self) {
                    LENT.set(self.0);
                }
            }
            let conversion = match self.conversion {
                Conversion::Parse { key_type, .. } | Conversion::Forwarded(key_type) => {
                    Conversion::Forwarded(key_type)
                }
                _ => Conversion::None,
            };
            let lent = Self { quirks: self.quirks, conversion, ..Self::PLAIN };
            (lent != Self::PLAIN).then(|| Restore(LENT.replace(lent)))
        };
        hash(self.text_rule)
    }
}

/// The reading that [`Key::key_hash`](crate::Key::key_hash) stands for.
impl From<TextRule> for Reading {
    #[inline(always)]
    fn from(text_rule: TextRule) -> Self {
        #[cfg(feature = "std")]
        let lent = LENT.get();
        #[cfg(not(feature = "std"))]
        let lent = Self::PLAIN;
        Self { text_rule, ..lent }
    }
}
