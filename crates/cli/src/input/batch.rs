//! From rows to keys.

use super::search::find;
use super::table::{self, Column};
use crate::keys::{self, KeyType, Keys, Scheme};
use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;

/// Rows of input, and the key of each.
pub struct Batch<'a> {
    /// As they were read, without their line ends.
    pub lines: &'a [&'a [u8]],
    pub keys: Keys<'a>,
    /// The header row of their file, with `--column`.
    pub header: Option<&'a [u8]>,
}

/// The first row that could not be read.
pub struct Fault<'a> {
    pub row: &'a [u8],
    pub message: String,
}

/// The part of a row that is its key.
pub enum Selector {
    /// All of it, even if it is blank.
    Whole,
    Line,
    Field {
        delimiter: u8,
        index: usize,
    },
    Column(Column),
}

impl Selector {
    /// The delimiters after which a quote opens a field.
    pub fn quoting(&self) -> &[u8] {
        match self {
            Self::Column(column) => std::slice::from_ref(&column.delimiter),
            _ => &[],
        }
    }

    /// `None` for a blank row.
    #[inline(always)]
    fn select<'a>(&self, row: &'a [u8], arena: &'a Bump) -> Result<Option<&'a [u8]>, String> {
        match *self {
            Self::Whole => Ok(Some(row)),
            Self::Line => Ok((!table::is_blank(row, &[])).then_some(row)),
            Self::Field { delimiter, .. } | Self::Column(Column { delimiter, .. })
                if table::is_blank(row, &[delimiter]) =>
            {
                Ok(None)
            }
            Self::Field { delimiter, index } => field(row, delimiter, index).map(Some),
            Self::Column(ref column) => column.select(row, arena).map(Some),
        }
    }
}

#[inline]
fn field(mut row: &[u8], delimiter: u8, index: usize) -> Result<&[u8], String> {
    for count in 1..=index {
        let end =
            find(row, delimiter).ok_or_else(|| table::too_few_fields(count, index, delimiter))?;
        row = &row[end + 1..];
    }
    Ok(&row[..find(row, delimiter).unwrap_or(row.len())])
}

impl<'a> Batch<'a> {
    /// Reads the rows before the first fault.
    pub(super) fn parse(
        rows: &'a mut [&'a [u8]],
        selector: &'a Selector,
        scheme: Scheme,
        arena: &'a Bump,
    ) -> (Self, Option<Fault<'a>>) {
        if matches!(selector, Selector::Line) && scheme.keeps_white_space() {
            return (Self { lines: rows, keys: Keys::Bytes(rows), header: None }, None);
        }
        let parser = Parser { rows, selector, arena };
        match scheme.key_type {
            None | Some(KeyType::Text) => parser.run(Keys::Bytes, Ok),
            Some(KeyType::Hex) => parser.run(Keys::Bytes, |text| keys::parse_hex(text, arena)),
            Some(KeyType::Int32) => parser.run(Keys::Int32, keys::parse_int32),
            Some(KeyType::Int64) => parser.run(Keys::Int64, keys::parse_int64),
        }
    }
}

struct Parser<'a> {
    rows: &'a mut [&'a [u8]],
    selector: &'a Selector,
    arena: &'a Bump,
}

impl<'a> Parser<'a> {
    fn run<K: 'a>(
        self,
        wrap: fn(&'a [K]) -> Keys<'a>,
        parse: impl Fn(&'a [u8]) -> Result<K, String>,
    ) -> (Batch<'a>, Option<Fault<'a>>) {
        let Self { rows, selector, arena } = self;
        let (mut keys, mut fault) = (ArenaVec::with_capacity_in(rows.len(), arena), None);
        for index in 0..rows.len() {
            let row = rows[index];
            match selector.select(row, arena).and_then(|text| text.map(&parse).transpose()) {
                Ok(None) => {}
                Ok(Some(key)) => {
                    rows[keys.len()] = row;
                    keys.push(key);
                }
                Err(message) => {
                    fault = Some(Fault { row, message });
                    break;
                }
            }
        }
        let header = match selector {
            Selector::Column(column) => Some(&column.header[..]),
            _ => None,
        };
        (Batch { lines: &rows[..keys.len()], keys: wrap(keys.into_bump_slice()), header }, fault)
    }
}
