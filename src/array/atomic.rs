//! An array that threads share.

use super::blocks::Array;
use super::subset::CHUNK;
use crate::memory::AtomicMemory;

impl Array<AtomicMemory> {
    /// Says whether the key was found, and inserts it if `set`.
    #[inline(always)]
    pub(crate) fn visit_one(&self, set: bool, hash: u64) -> bool {
        match self.placement().blocked() {
            Some(segment) => segment.visit_one(self.cpu(), self.memory.words(), set, hash),
            None => self.visit_one_spread(set, hash),
        }
    }

    fn visit_one_spread(&self, set: bool, hash: u64) -> bool {
        self.placement().segments().fold(true, |found, (segment, range)| {
            found
                & segment.visit_one(
                    self.cpu(),
                    &self.memory.words()[range.start / 4..range.end / 4],
                    set,
                    hash,
                )
        })
    }

    /// [`visit_one`](Self::visit_one) for a batch.
    pub(crate) fn visit(&self, set: bool, hashes: &[u64], found: &mut [u64]) {
        for (segment, range) in self.placement().segments() {
            let words = &self.memory.words()[range.start / 4..range.end / 4];
            if range.start == 0 {
                segment.visit(self.cpu(), words, set, hashes, found);
                continue;
            }
            for (hashes, found) in hashes.chunks(CHUNK).zip(found.chunks_mut(CHUNK / 64)) {
                let mut here = [u64::MAX; CHUNK / 64];
                segment.visit(self.cpu(), words, set, hashes, &mut here);
                found.iter_mut().zip(here).for_each(|(found, here)| *found &= here);
            }
        }
    }
}
