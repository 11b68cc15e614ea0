//! Bulk insert on rayon. Each worker owns a range of blocks, so no write is atomic, and OR gives
//! the same bits in any order.

use super::algebra::fold_into;
use super::{Blocks, CHUNK, Stage};
use crate::kernel::blocked::with_scheme;
use crate::kernel::scattered::{self, Scatter};
use crate::kernel::{BLOCK_BYTES, pipeline};
use alloc::{vec, vec::Vec};
use core::ops::DerefMut;
use rayon::prelude::*;

/// Waking a thread costs about as much as this many keys.
const MIN_KEYS_PER_WORKER: usize = 1 << 15;

/// Items that each worker takes in a round. Scratch is at most 24 bytes for each.
pub(crate) const ROUND_PER_WORKER: usize = 1 << 17;

/// Up to this many workers, it is quicker for each to skip the others' items than to sort them.
const MAX_SKIPPING_WORKERS: usize = 4;

/// The most memory that workers' own copies of a filter take, in all.
const MAX_COPIES_BYTES: usize = 32 << 20;

pub(crate) fn workers(keys: usize) -> usize {
    // Checked first, since asking rayon starts its threads.
    match keys / MIN_KEYS_PER_WORKER {
        0 | 1 => 1,
        wanted => wanted.min(rayon::current_num_threads()),
    }
}

impl<M: Blocks + DerefMut> Stage<M> {
    /// Gives each worker a copy, if the filter is so small that sharing it out would cost more.
    pub(crate) fn try_insert_in_copies<K: Sync>(
        &mut self,
        keys: &[K],
        insert: impl Fn(&mut Stage<&mut [u8]>, &[K]) + Sync,
    ) -> bool {
        let (workers, bytes) = (workers(keys.len()), self.memory.len());
        if bytes.saturating_mul(workers) > MAX_COPIES_BYTES.min(keys.len().saturating_mul(8)) {
            return false;
        }
        let (plan, cpu) = (self.plan, self.cpu);
        let mut buffer = vec![0u8; bytes * (workers - 1) + BLOCK_BYTES];
        let padding = buffer.as_ptr().addr().wrapping_neg() % BLOCK_BYTES;
        let copies = &mut buffer[padding..][..bytes * (workers - 1)];
        let targets = rayon::iter::once(&mut self.memory[..]).chain(copies.par_chunks_mut(bytes));
        targets.zip(keys.par_chunks(keys.len().div_ceil(workers))).for_each(|(memory, keys)| {
            insert(&mut Stage { cpu, ..Stage::new(plan, memory) }, keys);
        });
        let share = (bytes / workers).max(1).next_multiple_of(CHUNK * BLOCK_BYTES);
        self.memory.par_chunks_mut(share).enumerate().for_each(|(index, ours)| {
            let range = index * share..index * share + ours.len();
            copies.chunks(bytes).for_each(|copy| fold_into(cpu, ours, &copy[range.clone()]));
        });
        true
    }

    /// Inserts one round of hashes. `scratch` is kept between rounds.
    pub(crate) fn par_insert(
        &mut self,
        workers: usize,
        hashes: &[u64],
        [positions, sorted]: &mut [Vec<u64>; 2],
    ) {
        let (plan, cpu, bytes) = (self.plan, self.cpu, self.segment_bytes());
        if let Some(classic) = self.classic() {
            let k = classic.k();
            for hashes in hashes.chunks(workers * ROUND_PER_WORKER / k) {
                positions.resize(hashes.len() * k, 0);
                positions.par_chunks_mut(CHUNK * k).zip(hashes.par_chunks(CHUNK)).for_each(
                    |(positions, hashes)| {
                        scattered::list_positions(cpu, classic, hashes, positions);
                    },
                );
                share_out(
                    workers,
                    &mut self.memory,
                    positions,
                    sorted,
                    |position| position / 8,
                    scattered::set_within,
                );
            }
            return;
        }
        for (segment, salt) in self.memory.chunks_mut(bytes).zip(self.salts) {
            with_scheme!(plan.segment_k, salt, plan.blocks, |scheme| {
                share_out(
                    workers,
                    segment,
                    hashes,
                    sorted,
                    |hash| scheme.locate(hash).0,
                    |range, start, hashes| {
                        pipeline::insert_within(cpu, scheme, range, start, hashes);
                    },
                );
            });
        }
    }
}

/// Splits `filter` among workers, and has `write` put each item in the range that holds its
/// `offset`. `write` is told where the range starts, and skips items that lie elsewhere.
fn share_out(
    workers: usize,
    filter: &mut [u8],
    items: &[u64],
    sorted: &mut Vec<u64>,
    offset: impl Fn(u64) -> u64 + Sync,
    write: impl Fn(&mut [u8], u64, &[u64]) + Sync,
) {
    if workers <= MAX_SKIPPING_WORKERS {
        let share = filter.len().div_ceil(workers).next_multiple_of(BLOCK_BYTES);
        return filter
            .par_chunks_mut(share)
            .enumerate()
            .for_each(|(owner, range)| write(range, (owner * share) as u64, items));
    }
    // A power of two makes the owner a shift. Two to four ranges a worker even out the load.
    let shift = (filter.len() / (2 * workers)).max(BLOCK_BYTES).ilog2();
    let owners = filter.len().div_ceil(1 << shift);
    let owner = |item| (offset(item) >> shift) as usize;
    let part = items.len().div_ceil(workers);
    sorted.resize(items.len(), 0);

    // A counting sort of each worker's part. `bounds[owner]` ends as the start of that owner's items.
    let sort = |(items, sorted): (&[u64], &mut [u64])| {
        let mut bounds = vec![0; owners + 1];
        items.iter().for_each(|&item| bounds[owner(item)] += 1);
        (1..=owners).for_each(|owner| bounds[owner] += bounds[owner - 1]);
        for &item in items {
            let bound = &mut bounds[owner(item)];
            *bound -= 1;
            sorted[*bound] = item;
        }
        bounds
    };
    let bounds: Vec<Vec<usize>> =
        items.par_chunks(part).zip(sorted.par_chunks_mut(part)).map(sort).collect();
    filter.par_chunks_mut(1 << shift).enumerate().for_each(|(owner, range)| {
        for (sorted, bounds) in sorted.chunks(part).zip(&bounds) {
            write(range, (owner as u64) << shift, &sorted[bounds[owner]..bounds[owner + 1]]);
        }
    });
}
