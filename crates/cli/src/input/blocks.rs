//! Cutting a stream into blocks of whole rows.

use super::source::Reader;
use super::table;
use anyhow::{Result, bail};
use memchr::{memchr2, memrchr2};

/// Large enough to hide the cost of taking turns, and small enough to stay in cache.
pub const BLOCK_BYTES: usize = 256 << 10;

const MAX_LINE_MIB: usize = 16;
const MAX_LINE_BYTES: usize = MAX_LINE_MIB << 20;

pub struct Blocks {
    /// `None` after the end, since a terminal would wait for more.
    reader: Option<Reader>,
    /// Read, and not yet in a block.
    pending: Vec<u8>,
    /// The last block ended in CR, so an LF that follows ends no further line.
    after_cr: bool,
}

impl Blocks {
    pub fn new(reader: Reader) -> Self {
        Self { reader: Some(reader), pending: Vec::new(), after_cr: false }
    }

    /// Returns as soon as it has a whole row, so slow input is answered as it comes. The block is
    /// empty only at the end. With CSV `delimiters`, it is never cut inside quotes.
    pub fn next<'a>(&mut self, buffer: &'a mut Vec<u8>, delimiters: &[u8]) -> Result<&'a [u8]> {
        let (mut len, mut searched) = (self.pending.len(), 0);
        grow(buffer, len);
        buffer[..len].copy_from_slice(&self.pending);
        let end = loop {
            let start = usize::from(self.after_cr && buffer[..len].starts_with(b"\n"));
            let has_end = memchr2(b'\n', b'\r', &buffer[searched.max(start)..len]).is_some();
            if has_end
                && let Some(end) =
                    last_row_end(&buffer[..len], delimiters).filter(|&end| end > start)
            {
                break end;
            }
            let Some(reader) = &mut self.reader else { break len };
            let room = (start + MAX_LINE_BYTES + 1 - len).min(BLOCK_BYTES);
            if room == 0 {
                let hint = if delimiters.is_empty() { "" } else { ", or a quote is never closed" };
                bail!("the line is longer than the limit of {MAX_LINE_MIB} MiB{hint}");
            }
            grow(buffer, len + room);
            searched = len;
            match reader.read(&mut buffer[len..len + room])? {
                0 => self.reader = None,
                read => len += read,
            }
        };
        self.pending.clear();
        self.pending.extend_from_slice(&buffer[end..len]);
        let block = &buffer[..end];
        let block = block.strip_prefix(b"\n").filter(|_| self.after_cr).unwrap_or(block);
        self.after_cr = block.ends_with(b"\r");
        Ok(block)
    }

    /// Takes back the end of the last block, from a point that is not inside a CRLF.
    pub fn unread(&mut self, rest: &[u8]) {
        self.pending.splice(..0, rest.iter().copied());
        self.after_cr &= rest.is_empty();
    }
}

fn grow(buffer: &mut Vec<u8>, len: usize) {
    buffer.resize(buffer.len().max(len), 0);
}

/// The position after the last line end that is outside quotes.
fn last_row_end(text: &[u8], delimiters: &[u8]) -> Option<usize> {
    let quotes: Vec<_> = table::quoted_spans(text, delimiters).collect();
    let mut end = memrchr2(b'\n', b'\r', text)?;
    for quote in quotes.iter().rev() {
        if quote.contains(&end) {
            end = memrchr2(b'\n', b'\r', &text[..quote.start])?;
        }
    }
    Some(end + 1)
}
