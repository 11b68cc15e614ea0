//! Handing hashes to the kernel that a stage's plan calls for.
//!
//! Nothing here is generic, so the kernels are compiled once, and not again in each user's crate.

use super::{Array, CHUNK, narrow};
use crate::simd::blocked::with_scheme;
use crate::simd::pipeline;
use crate::simd::scattered;

impl Array<&[u8]> {
    pub(super) fn probe_batch(&self, hashes: &[u64], found: &mut [u64]) {
        if let Some(classic) = self.classic() {
            return scattered::probe(self.cpu, classic, self.memory, hashes, found);
        }
        self.probe_in(0, hashes, found);
        for segment in 1..self.plan.segments.into() {
            let test = |hashes: &[u64], found: &mut [u64]| self.probe_in(segment, hashes, found);
            narrow(hashes, found, self.segment_bytes(), test);
        }
    }

    fn probe_in(&self, segment: usize, hashes: &[u64], found: &mut [u64]) {
        let (salt, blocks) = (self.salts[segment], &self.memory[segment * self.segment_bytes()..]);
        with_scheme!(self.plan.segment_k, salt, self.plan.blocks, |scheme| {
            pipeline::probe(self.cpu, scheme, blocks, hashes, found);
        });
    }
}

impl Array<&mut [u8]> {
    pub(super) fn insert_batch(&mut self, hashes: &[u64], new: Option<&mut [u64]>) {
        if let Some(classic) = self.classic() {
            return scattered::insert(self.cpu, classic, self.memory, hashes, new);
        }
        let segments = self.plan.segments.into();
        let Some(new) = new else {
            return (0..segments).for_each(|segment| self.insert_in(segment, hashes, None));
        };
        self.insert_in(0, hashes, Some(new));
        for segment in 1..segments {
            for (hashes, new) in hashes.chunks(CHUNK).zip(new.chunks_mut(CHUNK / 64)) {
                let mut new_here = [0; CHUNK / 64];
                self.insert_in(segment, hashes, Some(&mut new_here));
                new.iter_mut().zip(new_here).for_each(|(new, here)| *new |= here);
            }
        }
    }

    fn insert_in(&mut self, segment: usize, hashes: &[u64], new: Option<&mut [u64]>) {
        let start = segment * self.segment_bytes();
        let (salt, blocks) = (self.salts[segment], &mut self.memory[start..]);
        with_scheme!(self.plan.segment_k, salt, self.plan.blocks, |scheme| {
            pipeline::insert(self.cpu, scheme, blocks, hashes, new);
        });
    }
}

#[cfg(feature = "std")]
impl Array<()> {
    /// Calls `each` with the position of every bit of a hash, for readers that hold no blocks.
    pub(crate) fn for_each_position(&self, hash: u64, mut each: impl FnMut(u64)) {
        if let Some(classic) = self.classic() {
            return scattered::Scatter::positions(classic, hash).for_each(each);
        }
        for (segment, &salt) in self.salts[..self.plan.segments.into()].iter().enumerate() {
            let start =
                segment as u64 * u64::from(self.plan.blocks) * crate::simd::BLOCK_BYTES as u64;
            with_scheme!(self.plan.segment_k, salt, self.plan.blocks, |scheme| {
                let (offset, patterns) = scheme.locate(hash);
                scheme.for_each_bit(patterns, |word, mask| {
                    each((start + offset) * 8 + word as u64 * 32 + u64::from(mask.ilog2()));
                });
            });
        }
    }
}
