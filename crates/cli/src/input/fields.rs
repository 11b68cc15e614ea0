//! Splitting a row at a delimiter. A space stands for any run of blanks, as in awk.

use super::search::{find, find_any};
use crate::report::quoted;
use std::borrow::Cow;

/// The white space that a line can hold.
const BLANKS: [u8; 3] = *b" \t\x0c";

/// Spreadsheets save an empty row as its delimiters.
#[inline]
pub fn is_blank(row: &[u8], delimiters: &[u8]) -> bool {
    row.iter().all(|byte| delimiters.contains(byte) || byte.is_ascii_whitespace())
}

pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// A field of a row that has no quoting.
#[inline(always)]
pub fn nth(mut row: &[u8], delimiter: u8, index: usize) -> Result<&[u8], String> {
    if delimiter == b' ' {
        return nth_word(row, index);
    }
    for count in 1..=index {
        let end = find(row, delimiter).ok_or_else(|| too_few(count, index, delimiter))?;
        row = &row[end + 1..];
    }
    Ok(&row[..find(row, delimiter).unwrap_or(row.len())])
}

fn nth_word(row: &[u8], index: usize) -> Result<&[u8], String> {
    let (mut rest, mut count) = (row.trim_ascii_start(), 0);
    while !rest.is_empty() {
        let (word, after) = rest.split_at(find_any(rest, BLANKS).unwrap_or(rest.len()));
        if count == index {
            return Ok(word);
        }
        (rest, count) = (after.trim_ascii_start(), count + 1);
    }
    Err(too_few(count, index, b' '))
}

#[cold]
pub fn too_few(count: usize, index: usize, delimiter: u8) -> String {
    let (field, delimiter) = (index + 1, char::from(delimiter));
    let way_out = if count == 1 { "; --delimiter sets where to split" } else { "" };
    format!(
        "the key is field {field}, but split at {delimiter:?} the line has only {count}{way_out}"
    )
}

/// The fields of a row that has quoting, still quoted. Spaces outside a field's quotes are dropped,
/// and if the row `is_padded`, so are those before any other field but the first.
#[inline]
pub fn with_quotes(
    row: &[u8],
    delimiter: u8,
    is_padded: bool,
) -> impl Iterator<Item = Result<&[u8], String>> {
    let is_spaced = delimiter == b' ';
    let mut rest = Some(if is_spaced { row.trim_ascii() } else { row });
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let text = rest.take()?;
            let (field, after) = match without_spaces(text) {
                text @ [b'"', ..] => match quoted_len(text) {
                    Some(len) => text.split_at(len),
                    None => return Some(Err(unclosed(text))),
                },
                _ if is_spaced => text.split_at(words(text).next().map_or(0, <[u8]>::len)),
                _ => text.split_at(find(text, delimiter).unwrap_or(text.len())),
            };
            rest = match after {
                [first, next @ ..] if *first == delimiter && !is_padded && !is_spaced => Some(next),
                [] => None,
                [blank, ..] if is_spaced && blank.is_ascii_whitespace() => {
                    Some(after.trim_ascii_start())
                }
                _ => match without_spaces(after) {
                    [] => None,
                    [first, next @ ..] if *first == delimiter => {
                        Some(if is_padded { without_spaces(next) } else { next })
                    }
                    _ => return Some(Err(unclosed(text))),
                },
            };
            Some(Ok(field))
        },
    )
}

#[inline]
fn without_spaces(mut text: &[u8]) -> &[u8] {
    while let [b' ', rest @ ..] = text {
        text = rest;
    }
    text
}

/// The length of the quoted field that starts the text. `None` if it is never closed.
#[inline(always)]
fn quoted_len(text: &[u8]) -> Option<usize> {
    let mut len = 1;
    loop {
        len += find(&text[len..], b'"')? + 1;
        if text.get(len) != Some(&b'"') {
            return Some(len);
        }
        len += 1;
    }
}

#[cold]
fn unclosed(text: &[u8]) -> String {
    format!(
        "the quote that opens {} is not closed at the end of a field; for a file without \
         quoting, use --field",
        quoted(text)
    )
}

#[inline]
pub fn unquote(field: &[u8]) -> Cow<'_, [u8]> {
    let [b'"', inner @ .., b'"'] = field else { return field.into() };
    if find(inner, b'"').is_none() {
        return inner.into();
    }
    // Quotes come in pairs, so every second piece is the nothing between a pair.
    inner.split(|&byte| byte == b'"').step_by(2).collect::<Vec<_>>().join(&b'"').into()
}
