//! Standard output, with an exact account of the lines that reached it.

use super::rows::Selection;
use crate::input::{Batch, Flow, as_file};
use anyhow::{Context, Result};
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::ops::Range;

/// A pipe takes a write of this size whole or not at all.
const PIPE_BUF: usize = if cfg!(target_os = "linux") { 4096 } else { 512 };

pub struct Output {
    file: File,
    is_file: bool,
    /// The most bytes in one write, unless a line is longer.
    most_bytes: usize,
    text: Vec<u8>,
}

impl Output {
    pub fn new() -> Result<Self> {
        let file = as_file(io::stdout()).context("standard output")?;
        let is_file = file.metadata().context("standard output")?.is_file();
        Ok(Self { file, is_file, most_bytes: usize::MAX, text: Vec::new() })
    }

    /// Writes so that a wait for a slow reader never comes in the middle of the lines.
    pub fn in_whole_lines(self) -> Self {
        Self { most_bytes: if self.is_file { usize::MAX } else { PIPE_BUF }, ..self }
    }

    pub fn is_file(&self) -> bool {
        self.is_file
    }

    /// Waits until what was written to a file would survive a crash.
    pub fn sync(&self) -> Result<()> {
        if self.is_file { self.file.sync_data().context("standard output") } else { Ok(()) }
    }

    pub fn print_line(&mut self, line: &[u8]) -> Result<Flow> {
        flow(self.file.write_all(&[line, b"\n"].concat()))
    }

    /// Writes the first selected lines among the `waiting` rows, which then start at the first that
    /// is not wholly written, even after an error. Says whether anyone still reads.
    pub fn print(
        &mut self,
        batch: &Batch,
        selection: &Selection,
        waiting: &mut Range<usize>,
    ) -> Result<Flow> {
        let (rows, mut end) = (waiting.clone(), waiting.end);
        self.text.clear();
        for row in selection.within(rows.clone()) {
            let line = batch.lines[row];
            if self.text.len() + line.len() >= self.most_bytes && !self.text.is_empty() {
                end = row;
                break;
            }
            self.text.extend_from_slice(line);
            self.text.push(b'\n');
        }
        let mut counter = Counter { file: &self.file, bytes: 0 };
        let written = counter.write_all(&self.text);
        if written.is_err() {
            let mut bytes = 0;
            let is_cut = |&row: &usize| {
                bytes += batch.lines[row].len() + 1;
                bytes > counter.bytes
            };
            end = selection.within(rows).find(is_cut).unwrap_or(end);
        }
        waiting.start = end;
        flow(written)
    }
}

fn flow(written: io::Result<()>) -> Result<Flow> {
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(Flow::Break(())),
        written => written.map(Flow::Continue).context("standard output"),
    }
}

/// `write_all` does not say how far it got.
struct Counter<'a> {
    file: &'a File,
    bytes: usize,
}

impl Write for Counter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect(|written| self.bytes += written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
