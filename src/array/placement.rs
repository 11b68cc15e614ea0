//! Handing hashes to the kernel that a plan calls for.
//!
//! Nothing here is generic, so the batch loops are compiled once, and not again in each user's crate.

use super::subset::{CHUNK, narrow};
use crate::layout::blocked::{Locked, Locks, Segment};
use crate::layout::classic::Classic;
use crate::mixer;
use crate::simd::{BLOCK_BYTES, Cpu};
use crate::sizing::{Layout, Plan};
use core::ops::Range;
use core::sync::atomic::AtomicU32;

/// All that it takes to reach a hash's bits, but the bytes.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    salts: [u64; Plan::MAX_SEGMENTS],
    blocks: u32,
    k: u8,
    segments: u8,
    layout: Layout,
    pub cpu: Cpu,
}

impl Placement {
    #[inline]
    pub fn new(&Plan { seed, blocks, segment_k: k, segments, layout, .. }: &Plan) -> Self {
        let mut salts = [mixer::salt(seed, 0), 0, 0];
        if segments > 1 {
            salts = core::array::from_fn(|segment| mixer::salt(seed, segment));
        }
        Self { salts, blocks, k, segments, layout, cpu: Cpu::best() }
    }

    #[inline(always)]
    pub fn classic(&self) -> Option<Classic> {
        let Self { blocks, k, .. } = *self;
        (self.layout == Layout::Classic).then_some(Classic { salt: self.salts[0], blocks, k })
    }

    #[inline(always)]
    pub fn first_segment(&self) -> Segment {
        Segment { salt: self.salts[0], blocks: self.blocks, k: self.k }
    }

    /// The one segment of the blocked layout.
    #[inline(always)]
    pub fn blocked(&self) -> Option<Segment> {
        (self.layout == Layout::Blocked).then(|| self.first_segment())
    }

    /// Each segment of a blocked or compact array, and its bytes.
    #[inline(always)]
    pub fn segments(&self) -> impl Iterator<Item = (Segment, Range<usize>)> {
        let bytes = self.blocks as usize * BLOCK_BYTES;
        self.salts.iter().take(self.segments.into()).enumerate().map(move |(index, &salt)| {
            (Segment { salt, ..self.first_segment() }, index * bytes..(index + 1) * bytes)
        })
    }

    #[inline(always)]
    pub fn locked<'a>(&'a self, words: &'a [AtomicU32], locks: &'a Locks) -> Locked<'a> {
        let Self { blocks, k, cpu, .. } = *self;
        Locked { salts: &self.salts[..self.segments.into()], blocks, k, cpu, words, locks }
    }

    #[cfg(feature = "std")]
    pub fn for_each_position(&self, hash: u64, mut each: impl FnMut(u64)) {
        if let Some(classic) = self.classic() {
            return crate::simd::scattered::Scatter::positions(classic, hash).for_each(each);
        }
        // The file may be larger than the address space.
        let bits = u64::from(self.blocks) * BLOCK_BYTES as u64 * 8;
        for (index, &salt) in (0..).zip(&self.salts[..self.segments.into()]) {
            let segment = Segment { salt, ..self.first_segment() };
            segment.for_each_position(hash, |position| each(index * bits + position));
        }
    }

    #[inline(always)]
    pub fn probe_one(&self, bytes: &[u8], hash: u64) -> bool {
        match self.blocked() {
            Some(segment) => segment.probe_one(self.cpu, bytes, hash),
            None => self.probe_one_spread(bytes, hash),
        }
    }

    #[inline(never)]
    fn probe_one_spread(&self, bytes: &[u8], hash: u64) -> bool {
        if let Some(classic) = self.classic() {
            return classic.probe_one(bytes, hash);
        }
        // Without a branch between segments, their cache misses overlap.
        let mut found = true;
        for (segment, range) in self.segments() {
            found &= segment.probe_one(self.cpu, &bytes[range], hash);
        }
        found
    }

    #[inline(always)]
    pub fn insert_one(&self, bytes: &mut [u8], hash: u64) -> bool {
        match self.blocked() {
            Some(segment) => segment.insert_one(self.cpu, bytes, hash),
            None => self.insert_one_spread(bytes, hash),
        }
    }

    #[inline(never)]
    fn insert_one_spread(&self, bytes: &mut [u8], hash: u64) -> bool {
        if let Some(classic) = self.classic() {
            return classic.insert_one(bytes, hash);
        }
        let mut new = false;
        for (segment, range) in self.segments() {
            new |= segment.insert_one(self.cpu, &mut bytes[range], hash);
        }
        new
    }

    /// A short batch of the blocked layout reaches its loop with no further call.
    #[inline(never)]
    pub fn probe(&self, bytes: &[u8], hashes: &[u64], found: &mut [u64]) {
        match self.blocked() {
            Some(segment) => segment.probe(self.cpu, bytes, hashes, found),
            None => self.probe_spread(bytes, hashes, found),
        }
    }

    #[inline(never)]
    fn probe_spread(&self, bytes: &[u8], hashes: &[u64], found: &mut [u64]) {
        if let Some(classic) = self.classic() {
            return classic.probe(self.cpu, bytes, hashes, found);
        }
        for (segment, range) in self.segments() {
            let (alone, is_first, bytes) = (self.alone(segment), range.start == 0, &bytes[range]);
            let test = |hashes: &[u64], found: &mut [u64]| alone.probe(bytes, hashes, found);
            if is_first { test(hashes, found) } else { narrow(hashes, found, bytes.len(), test) }
        }
    }

    #[inline(never)]
    pub fn insert(&self, bytes: &mut [u8], hashes: &[u64], new: Option<&mut [u64]>) {
        match self.blocked() {
            Some(segment) => segment.insert(self.cpu, bytes, hashes, new),
            None => self.insert_spread(bytes, hashes, new),
        }
    }

    #[inline(never)]
    fn insert_spread(&self, bytes: &mut [u8], hashes: &[u64], mut new: Option<&mut [u64]>) {
        if let Some(classic) = self.classic() {
            return classic.insert(self.cpu, bytes, hashes, new);
        }
        for (segment, range) in self.segments() {
            let (alone, is_first, bytes) =
                (self.alone(segment), range.start == 0, &mut bytes[range]);
            match new.as_deref_mut() {
                Some(new) if !is_first => {
                    for (hashes, new) in hashes.chunks(CHUNK).zip(new.chunks_mut(CHUNK / 64)) {
                        let mut new_here = [0; CHUNK / 64];
                        alone.insert(bytes, hashes, Some(&mut new_here));
                        new.iter_mut().zip(new_here).for_each(|(new, here)| *new |= here);
                    }
                }
                new => alone.insert(bytes, hashes, new),
            }
        }
    }

    /// One of the segments, as a blocked array of its own.
    fn alone(&self, segment: Segment) -> Self {
        Self { salts: [segment.salt, 0, 0], segments: 1, layout: Layout::Blocked, ..*self }
    }
}
