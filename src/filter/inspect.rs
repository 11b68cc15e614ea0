//! What a core says about itself, and empty cores.

use crate::array::{Array, Counts};
use crate::error::{Error, Result};
use crate::format::{Forgetting, Growth, Header, Stored};
use crate::key::{Kinds, TextRule};
use crate::memory::Memory;
use crate::simd::Cpu;
use crate::sizing::{Plan, Window};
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
        let counts = self.counts().map_or(0, |it| it.planes.len() + it.spill.size_in_bytes());
        counts + self.stages().map(|stage| stage.memory.len()).sum::<usize>()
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

    /// The plan of each stage, or of a window's generations from the current one on, and the share
    /// of its bits that are set.
    pub(super) fn fills(&self) -> impl Iterator<Item = (Plan, f64)> {
        let generations = self.window().map(|window| self.first.fills_in(window));
        let stages = generations.is_none().then(|| self.stages()).into_iter().flatten();
        stages.map(|stage| (stage.plan, stage.fill())).chain(generations.into_iter().flatten())
    }

    pub(super) fn current_rate(&self) -> f64 {
        if let Some(window) = self.window() {
            return self.first.current_rate_in(window);
        }
        self.stages().map(Array::current_rate).fold(0.0, |any, rate| any + rate - any * rate)
    }

    pub(super) fn is_empty(&self) -> bool {
        let is_clear = |bytes: &[u8]| bytes.iter().fold(0, |any, byte| any | byte) == 0;
        self.held.is_empty() || self.stages().all(|stage| stage.memory.chunks(4096).all(is_clear))
    }

    /// Says whether the two would be stored as the same bytes, but for the kinds that they hold.
    pub(super) fn equals(&self, other: &Stored<&[u8]>) -> bool {
        (self.text_rule, self.growth, self.window(), &self.metadata)
            == (other.text_rule, other.growth, other.window(), &other.metadata)
            && self.counts().map(|counts| (&*counts.planes, &counts.spill))
                == other.counts().map(|counts| (counts.planes, &counts.spill))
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
        Stored::empty_under(&self.header())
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

    /// An empty filter of the header's kind, with its first plan.
    pub(super) fn empty_under(header: &Header) -> Result<Self> {
        let rate = header.growth.map(|growth| growth.rate);
        let window = header.window.map(|window| window.restarted(&header.first));
        Self::empty(header.first, rate, header.text_rule)?
            .forgetting(window, header.spilled.is_some())
    }

    /// Makes an empty, fixed filter into a window, or one that counts.
    pub(super) fn forgetting(mut self, window: Option<Window>, counts: bool) -> Result<Self> {
        if let Some(window) = window {
            self.forgetting = Forgetting::Window(window);
        } else if counts {
            self.forgetting = Forgetting::Counts(Counts::empty(&self.first.plan)?);
        }
        Ok(self.admitting())
    }

    /// Copies the blocks that a write could reach, if they are shared. Only a union writes to the
    /// stages before the last, and it makes its own copies.
    #[inline]
    pub(super) fn unshare(&mut self) -> Result<()> {
        if let Forgetting::Counts(counts) = &mut self.forgetting {
            counts.planes.unshare()?;
            counts.spill.unshare()?;
        }
        self.later.last_mut().unwrap_or(&mut self.first).memory.unshare()
    }
}
