//! The types that a filter can declare.

use super::kinds::Kinds;
use crate::error::{Error, Result};
use core::fmt;
use core::str::FromStr;

/// A filter's declared type. It is stored, and every interface reads a text key as that type.
///
/// A key of a kind that the type does not take is an error in the `try_` calls. The others cannot
/// fail: a probe answers `true`, and an insert stores the key and stops the filter refusing any.
///
/// ```
/// use bloomline::{BloomFilter, KeyType};
///
/// let mut digests = BloomFilter::builder().capacity(100).key_type(KeyType::Hex).build()?;
/// digests.insert(&[0xbe_u8, 0xef]);
/// assert!(digests.contains("BEEF"));
/// assert!(digests.try_contains(&48879).is_err());
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KeyType {
    /// Text or bytes, as they are.
    Text = 1,
    /// Any number. Text is a whole number from -2^31 to 2^31 - 1.
    Int32,
    /// Any number. Text is a whole number from -2^63 to 2^64 - 1.
    Int64,
    /// Bytes or a UUID. Text is the hex digits that spell them. Bytes that are themselves 16 or more
    /// hex digits are refused.
    Hex,
    /// An instant or a date. Text is ISO 8601. It needs the `time` feature.
    Time,
    /// An IP address. Text is any spelling of one.
    Ip,
    /// A domain name, without regard to case or a final dot. A Unicode name is its punycode. It
    /// needs the `domain` feature.
    Domain,
}

impl KeyType {
    /// Every type.
    pub const ALL: [Self; 7] =
        [Self::Text, Self::Int32, Self::Int64, Self::Hex, Self::Time, Self::Ip, Self::Domain];

    /// Its name in the command and in Python.
    pub const fn name(self) -> &'static str {
        ["text", "int32", "int64", "hex", "time", "ip", "domain"][self as usize - 1]
    }

    /// Refuses a type that this build cannot read.
    #[inline]
    pub(crate) fn check_built_in(self) -> Result<Self> {
        match self {
            Self::Time if cfg!(feature = "time") => Ok(self),
            Self::Domain if cfg!(feature = "domain") => Ok(self),
            Self::Time | Self::Domain => Err(Error::mismatch(format_args!(
                "this build cannot read keys of the type {self}: turn on bloomline's `{self}` feature"
            ))),
            _ => Ok(self),
        }
    }

    /// The kinds that it takes as they are.
    #[inline]
    pub(crate) const fn values(self) -> Kinds {
        match self {
            Self::Text => Kinds::TEXT.or(Kinds::BYTES),
            Self::Int32 | Self::Int64 => Kinds::NUMBERS,
            Self::Hex => Kinds::BYTES.or(Kinds::UUID),
            Self::Time => Kinds::INSTANT,
            Self::Ip => Kinds::ADDRESS,
            Self::Domain => Kinds::NONE,
        }
    }

    /// The kinds that it parses.
    #[inline]
    pub(crate) const fn spellings(self) -> Kinds {
        match self {
            Self::Text => Kinds::NONE,
            Self::Domain => Kinds::TEXT.or(Kinds::BYTES),
            _ => Kinds::TEXT,
        }
    }

    /// The kinds whose bytes it looks at before it hashes them.
    #[inline]
    pub(crate) const fn inspected(self) -> Kinds {
        match self {
            Self::Hex => Kinds::TEXT.or(Kinds::BYTES),
            _ => self.spellings(),
        }
    }

    /// The kind that its text turns into.
    pub(crate) const fn parsed(self) -> Kinds {
        match self {
            Self::Text | Self::Domain => Kinds::TEXT,
            Self::Int32 | Self::Int64 => Kinds::INTEGER,
            Self::Hex => Kinds::BYTES,
            Self::Time => Kinds::INSTANT,
            Self::Ip => Kinds::ADDRESS,
        }
    }

    /// The type that would take keys of these kinds.
    pub(crate) fn suiting(kinds: Kinds) -> Option<Self> {
        let choices = [Self::Text, Self::Int64, Self::Hex, Self::Time, Self::Ip];
        choices.into_iter().find(|choice| choice.values().contains(kinds.without(Kinds::MISSING)))
    }
}

impl fmt::Display for KeyType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for KeyType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|key_type| key_type.name() == name).ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            Error::parameter(format_args!("the key type is {name:?}, but must be one of {names}"))
        })
    }
}
