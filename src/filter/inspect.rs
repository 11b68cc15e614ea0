//! What a core says about itself, and empty cores.

use crate::array::Array;
use crate::error::{Error, Result};
use crate::format::{Growth, Stored};
use crate::key::{Kinds, TextRule};
use crate::memory::Memory;
use crate::simd::Cpu;
use crate::sizing::Plan;
use alloc::vec::Vec;
use core::ops::Deref;

impl<M: Deref<Target = [u8]>> Stored<M> {
    #[inline(always)]
    pub(crate) fn cpu(&self) -> Cpu {
        self.first.cpu()
    }

    pub(crate) fn set_cpu(&mut self, cpu: Cpu) {
        self.stages_mut().for_each(|stage| stage.set_cpu(cpu));
        self.admit();
    }

    pub(crate) fn size_in_bytes(&self) -> usize {
        self.stages().map(|stage| stage.memory.len()).sum()
    }

    pub(super) fn plan(&self) -> Plan {
        self.first.plan
    }

    pub(super) fn growth(&self) -> Option<Growth> {
        self.growth
    }

    pub(super) fn rate(&self) -> f64 {
        self.growth.map_or(self.first.plan.rate, |growth| growth.rate)
    }

    /// Each stage's plan, and the share of its bits that are set.
    pub(super) fn fills(&self) -> impl Iterator<Item = (Plan, f64)> {
        self.stages().map(|stage| (stage.plan, stage.fill()))
    }

    pub(super) fn current_rate(&self) -> f64 {
        self.stages().map(Array::current_rate).fold(0.0, |any, rate| any + rate - any * rate)
    }

    pub(super) fn is_empty(&self) -> bool {
        let is_clear = |bytes: &[u8]| bytes.iter().fold(0, |any, byte| any | byte) == 0;
        self.held.is_empty() || self.stages().all(|stage| stage.memory.chunks(4096).all(is_clear))
    }

    /// Says whether the two would be stored as the same bytes, but for the kinds that they hold.
    pub(super) fn equals(&self, other: &Stored<&[u8]>) -> bool {
        (self.text_rule, self.growth, &self.metadata)
            == (other.text_rule, other.growth, &other.metadata)
            && self.plans().eq(other.plans())
            && self
                .stages()
                .zip(other.stages())
                .all(|(ours, theirs)| *ours.memory == *theirs.memory)
    }

    /// Bare blocks, which may hold any key.
    #[inline(always)]
    pub(super) fn over(plan: Plan, blocks: M) -> Result<Self> {
        let (needed, given) = (plan.size_in_bytes(), blocks.len());
        if needed != given as u64 {
            return Err(Error::parameter(format_args!(
                "the blocks take {given} bytes, but the plan needs exactly {needed}"
            )));
        }
        Ok(Self::fixed(Array::new(plan, blocks), Kinds::UNKNOWN, Vec::new()))
    }

    pub(super) fn empty_like(&self) -> Result<Stored<Memory>> {
        Stored::empty(self.first.plan, self.growth.map(|growth| growth.rate), self.text_rule)
    }
}

/// Zeroed blocks for a plan.
impl TryFrom<Plan> for Memory {
    type Error = Error;

    fn try_from(plan: Plan) -> Result<Self> {
        Self::zeroed(plan.size_in_bytes())
    }
}

impl Stored<Memory> {
    /// It grows if it is given a rate to hold.
    #[inline]
    pub(super) fn empty(
        plan: Plan,
        growing_rate: Option<f64>,
        text_rule: TextRule,
    ) -> Result<Self> {
        let growth = growing_rate.map(|rate| Growth::new(rate, &plan));
        Ok(Self { growth, text_rule, ..Self::fixed(Array::empty(plan)?, Kinds::NONE, Vec::new()) }
            .admitting())
    }

    /// Copies the blocks that a write could reach, if they are shared. Only a union writes to the
    /// stages before the last, and it makes its own copies.
    #[inline]
    pub(super) fn unshare(&mut self) -> Result<()> {
        self.later.last_mut().unwrap_or(&mut self.first).memory.unshare()
    }
}
