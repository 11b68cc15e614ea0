//! Lines and keys that stand for several domain names.

use super::fields::words;
use super::search::{find, find_any};
use bloomline::parse;

/// Hands `each` the names on a line: those after a hosts file's address, or else all of them.
#[inline]
pub fn on_line<'a>(line: &'a [u8], mut each: impl FnMut(&'a [u8])) {
    let name = line.strip_prefix(b"0.0.0.0 ").or(line.strip_prefix(b"127.0.0.1 ")).unwrap_or(line);
    if !name.is_empty() && find_any(name, *b" \t\x0c#").is_none() {
        // What nearly every line of a list is.
        each(name);
    } else if let Some(names) = after_address(line) {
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
    let name = name.trim_ascii();
    let mut after = |dot_end: usize| {
        if dot_end < name.len() {
            each(&name[dot_end..]);
        }
    };
    if name.is_ascii() {
        let mut start = 0;
        while let Some(dot) = find(&name[start..], b'.') {
            start += dot + 1;
            after(start);
        }
    } else {
        // IDNA takes these for dots.
        let dots = str::from_utf8(name).unwrap_or_default().match_indices(['.', '。', '．', '｡']);
        dots.for_each(|(at, dot)| after(at + dot.len()));
    }
}
