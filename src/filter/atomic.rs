//! The filter that threads share.

use super::keys;
use super::methods::{inspect_calls, probe_traits, try_probe_calls};
use super::owned::BloomFilter;
use crate::array::{Array, bytes};
use crate::bitmap;
use crate::calls::{probe_calls, write_calls};
use crate::error::Result;
use crate::format::{Growth, Header, Stored, Writer};
use crate::hashed::Insert;
use crate::key::{Key, KeyHash, KeyRules, Kinds, TextRule};
use crate::layout::blocked::{Locks, measured_rate};
use crate::memory::AtomicMemory;
use crate::simd::Cpu;
use crate::sizing::Plan;
use alloc::{vec, vec::Vec};
use core::convert::Infallible;
use core::ops::Range;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A [`BloomFilter`] that threads insert into and probe at once.
///
/// A probe finds every key whose insert happened before it, and never waits. When threads race to
/// insert one key, exactly one is told that it is new, unless it is a false positive. For that, the
/// insert of an absent key briefly holds one of many spin locks, so do not insert from a signal or
/// interrupt handler.
///
/// ```
/// use bloomline::{AtomicBloomFilter, BloomFilter};
///
/// let shared = AtomicBloomFilter::new(1000, 0.01)?;
/// std::thread::scope(|scope| {
///     scope.spawn(|| shared.insert("alice"));
///     scope.spawn(|| shared.insert_batch(&[1, 2, 3]));
/// });
/// let filter = BloomFilter::from(shared);
/// assert!(filter.contains("alice") && filter.contains(&3));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub struct AtomicBloomFilter {
    core: Shared,
}

impl AtomicBloomFilter {
    /// As [`BloomFilter::new`]. For other parameters, or a stored filter, convert a [`BloomFilter`].
    #[inline]
    pub fn new(capacity: usize, rate: f64) -> Result<Self> {
        BloomFilter::new(capacity, rate).map(Self::from)
    }

    /// Adds a key, and says whether it was new. Only one call is ever told so, until a
    /// [`clear`](Self::clear).
    #[inline]
    pub fn insert<K: Key + ?Sized>(&self, key: &K) -> bool {
        let rules = self.core.rules();
        let (hash, kinds) = keys::admit(rules, rules.plain(), key);
        self.core.record(kinds);
        self.core.array.insert_one_shared(&self.core.locks, hash)
    }

    /// [`insert`](Self::insert) that refuses a key which the filter's
    /// [`KeyType`](crate::KeyType) does not take.
    pub fn try_insert<K: Key + ?Sized>(&self, key: &K) -> Result<bool> {
        keys::check(self.core.rules(), &[key]).map(|()| self.insert(key))
    }

    /// Adds every key.
    pub fn insert_batch<K: Key>(&self, keys: &[K]) {
        self.core.insert_batch(keys, None);
    }

    /// Adds every key, marks the new ones in a [bitmap], and returns how many were new. As with
    /// [`insert`](Self::insert), a key is new only once, among all calls.
    ///
    /// # Panics
    /// If `new` has fewer than `keys.len().div_ceil(64)` words.
    #[track_caller]
    pub fn insert_batch_into<K: Key>(&self, keys: &[K], new: &mut [u64]) -> usize {
        let new = bitmap::checked(new, keys.len());
        self.core.insert_batch(keys, Some(new));
        bitmap::count(new)
    }

    probe_calls!(where K: Key);
    try_probe_calls!();

    /// Removes every key whose insert happened before this call. One that is inserted meanwhile may
    /// be removed too. Inserts wait for it. The kinds that it has recorded stay.
    #[inline]
    pub fn clear(&self) {
        // An insert writes back the words that it read, which would undo their clearing.
        self.core.locks.with_all(|| self.core.array.memory.clear());
    }

    write_calls!();

    /// A copy that holds every key whose insert happened before this call. Saving and measuring
    /// need none: they read the filter in place while inserts go on.
    ///
    /// # Errors
    /// If memory runs out.
    #[inline]
    pub fn snapshot(&self) -> Result<BloomFilter> {
        let mut array = Array::empty(self.plan())?;
        self.core.array.memory.read(0, &mut array.memory);
        Ok(BloomFilter {
            core: Stored::fixed(array, self.core.rules().held, self.core.metadata.clone()),
        })
    }

    /// The filter's parameters.
    #[inline]
    pub fn plan(&self) -> Plan {
        self.core.plan()
    }

    inspect_calls!();
}

probe_traits!(AtomicBloomFilter, "AtomicBloomFilter");

impl Insert for &AtomicBloomFilter {
    #[inline]
    fn key_rules(&self) -> KeyRules {
        self.core.rules()
    }

    #[inline]
    fn insert_hashes(
        &mut self,
        hashes: &[KeyHash],
        kinds: Kinds,
        new: Option<&mut [u64]>,
    ) -> Result<()> {
        self.core.put(bytemuck::cast_slice(hashes), kinds, new);
        Ok(())
    }
}

/// Copies nothing, unless the filter shares a buffer or a mapped file.
impl From<BloomFilter> for AtomicBloomFilter {
    #[inline]
    fn from(BloomFilter { core }: BloomFilter) -> Self {
        let array = core.first.map_memory(AtomicMemory::new);
        let locks = array.new_locks();
        Self { core: Shared { array, locks, held: core.held.0.into(), metadata: core.metadata } }
    }
}

/// Copies nothing.
impl From<AtomicBloomFilter> for BloomFilter {
    #[inline]
    fn from(AtomicBloomFilter { core }: AtomicBloomFilter) -> Self {
        let array = core.array.map_memory(AtomicMemory::into_inner);
        Self { core: Stored::fixed(array, Kinds(core.held.into_inner()), core.metadata) }
    }
}

/// The core. Like the bits, the kinds only ever gain, so relaxed ordering is enough.
struct Shared {
    array: Array<AtomicMemory>,
    locks: Locks,
    held: AtomicU32,
    metadata: Vec<u8>,
}

impl Shared {
    #[inline]
    fn rules(&self) -> KeyRules {
        self.array.plan.key_rules(TextRule::NONE, Kinds(self.held.load(Relaxed)))
    }

    /// Reads first, so that threads don't fight over the line.
    #[inline]
    fn record(&self, kinds: Kinds) {
        if !Kinds(self.held.load(Relaxed)).contains(kinds) {
            self.held.fetch_or(kinds.0, Relaxed);
        }
    }

    fn insert_batch<K: Key>(&self, keys: &[K], new: Option<&mut [u64]>) {
        _ = keys::insert_batch((self.rules(), self.cpu()), keys, new, |hashes, kinds, new| {
            self.put(hashes, kinds, new);
            Ok(())
        });
    }

    #[inline]
    fn put(&self, hashes: &[u64], kinds: Kinds, new: Option<&mut [u64]>) {
        self.record(if hashes.is_empty() { Kinds::NONE } else { kinds });
        let new = new.map(|new| bitmap::checked(new, hashes.len()));
        self.array.insert_shared(&self.locks, hashes, new);
    }

    #[inline]
    fn contains<K: Key + ?Sized>(&self, key: &K) -> bool {
        let (rules, probe) = (self.rules(), |hash| self.array.probe_one_shared(hash));
        if rules.is_plain(key.key_kinds()) {
            probe(keys::plain_hash(key))
        } else {
            keys::contains(rules, key, probe)
        }
    }

    fn try_contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool> {
        keys::try_contains(self.rules(), key, |hash| Ok(self.array.probe_one_shared(hash)))
    }

    fn contains_batch<K: Key>(&self, keys: &[K], found: &mut [u64]) -> usize {
        let probe = |hashes: &[u64], found: &mut [u64]| self.probe(hashes, found);
        keys::contains_batch((self.rules(), self.cpu()), keys, found, probe, |key| {
            self.contains(key)
        })
    }

    #[inline]
    fn preparer<K: Key>(&self) -> impl Fn(&K) -> Result<u64, bool> {
        let plain = self.rules().plain();
        move |key| {
            if plain.contains(key.key_kinds()) {
                Ok(keys::plain_hash(key))
            } else {
                Err(self.contains(key))
            }
        }
    }

    #[inline]
    fn probe(&self, hashes: &[u64], found: &mut [u64]) {
        self.array.probe_shared(hashes, found);
    }

    /// Shows `each` a range of the blocks, a copied part at a time.
    fn read<E>(
        &self,
        range: Range<usize>,
        mut each: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut part = vec![0; range.len().min(crate::format::PART_BYTES)];
        range.clone().step_by(part.len()).try_for_each(|start| {
            let len = part.len().min(range.end - start);
            self.array.memory.read(start, &mut part[..len]);
            each(&part[..len])
        })
    }

    /// The mean over a range of the blocks, where `measure` gives the mean over a part.
    fn mean(&self, range: Range<usize>, measure: impl Fn(&[u8]) -> f64) -> f64 {
        let mut sum = 0.0;
        let Ok(()) = self.read::<Infallible>(range.clone(), |part| {
            sum += measure(part) * part.len() as f64;
            Ok(())
        });
        sum / range.len() as f64
    }

    #[inline]
    fn fills(&self) -> impl Iterator<Item = (Plan, f64)> {
        let fill =
            |part: &[u8]| bytes::count_ones(self.cpu(), part) as f64 / (part.len() as f64 * 8.0);
        core::iter::once((self.plan(), self.mean(0..self.size_in_bytes(), fill)))
    }

    #[inline]
    fn current_rate(&self) -> f64 {
        let (len, k) =
            (self.size_in_bytes() / usize::from(self.plan().segments), self.plan().segment_k);
        let rate =
            |start| self.mean(start..start + len, |part| measured_rate(self.cpu(), k.into(), part));
        (0..self.size_in_bytes()).step_by(len).map(rate).product()
    }

    #[inline]
    fn is_empty(&self) -> bool {
        self.rules().held.is_empty()
            || self.array.memory.words().iter().all(|word| word.load(Relaxed) == 0)
    }

    #[inline]
    fn header(&self) -> Header {
        Header::new(self.plans(), None, self.rules(), &self.metadata)
    }

    fn write<E>(&self, sink: impl FnMut(&[u8]) -> Result<(), E>) -> Result<u128, E> {
        let mut writer = Writer::start(&self.header(), sink)?;
        self.read(0..self.size_in_bytes(), |part| writer.write(part))?;
        writer.finish(&self.metadata)
    }

    fn store<E>(&self, sink: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        self.write(sink).map(drop)
    }

    #[inline]
    fn digest(&self) -> u128 {
        let Ok(digest) = self.write::<Infallible>(|_| Ok(()));
        digest
    }

    #[inline]
    fn stored_len(&self) -> usize {
        self.header().total_len() as usize
    }

    #[inline]
    fn plan(&self) -> Plan {
        self.array.plan
    }

    #[inline]
    fn plans(&self) -> impl ExactSizeIterator<Item = Plan> {
        core::iter::once(self.plan())
    }

    #[inline]
    fn growth(&self) -> Option<Growth> {
        None
    }

    #[inline]
    fn window(&self) -> Option<crate::sizing::Window> {
        None
    }

    #[inline]
    fn rate(&self) -> f64 {
        self.plan().rate
    }

    #[inline]
    fn size_in_bytes(&self) -> usize {
        size_of_val(self.array.memory.words())
    }

    #[inline]
    fn cpu(&self) -> Cpu {
        self.array.cpu()
    }

    #[inline]
    fn set_cpu(&mut self, cpu: Cpu) {
        self.array.set_cpu(cpu);
    }
}
