//! Feeding a batch of keys to a core, a chunk of hashes at a time.

use super::traits::{Hasher, KeyFor};
use crate::array::CHUNK;
use crate::simd::Cpu;

/// Below this many keys, single calls beat setting up the batch loop.
pub(super) const MIN_BATCH: usize = 8;

/// Scratch is zeroed before use, so a short batch gets a short one. So do wide hashes, which would
/// overflow the cache.
const SHORT_CHUNK: usize = 128;

/// Calls `each` with the index of a run's first key, a multiple of 64, and the run's hashes.
#[inline]
pub(super) fn for_each_run<H: Hasher, K: KeyFor<H>>(
    keys: &[K],
    hasher: H,
    cpu: Cpu,
    mut each: impl FnMut(usize, &[H::Hash]),
) {
    if let Some(hashes) = K::in_place(keys) {
        return each(0, hashes);
    }
    with_scratch(keys.len(), |scratch| {
        let run = scratch.len();
        for (index, keys) in keys.chunks(run).enumerate() {
            let hashes = &mut scratch[..keys.len()];
            K::hash_all(keys, hasher, cpu, hashes);
            each(index * run, hashes);
        }
    });
}

/// [`for_each_run`] for an iterator. Returns the number of keys.
#[inline]
pub(super) fn for_each_run_of<H: Hasher, K: KeyFor<H>>(
    keys: impl Iterator<Item = K>,
    hasher: H,
    mut each: impl FnMut(usize, &[H::Hash]),
) -> usize {
    let most = keys.size_hint().1.unwrap_or(usize::MAX);
    let mut hashes = keys.map(|key| key.hash_with(hasher));
    with_scratch(most, |scratch| {
        let mut start = 0;
        loop {
            let count = fill(scratch, &mut hashes);
            each(start, &scratch[..count]);
            start += count;
            if count < scratch.len() {
                return start;
            }
        }
    })
}

#[inline]
pub(super) fn fill<T>(slots: &mut [T], items: &mut impl Iterator<Item = T>) -> usize {
    slots.iter_mut().zip(items).map(|(slot, item)| *slot = item).count()
}

#[inline]
fn with_scratch<T: Copy + Default, R>(len: usize, work: impl FnOnce(&mut [T]) -> R) -> R {
    let (mut short, mut long);
    work(if len <= SHORT_CHUNK || size_of::<T>() > 16 {
        short = [T::default(); SHORT_CHUNK];
        &mut short
    } else {
        long = [T::default(); CHUNK];
        &mut long
    })
}
