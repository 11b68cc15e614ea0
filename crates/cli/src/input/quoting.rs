//! Where quotes open and close, as in RFC 4180.
//!
//! The `csv` crate cannot say where a block may be cut, and reads on past a quote that is never
//! closed, which would drop keys without a word. The tests compare this reader with it.

use super::comments::Comments;
use super::search::{LINE_ENDS, is_line_end, positions};
use std::ops::Range;

pub struct Quoting {
    starts_field: [bool; 256],
    /// A quote in a comment opens nothing.
    comments: Comments,
}

impl Quoting {
    /// A quote opens a field after any of the `delimiters`.
    pub fn new(delimiters: &[u8], comments: &Comments) -> Self {
        let mut starts_field = [false; 256];
        for &byte in delimiters.iter().chain(&LINE_ENDS) {
            starts_field[usize::from(byte)] = true;
        }
        starts_field[usize::from(b'\t')] |= delimiters == b" ";
        Self { starts_field, comments: comments.clone() }
    }

    /// Each quoted field of the text, quotes included.
    pub fn spans(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let (mut quotes, mut passed) = (positions(text, [b'"']), 0);
        let has_comments = self.comments.occur_in(text);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let start = loop {
                    let at = quotes.next()?;
                    if at < passed || !self.opens_field(&text[..at]) {
                        continue;
                    }
                    if !has_comments || !self.is_in_comment(text, passed..at) {
                        break at;
                    }
                    passed = at + text[at..].iter().position(|&byte| is_line_end(byte))?;
                };
                passed = text.len();
                while let Some(at) = quotes.next() {
                    if text.get(at + 1) != Some(&b'"') {
                        passed = at + 1;
                        break;
                    }
                    quotes.next();
                }
                Some(start..passed)
            },
        )
    }

    /// Within a field, as in `5" disk`, a quote is only a character.
    #[inline(always)]
    fn opens_field(&self, before: &[u8]) -> bool {
        let starts_field = |byte: u8| self.starts_field[usize::from(byte)];
        let is_padded =
            || before.iter().rfind(|&&byte| byte != b' ').is_none_or(|&byte| starts_field(byte));
        before.last().is_none_or(|&byte| starts_field(byte)) || is_padded()
    }

    /// Says whether a comment runs at the end of a stretch that is outside quotes.
    #[inline(never)]
    fn is_in_comment(&self, text: &[u8], unquoted: Range<usize>) -> bool {
        let end = text[unquoted.clone()].iter().rposition(|&byte| is_line_end(byte));
        let start = unquoted.start + end.map_or(0, |end| end + 1);
        (end.is_some() || start == 0) && self.comments.is_comment(&text[start..])
            || self.comments.remark(&text[start..unquoted.end]).is_some()
    }

    pub fn without_remark<'a>(&self, row: &'a [u8]) -> &'a [u8] {
        if self.comments.remark(row).is_none() {
            return row;
        }
        let mut start = 0;
        for quoted in self.spans(row).chain(std::iter::once(row.len()..row.len())) {
            if let Some(remark) = self.comments.remark(&row[start..quoted.start]) {
                return row[..start + remark].trim_ascii_end();
            }
            start = quoted.end;
        }
        row
    }
}
