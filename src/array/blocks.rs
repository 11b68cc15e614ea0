//! The array itself, and its single calls.

use crate::error::Result;
use crate::layout::blocked::Segment;
use crate::layout::classic::Classic;
use crate::memory::Memory;
use crate::mixer;
use crate::simd::scattered::Scatter;
use crate::simd::{BLOCK_BYTES, Cpu};
use crate::sizing::{Layout, Plan};
use core::ops::{Deref, DerefMut, Range};

/// Memory that holds blocks.
pub trait Blocks: Deref<Target = [u8]> {}
impl<M: Deref<Target = [u8]>> Blocks for M {}

#[derive(Clone)]
pub struct Array<M> {
    pub(crate) plan: Plan,
    pub(crate) memory: M,
    pub(crate) cpu: Cpu,
    salts: [u64; Plan::MAX_SEGMENTS],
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
    #[inline]
    pub(crate) fn new(plan: Plan, memory: M) -> Self {
        let mut salts = [mixer::salt(plan.seed, 0), 0, 0];
        if plan.segments > 1 {
            salts = core::array::from_fn(|segment| mixer::salt(plan.seed, segment));
        }
        let inline_k = if plan.layout == Layout::Blocked { plan.segment_k } else { 0 };
        Self { plan, memory, cpu: Cpu::best(), salts, inline_k, admitted: Admitted::default() }
    }

    #[allow(dead_code)]
    pub(crate) fn admit(&mut self, admitted: Admitted) {
        self.admitted = admitted;
    }

    #[inline]
    pub(crate) fn cpu(&self) -> Cpu {
        self.cpu
    }

    #[inline]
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
    pub(super) fn classic(&self) -> Option<Classic> {
        let Plan { layout, blocks, segment_k: k, .. } = self.plan;
        (layout == Layout::Classic).then_some(Classic { salt: self.salts[0], blocks, k })
    }

    #[inline(always)]
    fn first_segment(&self, k: u8) -> Segment {
        Segment { salt: self.salts[0], blocks: self.plan.blocks, k }
    }

    /// Each segment of a blocked or compact array, and its bytes.
    #[inline(always)]
    pub(super) fn segments(&self) -> impl Iterator<Item = (Segment, Range<usize>)> + use<M> {
        let (Plan { segment_k: k, blocks, .. }, salts) = (self.plan, self.salts);
        let bytes = self.segment_bytes();
        (0..usize::from(self.plan.segments)).map(move |index| {
            (Segment { salt: salts[index], blocks, k }, index * bytes..(index + 1) * bytes)
        })
    }

    /// Calls `each` with the position of every bit of a hash, for readers that hold no blocks.
    #[cfg(feature = "std")]
    pub(crate) fn for_each_position(&self, hash: u64, mut each: impl FnMut(u64)) {
        if let Some(classic) = self.classic() {
            return classic.positions(hash).for_each(each);
        }
        // The file may be larger than the address space.
        let bits = u64::from(self.plan.blocks) * BLOCK_BYTES as u64 * 8;
        for (index, &salt) in (0..).zip(&self.salts[..self.plan.segments.into()]) {
            let segment = Segment { salt, ..self.first_segment(self.plan.segment_k) };
            segment.for_each_position(hash, |position| each(index * bits + position));
        }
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
            8 => self.first_segment(8).probe_one(self.cpu, &self.memory, hash),
            4 => self.first_segment(4).probe_one(self.cpu, &self.memory, hash),
            16 => self.first_segment(16).probe_one(self.cpu, &self.memory, hash),
            _ => self.probe_one_spread(hash),
        }
    }

    #[inline(never)]
    fn probe_one_spread(&self, hash: u64) -> bool {
        if let Some(classic) = self.classic() {
            return classic.probe_one(&self.memory, hash);
        }
        // Without a branch between segments, their cache misses overlap.
        self.segments().fold(true, |found, (segment, range)| {
            found & segment.probe_one(self.cpu, &self.memory[range.start..], hash)
        })
    }

    #[inline]
    pub(super) fn borrowed(&self) -> Array<&[u8]> {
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
            8 => self.first_segment(8).insert_one(self.cpu, &mut self.memory, hash),
            4 => self.first_segment(4).insert_one(self.cpu, &mut self.memory, hash),
            16 => self.first_segment(16).insert_one(self.cpu, &mut self.memory, hash),
            _ => self.insert_one_spread(hash),
        }
    }

    #[inline(never)]
    fn insert_one_spread(&mut self, hash: u64) -> bool {
        if let Some(classic) = self.classic() {
            return classic.insert_one(&mut self.memory, hash);
        }
        self.segments().fold(false, |new, (segment, range)| {
            new | segment.insert_one(self.cpu, &mut self.memory[range.start..], hash)
        })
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
