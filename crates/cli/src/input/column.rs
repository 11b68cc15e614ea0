//! The key's column in CSV or TSV.

use super::fields;
use crate::report::quoted;
use bumpalo::Bump;
use std::borrow::Cow;

/// A row, read as the names of columns.
pub struct Header {
    row: Vec<u8>,
    delimiter: u8,
    is_padded: bool,
    names: Vec<String>,
}

impl Header {
    /// Splits `names`, a part of `row`, at the delimiter that yields `name`, or else the most fields.
    pub fn read(row: &[u8], names: &[u8], delimiters: &[u8], name: &str) -> Result<Self, String> {
        // Zeek and W3C logs put a word before the names.
        let leads: [&[u8]; 2] = [b"#fields\t", b"#Fields: "];
        let text = leads.iter().find_map(|lead| row.strip_prefix(*lead)).unwrap_or(names);
        let split = |&delimiter: &u8| {
            // Under a header typed as `id, name`, the space after a delimiter is no part of a value.
            let mut later_names = text.split(|&byte| byte == delimiter).skip(1);
            let is_padded = later_names.all(|name| name.starts_with(b" "));
            let to_name = |field| String::from_utf8_lossy(&fields::unquote(field)).into_owned();
            let names = fields::with_quotes(text, delimiter, is_padded)
                .map(|field| field.map(to_name))
                .collect::<Result<_, _>>()?;
            Ok(Self { row: row.into(), delimiter, is_padded, names })
        };
        // Of equals, the last is taken.
        let best = delimiters.iter().rev().map(split).max_by_key(|header: &Result<_, String>| {
            let names = &header.as_ref().ok()?.names;
            Some((names.iter().any(|found| is_like(found, name)), names.len()))
        });
        best.expect("there is a delimiter")
    }

    pub fn is_one_cell(&self) -> bool {
        self.names.iter().filter(|name| !name.is_empty()).count() == 1
    }

    /// The column of exactly this name, or else one that differs in case and surrounding space.
    pub fn column(&self, name: &str) -> Result<Option<Column>, String> {
        let is_exact = self.names.iter().any(|found| found == name);
        let mut matches = (0..self.names.len()).filter(|&index| {
            if is_exact { self.names[index] == name } else { is_like(&self.names[index], name) }
        });
        match (matches.next(), matches.next()) {
            (Some(first), Some(second)) => {
                let (first, second) = (first + 1, second + 1);
                Err(format!("columns {first} and {second} are both named {name:?}: rename one"))
            }
            (first, _) => Ok(first.map(|index| Column {
                header: self.row.clone(),
                delimiter: self.delimiter,
                is_padded: self.is_padded,
                index,
                width: self.names.len(),
            })),
        }
    }

    pub fn lacks(&self, name: &str) -> String {
        let names: Vec<_> = self.names.iter().map(|name| quoted(name.as_bytes())).collect();
        let way_out = match str::from_utf8(&self.row) {
            Ok(_) => "",
            Err(_) => ". The header is not UTF-8: give its --encoding",
        };
        format!("no column is named {name:?}; the columns are {}{way_out}", names.join(", "))
    }
}

/// A header may be marked as a comment, as in `#id,name`.
fn is_like(found: &str, name: &str) -> bool {
    let (found, name) = (found.trim().to_lowercase(), name.trim().to_lowercase());
    found == name || found.strip_prefix('#').is_some_and(|found| found.trim_start() == name)
}

/// The place of the key in a file's rows.
pub struct Column {
    pub header: Vec<u8>,
    pub delimiter: u8,
    pub index: usize,
    is_padded: bool,
    width: usize,
}

impl Column {
    /// This column's value in a row.
    #[inline]
    pub fn select<'a>(&self, row: &'a [u8], arena: &'a Bump) -> Result<&'a [u8], String> {
        let (mut value, mut count) = (None, 0);
        for field in self.fields(row) {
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
        match value.map(fields::unquote) {
            Some(Cow::Borrowed(value)) => Ok(value),
            Some(Cow::Owned(value)) => Ok(arena.alloc_slice_copy(&value)),
            None => Err(fields::too_few(count, self.index, self.delimiter)),
        }
    }

    /// Says whether a row has a field for each of the header's names, and no other.
    pub fn fits(&self, row: &[u8]) -> bool {
        self.fields(row).count() == self.width
    }

    pub fn has_stray_quote(&self, row: &[u8]) -> bool {
        self.fields(row).any(|field| field.is_err())
    }

    #[inline]
    fn fields<'a>(&self, row: &'a [u8]) -> impl Iterator<Item = Result<&'a [u8], String>> {
        fields::with_quotes(row, self.delimiter, self.is_padded)
    }
}
