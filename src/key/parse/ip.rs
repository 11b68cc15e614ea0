//! IP addresses, from text.

use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use wide::u8x16;

/// An address as the standard library reads it. IPv6 may also have brackets, and a zone.
#[inline]
pub fn ip(text: &[u8]) -> Option<IpAddr> {
    dotted(text).map(IpAddr::V4).or_else(|| any_form(text))
}

/// As [`ip`], in the form that is hashed.
#[inline(always)]
pub(crate) fn mapped_ip(text: &[u8]) -> Option<Ipv6Addr> {
    match dotted(text) {
        Some(address) => Some(Ipv6Addr::from_bits(0xffff << 32 | u128::from(address.to_bits()))),
        None => any_form(text).map(|address| match address {
            IpAddr::V4(address) => address.to_ipv6_mapped(),
            IpAddr::V6(address) => address,
        }),
    }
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
    let len = text.len();
    let (head, tail): (&[u8; 8], _) =
        (text.first_chunk().filter(|_| len < 16)?, text.last_chunk()?);
    let bytes = u8x16::from_array(bytemuck::cast([*head, *tail]));
    // A bit for each byte of the text, from those of its overlapping halves.
    let places = |found: u8x16| found.to_bitmask() & 0xff | found.to_bitmask() >> 8 << (len - 8);
    let is = |byte| bytes.simd_eq(u8x16::splat(byte));
    let (dots, zeros) = (places(is(b'.')), places(is(b'0')));
    let digits = places(bytes.max(u8x16::splat(b'0')).min(u8x16::splat(b'9')).simd_eq(bytes));

    let starts = dots << 1 | 1;
    let second_dot = dots & dots.wrapping_sub(1);
    let third_dot = second_dot & second_dot.wrapping_sub(1);
    let others = (digits | dots) ^ ((1 << len) - 1);
    let empty = starts & !digits;
    let padded = starts & zeros & digits >> 1;
    let long = digits & digits >> 1 & digits >> 2 & digits >> 3;
    if others | empty | padded | long != 0 || !third_dot.is_power_of_two() {
        return None;
    }

    // The head holds the first two numbers, and the tail the last two.
    let [first, second, third] = [dots, second_dot, third_dot].map(u32::trailing_zeros);
    let (head, tail, len) = (u64::from_le_bytes(*head), u64::from_le_bytes(*tail), len as u32);
    let numbers = [
        number(head, first),
        number(head >> (8 * first + 8), second - first - 1),
        number(tail >> (8 * (second + 9 - len)), third - second - 1),
        number(tail >> (8 * (third + 9 - len)), len - third - 1),
    ];
    let fits = numbers[0] | numbers[1] | numbers[2] | numbers[3] < 256;
    fits.then(|| Ipv4Addr::from_bits(numbers.iter().fold(0, |bits, number| bits << 8 | number)))
}

/// The value of the 1 to 3 digits that start these bytes.
#[inline(always)]
fn number(bytes: u64, width: u32) -> u32 {
    let digits = (bytes as u32) << (24 - 8 * width);
    let hundreds_and_ones = (digits & 0x0f_00_0f).wrapping_mul(100 << 16 | 1) >> 16;
    hundreds_and_ones + 10 * (digits >> 8 & 0xf)
}

/// Why text that is nearly an address was refused.
pub(crate) fn hint(text: &[u8]) -> Option<&'static str> {
    let text = str::from_utf8(text.trim_ascii()).ok()?;
    let is_padded = |number: &str| number.len() > 1 && number.starts_with('0');
    let is_dotted = text.split('.').map(|number| number.parse::<u8>().is_ok()).eq([true; 4]);
    if is_dotted && text.split('.').any(is_padded) {
        Some("a number with a leading zero is octal to some programs, so remove the zeros")
    } else if text.parse::<SocketAddr>().is_ok() {
        Some("it has a port, which is no part of the key")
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
                let byte = b"0012569../: a\0"[random.random_range(0..14)];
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
