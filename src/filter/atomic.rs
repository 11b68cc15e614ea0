//! The filter that threads share.

use super::fixed::Fixed;
use super::hashing::for_each_run;
use super::traits::Probe;
use super::{AtomicBloomFilter, BloomFilter, Filter};
use crate::array::{Array, CHUNK};
use crate::bitmap;
use crate::error::Result;
use crate::key::{Key, KeyHash, TextRule};
use crate::memory::AtomicMemory;
use crate::simd::Cpu;
use crate::sizing::Plan;
use alloc::vec::Vec;
use core::fmt;

pub struct Atomic {
    stage: Array<AtomicMemory>,
    metadata: Vec<u8>,
}

impl Probe for Atomic {
    type Hasher = TextRule;

    #[inline]
    fn hasher(&self) -> TextRule {
        TextRule::NONE
    }

    fn cpu(&self) -> Cpu {
        self.stage.cpu
    }

    fn set_cpu(&mut self, cpu: Cpu) {
        self.stage.cpu = cpu;
    }

    fn size_in_bytes(&self) -> usize {
        size_of_val(self.stage.memory.words())
    }

    #[inline]
    fn probe_one(&self, hash: u64) -> bool {
        self.stage.visit_one(false, hash)
    }

    fn probe(&self, hashes: &[u64], found: &mut [u64]) {
        self.stage.visit(false, hashes, found);
    }
}

impl AtomicBloomFilter {
    /// As [`BloomFilter::new`]. For other parameters, convert a [`BloomFilter`].
    pub fn new(capacity: usize, rate: f64) -> Result<Self> {
        BloomFilter::new(capacity, rate).map(Self::from)
    }

    /// Adds a key, and says whether this call found any of its bits clear. It writes only those.
    #[inline]
    pub fn insert<K: Key + ?Sized>(&self, key: &K) -> bool {
        !self.core.stage.visit_one(true, KeyHash::of(key).to_raw())
    }

    /// Adds every key.
    pub fn insert_batch<K: Key>(&self, keys: &[K]) {
        for_each_run(keys, TextRule::NONE, self.core.cpu(), |_, hashes| {
            hashes
                .chunks(CHUNK)
                .for_each(|hashes| self.core.stage.visit(true, hashes, &mut [0; CHUNK / 64]));
        });
    }

    /// Adds every key, marks the new ones in a bitmap, and returns how many were new.
    ///
    /// # Panics
    /// If `new` has fewer than `keys.len().div_ceil(64)` words.
    #[track_caller]
    pub fn insert_batch_into<K: Key>(&self, keys: &[K], new: &mut [u64]) -> usize {
        let new = bitmap::checked(new, keys.len());
        for_each_run(keys, TextRule::NONE, self.core.cpu(), |start, hashes| {
            self.core.stage.visit(true, hashes, &mut new[start / 64..]);
        });
        bitmap::invert(new, keys.len());
        bitmap::count(new)
    }

    /// The filter's parameters.
    pub fn plan(&self) -> Plan {
        self.core.stage.plan
    }

    /// A copy, to save or measure while inserts go on. It holds every key whose insert happened
    /// before this call.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn snapshot(&self) -> Result<BloomFilter> {
        let mut stage = Array::empty(self.plan())?;
        self.core.stage.memory.read(0, &mut stage.memory);
        Ok(Filter { core: Fixed::new(stage, self.core.metadata.clone()) })
    }
}

/// Copies nothing, unless the filter shares a buffer or a mapped file.
impl From<BloomFilter> for AtomicBloomFilter {
    fn from(Filter { core }: BloomFilter) -> Self {
        Self {
            core: Atomic {
                stage: core.stage.map_memory(AtomicMemory::new),
                metadata: core.metadata,
            },
        }
    }
}

/// Copies nothing.
impl From<AtomicBloomFilter> for BloomFilter {
    fn from(Filter { core }: AtomicBloomFilter) -> Self {
        Self { core: Fixed::new(core.stage.map_memory(AtomicMemory::into_inner), core.metadata) }
    }
}

impl fmt::Debug for AtomicBloomFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AtomicBloomFilter").field(&self.plan()).finish()
    }
}
