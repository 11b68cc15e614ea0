//! Taking turns to change a file.

use super::{PendingFile, follow_links};
use crate::error::{Error, Result};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// One process's or thread's turn to change a stored filter. The `edit` calls and the `bloomline`
/// command all take it, so none of them loses another's keys. Dropping it ends the turn, and so
/// does the end of the process.
///
/// Use it directly to save more than once in a turn, or to hold a turn across calls. Load the
/// filter only once the lock is held.
///
/// Readers never wait for it, and neither does a plain `save`. On Unix it is an `flock` on the file.
/// Elsewhere it is on a file beside it, whose name ends in `.lock`.
///
/// ```
/// use bloomline::{BloomFilter, FileLock};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("keys.bloom");
/// # BloomFilter::new(1000, 0.01)?.save(&path)?;
/// let mut lock = FileLock::acquire(&path)?;
/// let mut filter = BloomFilter::load(&path)?;
/// for key in ["alice", "bob"] {
///     filter.insert(key);
///     lock.replace(|file| filter.write_to(file))?;
///     assert!(FileLock::try_acquire(&path)?.is_none());
/// }
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Debug)]
pub struct FileLock {
    held: Held,
    /// The path as the caller gave it, for errors.
    given: PathBuf,
    /// Absolute, so that a change of the working folder does not move it.
    destination: PathBuf,
}

impl FileLock {
    /// Waits for the lock. A thread that already holds it would wait for ever.
    ///
    /// # Errors
    /// If the file does not exist, a save to it would be refused, or its file system has no locks.
    pub fn acquire(path: impl AsRef<Path>) -> Result<Self> {
        loop {
            // A signal ends a wait early.
            if let Some(lock) = Self::take(path.as_ref(), File::lock)? {
                return Ok(lock);
            }
        }
    }

    /// [`acquire`](Self::acquire) that gives `None` where that would wait.
    pub fn try_acquire(path: impl AsRef<Path>) -> Result<Option<Self>> {
        Self::take(path.as_ref(), |file| Ok(file.try_lock()?))
    }

    /// Makes what `write` writes the whole file, as atomically and durably as `save` does, and
    /// keeps the lock.
    ///
    /// # Errors
    /// If writing fails. On Unix, also if a program that did not take the lock has replaced the
    /// file, since its keys would be lost. The file is then as it was.
    pub fn replace(&mut self, write: impl FnOnce(&mut PendingFile) -> Result<()>) -> Result<()> {
        self.write_and_swap(write).map_err(|error| error.in_file(&self.given))
    }

    fn write_and_swap(&mut self, write: impl FnOnce(&mut PendingFile) -> Result<()>) -> Result<()> {
        let mut pending = PendingFile::start(&self.destination, true)?;
        write(&mut pending)?;
        if !cfg!(unix) {
            return Ok(pending.put_in_place()?);
        }
        // The new file is locked before it has the name, so that nobody gets a turn in between.
        let next = Held::new(pending.file.try_clone()?);
        next.file.try_lock().map_err(io::Error::from)?;
        if self.destination.try_exists()? && !self.held.is_at(&self.destination)? {
            return Err(Error::from(io::Error::other(
                "nothing was written: another program replaced the file without taking its lock",
            )));
        }
        let placed = pending.put_in_place();
        // The folder's sync can fail after the rename.
        if placed.is_ok() || next.is_at(&self.destination).unwrap_or(false) {
            self.held = next;
        }
        Ok(placed?)
    }

    fn take(given: &Path, lock: impl Fn(&File) -> io::Result<()>) -> Result<Option<Self>> {
        let take = || loop {
            // What would make the save fail is found now, before the caller's work.
            fs::metadata(given)?;
            PendingFile::start(given, true)?;
            let destination = follow_links(given)?;
            let file = open_to_lock(&destination)?;
            match lock(&file).map_err(|error| (error.kind(), error)) {
                Err((ErrorKind::WouldBlock | ErrorKind::Interrupted, _)) => return Ok(None),
                locked => locked.map_err(|(_, error)| error)?,
            }
            // The last holder's save put a new file at the path, and that is the one to lock.
            let held = Held::new(file);
            if held.is_at(given)? {
                return Ok(Some(Self { held, given: given.into(), destination }));
            }
        };
        take().map_err(|error: Error| error.in_file(given))
    }
}

fn open_to_lock(path: &Path) -> io::Result<File> {
    // Outside Unix a lock also shuts out readers, so it goes on a file beside the filter.
    let mut path = path.to_path_buf();
    path.as_mut_os_string().push(if cfg!(unix) { "" } else { ".lock" });
    // NFS locks only what is open for writing, and Windows takes appending for less than that.
    File::options().write(true).truncate(false).create(!cfg!(unix)).open(path)
}

/// A locked file.
#[derive(Debug)]
struct Held {
    file: File,
    process: u32,
}

impl Held {
    fn new(file: File) -> Self {
        Self { file, process: std::process::id() }
    }

    #[cfg(unix)]
    fn is_at(&self, path: &Path) -> io::Result<bool> {
        use std::os::unix::fs::MetadataExt;
        let (ours, named) = (self.file.metadata()?, fs::metadata(path)?);
        Ok((ours.dev(), ours.ino()) == (named.dev(), named.ino()))
    }

    /// The file beside the filter is never replaced.
    #[cfg(not(unix))]
    fn is_at(&self, _: &Path) -> io::Result<bool> {
        Ok(true)
    }
}

/// A forked child shares the lock. Its copy must neither prolong the turn nor end it.
impl Drop for Held {
    fn drop(&mut self) {
        if self.process == std::process::id() {
            _ = self.file.unlock();
        }
    }
}
