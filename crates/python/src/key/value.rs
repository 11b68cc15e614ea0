//! A key that has been read out of Python, and can be hashed under any filter's rules.

use super::plain::{Plain, with_plain};
use bloomline::{Key, KeyHash, KeyRules, Kinds, Reading, Row, Text, TextRule, UuidBytes};
use std::net::IpAddr;
use std::sync::LazyLock;

#[derive(Clone)]
pub enum Value<'a> {
    Plain(Plain<'a>),
    Scalar(KeyHash, Kinds),
    Text(Vec<u8>),
    Bytes(Vec<u8>),
    Uuid(UuidBytes),
    Address(IpAddr),
    /// A tuple of other than one part, and its kinds.
    Tuple(Vec<Value<'a>>, Kinds),
}

/// A number, a time or the missing value, which every filter hashes alike.
#[derive(Clone, Copy)]
pub struct Scalar(pub KeyHash, pub Kinds);

impl Scalar {
    /// For a key that holds no text or bytes.
    #[inline(always)]
    pub fn of(key: impl Key) -> Self {
        Self(KeyHash::of(&key), key.key_kinds())
    }

    pub fn missing() -> Self {
        Self::of(None::<()>)
    }
}

impl From<Scalar> for Value<'_> {
    #[inline(always)]
    fn from(Scalar(hash, kinds): Scalar) -> Self {
        Self::Scalar(hash, kinds)
    }
}

impl Value<'_> {
    /// What a slot holds until a key is read into it.
    pub const UNREAD: Self = Self::Plain(Plain::Integer(0));

    #[inline(always)]
    pub fn tuple(parts: Vec<Self>) -> Self {
        let kinds = Row(&parts).key_kinds();
        Self::Tuple(parts, kinds)
    }

    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Plain(Plain::Text(text)) => Value::Text(text.into()),
            Self::Plain(Plain::Bytes(bytes)) => Value::Bytes(bytes.into()),
            Self::Plain(number) => Scalar::of(number).into(),
            Self::Scalar(hash, kinds) => Value::Scalar(hash, kinds),
            Self::Text(text) => Value::Text(text),
            Self::Bytes(bytes) => Value::Bytes(bytes),
            Self::Uuid(uuid) => Value::Uuid(uuid),
            Self::Address(address) => Value::Address(address),
            Self::Tuple(parts, kinds) => {
                Value::Tuple(parts.into_iter().map(Self::into_owned).collect(), kinds)
            }
        }
    }

    #[inline(always)]
    fn is_nan(&self) -> bool {
        matches!(self, Self::Scalar(hash, kinds)
            if kinds.intersects(fractions()) && *hash == KeyHash::of(&f64::NAN))
    }

    #[inline]
    fn has_nan(&self) -> bool {
        match self {
            Self::Tuple(parts, kinds) => {
                kinds.of_parts().intersects(fractions()) && parts.iter().any(Self::has_nan)
            }
            _ => self.is_nan(),
        }
    }

    fn with_nan_missing(&self) -> Self {
        match self {
            Self::Tuple(parts, _) => {
                Self::tuple(parts.iter().map(Self::with_nan_missing).collect())
            }
            _ if self.is_nan() => Scalar::missing().into(),
            _ => self.clone(),
        }
    }

    /// The key that goes in. A filter that takes no floats takes NaN as the missing value.
    #[inline(always)]
    pub fn inserted(&self, rules: impl FnOnce() -> KeyRules) -> &Self {
        static MISSING: LazyLock<Value> = LazyLock::new(|| Scalar::missing().into());
        if self.is_nan() && rules().reading(self.key_kinds()).is_err() { &MISSING } else { self }
    }

    /// The other key that a probe tries: pandas gives its missing values back as NaN.
    #[inline(always)]
    pub fn alternative(&self) -> Option<Self> {
        self.has_nan().then(|| self.with_nan_missing())
    }
}

/// The kinds that have a NaN.
#[inline(always)]
pub fn fractions() -> Kinds {
    Kinds::FLOAT32 | Kinds::FLOAT64 | Kinds::DECIMAL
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
            Self::Integer(_) | Self::Float(_) | Self::Bool(_) => None,
        }
    }
}

impl Key for Value<'_> {
    fn key_hash(&self, rule: TextRule) -> KeyHash {
        self.key_hash_with(rule.into())
    }

    #[inline]
    fn key_hash_with(&self, reading: Reading) -> KeyHash {
        match self {
            Self::Plain(plain) => plain.key_hash_with(reading),
            Self::Scalar(hash, _) => *hash,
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
            Self::Scalar(_, kinds) | Self::Tuple(_, kinds) => *kinds,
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
            Self::Scalar(..) | Self::Address(_) | Self::Tuple(..) => None,
        }
    }
}
