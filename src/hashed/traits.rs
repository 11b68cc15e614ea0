//! What generic code needs of a filter.

use crate::error::Result;
use crate::key::{KeyHash, KeyRules, Kinds};
use core::ops::{Deref, DerefMut};

/// A filter that can be probed, or a pointer to one. [`KeyBatch`](crate::KeyBatch) hashes keys for it.
///
/// ```
/// use bloomline::{BloomFilter, BloomView, KeyBatch, Probe};
///
/// fn knows_alice(filter: &impl Probe) -> bloomline::Result<bool> {
///     let mut batch = KeyBatch::default();
///     batch.push_probe(filter.key_rules(), "alice")?;
///     Ok(batch.contains(filter, &mut [0]) == 1)
/// }
///
/// let mut filter = BloomFilter::new(10, 0.01)?;
/// filter.insert("alice");
/// assert!(knows_alice(&filter)? && knows_alice(&BloomView::from_bytes(&filter.to_bytes())?)?);
/// # Ok::<(), bloomline::Error>(())
/// ```
pub trait Probe {
    /// How keys must be hashed for this filter.
    fn key_rules(&self) -> KeyRules;

    /// Probes every hash into a [bitmap](crate::bitmap), and returns the number of hits.
    ///
    /// # Panics
    /// If `found` has fewer than `hashes.len().div_ceil(64)` words.
    fn contains_hashes(&self, hashes: &[KeyHash], found: &mut [u64]) -> usize;
}

/// A filter or a [`Collector`](crate::Collector) that takes keys, or a pointer to one.
///
/// ```
/// use bloomline::{BloomFilter, Insert, KeyBatch, Kinds};
///
/// fn add_alice(filter: &mut impl Insert) -> bloomline::Result<()> {
///     let mut batch = KeyBatch::default();
///     batch.push_insert(filter.key_rules(), "alice")?;
///     batch.insert_into(filter)
/// }
///
/// let mut filter = BloomFilter::new(10, 0.01)?;
/// add_alice(&mut filter)?;
/// assert!(filter.contains("alice") && filter.kinds() == Kinds::TEXT);
/// # Ok::<(), bloomline::Error>(())
/// ```
pub trait Insert {
    /// How keys must be hashed for this filter.
    fn key_rules(&self) -> KeyRules;

    /// Adds every hash, records that they came from keys of these `kinds`, and marks the new ones
    /// in a [bitmap](crate::bitmap) if one is given.
    ///
    /// # Errors
    /// If memory runs out, or the filter cannot grow. The hashes before that point are in it.
    ///
    /// # Panics
    /// If `new` has fewer than `hashes.len().div_ceil(64)` words.
    fn insert_hashes(
        &mut self,
        hashes: &[KeyHash],
        kinds: Kinds,
        new: Option<&mut [u64]>,
    ) -> Result<()>;

    /// [`insert_hashes`](Self::insert_hashes) on rayon's current pool, where the filter can use it.
    fn par_insert_hashes(&mut self, hashes: &[KeyHash], kinds: Kinds) -> Result<()> {
        self.insert_hashes(hashes, kinds, None)
    }

    /// Says whether inserting a key again changes the filter, as it does a window or a counting
    /// filter. Such a filter must be given each row's hash exactly once, and in order.
    fn counts_repeats(&self) -> bool {
        false
    }
}

/// A filter that can remove keys, or a pointer to one.
///
/// ```
/// use bloomline::{CountingFilter, KeyBatch, Remove};
///
/// fn drop_alice(filter: &mut impl Remove) -> bloomline::Result<bool> {
///     let mut batch = KeyBatch::default();
///     batch.push_remove(filter.key_rules(), "alice")?;
///     Ok(batch.remove_from(filter, &mut [0])? == 1)
/// }
///
/// let mut filter = CountingFilter::new(10, 0.01)?;
/// filter.insert("alice");
/// assert!(drop_alice(&mut filter)? && !drop_alice(&mut filter)?);
/// # Ok::<(), bloomline::Error>(())
/// ```
pub trait Remove: Insert {
    /// Undoes one insert of each hash in turn, marks those that were found in a
    /// [bitmap](crate::bitmap), and returns how many. Removing a false positive can lose other keys.
    ///
    /// # Errors
    /// If the filter does not count its keys, or memory runs out. Nothing has then changed.
    ///
    /// # Panics
    /// If `removed` has fewer than `hashes.len().div_ceil(64)` words.
    fn remove_hashes(&mut self, hashes: &[KeyHash], removed: &mut [u64]) -> Result<usize>;
}

impl<P: DerefMut<Target: Remove>> Remove for P {
    fn remove_hashes(&mut self, hashes: &[KeyHash], removed: &mut [u64]) -> Result<usize> {
        (**self).remove_hashes(hashes, removed)
    }
}

impl<P: Deref<Target: Probe>> Probe for P {
    fn key_rules(&self) -> KeyRules {
        (**self).key_rules()
    }

    fn contains_hashes(&self, hashes: &[KeyHash], found: &mut [u64]) -> usize {
        (**self).contains_hashes(hashes, found)
    }
}

impl<P: DerefMut<Target: Insert>> Insert for P {
    fn key_rules(&self) -> KeyRules {
        (**self).key_rules()
    }

    fn insert_hashes(
        &mut self,
        hashes: &[KeyHash],
        kinds: Kinds,
        new: Option<&mut [u64]>,
    ) -> Result<()> {
        (**self).insert_hashes(hashes, kinds, new)
    }

    fn par_insert_hashes(&mut self, hashes: &[KeyHash], kinds: Kinds) -> Result<()> {
        (**self).par_insert_hashes(hashes, kinds)
    }

    fn counts_repeats(&self) -> bool {
        (**self).counts_repeats()
    }
}
