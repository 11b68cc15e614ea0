//! Filters in files and in bytes.

use crate::filter::{Filter, hand_over, reading};
use crate::pointers::{bytes, file_path, required, room};
use crate::status::{Failure, Status, guard, or_maybe};
use bloomline::{AnyFilter, AnyView, BloomView, Key, Text};
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

/// Writes the filter to a file, atomically and durably: after a crash or a full disk, the path holds
/// the whole old file or the whole new one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_save(filter: Option<&Filter>, path: *const c_char) -> Status {
    // SAFETY: the header's rule for strings.
    guard(|| Ok(reading(filter)?.save(unsafe { file_path(path) }?)?))
}

/// `bloomline_save` that fails if the file exists.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_save_new(
    filter: Option<&Filter>,
    path: *const c_char,
) -> Status {
    // SAFETY: the header's rule for strings.
    guard(|| Ok(reading(filter)?.save_new(unsafe { file_path(path) }?)?))
}

/// Reads a file that any of bloomline's interfaces saved, and verifies every byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_load(
    path: *const c_char,
    out: Option<&mut MaybeUninit<*mut Filter>>,
) -> Status {
    // SAFETY: the header's rule for strings.
    hand_over(out, || Ok(AnyFilter::load(unsafe { file_path(path) }?)?))
}

/// Maps a file, so that processes share its pages, and verifies every byte. The first change to the
/// filter makes a private copy.
///
/// Nothing may write to the file or truncate it until the filter is freed. `bloomline_save` does
/// neither: it puts a new file at the path.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_map(
    path: *const c_char,
    out: Option<&mut MaybeUninit<*mut Filter>>,
) -> Status {
    // SAFETY: the header's rule for strings, and the promise above.
    hand_over(out, || Ok(unsafe { AnyFilter::map(file_path(path)?) }?))
}

/// `bloomline_map` that verifies only the header and the length, and so opens at once. Damaged bits
/// lose keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_map_unverified(
    path: *const c_char,
    out: Option<&mut MaybeUninit<*mut Filter>>,
) -> Status {
    // SAFETY: as in `bloomline_map`.
    hand_over(out, || Ok(unsafe { AnyFilter::map_unverified(file_path(path)?) }?))
}

/// The number of bytes that `bloomline_to_bytes` or `bloomline_save` would write.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_stored_size(
    filter: Option<&Filter>,
    size: Option<&mut MaybeUninit<usize>>,
) -> Status {
    guard(|| {
        required("size", size)?.write(reading(filter)?.stored_len());
        Ok(())
    })
}

/// Writes the stored form, as a file has it, to the start of `buffer`. `size` must be at least
/// `bloomline_stored_size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_to_bytes(
    filter: Option<&Filter>,
    buffer: *mut c_void,
    size: usize,
) -> Status {
    guard(|| {
        let filter = reading(filter)?;
        let needed = filter.stored_len();
        if size < needed {
            let message =
                format_args!("the buffer has {size} bytes, but the filter needs {needed}");
            return Err(Failure::argument(message));
        }
        // SAFETY: the header's rule for arrays.
        Ok(filter.write_to(unsafe { room("buffer", buffer.cast::<u8>(), needed) }?)?)
    })
}

/// Copies a stored form, and verifies every byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_from_bytes(
    stored: *const c_void,
    size: usize,
    out: Option<&mut MaybeUninit<*mut Filter>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    hand_over(out, || Ok(AnyFilter::from_bytes(unsafe { bytes("stored", stored, size) }?)?))
}

/// The bytes that a view reads.
struct Lent(*const [u8]);

// SAFETY: the bytes are only read, and the caller does not change them.
unsafe impl Send for Lent {}
// SAFETY: as above.
unsafe impl Sync for Lent {}

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: `bloomline_view`'s caller keeps them for as long as the filter.
        unsafe { &*self.0 }
    }
}

/// Verifies every byte of a stored form, and then probes it in place, at any alignment. The first
/// change to the filter makes a private copy.
///
/// The bytes stay yours. Keep them, unchanged, until the filter is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_view(
    stored: *const c_void,
    size: usize,
    out: Option<&mut MaybeUninit<*mut Filter>>,
) -> Status {
    // SAFETY: the header's rule for arrays, and the promise above.
    hand_over(out, || Ok(AnyFilter::from_buffer(Lent(unsafe { bytes("stored", stored, size) }?))?))
}

#[inline(always)]
fn stored_contains<K: Key + ?Sized>(stored: &[u8], key: &K) -> bloomline::Result<bool> {
    // The first is the quick way, and takes only the usual sort of filter.
    match BloomView::from_bytes_unverified(stored) {
        Ok(view) => view.try_contains(key),
        Err(_) => AnyView::from_bytes_unverified(stored)?.try_contains(key),
    }
}

/// `bloomline_contains_bytes` on a stored form, with no filter to make or free: for a store that
/// keeps many small filters in its own blocks.
///
/// It verifies only the header and the length, and answers true if they are wrong. Damaged bits lose
/// keys, so use it on bytes that `bloomline_view` or a checksum of your own has verified.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_stored_contains_bytes_unverified(
    stored: *const c_void,
    stored_size: usize,
    key: *const c_void,
    size: usize,
) -> bool {
    or_maybe(|| {
        // SAFETY: the header's rule for arrays.
        let (stored, key) =
            unsafe { (bytes("stored", stored, stored_size)?, bytes("key", key, size)?) };
        Ok(stored_contains(stored, key)?)
    })
}

/// `bloomline_stored_contains_bytes_unverified` for text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_stored_contains_text_unverified(
    stored: *const c_void,
    stored_size: usize,
    key: *const c_char,
    size: usize,
) -> bool {
    or_maybe(|| {
        // SAFETY: the header's rule for arrays.
        let (stored, key) =
            unsafe { (bytes("stored", stored, stored_size)?, bytes("key", key.cast(), size)?) };
        Ok(stored_contains(stored, &Text(key))?)
    })
}

/// `bloomline_stored_contains_bytes_unverified` for an integer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_stored_contains_u64_unverified(
    stored: *const c_void,
    stored_size: usize,
    key: u64,
) -> bool {
    // SAFETY: the header's rule for arrays.
    or_maybe(|| Ok(stored_contains(unsafe { bytes("stored", stored, stored_size) }?, &key)?))
}
