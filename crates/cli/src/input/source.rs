//! Opening a file or standard input as text.

use super::unpack::{self, Reader};
use crate::args::Encoding;
use crate::report;
use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;
use same_file::Handle;
use std::fs::{self, File, Metadata};
use std::io::{self, IsTerminal, Seek, SeekFrom};
use std::path::{Path, PathBuf};

pub struct Source {
    pub name: String,
    place: Place,
    /// As the command found it. Only a regular file has one.
    metadata: Option<Metadata>,
}

enum Place {
    /// Opened when its turn comes, since there may be thousands.
    Path(PathBuf),
    /// With the position where a regular file's keys start.
    Open(File, Option<u64>),
}

impl Source {
    pub fn new(path: &Path) -> Result<Self> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "standard input".into() } else { path.display().to_string() };
        let locate = || {
            if !is_stdin {
                return Ok((fs::metadata(path)?, Place::Path(path.into())));
            }
            let mut file = as_file(io::stdin())?;
            let metadata = file.metadata()?;
            let start = metadata.is_file().then(|| file.stream_position()).transpose()?;
            io::Result::Ok((metadata, Place::Open(file, start)))
        };
        let (metadata, place) = locate().with_context(|| name.clone())?;
        if metadata.is_dir() {
            bail!("{name}: this is a folder; name the files in it");
        }
        Ok(Self { name, place, metadata: metadata.is_file().then_some(metadata) })
    }

    pub fn len(&self) -> Option<u64> {
        self.metadata.as_ref().map(Metadata::len)
    }

    pub fn is_terminal(&self) -> bool {
        matches!(&self.place, Place::Open(file, _) if file.is_terminal())
    }

    pub fn is_same_file(&self, other: &Handle) -> bool {
        // Opening a pipe twice could lose its content.
        self.metadata.is_some()
            && self.file().and_then(Handle::from_file).is_ok_and(|ours| ours == *other)
    }

    /// Drains a pipe into a temporary file with no name.
    pub fn make_rereadable(&mut self) -> Result<()> {
        if self.metadata.is_none() {
            let spool = || {
                let mut copy = tempfile::tempfile()?;
                io::copy(&mut self.start_reading()?, &mut copy)?;
                copy.metadata().map(|metadata| (copy, metadata))
            };
            let (copy, metadata) = spool().with_context(|| {
                format!("{}: cannot keep a copy to count the keys; give --capacity", self.name)
            })?;
            (self.place, self.metadata) = (Place::Open(copy, Some(0)), Some(metadata));
        }
        Ok(())
    }

    /// Says whether a file was written to since the command started.
    pub fn has_changed(&self) -> bool {
        let state = |file: &Metadata| (file.len(), file.modified().ok());
        let now = || self.file().and_then(|file| file.metadata()).ok();
        self.metadata.as_ref().is_some_and(|then| now().as_ref().map(state) != Some(state(then)))
    }

    /// Reads from the start.
    pub fn open(&self, encoding: Option<Encoding>, progress: &ProgressBar) -> Result<Reader> {
        unpack::text(Box::new(progress.wrap_read(self.start_reading()?)), encoding)
    }

    fn start_reading(&self) -> io::Result<File> {
        let file = self.file()?;
        if file.is_terminal() {
            let end = if cfg!(windows) { "Ctrl-Z and Enter" } else { "Ctrl-D" };
            report::note(format_args!("reading keys from the terminal, one a line; {end} ends"));
        }
        // A roomier pipe lets its writer run on while we work. Anything else refuses this.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&file, 1 << 20);
        Ok(file)
    }

    fn file(&self) -> io::Result<File> {
        match &self.place {
            Place::Path(path) => File::open(path),
            Place::Open(file, start) => {
                let mut file = file.try_clone()?;
                start.map(|start| file.seek(SeekFrom::Start(start))).transpose()?;
                Ok(file)
            }
        }
    }
}

/// A standard stream, unbuffered.
#[cfg(unix)]
pub fn as_file(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
pub fn as_file(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}
