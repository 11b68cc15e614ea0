//! An array that threads share. A key that a probe finds takes no lock.

use super::blocks::Array;
use super::subset::CHUNK;
use crate::bitmap;
use crate::layout::blocked::{Locks, Segment};
use crate::memory::AtomicMemory;
use core::sync::atomic::AtomicU32;

impl Array<AtomicMemory> {
    #[inline(always)]
    fn shared_segments(&self) -> impl Iterator<Item = (Segment, &[AtomicU32])> {
        let words = self.memory.words();
        let segments = self.placement().segments();
        segments.map(|(segment, range)| (segment, &words[range.start / 4..range.end / 4]))
    }

    pub(crate) fn new_locks(&self) -> Locks {
        Locks::new(self.plan.segments.into(), self.plan.blocks as usize)
    }

    #[inline(always)]
    pub(crate) fn probe_one_shared(&self, hash: u64) -> bool {
        match self.placement().blocked() {
            Some(segment) => segment.probe_one_shared(self.cpu(), self.memory.words(), hash),
            None => self.probe_one_shared_spread(hash),
        }
    }

    fn probe_one_shared_spread(&self, hash: u64) -> bool {
        self.shared_segments().fold(true, |found, (segment, words)| {
            found & segment.probe_one_shared(self.cpu(), words, hash)
        })
    }

    pub(crate) fn probe_shared(&self, hashes: &[u64], found: &mut [u64]) {
        for (index, (segment, words)) in self.shared_segments().enumerate() {
            if index == 0 {
                segment.probe_shared(self.cpu(), words, hashes, found);
                continue;
            }
            for (hashes, found) in hashes.chunks(CHUNK).zip(found.chunks_mut(CHUNK / 64)) {
                let mut here = [u64::MAX; CHUNK / 64];
                segment.probe_shared(self.cpu(), words, hashes, &mut here);
                found.iter_mut().zip(here).for_each(|(found, here)| *found &= here);
            }
        }
    }

    /// Says whether the key was new.
    #[inline(never)]
    pub(crate) fn insert_one_shared(&self, locks: &Locks, hash: u64) -> bool {
        self.placement().locked(self.memory.words(), locks).insert_one(hash)
    }

    /// Marks the new keys in `new`, if it is given.
    pub(crate) fn insert_shared(&self, locks: &Locks, hashes: &[u64], mut new: Option<&mut [u64]>) {
        let locked = self.placement().locked(self.memory.words(), locks);
        for (index, hashes) in hashes.chunks(CHUNK).enumerate() {
            let marks = &mut [0; CHUNK / 64][..bitmap::words(hashes.len())];
            self.probe_shared(hashes, marks);
            bitmap::invert(marks, hashes.len());
            locked.insert_marked(hashes, marks);
            if let Some(new) = &mut new {
                new[index * CHUNK / 64..][..marks.len()].copy_from_slice(marks);
            }
        }
    }
}
