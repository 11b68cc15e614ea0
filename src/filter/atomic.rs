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
use crate::simd::blocked::with_scheme;
use crate::simd::{Cpu, atomic};
use crate::sizing::Plan;
use alloc::vec::Vec;
use core::fmt;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub struct Atomic {
    stage: Array<AtomicMemory>,
    metadata: Vec<u8>,
}

impl Atomic {
    #[inline]
    fn segments(&self) -> impl Iterator<Item = (&[AtomicU32], u64)> {
        self.stage.memory.words().chunks(self.stage.segment_bytes() / 4).zip(self.stage.salts)
    }

    /// Says whether the key was found, and inserts it if `set`.
    fn visit_one(&self, set: bool, hash: u64) -> bool {
        let Plan { segment_k, blocks, .. } = self.stage.plan;
        let mut found = true;
        for (words, salt) in self.segments() {
            with_scheme!(segment_k, salt, blocks, |scheme| {
                found &= atomic::visit_one(scheme, words, set, hash);
            });
        }
        found
    }

    /// [`visit_one`](Self::visit_one) for up to a chunk of hashes.
    fn visit_chunk(&self, set: bool, hashes: &[u64]) -> [u64; CHUNK / 64] {
        let (Plan { segment_k, blocks, .. }, cpu) = (self.stage.plan, self.stage.cpu);
        self.segments().fold([u64::MAX; _], |found, (words, salt)| {
            let mut here = [0; CHUNK / 64];
            with_scheme!(segment_k, salt, blocks, |scheme| {
                atomic::visit_all(cpu, scheme, words, set, hashes, &mut here);
            });
            core::array::from_fn(|word| found[word] & here[word])
        })
    }

    fn visit(&self, set: bool, hashes: &[u64], found: &mut [u64]) {
        for (hashes, found) in hashes.chunks(CHUNK).zip(found.chunks_mut(CHUNK / 64)) {
            let words = bitmap::words(hashes.len());
            found[..words].copy_from_slice(&self.visit_chunk(set, hashes)[..words]);
        }
    }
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
        self.visit_one(false, hash)
    }

    fn probe(&self, hashes: &[u64], found: &mut [u64]) {
        self.visit(false, hashes, found);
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
        !self.core.visit_one(true, KeyHash::of(key).to_raw())
    }

    /// Adds every key.
    pub fn insert_batch<K: Key>(&self, keys: &[K]) {
        for_each_run(keys, TextRule::NONE, self.core.cpu(), |_, hashes| {
            hashes.chunks(CHUNK).for_each(|hashes| _ = self.core.visit_chunk(true, hashes));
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
            self.core.visit(true, hashes, &mut new[start / 64..]);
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
        for (bytes, word) in
            stage.memory.as_chunks_mut().0.iter_mut().zip(self.core.stage.memory.words())
        {
            *bytes = word.load(Relaxed).to_ne_bytes();
        }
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
