//! Writing a filter file without losing what is there.

use crate::report;
use anyhow::{Context, Result, anyhow, bail};
use bloomline::{AnyFilter, PendingFile};
use indicatif::HumanBytes;
use same_file::Handle;
use std::fs::{self, File, TryLockError};
use std::path::Path;

/// A path that is this process's to write. Other `bloomline` commands wait to replace its file.
pub struct Destination<'a> {
    path: &'a Path,
    replace: bool,
    _lock: Option<Handle>,
}

impl<'a> Destination<'a> {
    /// For a new filter. What would make the save fail is found now, before a long read.
    pub fn create(path: &'a Path, force: bool) -> Result<Self> {
        let name = path.display();
        if path == Path::new("-") {
            bail!("a filter is written to a file, so that the write is atomic: give -o a name");
        }
        if path.exists() {
            if !force {
                bail!("{name} exists: pass --force to replace it");
            }
            return Self::update(path);
        }
        let destination = Self { path, replace: force, _lock: None };
        destination.begin().map_err(|error| anyhow!("cannot create {error}"))?;
        Ok(destination)
    }

    /// For an existing filter, which must be read only after this returns.
    pub fn update(path: &'a Path) -> Result<Self> {
        let lock = lock(path).with_context(|| path.display().to_string())?;
        let destination = Self { path, replace: true, _lock: Some(lock) };
        destination.begin()?;
        Ok(destination)
    }

    pub fn save(self, filter: &AnyFilter) -> Result<()> {
        self.write(|file| filter.write_to(file))
    }

    /// Makes what `content` writes the whole file, or else changes nothing.
    pub fn write(
        self,
        content: impl FnOnce(&mut PendingFile) -> bloomline::Result<()>,
    ) -> Result<()> {
        let mut file = self.begin()?;
        content(&mut file).with_context(|| self.path.display().to_string())?;
        file.commit()?;
        if let Ok(written) = self.path.metadata() {
            let (name, size) = (self.path.display(), HumanBytes(written.len()));
            report::note_on_terminal(format_args!("wrote {name} ({size})"));
        }
        Ok(())
    }

    fn begin(&self) -> bloomline::Result<PendingFile> {
        if self.replace {
            PendingFile::create(self.path)
        } else {
            PendingFile::create_new(self.path)
        }
    }
}

fn lock(path: &Path) -> Result<Handle> {
    if !fs::metadata(path)?.is_file() {
        bail!("a filter can only be saved to a regular file");
    }
    // Elsewhere a lock also shuts out readers, so it goes on a file beside the filter.
    let mut path = path.to_path_buf();
    path.as_mut_os_string().push(if cfg!(unix) { "" } else { ".lock" });
    loop {
        // NFS locks only what is open for writing, and Windows takes appending for less than that.
        let file = File::options().write(true).truncate(false).create(!cfg!(unix)).open(&path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                report::note_on_terminal(format_args!("waiting for {}", path.display()));
                file.lock()?;
            }
            locked => locked?,
        }
        // The last holder's save put a new file at the path, and that is the one to lock.
        let handle = Handle::from_file(file)?;
        if handle == Handle::from_path(&path)? {
            return Ok(handle);
        }
    }
}
