//! The `--state` file, and the thread that saves it while the others wait for input or a reader.

use super::filter;
use super::output::Output;
use crate::args::Dedup;
use crate::keys::Scheme;
use crate::{destination, report};
use anyhow::{Context, Result, bail};
use bloomline::{AnyFilter, FileLock, Insert, KeyHash, KeyType, Kinds};
use signal_hook::consts::{SIGINT, SIGTERM};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{fs, process, thread};

/// How often the saving thread looks for a signal.
const POLL: Duration = Duration::from_millis(50);

/// How long a write may go on after a signal, before its reader is taken to have stalled.
const GRACE: Duration = Duration::from_secs(1);

/// Between saves lie at least this many times the last one's duration.
const WORK_PER_SAVE: u32 = 9;

pub struct State {
    kept: Mutex<Kept>,
    /// The signal that has asked the command to stop, or 0.
    signal: Arc<AtomicUsize>,
}

struct Kept {
    filter: AnyFilter,
    lock: FileLock,
    output: Output,
    /// The file, if this command made it and no key has come yet.
    unused: Option<PathBuf>,
    has_changed: bool,
    /// Lines are on their way out, and their keys are not in the filter yet.
    is_writing: bool,
}

impl State {
    /// Makes the file if there is none, and waits for its lock.
    pub fn open(args: &Dedup, path: &Path) -> Result<(Self, Scheme)> {
        if path == Path::new("-") {
            bail!("the state is kept in a file: give --state a name");
        }
        let (lock, is_ours) = create_and_lock(args, path)?;
        let (name, mut filter) = (|| path.display().to_string(), AnyFilter::load(path)?);
        filter::check(&filter, args).with_context(name)?;
        if filter.key_type().is_none() && filter.is_empty() {
            filter.declare(args.keys.key_type.unwrap_or(KeyType::Text))?;
        }
        let scheme = Scheme::exact(filter.key_rules(), &args.keys).with_context(name)?;
        filter::note_high_rate(&filter, args);
        let unused = fs::canonicalize(path).ok().filter(|_| is_ours && filter.is_empty());
        let output = Output::new()?;
        let kept = Kept { filter, lock, output, unused, has_changed: false, is_writing: false };
        Ok((Self { kept: Mutex::new(kept), signal: Arc::default() }, scheme))
    }

    /// Saves while `work` runs, and when it ends, however it does.
    pub fn keep_saved(self, every: Duration, work: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_usize(signal, self.signal.clone(), signal as usize)?;
        }
        let worked = thread::scope(|scope| {
            let (_running, ended) = mpsc::channel();
            thread::Builder::new().spawn_scoped(scope, || self.watch(every, ended))?;
            work(&self)
        });
        let mut kept = self.kept();
        let saved = kept.save();
        // An empty state would only clash with the options that put the mistake right.
        if let (Err(_), Some(unused)) = (&worked, &kept.unused) {
            _ = fs::remove_file(unused);
        }
        if let (Err(first), Err(_)) = (&worked, &saved) {
            report::note(format_args!("{first:#}"));
        }
        saved.and(worked).inspect(|()| self.obey_signal())
    }

    pub fn with_filter<T>(&self, work: impl FnOnce(&mut AnyFilter) -> T) -> T {
        work(&mut self.kept().filter)
    }

    /// Says whether lines may still be written. If so, `finish_writing` must follow.
    pub fn start_writing(&self) -> bool {
        let mut kept = self.kept();
        kept.is_writing = self.signal.load(SeqCst) == 0;
        kept.is_writing
    }

    /// Takes the keys of the lines that were written.
    pub fn finish_writing(&self, hashes: &[KeyHash], kinds: Kinds) -> Result<()> {
        let mut kept = self.kept();
        kept.is_writing = false;
        if !hashes.is_empty() {
            (kept.has_changed, kept.unused) = (true, None);
        }
        Ok(kept.filter.insert_hashes(hashes, kinds, None)?)
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().expect("a panic ends the process")
    }

    /// It ends the process itself, since nothing can wake a thread that waits to read or write.
    fn watch(&self, every: Duration, ended: Receiver<()>) {
        let (mut saved_at, mut pause, mut signalled_at) = (Instant::now(), every, None);
        while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
            if self.signal.load(SeqCst) != 0 {
                signalled_at.get_or_insert_with(Instant::now);
            } else if saved_at.elapsed() < pause {
                continue;
            }
            let (mut kept, start) = (self.kept(), Instant::now());
            if kept.is_writing && signalled_at.is_some_and(|at| at.elapsed() < GRACE) {
                continue;
            }
            if let Err(error) = kept.save() {
                report::note(format_args!("{error:#}"));
                process::exit(report::TROUBLE.into());
            }
            if signalled_at.is_some() {
                self.obey_signal();
            }
            (saved_at, pause) = (Instant::now(), every.max(start.elapsed() * WORK_PER_SAVE));
        }
    }

    /// Dies as the signal would have had it, so that a shell's loop stops too.
    fn obey_signal(&self) {
        if let signal @ 1.. = self.signal.load(SeqCst) as i32 {
            _ = signal_hook::low_level::emulate_default_handler(signal);
            process::exit(128 + signal);
        }
    }
}

impl Kept {
    fn save(&mut self) -> Result<()> {
        let Self { filter, lock, output, has_changed, .. } = self;
        if *has_changed {
            // Or a crash could lose lines whose keys the state has.
            let synced = output.sync();
            synced.and_then(|()| Ok(lock.replace(|file| filter.write_to(file))?)).context(
                "the state was not saved, so the next run will print some of these lines again",
            )?;
            *has_changed = false;
        }
        Ok(())
    }
}

/// Also says whether this call made the file.
fn create_and_lock(args: &Dedup, path: &Path) -> Result<(FileLock, bool)> {
    loop {
        let is_ours = !path.exists()
            && match filter::empty(args)?.save_new(path) {
                Err(error) if error.io_kind() == Some(ErrorKind::AlreadyExists) => false,
                saved => saved.map(|()| true)?,
            };
        match destination::lock(path) {
            // The command that made it has failed, and removed it.
            Err(error) if error.io_kind() == Some(ErrorKind::NotFound) && !path.exists() => {}
            lock => return Ok((lock?, is_ours)),
        }
    }
}
