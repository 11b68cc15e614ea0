//! How a growing filter adds stages.
//!
//! The stages' rates are a geometric series that sums to the filter's rate. Keys go into the last
//! stage, unless a stage already answers for them.

use super::staged::mark_absent;
use crate::array::{Array, Blocks, CHUNK, pick};
use crate::bitmap;
use crate::error::{Error, Result};
use crate::memory::Memory;
use crate::sizing::{Plan, Request, check_same};
use alloc::vec::Vec;

/// Each stage's rate over the last one's. Near 1, the late stages that hold most keys stay lean.
const TIGHTENING: f64 = 0.85;

/// Below this capacity stages quadruple, since each costs a probe and little memory. Then they double.
const QUADRUPLE_BELOW: u64 = 1 << 20;

const DEFAULT_START: u64 = 4096;

pub(crate) const MAX_STAGES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Growth {
    /// The rate of the whole filter.
    pub(crate) rate: f64,
    /// New keys that the last stage still takes.
    pub(crate) room: u64,
}

/// Keys that a stage mistakes for present go uncounted, so it takes that many fewer.
fn room_in(plan: &Plan) -> u64 {
    ((plan.capacity as f64 * (1.0 - plan.rate)) as u64).max(1)
}

impl Growth {
    pub(super) fn new(rate: f64, last: &Plan) -> Self {
        Self { rate, room: room_in(last) }
    }

    pub(super) fn first_plan(request: &Request) -> Result<Plan> {
        if request.bits_per_key.is_some() || request.max_bytes.is_some() || request.k.is_some() {
            return Err(Error::parameter(
                "a growing filter is sized by its rate: it takes no bits per key, byte budget or k",
            ));
        }
        let capacity = Some(request.capacity.unwrap_or(DEFAULT_START).max(1));
        Request { capacity, rate: Some(request.rate()? * (1.0 - TIGHTENING)), ..*request }.plan()
    }

    #[cold]
    fn grow(&mut self, stages: &mut Vec<Array<Memory>>) {
        let last = &stages[stages.len() - 1];
        let (Plan { layout, seed, capacity, rate, .. }, cpu) = (last.plan, last.cpu);
        // A stored capacity is only a claim, so the stage's real size bounds the next one.
        let capacity = capacity.clamp(1, last.plan.size_in_bytes() * 8);
        let capacity = Some(capacity * if capacity < QUADRUPLE_BELOW { 4 } else { 2 });
        let request =
            Request { layout, seed, capacity, rate: Some(rate * TIGHTENING), ..Request::default() };
        // Overfilling the last stage raises the rate, which beats losing a key or aborting.
        self.room = room_in(&last.plan).div_ceil(16);
        if let (..MAX_STAGES, Ok(mut next)) = (stages.len(), request.plan().and_then(Array::empty))
        {
            (next.cpu, self.room) = (cpu, room_in(&next.plan));
            stages.push(next);
        }
    }

    pub(super) fn insert_one(&mut self, stages: &mut Vec<Array<Memory>>, hash: u64) -> bool {
        if stages.iter().rev().any(|stage| stage.probe_one(hash)) {
            return false;
        }
        if self.room == 0 {
            self.grow(stages);
        }
        self.room -= 1;
        let last = stages.len() - 1;
        stages[last].insert_one(hash)
    }

    /// Sets the same bits as [`insert_one`](Self::insert_one) on each hash in turn.
    pub(super) fn insert(
        &mut self,
        stages: &mut Vec<Array<Memory>>,
        hashes: &[u64],
        mut new: Option<&mut [u64]>,
    ) {
        for (index, hashes) in hashes.chunks(CHUNK).enumerate() {
            let marks = &mut [0; CHUNK / 64][..bitmap::words(hashes.len())];
            if self.room < hashes.len() as u64 {
                bitmap::collect(hashes, marks, |&hash| self.insert_one(stages, hash));
            } else if let Some((last, full)) = stages.split_last_mut() {
                mark_absent(full, hashes, marks);
                pick(hashes, marks, |absent, new| last.insert(absent, Some(new)));
                self.room -= bitmap::count(marks) as u64;
            }
            if let Some(new) = &mut new {
                new[index * CHUNK / 64..][..marks.len()].copy_from_slice(marks);
            }
        }
    }

    /// Merges each of `theirs` into a like stage that has room for it, or else keeps it whole and
    /// adds its rate to ours. On an error nothing changes.
    pub(super) fn union_with<N: Blocks>(
        &mut self,
        stages: &mut Vec<Array<Memory>>,
        theirs: &[Array<N>],
    ) -> Result<()> {
        check_same("layout", stages[0].plan.layout, theirs[0].plan.layout)?;
        check_same("seed", stages[0].plan.seed, theirs[0].plan.seed)?;
        let (mut merged, mut added) = (Vec::<(usize, Array<Memory>)>::new(), Vec::new());
        'theirs: for other in theirs.iter().filter(|other| other.ones() > 0) {
            for (index, ours) in stages.iter().enumerate() {
                if ours.plan != other.plan || merged.iter().any(|(taken, _)| *taken == index) {
                    continue;
                }
                let mut both = ours.folded(ours.plan)?;
                both.union_with(other)?;
                if both == *ours || both.estimated_keys() <= ours.plan.capacity as f64 {
                    merged.push((index, both));
                    continue 'theirs;
                }
            }
            let mut copy = other.folded(other.plan)?;
            copy.cpu = stages[0].cpu;
            added.push(copy);
        }
        let rate = added.iter().fold(self.rate, |rate, stage| rate + stage.plan.rate);
        let count = stages.len() + added.len();
        if rate >= 1.0 || count > MAX_STAGES {
            return Err(Error::mismatch(format_args!(
                "the union would have a rate of {rate:.2} and {count} stages, but the limits are below 1 \
                 and {MAX_STAGES}: merge filters of a fixed size instead"
            )));
        }
        let last = stages.len() - 1;
        for (index, both) in merged {
            if index == last && both != stages[last] {
                self.room = room_in(&both.plan).saturating_sub(both.estimated_keys() as u64);
            }
            stages[index] = both;
        }
        // Ours stays last, since the rates of stages to come follow from it.
        stages.splice(last..last, added);
        self.rate = rate;
        Ok(())
    }
}
