//! The array itself, and the short way to its kernel.
#![allow(unsafe_code)]

use super::placement::Placement;
use crate::error::Result;
use crate::layout::blocked::Segment;
use crate::layout::classic::Classic;
use crate::memory::Memory;
use crate::simd::{BLOCK_BYTES, Cpu, GROUP, LAST_CACHE_BYTES};
use crate::sizing::Plan;
use core::hint::assert_unchecked;
use core::ops::{Deref, DerefMut};

/// The k of rates from 2% to 0.02%.
const USUAL_K: u8 = 8;

#[derive(Clone)]
pub struct Array<M> {
    pub(crate) plan: Plan,
    pub(crate) memory: M,
    placement: Placement,
    probes: Gate,
    inserts: Gate,
}

/// The classes of key, as bits, that may not go straight to the kernel. A key's class is a constant,
/// so a gate costs it one test.
#[derive(Clone, Copy)]
struct Gate {
    refused: u32,
    /// The same in the usual case: one segment with the usual k, on a CPU that runs its best code.
    /// In any other case, every class.
    unusual: u32,
}

impl Gate {
    const SHUT: Self = Self { refused: u32::MAX, unusual: u32::MAX };

    #[inline(always)]
    fn new(classes: u32, placement: &Placement) -> Self {
        let has_usual_k = placement.blocked().is_some_and(|segment| segment.k == USUAL_K);
        let is_usual = has_usual_k && runs_best_code(placement.cpu);
        Self { refused: !classes, unusual: if is_usual { !classes } else { u32::MAX } }
    }

    #[inline(always)]
    fn admits(self, class: u32) -> bool {
        class != 0 && class & self.refused == 0
    }

    #[inline(always)]
    fn is_usual(self, class: u32) -> bool {
        /// Keeps the other cases' code and registers out of the way.
        #[cold]
        #[inline(always)]
        fn unusual() -> bool {
            false
        }
        class != 0 && class & self.unusual == 0 || unusual()
    }
}

#[inline(always)]
fn runs_best_code(cpu: Cpu) -> bool {
    cpu.has_avx2() || !cfg!(all(target_arch = "x86_64", target_feature = "sse2"))
}

impl<M> Array<M> {
    /// `memory` has the plan's size.
    #[inline]
    pub(crate) fn new(plan: Plan, memory: M) -> Self {
        Self::with(plan, memory, Placement::new(&plan))
    }

    #[inline(always)]
    fn with(plan: Plan, memory: M, placement: Placement) -> Self {
        Self { plan, memory, placement, probes: Gate::SHUT, inserts: Gate::SHUT }
    }

    /// Admits these classes to probes, and none to inserts.
    #[inline(always)]
    pub(crate) fn admit_probes(&mut self, classes: u32) {
        (self.probes, self.inserts) = (Gate::new(classes, &self.placement), Gate::SHUT);
    }

    /// Call it only after a write, which has ended any sharing of the memory.
    #[inline(always)]
    pub(crate) fn admit_inserts(&mut self, classes: u32) {
        self.inserts = Gate::new(classes & !self.probes.refused, &self.placement);
    }

    #[inline(always)]
    pub(crate) fn admits_probes(&self, class: u32) -> bool {
        self.probes.admits(class)
    }

    #[inline(always)]
    pub(crate) fn admits_inserts(&self, class: u32) -> bool {
        self.inserts.admits(class)
    }

    /// Whether a batch beats single calls. It starts sooner if it `is_direct`: its keys are their
    /// own hashes, and it is not an insert that answers. From 64 keys on it always does.
    #[inline(always)]
    pub(crate) fn batch_pays(&self, keys: usize, is_direct: bool) -> bool {
        // Measured in single calls. A batch takes whole groups, and an unusual call is dearer.
        let groups = keys.div_ceil(GROUP);
        let cost = match self.cpu() {
            _ if !(GROUP..64).contains(&keys) => return keys >= 64,
            // Out of cache, what counts is how many misses overlap.
            _ if self.plan.blocks as usize >= LAST_CACHE_BYTES / BLOCK_BYTES => return true,
            cpu if !cpu.has_avx2() => 32,
            _ if self.probes.unusual == u32::MAX => 0,
            cpu if cpu.has_avx512() => 3 + 5 * groups,
            _ => 4 + 6 * groups,
        };
        keys >= cost + if is_direct { 0 } else { 6 }
    }

    #[inline(always)]
    pub(super) fn placement(&self) -> &Placement {
        &self.placement
    }

    #[inline(always)]
    pub(crate) fn classic(&self) -> Option<Classic> {
        self.placement.classic()
    }

    #[inline]
    pub(crate) fn cpu(&self) -> Cpu {
        self.placement.cpu
    }

    #[inline]
    pub(crate) fn set_cpu(&mut self, cpu: Cpu) {
        self.placement.cpu = cpu;
        self.admit_probes(!self.probes.refused);
    }

    pub(crate) fn map_memory<N>(self, map: impl FnOnce(M) -> N) -> Array<N> {
        Array::with(self.plan, map(self.memory), self.placement)
    }

    /// Calls `each` with the position of every bit of a hash, for readers that hold no blocks.
    #[cfg(feature = "std")]
    pub(crate) fn for_each_position(&self, hash: u64, each: impl FnMut(u64)) {
        self.placement.for_each_position(hash, each);
    }
}

impl Array<Memory> {
    pub(crate) fn empty(plan: Plan) -> Result<Self> {
        Ok(Self::new(plan, Memory::zeroed(plan.size_in_bytes())?))
    }
}

impl<M: Deref<Target = [u8]>> Array<M> {
    /// `None` leaves the key to the caller's general path.
    #[inline(always)]
    pub(crate) fn probe_if_admitted(&self, class: u32, hash: impl FnOnce() -> u64) -> Option<bool> {
        let is_usual = self.probes.is_usual(class);
        if !is_usual && !self.probes.admits(class) {
            return None;
        }
        let (hash, cpu) = (hash(), self.cpu());
        if !is_usual {
            return Some(self.probe_one(hash));
        }
        // SAFETY: `Gate::new` checked it, and `set_cpu` makes the gates again.
        unsafe { assert_unchecked(runs_best_code(cpu)) };
        Some(Segment { k: USUAL_K, ..self.placement.first_segment() }.probe_one(
            cpu,
            &self.memory,
            hash,
        ))
    }

    #[inline(always)]
    pub(crate) fn probe_one(&self, hash: u64) -> bool {
        self.placement.probe_one(&self.memory, hash)
    }

    #[inline(always)]
    pub(crate) fn probe(&self, hashes: &[u64], found: &mut [u64]) {
        self.placement.probe(&self.memory, hashes, found);
    }
}

impl<M: DerefMut<Target = [u8]>> Array<M> {
    /// `None` leaves the key to the caller's general path.
    #[inline(always)]
    pub(crate) fn insert_if_admitted(
        &mut self,
        class: u32,
        hash: impl FnOnce() -> u64,
    ) -> Option<bool> {
        let is_usual = self.inserts.is_usual(class);
        if !is_usual && !self.inserts.admits(class) {
            return None;
        }
        let (hash, cpu) = (hash(), self.cpu());
        if !is_usual {
            return Some(self.insert_one(hash));
        }
        // SAFETY: as in `probe_if_admitted`.
        unsafe { assert_unchecked(runs_best_code(cpu)) };
        Some(Segment { k: USUAL_K, ..self.placement.first_segment() }.insert_one(
            cpu,
            &mut self.memory,
            hash,
        ))
    }

    #[inline(always)]
    pub(crate) fn insert_one(&mut self, hash: u64) -> bool {
        self.placement.insert_one(&mut self.memory, hash)
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, hashes: &[u64], new: Option<&mut [u64]>) {
        self.placement.insert(&mut self.memory, hashes, new);
    }

    #[inline(always)]
    pub(super) fn parts_mut(&mut self) -> (&Placement, &mut [u8]) {
        (&self.placement, &mut self.memory)
    }

    #[cfg(feature = "rayon")]
    pub(crate) fn borrowed_mut(&mut self) -> Array<&mut [u8]> {
        Array::with(self.plan, &mut self.memory, self.placement)
    }
}
