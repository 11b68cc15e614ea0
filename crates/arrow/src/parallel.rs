//! The column calls on rayon.

use crate::Result;
use crate::insert::insert_keys;
use crate::keys::{Keys, RUN};
use crate::probe::{answers, contains, is_small_dictionary, probe_rows};
use arrow_array::{Array, BooleanArray};
use bloomline::generic::{Native, Owned};
use bloomline::{Filter, KeyHash};
use rayon::prelude::*;
use std::ops::Range;

/// Fewer rows take less time than waking a thread.
const MIN_ROWS: usize = 1 << 17;

/// Rows in one of rayon's jobs: enough to hide its cost, and few enough to balance the load.
const JOB: usize = 16 * RUN;

/// Rows that each thread hashes before they are inserted.
const ROUND_PER_THREAD: usize = 16 * JOB;

/// [`contains`] on rayon's current pool. Fewer than 131,072 rows stay on this thread, and so does a
/// dictionary with few values.
///
/// # Errors
/// If the column's type is not a [key type](crate#key-types).
pub fn par_contains<C: Native + Sync>(
    filter: &Filter<C>,
    column: &dyn Array,
) -> Result<BooleanArray> {
    if column.len() < MIN_ROWS || is_small_dictionary(column) {
        return contains(filter, column);
    }
    let keys = Keys::new(column, filter.text_rule())?;
    Ok(answers(&keys, |found| {
        found.par_chunks_mut(JOB / 64).enumerate().for_each(|(job, found)| {
            probe_rows(filter, &keys, job * JOB..keys.len.min((job + 1) * JOB), found);
        });
    }))
}

/// [`insert`](crate::insert) on rayon's current pool, with the same bits as a result. Fewer than
/// 131,072 rows stay on this thread. Hashes take 2 MiB a thread, beside the scratch of
/// [`Filter::par_insert_batch`].
///
/// # Errors
/// If the column's type is not a [key type](crate#key-types).
pub fn par_insert<C: Owned>(filter: &mut Filter<C>, column: &dyn Array) -> Result<()> {
    let keys = Keys::unordered(column, filter.text_rule())?;
    if keys.len < MIN_ROWS || rayon::current_num_threads() == 1 {
        insert_keys(filter, &keys);
    } else if let (Some(hashes), None) = (keys.in_place(), &keys.nulls) {
        filter.par_insert_batch(hashes);
    } else {
        let round = ROUND_PER_THREAD * rayon::current_num_threads();
        let mut hashes = vec![KeyHash::default(); round.min(keys.len)];
        for rows in split(0..keys.len, round) {
            filter.par_insert_batch(par_hash_valid(&keys, rows, &mut hashes));
        }
    }
    Ok(())
}

/// Hashes the rows that are not null into the start of `hashes`, and returns that part.
fn par_hash_valid<'a>(keys: &Keys, rows: Range<usize>, hashes: &'a mut [KeyHash]) -> &'a [KeyHash] {
    let (mut jobs, mut unclaimed, mut count) = (Vec::new(), &mut *hashes, 0);
    for rows in split(rows, JOB) {
        let nulls = keys.nulls.as_ref().map(|nulls| nulls.slice(rows.start, rows.len()));
        let valid = rows.len() - nulls.map_or(0, |nulls| nulls.null_count());
        let share;
        (share, unclaimed) = unclaimed.split_at_mut(valid);
        jobs.push((rows, share));
        count += valid;
    }
    jobs.into_par_iter().for_each(|(rows, share)| {
        let mut done = 0;
        keys.for_each_valid_run(rows, |_, run| {
            share[done..][..run.len()].copy_from_slice(run);
            done += run.len();
        });
    });
    &hashes[..count]
}

fn split(rows: Range<usize>, step: usize) -> impl Iterator<Item = Range<usize>> {
    let end = rows.end;
    rows.step_by(step).map(move |start| start..end.min(start + step))
}
