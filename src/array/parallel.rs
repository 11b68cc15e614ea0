//! Bulk insert on rayon. No two workers write the same memory, so no write is atomic, and OR gives
//! the same bits in any order. Without memory for its scratch, each way falls back on fewer threads.

use super::blocks::Array;
use super::bytes::union;
use super::crew;
use super::share::Sharer;
use super::subset::CHUNK;
use crate::memory::Memory;
use alloc::vec::Vec;
use core::iter::once;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Waking a thread costs about as much as this many keys.
const MIN_KEYS_PER_WORKER: usize = 1 << 16;

/// Keys that each worker hashes in a round.
const ROUND_PER_WORKER: usize = 1 << 17;

/// A filter that fits a core's own cache is never shared out: its inserts cost less than that would.
const MAX_OWN_CACHE_BYTES: usize = 1 << 20;

/// A larger one is copied while it and its copies fit the cache that the cores share.
const MAX_COPIES_BYTES: usize = 32 << 20;

/// Bytes that a worker merges at a time.
const MERGED: usize = 1 << 18;

/// Keys in one of rayon's jobs: enough to hide its cost, and few enough to balance the load.
pub(crate) const JOB: usize = 16 * CHUNK;

pub(crate) fn workers(keys: usize) -> usize {
    // Checked first, since asking rayon starts its threads.
    match keys / MIN_KEYS_PER_WORKER {
        0 | 1 => 1,
        wanted => wanted.min(rayon::current_num_threads()),
    }
}

impl Array<&mut [u8]> {
    /// Inserts on rayon. `in_place` is the keys' hashes if they lie ready. Otherwise `hash` fills
    /// in those of any run of keys.
    pub(crate) fn par_insert_keys<K: Sync>(
        &mut self,
        keys: &[K],
        in_place: impl Fn(&[K]) -> Option<&[u64]> + Sync,
        hash: impl Fn(&[K], &mut [u64]) + Sync,
    ) {
        let hash = |start: usize, hashes: &mut [u64]| hash(&keys[start..][..hashes.len()], hashes);
        self.par_insert(&Keys { len: keys.len(), ready: in_place(keys), hash: &hash });
    }

    fn par_insert(&mut self, keys: &Keys) {
        // Hashes that lie ready go in so fast that it takes twice as many to repay a thread.
        let workers = workers(if keys.ready.is_some() { keys.len / 2 } else { keys.len });
        // A copy costs as much to make and merge as a key for every 8 of its bytes.
        let bytes = self.memory.len();
        let copiers = workers.min(keys.len / (bytes / 4));
        if bytes <= MAX_OWN_CACHE_BYTES || copiers == workers && bytes <= MAX_COPIES_BYTES / workers
        {
            return self.insert_in_copies(copiers, keys);
        }
        // On a thread of the pool, so that the others stay awake between rounds.
        if workers == 1 || rayon::scope(|_| self.insert_in_shares(workers, keys)).is_none() {
            keys.insert_into(self, 0, keys.len);
        }
    }

    /// Gives each helper a copy to fill. This thread starts at once, and all take jobs as they come
    /// free, so a helper that wakes late costs nothing.
    fn insert_in_copies(&mut self, workers: usize, keys: &Keys) {
        if workers < 2 {
            return keys.insert_into(self, 0, keys.len);
        }
        let (plan, cpu, next) = (self.plan, self.cpu(), AtomicUsize::new(0));
        let work = |array: &mut Array<&mut [u8]>| {
            while let start = next.fetch_add(JOB, Relaxed)
                && start < keys.len
            {
                keys.insert_into(array, start, JOB.min(keys.len - start));
            }
        };
        let mut copies = Vec::from_iter((1..workers).map(|_| None::<Array<Memory>>));
        let targets = once(Ok(&mut *self)).chain(copies.iter_mut().map(Err));
        crew::for_each(workers, targets, |target| match target {
            Ok(array) => work(array),
            Err(slot) if next.load(Relaxed) < keys.len => {
                if let Ok(mut copy) = Array::empty(plan) {
                    copy.set_cpu(cpu);
                    work(&mut slot.insert(copy).borrowed_mut());
                }
            }
            Err(_) => {}
        });
        let parts = self.memory.chunks_mut(MERGED).enumerate();
        crew::for_each(workers.min(parts.len()), parts, |(index, part)| {
            for copy in copies.iter().flatten() {
                union(cpu, part, &copy.memory[index * MERGED..]);
            }
        });
    }

    /// Gives each worker a range of the blocks. `None` if there is no memory for that.
    fn insert_in_shares(&mut self, workers: usize, keys: &Keys) -> Option<()> {
        let mut sharer = Sharer::new(workers)?;
        if let Some(hashes) = keys.ready {
            sharer.insert(self, hashes);
            return Some(());
        }
        let round = keys.len.min(workers * ROUND_PER_WORKER);
        let mut hashes = Memory::zeroed(8 * round as u64).ok()?;
        for start in (0..keys.len).step_by(round) {
            let hashes = &mut bytemuck::cast_slice_mut(&mut hashes)[..round.min(keys.len - start)];
            let jobs = hashes.chunks_mut(JOB).enumerate();
            crew::for_each(workers, jobs, |(job, hashes)| (keys.hash)(start + job * JOB, hashes));
            sharer.insert(self, hashes);
        }
        Some(())
    }
}

/// Keys of any type, so that the code above is compiled once.
struct Keys<'a> {
    len: usize,
    ready: Option<&'a [u64]>,
    /// Fills in the hashes from this key on.
    hash: &'a (dyn Fn(usize, &mut [u64]) + Sync),
}

impl Keys<'_> {
    fn insert_into(&self, array: &mut Array<&mut [u8]>, start: usize, len: usize) {
        if let Some(hashes) = self.ready {
            return array.insert(&hashes[start..][..len], None);
        }
        let mut scratch = [0; CHUNK];
        for done in (0..len).step_by(CHUNK) {
            let hashes = &mut scratch[..CHUNK.min(len - done)];
            (self.hash)(start + done, hashes);
            array.insert(hashes, None);
        }
    }
}
