//! Replacing a file without ever leaving half of one.

#[cfg(unix)]
mod access;
mod edit;
mod lock;
#[cfg(target_os = "linux")]
mod unnamed;

pub(crate) use edit::edit_calls;
pub use lock::FileLock;

use crate::error::{Error, Result};
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use tempfile::{NamedTempFile, TempPath};

/// A file that takes its place only once it is whole. Dropping it leaves the path as it was. Every
/// `save` goes through one.
///
/// - A symbolic link is followed, even to a file that does not exist yet.
/// - A file that is read-only, or that the caller may not write, is refused.
/// - On Unix, a replaced file keeps its permissions, and on Linux its access control list. It keeps
///   its owner and group as far as the caller may set them, which root always may.
/// - On Linux the file has no name until [`commit`](Self::commit), so a process that is interrupted
///   or killed as it writes leaves nothing. Elsewhere it is written at
///   [`temporary_path`](Self::temporary_path).
///
/// ```
/// use std::io::Write;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("keys.txt");
/// let mut file = bloomline::PendingFile::create(&path)?;
/// file.write_all(b"alice\n")?;
/// assert!(!path.exists());
/// file.commit()?;
/// assert_eq!(std::fs::read(&path)?, b"alice\n");
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Debug)]
pub struct PendingFile {
    file: File,
    /// Removes the file when it is dropped. An unnamed file has none.
    temporary: Option<TempPath>,
    /// The path as the caller gave it, for errors.
    given: PathBuf,
    destination: PathBuf,
    replace: bool,
}

impl PendingFile {
    /// Starts a file that will replace any at `path`.
    ///
    /// # Errors
    /// If the folder cannot be written, or `path` is read-only or not a regular file.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::start(path.as_ref(), true).map_err(|error| error.in_file(path.as_ref()))
    }

    /// Starts a file that will not replace one.
    ///
    /// # Errors
    /// If the folder cannot be written, or the file exists. [`commit`](Self::commit) checks again.
    pub fn create_new(path: impl AsRef<Path>) -> Result<Self> {
        Self::start(path.as_ref(), false).map_err(|error| error.in_file(path.as_ref()))
    }

    /// Where the file is being written, if it has a name: `.bloomline-*.tmp`, in the same folder. A
    /// signal handler can remove it.
    pub fn temporary_path(&self) -> Option<&Path> {
        self.temporary.as_deref()
    }

    /// Puts the file in its place, durably.
    ///
    /// # Errors
    /// If the system cannot store or rename the file. Windows may refuse to replace a file that is
    /// mapped into memory.
    pub fn commit(self) -> Result<()> {
        self.commit_with(|_| Ok(()))
    }

    /// Lets `write` fill the file, then commits it. Any error names the file.
    pub(crate) fn commit_with(mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        write(&mut self)
            .and_then(|()| Ok(self.put_in_place()?))
            .map_err(|error| error.in_file(&self.given))
    }

    fn start(given: &Path, replace: bool) -> Result<Self> {
        let old = match fs::metadata(given) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        if let Some(old) = &old {
            check_replaceable(given, old, replace)?;
        }
        let destination = follow_links(given)?;
        let mut options = File::options();
        options.write(true);
        // A new file follows the umask. Any other is private until it has the old one's access.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(
            &mut options,
            if old.is_some() { 0o600 } else { 0o666 },
        );
        let (file, temporary) = create_in(folder_of(&destination), options)?;
        #[cfg(unix)]
        if let Some(old) = &old {
            access::copy(&destination, old, &file)?;
        }
        Ok(Self { file, temporary, given: given.into(), destination, replace })
    }

    fn put_in_place(&mut self) -> io::Result<()> {
        self.file.sync_all()?;
        #[cfg(target_os = "linux")]
        if self.temporary.is_none() {
            let link = |path: &Path| unnamed::link(&self.file, path);
            match link(&self.destination) {
                // Only a rename replaces a file, and it needs a name to start from.
                Err(error) if self.replace && error.kind() == ErrorKind::AlreadyExists => {
                    self.temporary = Some(with_new_name(folder_of(&self.destination), link)?.1);
                }
                linked => linked?,
            }
        }
        match self.temporary.take() {
            Some(mut temporary) if self.replace => {
                fs::rename(&temporary, &self.destination)?;
                temporary.disable_cleanup(true);
            }
            Some(temporary) => temporary.persist_noclobber(&self.destination)?,
            None => {}
        }
        // The new name is durable once its folder is. Where that cannot be opened or synced, syncing
        // the file again commits the journal that holds the name.
        let folder = File::open(folder_of(&self.destination));
        folder.and_then(|folder| folder.sync_all()).or_else(|_| self.file.sync_all())
    }
}

impl Write for PendingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// A rename asks only for the folder's permission, so the file's own is checked here.
#[cfg_attr(not(unix), allow(unused_variables))]
fn check_replaceable(path: &Path, old: &Metadata, replace: bool) -> Result<()> {
    #[cfg(unix)]
    let (exists, denied) = (rustix::io::Errno::EXIST, rustix::io::Errno::ACCESS);
    #[cfg(not(unix))]
    let (exists, denied) = (ErrorKind::AlreadyExists, ErrorKind::PermissionDenied);
    if !old.is_file() {
        return Err(Error::parameter("a filter can only be saved to a regular file"));
    }
    if !replace {
        return Err(io::Error::from(exists).into());
    }
    if old.permissions().readonly() {
        let advice = "the file is read-only: make it writable, or save to another path";
        return Err(Error::from(io::Error::from(denied)).worded(advice));
    }
    #[cfg(unix)]
    access::check_writable(path)?;
    Ok(())
}

/// `fs::canonicalize` needs the file to exist. The caller's `fs::metadata` has refused a cycle.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    const MOST_LINKS: usize = 64;
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = folder_of(&path).join(path.read_link()?);
    }
    Err(io::Error::other("its symbolic links form a cycle"))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn create_in(folder: &Path, mut options: OpenOptions) -> io::Result<(File, Option<TempPath>)> {
    #[cfg(target_os = "linux")]
    if let Some(file) = unnamed::create_in(folder, options.clone()) {
        return Ok((file, None));
    }
    let (file, name) = with_new_name(folder, |path| options.create_new(true).open(path))?;
    Ok((file, Some(name)))
}

/// `tempfile`'s own ways to create a file would hide the system's error number.
fn with_new_name<T>(
    folder: &Path,
    create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".bloomline-").suffix(".tmp");
    builder.make_in(folder, create).map(NamedTempFile::into_parts)
}
