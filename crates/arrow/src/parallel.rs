//! The column calls on rayon.

use crate::column::Column;
use crate::error::{Result, external};
use crate::insert::{insert_by, insert_keys};
use crate::keys::{KeyColumn, Keys, RUN};
use crate::probe::{probe_by, probe_rows};
use arrow_array::BooleanArray;
use bloomline::{Insert, KeyHash, Kinds, Probe};
use rayon::prelude::*;
use std::ops::Range;

/// Fewer rows take less time than waking a thread.
const MIN_ROWS: usize = 1 << 17;

/// Rows in one of rayon's jobs: enough to hide its cost, and few enough to balance the load.
const JOB: usize = 16 * RUN;

/// Rows that each thread hashes before they are inserted.
const ROUND_PER_THREAD: usize = 16 * JOB;

/// [`contains`](crate::contains) on rayon's current pool. Fewer than 131,072 rows stay on this
/// thread, and so does a dictionary with few values.
///
/// # Errors
/// If the column is [refused](crate#refused-columns).
pub fn par_contains(
    filter: &(impl Probe + Sync),
    column: &(impl Column + ?Sized),
) -> Result<BooleanArray> {
    probe_by(filter, &KeyColumn::new(column.as_array())?, &|keys, found| {
        if keys.len < MIN_ROWS {
            return probe_rows(filter, keys, 0..keys.len, found);
        }
        found.par_chunks_mut(JOB / 64).enumerate().try_for_each(|(job, found)| {
            probe_rows(filter, keys, job * JOB..keys.len.min((job + 1) * JOB), found)
        })
    })
}

/// [`insert`](crate::insert) on rayon's current pool, with the same bits as a result. A column too
/// short to gain stays on this thread. Hashes take 2 MiB a thread, beside the scratch of
/// [`Insert::par_insert_hashes`].
///
/// # Errors
/// Those of [`insert`](crate::insert).
pub fn par_insert(filter: &mut impl Insert, column: &(impl Column + ?Sized)) -> Result<()> {
    insert_by(filter, column.as_array(), par_insert_keys)
}

fn par_insert_keys(filter: &mut impl Insert, keys: &Keys, kinds: Kinds) -> Result<()> {
    if keys.len < MIN_ROWS || rayon::current_num_threads() == 1 {
        return insert_keys(filter, keys, kinds);
    }
    let mut insert = |hashes: &[KeyHash]| filter.par_insert_hashes(hashes, kinds).map_err(external);
    if let (Some(hashes), None) = (keys.ready(), &keys.nulls) {
        return insert(hashes);
    }
    let round = ROUND_PER_THREAD * rayon::current_num_threads();
    let mut hashes = vec![KeyHash::default(); round.min(keys.len)];
    split(0..keys.len, round).try_for_each(|rows| insert(par_hash_valid(keys, rows, &mut hashes)?))
}

/// Hashes the rows that are not null into the start of `hashes`, and returns that part.
fn par_hash_valid<'a>(
    keys: &Keys,
    rows: Range<usize>,
    hashes: &'a mut [KeyHash],
) -> Result<&'a [KeyHash]> {
    let (mut jobs, mut unclaimed, mut count) = (Vec::new(), &mut *hashes, 0);
    for rows in split(rows, JOB) {
        let nulls = keys.nulls.as_ref().map(|nulls| nulls.slice(rows.start, rows.len()));
        let valid = rows.len() - nulls.map_or(0, |nulls| nulls.null_count());
        let share;
        (share, unclaimed) = unclaimed.split_at_mut(valid);
        jobs.push((rows, share));
        count += valid;
    }
    jobs.into_par_iter().try_for_each(|(rows, share)| {
        let mut done = 0;
        keys.for_each_valid_run(rows, |_, run| {
            share[done..][..run.len()].copy_from_slice(run);
            done += run.len();
            Ok(())
        })
    })?;
    Ok(&hashes[..count])
}

fn split(rows: Range<usize>, step: usize) -> impl Iterator<Item = Range<usize>> {
    let end = rows.end;
    rows.step_by(step).map(move |start| start..end.min(start + step))
}
