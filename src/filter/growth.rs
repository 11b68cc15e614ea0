//! How a growing filter adds stages.
//!
//! Each new stage takes a share of the rate that the others have left, so the stages' rates never
//! sum to more than the filter's. Keys go into the last stage, unless a stage already answers for them.

use super::probe::mark_absent;
use crate::array::{Array, CHUNK, pick};
use crate::bitmap;
use crate::error::{Error, Result};
use crate::format::{Growth, MAX_STAGES, Stored};
use crate::sizing::{Plan, Request, model};
use core::ops::DerefMut;

/// Each stage's rate over the last one's. Near 1, the late stages that hold most keys stay lean.
const TIGHTENING: f64 = 0.85;

/// Below this capacity stages quadruple, since each costs a probe and little memory. Then they double.
const QUADRUPLE_BELOW: u64 = 1 << 20;

const DEFAULT_START: u64 = 4096;

/// A stage's lowest rate, over the chance that 64-bit hashes collide. Any closer costs many bits.
const OVER_HASH_FLOOR: f64 = 1.25;

/// What an insert does when a growing filter cannot add a stage.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum WhenFull {
    Refuse,
    /// For calls that cannot fail: a higher rate beats losing a key or aborting.
    Overfill,
}

/// Keys that a stage mistakes for present go uncounted, so it takes that many fewer.
pub(super) fn room_in(plan: &Plan) -> u64 {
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

    /// The stage after `last`, when all the stages' rates sum to `spent`.
    fn next_plan(self, last: &Plan, spent: f64) -> Result<Plan> {
        // A stored capacity is only a claim, so the stage's real size bounds the next one.
        let capacity = last.capacity.clamp(1, last.size_in_bytes() * 8);
        let capacity = capacity * if capacity < QUADRUPLE_BELOW { 4 } else { 2 };
        // The two are equal but for rounding, until a union brings in other stages.
        let share_of_rest = (self.rate - spent) * (1.0 - TIGHTENING) * (1.0 + 1e-6);
        let rate = (last.rate * TIGHTENING).min(share_of_rest);
        let rate = rate.max(model::hash_floor(capacity) * OVER_HASH_FLOOR);
        let Plan { layout, seed, key_type, version, .. } = *last;
        let request = Request {
            layout,
            seed,
            key_type,
            capacity: Some(capacity),
            rate: Some(rate),
            ..Request::default()
        };
        Ok(Plan { version, ..request.plan()? })
    }
}

impl<M: DerefMut<Target = [u8]> + TryFrom<Plan, Error = Error>> Stored<M> {
    fn last_stage(&mut self) -> &mut Array<M> {
        self.later.last_mut().unwrap_or(&mut self.first)
    }

    #[cold]
    fn grow(&mut self, growth: Growth) -> Result<Growth> {
        let (spent, last) = (self.plans().map(|plan| plan.rate).sum(), self.last_stage().plan);
        let plan = growth.next_plan(&last, spent).ok().filter(|_| self.plans().len() < MAX_STAGES);
        let plan = plan.ok_or_else(|| {
            Error::full(format_args!(
                "the filter cannot grow past {MAX_STAGES} stages, or add one of over 254 GiB: build \
                 it again with a fixed capacity"
            ))
        })?;
        let mut next = Array::new(plan, M::try_from(plan)?);
        next.set_cpu(self.cpu());
        self.later.push(next);
        self.overdraft = 0;
        self.admit();
        Ok(Growth::new(growth.rate, &plan))
    }

    /// Takes the room for one new key, and grows if there is none.
    #[inline]
    fn take_room(&mut self, when_full: WhenFull) -> Result<()> {
        let Some(mut growth) = self.growth else { return Ok(()) };
        if growth.room == 0 {
            if when_full == WhenFull::Overfill && self.overdraft > 0 {
                self.overdraft -= 1;
                return Ok(());
            }
            growth = match self.grow(growth) {
                Ok(grown) => grown,
                Err(error) if when_full == WhenFull::Refuse => return Err(error),
                Err(_) => {
                    self.overdraft =
                        (room_in(&self.last_stage().plan) / 16).try_into().unwrap_or(u32::MAX);
                    return Ok(());
                }
            };
        }
        self.growth = Some(Growth { room: growth.room - 1, ..growth });
        Ok(())
    }

    #[inline(always)]
    pub(super) fn put_one_growing(&mut self, hash: u64, when_full: WhenFull) -> Result<bool> {
        if self.probe_one(hash) {
            return Ok(false);
        }
        self.take_room(when_full)?;
        Ok(self.last_stage().insert_one(hash))
    }

    /// Sets the same bits as [`put_one_growing`](Self::put_one_growing) on each hash in turn.
    pub(super) fn put_growing(
        &mut self,
        hashes: &[u64],
        mut new: Option<&mut [u64]>,
        when_full: WhenFull,
    ) -> Result<()> {
        for (index, hashes) in hashes.chunks(CHUNK).enumerate() {
            let marks = &mut [0; CHUNK / 64][..bitmap::words(hashes.len())];
            match self.growth.filter(|growth| growth.room >= hashes.len() as u64) {
                Some(growth) => {
                    mark_absent(self.stages().rev().skip(1), hashes, marks);
                    pick(hashes, marks, |absent, new| self.last_stage().insert(absent, Some(new)));
                    self.growth =
                        Some(Growth { room: growth.room - bitmap::count(marks) as u64, ..growth });
                }
                None => {
                    for (key, &hash) in hashes.iter().enumerate() {
                        bitmap::assign(marks, key, self.put_one_growing(hash, when_full)?);
                    }
                }
            }
            if let Some(new) = &mut new {
                new[index * CHUNK / 64..][..marks.len()].copy_from_slice(marks);
            }
        }
        Ok(())
    }
}
