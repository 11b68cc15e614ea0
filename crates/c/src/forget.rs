//! Windows by time, and removing keys.

use crate::filter::{Filter, hand_over, reading, writing};
use crate::pointers::{array, bytes, offer, room};
use crate::status::{Result, Status, guard};
use crate::strings::{BYTES, Slice, TEXT, slices};
use bloomline::{Key, Text};
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ops::Deref;

fn remove(
    filter: Option<&mut Filter>,
    key: Result<impl Key>,
    removed: Option<&mut MaybeUninit<bool>>,
) -> Status {
    guard(|| {
        offer(removed, writing(filter)?.try_remove(&key?)?);
        Ok(())
    })
}

/// # Safety
/// `bitmap` is null, or has a bit for each key.
unsafe fn remove_all<K: Key>(
    filter: Option<&mut Filter>,
    keys: Result<impl Deref<Target = [K]>>,
    bitmap: *mut u64,
    removed: Option<&mut MaybeUninit<usize>>,
) -> Status {
    guard(|| {
        let keys = keys?;
        // SAFETY: the caller's promise is the same as ours.
        let bitmap = unsafe { room("bitmap", bitmap, bloomline::bitmap::words(keys.len())) }?;
        offer(removed, writing(filter)?.try_remove_batch_into(&keys, bitmap)?);
        Ok(())
    })
}

/// Ends a period of a window by time. A key is kept through `periods` of these calls, and is gone at
/// the next. Any other filter is a `BLOOMLINE_MISMATCH`.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_advance(filter: Option<&mut Filter>) -> Status {
    guard(|| Ok(writing(filter)?.advance()?))
}

/// Makes an ordinary filter of a counting filter's keys, which is smaller to store and to send.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_live_filter(
    filter: Option<&Filter>,
    out: Option<&mut MaybeUninit<*mut Filter>>,
) -> Status {
    hand_over(out, || Ok(reading(filter)?.live_filter()?))
}

/// Takes one insert of a key out of a counting filter. `removed`, which may be null, is false if the
/// key was certainly absent. Any other filter is a `BLOOMLINE_MISMATCH`.
///
/// Remove only keys that were inserted: removing a false positive can lose other keys.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_remove_u64(
    filter: Option<&mut Filter>,
    key: u64,
    removed: Option<&mut MaybeUninit<bool>>,
) -> Status {
    remove(filter, Ok(key), removed)
}

/// `bloomline_remove_u64` for a signed integer.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_remove_i64(
    filter: Option<&mut Filter>,
    key: i64,
    removed: Option<&mut MaybeUninit<bool>>,
) -> Status {
    remove(filter, Ok(key), removed)
}

/// `bloomline_remove_u64` for a double.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_remove_f64(
    filter: Option<&mut Filter>,
    key: f64,
    removed: Option<&mut MaybeUninit<bool>>,
) -> Status {
    remove(filter, Ok(key), removed)
}

/// `bloomline_remove_u64` for a float.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_remove_f32(
    filter: Option<&mut Filter>,
    key: f32,
    removed: Option<&mut MaybeUninit<bool>>,
) -> Status {
    remove(filter, Ok(key), removed)
}

/// `bloomline_remove_u64` for bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_remove_bytes(
    filter: Option<&mut Filter>,
    key: *const c_void,
    size: usize,
    removed: Option<&mut MaybeUninit<bool>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    remove(filter, unsafe { bytes("key", key, size) }, removed)
}

/// `bloomline_remove_u64` for text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_remove_text(
    filter: Option<&mut Filter>,
    key: *const c_char,
    size: usize,
    removed: Option<&mut MaybeUninit<bool>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    remove(filter, unsafe { bytes("key", key.cast(), size) }.map(Text), removed)
}

/// Removes `count` keys in order, and marks those that it removed in `bitmap`, as a probe marks its
/// hits. `removed`, which may be null, gets their number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_remove_u64_batch(
    filter: Option<&mut Filter>,
    keys: *const u64,
    count: usize,
    bitmap: *mut u64,
    removed: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { remove_all(filter, array("keys", keys, count), bitmap, removed) }
}

/// `bloomline_remove_u64_batch` for bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_remove_bytes_slices(
    filter: Option<&mut Filter>,
    keys: *const Slice,
    count: usize,
    bitmap: *mut u64,
    removed: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { remove_all(filter, slices::<BYTES>(keys, count), bitmap, removed) }
}

/// `bloomline_remove_u64_batch` for text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_remove_text_slices(
    filter: Option<&mut Filter>,
    keys: *const Slice,
    count: usize,
    bitmap: *mut u64,
    removed: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { remove_all(filter, slices::<TEXT>(keys, count), bitmap, removed) }
}
