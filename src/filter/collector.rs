//! Sizing a filter after its keys have been seen.

use super::fixed::Fixed;
use super::hashing::for_each_run;
use super::traits::{Insert, Native, StagesMut};
use super::{Builder, Filter, kind};
use crate::error::{Error, Result};
use crate::key::{Key, KeyHash, TextRule, check_hash_function};
use crate::memory::Memory;
use crate::sizing::{Plan, check_same};
use alloc::vec::Vec;
use core::fmt;

/// Enough for three times the smallest filter of any layout.
const MIN_CAP: u64 = 576;

/// Takes any number of keys, then makes a filter of the right size.
///
/// It keeps 8 bytes for each key. Under a cap ([`Builder::max_bytes`]) those may fill a third of it.
/// Past that they go into a filter of two thirds of the cap, which is folded down at the end. Keys
/// beyond that filter's capacity raise the rate, and none is dropped.
///
/// ```
/// use bloomline::BloomFilter;
///
/// let mut collector = BloomFilter::builder().rate(0.01).max_bytes(1 << 20).collector()?;
/// collector.insert_batch(&["alice", "bob", "alice"])?;
/// let collected = collector.finish()?;
/// assert!(collected.filter.contains("bob") && !collected.capped);
/// assert_eq!(collected.filter.capacity(), 2);
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone)]
pub struct Collector<C = Fixed<Memory, kind::Blocked>> {
    /// Has a rate, and no size.
    builder: Builder<C>,
    cap: u64,
    hashes: Vec<KeyHash>,
    overflow: Option<Filter<C>>,
}

/// What a [`Collector`] makes.
#[non_exhaustive]
pub struct Collected<C = Fixed<Memory, kind::Blocked>> {
    /// It holds every key, and its [`rate`](Filter::rate) is true even when capped.
    pub filter: Filter<C>,
    /// The memory cap raised the rate above the one asked for.
    pub capped: bool,
}

impl<C: Native<Memory = Memory> + Insert> Builder<C> {
    /// Starts a [`Collector`] with this rate, layout and seed. [`max_bytes`](Self::max_bytes) is
    /// its cap.
    ///
    /// # Errors
    /// If a value is out of range, or a capacity, bits per key or growth was asked for.
    pub fn collector(&self) -> Result<Collector<C>> {
        if self.request.capacity.is_some() || self.request.bits_per_key.is_some() || self.grows {
            return Err(Error::parameter(
                "a collector makes a fixed filter for the keys it sees: it takes no capacity, bits per key or growth",
            ));
        }
        let mut builder = self.rate(self.request.rate()?);
        let cap = builder.request.max_bytes.take().unwrap_or(u64::MAX);
        if cap < MIN_CAP {
            return Err(Error::parameter(format_args!(
                "the memory cap is {cap} bytes, but must be at least {MIN_CAP}"
            )));
        }
        check_hash_function()?;
        builder.capacity(0).plan()?;
        Ok(Collector { builder, cap, hashes: Vec::new(), overflow: None })
    }
}

impl<C: Native<Memory = Memory> + Insert> Collector<C> {
    /// Adds a key.
    ///
    /// # Errors
    /// If memory runs out. The keys added before are kept.
    pub fn insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<()> {
        self.insert_hashes(&[key.key_hash(self.builder.rule)])
    }

    /// Adds every key.
    ///
    /// # Errors
    /// If memory runs out. The keys of earlier calls are kept.
    pub fn insert_batch<K: Key>(&mut self, keys: &[K]) -> Result<()> {
        let mut result = Ok(());
        for_each_run(keys, self.builder.rule, crate::simd::Cpu::best(), |_, hashes| {
            if result.is_ok() {
                result = self.insert_hashes(bytemuck::cast_slice(hashes));
            }
        });
        result
    }

    fn insert_hashes(&mut self, hashes: &[KeyHash]) -> Result<()> {
        let most = usize::try_from(self.cap / 3 / 8).unwrap_or(usize::MAX);
        let needed = self.hashes.len() + hashes.len();
        if self.overflow.is_some() || needed > most {
            self.overflow()?.insert_batch(hashes);
            return Ok(());
        }
        if needed > self.hashes.capacity() {
            let wanted = needed.max(2 * self.hashes.capacity()).min(most);
            let reserved = self.hashes.try_reserve_exact(wanted - self.hashes.len());
            reserved.map_err(|_| Error::out_of_memory(wanted as u64 * 8))?;
        }
        self.hashes.extend_from_slice(hashes);
        Ok(())
    }

    fn largest(&self) -> Builder<C> {
        self.builder.max_bytes(self.cap / 3 * 2)
    }

    /// Moves to the largest filter that the cap allows.
    fn overflow(&mut self) -> Result<&mut Filter<C>> {
        let mut filter = self.overflow.take().map_or_else(|| self.largest().build(), Ok)?;
        filter.insert_batch(&core::mem::take(&mut self.hashes));
        Ok(self.overflow.insert(filter))
    }

    /// Adds every key of another collector, such as another worker's.
    ///
    /// # Errors
    /// If the two were started with different parameters, or memory runs out.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let (ours, theirs) = (self.builder.request, other.builder.request);
        check_same("rate", ours.rate()?, theirs.rate()?)?;
        check_same("memory cap", self.cap, other.cap)?;
        check_same("text rule", self.builder.rule, other.builder.rule)?;
        self.builder.capacity(0).plan()?.check_same_bits(&other.builder.capacity(0).plan()?)?;
        other.overflow.iter().try_for_each(|filter| self.insert_filter(filter))?;
        self.insert_hashes(&other.hashes)
    }

    /// What it holds, for sending to another process: hashes, or the filter that they moved to.
    /// [`insert_batch`](Self::insert_batch) and [`insert_filter`](Self::insert_filter) take them in.
    pub fn state(&self) -> (&[KeyHash], Option<&Filter<C>>) {
        (&self.hashes, self.overflow.as_ref())
    }

    /// Adds the filter from the [`state`](Self::state) of a collector with the same parameters.
    ///
    /// # Errors
    /// If the filter differs from this collector's own, or memory runs out.
    pub fn insert_filter<O: Native>(&mut self, filter: &Filter<O>) -> Result<()> {
        check_same(
            "size in bytes",
            self.largest().plan()?.size_in_bytes(),
            filter.size_in_bytes() as u64,
        )?;
        self.overflow()?.union_with(filter)
    }

    /// What it does to text before hashing.
    pub fn text_rule(&self) -> TextRule {
        self.builder.rule
    }

    /// The memory that it holds now.
    pub fn size_in_bytes(&self) -> usize {
        self.hashes.capacity() * 8 + self.overflow.as_ref().map_or(0, Filter::size_in_bytes)
    }

    /// Makes the filter.
    ///
    /// # Errors
    /// If memory runs out, or with no cap, if no filter can hold so many keys at the rate.
    pub fn finish(mut self) -> Result<Collected<C>> {
        if self.overflow.is_none() {
            // Sorting costs many times as much as building, so it waits until repeats show.
            let is_long = self.hashes.len() > 4096;
            let trial = if is_long { self.sized_to_hashes()? } else { None };
            let mut filter =
                trial.filter(|trial| trial.estimated_keys() > 0.97 * self.hashes.len() as f64);
            if filter.is_none() {
                self.hashes.sort_unstable();
                self.hashes.dedup();
                filter = self.sized_to_hashes()?;
            }
            if let Some(filter) = filter {
                return Ok(Collected { filter, capped: false });
            }
        }
        let rate = self.builder.request.rate()?;
        self.overflow()?;
        let mut filter = self.overflow.take().expect("the line above made it");
        let current = filter.current_rate();
        let capped = current > rate;
        if capped {
            let capacity = filter.estimated_keys() as u64;
            if let StagesMut::Fixed(stage) = filter.core.parts_mut().stages {
                stage.plan = Plan { capacity, rate: current, ..stage.plan };
            }
        } else {
            filter.fold_to_rate(rate)?;
        }
        Ok(Collected { filter, capped })
    }

    /// `None` if it would pass the cap.
    fn sized_to_hashes(&self) -> Result<Option<Filter<C>>> {
        let builder = self.builder.capacity(self.hashes.len() as u64);
        let plan = builder.plan();
        if self.cap != u64::MAX && !plan.is_ok_and(|plan| plan.size_in_bytes() <= self.cap / 3 * 2)
        {
            return Ok(None);
        }
        let mut filter = builder.build()?;
        filter.insert_batch(&self.hashes);
        Ok(Some(filter))
    }
}

impl<C: Native<Memory = Memory> + Insert> fmt::Debug for Collector<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Collector").field("bytes", &self.size_in_bytes()).finish_non_exhaustive()
    }
}

impl<C: Native> fmt::Debug for Collected<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Collected")
            .field("filter", &self.filter)
            .field("capped", &self.capped)
            .finish()
    }
}
