//! Batches of text and bytes. They are spelled out since cbindgen does not expand macros.

use crate::batch::{contains, insert, select};
use crate::filter::Filter;
use crate::status::Status;
use crate::strings::{BYTES, Slice, TEXT, of_width, slices, with_offsets};
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

/// Adds `count` keys of `width` bytes each, which lie end to end: digests, for example.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_fixed_batch(
    filter: Option<&mut Filter>,
    keys: *const c_void,
    width: usize,
    count: usize,
) -> Status {
    // SAFETY: the header's rule for arrays.
    insert(filter, unsafe { of_width(keys, width, count) })
}

/// `bloomline_contains_u64_batch` for keys as `bloomline_insert_fixed_batch` takes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_fixed_batch(
    filter: Option<&Filter>,
    keys: *const c_void,
    width: usize,
    count: usize,
    bitmap: *mut u64,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { contains(filter, of_width(keys, width, count), bitmap, hits) }
}

/// `bloomline_select_u64_batch` for keys as `bloomline_insert_fixed_batch` takes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_select_fixed_batch(
    filter: Option<&Filter>,
    keys: *const c_void,
    width: usize,
    count: usize,
    selection: *mut u32,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { select(filter, of_width(keys, width, count), selection, hits) }
}

/// Adds `count` keys of bytes that lie end to end in the `size` bytes of `data`. There are `count + 1`
/// offsets, and key i runs from `offsets[i]` up to `offsets[i + 1]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_bytes_batch(
    filter: Option<&mut Filter>,
    data: *const c_void,
    size: usize,
    offsets: *const i32,
    count: usize,
) -> Status {
    // SAFETY: the header's rule for arrays.
    insert(filter, unsafe { with_offsets::<_, BYTES>(data, size, offsets, count) })
}

/// `bloomline_contains_u64_batch` for keys as `bloomline_insert_bytes_batch` takes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_bytes_batch(
    filter: Option<&Filter>,
    data: *const c_void,
    size: usize,
    offsets: *const i32,
    count: usize,
    bitmap: *mut u64,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { contains(filter, with_offsets::<_, BYTES>(data, size, offsets, count), bitmap, hits) }
}

/// `bloomline_select_u64_batch` for keys as `bloomline_insert_bytes_batch` takes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_select_bytes_batch(
    filter: Option<&Filter>,
    data: *const c_void,
    size: usize,
    offsets: *const i32,
    count: usize,
    selection: *mut u32,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { select(filter, with_offsets::<_, BYTES>(data, size, offsets, count), selection, hits) }
}

/// `bloomline_insert_bytes_batch` for text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_text_batch(
    filter: Option<&mut Filter>,
    data: *const c_char,
    size: usize,
    offsets: *const i32,
    count: usize,
) -> Status {
    // SAFETY: the header's rule for arrays.
    insert(filter, unsafe { with_offsets::<_, TEXT>(data.cast(), size, offsets, count) })
}

/// `bloomline_contains_u64_batch` for keys as `bloomline_insert_text_batch` takes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_text_batch(
    filter: Option<&Filter>,
    data: *const c_char,
    size: usize,
    offsets: *const i32,
    count: usize,
    bitmap: *mut u64,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe {
        contains(filter, with_offsets::<_, TEXT>(data.cast(), size, offsets, count), bitmap, hits)
    }
}

/// `bloomline_select_u64_batch` for keys as `bloomline_insert_text_batch` takes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_select_text_batch(
    filter: Option<&Filter>,
    data: *const c_char,
    size: usize,
    offsets: *const i32,
    count: usize,
    selection: *mut u32,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe {
        select(filter, with_offsets::<_, TEXT>(data.cast(), size, offsets, count), selection, hits)
    }
}

/// `bloomline_insert_bytes_batch` with 64-bit offsets.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_large_bytes_batch(
    filter: Option<&mut Filter>,
    data: *const c_void,
    size: usize,
    offsets: *const i64,
    count: usize,
) -> Status {
    // SAFETY: the header's rule for arrays.
    insert(filter, unsafe { with_offsets::<_, BYTES>(data, size, offsets, count) })
}

/// `bloomline_contains_u64_batch` for keys as `bloomline_insert_large_bytes_batch` takes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_large_bytes_batch(
    filter: Option<&Filter>,
    data: *const c_void,
    size: usize,
    offsets: *const i64,
    count: usize,
    bitmap: *mut u64,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { contains(filter, with_offsets::<_, BYTES>(data, size, offsets, count), bitmap, hits) }
}

/// `bloomline_select_u64_batch` for keys as `bloomline_insert_large_bytes_batch` takes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_select_large_bytes_batch(
    filter: Option<&Filter>,
    data: *const c_void,
    size: usize,
    offsets: *const i64,
    count: usize,
    selection: *mut u32,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { select(filter, with_offsets::<_, BYTES>(data, size, offsets, count), selection, hits) }
}

/// `bloomline_insert_text_batch` with 64-bit offsets.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_large_text_batch(
    filter: Option<&mut Filter>,
    data: *const c_char,
    size: usize,
    offsets: *const i64,
    count: usize,
) -> Status {
    // SAFETY: the header's rule for arrays.
    insert(filter, unsafe { with_offsets::<_, TEXT>(data.cast(), size, offsets, count) })
}

/// `bloomline_contains_u64_batch` for keys as `bloomline_insert_large_text_batch` takes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_large_text_batch(
    filter: Option<&Filter>,
    data: *const c_char,
    size: usize,
    offsets: *const i64,
    count: usize,
    bitmap: *mut u64,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe {
        contains(filter, with_offsets::<_, TEXT>(data.cast(), size, offsets, count), bitmap, hits)
    }
}

/// `bloomline_select_u64_batch` for keys as `bloomline_insert_large_text_batch` takes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_select_large_text_batch(
    filter: Option<&Filter>,
    data: *const c_char,
    size: usize,
    offsets: *const i64,
    count: usize,
    selection: *mut u32,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe {
        select(filter, with_offsets::<_, TEXT>(data.cast(), size, offsets, count), selection, hits)
    }
}

/// Adds `count` keys of bytes, which may lie anywhere.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_bytes_slices(
    filter: Option<&mut Filter>,
    keys: *const Slice,
    count: usize,
) -> Status {
    // SAFETY: the header's rule for arrays.
    insert(filter, unsafe { slices::<BYTES>(keys, count) })
}

/// `bloomline_contains_u64_batch` for keys as `bloomline_insert_bytes_slices` takes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_bytes_slices(
    filter: Option<&Filter>,
    keys: *const Slice,
    count: usize,
    bitmap: *mut u64,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { contains(filter, slices::<BYTES>(keys, count), bitmap, hits) }
}

/// `bloomline_select_u64_batch` for keys as `bloomline_insert_bytes_slices` takes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_select_bytes_slices(
    filter: Option<&Filter>,
    keys: *const Slice,
    count: usize,
    selection: *mut u32,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { select(filter, slices::<BYTES>(keys, count), selection, hits) }
}

/// Adds `count` keys of text, which may lie anywhere.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_text_slices(
    filter: Option<&mut Filter>,
    keys: *const Slice,
    count: usize,
) -> Status {
    // SAFETY: the header's rule for arrays.
    insert(filter, unsafe { slices::<TEXT>(keys, count) })
}

/// `bloomline_contains_u64_batch` for keys as `bloomline_insert_text_slices` takes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_text_slices(
    filter: Option<&Filter>,
    keys: *const Slice,
    count: usize,
    bitmap: *mut u64,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { contains(filter, slices::<TEXT>(keys, count), bitmap, hits) }
}

/// `bloomline_select_u64_batch` for keys as `bloomline_insert_text_slices` takes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_select_text_slices(
    filter: Option<&Filter>,
    keys: *const Slice,
    count: usize,
    selection: *mut u32,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { select(filter, slices::<TEXT>(keys, count), selection, hits) }
}
