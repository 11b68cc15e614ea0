//! One array of blocks, and the kernel that its plan calls for. Every native filter is made of these.

pub(crate) mod algebra;
mod dispatch;
#[cfg(feature = "rayon")]
pub(crate) mod parallel;
mod subset;

pub(crate) use subset::{narrow, pick};

use crate::error::Result;
use crate::memory::Memory;
use crate::simd::blocked::{Blocked, with_scheme};
use crate::simd::scattered::{Classic, Scatter};
use crate::simd::{BLOCK_BYTES, Cpu, mixer};
use crate::sizing::{Layout, Plan};
use core::ops::{Deref, DerefMut};

/// Hashes that are worked on together, on the stack.
pub(crate) const CHUNK: usize = 1024;

/// Memory that holds blocks.
pub trait Blocks: Deref<Target = [u8]> {}
impl<M: Deref<Target = [u8]>> Blocks for M {}

#[derive(Clone)]
pub struct Array<M> {
    pub(crate) plan: Plan,
    pub(crate) memory: M,
    pub(crate) cpu: Cpu,
    pub(crate) salts: [u64; Plan::MAX_SEGMENTS],
    /// k for the one-block layout, whose single-key calls are inlined. 0 for the others.
    inline_k: u8,
    admitted: Admitted,
}

/// The classes of key, as bits, that single calls take straight to the kernel.
#[derive(Clone, Copy, Default)]
pub(crate) struct Admitted {
    pub probes: u32,
    pub inserts: u32,
}

impl<M> Array<M> {
    /// `memory` has the plan's size.
    pub(crate) fn new(plan: Plan, memory: M) -> Self {
        let salts = core::array::from_fn(|segment| mixer::salt(plan.seed, segment));
        let inline_k = if plan.layout == Layout::Blocked { plan.segment_k } else { 0 };
        Self { plan, memory, cpu: Cpu::best(), salts, inline_k, admitted: Admitted::default() }
    }

    pub(crate) fn admit(&mut self, admitted: Admitted) {
        self.admitted = admitted;
    }

    #[inline]
    pub(crate) fn cpu(&self) -> Cpu {
        self.cpu
    }

    pub(crate) fn set_cpu(&mut self, cpu: Cpu) {
        self.cpu = cpu;
    }

    pub(crate) fn map_memory<N>(self, map: impl FnOnce(M) -> N) -> Array<N> {
        let Self { plan, memory, cpu, salts, inline_k, .. } = self;
        Array { plan, memory: map(memory), cpu, salts, inline_k, admitted: Admitted::default() }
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
}

impl Array<Memory> {
    pub(crate) fn empty(plan: Plan) -> Result<Self> {
        Ok(Self::new(plan, Memory::zeroed(plan.size_in_bytes())?))
    }
}

impl<M: Blocks> Array<M> {
    /// `None` leaves the key to the caller's general path.
    #[inline(always)]
    pub(crate) fn probe_if_admitted(&self, class: u32, hash: impl FnOnce() -> u64) -> Option<bool> {
        (class & !self.admitted.probes == 0).then(
            #[inline(always)]
            || self.probe_one(hash()),
        )
    }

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
        let mut found = true;
        for (index, &salt) in self.salts.iter().take(self.plan.segments.into()).enumerate() {
            let segment = &self.memory[index * self.segment_bytes()..];
            with_scheme!(self.plan.segment_k, salt, self.plan.blocks, |scheme| {
                found &= scheme.contains(self.cpu, segment, hash);
            });
        }
        found
    }

    #[inline]
    pub(crate) fn probe(&self, hashes: &[u64], found: &mut [u64]) {
        self.borrowed().probe_batch(hashes, found);
    }

    #[inline]
    fn borrowed(&self) -> Array<&[u8]> {
        let Self { plan, cpu, salts, inline_k, .. } = *self;
        Array { plan, memory: &self.memory, cpu, salts, inline_k, admitted: Admitted::default() }
    }
}

impl<M: Blocks + DerefMut> Array<M> {
    /// `None` leaves the key to the caller's general path.
    #[inline(always)]
    pub(crate) fn insert_if_admitted(
        &mut self,
        class: u32,
        hash: impl FnOnce() -> u64,
    ) -> Option<bool> {
        (class & !self.admitted.inserts == 0).then(
            #[inline(always)]
            || self.insert_one(hash()),
        )
    }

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
        let (bytes, mut new) = (self.segment_bytes(), false);
        for (index, &salt) in self.salts.iter().take(self.plan.segments.into()).enumerate() {
            let segment = &mut self.memory[index * bytes..];
            with_scheme!(self.plan.segment_k, salt, self.plan.blocks, |scheme| {
                new |= scheme.insert(self.cpu, segment, hash);
            });
        }
        new
    }

    #[inline]
    pub(crate) fn insert(&mut self, hashes: &[u64], new: Option<&mut [u64]>) {
        self.borrowed_mut().insert_batch(hashes, new);
    }

    #[inline]
    pub(crate) fn borrowed_mut(&mut self) -> Array<&mut [u8]> {
        let Self { plan, cpu, salts, inline_k, .. } = *self;
        Array {
            plan,
            memory: &mut self.memory,
            cpu,
            salts,
            inline_k,
            admitted: Admitted::default(),
        }
    }
}

impl<M: Blocks, N: Blocks> PartialEq<Array<N>> for Array<M> {
    fn eq(&self, other: &Array<N>) -> bool {
        self.plan == other.plan && self.memory[..] == other.memory[..]
    }
}
