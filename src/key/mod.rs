//! From keys to 64-bit hashes. Every rule here is part of the stored format.
//!
//! `types` hashes each type of value, `parse` reads text as a declared type, and [`KeyRules`] says
//! which of those a filter applies to a key.

mod exact;
mod hash;
mod key_type;
mod kinds;
pub mod parse;
mod read;
mod reading;
mod rules;
mod text_rule;
mod types;
mod wyhash;

pub use hash::{Key, KeyHash};
pub use key_type::KeyType;
pub use kinds::Kinds;
pub use reading::Reading;
pub(crate) use rules::HashVersion;
pub use rules::KeyRules;
pub use text_rule::TextRule;
pub use types::{BigDecimal, Decimal, Row, StdHash, Text, TimeSpan, Timestamp, UuidBytes};
pub(crate) use wyhash::HASH_CHECK;
