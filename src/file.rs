//! Replacing a file without ever leaving half of one.

use crate::error::{Error, Result};
use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// A file that takes its place only once it is whole. Dropping it leaves the path as it was.
#[derive(Debug)]
pub struct PendingFile {
    temporary: NamedTempFile,
    named: PathBuf,
    path: PathBuf,
    old: Option<Metadata>,
    replace: bool,
}

impl PendingFile {
    /// Starts a file that will replace any at `path`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::start(path.as_ref(), true).map_err(|error| error.in_file(path.as_ref()))
    }

    /// Starts a file that will not replace one.
    pub fn create_new(path: impl AsRef<Path>) -> Result<Self> {
        Self::start(path.as_ref(), false).map_err(|error| error.in_file(path.as_ref()))
    }

    fn start(named: &Path, replace: bool) -> Result<Self> {
        let old = fs::metadata(named).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return Err(Error::parameter("a filter can only be saved to a regular file"));
        }
        let path =
            if old.is_some() { fs::canonicalize(named)? } else { std::path::absolute(named)? };
        let mut builder = tempfile::Builder::new();
        // A temporary file is private, but a new filter should follow the umask.
        #[cfg(unix)]
        if old.is_none() {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        let temporary = builder
            .prefix(".bloomline-")
            .suffix(".tmp")
            .tempfile_in(path.parent().unwrap_or(&path))?;
        Ok(Self { temporary, named: named.into(), path, old, replace })
    }

    /// Puts the file in its place, durably.
    pub fn commit(self) -> Result<()> {
        self.commit_with(|_| Ok(()))
    }

    /// Lets `write` fill the file, then commits it. Any error names the file.
    pub(crate) fn commit_with(mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let named = self.named.clone();
        write(&mut self).and_then(|()| self.persist()).map_err(|error| error.in_file(&named))
    }

    fn persist(self) -> Result<()> {
        let Self { temporary, path, old, replace, .. } = self;
        if let Some(old) = old {
            temporary.as_file().set_permissions(old.permissions())?;
        }
        temporary.as_file().sync_all()?;
        let persisted =
            if replace { temporary.persist(&path) } else { temporary.persist_noclobber(&path) };
        persisted.map_err(io::Error::from)?;
        // The rename is durable only once its folder is.
        #[cfg(unix)]
        fs::File::open(path.parent().unwrap_or(&path))?.sync_all()?;
        Ok(())
    }
}

impl Write for PendingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.temporary.as_file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
