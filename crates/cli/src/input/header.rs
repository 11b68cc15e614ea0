//! Finding the header of CSV or TSV, which may stand under titles, or in a comment.

use super::blocks::{Blocks, Buffer};
use super::column::{Column, Header};
use super::comments::{self, Comments};
use super::quoting::Quoting;
use super::{fields, lines};
use anyhow::{Error, Result, anyhow};
use bumpalo::Bump;

const DELIMITERS: &[u8] = b",\t;|";

/// Rows of one cell that may stand above the header, such as a title or `sep=;`.
const MAX_TITLE_ROWS: usize = 20;

/// Reads up to the first row of values, counting `line` on. `None` if the file has no rows.
pub fn find(
    blocks: &mut Blocks,
    name: &str,
    delimiter: Option<u8>,
    comments: &Comments,
    line: &mut u64,
) -> Result<Option<Column>> {
    let delimiters = if delimiter.is_some() { delimiter.as_slice() } else { DELIMITERS };
    let (quoting, mut buffer) = (Quoting::new(delimiters, comments), Buffer::default());
    let mut search =
        Search { name, delimiters, comments, commented: None, mark: None, titles: Vec::new() };
    'blocks: loop {
        let text = blocks.next(&mut buffer, Some(&quoting))?;
        if text.is_empty() {
            break;
        }
        let arena = Bump::new();
        let (rows, lines) = lines::split(text, Some(&quoting), &arena);
        let (next_block, mut counted) = (*line + lines, text);
        for row in rows.iter().filter(|row| !fields::is_blank(row, delimiters)) {
            *line += lines::before(counted, row);
            counted = &text[lines::offset(text, row)..];
            if let Some((column, len)) = search.read(row, &quoting, *line).map_err(Error::msg)? {
                *line += lines::before(counted, &counted[len..]);
                blocks.unread(&counted[len..]);
                return Ok(Some(column));
            }
            if search.titles.len() > MAX_TITLE_ROWS {
                break 'blocks;
            }
        }
        *line = next_block;
    }
    // What looked like a title was the header of a single column.
    let Some((title_line, error)) = search.titles.first() else { return Ok(search.commented) };
    *line = *title_line;
    Err(anyhow!("{error}"))
}

struct Search<'a> {
    name: &'a str,
    delimiters: &'a [u8],
    comments: &'a Comments,
    /// From the last comment that names the column.
    commented: Option<Column>,
    /// What seems to start comments, though it was not given.
    mark: Option<char>,
    /// The line of each, and the error to give if it was the header.
    titles: Vec<(u64, String)>,
}

impl Search<'_> {
    /// The column, once it is known, and the length of the row's part that is not values.
    fn read(
        &mut self,
        row: &[u8],
        quoting: &Quoting,
        line: u64,
    ) -> Result<Option<(Column, usize)>, String> {
        if self.comments.is_comment(row) {
            let names = self.comments.without_marks(row);
            let header = Header::read(row, names, self.delimiters, self.name);
            let column = header.and_then(|header| header.column(self.name)).ok().flatten();
            self.commented = column.or(self.commented.take());
            return Ok(None);
        }
        self.mark = self.mark.or(comments::usual_mark(row));
        let cells = quoting.without_remark(row);
        let header = Header::read(row, cells, self.delimiters, self.name)
            .map_err(|message| comments::suggest(message, self.mark))?;
        let column = header.column(self.name);
        let commented = self.commented.take_if(|commented| commented.fits(cells));
        match (column, commented) {
            (Ok(Some(column)), Some(commented)) if column.index != commented.index => Err(format!(
                "this row and a comment above it put {:?} in different columns: remove the \
                 comment, or the mark before it if it is the header",
                self.name
            )),
            (Ok(Some(column)), _) if !header.is_one_cell() || self.titles.is_empty() => {
                Ok(Some((column, row.len())))
            }
            (_, Some(commented)) => Ok(Some((commented, 0))),
            (Err(message), None) => Err(message),
            _ if self.commented.is_none() && self.comments.may_be_comment(row) => Ok(None),
            _ if header.is_one_cell() => {
                self.titles.push((line, comments::suggest(header.lacks(self.name), self.mark)));
                Ok(None)
            }
            _ => Err(comments::suggest(header.lacks(self.name), self.mark)),
        }
    }
}
