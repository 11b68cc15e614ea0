//! Sizing a filter after its keys have been seen.

use super::builder::Builder;
use super::keys;
use super::owned::{AnyFilter, BloomFilter, ClassicFilter, GrowingFilter};
use super::view::AsView;
use crate::bitmap;
use crate::error::{Error, Result, check_same};
use crate::format::{Kind, Stored};
use crate::hashed::Insert;
use crate::key::{Key, KeyHash, KeyRules, Kinds, TextRule};
use crate::memory::Memory;
use crate::simd::Cpu;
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
pub struct Collector<F = BloomFilter> {
    /// Has a rate, and no size.
    builder: Builder<F>,
    cap: u64,
    rules: KeyRules,
    hashes: Vec<KeyHash>,
    overflow: Option<F>,
}

/// What a [`Collector`] makes.
#[non_exhaustive]
pub struct Collected<F = BloomFilter> {
    /// It holds every key, and its `rate()` is true even when capped.
    pub filter: F,
    /// The memory cap raised the rate above the one asked for.
    pub capped: bool,
}

impl<F> Builder<F> {
    /// Starts a [`Collector`] with this rate, layout and seed. [`max_bytes`](Self::max_bytes) is
    /// its cap.
    ///
    /// # Errors
    /// If a value is out of range, or a capacity, bits per key, growth, a window or counts were asked for.
    pub fn collector(&self) -> Result<Collector<F>> {
        let is_sized = self.request.capacity.is_some() || self.request.bits_per_key.is_some();
        if is_sized || self.kind()? != Kind::Fixed {
            return Err(Error::parameter(
                "a collector makes a fixed filter for the keys it sees: it takes no capacity, bits per key, growth, window or counts",
            ));
        }
        let mut builder = self.rate(self.request.rate()?);
        let cap = builder.request.max_bytes.take().unwrap_or(u64::MAX);
        if cap < MIN_CAP {
            return Err(Error::parameter(format_args!(
                "the memory cap is {cap} bytes, but must be at least {MIN_CAP}"
            )));
        }
        let rules = builder.capacity(0).plan()?.key_rules(builder.rule(), Kinds::NONE);
        Ok(Collector { builder, cap, rules, hashes: Vec::new(), overflow: None })
    }
}

impl<F: AsView> Collector<F> {
    /// Adds a key.
    ///
    /// # Errors
    /// If the declared type does not take it, or memory runs out. The keys added before are kept.
    pub fn insert<K: Key + ?Sized>(&mut self, key: &K) -> Result<()> {
        let reading = self.rules.reading(key.key_kinds())?;
        self.insert_hashes(&[reading.hash(key)?], reading.stored_kinds(key.key_kinds()), None)
    }

    /// Adds every key.
    ///
    /// # Errors
    /// As [`insert`](Self::insert). The keys of earlier calls are kept.
    pub fn insert_batch<K: Key>(&mut self, keys: &[K]) -> Result<()> {
        keys::check(self.rules, keys)?;
        keys::insert_batch((self.rules, Cpu::best()), keys, None, |hashes, kinds, _| {
            self.insert_hashes(bytemuck::cast_slice(hashes), kinds, None)
        })
    }

    fn keep(&mut self, hashes: &[KeyHash]) -> Result<()> {
        let most = usize::try_from(self.cap / 3 / 8).unwrap_or(usize::MAX);
        let needed = self.hashes.len() + hashes.len();
        if self.overflow.is_some() || needed > most {
            self.overflow()?.insert_batch(hashes, None);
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

    fn largest(&self) -> Builder<F> {
        self.builder.max_bytes(self.cap / 3 * 2)
    }

    /// Moves to the largest filter that the cap allows.
    fn overflow(&mut self) -> Result<&mut Stored<Memory>> {
        let filter = self.overflow.take().map_or_else(|| self.largest().build(), Ok)?;
        let core = (self.builder.maker.core)(self.overflow.insert(filter));
        core.insert_batch(&core::mem::take(&mut self.hashes), None);
        Ok(core)
    }

    /// Adds every key of another collector, such as another worker's.
    ///
    /// # Errors
    /// If the two were started with different parameters, or memory runs out.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let (ours, theirs) = (self.builder.request, other.builder.request);
        check_same("rate", ours.rate()?, theirs.rate()?)?;
        check_same("memory cap", self.cap, other.cap)?;
        let rules = self.rules.merged(other.rules)?;
        self.builder.capacity(0).plan()?.check_same_bits(&other.builder.capacity(0).plan()?)?;
        other.overflow.iter().try_for_each(|filter| self.insert_filter(filter))?;
        let kept = self.keep(&other.hashes);
        self.record(rules);
        kept
    }

    /// What it holds, for sending to another process: hashes, or the filter that they moved to.
    /// Send the kinds of its [`key_rules`](Self::key_rules) too. [`Insert::insert_hashes`] and
    /// [`insert_filter`](Self::insert_filter) take them in.
    pub fn state(&self) -> (&[KeyHash], Option<&F>) {
        (&self.hashes, self.overflow.as_ref())
    }

    /// Adds the filter from the [`state`](Self::state) of a collector with the same parameters.
    ///
    /// # Errors
    /// If the filter differs from this collector's own, or memory runs out.
    pub fn insert_filter(&mut self, filter: &impl AsView) -> Result<()> {
        let theirs = filter.as_view().core;
        check_same(
            "size in bytes",
            self.largest().plan()?.size_in_bytes(),
            theirs.size_in_bytes() as u64,
        )?;
        let rules = self.rules.merged(theirs.rules())?;
        self.overflow()?.union_with(&theirs)?;
        self.record(rules);
        Ok(())
    }

    /// The filter of its state must tell the same as the collector does.
    fn record(&mut self, rules: KeyRules) {
        self.rules = rules;
        self.overflow
            .iter_mut()
            .for_each(|filter| (self.builder.maker.core)(filter).set_rules(rules));
    }

    /// How it reads keys, and the kinds that it has been given.
    pub fn key_rules(&self) -> KeyRules {
        self.rules
    }

    /// What it does to text before hashing.
    pub fn text_rule(&self) -> TextRule {
        self.rules.text_rule
    }

    /// The memory that it holds now.
    pub fn size_in_bytes(&self) -> usize {
        self.hashes.capacity() * 8
            + self.overflow.as_ref().map_or(0, |filter| filter.as_view().size_in_bytes())
    }

    /// Makes the filter.
    ///
    /// # Errors
    /// If memory runs out, or with no cap, if no filter can hold so many keys at the rate.
    pub fn finish(mut self) -> Result<Collected<F>> {
        if self.overflow.is_none() {
            // Sorting costs many times as much as building, so it waits until repeats show.
            let is_long = self.hashes.len() > 4096;
            let trial = if is_long { self.sized_to_hashes()? } else { None };
            let mut filter = trial
                .filter(|trial| trial.first.estimated_keys() > 0.97 * self.hashes.len() as f64);
            if filter.is_none() {
                self.hashes.sort_unstable();
                self.hashes.dedup();
                filter = self.sized_to_hashes()?;
            }
            if let Some(filter) = filter {
                return Ok(Collected { filter: (self.builder.maker.wrap)(filter), capped: false });
            }
        }
        let rate = self.builder.request.rate()?;
        self.overflow()?;
        let mut filter = self.overflow.take().expect("the line above made it");
        let core = (self.builder.maker.core)(&mut filter);
        core.set_rules(self.rules);
        let current = core.current_rate();
        let capped = current > rate;
        if capped {
            core.first.plan.capacity = core.first.estimated_keys() as u64;
            core.first.plan.rate = current;
        } else {
            core.fold_to_rate(rate)?;
        }
        Ok(Collected { filter, capped })
    }

    /// `None` if it would pass the cap.
    fn sized_to_hashes(&self) -> Result<Option<Stored<Memory>>> {
        let plan = self.builder.capacity(self.hashes.len()).plan();
        let fits = plan.as_ref().is_ok_and(|plan| plan.size_in_bytes() <= self.cap / 3 * 2);
        if self.cap != u64::MAX && !fits {
            return Ok(None);
        }
        let mut core = Stored::empty(plan?, None, self.rules.text_rule)?;
        core.insert_batch(&self.hashes, None);
        core.set_rules(self.rules);
        Ok(Some(core))
    }
}

/// It cannot tell a repeat, and calls every key new.
impl<F: AsView> Insert for Collector<F> {
    fn key_rules(&self) -> KeyRules {
        self.rules
    }

    fn insert_hashes(
        &mut self,
        hashes: &[KeyHash],
        kinds: Kinds,
        new: Option<&mut [u64]>,
    ) -> Result<()> {
        if let Some(new) = new {
            bitmap::collect(hashes, bitmap::checked(new, hashes.len()), |_| true);
        }
        self.keep(hashes)?;
        let held = self.rules.held | if hashes.is_empty() { Kinds::NONE } else { kinds };
        self.record(KeyRules { held, ..self.rules });
        Ok(())
    }
}

const NO_MEMORY: &str = "there is memory for the filter";

macro_rules! collect_into {
    ($($filter:ty),+) => {$(
        /// Makes a filter that fits the distinct keys at a rate of 1%. For another rate, or for an
        /// error in place of a panic when memory runs out, use a [`Collector`].
        impl<K: Key> FromIterator<K> for $filter {
            fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Self {
                let mut collector = Self::builder().collector().expect(NO_MEMORY);
                keys::insert_iter(collector.rules, keys.into_iter(), |hashes, kinds| {
                    collector.insert_hashes(bytemuck::cast_slice(hashes), kinds, None).expect(NO_MEMORY);
                });
                collector.finish().expect(NO_MEMORY).filter
            }
        }
    )+};
}
collect_into!(BloomFilter, ClassicFilter, AnyFilter);

/// Makes a filter that grows at a rate of 1%.
impl<K: Key> FromIterator<K> for GrowingFilter {
    fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Self {
        let keys = keys.into_iter();
        let (builder, expected) = (Self::builder(), keys.size_hint().0);
        let builder = if expected > 4096 { builder.capacity(expected) } else { builder };
        let mut filter = builder.build().expect(NO_MEMORY);
        filter.extend(keys);
        filter
    }
}

impl<F: AsView> fmt::Debug for Collector<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Collector").field("bytes", &self.size_in_bytes()).finish_non_exhaustive()
    }
}

impl<F: fmt::Debug> fmt::Debug for Collected<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Collected")
            .field("filter", &self.filter)
            .field("capped", &self.capped)
            .finish()
    }
}
