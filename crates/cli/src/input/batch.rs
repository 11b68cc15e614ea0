//! From rows to keys.

use super::table::{self, Column};
use crate::keys::{self, KeyType, Keys, Scheme};
use bumpalo::Bump;
use memchr::memchr;

/// Rows of input, and the key of each.
pub struct Batch<'a> {
    /// As they were read, without their line ends.
    pub lines: Vec<&'a [u8]>,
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
            memchr(delimiter, row).ok_or_else(|| table::too_few_fields(count, index, delimiter))?;
        row = &row[end + 1..];
    }
    Ok(&row[..memchr(delimiter, row).unwrap_or(row.len())])
}

impl<'a> Batch<'a> {
    /// Reads the rows before the first fault. Keys that had to be decoded go in `arena`.
    pub(super) fn parse(
        mut lines: Vec<&'a [u8]>,
        selector: &'a Selector,
        scheme: Scheme,
        arena: &'a Bump,
    ) -> (Self, Option<Fault<'a>>) {
        let mut rows = Rows { lines: &mut lines, selector, arena, fault: None };
        let keys = match scheme.key_type {
            _ if matches!(selector, Selector::Line) && scheme.keeps_white_space() => {
                Keys::Bytes(rows.lines.clone())
            }
            None | Some(KeyType::Text) => Keys::Bytes(rows.parse(Ok)),
            Some(KeyType::Hex) => Keys::Bytes(rows.parse(|text| keys::parse_hex(text, arena))),
            Some(KeyType::Int32) => Keys::Int32(rows.parse(keys::parse_int32)),
            Some(KeyType::Int64) => Keys::Int64(rows.parse(keys::parse_int64)),
        };
        let fault = rows.fault;
        let header =
            if let Selector::Column(column) = selector { Some(&*column.header) } else { None };
        (Self { lines, keys, header }, fault)
    }
}

struct Rows<'a, 'b> {
    lines: &'b mut Vec<&'a [u8]>,
    selector: &'a Selector,
    arena: &'a Bump,
    fault: Option<Fault<'a>>,
}

impl<'a> Rows<'a, '_> {
    /// Leaves in `lines` only the rows whose keys it returns.
    fn parse<K>(&mut self, parse: impl Fn(&'a [u8]) -> Result<K, String>) -> Vec<K> {
        let mut keys = Vec::with_capacity(self.lines.len());
        for index in 0..self.lines.len() {
            let row = self.lines[index];
            match self
                .selector
                .select(row, self.arena)
                .and_then(|text| text.map(&parse).transpose())
            {
                Ok(None) => {}
                Ok(Some(key)) => {
                    self.lines[keys.len()] = row;
                    keys.push(key);
                }
                Err(message) => {
                    self.fault = Some(Fault { row, message });
                    break;
                }
            }
        }
        self.lines.truncate(keys.len());
        keys
    }
}
