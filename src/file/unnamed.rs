//! Linux's files that have no name until they are given one.

use rustix::fs::{AtFlags, CWD, OFlags, linkat};
use std::fs::{File, OpenOptions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

/// `None` where the file system lacks them, as NFS does, or there is no `/proc` to name one through.
pub(super) fn create_in(folder: &Path, mut options: OpenOptions) -> Option<File> {
    let file = options.custom_flags(OFlags::TMPFILE.bits().cast_signed()).open(folder).ok()?;
    handle(&file).exists().then_some(file)
}

/// Fails if `path` exists.
pub(super) fn link(file: &File, path: &Path) -> io::Result<()> {
    Ok(linkat(CWD, handle(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

fn handle(file: &File) -> PathBuf {
    alloc::format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}
