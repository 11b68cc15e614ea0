//! Reading keys: files and pipes -> text -> blocks of whole rows -> batches of key texts.

mod batch;
mod blocks;
mod column;
mod comments;
mod fields;
mod header;
mod json;
mod lines;
mod names;
mod quoting;
mod scan;
mod search;
mod select;
mod source;
mod survey;
mod tally;
mod unpack;

pub use batch::{Batch, Flow};
pub use select::Wanted;
pub use source::as_file;
pub use tally::Tally;

use crate::args::{Encoding, KeyInput};
use anyhow::{Context, Result, bail};
use blocks::{BLOCK_BYTES, Blocks};
use bumpalo::Bump;
use comments::Comments;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use quoting::Quoting;
use scan::Position;
use select::{Place, Selector};
use source::Source;
use std::path::Path;
use survey::Survey;

/// Reading and inserting take turns, so more threads than this would only wait.
const MAX_THREADS: usize = 8;

/// The keys that a command was given.
pub struct Input<'a> {
    args: &'a KeyInput,
    wanted: Wanted,
    sources: Vec<Source>,
    shows_progress: bool,
    checks_layout: bool,
}

impl<'a> Input<'a> {
    /// Fails at once if a file is missing.
    pub fn new(args: &'a KeyInput, wanted: Wanted) -> Result<Self> {
        if args.delimiter.is_some_and(|delimiter| args.comment_marks().contains(&delimiter)) {
            bail!("the --delimiter cannot also start a --comment");
        }
        let sources = match (&args.key[..], &args.files[..]) {
            ([], []) => vec![Source::new(Path::new("-"))?],
            (_, files) => files.iter().map(|path| Source::new(path)).collect::<Result<_>>()?,
        };
        let shows_progress = !sources.iter().any(Source::is_terminal);
        Ok(Self { args, wanted, sources, shows_progress, checks_layout: false })
    }

    /// For keys that go into a filter: a published list is not taken for plain text by default.
    pub fn to_insert(args: &'a KeyInput, wanted: Wanted) -> Result<Self> {
        let is_unquoted = args.column.is_some() || args.json_field.is_some();
        let checks_layout = args.key_type.is_none() && !wanted.is_typed() && !is_unquoted;
        Ok(Self { checks_layout, ..Self::new(args, wanted)? })
    }

    pub fn hide_progress(&mut self) {
        self.shows_progress = false;
    }

    /// Says whether keys come from the regular file at `path`.
    pub fn includes(&self, path: &Path) -> bool {
        path.is_file()
            && same_file::Handle::from_path(path)
                .is_ok_and(|file| self.sources.iter().any(|source| source.is_same_file(&file)))
    }

    pub fn can_reread(&self) -> bool {
        self.sources.iter().all(|source| source.len().is_some())
    }

    /// Copies pipes to temporary files.
    pub fn make_rereadable(&mut self) -> Result<()> {
        self.sources.iter_mut().try_for_each(Source::make_rereadable)
    }

    /// The name of a file that was written to since the command started.
    pub fn changed_file(&self) -> Option<&str> {
        self.sources.iter().find(|source| source.has_changed()).map(|source| &*source.name)
    }

    /// Runs `work` on batches in parallel, and hands each output to `commit` in input order.
    /// `work` is given an earlier output to overwrite.
    pub fn scan<T: Default>(
        &self,
        activity: &'static str,
        work: impl Fn(&mut Batch, &mut T) -> Result<()> + Sync,
        mut commit: impl FnMut(&Batch, &T) -> Result<Flow> + Send,
    ) -> Result<Tally> {
        let mut tally = Tally::default();
        if self.sources.is_empty() {
            let (arena, mut output) = (Bump::new(), T::default());
            let keys: Vec<_> = self.args.key.iter().map(|key| key.as_encoded_bytes()).collect();
            let selector = self.selector(Place::Argument, Comments::new(b"", false, false));
            let mut batch = selector.read(&[], &keys, &arena);
            work(&mut batch, &mut output)?;
            if let Some((_, message)) = &batch.faults.first {
                bail!("--key: {message}");
            }
            return commit(&batch, &output).map(|_| tally);
        }
        let (args, progress) = (self.args, self.progress_bar(activity));
        let checks_tabs = args.delimiter.is_none() && args.field.is_some_and(|n| n.get() == 1);
        for source in &self.sources {
            let (name, mut line) = (&source.name, 1);
            let reader = source.open(args.encoding, &progress).with_context(|| name.clone())?;
            let mut blocks = Blocks::new(reader);
            let selector = self
                .read_header(&mut blocks, &mut line)
                .with_context(|| format!("{name}:{line}"))?;
            let position = Position {
                name,
                line,
                skips_bad_lines: args.skip_bad_lines,
                survey: Survey::new(self.checks_layout, checks_tabs),
                tally: &mut tally,
            };
            let threads = self.threads(source);
            if scan::scan(blocks, &selector, position, threads, &work, &mut commit)?.is_break() {
                // A count of part of the input would mislead.
                return Ok(Tally::default());
            }
        }
        Ok(tally)
    }

    /// Reads a file's header, if it has one, counting `line` on.
    fn read_header(&self, blocks: &mut Blocks, line: &mut u64) -> Result<Selector> {
        let KeyInput { column, json_field, delimiter, field, .. } = self.args;
        let has_fields = column.is_some() || delimiter.is_some() || field.is_some();
        let has_cells = has_fields && *delimiter != Some(b' ');
        let comments = Comments::new(self.args.comment_marks(), self.wanted.is_typed(), has_cells);
        let place = match (column, json_field) {
            (Some(name), _) => header::find(blocks, name, *delimiter, &comments, line)?
                .map_or(Place::Line, Place::Column),
            (_, Some(path)) => Place::Json(path.clone()),
            _ if has_fields => Place::Field {
                delimiter: delimiter.unwrap_or(b'\t'),
                index: field.map_or(0, |field| field.get() - 1),
            },
            _ => Place::Line,
        };
        Ok(self.selector(place, comments))
    }

    fn selector(&self, place: Place, comments: Comments) -> Selector {
        let delimiter = match &place {
            Place::Field { delimiter, .. } => Some(*delimiter),
            Place::Column(column) => Some(column.delimiter),
            _ => None,
        };
        Selector {
            quoting: Quoting::new(delimiter.as_slice(), &comments),
            place,
            comments,
            wanted: self.wanted,
            skips_bad_lines: self.args.skip_bad_lines,
            takes_bytes: matches!(self.args.encoding, Some(Encoding::Bytes)),
        }
    }

    /// A pipe gets one: a second, waiting for input, would hold up an error or `--quiet`.
    fn threads(&self, source: &Source) -> usize {
        if source.len().is_none_or(|len| len <= BLOCK_BYTES as u64) {
            return 1;
        }
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        self.args.threads.map_or_else(|| cores().min(MAX_THREADS), usize::from)
    }

    /// It draws only if standard error is a terminal.
    fn progress_bar(&self, activity: &'static str) -> ProgressBar {
        if !self.shows_progress {
            return ProgressBar::hidden();
        }
        let (bar, template) = match self.sources.iter().map(Source::len).sum() {
            Some(len) => {
                (ProgressBar::new(len), "{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left")
            }
            None => (ProgressBar::no_length(), "{msg} {spinner} {bytes}, {bytes_per_sec}"),
        };
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        bar.with_style(style).with_message(activity).with_finish(ProgressFinish::AndClear)
    }
}
