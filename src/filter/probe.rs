//! Asking a core about keys.

use super::keys;
use crate::array::{Array, narrow};
use crate::bitmap;
use crate::error::Result;
use crate::format::Stored;
use crate::key::Key;
use core::ops::Deref;

/// Marks the hashes that no stage holds. The last stages are the largest, so they go first.
pub(super) fn mark_absent<'a, M: Deref<Target = [u8]> + 'a>(
    stages: impl Iterator<Item = &'a Array<M>>,
    hashes: &[u64],
    absent: &mut [u64],
) {
    absent[..bitmap::words(hashes.len())].fill(u64::MAX);
    bitmap::clear_unused(absent, hashes.len());
    for stage in stages {
        narrow(hashes, absent, stage.memory.len(), |hashes, absent| {
            stage.probe(hashes, absent);
            bitmap::invert(absent, hashes.len());
        });
    }
}

impl<M: Deref<Target = [u8]>> Stored<M> {
    #[inline(always)]
    fn contains_if_admitted<K: Key + ?Sized>(&self, key: &K) -> Option<bool> {
        self.first.probe_if_admitted(
            key.key_kinds().0,
            #[inline(always)]
            || keys::plain_hash(key),
        )
    }

    #[inline(always)]
    pub(crate) fn contains<K: Key + ?Sized>(&self, key: &K) -> bool {
        match self.contains_if_admitted(key) {
            Some(found) => found,
            None => self.contains_by_rules(key),
        }
    }

    /// [`contains`](Self::contains) with the classic kernel inlined, in place of the blocked ones.
    #[inline(always)]
    pub(crate) fn contains_classic<K: Key + ?Sized>(&self, key: &K) -> bool {
        match self.first.classic() {
            Some(classic) if self.first.admits_probes(key.key_kinds().0) => {
                classic.probe_one(&self.first.memory, keys::plain_hash(key))
            }
            _ => self.contains_by_rules(key),
        }
    }

    #[inline(never)]
    fn contains_by_rules<K: Key + ?Sized>(&self, key: &K) -> bool {
        if self.plain.contains(key.key_kinds()) {
            return self.probe_one(keys::plain_hash(key));
        }
        keys::contains(self.rules(), key, |hash| self.probe_one(hash))
    }

    #[inline(always)]
    pub(crate) fn try_contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool> {
        match self.contains_if_admitted(key) {
            Some(found) => Ok(found),
            None if self.plain.contains(key.key_kinds()) => Ok(self.contains_by_rules(key)),
            None => keys::try_contains(self.rules(), key, |hash| Ok(self.probe_one(hash))),
        }
    }

    #[inline(always)]
    pub(crate) fn contains_batch<K: Key>(&self, keys: &[K], found: &mut [u64]) -> usize {
        if !self.first.batch_pays(keys.len(), K::as_hashes(keys).is_some()) {
            let (mut word, mut hits) = (0, 0);
            for key in keys.iter().rev() {
                let is_found = self.contains(key);
                (word, hits) = (word << 1 | u64::from(is_found), hits + usize::from(is_found));
            }
            found.first_mut().into_iter().for_each(|first| *first = word);
            return hits;
        }
        match K::as_hashes(keys) {
            Some(hashes) if self.first.admits_probes(keys::kinds_of(keys).0) => {
                self.first.probe(hashes, found);
                bitmap::count(found)
            }
            _ => self.contains_batch_by_rules(keys, found),
        }
    }

    #[inline(never)]
    fn contains_batch_by_rules<K: Key>(&self, keys: &[K], found: &mut [u64]) -> usize {
        let probe = |hashes: &[u64], found: &mut [u64]| self.probe(hashes, found);
        keys::contains_batch((self.rules(), self.cpu()), keys, found, probe, |key| {
            self.contains_by_rules(key)
        })
    }

    /// Gives a key's one hash, or else its answer.
    #[inline(always)]
    pub(crate) fn preparer<K: Key>(&self) -> impl Fn(&K) -> Result<u64, bool> {
        let plain = self.plain;
        #[inline(always)]
        move |key| {
            if plain.contains(key.key_kinds()) {
                Ok(keys::plain_hash(key))
            } else {
                self.prepare_by_rules(key)
            }
        }
    }

    #[inline(never)]
    fn prepare_by_rules<K: Key>(&self, key: &K) -> Result<u64, bool> {
        self.rules().only_hash(key).ok_or_else(|| self.contains_by_rules(key))
    }

    #[inline(always)]
    pub(super) fn probe_one(&self, hash: u64) -> bool {
        if let Some(window) = self.window() {
            return self.first.probe_one_in(window, hash);
        }
        // The first stage is asked apart, so that a fixed filter never branches on its answer.
        !self.later.is_empty() && self.later_holds(hash) || self.first.probe_one(hash)
    }

    #[inline(never)]
    fn later_holds(&self, hash: u64) -> bool {
        self.later.iter().rev().any(|stage| stage.probe_one(hash))
    }

    /// Writes the first `bitmap::words(hashes.len())` words of `found`.
    #[inline]
    pub(crate) fn probe(&self, hashes: &[u64], found: &mut [u64]) {
        if let Some(window) = self.window() {
            return self.first.probe_in(window, hashes, found);
        }
        if self.later.is_empty() {
            return self.first.probe(hashes, found);
        }
        mark_absent(self.stages().rev(), hashes, found);
        bitmap::invert(found, hashes.len());
    }
}
