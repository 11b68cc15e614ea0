//! Finding lines. LF, CRLF and CR each end one.

use super::table;
use wide::u8x16;

pub fn is_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// Splits text into rows, leaving out the empty ones, and counts its line ends.
///
/// With CSV `delimiters`, a line end inside quotes stays in its row.
pub fn split<'a>(text: &'a [u8], delimiters: &[u8]) -> (Vec<&'a [u8]>, u64) {
    let mut quotes = table::quoted_spans(text, delimiters);
    let mut quote = quotes.next();
    let (mut rows, mut start, mut lines) = (Vec::with_capacity(text.len() / 32), 0, 0);
    for_each_end(text, |end| {
        while quote.as_ref().is_some_and(|quote| quote.end <= end) {
            quote = quotes.next();
        }
        let is_quoted = quote.as_ref().is_some_and(|quote| quote.start < end);
        if !is_quoted && end > start {
            rows.push(&text[start..end]);
            lines += 1;
        } else {
            lines += u64::from(!text[..=end].ends_with(b"\r\n"));
        }
        if !is_quoted {
            start = end + 1;
        }
    });
    if start < text.len() {
        rows.push(&text[start..]);
    }
    (rows, lines)
}

/// The number of lines that end before `row`, which is a part of `text`.
pub fn before(text: &[u8], row: &[u8]) -> u64 {
    split(&text[..offset(text, row)], &[]).1
}

/// Where `part` starts in `text`.
pub fn offset(text: &[u8], part: &[u8]) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// Keys are short, so starting `memchr` anew for each would cost more than the search.
#[inline(always)]
fn for_each_end(text: &[u8], mut each: impl FnMut(usize)) {
    let (windows, rest) = text.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    for (index, window) in windows.iter().chain([&last]).enumerate() {
        let mut ends = 0;
        for (lane, &bytes) in window.as_chunks::<16>().0.iter().enumerate() {
            let bytes = u8x16::from_array(bytes);
            let found = bytes.simd_eq(u8x16::splat(b'\n')) | bytes.simd_eq(u8x16::splat(b'\r'));
            ends |= u64::from(found.to_bitmask()) << (16 * lane);
        }
        while ends != 0 {
            each(index * 64 + ends.trailing_zeros() as usize);
            ends &= ends - 1;
        }
    }
}
