//! Batches of numbers. They are spelled out since cbindgen does not expand macros.

use crate::batch::{contains, insert, select};
use crate::filter::Filter;
use crate::pointers::array;
use crate::status::Status;
use std::mem::MaybeUninit;

/// Adds `count` keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_u64_batch(
    filter: Option<&mut Filter>,
    keys: *const u64,
    count: usize,
) -> Status {
    // SAFETY: the header's rule for arrays.
    insert(filter, unsafe { array("keys", keys, count) })
}

/// Probes `count` keys into `bitmap`, which has `BLOOMLINE_BITMAP_WORDS(count)` words. Key i is bit
/// i % 64 of word i / 64, and the last word's unused bits are cleared. `hits`, which may be null, gets
/// the number of bits that are set. This is the fastest probe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_u64_batch(
    filter: Option<&Filter>,
    keys: *const u64,
    count: usize,
    bitmap: *mut u64,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { contains(filter, array("keys", keys, count), bitmap, hits) }
}

/// Probes `count` keys, fewer than 2^32, and writes the indices of the hits, in order, to the start of
/// `selection`. That has room for `count`. `hits` gets how many there are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_select_u64_batch(
    filter: Option<&Filter>,
    keys: *const u64,
    count: usize,
    selection: *mut u32,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { select(filter, array("keys", keys, count), selection, hits) }
}

/// `bloomline_insert_u64_batch` for signed integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_i64_batch(
    filter: Option<&mut Filter>,
    keys: *const i64,
    count: usize,
) -> Status {
    // SAFETY: the header's rule for arrays.
    insert(filter, unsafe { array("keys", keys, count) })
}

/// `bloomline_contains_u64_batch` for signed integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_i64_batch(
    filter: Option<&Filter>,
    keys: *const i64,
    count: usize,
    bitmap: *mut u64,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { contains(filter, array("keys", keys, count), bitmap, hits) }
}

/// `bloomline_select_u64_batch` for signed integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_select_i64_batch(
    filter: Option<&Filter>,
    keys: *const i64,
    count: usize,
    selection: *mut u32,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { select(filter, array("keys", keys, count), selection, hits) }
}

/// `bloomline_insert_u64_batch` for 32-bit integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_u32_batch(
    filter: Option<&mut Filter>,
    keys: *const u32,
    count: usize,
) -> Status {
    // SAFETY: the header's rule for arrays.
    insert(filter, unsafe { array("keys", keys, count) })
}

/// `bloomline_contains_u64_batch` for 32-bit integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_u32_batch(
    filter: Option<&Filter>,
    keys: *const u32,
    count: usize,
    bitmap: *mut u64,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { contains(filter, array("keys", keys, count), bitmap, hits) }
}

/// `bloomline_select_u64_batch` for 32-bit integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_select_u32_batch(
    filter: Option<&Filter>,
    keys: *const u32,
    count: usize,
    selection: *mut u32,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { select(filter, array("keys", keys, count), selection, hits) }
}

/// `bloomline_insert_u64_batch` for signed 32-bit integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_i32_batch(
    filter: Option<&mut Filter>,
    keys: *const i32,
    count: usize,
) -> Status {
    // SAFETY: the header's rule for arrays.
    insert(filter, unsafe { array("keys", keys, count) })
}

/// `bloomline_contains_u64_batch` for signed 32-bit integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_i32_batch(
    filter: Option<&Filter>,
    keys: *const i32,
    count: usize,
    bitmap: *mut u64,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { contains(filter, array("keys", keys, count), bitmap, hits) }
}

/// `bloomline_select_u64_batch` for signed 32-bit integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_select_i32_batch(
    filter: Option<&Filter>,
    keys: *const i32,
    count: usize,
    selection: *mut u32,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { select(filter, array("keys", keys, count), selection, hits) }
}

/// `bloomline_insert_u64_batch` for doubles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_f64_batch(
    filter: Option<&mut Filter>,
    keys: *const f64,
    count: usize,
) -> Status {
    // SAFETY: the header's rule for arrays.
    insert(filter, unsafe { array("keys", keys, count) })
}

/// `bloomline_contains_u64_batch` for doubles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_f64_batch(
    filter: Option<&Filter>,
    keys: *const f64,
    count: usize,
    bitmap: *mut u64,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { contains(filter, array("keys", keys, count), bitmap, hits) }
}

/// `bloomline_select_u64_batch` for doubles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_select_f64_batch(
    filter: Option<&Filter>,
    keys: *const f64,
    count: usize,
    selection: *mut u32,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { select(filter, array("keys", keys, count), selection, hits) }
}

/// `bloomline_insert_u64_batch` for floats.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_f32_batch(
    filter: Option<&mut Filter>,
    keys: *const f32,
    count: usize,
) -> Status {
    // SAFETY: the header's rule for arrays.
    insert(filter, unsafe { array("keys", keys, count) })
}

/// `bloomline_contains_u64_batch` for floats.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_f32_batch(
    filter: Option<&Filter>,
    keys: *const f32,
    count: usize,
    bitmap: *mut u64,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { contains(filter, array("keys", keys, count), bitmap, hits) }
}

/// `bloomline_select_u64_batch` for floats.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_select_f32_batch(
    filter: Option<&Filter>,
    keys: *const f32,
    count: usize,
    selection: *mut u32,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    unsafe { select(filter, array("keys", keys, count), selection, hits) }
}
