//! The core of a filter that has one stage and no text rule.

use super::kind::Kind;
use super::staged::Stored;
use super::traits::{Insert, Native, PartsMut, Probe, StagesMut};
use super::{BloomInPlace, BloomView, Filter, Growth};
use crate::array::{Array, Blocks};
use crate::error::{Error, Result};
use crate::key::{TextRule, check_hash_function};
use crate::simd::Cpu;
use crate::sizing::Plan;
use alloc::{vec, vec::Vec};
use core::marker::PhantomData;
use core::ops::DerefMut;

#[derive(Clone)]
pub struct Fixed<M, K> {
    pub(super) stage: Array<M>,
    pub(super) metadata: Vec<u8>,
    kind: PhantomData<K>,
}

impl<M: Blocks, K> Fixed<M, K> {
    pub(super) fn new(stage: Array<M>, metadata: Vec<u8>) -> Self {
        Self { stage, metadata, kind: PhantomData }
    }

    fn over(plan: Plan, blocks: M) -> Result<Self> {
        check_hash_function()?;
        let (needed, given) = (plan.size_in_bytes(), blocks.len());
        if needed != given as u64 {
            return Err(Error::parameter(format_args!(
                "the blocks take {given} bytes, but the plan needs exactly {needed}"
            )));
        }
        Ok(Self::new(Array::new(plan, blocks), Vec::new()))
    }
}

impl<M: Blocks, K> Probe for Fixed<M, K> {
    type Hasher = TextRule;

    #[inline]
    fn hasher(&self) -> TextRule {
        TextRule::NONE
    }

    #[inline]
    fn cpu(&self) -> Cpu {
        self.stage.cpu
    }

    fn set_cpu(&mut self, cpu: Cpu) {
        self.stage.cpu = cpu;
    }

    fn size_in_bytes(&self) -> usize {
        self.stage.memory.len()
    }

    #[inline(always)]
    fn probe_one(&self, hash: u64) -> bool {
        self.stage.probe_if_admitted(0, || hash).unwrap_or(true)
    }

    #[inline]
    fn probe(&self, hashes: &[u64], found: &mut [u64]) {
        self.stage.probe(hashes, found);
    }
}

impl<M: Blocks + DerefMut, K> Insert for Fixed<M, K> {
    #[inline(always)]
    fn insert_one(&mut self, hash: u64) -> bool {
        self.stage.insert_if_admitted(0, || hash).unwrap_or(true)
    }

    #[inline]
    fn insert(&mut self, hashes: &[u64], new: Option<&mut [u64]>) {
        self.stage.insert(hashes, new);
    }

    fn clear(&mut self) {
        self.stage.memory.fill(0);
    }
}

impl<M: Blocks, K: Kind> Native for Fixed<M, K> {
    type Memory = M;
    type Kind = K;

    fn stages(&self) -> &[Array<M>] {
        core::slice::from_ref(&self.stage)
    }

    fn growth(&self) -> Option<Growth> {
        None
    }

    fn metadata(&self) -> &[u8] {
        &self.metadata
    }

    fn parts_mut(&mut self) -> PartsMut<'_, M> {
        PartsMut { stages: StagesMut::Fixed(&mut self.stage), metadata: &mut self.metadata }
    }

    fn from_stored(mut stored: Stored<M>) -> Self {
        Self::new(stored.stages.swap_remove(0), stored.metadata)
    }

    fn into_stored(self) -> Stored<M> {
        Stored {
            stages: vec![self.stage],
            growth: None,
            rule: TextRule::NONE,
            metadata: self.metadata,
        }
    }
}

impl<M: Blocks, K> Filter<Fixed<M, K>> {
    /// The filter's parameters.
    pub fn plan(&self) -> Plan {
        self.core.stage.plan
    }

    /// The bits alone, with no header or checksum. Keep the [`plan`](Self::plan) with them, and read
    /// them with [`BloomView::from_blocks_unverified`].
    pub fn blocks(&self) -> &[u8] {
        &self.core.stage.memory
    }
}

impl<'a> BloomView<'a> {
    /// Borrows bare [`blocks`](Self::blocks). Damage, or another filter's plan, goes unnoticed and
    /// loses keys.
    ///
    /// # Errors
    /// If `blocks` is not of the plan's size.
    pub fn from_blocks_unverified(plan: Plan, blocks: &'a [u8]) -> Result<Self> {
        Fixed::over(plan, blocks).map(|core| Self { core })
    }
}

impl<'a> BloomInPlace<'a> {
    /// Clears `blocks` and makes them an empty filter. It is fastest if they are 64-byte aligned.
    ///
    /// # Errors
    /// If `blocks` is not of the plan's size.
    pub fn new(plan: Plan, blocks: &'a mut [u8]) -> Result<Self> {
        let mut filter = Self::resume_unverified(plan, blocks)?;
        filter.clear();
        Ok(filter)
    }

    /// Goes on with blocks that were filled under the same plan. Nothing checks that they were.
    ///
    /// # Errors
    /// If `blocks` is not of the plan's size.
    pub fn resume_unverified(plan: Plan, blocks: &'a mut [u8]) -> Result<Self> {
        Fixed::over(plan, blocks).map(|core| Self { core })
    }

    /// Adds every key of `other`, which has this filter's size or a multiple of it.
    ///
    /// # Errors
    /// As [`BloomFilter::union_with`](crate::BloomFilter::union_with).
    pub fn union_with<O: Native>(&mut self, other: &Filter<O>) -> Result<()> {
        super::algebra::check_combinable(&self.core, &other.core)?;
        self.core.stage.union_with(&other.core.stages()[0])
    }
}
