//! What a native filter can say about itself.

use super::kind::Kind;
use super::traits::Native;
use super::{AnyFilter, Filter};
use crate::array::Array;
use crate::error::{Error, Result};
use crate::key::TextRule;
use crate::memory::Memory;
use crate::sizing::{Layout, Plan};
use core::fmt;

impl<C: Native> Filter<C> {
    /// The distinct keys that it is sized for. A growing filter counts its stages so far.
    pub fn capacity(&self) -> u64 {
        self.plans().fold(0, |sum, plan| sum.saturating_add(plan.capacity))
    }

    /// The false-positive rate that it is sized for.
    pub fn rate(&self) -> f64 {
        self.core.growth().map_or(self.core.stages()[0].plan.rate, |growth| growth.rate)
    }

    /// Where a key's bits lie.
    pub fn layout(&self) -> Layout {
        self.core.layout()
    }

    /// Says whether it adds stages as keys come.
    pub fn is_growing(&self) -> bool {
        self.core.growth().is_some()
    }

    /// What it does to text before hashing.
    pub fn text_rule(&self) -> TextRule {
        self.core.hasher()
    }

    /// The parameters of each stage. Only a growing filter has more than one.
    pub fn plans(&self) -> impl ExactSizeIterator<Item = Plan> {
        self.core.stages().iter().map(|stage| stage.plan)
    }

    /// The share of its bits that are set. This reads the whole filter.
    pub fn fill(&self) -> f64 {
        self.core.stages().iter().map(Array::ones).sum::<u64>() as f64
            / (self.size_in_bytes() as f64 * 8.0)
    }

    /// The number of distinct keys that its bits suggest: infinite once all are set. This reads the
    /// whole filter.
    ///
    /// ```
    /// let mut filter = bloomline::BloomFilter::new(10_000, 0.01)?;
    /// filter.extend(0..20_000);
    /// assert!((19_500.0..20_500.0).contains(&filter.estimated_keys()));
    /// assert!(filter.current_rate() > 0.1);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn estimated_keys(&self) -> f64 {
        self.core.stages().iter().map(Array::estimated_keys).sum()
    }

    /// The false-positive rate that its bits give now. This reads the whole filter.
    pub fn current_rate(&self) -> f64 {
        self.core
            .stages()
            .iter()
            .map(Array::current_rate)
            .fold(0.0, |any, rate| any + rate - any * rate)
    }

    /// The caller's bytes that are stored with it.
    pub fn metadata(&self) -> &[u8] {
        self.core.metadata()
    }

    /// Replaces the caller's bytes that are stored with it.
    ///
    /// # Errors
    /// If there are more than 65,535.
    pub fn set_metadata(&mut self, metadata: &[u8]) -> Result<()> {
        if metadata.len() > u16::MAX.into() {
            return Err(Error::parameter(format_args!(
                "metadata takes {} bytes, but may take 0 to 65535",
                metadata.len()
            )));
        }
        *self.core.parts_mut().metadata = metadata.to_vec();
        Ok(())
    }
}

impl<C: Native<Memory = Memory>> Filter<C> {
    /// Converts it without copying.
    pub fn into_any(self) -> AnyFilter {
        Filter { core: Native::from_stored(self.core.into_stored()) }
    }
}

/// Filters are equal when they would be stored as the same bytes.
impl<C: Native, O: Native> PartialEq<Filter<O>> for Filter<C> {
    fn eq(&self, other: &Filter<O>) -> bool {
        let (ours, theirs) = (&self.core, &other.core);
        (ours.hasher(), ours.growth(), ours.metadata())
            == (theirs.hasher(), theirs.growth(), theirs.metadata())
            && ours.stages() == theirs.stages()
    }
}

impl<C: Native> Eq for Filter<C> {}

impl<C: Native> fmt::Debug for Filter<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(C::Kind::NAME)
            .field("layout", &self.layout())
            .field("capacity", &self.capacity())
            .field("rate", &self.rate())
            .field("bytes", &self.size_in_bytes())
            .finish_non_exhaustive()
    }
}
