//! Cutting a stream into blocks of whole rows.

use super::quoting::Quoting;
use super::unpack::Reader;
use anyhow::Result;
use memchr::{memchr, memchr2, memrchr2};
use std::fmt;
use std::ops::Range;

/// Large enough to hide the cost of taking turns, and small enough to stay in cache.
pub const BLOCK_BYTES: usize = 256 << 10;

const MAX_LINE_MIB: usize = 16;
const MAX_LINE_BYTES: usize = MAX_LINE_MIB << 20;

/// The next block, if one is asked for, starts after this line.
#[derive(Debug)]
pub struct LineTooLong {
    has_quoting: bool,
}

impl fmt::Display for LineTooLong {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let hint = if self.has_quoting { ", or a quote is never closed" } else { "" };
        write!(f, "the line is longer than the limit of {MAX_LINE_MIB} MiB{hint}")
    }
}

impl std::error::Error for LineTooLong {}

pub struct Blocks {
    /// `None` after the end, since a terminal would wait for more.
    reader: Option<Reader>,
    /// Read, and not yet in a block.
    pending: Vec<u8>,
    /// The last block ended in CR, so an LF that follows ends no further line.
    after_cr: bool,
    /// What is pending starts a line that was too long.
    in_long_line: bool,
}

impl Blocks {
    pub fn new(reader: Reader) -> Self {
        Self { reader: Some(reader), pending: Vec::new(), after_cr: false, in_long_line: false }
    }

    /// Returns as soon as it has a whole row, so slow input is answered as it comes. The block is
    /// empty only at the end. With `quoting`, it is never cut inside quotes.
    pub fn next<'a>(
        &mut self,
        buffer: &'a mut Buffer,
        quoting: Option<&Quoting>,
    ) -> Result<&'a [u8]> {
        if std::mem::take(&mut self.in_long_line) {
            self.skip_line()?;
        }
        let (mut len, mut searched) = (self.pending.len(), 0);
        buffer.first(len).copy_from_slice(&self.pending);
        let (start, end) = loop {
            let text = buffer.first(len);
            let start = usize::from(self.after_cr && text.starts_with(b"\n"));
            if memchr2(b'\n', b'\r', &text[searched..]).is_some()
                && let Some(end) = last_row_end(&text[start..], quoting)
            {
                break (start, start + end);
            }
            let Some(reader) = &mut self.reader else { break (start, len) };
            let room = (start + MAX_LINE_BYTES + 1 - len).min(BLOCK_BYTES);
            if room == 0 {
                (self.pending, self.in_long_line) = (text[start..].into(), true);
                return Err(LineTooLong { has_quoting: quoting.is_some() }.into());
            }
            searched = len;
            match reader.read(&mut buffer.first(len + room)[len..])? {
                0 => self.reader = None,
                read => len += read,
            }
        };
        let (block, rest) = buffer.first(len)[start..].split_at(end - start);
        rest.clone_into(&mut self.pending);
        self.after_cr = block.ends_with(b"\r");
        Ok(block)
    }

    fn skip_line(&mut self) -> Result<()> {
        loop {
            if let Some(end) = memchr2(b'\n', b'\r', &self.pending) {
                self.after_cr = self.pending[end] == b'\r';
                self.pending.drain(..=end);
                return Ok(());
            }
            self.pending.resize(BLOCK_BYTES, 0);
            let read =
                self.reader.as_mut().map_or(Ok(0), |reader| reader.read(&mut self.pending))?;
            self.pending.truncate(read);
            if read == 0 {
                self.reader = None;
                return Ok(());
            }
        }
    }

    /// Takes back the end of the last block, from a point that is not inside a CRLF.
    pub fn unread(&mut self, rest: &[u8]) {
        self.pending.splice(..0, rest.iter().copied());
        self.after_cr &= rest.is_empty();
    }
}

/// Memory for a block, which starts in the middle of a page.
///
/// Files are read from near the start of a page. On AMD Zen 3, the kernel's copy is five times
/// slower when its target lies 1 to 31 bytes further into a page than its source, which is just
/// where a plain vector would put it.
#[derive(Default)]
pub struct Buffer {
    bytes: Vec<u8>,
    start: usize,
}

impl Buffer {
    /// Grows to `len` if need be, and keeps its content.
    fn first(&mut self, len: usize) -> &mut [u8] {
        const PAGE: usize = 4096;
        let content = &self.bytes[self.start..];
        if content.len() < len {
            let mut bytes = vec![0; 2 * len + PAGE];
            self.start = (PAGE / 2).wrapping_sub(bytes.as_ptr().addr()) % PAGE;
            bytes[self.start..][..content.len()].copy_from_slice(content);
            self.bytes = bytes;
        }
        &mut self.bytes[self.start..][..len]
    }
}

/// The position after the last line end that is outside quotes.
fn last_row_end(text: &[u8], quoting: Option<&Quoting>) -> Option<usize> {
    let mut end = memrchr2(b'\n', b'\r', text)?;
    let Some(quoting) = quoting.filter(|_| memchr(b'"', text).is_some()) else {
        return Some(end + 1);
    };
    let is_quoted = |quote: Range<usize>| quote.start < end && end < quote.end;
    if !quoting.spans(text).any(is_quoted) {
        return Some(end + 1);
    }
    let quotes: Vec<_> = quoting.spans(text).collect();
    for quote in quotes.iter().rev() {
        if quote.end <= end {
            break;
        } else if quote.start < end {
            end = memrchr2(b'\n', b'\r', &text[..quote.start])?;
        }
    }
    Some(end + 1)
}
