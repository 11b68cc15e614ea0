//! Writing a filter file without losing what is there.

use crate::report;
use anyhow::{Context, Result, anyhow, bail};
use bloomline::{AnyFilter, FileLock, PendingFile};
use indicatif::HumanBytes;
use std::path::Path;

/// A path that is this process's to write. Other commands, and the library's edits, wait for it.
pub struct Destination<'a> {
    path: &'a Path,
    replace: bool,
    lock: Option<FileLock>,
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
        let destination = Self { path, replace: force, lock: None };
        destination.begin().map_err(|error| anyhow!("cannot create {error}"))?;
        Ok(destination)
    }

    /// For an existing filter, which must be read only after this returns.
    pub fn update(path: &'a Path) -> Result<Self> {
        Ok(Self { path, replace: true, lock: Some(lock(path)?) })
    }

    pub fn save(self, filter: &AnyFilter) -> Result<()> {
        self.write(|file| filter.write_to(file))
    }

    /// Makes what `content` writes the whole file, or else changes nothing.
    pub fn write(
        mut self,
        content: impl FnOnce(&mut PendingFile) -> bloomline::Result<()>,
    ) -> Result<()> {
        if let Some(lock) = &mut self.lock {
            lock.replace(content)?;
        } else {
            let mut file = self.begin()?;
            content(&mut file).with_context(|| self.path.display().to_string())?;
            file.commit()?;
        }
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

/// Says so if it has to wait.
pub fn lock(path: &Path) -> bloomline::Result<FileLock> {
    if let Some(lock) = FileLock::try_acquire(path)? {
        return Ok(lock);
    }
    report::note_on_terminal(format_args!("waiting for {}", path.display()));
    FileLock::acquire(path)
}
