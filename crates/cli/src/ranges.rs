//! CIDR ranges, which stand for their addresses.

use crate::report::quoted;
use bloomline::{Insert, KeyBatch};
use std::net::{IpAddr, Ipv6Addr};

/// A range has at most 2 to this power of addresses: an IPv4 /8, or an IPv6 /104.
const MAX_HOST_BITS: u32 = 24;

/// Addresses that are hashed at once.
const STEP: usize = 4096;

/// IPv4 is held in its IPv6-mapped form, which is the same key.
#[derive(Clone, Copy)]
pub struct Range {
    first: u128,
    host_bits: u32,
}

impl Range {
    /// `None` if the text is not written as a range.
    pub fn parse(text: &[u8]) -> Option<Result<Self, String>> {
        let (address, prefix) = str::from_utf8(text.trim_ascii()).ok()?.split_once('/')?;
        let (address, bits) = match bloomline::parse::ip(address.as_bytes())? {
            IpAddr::V4(address) => (address.to_ipv6_mapped(), 32),
            IpAddr::V6(address) => (address, u128::BITS),
        };
        let shown = || quoted(text);
        Some(match prefix.parse().ok().and_then(|prefix| bits.checked_sub(prefix)) {
            // As in a firewall, 10.0.0.7/24 is the network around that address.
            Some(host_bits @ ..=MAX_HOST_BITS) => {
                Ok(Self { first: address.to_bits() >> host_bits << host_bits, host_bits })
            }
            Some(host_bits) => Err(format!(
                "the range {} has 2^{host_bits} addresses, and the limit is 2^{MAX_HOST_BITS}, a \
                 /{}: a filter holds single addresses, so match such ranges with a tool for \
                 prefixes, such as ipset or grepcidr",
                shown(),
                bits - MAX_HOST_BITS
            )),
            None => Err(format!("{} is not a range: its prefix is from 0 to {bits}", shown())),
        })
    }

    pub fn address_count(self) -> usize {
        1 << self.host_bits
    }

    pub fn insert_into(self, filter: &mut impl Insert) -> bloomline::Result<()> {
        let (rules, mut keys) = (filter.key_rules(), KeyBatch::default());
        for start in (0..self.address_count()).step_by(STEP) {
            keys.clear();
            for host in start..self.address_count().min(start + STEP) {
                keys.push_insert(rules, &Ipv6Addr::from_bits(self.first + host as u128))?;
            }
            keys.insert_into(filter)?;
        }
        Ok(())
    }
}
