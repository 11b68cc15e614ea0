//! Reading keys: files and pipes -> text -> blocks of whole lines -> batches of keys.

mod batch;
mod blocks;
mod lines;
mod scan;
mod search;
mod source;
mod table;

pub use batch::Batch;
pub use source::as_file;

use crate::args::KeyInput;
use crate::keys::{Keys, Scheme};
use anyhow::{Result, bail};
use batch::Selector;
use bumpalo::Bump;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use source::Source;
use std::ops::ControlFlow;
use std::path::Path;

/// Reading and inserting take turns, so more threads than this would only wait.
const MAX_THREADS: usize = 8;

/// Says whether to read on.
pub type Flow = ControlFlow<()>;

/// The keys that a command was given.
pub struct Input<'a> {
    args: &'a KeyInput,
    scheme: Scheme,
    sources: Vec<Source>,
    shows_progress: bool,
}

impl<'a> Input<'a> {
    /// Fails at once if a file is missing.
    pub fn new(args: &'a KeyInput, scheme: Scheme) -> Result<Self> {
        let sources = match (&args.key[..], &args.files[..]) {
            ([], []) => vec![Source::new(Path::new("-"))?],
            (_, files) => files.iter().map(|path| Source::new(path)).collect::<Result<_>>()?,
        };
        let shows_progress = !sources.iter().any(Source::is_terminal);
        Ok(Self { args, scheme, sources, shows_progress })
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

    /// Counts the keys, and leaves them to be read again. For that, pipes go to temporary files.
    pub fn count(&mut self) -> Result<u64> {
        self.sources.iter_mut().try_for_each(Source::make_rereadable)?;
        self.for_each("counting", |_| {})
    }

    /// Hands `each` the keys in input order, and counts them.
    pub fn for_each(
        &self,
        activity: &'static str,
        mut each: impl FnMut(Keys) + Send,
    ) -> Result<u64> {
        let mut count = 0;
        self.scan(
            activity,
            |_, ()| Ok(()),
            |batch, ()| {
                each(batch.keys);
                count += batch.lines.len() as u64;
                Ok(Flow::Continue(()))
            },
        )?;
        Ok(count)
    }

    /// Runs `work` on batches in parallel, and hands each output to `commit` in input order.
    /// `work` is given an earlier output to overwrite.
    pub fn scan<T: Default>(
        &self,
        activity: &'static str,
        work: impl Fn(&Batch, &mut T) -> Result<()> + Sync,
        mut commit: impl FnMut(&Batch, &T) -> Result<Flow> + Send,
    ) -> Result<()> {
        if self.sources.is_empty() {
            let (arena, mut output) = (Bump::new(), T::default());
            let keys =
                arena.alloc_slice_fill_iter(self.args.key.iter().map(|key| key.as_encoded_bytes()));
            let (batch, fault) = Batch::parse(keys, &Selector::Whole, self.scheme, &arena);
            if let Some(fault) = fault {
                bail!("--key: {}", fault.message);
            }
            return work(&batch, &mut output).and_then(|()| commit(&batch, &output)).map(drop);
        }
        let progress = self.progress_bar(activity);
        for source in &self.sources {
            if scan::scan(self, source, &progress, &work, &mut commit)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn threads(&self) -> usize {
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
