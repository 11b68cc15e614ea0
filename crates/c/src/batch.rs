//! The three things that are done with a batch, whatever the form of its keys.

use crate::filter::{Filter, reading, writing};
use crate::pointers::{offer, room};
use crate::status::{Failure, Result, Status, guard};
use bloomline::{AnyFilter, Key, bitmap};
use std::borrow::Cow;
use std::mem::MaybeUninit;
use std::ops::Range;

/// Keys whose bitmap is held on the stack, on its way to a selection.
const RUN: usize = 4096;

pub(crate) trait Batch {
    fn len(&self) -> usize;

    /// Changes nothing if a key is refused.
    fn insert_into(&self, filter: &mut AnyFilter) -> Result;

    /// Answers for `rows` from bit 0 of `found`, and counts the hits.
    fn probe(&self, filter: &AnyFilter, rows: Range<usize>, found: &mut [u64]) -> Result<usize>;
}

impl<K: Key> Batch for &[K] {
    fn len(&self) -> usize {
        <[K]>::len(self)
    }

    fn insert_into(&self, filter: &mut AnyFilter) -> Result {
        Ok(filter.try_insert_batch(self)?)
    }

    #[inline]
    fn probe(&self, filter: &AnyFilter, rows: Range<usize>, found: &mut [u64]) -> Result<usize> {
        Ok(filter.try_contains_batch_into(&self[rows], found)?)
    }
}

impl<K: Key + Clone> Batch for Cow<'_, [K]> {
    fn len(&self) -> usize {
        <[K]>::len(self)
    }

    fn insert_into(&self, filter: &mut AnyFilter) -> Result {
        self.as_ref().insert_into(filter)
    }

    #[inline]
    fn probe(&self, filter: &AnyFilter, rows: Range<usize>, found: &mut [u64]) -> Result<usize> {
        self.as_ref().probe(filter, rows, found)
    }
}

#[inline]
pub(crate) fn insert(filter: Option<&mut Filter>, keys: Result<impl Batch>) -> Status {
    guard(|| keys?.insert_into(writing(filter)?))
}

/// # Safety
/// `found` is null, or has a bit for each key.
#[inline]
pub(crate) unsafe fn contains(
    filter: Option<&Filter>,
    keys: Result<impl Batch>,
    found: *mut u64,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    guard(|| {
        let keys = keys?;
        let count = keys.len();
        // SAFETY: the caller's promise is the same as ours.
        let found = unsafe { room("bitmap", found, bitmap::words(count)) }?;
        let outcome = reading(filter).and_then(|filter| keys.probe(filter, 0..count, found));
        report(outcome, count, hits, || {
            found.fill(0);
            bitmap::invert(found, count);
        })
    })
}

/// # Safety
/// `selection` is null, or has room for an index for each key.
#[inline]
pub(crate) unsafe fn select(
    filter: Option<&Filter>,
    keys: Result<impl Batch>,
    selection: *mut u32,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    guard(|| {
        let keys = keys?;
        let count = keys.len();
        if u32::try_from(count).is_err() {
            return Err(Failure::argument(format_args!(
                "a selection can index fewer than 2^32 keys, but there are {count}"
            )));
        }
        // SAFETY: the caller's promise is the same as ours.
        let selection = unsafe { room("selection", selection, count) }?;
        let outcome = reading(filter).and_then(|filter| list_hits(filter, &keys, selection));
        report(outcome, count, hits, || {
            selection.iter_mut().zip(0..).for_each(|(slot, row)| *slot = row);
        })
    })
}

fn list_hits(filter: &AnyFilter, keys: &impl Batch, selection: &mut [u32]) -> Result<usize> {
    let (mut found, mut hits) = ([0; RUN / 64], 0);
    for rows in runs(0..keys.len(), RUN) {
        keys.probe(filter, rows.clone(), &mut found)?;
        bitmap::ones(&found[..bitmap::words(rows.len())]).for_each(|index| {
            selection[hits] = (rows.start + index) as u32;
            hits += 1;
        });
    }
    Ok(hits)
}

/// A refused probe passes every key, so that a caller who ignores the status loses none.
#[inline(always)]
fn report(
    outcome: Result<usize>,
    count: usize,
    hits: Option<&mut MaybeUninit<usize>>,
    pass_all: impl FnOnce(),
) -> Result {
    offer(hits, *outcome.as_ref().unwrap_or(&count));
    outcome.map(drop).inspect_err(|_| pass_all())
}

pub(crate) fn runs(rows: Range<usize>, run: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(run).map(move |start| start..rows.end.min(start + run))
}
