//! Whole-array operations: combining, folding, and reading the fill.

use super::blocks::Array;
use super::bytes;
use crate::error::{Error, Result};
use crate::layout::blocked::measured_rate;
use crate::memory::Memory;
use crate::simd::BLOCK_BYTES;
use crate::sizing::{Layout, Plan, model};
use alloc::vec::Vec;
use core::ops::{Deref, DerefMut};

impl<M: Deref<Target = [u8]>> Array<M> {
    pub(crate) fn ones(&self) -> u64 {
        bytes::count_ones(self.cpu(), &self.memory)
    }

    pub(crate) fn fill(&self) -> f64 {
        self.ones() as f64 / (self.memory.len() as f64 * 8.0)
    }

    pub(crate) fn estimated_keys(&self) -> f64 {
        model::keys_at_fill(&self.plan, self.fill())
    }

    pub(crate) fn current_rate(&self) -> f64 {
        if self.plan.layout == Layout::Classic {
            return libm::pow(self.fill(), self.plan.segment_k.into());
        }
        let segment_rate = |blocks| measured_rate(self.cpu(), self.plan.segment_k.into(), blocks);
        self.memory.chunks(self.plan.blocks as usize * BLOCK_BYTES).map(segment_rate).product()
    }

    /// A copy with a plan whose block count divides ours.
    pub(crate) fn folded(&self, plan: Plan) -> Result<Array<Memory>> {
        let mut folded = Array::empty(plan)?;
        folded.set_cpu(self.cpu());
        bytes::fold_into::<BLOCK_BYTES>(self.cpu(), &mut folded.memory, &self.memory);
        Ok(folded)
    }

    /// The smallest fold whose current rate is at most `rate`, if there is one.
    pub(crate) fn folded_to_rate(&self, rate: f64) -> Result<Option<Array<Memory>>> {
        let (blocks, keys) = (self.plan.blocks, self.estimated_keys() as u64);
        let small = (1..=blocks.isqrt()).filter(|&divisor| blocks.is_multiple_of(divisor));
        let mut sizes: Vec<u32> = small.flat_map(|divisor| [divisor, blocks / divisor]).collect();
        sizes.sort_unstable();
        sizes.dedup();
        // The model skips hopeless sizes. The bits themselves decide.
        let plans = sizes.into_iter().filter(|&size| size < blocks).map(|blocks| Plan {
            blocks,
            rate,
            ..self.plan
        });
        for plan in plans.filter(|plan| model::rate(plan, keys) <= rate * 1.05) {
            let folded = self.folded(Plan { capacity: model::capacity(&plan, rate), ..plan })?;
            if folded.current_rate() <= rate {
                return Ok(Some(folded));
            }
        }
        Ok(None)
    }

    fn unfoldable<N>(&self, other: &Array<N>, need: &str) -> Error {
        let (ours, theirs) = (self.plan.size_in_bytes(), other.plan.size_in_bytes());
        Error::mismatch(format_args!(
            "the filters differ in size: {ours} and {theirs} bytes, and {need}"
        ))
    }
}

impl<M: DerefMut<Target = [u8]>> Array<M> {
    /// `other` may be a whole number of times larger.
    pub(crate) fn union_with<N: Deref<Target = [u8]>>(&mut self, other: &Array<N>) -> Result<()> {
        self.plan.check_same_bits(&other.plan)?;
        if !other.plan.blocks.is_multiple_of(self.plan.blocks) {
            return Err(self.unfoldable(other, "the second does not fold into the first"));
        }
        bytes::fold_into::<BLOCK_BYTES>(self.cpu(), &mut self.memory, &other.memory);
        Ok(())
    }

    pub(crate) fn intersect_with<N: Deref<Target = [u8]>>(
        &mut self,
        other: &Array<N>,
    ) -> Result<()> {
        self.plan.check_same_bits(&other.plan)?;
        if self.plan.blocks != other.plan.blocks {
            return Err(self.unfoldable(other, "an intersection needs equal sizes"));
        }
        bytes::intersect(self.cpu(), &mut self.memory, &other.memory);
        Ok(())
    }
}
