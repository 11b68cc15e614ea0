//! UUIDs and addresses as keys. Each is 16 bytes, to which no text rule applies.

use super::simple::read_as;
use crate::key::hash::{Key, KeyHash};
use crate::key::kinds::Kinds;
use crate::key::reading::{Conversion, Reading};
use crate::key::text_rule::TextRule;
use core::fmt;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};

/// A UUID, as its 16 bytes in printed order. With the `uuid` feature, a `uuid::Uuid` is this key.
///
/// It is the same key as those bytes, but the command can then find it by its text.
///
/// ```
/// use bloomline::{KeyHash, UuidBytes};
///
/// assert_eq!(KeyHash::of(&UuidBytes([7; 16])), KeyHash::of(&[7u8; 16]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct UuidBytes(pub [u8; 16]);

impl fmt::Display for UuidBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(index, byte)| {
            write!(f, "{}{byte:02x}", if matches!(index, 4 | 6 | 8 | 10) { "-" } else { "" })
        })
    }
}

#[inline(always)]
fn hash(bytes: &[u8; 16], text: &impl fmt::Display, reading: Reading) -> KeyHash {
    KeyHash(match reading.conversion {
        Conversion::Spell { .. } => reading.hash_spelled(text),
        _ if reading.quirks.rules_ids => reading.text_rule.hash(bytes),
        _ => TextRule::NONE.hash(bytes),
    })
}

impl Key for UuidBytes {
    read_as!(|uuid, reading| hash: hash(&uuid.0, uuid, reading), kinds: Kinds::UUID);

    #[inline(always)]
    fn bytes_hint(&self) -> Option<&[u8]> {
        Some(&self.0)
    }
}

#[cfg(feature = "uuid")]
impl Key for uuid::Uuid {
    read_as!(|uuid, reading| hash: hash(uuid.as_bytes(), uuid, reading), kinds: Kinds::UUID);

    #[inline(always)]
    fn bytes_hint(&self) -> Option<&[u8]> {
        Some(self.as_bytes())
    }
}

impl Key for Ipv4Addr {
    read_as!(|ip, reading| hash: hash(&ip.to_ipv6_mapped().octets(), ip, reading), kinds: Kinds::ADDRESS);
}

impl Key for Ipv6Addr {
    read_as!(|ip, reading| hash: hash(&ip.octets(), ip, reading), kinds: Kinds::ADDRESS);
}

impl Key for IpAddr {
    read_as!(
        |ip, reading| hash: match ip {
            Self::V4(ip) => ip.key_hash_with(reading),
            Self::V6(ip) => ip.key_hash_with(reading),
        },
        kinds: Kinds::ADDRESS
    );
}

macro_rules! socket_keys {
    ($($socket:ty),+) => {$(
        impl Key for $socket {
            read_as!(
                |socket, reading| hash: (socket.ip(), socket.port()).key_hash_with(reading),
                kinds: (socket.ip(), socket.port()).key_kinds()
            );
        }
    )+};
}
socket_keys!(SocketAddr, SocketAddrV4, SocketAddrV6);
