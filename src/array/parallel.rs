//! Bulk insert on rayon. Each worker owns a range of blocks, so no write is atomic, and OR gives
//! the same bits in any order.

use super::blocks::Array;
use super::bytes::union;
use super::subset::CHUNK;
use crate::layout::blocked::Segment;
use crate::layout::classic::Classic;
use crate::memory::Memory;
use crate::simd::scattered::{self, Scatter};
use crate::simd::sift::KeepWithin;
use crate::simd::{BLOCK_BYTES, Cpu};
use alloc::{vec, vec::Vec};
use rayon::prelude::*;

/// Waking a thread costs about as much as this many keys.
const MIN_KEYS_PER_WORKER: usize = 1 << 16;

/// Hashes or bit positions that each worker sorts in a round.
pub(crate) const ROUND_PER_WORKER: usize = 1 << 17;

/// Up to this size, about that of a core's own cache, each worker fills a copy of the filter.
const MAX_COPY_BYTES: usize = 1 << 20;

/// Up to this many workers, it is quicker for each to sift every hash for its own than to sort them.
const MAX_SIFTING_WORKERS: usize = 8;

/// Items sifted at a time: enough that the misses of those kept overlap.
const RUN: usize = 16 * CHUNK;

pub(crate) fn workers(keys: usize) -> usize {
    // Checked first, since asking rayon starts its threads.
    match keys / MIN_KEYS_PER_WORKER {
        0 | 1 => 1,
        wanted => wanted.min(rayon::current_num_threads()),
    }
}

/// For each worker, its items for each range of the filter. It is kept between rounds.
pub(crate) type Buckets = Vec<Vec<Vec<u64>>>;

/// Keys in one of rayon's jobs: enough to hide its cost, and few enough to balance the load.
pub(crate) const JOB: usize = 16 * CHUNK;

impl Array<&mut [u8]> {
    /// Inserts on rayon. `in_place` is the keys' hashes if they lie ready. Otherwise `hash` fills
    /// in those of any run of keys.
    pub(crate) fn par_insert_keys<K: Sync>(
        &mut self,
        keys: &[K],
        in_place: impl Fn(&[K]) -> Option<&[u64]> + Sync,
        hash: impl Fn(&[K], &mut [u64]) + Sync,
    ) {
        let insert = |array: &mut Array<&mut [u8]>, keys: &[K]| match in_place(keys) {
            Some(hashes) => array.insert(hashes, None),
            None => {
                let mut scratch = [0; CHUNK];
                for keys in keys.chunks(CHUNK) {
                    hash(keys, &mut scratch[..keys.len()]);
                    array.insert(&scratch[..keys.len()], None);
                }
            }
        };
        let workers = workers(keys.len());
        if workers == 1 {
            return insert(self, keys);
        }
        if self.try_insert_in_copies(keys, insert) {
            return;
        }
        // On a thread of the pool, so that the others stay awake between rounds.
        rayon::scope(|_| {
            let (mut hashed, mut scratch) = (Vec::new(), Buckets::default());
            if let Some(hashes) = in_place(keys) {
                return self.par_insert(workers, hashes, &mut scratch);
            }
            for keys in keys.chunks(workers * ROUND_PER_WORKER) {
                hashed.resize(keys.len(), 0);
                let jobs = keys.par_chunks(JOB).zip(hashed.par_chunks_mut(JOB));
                jobs.for_each(|(keys, hashes)| hash(keys, hashes));
                self.par_insert(workers, &hashed, &mut scratch);
            }
        });
    }

    /// Gives each worker a copy, if the filter is so small that sharing it out would cost more.
    pub(crate) fn try_insert_in_copies<K: Sync>(
        &mut self,
        keys: &[K],
        insert: impl Fn(&mut Array<&mut [u8]>, &[K]) + Sync,
    ) -> bool {
        let (plan, cpu, bytes) = (self.plan, self.cpu, self.memory.len());
        if bytes > MAX_COPY_BYTES {
            return false;
        }
        // A copy costs as much to make and merge as a key for every 8 of its bytes.
        let workers = workers(keys.len()).min(keys.len() / (bytes / 4));
        if workers < 2 {
            insert(self, keys);
            return true;
        }
        let Ok(mut copies) = Memory::zeroed((bytes * (workers - 1)) as u64) else { return false };
        let targets = rayon::iter::once(&mut self.memory[..]).chain(copies.par_chunks_mut(bytes));
        targets.zip(keys.par_chunks(keys.len().div_ceil(workers))).for_each(|(memory, keys)| {
            let mut copy = Array::new(plan, memory);
            copy.set_cpu(cpu);
            insert(&mut copy, keys);
        });
        const SHARE: usize = 256 * BLOCK_BYTES;
        self.memory.par_chunks_mut(SHARE).enumerate().for_each(|(index, ours)| {
            for copy in copies.chunks(bytes) {
                union(cpu, ours, &copy[index * SHARE..][..ours.len()]);
            }
        });
        true
    }

    pub(crate) fn par_insert(&mut self, workers: usize, hashes: &[u64], buckets: &mut Buckets) {
        let cpu = self.cpu;
        buckets.resize(workers, Vec::new());
        if let Some(classic) = self.classic() {
            if workers <= MAX_SIFTING_WORKERS {
                return insert_classic_by_sifting(cpu, classic, self.memory, hashes, workers);
            }
            let sort = |hashes: &[u64], sorter: &mut Sorter| {
                for_each_run_of_positions(cpu, classic, hashes, |positions| {
                    positions.iter().for_each(|&position| sorter.push(position / 8, position));
                });
            };
            for hashes in hashes.chunks(workers * ROUND_PER_WORKER / classic.k()) {
                share_out(self.memory, hashes, buckets, sort, scattered::set_within);
            }
            return;
        }
        for (scheme, bytes) in self.segments() {
            let segment = &mut self.memory[bytes];
            if workers <= MAX_SIFTING_WORKERS {
                insert_by_sifting(cpu, scheme, segment, hashes, workers);
            } else {
                insert_by_sorting(cpu, scheme, segment, hashes, buckets);
            }
        }
    }
}

/// Gives each worker an equal range of the filter, and the byte at which it starts.
fn for_each_range(filter: &mut [u8], workers: usize, work: impl Fn(&mut [u8], usize) + Sync) {
    let share = filter.len().div_ceil(workers).next_multiple_of(BLOCK_BYTES);
    filter.par_chunks_mut(share).enumerate().for_each(|(index, range)| work(range, index * share));
}

fn for_each_run_of_positions(
    cpu: Cpu,
    classic: Classic,
    hashes: &[u64],
    mut each: impl FnMut(&[u64]),
) {
    let mut positions = vec![0; RUN];
    for hashes in hashes.chunks(positions.len() / classic.k()) {
        let positions = &mut positions[..hashes.len() * classic.k()];
        scattered::list_positions(cpu, classic, hashes, positions);
        each(positions);
    }
}

fn insert_classic_by_sifting(
    cpu: Cpu,
    classic: Classic,
    filter: &mut [u8],
    hashes: &[u64],
    workers: usize,
) {
    for_each_range(filter, workers, |range, start| {
        let bits = start as u64 * 8..(start + range.len()) as u64 * 8;
        let mut kept = vec![0; RUN];
        for_each_run_of_positions(cpu, classic, hashes, |positions| {
            let count = cpu.run(KeepWithin(bits.clone(), positions, &mut kept));
            scattered::set_within(range, start as u64, &kept[..count]);
        });
    });
}

fn insert_by_sifting(cpu: Cpu, scheme: Segment, filter: &mut [u8], hashes: &[u64], workers: usize) {
    for_each_range(filter, workers, |range, start| {
        let blocks = (start / BLOCK_BYTES) as u64..((start + range.len()) / BLOCK_BYTES) as u64;
        let mut kept = vec![0; RUN];
        for hashes in hashes.chunks(kept.len()) {
            let count = scheme.keep_within(cpu, blocks.clone(), hashes, &mut kept);
            scheme.insert_within(cpu, range, start as u64, &kept[..count]);
        }
    });
}

fn insert_by_sorting(
    cpu: Cpu,
    scheme: Segment,
    filter: &mut [u8],
    hashes: &[u64],
    buckets: &mut Buckets,
) {
    let sort = |hashes: &[u64], sorter: &mut Sorter| {
        let mut blocks = [0; CHUNK];
        for hashes in hashes.chunks(CHUNK) {
            scheme.list_blocks(cpu, hashes, &mut blocks);
            hashes
                .iter()
                .zip(&blocks)
                .for_each(|(&hash, &block)| sorter.push(block * BLOCK_BYTES as u64, hash));
        }
    };
    for hashes in hashes.chunks(buckets.len() * ROUND_PER_WORKER) {
        share_out(filter, hashes, buckets, sort, |range, start, hashes| {
            scheme.insert_within(cpu, range, start, hashes);
        });
    }
}

/// One worker's buckets.
struct Sorter<'a> {
    buckets: &'a mut [Vec<u64>],
    range_bytes_log2: u32,
}

impl Sorter<'_> {
    #[inline(always)]
    fn push(&mut self, offset: u64, item: u64) {
        self.buckets[(offset >> self.range_bytes_log2) as usize].push(item);
    }
}

/// Has each worker `sort` its part of the hashes by range of `filter`, then `write` whole ranges.
/// `write` is told at which byte its range starts.
fn share_out(
    filter: &mut [u8],
    hashes: &[u64],
    buckets: &mut Buckets,
    sort: impl Fn(&[u64], &mut Sorter) + Sync,
    write: impl Fn(&mut [u8], u64, &[u64]) + Sync,
) {
    // A power of two makes the range a shift. Several ranges a worker even out the load.
    let range_bytes_log2 = (filter.len() / (2 * buckets.len()).max(16)).max(BLOCK_BYTES).ilog2();
    let ranges = filter.len().div_ceil(1 << range_bytes_log2);
    let parts = hashes.par_chunks(hashes.len().div_ceil(buckets.len()));
    let filled = &mut buckets[..parts.len()];
    parts.zip(&mut *filled).for_each(|(hashes, buckets)| {
        buckets.resize(ranges, Vec::new());
        for bucket in &mut *buckets {
            bucket.clear();
            // Repeated keys swell a bucket, and must not leave every one swollen.
            bucket.shrink_to(2 * ROUND_PER_WORKER / ranges);
        }
        sort(hashes, &mut Sorter { buckets, range_bytes_log2 });
    });
    filter.par_chunks_mut(1 << range_bytes_log2).enumerate().for_each(|(index, range)| {
        for buckets in &*filled {
            write(range, (index as u64) << range_bytes_log2, &buckets[index]);
        }
    });
}
