//! Reading text as a value of a [`KeyType`](crate::KeyType). Each reader gives `None` for text that
//! is not one.
//!
//! ```
//! use bloomline::parse;
//!
//! assert_eq!(parse::int64(b" 42.0"), Some(42));
//! assert_eq!(parse::hex(b"0xBEEF", <[u8]>::to_vec), Some(vec![0xbe, 0xef]));
//! ```

#[cfg(feature = "domain")]
mod domain;
mod hex;
mod integer;
mod ip;
mod number;
mod refusal;
mod span;
#[cfg(feature = "time")]
mod time;

#[cfg(feature = "domain")]
pub use domain::domain;
pub(crate) use hex::{DIGEST_BYTES, digest, hex_in_bytes, may_be_digits, may_spell_digits};
pub use hex::{hex, uuid};
pub use integer::{int32, int64};
pub use ip::ip;
pub(crate) use ip::mapped_ips;
pub(crate) use number::{MAX_NUMBER_BYTES, Number};
pub use refusal::unreadable;
pub(crate) use refusal::{digits_in_bytes, quoted};
pub(crate) use span::span;
#[cfg(feature = "time")]
pub use time::time;
