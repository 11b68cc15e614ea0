//! How a core forgets: by a window's periods, or by removal.

use crate::array::CHUNK;
use crate::bitmap;
use crate::calls::runs::for_each_run;
use crate::error::{Error, Result, check_same};
use crate::format::{Forgetting, Stored};
use crate::key::{Key, KeyRules};
use crate::memory::Memory;
use crate::sizing::Window;
use core::ops::DerefMut;

impl<M: DerefMut<Target = [u8]>> Stored<M> {
    fn advanced(&mut self, window: Window) -> Window {
        let window = window.advanced(&self.first.plan);
        self.first.clear_current(window);
        window
    }

    /// Takes room for up to `keys` inserts, and says for how many. A full period ends only when the
    /// next key comes.
    #[inline]
    fn take_period(&mut self, mut window: Window, keys: usize) -> (Window, usize) {
        if window.room == Some(0) {
            window = self.advanced(window);
        }
        let Some(room) = window.room else { return (window, keys) };
        let taken = room.min(keys as u64);
        window.room = Some(room - taken);
        self.forgetting = Forgetting::Window(window);
        (window, taken as usize)
    }

    #[inline]
    pub(super) fn put_one_in(&mut self, window: Window, hash: u64) -> bool {
        let (window, _) = self.take_period(window, 1);
        self.first.insert_one_in(window, hash)
    }

    /// Sets the same bits, and gives the same answers, as [`put_one_in`](Self::put_one_in) on each
    /// hash in turn.
    pub(super) fn put_in(
        &mut self,
        mut window: Window,
        hashes: &[u64],
        mut new: Option<&mut [u64]>,
    ) {
        new.iter_mut().for_each(|new| new[..bitmap::words(hashes.len())].fill(0));
        let mut done = 0;
        while done < hashes.len() {
            let taken;
            (window, taken) = self.take_period(window, hashes.len() - done);
            let new = new.as_deref_mut().map(|new| (new, done));
            self.first.insert_in(window, &hashes[done..][..taken], new);
            done += taken;
        }
    }
}

impl Stored<Memory> {
    pub(super) fn advance(&mut self) -> Result<()> {
        let Some(window) = self.window().filter(|window| window.room.is_none()) else {
            return Err(Error::mismatch(format_args!(
                "a {} filter cannot advance: build a window with a number of periods for that",
                self.kind().name()
            )));
        };
        self.unshare()?;
        self.forgetting = Forgetting::Window(self.advanced(window));
        Ok(())
    }

    pub(super) fn expire(&mut self) -> Result<usize> {
        let Some(mut window) = self.window() else { return Ok(usize::MAX) };
        if window.room == Some(0) {
            self.unshare()?;
            window = self.advanced(window);
            self.forgetting = Forgetting::Window(window);
        }
        Ok(window.room.and_then(|room| room.try_into().ok()).unwrap_or(usize::MAX))
    }

    pub(super) fn check_counts(&self, call: &str) -> Result<()> {
        match self.forgetting {
            Forgetting::Counts(_) => Ok(()),
            _ => Err(Error::mismatch(format_args!(
                "a {} filter cannot {call}: only a counting filter can",
                self.kind().name()
            ))),
        }
    }

    #[inline]
    pub(super) fn prepare_removal(&mut self) -> Result<()> {
        if self.counts().is_none() {
            return self.check_counts("remove keys");
        }
        self.unshare()
    }

    #[inline]
    pub(super) fn remove_one(&mut self, hash: u64) -> bool {
        let Forgetting::Counts(counts) = &mut self.forgetting else { return false };
        counts.remove_one(&mut self.first, hash)
    }

    pub(super) fn remove_hashes(&mut self, hashes: &[u64], removed: &mut [u64]) {
        if let Forgetting::Counts(counts) = &mut self.forgetting {
            counts.remove(&mut self.first, hashes, removed);
        }
    }

    /// A key that could not have gone in as it is given is left alone.
    pub(super) fn remove<K: Key + ?Sized>(&mut self, key: &K) -> bool {
        self.rules().removal_hash(key).is_ok_and(|hash| self.remove_one(hash))
    }

    /// Fills `removed`, which has just the words for `keys`, and counts the removals.
    pub(super) fn remove_batch<K: Key>(&mut self, keys: &[K], removed: &mut [u64]) -> usize {
        let (rules, cpu) = (self.rules(), self.cpu());
        // Keys of one kind are refused all or none.
        let kinds = keys.first().map(K::key_kinds);
        let kinds = kinds.filter(|&kinds| keys.iter().all(|key| key.key_kinds() == kinds));
        match (kinds.and_then(|kinds| rules.removal_reading(kinds).ok()), K::as_hashes(keys)) {
            (Some(_), Some(hashes)) => self.remove_hashes(hashes, removed),
            (reading, _) => for_each_run(keys, |start, keys, hashes| {
                let removed = &mut removed[start / 64..];
                if reading.is_some_and(|reading| reading.read_all(cpu, keys, hashes)) {
                    self.remove_hashes(hashes, removed);
                } else {
                    bitmap::collect(keys, removed, |key| self.remove(key));
                }
            }),
        }
        bitmap::count(removed)
    }

    pub(super) fn remove_batch_unmarked<K: Key>(&mut self, keys: &[K]) -> usize {
        let mut removed = [0; 8 * CHUNK / 64];
        let remove =
            |keys: &[K]| self.remove_batch(keys, &mut removed[..bitmap::words(keys.len())]);
        keys.chunks(8 * CHUNK).map(remove).sum()
    }

    pub(super) fn check_removals<K: Key>(&self, keys: &[K]) -> Result<()> {
        let rules = self.rules();
        for alike in keys.chunk_by(|a, b| a.key_kinds() == b.key_kinds()) {
            rules.removal_reading(alike[0].key_kinds())?.check_readable(alike)?;
        }
        Ok(())
    }

    /// The blocks without their counts.
    pub(super) fn live_filter(&self) -> Result<Self> {
        self.check_counts("give a filter of its live keys")?;
        let first = self.first.folded(self.first.plan)?;
        let live = Self::fixed(first, self.held, self.metadata.clone());
        Ok(Self { text_rule: self.text_rule, ..live }.admitting())
    }

    /// A union into a filter that forgets, with one whose keys have the same bits.
    pub(super) fn union_forgetting(
        &mut self,
        other: &Stored<&[u8]>,
        rules: KeyRules,
    ) -> Result<()> {
        let (ours, theirs) = (self.plan(), other.plan());
        if ours.size_in_bytes() != theirs.size_in_bytes() {
            return Err(Error::mismatch(format_args!(
                "the filters differ in size, with capacities of {} and {}, and one that forgets \
                 cannot be folded: make both with the same capacity and rate",
                ours.capacity, theirs.capacity
            )));
        }
        if let (Some(window), Some(their_window)) = (self.window(), other.window()) {
            check_same("periods", window.generations - 1, their_window.generations - 1)?;
            check_same("capacity", ours.capacity, theirs.capacity)?;
        } else if (ours.key_type, ours.version) != (theirs.key_type, theirs.version) {
            return Err(Error::mismatch(
                "the filters differ in key type or in how they hash, so a key would be removed \
                 under another hash than it went in with",
            ));
        }
        self.unshare()?;
        let was_empty = self.held.is_empty();
        match (&mut self.forgetting, &other.forgetting) {
            (Forgetting::Window(window), &Forgetting::Window(theirs)) => {
                self.first.union_in(*window, other.first.memory, theirs);
                // The period ends when the later of the two would have, so that no key goes early.
                window.room = match (was_empty, other.held.is_empty()) {
                    (true, _) => theirs.room,
                    (_, true) => window.room,
                    _ => window.room.max(theirs.room),
                };
            }
            (Forgetting::Counts(counts), Forgetting::Counts(theirs)) => {
                counts.add(&mut self.first, (&other.first, theirs));
            }
            _ => unreachable!("the rules of filters of two kinds do not combine"),
        }
        self.set_rules(rules);
        Ok(())
    }
}
