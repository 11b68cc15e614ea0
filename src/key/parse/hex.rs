//! Bytes, from hex digits.

use alloc::vec;

/// Room for any digest in common use.
pub(crate) const DIGEST_BYTES: usize = 64;

const NOT_ASCII: u128 = u128::from_ne_bytes([0x80; 16]);

/// Hands `then` the bytes that hex digits spell: in either case, with `0x` or without, or as a UUID.
#[inline]
pub fn hex<T>(text: &[u8], then: impl FnOnce(&[u8]) -> T) -> Option<T> {
    if digits(text).len() > 2 * DIGEST_BYTES {
        let mut bytes = vec![0; digits(text).len() / 2];
        return decode(digits(text), &mut bytes).map(then);
    }
    digest(text, &mut [0; DIGEST_BYTES]).map(then)
}

/// As [`hex`], for bytes that may be a digest itself. They are its digits only if there are 16 or
/// more, which a digest of 16 bytes is about once in 10^17.
#[inline]
pub(crate) fn hex_in_bytes<T>(bytes: &[u8], then: impl FnOnce(&[u8]) -> T) -> Option<T> {
    if !may_be_digits(bytes) {
        return None;
    }
    hex(bytes, |digest| (digest.len() >= 8).then(|| then(digest)))?
}

/// `false` only if [`hex_in_bytes`] would find nothing, at a glance.
#[inline(always)]
pub(crate) fn may_be_digits(bytes: &[u8]) -> bool {
    bytes.first_chunk().is_some_and(|&start| u128::from_ne_bytes(start) & NOT_ASCII == 0)
}

/// The same for the bytes that `text` spells.
#[inline]
pub(crate) fn may_spell_digits(text: &[u8]) -> bool {
    let ([b'{', digits @ ..] | digits) = digits(text);
    digits.len() >= 32 && [0, 2, 4, 6].iter().fold(true, |all, &at| all & (digits[at] < b'8'))
}

/// As [`hex`], for as many bytes as the buffer holds.
#[inline(always)]
pub(crate) fn digest<'a>(text: &[u8], buffer: &'a mut [u8; DIGEST_BYTES]) -> Option<&'a [u8]> {
    let digits = digits(text);
    if digits.len() > 13 && (digits[8] == b'-' || digits[0] == b'{') {
        buffer[..16].copy_from_slice(&uuid(text)?);
        return Some(&buffer[..16]);
    }
    decode(digits, buffer.get_mut(..digits.len() / 2)?)
}

#[inline(always)]
fn decode<'a>(digits: &[u8], bytes: &'a mut [u8]) -> Option<&'a [u8]> {
    // The library would drop a second prefix.
    let is_read = digits.get(1) != Some(&b'x') && const_hex::decode_to_slice(digits, bytes).is_ok();
    is_read.then_some(bytes)
}

/// The bytes of a UUID with hyphens, which may stand in braces, as Windows prints it.
#[inline]
pub fn uuid(text: &[u8]) -> Option<[u8; 16]> {
    let ([b'{', text @ .., b'}'] | text) = text.trim_ascii();
    if text.len() != 36 || [8, 13, 18, 23].iter().any(|&at| text[at] != b'-') {
        return None;
    }
    let mut digits = [0; 32];
    for (hyphens, group) in [0..8, 8..12, 12..16, 16..20, 20..32].into_iter().enumerate() {
        digits[group.clone()].copy_from_slice(&text[hyphens..][group]);
    }
    const_hex::decode_to_array(digits).ok()
}

#[inline]
fn digits(text: &[u8]) -> &[u8] {
    let ([b'0', b'x' | b'X', digits @ ..] | digits) = text.trim_ascii();
    digits
}

/// Why text that is nearly hex was refused.
pub(crate) fn hint(text: &[u8]) -> Option<&'static str> {
    let is_all_digits = digits(text).iter().all(u8::is_ascii_hexdigit);
    is_all_digits.then_some("the count of its digits is odd, so one may have been lost")
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::vec::Vec;

    fn read(text: &str) -> Option<Vec<u8>> {
        hex(text.as_bytes(), <[u8]>::to_vec)
    }

    #[test]
    fn every_spelling_gives_the_same_bytes() {
        for text in ["ab0c", "AB0C", "0xab0C", "0XAB0c", " ab0c\t"] {
            assert_eq!(read(text).unwrap(), [0xab, 0x0c], "{text}");
        }
        let digits = read("123e4567e89b12d3a456426614174000").unwrap();
        assert_eq!(read("123E4567-e89b-12d3-a456-426614174000").unwrap(), digits);
        assert_eq!(read("{123E4567-E89B-12D3-A456-426614174000}").unwrap(), digits);
        for len in [0, DIGEST_BYTES, DIGEST_BYTES + 1] {
            assert_eq!(read(&"7f".repeat(len)).unwrap(), vec![0x7f; len]);
        }
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["zz", "0x0xab", "0x0Xab", "ab cd", "0x3e4567-e89b-12d3-a456-426614174000"] {
            assert_eq!((read(text), hint(text.as_bytes())), (None, None), "{text}");
        }
        assert!(read("0xabc").is_none() && hint(b"0xabc").unwrap().contains("odd"));
    }
}
