//! A block's rows, the texts of their keys, and what could not be read.

use super::comments::{self, Comments};
use super::search::is_line_end;
use std::ops::ControlFlow;

/// Says whether to read on.
pub type Flow = ControlFlow<()>;

/// Rows of input, and their keys as text.
pub struct Batch<'a> {
    /// As they were read, without their line ends.
    pub lines: &'a [&'a [u8]],
    pub texts: &'a [&'a [u8]],
    /// The row of each text. `None` if every row has exactly one.
    pub rows: Option<&'a [usize]>,
    /// The header row of their file, with `--column`.
    pub header: Option<&'a [u8]>,
    /// The rows that get no answer.
    pub dropped: Vec<usize>,
    /// How many rows have an empty key.
    pub(super) missing: u64,
    pub(super) faults: Faults<'a>,
}

impl<'a> Batch<'a> {
    /// Each line is its own key.
    pub(super) fn of_lines(lines: &'a [&'a [u8]], faults: Faults<'a>) -> Self {
        let dropped = Vec::new();
        Self { lines, texts: lines, rows: None, header: None, dropped, missing: 0, faults }
    }

    /// Notes that the text at `index` is not a key, and says whether to read the next.
    #[cold]
    pub fn reject(&mut self, index: usize, message: String) -> Flow {
        let row = self.rows.map_or(index, |rows| rows[index]);
        if self.dropped.last() == Some(&row) {
            return Flow::Continue(());
        }
        let is_whole_line =
            self.faults.takes_whole_lines && comments::usual_mark(self.lines[row]).is_none();
        let message = match way_to_key(self.texts[index]).filter(|_| is_whole_line) {
            Some(advice) => format!("{message}. If the key is part of the line, {advice}"),
            None => message,
        };
        let flow = self.faults.add(self.lines[row], message);
        self.dropped.extend(row..if flow.is_break() { self.lines.len() } else { row + 1 });
        flow
    }
}

/// The options that would find the key in text that has several parts.
fn way_to_key(text: &[u8]) -> Option<&'static str> {
    let has = |bytes: &[u8]| text.trim_ascii().iter().any(|byte| bytes.contains(byte));
    if text.starts_with(b"{\"") {
        Some("name it with --json-field")
    } else if has(b",\t; ") {
        Some("give its --column, or its --delimiter and --field")
    } else {
        let mut parts = text.split(|&byte| byte == b':');
        (parts.clone().count() == 2 && !parts.any(|part| part.starts_with(b"/")))
            .then_some("pass --delimiter :")
    }
}

/// The rows that could not be read.
pub struct Faults<'a> {
    pub count: u64,
    /// The first row, and what is wrong with it.
    pub first: Option<(&'a [u8], String)>,
    /// Whether reading goes on past them.
    skips: bool,
    /// No option named a part of the line.
    takes_whole_lines: bool,
    comments: &'a Comments,
}

impl<'a> Faults<'a> {
    pub fn new(skips: bool, takes_whole_lines: bool, comments: &'a Comments) -> Self {
        Self { count: 0, first: None, skips, takes_whole_lines, comments }
    }

    #[cold]
    pub fn add(&mut self, row: &'a [u8], message: String) -> Flow {
        if self.comments.may_be_comment(row) && !row.iter().copied().any(is_line_end) {
            return Flow::Continue(());
        }
        self.count += 1;
        // Keys are read after all the rows were split, so a later fault may be an earlier row.
        if self.first.as_ref().is_none_or(|(first, _)| row.as_ptr() < first.as_ptr()) {
            self.first = Some((row, comments::suggest(message, comments::usual_mark(row))));
        }
        if self.skips { Flow::Continue(()) } else { Flow::Break(()) }
    }
}
