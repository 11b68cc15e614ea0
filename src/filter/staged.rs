//! The core of a filter that may grow, or have a text rule.

use super::Growth;
use super::kind::Kind;
use super::traits::{Insert, Native, PartsMut, Probe, StagesMut};
use crate::array::{Array, Blocks, narrow};
use crate::bitmap;
use crate::error::Result;
use crate::key::TextRule;
use crate::memory::Memory;
use crate::simd::Cpu;
use alloc::vec::Vec;
use core::marker::PhantomData;

/// All that the format stores. There is one stage, unless the filter grows.
#[derive(Clone)]
pub struct Stored<M> {
    pub(crate) stages: Vec<Array<M>>,
    pub(crate) growth: Option<Growth>,
    pub(crate) rule: TextRule,
    pub(crate) metadata: Vec<u8>,
}

impl<M: Blocks> Stored<M> {
    pub(crate) fn into_filter<C: Native<Memory = M>>(self) -> Result<super::Filter<C>> {
        C::Kind::check(self.stages[0].plan.layout, self.growth.is_some(), self.rule)?;
        Ok(super::Filter { core: C::from_stored(self) })
    }
}

#[derive(Clone)]
pub struct Staged<M, K>(Stored<M>, PhantomData<K>);

/// Marks the hashes that no stage holds. The last stages are the largest, so they go first.
pub(super) fn mark_absent<M: Blocks>(stages: &[Array<M>], hashes: &[u64], absent: &mut [u64]) {
    absent[..bitmap::words(hashes.len())].fill(u64::MAX);
    bitmap::clear_unused(absent, hashes.len());
    for stage in stages.iter().rev() {
        narrow(hashes, absent, stage.memory.len(), |hashes, absent| {
            stage.probe(hashes, absent);
            bitmap::invert(absent, hashes.len());
        });
    }
}

#[inline(never)]
fn any_holds<M: Blocks>(stages: &[Array<M>], hash: u64) -> bool {
    stages.iter().rev().any(|stage| stage.probe_one(hash))
}

impl<M: Blocks, K> Probe for Staged<M, K> {
    type Hasher = TextRule;

    #[inline]
    fn hasher(&self) -> TextRule {
        self.0.rule
    }

    #[inline]
    fn cpu(&self) -> Cpu {
        self.0.stages[0].cpu
    }

    fn set_cpu(&mut self, cpu: Cpu) {
        self.0.stages.iter_mut().for_each(|stage| stage.cpu = cpu);
    }

    fn size_in_bytes(&self) -> usize {
        self.0.stages.iter().map(|stage| stage.memory.len()).sum()
    }

    #[inline(always)]
    fn probe_one(&self, hash: u64) -> bool {
        // The first stage is asked apart, so that a fixed filter never branches on its answer.
        let [first, later @ ..] = &self.0.stages[..] else { return false };
        !later.is_empty() && any_holds(later, hash) || first.probe_one(hash)
    }

    fn probe(&self, hashes: &[u64], found: &mut [u64]) {
        if let [stage] = &self.0.stages[..] {
            return stage.probe(hashes, found);
        }
        mark_absent(&self.0.stages, hashes, found);
        bitmap::invert(found, hashes.len());
    }
}

impl<K> Insert for Staged<Memory, K> {
    #[inline]
    fn insert_one(&mut self, hash: u64) -> bool {
        match &mut self.0.growth {
            None => self.0.stages[0].insert_one(hash),
            Some(growth) => growth.insert_one(&mut self.0.stages, hash),
        }
    }

    fn insert(&mut self, hashes: &[u64], new: Option<&mut [u64]>) {
        match &mut self.0.growth {
            None => self.0.stages[0].insert(hashes, new),
            Some(growth) => growth.insert(&mut self.0.stages, hashes, new),
        }
    }

    fn clear(&mut self) {
        self.0.stages.truncate(1);
        self.0.stages[0].memory.fill(0);
        if let Some(growth) = &mut self.0.growth {
            *growth = Growth::new(growth.rate, &self.0.stages[0].plan);
        }
    }
}

impl<M: Blocks, K: Kind> Native for Staged<M, K> {
    type Memory = M;
    type Kind = K;

    fn stages(&self) -> &[Array<M>] {
        &self.0.stages
    }

    fn growth(&self) -> Option<Growth> {
        self.0.growth
    }

    fn metadata(&self) -> &[u8] {
        &self.0.metadata
    }

    fn parts_mut(&mut self) -> PartsMut<'_, M> {
        let Stored { stages, growth, metadata, .. } = &mut self.0;
        let stages = match growth {
            None => StagesMut::Fixed(&mut stages[0]),
            Some(growth) => StagesMut::Growing(stages, growth),
        };
        PartsMut { stages, metadata }
    }

    fn from_stored(stored: Stored<M>) -> Self {
        Self(stored, PhantomData)
    }

    fn into_stored(self) -> Stored<M> {
        self.0
    }
}
