//! The batch calls on rayon.

use super::Filter;
use super::probe::one_for_each_key;
use super::traits::{Insert, KeyFor, Native, Probe, StagesMut};
use crate::array::parallel::{JOB, workers};
use crate::bitmap;
use crate::key::Key;
use core::ops::DerefMut;
use rayon::prelude::*;

impl<C: Probe + Sync> Filter<C> {
    /// [`contains_batch_into`](Self::contains_batch_into) on rayon's current pool. Fewer than 131,072
    /// keys stay on this thread.
    #[track_caller]
    pub fn par_contains_batch_into<K: KeyFor<C::Hasher> + Sync>(
        &self,
        keys: &[K],
        bitmap: &mut [u64],
    ) -> usize {
        if workers(keys.len()) == 1 {
            return self.contains_batch_into(keys, bitmap);
        }
        let jobs =
            keys.par_chunks(JOB).zip(bitmap::checked(bitmap, keys.len()).par_chunks_mut(JOB / 64));
        jobs.map(|(keys, bitmap)| self.contains_batch_into(keys, bitmap)).sum()
    }

    /// [`contains_batch_into_bools`](Self::contains_batch_into_bools) on rayon's current pool.
    #[track_caller]
    pub fn par_contains_batch_into_bools<K: KeyFor<C::Hasher> + Sync>(
        &self,
        keys: &[K],
        found: &mut [bool],
    ) -> usize {
        if workers(keys.len()) == 1 {
            return self.contains_batch_into_bools(keys, found);
        }
        let jobs =
            keys.par_chunks(JOB).zip(one_for_each_key(found, keys.len()).par_chunks_mut(JOB));
        jobs.map(|(keys, found)| self.contains_batch_into_bools(keys, found)).sum()
    }
}

impl<C: Native<Memory: DerefMut> + Insert + Send> Filter<C> {
    /// [`insert_batch`](Self::insert_batch) on rayon's current pool, with the same bits as a result.
    ///
    /// Fewer than 131,072 keys stay on this thread. Scratch is at most 5 MiB a thread. A growing
    /// filter only hashes in parallel, since its bits depend on the keys' order.
    pub fn par_insert_batch<K: Key + Sync>(&mut self, keys: &[K]) {
        let (rule, cpu) = (self.core.hasher(), self.core.cpu());
        match self.core.parts_mut().stages {
            StagesMut::Fixed(stage) => {
                stage.borrowed_mut().par_insert_keys(keys, K::as_hashes, |keys, hashes| {
                    K::hash_all(keys, rule, cpu, hashes)
                })
            }
            StagesMut::Growing(..) => self.insert_batch(keys),
        }
    }
}
