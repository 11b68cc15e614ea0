//! Lines, and ends of lines, that are there for people.

/// The marks that start a comment.
#[derive(Clone)]
pub struct Comments {
    /// From `--comment`.
    given: Vec<u8>,
    /// Marks that cannot start a key of the type, and so need no option.
    implied: &'static [u8],
    /// Those of both sorts, by byte.
    marks: [bool; 256],
    /// A cell before the key may start with an implied mark, as in `#1001,10.0.0.1`.
    has_cells: bool,
}

impl Comments {
    pub fn new(given: &[u8], is_typed: bool, has_cells: bool) -> Self {
        let implied: &[u8] = match (is_typed, has_cells) {
            (false, _) => b"",
            (true, true) => b"#",
            (true, false) => b"#;",
        };
        let marks = std::array::from_fn(|byte| {
            given.iter().chain(implied).any(|&it| usize::from(it) == byte)
        });
        Self { given: given.into(), implied, marks, has_cells }
    }

    #[inline]
    fn is_mark(&self, byte: u8) -> bool {
        self.marks[usize::from(byte)]
    }

    /// `false` only if the text has no comment.
    pub fn occur_in(&self, text: &[u8]) -> bool {
        self.given.iter().chain(self.implied).any(|&mark| memchr::memchr(mark, text).is_some())
    }

    pub fn is_empty(&self) -> bool {
        self.given.is_empty() && self.implied.is_empty()
    }

    /// Says whether the line that starts this text is certainly a comment.
    pub fn is_comment(&self, text: &[u8]) -> bool {
        let Some((first, rest)) = text.split_first() else { return false };
        let is_no_cell = !self.has_cells || matches!(rest, [] | [b' ' | b'#', ..]);
        self.given.contains(first) || self.implied.contains(first) && is_no_cell
    }

    /// Such a line is a comment if no key can be read from it.
    #[inline]
    pub fn may_be_comment(&self, line: &[u8]) -> bool {
        line.first().is_some_and(|&first| self.is_mark(first))
    }

    /// Where a remark starts, in text that has no quotes.
    pub fn remark(&self, text: &[u8]) -> Option<usize> {
        if self.given.is_empty() {
            return None;
        }
        after_blank(text, |byte| self.given.contains(&byte))
    }

    /// A typed key, without the remark after it.
    pub fn without_remark<'a>(&self, key: &'a [u8]) -> &'a [u8] {
        let remark = after_blank(key, |byte| self.is_mark(byte));
        &key[..remark.unwrap_or(key.len())]
    }

    /// A comment's words.
    pub fn without_marks<'a>(&self, line: &'a [u8]) -> &'a [u8] {
        let is_lead = |byte: &&u8| **byte == b' ' || self.is_mark(**byte);
        &line[line.iter().take_while(is_lead).count()..]
    }
}

fn after_blank(text: &[u8], is_mark: impl Fn(u8) -> bool) -> Option<usize> {
    text.windows(2).position(|pair| matches!(pair[0], b' ' | b'\t') && is_mark(pair[1]))
}

/// The mark that starts a line, if it is one that comments often start with.
pub fn usual_mark(line: &[u8]) -> Option<char> {
    line.first().filter(|byte| b"#;!%".contains(byte)).map(|&mark| mark.into())
}

/// Adds the way out to an error that a comment with this mark may have caused.
pub fn suggest(message: String, mark: Option<char>) -> String {
    match mark {
        Some(mark) => format!("{message}. If {mark} starts a comment, pass --comment '{mark}'"),
        None => message,
    }
}
