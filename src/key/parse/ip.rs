//! IP addresses, from text.

use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

/// An address as the standard library reads it. IPv6 may also have brackets, and a zone.
#[inline]
pub fn ip(text: &[u8]) -> Option<IpAddr> {
    dotted(text).map(IpAddr::V4).or_else(|| any_form(text))
}

/// Reads up to `N` lines as [`ip`] does, into the form that is hashed. It stops at the first that
/// is no address, and says how many it read.
#[inline(always)]
pub(crate) fn mapped_ips<const N: usize>(lines: &[&[u8]], addresses: &mut [Ipv6Addr; N]) -> usize {
    let (mut heads, mut tails, mut lens) = ([0; N], [0; N], [0; N]);
    let lines = &lines[..lines.len().min(N)];
    for (index, line) in lines.iter().enumerate() {
        [heads[index], tails[index], lens[index]] = ends(line);
    }
    let mut bits = [0; N];
    for index in 0..lines.len() {
        bits[index] = dotted_bits(heads[index], tails[index], lens[index]);
    }
    for (index, line) in lines.iter().enumerate() {
        addresses[index] = match u32::try_from(bits[index]) {
            Ok(bits) => Ipv6Addr::from_bits(0xffff << 32 | u128::from(bits)),
            Err(_) => match any_form(line) {
                Some(IpAddr::V4(address)) => address.to_ipv6_mapped(),
                Some(IpAddr::V6(address)) => address,
                None => return index,
            },
        };
    }
    lines.len()
}

#[inline(never)]
fn any_form(text: &[u8]) -> Option<IpAddr> {
    let text = str::from_utf8(text.trim_ascii()).ok()?;
    text.parse().ok().or_else(|| {
        let text = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or(text);
        // A zone names an interface of one machine, and is no part of the address's 16 bytes.
        let is_name = |zone: &str| {
            !zone.is_empty() && zone.chars().all(|it| it.is_alphanumeric() || "._-".contains(it))
        };
        let zoned = text.split_once('%').filter(|(_, zone)| is_name(zone));
        zoned.map_or(text, |(address, _)| address).parse::<Ipv6Addr>().ok().map(IpAddr::V6)
    })
}

/// Nearly every IPv4 address, with no branch on the lengths of its numbers. Mispredicting those is
/// most of what the standard library's parser costs.
#[inline(always)]
fn dotted(text: &[u8]) -> Option<Ipv4Addr> {
    let [head, tail, len] = ends(text);
    u32::try_from(dotted_bits(head, tail, len)).ok().map(Ipv4Addr::from_bits)
}

/// The first and the last 8 bytes of a text, and its length.
#[inline(always)]
fn ends(text: &[u8]) -> [u64; 3] {
    let (Some(head), Some(tail)) = (text.first_chunk(), text.last_chunk()) else { return [0; 3] };
    [u64::from_le_bytes(*head), u64::from_le_bytes(*tail), text.len() as u64]
}

/// The address, or a value of more than 32 bits. It is plain arithmetic, so a loop of it vectorizes.
#[inline(always)]
fn dotted_bits(head: u64, tail: u64, len: u64) -> u64 {
    let after = |bytes: u64, skipped: u64| bytes.wrapping_shr((8 * skipped) as u32);
    // The head holds the first two numbers, and the tail the last two.
    let (first, first_len) = number(head, b'.');
    let (second, second_len) = number(after(head, first_len), b'.');
    let rest = after(tail, (first_len + second_len + 8).wrapping_sub(len) & 7);
    let (third, third_len) = number(rest, b'.');
    let (fourth, fourth_len) = number(after(rest, third_len), 0);
    let is_whole = first_len + second_len + third_len + fourth_len == len + 1;
    let is_valid = is_whole & (first | second | third | fourth < 256);
    first << 24 | second << 16 | third << 8 | fourth | u64::from(!is_valid) << 32
}

/// The number that starts these bytes, and its length with the byte after it. The number is over
/// 255 unless it is 1 to 3 digits with no leading zero, and that byte is `end`.
#[inline(always)]
fn number(bytes: u64, end: u8) -> (u64, u64) {
    // Digits have this bit, which a dot and a zero byte lack.
    let (has_second, has_third) = (bytes >> 12 & 1, bytes >> 12 & bytes >> 20 & 1);
    let width = 1 + has_second + has_third;
    let digits = (bytes ^ 0x30_30_30) << (24 - 8 * width) & 0xff_ff_ff;
    let value = 100 * (digits & 0xf) + 10 * (digits >> 8 & 0xf) + (digits >> 16);
    let not_digits = ((digits + 0x06_06_06) | digits) & 0xf0_f0_f0;
    let not_ended = (bytes >> (8 * width) ^ u64::from(end)) & 0xff;
    let padded = has_second & u64::from(bytes & 0xf == 0);
    (value | (not_digits | not_ended | padded) << 8, width + 1)
}

/// Why text that is nearly an address was refused.
pub(crate) fn hint(text: &[u8]) -> Option<&'static str> {
    let text = str::from_utf8(text.trim_ascii()).ok()?;
    let is_padded = |number: &str| number.len() > 1 && number.starts_with('0');
    let is_dotted = text.split('.').map(|number| number.parse::<u8>().is_ok()).eq([true; 4]);
    if is_dotted && text.split('.').any(is_padded) {
        Some("a number with a leading zero is octal to some programs, so remove the zeros")
    } else if text.parse::<SocketAddr>().is_ok() {
        Some("it has a port, so give only the address before it")
    } else {
        let (address, _) = text.split_once('/')?;
        ip(address.as_bytes()).map(|_| "it is a range, and a key is one address")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::string::ToString;
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    #[test]
    fn the_quick_path_agrees_with_the_standard_library() {
        let mut random = SmallRng::seed_from_u64(4);
        for _ in 0..100_000 {
            let numbers = [(); 4].map(|()| random.random::<u8>() >> random.random_range(0..8));
            let mut text = Ipv4Addr::from(numbers).to_string().into_bytes();
            for _ in 0..random.random_range(0..3) {
                let at = random.random_range(0..text.len());
                let byte = b"0012569../: a\0?p\x10"[random.random_range(0..17)];
                match random.random_range(0..3) {
                    0 => text[at] = byte,
                    1 => text.insert(at + random.random_range(0..2), byte),
                    _ => _ = text.remove(at),
                }
            }
            let text = str::from_utf8(&text).unwrap();
            let expected = text.parse().ok().filter(|_| text.len() >= 8);
            assert_eq!(dotted(text.as_bytes()), expected, "{text:?}");
        }
    }

    #[test]
    fn every_spelling_of_an_address_is_one_key() {
        for spellings in [
            ["1.2.3.4", " 1.2.3.4\t", "::ffff:1.2.3.4", "::FFFF:102:304", "[::ffff:1.2.3.4]"],
            ["fe80::a", "FE80:0:0:0:0:0:0:000A", "[fe80::a]", "fe80::a%eth0", "[fe80::a%25]"],
        ] {
            let expected = crate::KeyHash::of(&spellings[0].parse::<IpAddr>().unwrap());
            for text in spellings {
                assert_eq!(crate::KeyHash::of(&ip(text.as_bytes()).unwrap()), expected, "{text}");
            }
        }
    }

    #[test]
    fn near_misses_are_refused_with_their_cause() {
        for (text, cause) in [
            ("010.001.002.003", "leading zero"),
            ("1.2.3.4:443", "port"),
            ("[::1]:443", "port"),
            ("10.0.0.0/8", "range"),
            ("fe80::%eth0/64", "range"),
        ] {
            assert!(
                ip(text.as_bytes()).is_none() && hint(text.as_bytes()).unwrap().contains(cause)
            );
        }
        for text in ["", "1.2.3", "1.2.3.256", "16909060", "[1.2.3.4]", "1.2.3.4%0", "::1%lo0 host"]
        {
            assert_eq!((ip(text.as_bytes()), hint(text.as_bytes())), (None, None), "{text}");
        }
    }
}
