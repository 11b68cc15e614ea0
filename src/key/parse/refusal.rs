//! Saying why text was not read.

use super::{hex, ip};
use crate::error::Error;
use crate::key::key_type::KeyType;
use alloc::{format, string::String};

/// The start of a key's text, safe to print.
pub(crate) fn quoted(text: &[u8]) -> String {
    const SHOWN: usize = 64;
    let more = if text.len() > SHOWN { "..." } else { "" };
    format!("{:?}{more}", String::from_utf8_lossy(&text[..text.len().min(SHOWN)]))
}

/// The error for hex digits that came as bytes.
#[cold]
pub(crate) fn digits_in_bytes(bytes: Option<&[u8]>) -> Error {
    Error::unreadable_key(format_args!(
        "the bytes{} are hex digits, but a filter of hex keys takes bytes as the digest itself: give \
         the digits as text (bytes.decode() in Python, Text in Rust, a cast to a string column), or \
         the bytes that they spell",
        bytes.map(|bytes| format!(" {}", quoted(bytes))).unwrap_or_default()
    ))
}

/// The error for text that is not of a type.
#[cold]
pub fn unreadable(key_type: KeyType, text: &[u8]) -> Error {
    let expected = match key_type {
        KeyType::Text => "text",
        KeyType::Int32 => "an int32: a whole number from -2^31 to 2^31 - 1",
        KeyType::Int64 => "an int64: a whole number from -2^63 to 2^64 - 1",
        KeyType::Hex => "hex: pairs of digits from 0 to f",
        KeyType::Time => "a time: an ISO 8601 date or instant, such as 2024-05-01T09:30:00Z",
        KeyType::Ip => "an ip: an IPv4 or IPv6 address",
        KeyType::Domain => "a domain: a name such as example.com",
    };
    let cause = match key_type {
        KeyType::Hex => hex::hint(text),
        KeyType::Ip => ip::hint(text),
        #[cfg(feature = "domain")]
        KeyType::Domain => super::domain::hint(text),
        _ => None,
    };
    let text = quoted(text);
    match cause {
        Some(cause) => Error::unreadable_key(format_args!("{text} is no {key_type} key: {cause}")),
        None => Error::unreadable_key(format_args!("{text} is not {expected}")),
    }
}
