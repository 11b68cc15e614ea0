//! The calls that ask about keys.

use super::Filter;
use super::hashing::{MIN_BATCH, fill, for_each_run, for_each_run_of};
use super::traits::{HashOf, KeyFor, Probe};
use crate::array::CHUNK;
use crate::bitmap;
use alloc::{vec, vec::Vec};

/// Keys whose bitmap is held on the stack, on its way to another form.
const RUN: usize = 4 * CHUNK;

impl<C: Probe> Filter<C> {
    /// Says whether the key may have been inserted. `false` is certain.
    #[inline(always)]
    pub fn contains<K: KeyFor<C::Hasher> + ?Sized>(&self, key: &K) -> bool {
        self.core.probe_one(key.hash_with(self.core.hasher()))
    }

    /// Probes every key into a bitmap, and returns the number of hits.
    ///
    /// # Panics
    /// If `bitmap` has fewer than `keys.len().div_ceil(64)` words. Later words are left alone.
    ///
    /// ```
    /// let mut filter = bloomline::BloomFilter::new(100, 0.001)?;
    /// filter.insert_batch(&["a", "c"]);
    /// let mut bitmap = [0];
    /// assert_eq!(filter.contains_batch_into(&["a", "b", "c"], &mut bitmap), 2);
    /// assert_eq!(bitmap, [0b101]);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    #[track_caller]
    pub fn contains_batch_into<K: KeyFor<C::Hasher>>(
        &self,
        keys: &[K],
        bitmap: &mut [u64],
    ) -> usize {
        let bitmap = bitmap::checked(bitmap, keys.len());
        if keys.len() < MIN_BATCH {
            let (mut word, mut hits) = (0, 0);
            for found in keys.iter().rev().map(|key| self.contains(key)) {
                (word, hits) = (word << 1 | u64::from(found), hits + usize::from(found));
            }
            bitmap.first_mut().into_iter().for_each(|first| *first = word);
            return hits;
        }
        for_each_run(keys, self.core.hasher(), self.core.cpu(), |start, hashes| {
            self.core.probe(hashes, &mut bitmap[start / 64..]);
        });
        bitmap::count(bitmap)
    }

    /// Probes every key into a `bool`, and returns the number of hits.
    ///
    /// # Panics
    /// If `found` is shorter than `keys`.
    #[track_caller]
    pub fn contains_batch_into_bools<K: KeyFor<C::Hasher>>(
        &self,
        keys: &[K],
        found: &mut [bool],
    ) -> usize {
        let found = one_for_each_key(found, keys.len());
        let mut bitmap = [0; RUN / 64];
        let runs = keys.chunks(RUN).zip(found.chunks_mut(RUN));
        runs.map(|(keys, found)| {
            let hits = self.contains_batch_into(keys, &mut bitmap);
            bitmap::to_bools(&bitmap, found);
            hits
        })
        .sum()
    }

    /// Probes every key into a new vector.
    pub fn contains_batch<K: KeyFor<C::Hasher>>(&self, keys: &[K]) -> Vec<bool> {
        let mut found = vec![false; keys.len()];
        self.contains_batch_into_bools(keys, &mut found);
        found
    }

    /// Writes the indices of the hits, in order, to the start of `selection`, and returns how many.
    ///
    /// # Panics
    /// If `selection` is shorter than `keys`, or an index does not fit a `u32`.
    ///
    /// ```
    /// let mut filter = bloomline::BloomFilter::new(100, 0.001)?;
    /// filter.insert_batch(&[10, 30, 40]);
    /// let mut selection = [0; 4];
    /// let hits = filter.select_into(&[10, 20, 30, 40], &mut selection);
    /// assert_eq!(selection[..hits], [0, 2, 3]);
    ///
    /// // Only those rows are probed in the next column.
    /// let hits = filter.refine_selection(&[1, 10, 10, 2], &mut selection[..hits]);
    /// assert_eq!(selection[..hits], [2]);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    #[track_caller]
    pub fn select_into<K: KeyFor<C::Hasher>>(&self, keys: &[K], selection: &mut [u32]) -> usize {
        assert!(
            keys.len() as u64 <= 1 << 32,
            "a selection can index 2^32 keys, but there are {}",
            keys.len()
        );
        let selection = one_for_each_key(selection, keys.len());
        let (mut bitmap, mut hits) = ([0; RUN / 64], 0);
        for (run, keys) in keys.chunks(RUN).enumerate() {
            self.contains_batch_into(keys, &mut bitmap);
            bitmap::for_each_one(&bitmap[..bitmap::words(keys.len())], |index| {
                selection[hits] = (run * RUN + index) as u32;
                hits += 1;
            });
        }
        hits
    }

    /// Probes only the keys that `selection` indexes. Moves the hits' indices to its start, in
    /// order, and returns how many.
    ///
    /// # Panics
    /// If an index is outside `keys`.
    pub fn refine_selection<K: KeyFor<C::Hasher>>(
        &self,
        keys: &[K],
        selection: &mut [u32],
    ) -> usize {
        let (hasher, mut hits) = (self.core.hasher(), 0);
        let (mut hashes, mut bitmap) = ([HashOf::<C>::default(); CHUNK], [0; CHUNK / 64]);
        for start in (0..selection.len()).step_by(CHUNK) {
            let count = fill(
                &mut hashes,
                &mut selection[start..].iter().map(|&index| keys[index as usize].hash_with(hasher)),
            );
            self.core.probe(&hashes[..count], &mut bitmap);
            bitmap::for_each_one(&bitmap[..bitmap::words(count)], |index| {
                selection[hits] = selection[start + index];
                hits += 1;
            });
        }
        hits
    }

    /// [`contains_batch_into`](Self::contains_batch_into) for an iterator, such as the rows of a
    /// selection.
    ///
    /// # Panics
    /// If the keys outnumber the bits of `bitmap`.
    pub fn contains_iter_into<K: KeyFor<C::Hasher>>(
        &self,
        keys: impl IntoIterator<Item = K>,
        bitmap: &mut [u64],
    ) -> usize {
        let count = for_each_run_of(keys.into_iter(), self.core.hasher(), |start, hashes| {
            self.core
                .probe(hashes, &mut bitmap::checked(bitmap, start + hashes.len())[start / 64..]);
        });
        bitmap::count(&bitmap[..bitmap::words(count)])
    }

    /// Yields each key's answer, reading 256 keys ahead.
    ///
    /// ```
    /// let mut filter = bloomline::BloomFilter::new(1000, 1e-6)?;
    /// filter.extend(0..1000);
    /// assert_eq!(filter.contains_iter(500..1500).filter(|&hit| hit).count(), 500);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn contains_iter<K: KeyFor<C::Hasher>>(
        &self,
        keys: impl IntoIterator<Item = K>,
    ) -> impl Iterator<Item = bool> {
        const AHEAD: usize = 256;
        let hasher = self.core.hasher();
        let mut keys = keys.into_iter().fuse().map(move |key| key.hash_with(hasher));
        let mut hashes = [HashOf::<C>::default(); AHEAD];
        core::iter::from_fn(move || {
            let (count, mut found) = (fill(&mut hashes, &mut keys), [0; AHEAD / 64]);
            self.core.probe(&hashes[..count], &mut found);
            (count > 0).then(|| (0..count).map(move |index| bitmap::get(&found, index)))
        })
        .flatten()
    }
}

#[track_caller]
pub(super) fn one_for_each_key<T>(output: &mut [T], keys: usize) -> &mut [T] {
    assert!(
        keys <= output.len(),
        "{keys} keys need an output of that length, but it has {}",
        output.len()
    );
    &mut output[..keys]
}
