//! A key that has been read out of Python, and can be hashed under any filter's rules.

use super::plain::{Plain, with_plain};
use bloomline::{Key, KeyHash, KeyRules, Kinds, Reading, Row, Text, TextRule, UuidBytes};
use std::net::IpAddr;

#[derive(Clone)]
pub enum Value<'a> {
    Plain(Plain<'a>),
    /// A number, a time or the missing value, which every filter hashes alike.
    Hashed(KeyHash, Kinds),
    Text(Vec<u8>),
    Bytes(Vec<u8>),
    Uuid(UuidBytes),
    Address(IpAddr),
    /// A tuple of other than one part, and its kinds.
    Tuple(Vec<Value<'a>>, Kinds),
}

impl Value<'_> {
    /// For a key that holds no text or bytes.
    pub fn hashed(key: impl Key) -> Self {
        Self::Hashed(KeyHash::of(&key), key.key_kinds())
    }

    pub fn missing() -> Self {
        Self::hashed(None::<()>)
    }

    pub fn tuple(parts: Vec<Self>) -> Self {
        match <[Self; 1]>::try_from(parts) {
            Ok([only]) => only,
            Err(parts) => {
                let kinds = Row(&parts).key_kinds();
                Self::Tuple(parts, kinds)
            }
        }
    }

    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Plain(Plain::Text(text)) => Value::Text(text.into()),
            Self::Plain(Plain::Bytes(bytes)) => Value::Bytes(bytes.into()),
            Self::Plain(number) => Value::hashed(number),
            Self::Hashed(hash, kinds) => Value::Hashed(hash, kinds),
            Self::Text(text) => Value::Text(text),
            Self::Bytes(bytes) => Value::Bytes(bytes),
            Self::Uuid(uuid) => Value::Uuid(uuid),
            Self::Address(address) => Value::Address(address),
            Self::Tuple(parts, kinds) => {
                Value::Tuple(parts.into_iter().map(Self::into_owned).collect(), kinds)
            }
        }
    }

    fn is_nan(&self) -> bool {
        const FRACTIONS: [Kinds; 3] = [Kinds::FLOAT32, Kinds::FLOAT64, Kinds::DECIMAL];
        matches!(self, Self::Hashed(hash, kinds)
            if FRACTIONS.contains(kinds) && *hash == KeyHash::of(&f64::NAN))
    }

    fn has_nan(&self) -> bool {
        match self {
            Self::Tuple(parts, _) => parts.iter().any(Self::has_nan),
            _ => self.is_nan(),
        }
    }

    fn with_nan_missing(&self) -> Self {
        match self {
            Self::Tuple(parts, _) => {
                Self::tuple(parts.iter().map(Self::with_nan_missing).collect())
            }
            _ if self.is_nan() => Self::missing(),
            _ => self.clone(),
        }
    }

    /// The key that goes in. A filter that takes no floats takes NaN as the missing value.
    pub fn inserted(&self, rules: KeyRules) -> &Self {
        static MISSING: std::sync::LazyLock<Value> = std::sync::LazyLock::new(Value::missing);
        if self.is_nan() && rules.reading(self.key_kinds()).is_err() { &MISSING } else { self }
    }

    /// The other key that a probe tries: pandas gives its missing values back as NaN.
    pub fn alternative(&self) -> Option<Self> {
        self.has_nan().then(|| self.with_nan_missing())
    }
}

impl Key for Plain<'_> {
    fn key_hash(&self, rule: TextRule) -> KeyHash {
        self.key_hash_with(rule.into())
    }

    #[inline(always)]
    fn key_hash_with(&self, reading: Reading) -> KeyHash {
        with_plain!(*self, |key| key.key_hash_with(reading))
    }

    #[inline(always)]
    fn key_kinds(&self) -> Kinds {
        with_plain!(*self, |key| key.key_kinds())
    }

    fn bytes_hint(&self) -> Option<&[u8]> {
        match *self {
            Self::Text(bytes) | Self::Bytes(bytes) => Some(bytes),
            Self::Integer(_) | Self::Float(_) => None,
        }
    }
}

impl Key for Value<'_> {
    fn key_hash(&self, rule: TextRule) -> KeyHash {
        self.key_hash_with(rule.into())
    }

    fn key_hash_with(&self, reading: Reading) -> KeyHash {
        match self {
            Self::Plain(plain) => plain.key_hash_with(reading),
            Self::Hashed(hash, _) => *hash,
            Self::Text(text) => Text(text).key_hash_with(reading),
            Self::Bytes(bytes) => bytes[..].key_hash_with(reading),
            Self::Uuid(uuid) => uuid.key_hash_with(reading),
            Self::Address(address) => address.key_hash_with(reading),
            Self::Tuple(parts, _) => Row(parts).key_hash_with(reading),
        }
    }

    #[inline]
    fn key_kinds(&self) -> Kinds {
        match self {
            Self::Plain(plain) => plain.key_kinds(),
            Self::Hashed(_, kinds) | Self::Tuple(_, kinds) => *kinds,
            Self::Text(_) => Kinds::TEXT,
            Self::Bytes(_) => Kinds::BYTES,
            Self::Uuid(_) => Kinds::UUID,
            Self::Address(_) => Kinds::ADDRESS,
        }
    }

    fn bytes_hint(&self) -> Option<&[u8]> {
        match self {
            Self::Plain(plain) => plain.bytes_hint(),
            Self::Text(bytes) | Self::Bytes(bytes) => Some(bytes),
            Self::Uuid(uuid) => uuid.bytes_hint(),
            Self::Hashed(..) | Self::Address(_) | Self::Tuple(..) => None,
        }
    }
}
