//! CSV and TSV with quoting, as in RFC 4180.
//!
//! The `csv` crate cannot say where a block may be cut, and reads on past a quote that is never
//! closed, which would drop keys without a word. The tests compare this reader with it.

use super::blocks::{Blocks, Buffer};
use super::lines;
use super::search::{find, positions};
use crate::report::quoted;
use anyhow::{Result, anyhow, bail};
use bumpalo::Bump;
use std::borrow::Cow;
use std::ops::Range;

const DELIMITERS: &[u8] = b",\t;|";

/// Rows of one cell that may stand above the header, such as a title or `sep=;`.
const MAX_TITLE_ROWS: usize = 20;

/// The place of the key in a file's rows.
pub struct Column {
    pub header: Vec<u8>,
    pub delimiter: u8,
    is_padded: bool,
    index: usize,
    width: usize,
}

impl Column {
    /// Reads up to the end of the header, counting `line` on. `None` if the file has no rows.
    pub fn find(
        blocks: &mut Blocks,
        name: &str,
        delimiter: Option<u8>,
        line: &mut u64,
    ) -> Result<Option<Self>> {
        let delimiters = if delimiter.is_some() { delimiter.as_slice() } else { DELIMITERS };
        let (mut buffer, mut titles, mut first_title) = (Buffer::default(), 0, None);
        'blocks: loop {
            let text = blocks.next(&mut buffer, delimiters)?;
            if text.is_empty() {
                break;
            }
            let arena = Bump::new();
            let (start, (rows, lines)) = (*line, lines::split(text, delimiters, &arena));
            for row in rows.iter().filter(|row| !is_blank(row, delimiters)) {
                *line = start + lines::before(text, row);
                let (delimiter, names) = read_header(row, delimiters, name)?;
                let is_title = names.iter().filter(|name| !name.is_empty()).count() == 1;
                let index = position(&names, name)?;
                if let Some(index) = index.filter(|_| !is_title || titles == 0) {
                    let rest = &text[lines::offset(text, row) + row.len()..];
                    *line = start + lines::before(text, rest);
                    blocks.unread(rest);
                    let (header, is_padded) = (row.to_vec(), is_padded(row, delimiter));
                    return Ok(Some(Self {
                        header,
                        delimiter,
                        is_padded,
                        index,
                        width: names.len(),
                    }));
                }
                if !is_title {
                    return Err(missing(name, &names));
                }
                first_title.get_or_insert_with(|| (*line, missing(name, &names)));
                titles += 1;
                if titles > MAX_TITLE_ROWS {
                    break 'blocks;
                }
            }
            *line = start + lines;
        }
        // What looked like a title was the header of a single column.
        let Some((title_line, error)) = first_title else { return Ok(None) };
        *line = title_line;
        Err(error)
    }

    /// This column's value in a row.
    pub fn select<'a>(&self, row: &'a [u8], arena: &'a Bump) -> Result<&'a [u8], String> {
        let (mut value, mut count) = (None, 0);
        for field in fields(row, self.delimiter, self.is_padded) {
            let field = field?;
            if count == self.index {
                value = Some(field);
            } else if count >= self.width && !field.trim_ascii().is_empty() {
                return Err(format!(
                    "the row has more than the header's {} fields: quote values that hold {:?}, \
                     or give the right --delimiter",
                    self.width,
                    char::from(self.delimiter)
                ));
            }
            count += 1;
        }
        match value.map(unquote) {
            Some(Cow::Borrowed(value)) => Ok(value),
            Some(Cow::Owned(value)) => Ok(arena.alloc_slice_copy(&value)),
            None => Err(too_few_fields(count, self.index, self.delimiter)),
        }
    }
}

#[cold]
pub fn too_few_fields(count: usize, index: usize, delimiter: u8) -> String {
    let (field, delimiter) = (index + 1, char::from(delimiter));
    format!("the key is field {field}, but split at {delimiter:?} the line has only {count}")
}

/// Spreadsheets save an empty row as its delimiters.
pub fn is_blank(row: &[u8], delimiters: &[u8]) -> bool {
    row.iter().all(|byte| delimiters.contains(byte) || byte.is_ascii_whitespace())
}

/// Splits a row at the delimiter that yields `name`, or else the most fields.
fn read_header(row: &[u8], delimiters: &[u8], name: &str) -> Result<(u8, Vec<String>)> {
    let names = |delimiter| -> Result<Vec<String>, String> {
        let name = |field| String::from_utf8_lossy(&unquote(field)).into_owned();
        fields(row, delimiter, is_padded(row, delimiter)).map(|field| field.map(name)).collect()
    };
    // Of equals, the last is taken.
    let readings = delimiters.iter().rev().map(|&delimiter| Ok((delimiter, names(delimiter)?)));
    let best = readings.max_by_key(|reading: &Result<_, String>| {
        let (_, names) = reading.as_ref().ok()?;
        Some((names.iter().any(|found| is_like(found, name)), names.len()))
    });
    best.expect("there is a delimiter").map_err(anyhow::Error::msg)
}

/// Under a header typed as `id, name`, the space after a delimiter is no part of a value.
fn is_padded(header: &[u8], delimiter: u8) -> bool {
    header.split(|&byte| byte == delimiter).skip(1).all(|name| name.starts_with(b" "))
}

fn is_like(found: &str, name: &str) -> bool {
    found.trim().to_lowercase() == name.trim().to_lowercase()
}

/// An exact match, or else one that differs only in case and surrounding space.
fn position(names: &[String], name: &str) -> Result<Option<usize>> {
    let is_exact = names.iter().any(|found| found == name);
    let mut matches = (0..names.len()).filter(|&index| {
        if is_exact { names[index] == name } else { is_like(&names[index], name) }
    });
    match (matches.next(), matches.next()) {
        (Some(first), Some(second)) => {
            bail!("columns {} and {} are both named {name:?}: rename one", first + 1, second + 1)
        }
        (first, _) => Ok(first),
    }
}

fn missing(name: &str, names: &[String]) -> anyhow::Error {
    let names: Vec<_> = names.iter().map(|name| quoted(name.as_bytes())).collect();
    anyhow!("no column is named {name:?}; the columns are {}", names.join(", "))
}

/// Each quoted field of the text, quotes included. Without delimiters, nothing is quoted.
pub fn quoted_spans(text: &[u8], delimiters: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut quotes = positions(if delimiters.is_empty() { &[] } else { text }, [b'"']);
    let mut starts_field = [false; 256];
    for &byte in delimiters.iter().chain(&lines::ENDS) {
        starts_field[usize::from(byte)] = true;
    }
    std::iter::from_fn(move || {
        // Within a field, as in `5" disk`, a quote is only a character.
        let start = quotes.find(|&at| at == 0 || starts_field[usize::from(text[at - 1])])?;
        while let Some(at) = quotes.next() {
            if text.get(at + 1) != Some(&b'"') {
                return Some(start..at + 1);
            }
            quotes.next();
        }
        Some(start..text.len())
    })
}

/// The length of the quoted field that starts the text. `None` if it is never closed.
#[inline]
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

/// A row's fields, still quoted.
fn fields(
    row: &[u8],
    delimiter: u8,
    is_padded: bool,
) -> impl Iterator<Item = Result<&[u8], String>> {
    let mut rest = Some(row);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let len = match text.first() {
            Some(b'"') => quoted_len(text),
            _ => Some(find(text, delimiter).unwrap_or(text.len())),
        };
        let Some(len) = len.filter(|&len| text.get(len).is_none_or(|&byte| byte == delimiter))
        else {
            return Some(Err(unclosed(text)));
        };
        rest = text.get(len + 1..);
        while is_padded && let Some([b' ', unpadded @ ..]) = rest {
            rest = Some(unpadded);
        }
        Some(Ok(&text[..len]))
    })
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
fn unquote(field: &[u8]) -> Cow<'_, [u8]> {
    let [b'"', inner @ .., b'"'] = field else { return field.into() };
    if find(inner, b'"').is_none() {
        return inner.into();
    }
    // Quotes come in pairs, so every second piece is the nothing between a pair.
    inner.split(|&byte| byte == b'"').step_by(2).collect::<Vec<_>>().join(&b'"').into()
}
