//! Combining and folding native filters.

use super::Filter;
use super::traits::{Native, StagesMut};
use crate::error::{Error, Result};
use crate::memory::Memory;
use crate::sizing::{check_rate, check_same};

pub(super) fn check_combinable(ours: &impl Native, theirs: &impl Native) -> Result<()> {
    let kind = |grows| if grows { "growing" } else { "fixed" };
    check_same("kind", kind(ours.growth().is_some()), kind(theirs.growth().is_some()))?;
    check_same("text rule", ours.hasher(), theirs.hasher())
}

impl<C: Native<Memory = Memory>> Filter<C> {
    /// Adds every key of `other`, which may be a view. This filter's metadata stays.
    ///
    /// If one fixed size is a multiple of the other, the result has the smaller size and that
    /// filter's capacity. A union of growing filters keeps apart the stages that are too full to
    /// merge, and raises [`rate`](Self::rate) by theirs.
    ///
    /// # Errors
    /// If the filters differ in kind, text rule, layout, k or seed, or in sizes that don't fold.
    /// This filter is then unchanged.
    ///
    /// ```
    /// use bloomline::BloomFilter;
    ///
    /// let (mut ours, mut theirs) = (BloomFilter::new(100, 0.01)?, BloomFilter::new(100, 0.01)?);
    /// theirs.insert("bob");
    /// ours.union_with(&theirs)?;
    /// assert!(ours.contains("bob"));
    ///
    /// let seeded = BloomFilter::builder().capacity(100).seed(7).build()?;
    /// assert_eq!(ours.union_with(&seeded).unwrap_err().to_string(), "the filters differ in seed: 0 and 7");
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn union_with<O: Native>(&mut self, other: &Filter<O>) -> Result<()> {
        check_combinable(&self.core, &other.core)?;
        match self.core.parts_mut().stages {
            StagesMut::Fixed(stage) => stage.union_at_smaller_size(&other.core.stages()[0]),
            StagesMut::Growing(stages, growth) => growth.union_with(stages, other.core.stages()),
        }
    }

    /// Keeps the bits that `other` has too, and so every key that both hold.
    ///
    /// # Errors
    /// If the filters differ in text rule, layout, k, seed or size, or either is growing.
    pub fn intersect_with<O: Native>(&mut self, other: &Filter<O>) -> Result<()> {
        check_combinable(&self.core, &other.core)?;
        match self.core.parts_mut().stages {
            StagesMut::Fixed(stage) => stage.intersect_with(&other.core.stages()[0]),
            StagesMut::Growing(..) => Err(Error::mismatch(
                "growing filters cannot be intersected: each may hold a key in a different stage",
            )),
        }
    }

    /// Shrinks the filter as far as leaves its current rate at or under `rate`, and loses no key.
    /// Says whether it shrank, in which case its capacity and rate follow.
    ///
    /// # Errors
    /// If `rate` is not between 0 and 1, the filter is growing, or the smaller copy cannot be
    /// allocated.
    ///
    /// ```
    /// let mut filter = bloomline::BloomFilter::new(1_000_000, 0.01)?;
    /// filter.extend(0..1000);
    /// assert!(filter.fold_to_rate(0.01)?);
    /// assert!(filter.size_in_bytes() < 2600 && filter.contains(&999));
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn fold_to_rate(&mut self, rate: f64) -> Result<bool> {
        let StagesMut::Fixed(stage) = self.core.parts_mut().stages else {
            return Err(Error::mismatch(
                "a growing filter cannot be folded: all its stages but the last are full",
            ));
        };
        Ok(stage.folded_to_rate(check_rate(rate)?)?.map(|folded| *stage = folded).is_some())
    }
}
