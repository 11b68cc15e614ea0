//! Combining and folding cores. An error leaves them as they were.

use super::growth::room_in;
use crate::array::Array;
use crate::error::{Error, Result, check_same};
use crate::format::{Growth, Kind, MAX_STAGES, Stored};
use crate::key::{HashVersion, KeyRules, Kinds};
use crate::memory::Memory;
use crate::sizing::{Plan, check_rate, load, model};
use alloc::vec::Vec;
use core::ops::DerefMut;

type Other<'a> = Stored<&'a [u8]>;

const LIKE: &str = "Give one filter the capacity for all the keys, and build each part in an empty \
                    one like it, with empty_like() or --like";

/// The share of a growing filter's rate that a union may use up. The rest is for stages to come.
const MOST_SPENT: f64 = 0.95;

fn with_way_out(error: Error) -> Error {
    Error::mismatch(format_args!("{error}. {LIKE}"))
}

impl<M: DerefMut<Target = [u8]>> Stored<M> {
    /// The rules of the result, if the two filters' keys can be combined at all.
    pub(super) fn combined_rules(&self, other: &Other) -> Result<KeyRules> {
        // A counting filter's blocks are a fixed filter of its live keys.
        let their_kind = match (self.kind(), other.kind()) {
            (Kind::Fixed, Kind::Counting) => Kind::Fixed,
            (_, theirs) => theirs,
        };
        let (ours, theirs) = (self.plan(), other.plan());
        check_same("seed", ours.seed, theirs.seed)?;
        check_same("kind", self.kind().name(), their_kind.name())
            .and_then(|()| check_same("text rule", self.text_rule, other.text_rule))
            .and_then(|()| check_same("layout", ours.layout, theirs.layout))
            .and_then(|()| self.growth.map_or_else(|| ours.check_same_bits(&theirs), |_| Ok(())))
            .map_err(with_way_out)?;
        self.rules().merged(other.rules())
    }

    pub(super) fn union_fixed(&mut self, other: &Other, rules: KeyRules) -> Result<()> {
        let (plan, theirs) = (self.plan(), other.plan());
        let refuse = |reason: core::fmt::Arguments| {
            let (ours, theirs) = (plan.size_in_bytes(), theirs.size_in_bytes());
            Err(Error::mismatch(format_args!(
                "the filters differ in size: {ours} and {theirs} bytes, and {reason}. {LIKE}"
            )))
        };
        if plan.blocks == theirs.blocks {
            self.first.union_with(&other.first)?;
        } else if theirs.blocks.is_multiple_of(plan.blocks) {
            let mut both = other.first.folded(plan)?;
            both.union_with(&self.first)?;
            let (keys, rate) = (both.estimated_keys(), both.current_rate());
            if rate > plan.rate && keys > model::capacity(&plan, plan.rate) as f64 {
                let target = plan.rate;
                return refuse(format_args!(
                    "at the smaller their keys have a rate of {rate:.2e}, past the target of {target:.2e}"
                ));
            }
            self.first.memory.copy_from_slice(&both.memory);
        } else if !plan.blocks.is_multiple_of(theirs.blocks) {
            return refuse(format_args!("neither is a multiple of the other"));
        } else if !other.is_empty() {
            // Each of its keys would have to go into several of our blocks, and use up our capacity.
            return refuse(format_args!(
                "a smaller filter cannot go into a larger one, only the reverse"
            ));
        }
        self.set_rules(rules);
        Ok(())
    }
}

impl Stored<Memory> {
    #[inline]
    pub(super) fn union_with(&mut self, other: &Other) -> Result<()> {
        let rules = self.combined_rules(other)?;
        if self.forgets() {
            return self.union_forgetting(other, rules);
        }
        let Some(growth) = self.growth else {
            return self.unshare().and_then(|()| self.union_fixed(other, rules));
        };
        if self.is_empty()
            && other.rate() <= growth.rate
            && other.size_in_bytes() >= self.size_in_bytes()
        {
            let (mut copy, cpu) =
                (other.with_memory(|blocks| Memory::copy_of(blocks))?, self.cpu());
            copy.growth = copy.growth.map(|theirs| Growth { rate: growth.rate, ..theirs });
            copy.set_cpu(cpu);
            *self = Self { metadata: core::mem::take(&mut self.metadata), ..copy };
        } else {
            self.union_growing(growth, other)?;
        }
        self.set_rules(rules);
        Ok(())
    }

    /// Merges each of their stages into a like stage that has room for it, or else keeps it whole,
    /// and pays for it out of the rate that was left for stages to come.
    #[inline]
    fn union_growing(&mut self, growth: Growth, other: &Other) -> Result<()> {
        let (mut merged, mut added) = (Vec::<(usize, Array<Memory>)>::new(), Vec::new());
        'theirs: for theirs in other.stages().filter(|stage| stage.ones() > 0) {
            for (index, ours) in self.stages().enumerate() {
                let is_alike = ours.plan.blocks == theirs.plan.blocks
                    && ours.plan.check_same_bits(&theirs.plan).is_ok();
                if !is_alike || merged.iter().any(|(taken, _)| *taken == index) {
                    continue;
                }
                let mut both = ours.folded(ours.plan)?;
                both.union_with(theirs)?;
                if *both.memory == *ours.memory {
                    continue 'theirs;
                } else if both.estimated_keys() <= ours.plan.capacity as f64 {
                    merged.push((index, both));
                    continue 'theirs;
                }
            }
            let rate = theirs.plan.rate.max(load::least_rate(&theirs.plan, theirs.fill()));
            added.push(theirs.folded(Plan { rate, ..theirs.plan })?);
        }
        let spent: f64 = self.stages().chain(&added).map(|stage| stage.plan.rate).sum();
        let (last, target) = (self.later.len(), growth.rate);
        if !added.is_empty() && (spent > MOST_SPENT * target || last + added.len() >= MAX_STAGES) {
            return Err(Error::mismatch(format_args!(
                "the stages of these growing filters would leave none of the target rate of \
                 {target:.2e}: give the parts one fixed capacity that covers them all"
            )));
        }
        for (index, both) in merged {
            if index == last {
                let room = room_in(&both.plan).saturating_sub(both.estimated_keys() as u64);
                self.growth = Some(Growth { room, ..growth });
            }
            *index.checked_sub(1).map_or(&mut self.first, |at| &mut self.later[at]) = both;
        }
        // Ours stays last, since it is the one with room.
        let cpu = self.cpu();
        match (self.later.pop(), added.first_mut()) {
            (None, Some(first)) => {
                core::mem::swap(&mut self.first, first);
                added.rotate_left(1);
            }
            (ours, _) => added.extend(ours),
        }
        self.later.extend(added);
        self.set_cpu(cpu);
        Ok(())
    }

    fn check_never_forgets(&self, done: &str) -> Result<()> {
        let way_out = if self.counts().is_some() { ", but its live_filter() can" } else { "" };
        if !self.forgets() {
            return Ok(());
        }
        let kind = self.kind().name();
        Err(Error::mismatch(format_args!("a {kind} filter cannot be {done}{way_out}")))
    }

    #[inline]
    pub(super) fn intersect_with(&mut self, other: &Other) -> Result<()> {
        self.check_never_forgets("intersected")?;
        let rules = self.combined_rules(other)?;
        if self.growth.is_some() {
            return Err(Error::mismatch(
                "growing filters cannot be intersected: each may hold a key in a different stage",
            ));
        }
        let versions = [self.plan().version, other.plan().version];
        if rules.version == HashVersion::Either && versions != [HashVersion::Either; 2] {
            return Err(Error::mismatch(
                "one filter hashes as format version 1 did, and the other holds keys of unknown \
                 kinds, which it may hash another way: put those in an empty filter like the old one",
            ));
        }
        self.unshare()?;
        self.first.intersect_with(&other.first)?;
        // With either empty, nothing is left.
        let is_empty = self.held.is_empty() || other.held.is_empty();
        self.set_rules(KeyRules { held: if is_empty { Kinds::NONE } else { rules.held }, ..rules });
        Ok(())
    }

    #[inline]
    pub(super) fn fold_to_rate(&mut self, rate: f64) -> Result<bool> {
        self.check_never_forgets("folded")?;
        if self.growth.is_some() {
            return Err(Error::mismatch(
                "a growing filter cannot be folded: all its stages but the last are full",
            ));
        }
        let Some(folded) = self.first.folded_to_rate(check_rate(rate)?)? else { return Ok(false) };
        self.first = folded;
        self.admit();
        Ok(true)
    }
}
