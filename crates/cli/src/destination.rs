//! Writing a filter file without losing what is there.

use crate::report;
use anyhow::{Context, Result, bail};
use bloomline::Filter;
use bloomline::generic::{Native, Store};
use indicatif::{HumanBytes, HumanCount};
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
        let folder = std::path::absolute(path)?.with_file_name("");
        tempfile::tempfile_in(folder).with_context(|| format!("cannot create {name}"))?;
        Ok(Self { path, replace: force, _lock: None })
    }

    /// For an existing filter, which must be read only after this returns.
    pub fn update(path: &'a Path) -> Result<Self> {
        let lock = lock(path).with_context(|| path.display().to_string())?;
        Ok(Self { path, replace: true, _lock: Some(lock) })
    }

    pub fn save<C: Store>(self, filter: &Filter<C>) -> Result<()> {
        if self.replace { filter.save(self.path) } else { filter.save_new(self.path) }?;
        let size = HumanBytes(filter.stored_len() as u64);
        report::note_on_terminal(format_args!("wrote {} ({size})", self.path.display()));
        Ok(())
    }
}

fn lock(path: &Path) -> Result<Handle> {
    if !fs::metadata(path)?.is_file() {
        bail!("a filter can only be saved to a regular file");
    }
    // Elsewhere a lock also shuts out readers, so it goes on a file beside the filter.
    let path = if cfg!(unix) { path.into() } else { path.with_added_extension("lock") };
    loop {
        // NFS locks only what is open for writing, and this also spares a read-only filter.
        let file = File::options().append(true).create(!cfg!(unix)).open(&path)?;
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

/// A filter's state, beside what it was sized for.
pub struct Fullness {
    pub rate: f64,
    pub target: f64,
    pub keys: f64,
    pub capacity: u64,
}

impl Fullness {
    pub fn of<C: Native>(filter: &Filter<C>) -> Self {
        Self {
            rate: filter.current_rate(),
            target: filter.rate(),
            keys: filter.estimated_keys(),
            capacity: filter.capacity(),
        }
    }

    pub fn is_overfull(&self) -> bool {
        self.rate > 2.0 * self.target
    }

    /// Refuses to write an overfull filter, and names the `way_out`.
    pub fn check(&self, way_out: &str) -> Result<()> {
        if !self.is_overfull() {
            return Ok(());
        }
        let keys = match self.keys {
            keys if keys.is_finite() => format!("about {}", HumanCount(keys.round() as u64)),
            _ => "so many".into(),
        };
        bail!(
            "nothing was written: {keys} keys in a filter sized for {} would take its \
             false-positive rate to {}, past twice the target of {}. {way_out}, or pass \
             --overfill to accept that rate",
            HumanCount(self.capacity),
            report::rate(self.rate),
            report::rate(self.target),
        )
    }
}
