//! Finding lines. LF, CRLF and CR each end one.

use super::table;
use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use wide::u8x16;

pub fn is_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// Splits text into rows, leaving out the empty ones, and counts its line ends.
///
/// With CSV `delimiters`, a line end inside quotes stays in its row.
pub fn split<'a>(text: &'a [u8], delimiters: &[u8], arena: &'a Bump) -> (&'a mut [&'a [u8]], u64) {
    let mut quotes = table::quoted_spans(text, delimiters);
    let mut next_quote = || quotes.next().unwrap_or(usize::MAX..usize::MAX);
    let mut rows = ArenaVec::with_capacity_in(text.len() / 8, arena);
    let (mut quote, mut start, mut other_lines) = (next_quote(), 0, 0);
    for_each_end(text, |end| {
        if quote.start < end {
            while quote.end <= end {
                quote = next_quote();
            }
            if quote.start < end {
                return other_lines += u64::from(ends_a_line(text, end));
            }
        }
        if start < end {
            rows.push(&text[start..end]);
        } else {
            other_lines += u64::from(ends_a_line(text, end));
        }
        start = end + 1;
    });
    let lines = rows.len() as u64 + other_lines;
    if start < text.len() {
        rows.push(&text[start..]);
    }
    (rows.into_bump_slice_mut(), lines)
}

/// The number of lines that end before `row`, which is a part of `text`.
pub fn before(text: &[u8], row: &[u8]) -> u64 {
    let mut lines = 0;
    for_each_end(&text[..offset(text, row)], |end| lines += u64::from(ends_a_line(text, end)));
    lines
}

/// In a CRLF, the CR has ended it.
fn ends_a_line(text: &[u8], end: usize) -> bool {
    !text[..=end].ends_with(b"\r\n")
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
