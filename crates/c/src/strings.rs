//! Batches of text or bytes, in each of the forms that C holds them.

use crate::batch::{Batch, runs};
use crate::pointers::{array, bytes};
use crate::status::{Failure, Result, Status};
use bloomline::{AnyFilter, Insert, Key, KeyBatch, KeyHash, Kinds, Probe, Reading, Text, TextRule};
use std::borrow::Cow;
use std::ffi::c_void;
use std::ops::Range;

/// Keys that are hashed, and then looked up, together.
const RUN: usize = 1024;

/// Where one key of text or bytes lies. `data` may be null if `size` is 0.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Slice {
    /// Its first byte.
    pub data: *const c_void,
    /// Its length in bytes.
    pub size: usize,
}

pub(crate) const TEXT: bool = true;
pub(crate) const BYTES: bool = false;

/// A [`Slice`] that has been checked, so that the core can read the caller's array in place.
#[repr(transparent)]
#[derive(Clone)]
pub(crate) struct StringKey<const IS_TEXT: bool>(Slice);

impl<const IS_TEXT: bool> StringKey<IS_TEXT> {
    /// The key must not outlive `bytes`.
    #[inline(always)]
    fn of(bytes: &[u8]) -> Self {
        Self(Slice { data: bytes.as_ptr().cast(), size: bytes.len() })
    }

    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        // SAFETY: it came from a slice that is still borrowed, or was checked by `slices`.
        unsafe { std::slice::from_raw_parts(self.0.data.cast(), self.0.size) }
    }
}

const fn kinds(is_text: bool) -> Kinds {
    if is_text { Kinds::TEXT } else { Kinds::BYTES }
}

impl<const IS_TEXT: bool> Key for StringKey<IS_TEXT> {
    #[inline(always)]
    fn key_hash(&self, rule: TextRule) -> KeyHash {
        self.key_hash_with(rule.into())
    }

    #[inline(always)]
    fn key_hash_with(&self, reading: Reading) -> KeyHash {
        let bytes = self.bytes();
        if IS_TEXT { Text(bytes).key_hash_with(reading) } else { bytes.key_hash_with(reading) }
    }

    #[inline(always)]
    fn key_kinds(&self) -> Kinds {
        kinds(IS_TEXT)
    }

    #[inline(always)]
    fn bytes_hint(&self) -> Option<&[u8]> {
        Some(self.bytes())
    }
}

/// # Safety
/// As [`array`], for `keys` and for each of its items.
#[inline]
pub(crate) unsafe fn slices<'a, const IS_TEXT: bool>(
    keys: *const Slice,
    count: usize,
) -> Result<Cow<'a, [StringKey<IS_TEXT>]>> {
    // SAFETY: the caller's promise is the same as ours, and the wrapper is transparent.
    let keys: &[StringKey<IS_TEXT>] = unsafe { array("keys", keys.cast(), count) }?;
    // A null pointer or an impossible size sets a top bit. This pass runs on vectors.
    let [addresses, sizes] = keys.iter().fold([0, 0], |[addresses, sizes], StringKey(key)| {
        [addresses | key.data.addr().wrapping_sub(1), sizes | key.size]
    });
    if addresses | sizes <= isize::MAX as usize {
        return Ok(Cow::Borrowed(keys));
    }
    // An empty key may be null, which a Rust slice may not.
    let mut checked = Vec::new();
    checked.try_reserve_exact(count).map_err(|error| Failure::new(Status::OUT_OF_MEMORY, error))?;
    for StringKey(key) in keys {
        // SAFETY: the caller's promise is the same as ours.
        checked.push(StringKey::of(unsafe { bytes("a key's data", key.data, key.size) }?));
    }
    Ok(Cow::Owned(checked))
}

/// Keys that lie end to end.
pub(crate) trait Packing {
    fn len(&self) -> usize;
    fn key(&self, row: usize) -> &[u8];
    /// Hashes the keys as they are. There are at most [`RUN`].
    fn hash(&self, rows: Range<usize>, hashes: &mut [KeyHash]);
}

pub(crate) struct Packed<P, const IS_TEXT: bool>(P);

impl<P: Packing, const IS_TEXT: bool> Packed<P, IS_TEXT> {
    fn list(&self, rows: Range<usize>) -> Vec<StringKey<IS_TEXT>> {
        rows.map(|row| StringKey::of(self.0.key(row))).collect()
    }

    /// Hands `each` the hashes of a run, and how many of `rows` came before it.
    fn for_each_run(
        &self,
        rows: Range<usize>,
        mut each: impl FnMut(usize, &[KeyHash]) -> Result,
    ) -> Result {
        let mut hashes = vec![KeyHash::default(); rows.len().min(RUN)];
        runs(rows.clone(), RUN).try_for_each(|run| {
            let hashes = &mut hashes[..run.len()];
            self.0.hash(run.clone(), hashes);
            each(run.start - rows.start, hashes)
        })
    }
}

impl<P: Packing, const IS_TEXT: bool> Batch for Packed<P, IS_TEXT> {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn insert_into(&self, filter: &mut AnyFilter) -> Result {
        let (rules, kinds, mut rows) = (Insert::key_rules(filter), kinds(IS_TEXT), 0..self.len());
        if rows.is_empty() || rules.is_plain(kinds) {
            self.for_each_run(rows, |_, hashes| Ok(filter.insert_hashes(hashes, kinds, None)?))
        } else if rules.reading(kinds)?.can_fail() {
            // All are read before any goes in, so that a refusal changes nothing.
            let mut read = KeyBatch::default();
            read.reserve(rows.len())?;
            let key = |row| StringKey::<IS_TEXT>::of(self.0.key(row));
            rows.try_for_each(|row| read.push_insert(rules, &key(row)))?;
            Ok(read.insert_into(filter)?)
        } else {
            runs(rows, RUN).try_for_each(|run| self.list(run).as_slice().insert_into(filter))
        }
    }

    fn probe(&self, filter: &AnyFilter, rows: Range<usize>, found: &mut [u64]) -> Result<usize> {
        let mut hits = 0;
        if filter.key_rules().is_plain(kinds(IS_TEXT)) {
            self.for_each_run(rows, |done, hashes| {
                hits += filter.contains_hashes(hashes, &mut found[done / 64..]);
                Ok(())
            })?;
        } else {
            for (run, found) in runs(rows, RUN).zip(found.chunks_mut(RUN / 64)) {
                hits += filter.try_contains_batch_into(&self.list(run), found)?;
            }
        }
        Ok(hits)
    }
}

/// Keys between offsets, which rise from 0 or more to at most the data's length.
pub(crate) struct Offsets<'a, O> {
    data: &'a [u8],
    offsets: &'a [O],
}

pub(crate) trait Offset:
    Copy + Default + Into<i64> + std::ops::BitOr<Output = Self>
{
    fn wrapping_sub(self, other: Self) -> Self;
}

impl Offset for i32 {
    fn wrapping_sub(self, other: Self) -> Self {
        self.wrapping_sub(other)
    }
}

impl Offset for i64 {
    fn wrapping_sub(self, other: Self) -> Self {
        self.wrapping_sub(other)
    }
}

/// # Safety
/// As [`array`], for `size` bytes of `data` and `count + 1` offsets.
#[inline]
pub(crate) unsafe fn with_offsets<'a, O: Offset, const IS_TEXT: bool>(
    data: *const c_void,
    size: usize,
    offsets: *const O,
    count: usize,
) -> Result<Packed<Offsets<'a, O>, IS_TEXT>> {
    let ends = if count == 0 { 0 } else { count.saturating_add(1) };
    // SAFETY: the caller's promise is the same as ours.
    let (data, offsets) = unsafe { (bytes("data", data, size)?, array("offsets", offsets, ends)?) };
    if let [first, later @ ..] = offsets {
        // A negative offset or length sets the sign bit. This pass has no branches.
        let pairs = offsets.iter().zip(later);
        let signs = pairs.fold(*first, |signs, (&from, &to)| signs | to | to.wrapping_sub(from));
        if signs.into() < 0 || offsets[count].into() > size as i64 {
            return Err(bad_offset(offsets, size));
        }
    }
    Ok(Packed(Offsets { data, offsets }))
}

#[cold]
fn bad_offset(offsets: &[impl Offset], size: usize) -> Failure {
    let at = |index: usize| offsets[index].into();
    let least = |index: usize| index.checked_sub(1).map_or(0, at);
    let is_bad = |&index: &usize| !(least(index)..=size as i64).contains(&at(index));
    let index = (0..offsets.len()).find(is_bad).unwrap_or(0);
    Failure::argument(format_args!(
        "offsets[{index}] is {}, but must be from {} to the data's size, {size}",
        at(index),
        least(index)
    ))
}

impl<O: Offset> Packing for Offsets<'_, O> {
    fn len(&self) -> usize {
        self.offsets.len().saturating_sub(1)
    }

    #[inline]
    fn key(&self, row: usize) -> &[u8] {
        &self.data[self.offsets[row].into() as usize..self.offsets[row + 1].into() as usize]
    }

    fn hash(&self, rows: Range<usize>, hashes: &mut [KeyHash]) {
        KeyHash::of_packed(self.data, &self.offsets[rows.start..=rows.end], hashes);
    }
}

/// Keys of one width, which is not 0.
pub(crate) struct Fixed<'a> {
    data: &'a [u8],
    width: usize,
}

/// # Safety
/// As [`array`], for `count * width` bytes.
pub(crate) unsafe fn of_width<'a>(
    keys: *const c_void,
    width: usize,
    count: usize,
) -> Result<Packed<Fixed<'a>, BYTES>> {
    if width == 0 {
        return Err(Failure::argument("width is 0, but must be at least 1"));
    }
    // SAFETY: the caller's promise is the same as ours.
    let data = unsafe { bytes("keys", keys, count.saturating_mul(width)) }?;
    Ok(Packed(Fixed { data, width }))
}

impl Packing for Fixed<'_> {
    fn len(&self) -> usize {
        self.data.len() / self.width
    }

    #[inline]
    fn key(&self, row: usize) -> &[u8] {
        &self.data[row * self.width..][..self.width]
    }

    fn hash(&self, rows: Range<usize>, hashes: &mut [KeyHash]) {
        fn of_arrays<const WIDTH: usize>(data: &[u8], hashes: &mut [KeyHash]) {
            KeyHash::of_batch(data.as_chunks::<WIDTH>().0, TextRule::NONE, hashes);
        }
        let data = &self.data[rows.start * self.width..rows.end * self.width];
        // The widths of ids and digests get code of their own.
        match self.width {
            8 => of_arrays::<8>(data, hashes),
            16 => of_arrays::<16>(data, hashes),
            20 => of_arrays::<20>(data, hashes),
            32 => of_arrays::<32>(data, hashes),
            width => {
                let offsets = Vec::from_iter((0..rows.len() + 1).map(|row| (row * width) as i64));
                KeyHash::of_packed(data, &offsets, hashes);
            }
        }
    }
}
