//! Who may read and write a file, on Unix.

use rustix::fs::{Access, AtFlags, CWD};
use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

pub(super) fn check_writable(path: &Path) -> io::Result<()> {
    // Android has no effective ids to ask by.
    #[cfg(target_os = "android")]
    let flags = AtFlags::empty();
    #[cfg(not(target_os = "android"))]
    let flags = AtFlags::EACCESS;
    Ok(rustix::fs::accessat(CWD, path, Access::WRITE_OK, flags)?)
}

/// Gives `new` the access of the file at `path`, whose metadata is `old`.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub(super) fn copy(path: &Path, old: &Metadata, new: &File) -> io::Result<()> {
    const GROUP: u32 = 0o070;
    let mut mode = old.mode();
    if new.metadata()?.gid() != old.gid() && fchown(new, None, Some(old.gid())).is_err() {
        // The file is now in the caller's group, which must gain nothing over other users.
        mode &= !GROUP | mode << 3;
    }
    #[cfg(target_os = "linux")]
    copy_access_list(path, new)?;
    new.set_permissions(Permissions::from_mode(mode))?;
    // Only root can give a file away. Anyone else who may write it becomes its owner.
    _ = fchown(new, Some(old.uid()), None);
    Ok(())
}

/// With a list, a mode's group bits are the list's mask. Without it they would be the group's own.
#[cfg(target_os = "linux")]
fn copy_access_list(path: &Path, new: &File) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr};
    const NAME: &str = "system.posix_acl_access";
    const MAX_ATTRIBUTE_BYTES: usize = 1 << 16;

    let mut list = alloc::vec![0; MAX_ATTRIBUTE_BYTES];
    match getxattr(path, NAME, &mut list[..]) {
        Ok(len) => fsetxattr(new, NAME, &list[..len], XattrFlags::empty())?,
        // The old file has none, but the new one may have inherited its folder's.
        Err(_) => _ = fremovexattr(new, NAME),
    }
    Ok(())
}
