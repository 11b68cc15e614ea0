//! Handing batches of hashes to the kernel that an array's plan calls for.
//!
//! Nothing here is generic, so the kernels are compiled once, and not again in each user's crate.

use super::blocks::{Array, Blocks};
use super::subset::{CHUNK, narrow};
use crate::simd::scattered;
use core::ops::DerefMut;

impl<M: Blocks> Array<M> {
    #[inline]
    pub(crate) fn probe(&self, hashes: &[u64], found: &mut [u64]) {
        self.borrowed().probe_batch(hashes, found);
    }
}

impl<M: Blocks + DerefMut> Array<M> {
    #[inline]
    pub(crate) fn insert(&mut self, hashes: &[u64], new: Option<&mut [u64]>) {
        self.borrowed_mut().insert_batch(hashes, new);
    }
}

impl Array<&[u8]> {
    fn probe_batch(&self, hashes: &[u64], found: &mut [u64]) {
        if let Some(classic) = self.classic() {
            return scattered::probe(self.cpu, classic, self.memory, hashes, found);
        }
        for (segment, range) in self.segments() {
            let (is_first, bytes) = (range.start == 0, &self.memory[range]);
            let test =
                |hashes: &[u64], found: &mut [u64]| segment.probe(self.cpu, bytes, hashes, found);
            if is_first { test(hashes, found) } else { narrow(hashes, found, bytes.len(), test) }
        }
    }
}

impl Array<&mut [u8]> {
    fn insert_batch(&mut self, hashes: &[u64], mut new: Option<&mut [u64]>) {
        if let Some(classic) = self.classic() {
            return scattered::insert(self.cpu, classic, self.memory, hashes, new);
        }
        for (segment, range) in self.segments() {
            let (is_first, bytes) = (range.start == 0, &mut self.memory[range]);
            match new.as_deref_mut() {
                Some(new) if !is_first => {
                    for (hashes, new) in hashes.chunks(CHUNK).zip(new.chunks_mut(CHUNK / 64)) {
                        let mut new_here = [0; CHUNK / 64];
                        segment.insert(self.cpu, bytes, hashes, Some(&mut new_here));
                        new.iter_mut().zip(new_here).for_each(|(new, here)| *new |= here);
                    }
                }
                new => segment.insert(self.cpu, bytes, hashes, new),
            }
        }
    }
}
