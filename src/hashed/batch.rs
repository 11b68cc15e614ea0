//! Rows of hashed keys.

use super::traits::{Insert, Probe, Remove};
use crate::bitmap;
use crate::error::{Error, Result};
use crate::key::{Key, KeyHash, KeyRules, Kinds, Reading};
use alloc::{vec, vec::Vec};

/// Keys that were hashed one at a time, on their way to a filter at batch speed. They may differ in
/// kind. A row usually has one hash, but may have several or none.
///
/// ```
/// use bloomline::{BloomFilter, KeyBatch};
///
/// let mut filter = BloomFilter::new(100, 0.001)?;
/// filter.insert(&42);
///
/// let (mut batch, mut found) = (KeyBatch::default(), [0]);
/// batch.push_probe(filter.key_rules(), "alice")?;
/// batch.push_probe(filter.key_rules(), &42.0)?;
/// assert_eq!((batch.contains(&filter, &mut found), found), (1, [0b10]));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct KeyBatch {
    hashes: Vec<KeyHash>,
    /// Where each row's hashes end. It is left empty for as long as each row has one.
    ends: Vec<usize>,
    kinds: Kinds,
}

impl KeyBatch {
    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        if self.ends.is_empty() { self.hashes.len() } else { self.ends.len() }
    }

    /// Says whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Drops every row, and keeps the memory.
    pub fn clear(&mut self) {
        self.hashes.clear();
        self.ends.clear();
        self.kinds = Kinds::NONE;
    }

    /// Makes room for more rows.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn reserve(&mut self, rows: usize) -> Result<()> {
        let reserved = self.hashes.try_reserve(rows);
        reserved.map_err(|_| Error::out_of_memory((rows as u64).saturating_mul(8)))
    }

    /// Adds a row for a key that is to be inserted.
    ///
    /// # Errors
    /// If the filter's declared type does not take it. The batch is then unchanged.
    #[inline(always)]
    pub fn push_insert<K: Key + ?Sized>(&mut self, rules: KeyRules, key: &K) -> Result<()> {
        if let Some(hash) = self.quick_hash(rules, key) {
            self.add(hash, key.key_kinds());
            return Ok(());
        }
        self.push_row(|batch, _| {
            let reading = rules.reading(key.key_kinds())?;
            batch.add(reading.hash(key)?, reading.stored_kinds(key.key_kinds()));
            Ok(())
        })
    }

    /// Adds a row for a key that is to be removed.
    ///
    /// # Errors
    /// As [`KeyRules::removal_reading`] and [`Reading::hash`]. The batch is then unchanged.
    #[inline(always)]
    pub fn push_remove<K: Key + ?Sized>(&mut self, rules: KeyRules, key: &K) -> Result<()> {
        self.push_hashes([rules.removal_hash(key)?], Kinds::NONE);
        Ok(())
    }

    /// Adds a row for a key that is to be probed.
    ///
    /// # Errors
    /// As [`push_insert`](Self::push_insert).
    #[inline(always)]
    pub fn push_probe<K: Key + ?Sized>(&mut self, rules: KeyRules, key: &K) -> Result<()> {
        if let Some(hash) = self.quick_hash(rules, key) {
            self.hashes.push(hash);
            return Ok(());
        }
        self.push_row(|batch, start| {
            if let Some(hash) = rules.only_hash(key) {
                batch.hashes.push(KeyHash::from_raw(hash));
                return Ok(());
            }
            rules.readings(key.key_kinds())?.try_for_each(|reading| {
                reading.hash(key).map(|hash| batch.add_distinct(start, hash, Kinds::NONE))
            })
        })
    }

    /// The key's hash, if it has just one, nothing converts it, and so it is for every row so far.
    #[inline(always)]
    fn quick_hash<K: Key + ?Sized>(&self, rules: KeyRules, key: &K) -> Option<KeyHash> {
        if !self.ends.is_empty() {
            None
        } else if rules.is_plain(key.key_kinds()) {
            Some(key.key_hash_with(Reading::PLAIN))
        } else if rules.key_type().is_none() {
            rules.only_hash(key).map(KeyHash::from_raw)
        } else {
            None
        }
    }

    /// Adds a row with no key, which is never inserted and never found.
    pub fn push_absent(&mut self) {
        self.end_row(self.hashes.len());
    }

    /// Makes one row of the last two, which is found if either would be.
    ///
    /// # Panics
    /// If there are fewer than two.
    pub fn join_last_rows(&mut self) {
        self.list_ends(self.hashes.len());
        self.ends.swap_remove(self.ends.len() - 2);
    }

    /// Probes every row into a [bitmap](crate::bitmap), and returns the number of hits.
    ///
    /// # Panics
    /// If `found` has fewer than `len().div_ceil(64)` words.
    pub fn contains(&self, filter: &impl Probe, found: &mut [u64]) -> usize {
        let Ok::<_, core::convert::Infallible>(hits) = self.answer(found, |hits| {
            filter.contains_hashes(&self.hashes, hits);
            Ok(())
        });
        hits
    }

    /// Adds every row.
    ///
    /// # Errors
    /// As [`Insert::insert_hashes`].
    pub fn insert_into(&self, filter: &mut impl Insert) -> Result<()> {
        filter.insert_hashes(&self.hashes, self.kinds, None)
    }

    /// Adds every row, marks the new ones in a [bitmap](crate::bitmap), and returns how many.
    ///
    /// # Errors
    /// As [`Insert::insert_hashes`].
    pub fn insert_new_into(&self, filter: &mut impl Insert, new: &mut [u64]) -> Result<usize> {
        self.answer(new, |new| filter.insert_hashes(&self.hashes, self.kinds, Some(new)))
    }

    /// Removes every row, marks those that were found in a [bitmap](crate::bitmap), and returns how
    /// many. Removing a false positive can lose other keys.
    ///
    /// # Errors
    /// As [`Remove::remove_hashes`], or if a row has several hashes, as a probe's may.
    pub fn remove_from(&self, filter: &mut impl Remove, removed: &mut [u64]) -> Result<usize> {
        if self.ends.iter().zip([0].iter().chain(&self.ends)).any(|(end, start)| end - start > 1) {
            return Err(Error::key_type(
                "a row has several hashes, and only one was inserted: add it with push_remove",
            ));
        }
        self.answer(removed, |removed| filter.remove_hashes(&self.hashes, removed).map(drop))
    }

    /// The hashes of all the rows, to probe by other means.
    pub fn hashes(&self) -> &[KeyHash] {
        &self.hashes
    }

    /// The kinds that inserting these rows records.
    pub fn kinds(&self) -> Kinds {
        self.kinds
    }

    /// Turns a bitmap of the [`hashes`](Self::hashes) into one of the rows.
    pub fn spread(&self, hits: &[u64], found: &mut [u64]) {
        let found = bitmap::checked(found, self.len());
        if self.ends.is_empty() {
            return found.copy_from_slice(&hits[..found.len()]);
        }
        let mut start = 0;
        bitmap::collect(&self.ends, found, |&end| {
            let hashes = core::mem::replace(&mut start, end)..end;
            hashes.fold(false, |any, index| any | bitmap::get(hits, index))
        });
    }

    fn answer<E>(
        &self,
        rows: &mut [u64],
        for_hashes: impl FnOnce(&mut [u64]) -> Result<(), E>,
    ) -> Result<usize, E> {
        let rows = bitmap::checked(rows, self.len());
        if self.ends.is_empty() {
            for_hashes(rows)?;
        } else {
            let mut hits = vec![0; bitmap::words(self.hashes.len())];
            for_hashes(&mut hits)?;
            self.spread(&hits, rows);
        }
        Ok(bitmap::count(rows))
    }

    #[inline(always)]
    fn add(&mut self, hash: KeyHash, kinds: Kinds) {
        self.hashes.push(hash);
        self.kinds |= kinds;
    }

    /// Adds a hash to the row that starts at `start`, unless it has it.
    #[inline]
    pub(super) fn add_distinct(&mut self, start: usize, hash: KeyHash, kinds: Kinds) {
        if !self.hashes[start..].contains(&hash) {
            self.add(hash, kinds);
        }
    }

    /// Adds one row.
    #[inline(always)]
    pub(super) fn push_hashes<const N: usize>(&mut self, hashes: [u64; N], kinds: Kinds) {
        self.hashes.extend(hashes.map(KeyHash::from_raw));
        self.kinds |= kinds;
        self.end_row(self.hashes.len() - N);
    }

    /// Lets `fill` add the hashes of one row, which starts at the index that it is given.
    #[inline(never)]
    pub(super) fn push_row(
        &mut self,
        fill: impl FnOnce(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        let start = self.hashes.len();
        fill(self, start).inspect_err(|_| self.hashes.truncate(start))?;
        self.end_row(start);
        Ok(())
    }

    /// Lets `fill` write one hash for each of up to `rows` rows, and say how many it wrote.
    pub(super) fn push_rows(
        &mut self,
        rows: usize,
        kinds: Kinds,
        fill: impl FnOnce(&mut [u64]) -> usize,
    ) -> usize {
        let start = self.hashes.len();
        self.hashes.resize(start + rows, KeyHash::default());
        let filled = fill(bytemuck::cast_slice_mut(&mut self.hashes[start..]));
        self.hashes.truncate(start + filled);
        if !self.ends.is_empty() {
            self.ends.extend(start + 1..=start + filled);
        }
        self.kinds |= if filled > 0 { kinds } else { Kinds::NONE };
        filled
    }

    #[inline]
    fn end_row(&mut self, start: usize) {
        if !self.ends.is_empty() || self.hashes.len() != start + 1 {
            self.list_ends(start);
            self.ends.push(self.hashes.len());
        }
    }

    /// Lists the ends of the first `rows` rows, if they have one hash each.
    #[inline]
    fn list_ends(&mut self, rows: usize) {
        if self.ends.is_empty() {
            self.ends.extend(1..=rows);
        }
    }
}
