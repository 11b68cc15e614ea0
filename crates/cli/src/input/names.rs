//! Lines and keys that stand for several domain names.

use super::fields::words;
use super::search::find;
use bloomline::parse;

/// Hands `each` the names on a line: those after a hosts file's address, or else all of them.
#[inline]
pub fn on_line<'a>(line: &'a [u8], mut each: impl FnMut(&'a [u8])) {
    if let Some(names) = after_address(line) {
        // In a hosts file, a remark needs no blank before it.
        words(&names[..find(names, b'#').unwrap_or(names.len())]).for_each(each);
    } else if words(line).all(|word| word.contains(&b'.')) {
        words(line).for_each(each);
    } else {
        each(line);
    }
}

/// The rest of a line that starts with an address and goes on, as in a hosts file.
#[inline]
pub fn after_address(line: &[u8]) -> Option<&[u8]> {
    let line = line.trim_ascii();
    let (address, rest) = line.split_at(line.iter().position(u8::is_ascii_whitespace)?);
    // Some lists shorten 0.0.0.0 to 0.
    let is_v4 = address.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.'));
    (is_v4 || parse::ip(address).is_some()).then_some(rest)
}

/// Hands `each` what follows every dot of a name but a final one.
#[inline]
pub fn parents<'a>(name: &'a [u8], mut each: impl FnMut(&'a [u8])) {
    let mut rest = name.trim_ascii();
    while let Some(len) = first_label_and_dot(rest).filter(|&len| len < rest.len()) {
        rest = &rest[len..];
        each(rest);
    }
}

#[inline]
fn first_label_and_dot(name: &[u8]) -> Option<usize> {
    if name.is_ascii() {
        return find(name, b'.').map(|dot| dot + 1);
    }
    // IDNA takes these for dots.
    let (at, dot) = str::from_utf8(name).ok()?.match_indices(['.', '。', '．', '｡']).next()?;
    Some(at + dot.len())
}
