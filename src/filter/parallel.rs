//! Inserts on rayon.

use super::growth::WhenFull;
use super::keys;
use crate::array::parallel::{JOB, workers};
use crate::error::{Error, Result};
use crate::format::Stored;
use crate::key::{Key, Kinds};
use crate::memory::Memory;
use crate::sizing::Plan;
use alloc::vec::Vec;
use core::ops::DerefMut;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use rayon::prelude::*;
use std::sync::{Mutex, PoisonError};

impl<M: DerefMut<Target = [u8]> + TryFrom<Plan, Error = Error> + Send> Stored<M> {
    pub(super) fn par_insert_batch<K: Key + Sync>(&mut self, keys: &[K]) {
        let (workers, rules, cpu, kinds) =
            (workers(keys.len()), self.rules(), self.cpu(), keys::kinds_of(keys));
        if workers == 1 || !self.is_fixed() && K::as_hashes(keys).is_some() {
            return self.insert_batch(keys, None);
        }
        let (reading, all_read) = (rules.main_reading(kinds), AtomicBool::new(true));
        let hash = |keys: &[K], hashes: &mut [u64]| {
            if !reading.read_all(cpu, keys, hashes) {
                all_read.store(false, Relaxed);
            }
        };
        if self.is_fixed() {
            self.first.borrowed_mut().par_insert_keys(keys, K::as_hashes, hash);
        } else {
            // It takes its keys one after another, so only the hashing is shared out.
            let Ok(mut scratch) = Memory::zeroed((32 * workers * JOB) as u64) else {
                return self.insert_batch(keys, None);
            };
            let hashes: &mut [u64] = bytemuck::cast_slice_mut(&mut scratch);
            for keys in keys.chunks(hashes.len()) {
                let hashes = &mut hashes[..keys.len()];
                keys.par_chunks(JOB)
                    .zip(hashes.par_chunks_mut(JOB))
                    .for_each(|(keys, hashes)| hash(keys, hashes));
                _ = self.put(hashes, Kinds::NONE, None, WhenFull::Overfill);
            }
        }
        self.record(keys::recorded(rules, kinds, all_read.into_inner()));
    }

    pub(super) fn par_put(&mut self, hashes: &[u64], kinds: Kinds) -> Result<()> {
        if !self.is_fixed() || workers(hashes.len()) == 1 {
            return self.put(hashes, kinds, None, WhenFull::Refuse);
        }
        self.first.borrowed_mut().par_insert_keys(hashes, |hashes| Some(hashes), |_, _| ());
        self.record(kinds);
        Ok(())
    }

    /// The threads make and hash keys, and take turns to insert them.
    pub(super) fn par_extend<K: Key + Send>(&mut self, keys: impl ParallelIterator<Item = K>) {
        let (rules, plain, core) = (self.rules(), self.rules().plain(), Mutex::new(self));
        let put = |(hashes, kinds): &(Vec<u64>, Kinds)| {
            let mut core = core.lock().unwrap_or_else(PoisonError::into_inner);
            _ = core.put(hashes, *kinds, None, WhenFull::Overfill);
        };
        let add = |mut run: (Vec<u64>, Kinds), key: K| {
            let (hash, kinds) = keys::admit(rules, plain, &key);
            run.0.push(hash);
            run.1 |= kinds;
            if run.0.len() == JOB {
                put(&run);
                run.0.clear();
            }
            run
        };
        keys.fold(Default::default, add).for_each(|run| put(&run));
    }
}
