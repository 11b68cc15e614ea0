//! A window's generations, and the rate that they give.
//!
//! Its plan has the blocks of all its generations, and the capacity and rate of the whole.

use super::model;
use super::plan::Plan;
use crate::error::{Error, Result};
use crate::layout::blocked;

/// With one period a window needs a quarter more bits. With three it saves 6% of them, and a probe
/// reads a fourth line.
const PERIODS_BY_COUNT: u16 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Window {
    /// One more than the periods that a key is kept for.
    pub generations: u16,
    /// The generation that takes inserts. The one after it is the oldest.
    pub current: u16,
    /// Each generation's blocks in a segment.
    pub blocks: u32,
    /// The inserts that the current generation still takes. `None` if the caller ends the periods.
    pub room: Option<u64>,
}

impl Window {
    pub const MAX_PERIODS: u16 = 1023;

    /// The generations of a window by time, or else of one by count.
    pub fn generations_for(periods: Option<usize>) -> Result<u16> {
        let Some(periods) = periods else { return Ok(PERIODS_BY_COUNT + 1) };
        match u16::try_from(periods) {
            Ok(periods @ 1..=Self::MAX_PERIODS) => Ok(periods + 1),
            _ => Err(Error::parameter(format_args!(
                "periods is {periods}, but must be 1 to {}",
                Self::MAX_PERIODS
            ))),
        }
    }

    /// An empty window.
    pub fn new(plan: &Plan, generations: u16, is_timed: bool) -> Self {
        let room = (!is_timed).then(|| period_keys(plan, generations));
        Self { generations, current: 0, blocks: plan.blocks / u32::from(generations), room }
    }

    pub fn restarted(self, plan: &Plan) -> Self {
        Self::new(plan, self.generations, self.room.is_none())
    }

    /// The window once its oldest generation has become the current one.
    pub fn advanced(self, plan: &Plan) -> Self {
        Self { current: (self.current + 1) % self.generations, ..self.restarted(plan) }
    }

    pub fn periods(self) -> Option<usize> {
        self.room.is_none().then(|| usize::from(self.generations) - 1)
    }

    /// Says whether a stored window is one that its plan allows.
    pub fn suits(self, plan: &Plan) -> bool {
        (2..=Self::MAX_PERIODS + 1).contains(&self.generations)
            && self.current < self.generations
            && plan.blocks.is_multiple_of(self.generations.into())
            && self.room.is_none_or(|room| room <= period_keys(plan, self.generations))
    }

    /// One generation, as a filter of its own.
    pub fn generation_plan(self, plan: &Plan) -> Plan {
        let capacity = period_keys(plan, self.generations);
        let plan = Plan { blocks: self.blocks, capacity, ..*plan };
        Plan { rate: model::rate(&plan, capacity), ..plan }
    }

    /// The chance that any generation answers yes, when each does with its own.
    pub fn any_of(rates: impl Iterator<Item = f64>) -> f64 {
        rates.fold(0.0, |any, rate| any + rate - any * rate)
    }
}

/// The keys that one period is sized for.
pub(super) fn period_keys(plan: &Plan, generations: u16) -> u64 {
    plan.capacity.div_ceil(u64::from(generations) - 1).max(1)
}

/// The rate of generations that each have this plan's blocks, when so many hold so many keys.
pub(super) fn rate(generation: &Plan, loads: impl Iterator<Item = (u16, u64)> + Clone) -> f64 {
    let (k, blocks) = (generation.segment_k.into(), generation.blocks);
    let segment = Window::any_of(loads.clone().flat_map(|(generations, keys)| {
        core::iter::repeat_n(blocked::rate(k, blocks, keys as f64), generations.into())
    }));
    let collisions = loads.map(|(count, keys)| f64::from(count) * model::hash_floor(keys));
    (libm::pow(segment, generation.segments.into()) + collisions.sum::<f64>()).min(1.0)
}
