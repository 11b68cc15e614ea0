//! Whole-array operations: combining, folding, and reading the fill.

use super::{Array, Blocks};
use crate::error::{Error, Result};
use crate::memory::Memory;
use crate::simd::blocked::{pattern_count, span_bytes};
use crate::simd::{BLOCK_BYTES, Cpu};
use crate::sizing::{Layout, Plan, model};
use alloc::vec::Vec;
use core::ops::DerefMut;

/// ORs each run of adjacent blocks in `source` into one block of `target`. Multiply-shift keeps
/// blocks in order, so that is where the run's keys go in the smaller filter.
pub(crate) fn fold_into(cpu: Cpu, target: &mut [u8], source: &[u8]) {
    fold_blocks_into::<BLOCK_BYTES>(cpu, target, source);
}

/// [`fold_into`] for blocks of any size.
pub(crate) fn fold_blocks_into<const BYTES: usize>(cpu: Cpu, target: &mut [u8], source: &[u8]) {
    let (target, source) = (target.as_chunks_mut::<BYTES>().0, source.as_chunks::<BYTES>().0);
    cpu.vectorize(
        #[inline(always)]
        || match source.len() / target.len() {
            1 => target
                .as_flattened_mut()
                .iter_mut()
                .zip(source.as_flattened())
                .for_each(|(ours, theirs)| *ours |= theirs),
            run => {
                for (target, run) in target.iter_mut().zip(source.chunks(run)) {
                    *target = run
                        .iter()
                        .fold(*target, |sum, block| core::array::from_fn(|at| sum[at] | block[at]));
                }
            }
        },
    );
}

/// The mean, over spans, of the chance that a random pattern finds all its bits set.
#[inline(always)]
fn mean_span_rate<const K: usize>(segment: &[u8]) -> f64 {
    let lanes = span_bytes(K) / 8;
    let mut sum = 0.0;
    for span in segment.chunks_exact(span_bytes(K)) {
        let words = span.as_chunks::<4>().0;
        let ones = |word: usize| u64::from(u32::from_ne_bytes(words[word]).count_ones());
        let ways =
            (0..lanes).map(|lane| ones(lane) + ones(lane + lanes)).product::<u64>() as i64 as f64;
        sum += if pattern_count(K) == 2 { ways * ways } else { ways };
    }
    sum / libm::pow(64.0, K as f64) / (segment.len() / span_bytes(K)) as f64
}

impl<M: Blocks> Array<M> {
    pub(crate) fn ones(&self) -> u64 {
        self.cpu.vectorize(
            #[inline(always)]
            || {
                self.memory
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&word| u64::from(u64::from_ne_bytes(word).count_ones()))
                    .sum()
            },
        )
    }

    fn fill(&self) -> f64 {
        self.ones() as f64 / (self.memory.len() as f64 * 8.0)
    }

    pub(crate) fn estimated_keys(&self) -> f64 {
        model::keys_at_fill(&self.plan, self.fill())
    }

    pub(crate) fn current_rate(&self) -> f64 {
        if self.plan.layout == Layout::Classic {
            return libm::pow(self.fill(), self.plan.segment_k.into());
        }
        let segment_rate = |segment| {
            self.cpu.vectorize(
                #[inline(always)]
                || match self.plan.segment_k {
                    4 => mean_span_rate::<4>(segment),
                    8 => mean_span_rate::<8>(segment),
                    _ => mean_span_rate::<16>(segment),
                },
            )
        };
        self.memory.chunks(self.segment_bytes()).map(segment_rate).product()
    }

    /// A copy with a plan whose block count divides ours.
    pub(crate) fn folded(&self, plan: Plan) -> Result<Array<Memory>> {
        let mut folded = Array { cpu: self.cpu, ..Array::empty(plan)? };
        fold_into(self.cpu, &mut folded.memory, &self.memory);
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
        for plan in plans.filter(|plan| plan.rate_at(keys) <= rate * 1.05) {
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

impl<M: Blocks + DerefMut> Array<M> {
    /// `other` may be a whole number of times larger.
    pub(crate) fn union_with<N: Blocks>(&mut self, other: &Array<N>) -> Result<()> {
        self.plan.check_same_bits(&other.plan)?;
        if !other.plan.blocks.is_multiple_of(self.plan.blocks) {
            return Err(self.unfoldable(other, "the second does not fold into the first"));
        }
        fold_into(self.cpu, &mut self.memory, &other.memory);
        Ok(())
    }

    pub(crate) fn intersect_with<N: Blocks>(&mut self, other: &Array<N>) -> Result<()> {
        self.plan.check_same_bits(&other.plan)?;
        if self.plan.blocks != other.plan.blocks {
            return Err(self.unfoldable(other, "an intersection needs equal sizes"));
        }
        let (ours, theirs) = (&mut self.memory[..], &other.memory[..]);
        self.cpu.vectorize(
            #[inline(always)]
            || ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| *ours &= theirs),
        );
        Ok(())
    }
}

impl Array<Memory> {
    /// A union that first folds this stage down, if `other` is the smaller.
    pub(crate) fn union_at_smaller_size<N: Blocks>(&mut self, other: &Array<N>) -> Result<()> {
        self.plan.check_same_bits(&other.plan)?;
        let (ours, theirs) = (self.plan.blocks, other.plan.blocks);
        if !ours.max(theirs).is_multiple_of(ours.min(theirs)) {
            return Err(self.unfoldable(other, "neither is a multiple of the other"));
        }
        if theirs < ours {
            *self = self.folded(other.plan)?;
        }
        self.union_with(other)
    }
}
