//! Reading the caller's pointers. Each is checked as far as it can be, and errors name it.

use crate::status::{Failure, Result};
use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::path::Path;

#[inline(always)]
pub(crate) fn required<T>(name: &str, pointer: Option<T>) -> Result<T> {
    pointer.ok_or_else(|| null(name))
}

#[cold]
#[inline(never)]
fn null(name: &str) -> Failure {
    Failure::argument(format_args!("{name} is null"))
}

/// Writes an output that the caller may not want.
#[inline(always)]
pub(crate) fn offer<T>(output: Option<&mut MaybeUninit<T>>, value: T) {
    if let Some(output) = output {
        output.write(value);
    }
}

/// The start of a slice. An empty array's pointer is never looked at.
#[inline(always)]
fn checked<T>(name: &str, start: *const T, count: usize) -> Result<*mut T> {
    #[cold]
    #[inline(never)]
    fn refusal(name: &str, address: usize, count: usize, alignment: usize) -> Failure {
        if address == 0 {
            null(name)
        } else if !address.is_multiple_of(alignment) {
            Failure::argument(format_args!("{name} is not aligned to {alignment} bytes"))
        } else {
            Failure::argument(format_args!("{name} has {count} items, more than memory can hold"))
        }
    }
    if count == 0 {
        Ok(std::ptr::dangling_mut())
    } else if start.is_null() || !start.is_aligned() || count > isize::MAX as usize / size_of::<T>()
    {
        Err(refusal(name, start.addr(), count, align_of::<T>()))
    } else {
        Ok(start.cast_mut())
    }
}

/// # Safety
/// `start` is null, or has `count` items that nothing changes during `'a`.
#[inline(always)]
pub(crate) unsafe fn array<'a, T>(name: &str, start: *const T, count: usize) -> Result<&'a [T]> {
    // SAFETY: the pointer and the size are checked, and the caller vouches for the rest.
    checked(name, start, count).map(|start| unsafe { std::slice::from_raw_parts(start, count) })
}

/// # Safety
/// `start` is null, or has room for `count` items that nothing else uses during `'a`.
#[inline(always)]
pub(crate) unsafe fn room<'a, T>(name: &str, start: *mut T, count: usize) -> Result<&'a mut [T]> {
    // SAFETY: as in `array`.
    checked(name, start, count).map(|start| unsafe { std::slice::from_raw_parts_mut(start, count) })
}

/// # Safety
/// As [`array`].
#[inline(always)]
pub(crate) unsafe fn bytes<'a>(name: &str, start: *const c_void, size: usize) -> Result<&'a [u8]> {
    // SAFETY: the caller's promise is the same as ours.
    unsafe { array(name, start.cast(), size) }
}

/// # Safety
/// `start` is null, or a terminated string that nothing changes during `'a`.
pub(crate) unsafe fn string<'a>(start: *const c_char) -> Option<&'a CStr> {
    // SAFETY: it is not null, and the caller vouches for the rest.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) })
}

/// # Safety
/// As [`string`].
pub(crate) unsafe fn file_path<'a>(start: *const c_char) -> Result<&'a Path> {
    // SAFETY: the caller's promise is the same as ours.
    let path = required("path", unsafe { string(start) })?;
    #[cfg(unix)]
    let path = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path.to_bytes());
    #[cfg(not(unix))]
    let path = path.to_str().map_err(|_| Failure::argument("path is not UTF-8"))?;
    Ok(Path::new(path))
}
