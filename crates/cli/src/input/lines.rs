//! Finding lines. LF, CRLF and CR each end one.

use super::quoting::Quoting;
use super::search::{LINE_ENDS, positions};
use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use std::ops::Range;

/// Splits text into rows, leaving out the empty ones, and counts its line ends.
///
/// With `quoting`, a line end inside quotes stays in its row.
pub fn split<'a>(
    text: &'a [u8],
    quoting: Option<&Quoting>,
    arena: &'a Bump,
) -> (&'a [&'a [u8]], u64) {
    match quoting {
        Some(quoting) => split_outside(quoting.spans(text), text, arena),
        None => split_outside(std::iter::empty(), text, arena),
    }
}

#[inline(never)]
fn split_outside<'a>(
    mut quotes: impl Iterator<Item = Range<usize>>,
    text: &'a [u8],
    arena: &'a Bump,
) -> (&'a [&'a [u8]], u64) {
    let mut next_quote = || quotes.next().unwrap_or(usize::MAX..usize::MAX);
    let mut rows = ArenaVec::with_capacity_in(text.len() / 8, arena);
    let (mut quote, mut start, mut other_lines) = (next_quote(), 0, 0);
    for end in positions(text, LINE_ENDS) {
        if quote.start < end {
            while quote.end <= end {
                quote = next_quote();
            }
            if quote.start < end {
                other_lines += u64::from(ends_a_line(text, end));
                continue;
            }
        }
        if start < end {
            rows.push(&text[start..end]);
        } else {
            other_lines += u64::from(ends_a_line(text, end));
        }
        start = end + 1;
    }
    let lines = rows.len() as u64 + other_lines;
    if start < text.len() {
        rows.push(&text[start..]);
    }
    (rows.into_bump_slice(), lines)
}

/// The number of lines that end before `row`, which is a part of `text`.
pub fn before(text: &[u8], row: &[u8]) -> u64 {
    positions(&text[..offset(text, row)], LINE_ENDS).filter(|&end| ends_a_line(text, end)).count()
        as u64
}

/// In a CRLF, the CR has ended it.
fn ends_a_line(text: &[u8], end: usize) -> bool {
    !text[..=end].ends_with(b"\r\n")
}

/// Where `part` starts in `text`.
pub fn offset(text: &[u8], part: &[u8]) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}
