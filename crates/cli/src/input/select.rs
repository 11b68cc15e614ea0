//! From rows to the texts of their keys.

use super::batch::{Batch, Faults, Flow};
use super::column::Column;
use super::comments::Comments;
use super::quoting::Quoting;
use super::search::is_line_end;
use super::{fields, json, names};
use bloomline::KeyType;
use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use memchr::memchr3;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

const NOT_UTF8: &str = "the text is not UTF-8, so other programs would miss its key: give its \
    --encoding, such as windows-1252 for Excel's CSV, or --encoding bytes to take it as it is";

/// What the filter's keys are, as far as finding them in a row depends on it.
#[derive(Clone, Copy, Default)]
pub struct Wanted {
    pub key_type: Option<KeyType>,
    /// White space around a text key is ignored.
    pub trims: bool,
    /// A name also stands for its parents.
    pub parents: bool,
}

impl Wanted {
    pub fn is_typed(self) -> bool {
        !matches!(self.key_type, None | Some(KeyType::Text))
    }
}

/// The part of a row that is its key.
pub enum Place {
    /// All of it, even if it is blank.
    Argument,
    Line,
    Field {
        delimiter: u8,
        index: usize,
    },
    Column(Column),
    Json(String),
}

/// How one file's rows are read.
pub struct Selector {
    pub place: Place,
    pub wanted: Wanted,
    pub comments: Comments,
    pub quoting: Quoting,
    pub skips_bad_lines: bool,
    /// A column may hold any bytes.
    pub takes_bytes: bool,
}

impl Selector {
    /// `None` unless a row may go on past a line end.
    pub fn row_quoting(&self) -> Option<&Quoting> {
        matches!(self.place, Place::Column(_)).then_some(&self.quoting)
    }

    /// Reads the rows of a `block`, up to the first fault unless those are skipped.
    pub fn read<'a>(&'a self, block: &[u8], rows: &'a [&'a [u8]], arena: &'a Bump) -> Batch<'a> {
        let faults =
            Faults::new(self.skips_bad_lines, matches!(self.place, Place::Line), &self.comments);
        // Searching the whole block once spares most rows every check.
        let has_byte_order_marks = rows.iter().any(|row| row.first() == BYTE_ORDER_MARK.first());
        if !has_byte_order_marks && self.are_keys(block, rows) {
            return Batch::of_lines(rows, faults);
        }
        let has_comments = self.comments.occur_in(block);
        let checks_utf8 = matches!(self.place, Place::Column(_))
            && !self.takes_bytes
            && str::from_utf8(block).is_err();
        let mut reader = Reader {
            selector: self,
            arena,
            has_comments,
            has_byte_order_marks,
            checks_utf8,
            lines: ArenaVec::with_capacity_in(rows.len(), arena),
            texts: ArenaVec::with_capacity_in(rows.len(), arena),
            rows: ArenaVec::new_in(arena),
            is_one_each: true,
            missing: 0,
            faults,
        };
        for row in rows {
            if let Err(message) = reader.read(row)
                && reader.fail(row, message).is_break()
            {
                break;
            }
        }
        reader.finish()
    }

    /// Says whether each row of a block is one key, as it stands.
    fn are_keys(&self, block: &[u8], rows: &[&[u8]]) -> bool {
        // With no blank, there is no remark, no blank line and no second name.
        matches!(self.place, Place::Line)
            && !self.wanted.parents
            && (self.keeps_white_space() || memchr3(b' ', b'\t', b'\x0c', block).is_none())
            && (self.comments.is_empty()
                || !rows.iter().any(|row| self.comments.may_be_comment(row)))
    }

    fn keeps_white_space(&self) -> bool {
        !self.wanted.is_typed() && !self.wanted.trims
    }
}

struct Reader<'a> {
    selector: &'a Selector,
    arena: &'a Bump,
    has_comments: bool,
    has_byte_order_marks: bool,
    checks_utf8: bool,
    lines: ArenaVec<'a, &'a [u8]>,
    texts: ArenaVec<'a, &'a [u8]>,
    /// The row of each text. It is left empty for as long as each row has one.
    rows: ArenaVec<'a, usize>,
    is_one_each: bool,
    missing: u64,
    faults: Faults<'a>,
}

impl<'a> Reader<'a> {
    /// Adds a row and its keys, unless it is blank or a comment.
    #[inline(always)]
    fn read(&mut self, mut line: &'a [u8]) -> Result<(), String> {
        let Selector { place, comments, quoting, wanted, .. } = self.selector;
        // Files that were joined by `cat` each bring their own mark, and their own header.
        if self.has_byte_order_marks
            && let Some(rest) = line.strip_prefix(BYTE_ORDER_MARK)
        {
            if rest.is_empty() || matches!(place, Place::Column(column) if column.header == rest) {
                return Ok(());
            }
            line = rest;
        }
        let mut row = line;
        if self.has_comments {
            row = match place {
                _ if comments.is_comment(line) => return Ok(()),
                Place::Field { .. } | Place::Column(_) => quoting.without_remark(line),
                Place::Line if wanted.is_typed() => comments.without_remark(line),
                _ => line,
            };
        }
        let first_text = self.texts.len();
        match *place {
            Place::Argument => self.push(row),
            Place::Line if self.selector.keeps_white_space() => self.push(row),
            Place::Line | Place::Json(_) if fields::is_blank(row, &[]) => return Ok(()),
            Place::Field { delimiter, .. } | Place::Column(Column { delimiter, .. })
                if fields::is_blank(row, &[delimiter]) =>
            {
                return Ok(());
            }
            Place::Line if wanted.key_type == Some(KeyType::Domain) => self.read_names(row),
            Place::Line => self.push(row),
            Place::Field { delimiter, index } => {
                self.push_cell(fields::nth(row, delimiter, index)?)
            }
            Place::Column(ref column) => {
                let cell = column.select(row, self.arena)?;
                if self.checks_utf8 && str::from_utf8(cell).is_err() {
                    return Err(NOT_UTF8.into());
                }
                self.push_cell(cell);
            }
            Place::Json(ref path) => self.read_json(row, path)?,
        }
        if !self.is_one_each || self.texts.len() != first_text + 1 {
            self.list_rows(first_text);
        }
        self.lines.push(line);
        Ok(())
    }

    /// Notes the texts from `first_text` on as those of the row that is being read.
    #[inline]
    fn list_rows(&mut self, first_text: usize) {
        if std::mem::take(&mut self.is_one_each) {
            self.rows.extend(0..first_text);
        }
        for _ in first_text..self.texts.len() {
            self.rows.push(self.lines.len());
        }
        self.missing += u64::from(self.texts.len() == first_text);
    }

    #[inline(never)]
    fn read_names(&mut self, row: &'a [u8]) {
        names::on_line(row, |name| self.push(name));
    }

    #[inline(never)]
    fn read_json(&mut self, row: &'a [u8], path: &str) -> Result<(), String> {
        let first_text = self.texts.len();
        json::values(row, path, self.arena, |text| self.push_filled(text))
            .inspect_err(|_| self.texts.truncate(first_text))
    }

    #[inline(always)]
    fn push_cell(&mut self, mut cell: &'a [u8]) {
        if self.has_comments && self.selector.wanted.is_typed() {
            cell = self.selector.comments.without_remark(cell);
        }
        self.push_filled(cell);
    }

    /// An empty value is no key, or all the rows without one would match each other.
    #[inline(always)]
    fn push_filled(&mut self, text: &'a [u8]) {
        if !fields::is_blank(text, &[]) {
            self.push(text);
        }
    }

    #[inline(always)]
    fn push(&mut self, text: &'a [u8]) {
        self.texts.push(text);
        if self.selector.wanted.parents {
            self.push_parents(text);
        }
    }

    #[inline(never)]
    fn push_parents(&mut self, name: &'a [u8]) {
        names::parents(name, |parent| self.texts.push(parent));
    }

    #[cold]
    fn fail(&mut self, row: &'a [u8], message: String) -> Flow {
        let is_runaway = self.selector.skips_bad_lines
            && matches!(&self.selector.place, Place::Column(column) if column.has_stray_quote(row));
        if !is_runaway {
            return self.faults.add(row, message);
        }
        // A stray quote has swallowed the lines after it, which may be good rows.
        for line in row.split(|&byte| is_line_end(byte)).filter(|line| !line.is_empty()) {
            if let Err(message) = self.read(line) {
                self.faults.add(line, message)?;
            }
        }
        Flow::Continue(())
    }

    fn finish(self) -> Batch<'a> {
        let header = match &self.selector.place {
            Place::Column(column) => Some(&column.header[..]),
            _ => None,
        };
        Batch {
            texts: self.texts.into_bump_slice(),
            rows: (!self.is_one_each).then_some(self.rows.into_bump_slice()),
            header,
            missing: self.missing,
            ..Batch::of_lines(self.lines.into_bump_slice(), self.faults)
        }
    }
}
