//! One key at a time.

use crate::filter::{Filter, reading, writing};
use crate::pointers::{bytes, offer, required};
use crate::status::{Result, Status, guard, or_maybe};
use bloomline::{Key, Text};
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

/// Apart from [`insert_new`], so that it does not work out an answer.
#[inline(always)]
fn insert(filter: Option<&mut Filter>, key: Result<impl Key>) -> Status {
    guard(|| Ok(writing(filter)?.try_insert(&key?).map(drop)?))
}

#[inline(always)]
fn insert_new(
    filter: Option<&mut Filter>,
    key: Result<impl Key>,
    is_new: Option<&mut MaybeUninit<bool>>,
) -> Status {
    guard(|| {
        offer(is_new, writing(filter)?.try_insert(&key?)?);
        Ok(())
    })
}

#[inline(always)]
fn probe(filter: Option<&Filter>, key: Result<impl Key>) -> Result<bool> {
    Ok(reading(filter)?.try_contains(&key?)?)
}

#[inline(always)]
fn try_contains(
    filter: Option<&Filter>,
    key: Result<impl Key>,
    found: Option<&mut MaybeUninit<bool>>,
) -> Status {
    guard(|| {
        let found = required("found", found)?.write(true);
        *found = probe(filter, key)?;
        Ok(())
    })
}

/// Adds a key. Batches are several times faster.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_insert_u64(filter: Option<&mut Filter>, key: u64) -> Status {
    insert(filter, Ok(key))
}

/// `bloomline_insert_u64` for a signed integer.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_insert_i64(filter: Option<&mut Filter>, key: i64) -> Status {
    insert(filter, Ok(key))
}

/// `bloomline_insert_u64` for a double.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_insert_f64(filter: Option<&mut Filter>, key: f64) -> Status {
    insert(filter, Ok(key))
}

/// `bloomline_insert_u64` for a float.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_insert_f32(filter: Option<&mut Filter>, key: f32) -> Status {
    insert(filter, Ok(key))
}

/// `bloomline_insert_u64` for bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_bytes(
    filter: Option<&mut Filter>,
    key: *const c_void,
    size: usize,
) -> Status {
    // SAFETY: the header's rule for arrays.
    insert(filter, unsafe { bytes("key", key, size) })
}

/// `bloomline_insert_u64` for text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_text(
    filter: Option<&mut Filter>,
    key: *const c_char,
    size: usize,
) -> Status {
    // SAFETY: the header's rule for arrays.
    insert(filter, unsafe { bytes("key", key.cast(), size) }.map(Text))
}

/// Adds a key, and says whether it was new: true is certain, and false is wrong as often as a probe is.
/// `is_new` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_insert_new_u64(
    filter: Option<&mut Filter>,
    key: u64,
    is_new: Option<&mut MaybeUninit<bool>>,
) -> Status {
    insert_new(filter, Ok(key), is_new)
}

/// `bloomline_insert_new_u64` for a signed integer.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_insert_new_i64(
    filter: Option<&mut Filter>,
    key: i64,
    is_new: Option<&mut MaybeUninit<bool>>,
) -> Status {
    insert_new(filter, Ok(key), is_new)
}

/// `bloomline_insert_new_u64` for a double.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_insert_new_f64(
    filter: Option<&mut Filter>,
    key: f64,
    is_new: Option<&mut MaybeUninit<bool>>,
) -> Status {
    insert_new(filter, Ok(key), is_new)
}

/// `bloomline_insert_new_u64` for a float.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_insert_new_f32(
    filter: Option<&mut Filter>,
    key: f32,
    is_new: Option<&mut MaybeUninit<bool>>,
) -> Status {
    insert_new(filter, Ok(key), is_new)
}

/// `bloomline_insert_new_u64` for bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_new_bytes(
    filter: Option<&mut Filter>,
    key: *const c_void,
    size: usize,
    is_new: Option<&mut MaybeUninit<bool>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    insert_new(filter, unsafe { bytes("key", key, size) }, is_new)
}

/// `bloomline_insert_new_u64` for text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_new_text(
    filter: Option<&mut Filter>,
    key: *const c_char,
    size: usize,
    is_new: Option<&mut MaybeUninit<bool>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    insert_new(filter, unsafe { bytes("key", key.cast(), size) }.map(Text), is_new)
}

/// Says whether the key may have been inserted. False is certain. Any error, such as a null filter or
/// a key that its type does not take, gives true.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_contains_u64(filter: Option<&Filter>, key: u64) -> bool {
    or_maybe(|| probe(filter, Ok(key)))
}

/// `bloomline_contains_u64` for a signed integer.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_contains_i64(filter: Option<&Filter>, key: i64) -> bool {
    or_maybe(|| probe(filter, Ok(key)))
}

/// `bloomline_contains_u64` for a double.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_contains_f64(filter: Option<&Filter>, key: f64) -> bool {
    or_maybe(|| probe(filter, Ok(key)))
}

/// `bloomline_contains_u64` for a float.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_contains_f32(filter: Option<&Filter>, key: f32) -> bool {
    or_maybe(|| probe(filter, Ok(key)))
}

/// `bloomline_contains_u64` for bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_bytes(
    filter: Option<&Filter>,
    key: *const c_void,
    size: usize,
) -> bool {
    // SAFETY: the header's rule for arrays.
    or_maybe(|| probe(filter, unsafe { bytes("key", key, size) }))
}

/// `bloomline_contains_u64` for text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_text(
    filter: Option<&Filter>,
    key: *const c_char,
    size: usize,
) -> bool {
    // SAFETY: the header's rule for arrays.
    or_maybe(|| probe(filter, unsafe { bytes("key", key.cast(), size) }.map(Text)))
}

/// `bloomline_contains_u64` that reports errors. `found` is true after one.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_try_contains_u64(
    filter: Option<&Filter>,
    key: u64,
    found: Option<&mut MaybeUninit<bool>>,
) -> Status {
    try_contains(filter, Ok(key), found)
}

/// `bloomline_try_contains_u64` for a signed integer.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_try_contains_i64(
    filter: Option<&Filter>,
    key: i64,
    found: Option<&mut MaybeUninit<bool>>,
) -> Status {
    try_contains(filter, Ok(key), found)
}

/// `bloomline_try_contains_u64` for a double.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_try_contains_f64(
    filter: Option<&Filter>,
    key: f64,
    found: Option<&mut MaybeUninit<bool>>,
) -> Status {
    try_contains(filter, Ok(key), found)
}

/// `bloomline_try_contains_u64` for a float.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_try_contains_f32(
    filter: Option<&Filter>,
    key: f32,
    found: Option<&mut MaybeUninit<bool>>,
) -> Status {
    try_contains(filter, Ok(key), found)
}

/// `bloomline_try_contains_u64` for bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_try_contains_bytes(
    filter: Option<&Filter>,
    key: *const c_void,
    size: usize,
    found: Option<&mut MaybeUninit<bool>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    try_contains(filter, unsafe { bytes("key", key, size) }, found)
}

/// `bloomline_try_contains_u64` for text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_try_contains_text(
    filter: Option<&Filter>,
    key: *const c_char,
    size: usize,
    found: Option<&mut MaybeUninit<bool>>,
) -> Status {
    // SAFETY: the header's rule for arrays.
    try_contains(filter, unsafe { bytes("key", key.cast(), size) }.map(Text), found)
}
