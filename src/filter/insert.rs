//! Adding keys to a core.

use super::growth::WhenFull;
use super::keys;
use crate::error::{Error, Result};
use crate::format::{Forgetting, Growth, Stored};
use crate::key::{Key, Kinds};
use crate::sizing::Plan;
use core::ops::DerefMut;

/// `M: TryFrom<Plan>` makes the blocks of a new stage.
impl<M: DerefMut<Target = [u8]> + TryFrom<Plan, Error = Error>> Stored<M> {
    #[inline(always)]
    fn insert_if_admitted<K: Key + ?Sized>(&mut self, key: &K) -> Option<bool> {
        self.first.insert_if_admitted(
            key.key_kinds().0,
            #[inline(always)]
            || keys::plain_hash(key),
        )
    }

    /// A kind is admitted only once it has been recorded, so the usual insert records nothing.
    #[inline(always)]
    pub(crate) fn insert<K: Key + ?Sized>(&mut self, key: &K) -> bool {
        match self.insert_if_admitted(key) {
            Some(new) => new,
            None => self.insert_by_rules(key),
        }
    }

    /// [`insert`](Self::insert) with the classic kernel inlined, in place of the blocked ones.
    #[inline(always)]
    pub(crate) fn insert_classic<K: Key + ?Sized>(&mut self, key: &K) -> bool {
        match self.first.classic() {
            Some(classic) if self.first.admits_inserts(key.key_kinds().0) => {
                classic.insert_one(&mut self.first.memory, keys::plain_hash(key))
            }
            _ => self.insert_by_rules(key),
        }
    }

    #[inline(never)]
    fn insert_by_rules<K: Key + ?Sized>(&mut self, key: &K) -> bool {
        let (hash, kinds) = keys::admit(self.rules(), self.plain, key);
        self.put_one(hash, kinds, WhenFull::Overfill).unwrap_or(true)
    }

    /// `unshare` is called before a write that might need it.
    #[inline(always)]
    pub(crate) fn try_insert<K: Key + ?Sized>(
        &mut self,
        key: &K,
        unshare: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<bool> {
        match self.insert_if_admitted(key) {
            Some(new) => Ok(new),
            None => unshare(self).and_then(|()| self.try_insert_by_rules(key)),
        }
    }

    #[inline(never)]
    fn try_insert_by_rules<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool> {
        if self.plain.contains(key.key_kinds()) {
            return self.put_one(keys::plain_hash(key), key.key_kinds(), WhenFull::Refuse);
        }
        if let Some(hash) = self.rules().text_hash(key) {
            return self.put_one(hash, Kinds::TEXT, WhenFull::Refuse);
        }
        let reading = self.rules().reading(key.key_kinds())?;
        self.put_one(reading.hash(key)?.0, reading.stored_kinds(key.key_kinds()), WhenFull::Refuse)
    }

    #[inline(always)]
    pub(crate) fn insert_batch<K: Key>(&mut self, keys: &[K], new: Option<&mut [u64]>) {
        if !self.first.batch_pays(keys.len(), K::as_hashes(keys).is_some() && new.is_none()) {
            let mut word = 0;
            for (index, key) in keys.iter().enumerate() {
                word |= u64::from(self.insert(key)) << index;
            }
            return new.and_then(<[_]>::first_mut).into_iter().for_each(|first| *first = word);
        }
        match K::as_hashes(keys) {
            Some(hashes) if self.first.admits_inserts(keys::kinds_of(keys).0) => {
                self.first.insert(hashes, new)
            }
            _ => _ = self.put_keys(keys, new, WhenFull::Overfill),
        }
    }

    #[inline(never)]
    pub(super) fn put_keys<K: Key>(
        &mut self,
        keys: &[K],
        new: Option<&mut [u64]>,
        when_full: WhenFull,
    ) -> Result<()> {
        keys::insert_batch((self.rules(), self.cpu()), keys, new, |hashes, kinds, new| {
            self.put(hashes, kinds, new, when_full)
        })
    }

    #[inline]
    pub(crate) fn extend<K: Key>(&mut self, keys: impl Iterator<Item = K>) {
        keys::insert_iter(self.rules(), keys, |hashes, kinds| {
            _ = self.put(hashes, kinds, None, WhenFull::Overfill)
        });
    }

    #[inline(always)]
    fn put_one(&mut self, hash: u64, kinds: Kinds, when_full: WhenFull) -> Result<bool> {
        if self.growth.is_some() {
            self.record(kinds);
            return self.put_one_growing(hash, when_full);
        }
        let new = match &mut self.forgetting {
            Forgetting::Never => self.first.insert_one(hash),
            &mut Forgetting::Window(window) => self.put_one_in(window, hash),
            Forgetting::Counts(counts) => counts.insert_one(&mut self.first, hash),
        };
        self.record(kinds);
        Ok(new)
    }

    #[inline]
    pub(super) fn put(
        &mut self,
        hashes: &[u64],
        kinds: Kinds,
        new: Option<&mut [u64]>,
        when_full: WhenFull,
    ) -> Result<()> {
        if hashes.is_empty() {
            return Ok(());
        }
        if self.growth.is_some() {
            self.record(kinds);
            return self.put_growing(hashes, new, when_full);
        }
        match &mut self.forgetting {
            Forgetting::Never => self.first.insert(hashes, new),
            &mut Forgetting::Window(window) => self.put_in(window, hashes, new),
            Forgetting::Counts(counts) => counts.insert(&mut self.first, hashes, new),
        }
        self.record(kinds);
        Ok(())
    }

    /// Call it after the write, which may have ended the sharing that kept keys from being admitted.
    #[inline]
    pub(super) fn record(&mut self, kinds: Kinds) {
        if !self.held.contains(kinds) {
            self.held |= kinds;
            self.admit();
        }
        // The other kinds count their keys, so none goes straight to the kernel.
        if self.is_fixed() {
            self.first.admit_inserts(self.held.0);
        }
    }

    pub(crate) fn clear(&mut self) {
        self.later.clear();
        self.first.memory.fill(0);
        self.growth = self.growth.map(|growth| Growth::new(growth.rate, &self.first.plan));
        match &mut self.forgetting {
            Forgetting::Never => {}
            Forgetting::Window(window) => *window = window.restarted(&self.first.plan),
            Forgetting::Counts(counts) => counts.clear(),
        }
        (self.held, self.overdraft) = (Kinds::NONE, 0);
        self.admit();
    }
}
