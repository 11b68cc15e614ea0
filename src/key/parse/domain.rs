//! Domain names, from text.

use idna::AsciiDenyList;
use wide::u8x16;

/// What DNS allows, without the final dot.
const MAX_BYTES: usize = 253;

/// Hands `then` a name's one spelling: lower case ASCII, with no final dot.
#[inline]
pub fn domain<T>(text: &[u8], then: impl FnOnce(&[u8]) -> T) -> Option<T> {
    let name = without_final_dot(text.trim_ascii());
    if is_plain(name) { Some(then(name)) } else { respelled(text.trim_ascii(), then) }
}

#[inline(never)]
fn respelled<T>(text: &[u8], then: impl FnOnce(&[u8]) -> T) -> Option<T> {
    let (mut lowered, punycode);
    // IDNA would refuse an `xn--` label that decodes to no valid name, and blocklists have those.
    let name = if text.is_ascii() {
        lowered = [0; MAX_BYTES + 1];
        let name = lowered.get_mut(..text.len())?;
        name.copy_from_slice(text);
        name.make_ascii_lowercase();
        &*name
    } else {
        punycode = idna::domain_to_ascii_cow(text, AsciiDenyList::EMPTY).ok()?;
        punycode.as_bytes()
    };
    match name {
        // The root, which resolvers ask for.
        b"." => Some(then(name)),
        _ => Some(without_final_dot(name)).filter(|name| is_plain(name)).map(then),
    }
}

#[inline(always)]
fn without_final_dot(name: &[u8]) -> &[u8] {
    name.strip_suffix(b".").unwrap_or(name)
}

/// Says whether a name is labels of `a` to `z`, digits, `-` and `_`, none of them empty.
#[inline(always)]
fn is_plain(name: &[u8]) -> bool {
    let len = name.len();
    if !(1..=MAX_BYTES).contains(&len) || name[0] == b'.' || name[len - 1] == b'.' {
        return false;
    }
    let (Some(first), Some(last)) = (name.first_chunk::<8>(), name.last_chunk::<8>()) else {
        let mut padded = [b'a'; 16];
        padded[..len].copy_from_slice(name);
        return faults(padded, u32::MAX) == 0;
    };
    if len < 16 {
        // The halves overlap, so the bytes on either side of their seam are not neighbours.
        return faults(bytemuck::cast([*first, *last]), !(1 << 7)) == 0;
    }
    // Windows overlap, so that two dots always share one.
    let window = |start: usize| faults(name[start..][..16].try_into().expect("16 bytes"), u32::MAX);
    let (mut found, mut start) = (window(0) | window(len - 16), 15);
    while start + 16 < len {
        found |= window(start);
        start += 15;
    }
    found == 0
}

/// A bit for each byte that no plain name has, and for each dot before a dot among `neighbours`.
#[inline(always)]
fn faults(bytes: [u8; 16], neighbours: u32) -> u32 {
    let bytes = u8x16::from_array(bytes);
    let is = |byte| bytes.simd_eq(u8x16::splat(byte));
    let is_in = |low, high| bytes.max(u8x16::splat(low)).min(u8x16::splat(high)).simd_eq(bytes);
    let allowed = is_in(b'a', b'z') | is_in(b'0', b'9') | is_in(b'-', b'.') | is(b'_');
    let dots = is(b'.').to_bitmask();
    (allowed.to_bitmask() ^ 0xffff) | (dots & dots >> 1 & neighbours)
}

/// Why text that is nearly a name was refused.
pub(crate) fn hint(text: &[u8]) -> Option<&'static str> {
    let Ok(text) = str::from_utf8(text.trim_ascii()) else {
        return Some("it is not UTF-8");
    };
    let starts = |marks: &[&str]| marks.iter().any(|mark| text.starts_with(mark));
    if starts(&["|", "@@", "!", "[Adblock"]) || text.ends_with('^') || text.contains("##") {
        Some("it is an adblock rule, so get the list as domain names or as a hosts file")
    } else if starts(&["*.", "."]) {
        Some("it is a wildcard, so list the name after the dot, and look up each name's parents")
    } else {
        text.contains("://").then_some("it is a URL, and the key is its host alone")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::string::String;

    fn read(text: &str) -> Option<String> {
        domain(text.as_bytes(), |name| str::from_utf8(name).unwrap().into())
    }

    #[test]
    fn every_spelling_of_a_name_is_one_key() {
        for (expected, spellings) in [
            (
                "ads.example",
                &["ADS.Example", "ads.example.", " ads.example\t", "ａｄｓ。example。"][..],
            ),
            (
                "xn--bcher-kva.de",
                &["bücher.de", "BÜCHER.DE.", "bu\u{308}cher.de", "XN--BCHER-KVA.de"],
            ),
            ("xn--fa-hia.de", &["faß.de"]),
            ("_dmarc.xn--tda.de", &["_DMARC.ü.de"]),
            ("xn--0.-a-.0", &["XN--0.-A-.0"]),
            (".", &["。"]),
        ] {
            for text in spellings.iter().chain([&expected]) {
                assert_eq!(read(text).as_deref(), Some(expected), "{text}");
            }
        }
    }

    #[test]
    fn a_fault_is_seen_at_any_place_in_a_name_of_any_length() {
        for len in 3..70 {
            for at in 0..len - 1 {
                let with = |part: &str| {
                    let mut name = "a".repeat(len);
                    name.replace_range(at..at + part.len(), part);
                    (is_plain(name.as_bytes()), name)
                };
                for fault in ["..", "A", "/", "`", "{", ":", ",", "é"] {
                    assert!(!with(fault).0, "{}", with(fault).1);
                }
                assert_eq!(with(".").0, at > 0);
                assert!(with("z9").0 && with("-_").0 && with("0").0);
            }
        }
        assert!(is_plain(b"a.aaaaa.a"));
        assert!(
            read(&"A".repeat(MAX_BYTES)).is_some() && read(&"a".repeat(MAX_BYTES + 1)).is_none()
        );
    }

    #[test]
    fn near_misses_are_refused_with_their_cause() {
        for (text, cause) in [
            ("||ads.example^", "adblock"),
            ("@@||ads.example^$third-party", "adblock"),
            ("example.com##.banner", "adblock"),
            ("*.ads.example", "wildcard"),
            ("https://ads.example/", "URL"),
        ] {
            assert!(
                read(text).is_none() && hint(text.as_bytes()).unwrap().contains(cause),
                "{text}"
            );
        }
        for text in ["", "a b.com", "a.com..", "a.com:80", "ü/.de"] {
            assert_eq!((read(text), hint(text.as_bytes())), (None, None), "{text}");
        }
    }
}
