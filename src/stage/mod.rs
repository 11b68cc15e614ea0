//! One array of blocks, and the kernel that its plan calls for. Every native filter is made of these.

pub(crate) mod algebra;
#[cfg(feature = "rayon")]
pub(crate) mod parallel;

use crate::bitmap;
use crate::error::Result;
use crate::kernel::blocked::{Blocked, with_scheme};
use crate::kernel::scattered::{self, Classic, Scatter};
use crate::kernel::{BLOCK_BYTES, Cpu, mixer, pipeline};
use crate::memory::Memory;
use crate::sizing::{Layout, Plan};
use core::ops::{Deref, DerefMut};

/// Hashes that are worked on together, on the stack.
pub(crate) const CHUNK: usize = 1024;

/// Memory that holds blocks.
pub trait Blocks: Deref<Target = [u8]> {}
impl<M: Deref<Target = [u8]>> Blocks for M {}

#[derive(Clone)]
pub struct Stage<M> {
    pub(crate) plan: Plan,
    pub(crate) memory: M,
    pub(crate) cpu: Cpu,
    pub(crate) salts: [u64; Plan::MAX_SEGMENTS],
    /// k for the one-block layout, whose single-key calls are inlined. 0 for the others.
    inline_k: u8,
}

impl<M> Stage<M> {
    /// `memory` has the plan's size.
    pub(crate) fn new(plan: Plan, memory: M) -> Self {
        let salts = core::array::from_fn(|segment| mixer::salt(plan.seed, segment));
        let inline_k = if plan.layout == Layout::Blocked { plan.segment_k } else { 0 };
        Self { plan, memory, cpu: Cpu::best(), salts, inline_k }
    }

    pub(crate) fn map_memory<N>(self, map: impl FnOnce(M) -> N) -> Stage<N> {
        let Self { plan, memory, cpu, salts, inline_k } = self;
        Stage { plan, memory: map(memory), cpu, salts, inline_k }
    }

    #[inline]
    pub(crate) fn segment_bytes(&self) -> usize {
        self.plan.blocks as usize * BLOCK_BYTES
    }

    #[inline]
    fn classic(&self) -> Option<Classic> {
        let Plan { layout, blocks, segment_k: k, .. } = self.plan;
        (layout == Layout::Classic).then_some(Classic { salt: self.salts[0], blocks, k })
    }

    #[inline(always)]
    fn first_segment<const K: usize>(&self) -> Blocked<K> {
        Blocked::new(self.salts[0], self.plan.blocks)
    }

    /// Calls `each` with the position of every bit of a hash, for readers that hold no blocks.
    #[cfg(feature = "std")]
    pub(crate) fn for_each_position(&self, hash: u64, mut each: impl FnMut(u64)) {
        if let Some(classic) = self.classic() {
            return classic.positions(hash).for_each(each);
        }
        for (segment, &salt) in self.salts[..self.plan.segments.into()].iter().enumerate() {
            let start = segment as u64 * u64::from(self.plan.blocks) * BLOCK_BYTES as u64;
            with_scheme!(self.plan.segment_k, salt, self.plan.blocks, |scheme| {
                let (offset, patterns) = scheme.locate(hash);
                scheme.for_each_bit(patterns, |word, mask| {
                    each((start + offset) * 8 + word as u64 * 32 + u64::from(mask.ilog2()));
                });
            });
        }
    }
}

impl Stage<Memory> {
    pub(crate) fn empty(plan: Plan) -> Result<Self> {
        Ok(Self::new(plan, Memory::zeroed(plan.size_in_bytes())?))
    }
}

impl<M: Blocks> Stage<M> {
    #[inline(always)]
    pub(crate) fn probe_one(&self, hash: u64) -> bool {
        match self.inline_k {
            8 => self.first_segment::<8>().contains(self.cpu, &self.memory, hash),
            4 => self.first_segment::<4>().contains(self.cpu, &self.memory, hash),
            16 => self.first_segment::<16>().contains(self.cpu, &self.memory, hash),
            _ => self.probe_one_spread(hash),
        }
    }

    #[inline(never)]
    fn probe_one_spread(&self, hash: u64) -> bool {
        if let Some(classic) = self.classic() {
            return classic.contains(&self.memory, hash);
        }
        // Without a branch between segments, their cache misses overlap.
        self.memory.chunks(self.segment_bytes()).zip(self.salts).fold(
            true,
            |found, (segment, salt)| {
                found
                    & with_scheme!(self.plan.segment_k, salt, self.plan.blocks, |scheme| scheme
                        .contains(self.cpu, segment, hash))
            },
        )
    }

    pub(crate) fn probe(&self, hashes: &[u64], found: &mut [u64]) {
        if let Some(classic) = self.classic() {
            return scattered::probe(self.cpu, classic, &self.memory, hashes, found);
        }
        let probe = |segment: usize, hashes: &[u64], found: &mut [u64]| {
            let blocks = &self.memory[segment * self.segment_bytes()..];
            with_scheme!(self.plan.segment_k, self.salts[segment], self.plan.blocks, |scheme| {
                pipeline::probe(self.cpu, scheme, blocks, hashes, found)
            });
        };
        probe(0, hashes, found);
        for segment in 1..self.plan.segments.into() {
            narrow(hashes, found, self.segment_bytes(), |hashes, found| {
                probe(segment, hashes, found)
            });
        }
    }
}

impl<M: Blocks + DerefMut> Stage<M> {
    #[inline(always)]
    pub(crate) fn insert_one(&mut self, hash: u64) -> bool {
        match self.inline_k {
            8 => self.first_segment::<8>().insert(self.cpu, &mut self.memory, hash),
            4 => self.first_segment::<4>().insert(self.cpu, &mut self.memory, hash),
            16 => self.first_segment::<16>().insert(self.cpu, &mut self.memory, hash),
            _ => self.insert_one_spread(hash),
        }
    }

    #[inline(never)]
    fn insert_one_spread(&mut self, hash: u64) -> bool {
        if let Some(classic) = self.classic() {
            return classic.insert(&mut self.memory, hash);
        }
        let (Self { plan, cpu, salts, .. }, bytes) = (&*self, self.segment_bytes());
        let (plan, cpu, salts) = (*plan, *cpu, *salts);
        self.memory.chunks_mut(bytes).zip(salts).fold(false, |new, (segment, salt)| {
            new | with_scheme!(plan.segment_k, salt, plan.blocks, |scheme| scheme
                .insert(cpu, segment, hash))
        })
    }

    pub(crate) fn insert(&mut self, hashes: &[u64], new: Option<&mut [u64]>) {
        if let Some(classic) = self.classic() {
            return scattered::insert(self.cpu, classic, &mut self.memory, hashes, new);
        }
        let Some(new) = new else {
            return (0..self.plan.segments)
                .for_each(|segment| self.insert_in(segment, hashes, None));
        };
        self.insert_in(0, hashes, Some(new));
        for segment in 1..self.plan.segments {
            for (hashes, new) in hashes.chunks(CHUNK).zip(new.chunks_mut(CHUNK / 64)) {
                let mut new_here = [0; CHUNK / 64];
                self.insert_in(segment, hashes, Some(&mut new_here));
                new.iter_mut().zip(new_here).for_each(|(new, here)| *new |= here);
            }
        }
    }

    fn insert_in(&mut self, segment: u8, hashes: &[u64], new: Option<&mut [u64]>) {
        let start = usize::from(segment) * self.segment_bytes();
        let (salt, blocks) = (self.salts[usize::from(segment)], &mut self.memory[start..]);
        with_scheme!(self.plan.segment_k, salt, self.plan.blocks, |scheme| {
            pipeline::insert(self.cpu, scheme, blocks, hashes, new);
        });
    }
}

impl<M: Blocks, N: Blocks> PartialEq<Stage<N>> for Stage<M> {
    fn eq(&self, other: &Stage<N>) -> bool {
        self.plan == other.plan && self.memory[..] == other.memory[..]
    }
}

/// Clears the bit in `standing` of each hash that fails `test`, which reads `bytes` of memory.
pub(crate) fn narrow(
    hashes: &[u64],
    standing: &mut [u64],
    bytes: usize,
    mut test: impl FnMut(&[u64], &mut [u64]),
) {
    // Picking keys out costs more than a probe in cache, and less than one in memory.
    let worth_picking_in_8 = if bytes < 16 << 20 { 3 } else { 5 };
    let standing = &mut standing[..bitmap::words(hashes.len())];
    for (hashes, standing) in hashes.chunks(CHUNK).zip(standing.chunks_mut(CHUNK / 64)) {
        let count = bitmap::count(standing);
        if count * 8 > hashes.len() * worth_picking_in_8 || hashes.len() <= 64 {
            let mut passed = [0; CHUNK / 64];
            test(hashes, &mut passed);
            standing.iter_mut().zip(passed).for_each(|(standing, passed)| *standing &= passed);
        } else if count > 0 {
            pick(hashes, standing, &mut test);
        }
    }
}

/// Hands `work` the selected hashes of one chunk, and replaces their bits with its answers.
#[inline(never)]
pub(crate) fn pick(hashes: &[u64], selected: &mut [u64], work: impl FnOnce(&[u64], &mut [u64])) {
    let (mut picked, mut count, mut answers) = ([0; CHUNK], 0, [0; CHUNK / 64]);
    bitmap::for_each_one(selected, |index| {
        picked[count] = hashes[index];
        count += 1;
    });
    work(&picked[..count], &mut answers);
    bitmap::deposit(&answers, selected);
}
