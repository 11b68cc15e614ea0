//! Whole-array operations: combining, folding, and reading the fill.

use super::foreign::{Foreign, Format, KeyType};
use crate::array::Blocks;
use crate::array::bytes::fold_into;
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::memory::Memory;
use crate::sizing::check_same;

/// Parquet's block, the only one that folds.
pub(super) const BLOCK_BYTES: usize = 32;

impl<F: Format, M: Blocks, T: KeyType<F> + ?Sized> Filter<Foreign<F, M, T>> {
    /// The bits that each key sets.
    pub fn k(&self) -> u32 {
        self.shape().k()
    }

    /// The number of bits that are set. This reads the whole filter.
    pub fn count_ones(&self) -> u64 {
        let (words, rest) = self.bitset().as_chunks();
        let rest: u32 = rest.iter().map(|byte| byte.count_ones()).sum();
        let ones = |&word| u64::from(u64::from_ne_bytes(word).count_ones());
        let whole: u64 = self.core.cpu.vectorize(
            #[inline(always)]
            || words.iter().map(ones).sum(),
        );
        whole + u64::from(rest)
    }

    /// The share of its bits that are set, or 1 if it has none. This reads the whole filter.
    pub fn fill(&self) -> f64 {
        match self.size_in_bytes() {
            0 => 1.0,
            bytes => self.count_ones() as f64 / (bytes as f64 * 8.0),
        }
    }

    /// The false-positive rate that its bits give now, which Guava and Spark call `expectedFpp`.
    /// This reads the whole filter.
    pub fn current_rate(&self) -> f64 {
        F::rate_of(self.core.cpu, self.bitset())
            .unwrap_or_else(|| libm::pow(self.fill(), self.k().into()))
    }

    /// The number of distinct keys that its bits suggest: infinite if it matches every key.
    /// Rounded, it is Guava's `approximateElementCount`. This reads the whole filter.
    pub fn estimated_keys(&self) -> f64 {
        match (self.size_in_bytes() as f64 * 8.0, f64::from(self.k())) {
            (0.0, _) | (_, 0.0) => f64::INFINITY,
            (bits, k) => -libm::log1p(-self.fill()) * bits / k,
        }
    }

    /// A copy with a shape whose size divides ours.
    pub(super) fn folded(&self, shape: F) -> Result<Filter<Foreign<F, Memory, T>>> {
        let mut bits = Memory::zeroed(shape.size_in_bytes())?;
        fold_into::<BLOCK_BYTES>(self.core.cpu, &mut bits, self.bitset());
        Ok(Foreign::filter(shape, bits, self.core.cpu))
    }
}

impl<F: Format, T: KeyType<F> + ?Sized> Filter<Foreign<F, Memory, T>> {
    /// Adds every key of `other`, which may be a view. One Parquet filter may be a whole number of
    /// times the size of the other, and the result then has the smaller size.
    ///
    /// # Errors
    /// If the filters differ in size or in how they hash. This filter is then unchanged.
    pub fn union_with<N: Blocks>(&mut self, other: &Filter<Foreign<F, N, T>>) -> Result<()> {
        let (ours, theirs) = (self.size_in_bytes(), other.size_in_bytes());
        if !F::FOLDS {
            return self.combine(other, |ours, theirs| ours | theirs);
        }
        if !ours.max(theirs).is_multiple_of(ours.min(theirs)) {
            return Err(Error::mismatch(format_args!(
                "the filters differ in size: {ours} and {theirs} bytes, and neither is a multiple \
                 of the other"
            )));
        }
        if theirs < ours {
            *self = self.folded(other.shape())?;
        }
        fold_into::<BLOCK_BYTES>(self.core.cpu, &mut self.core.bits, other.bitset());
        Ok(())
    }

    /// Keeps the bits that `other` has too, and so every key that both hold.
    ///
    /// # Errors
    /// If the filters differ in size or in how they hash. This filter is then unchanged.
    pub fn intersect_with<N: Blocks>(&mut self, other: &Filter<Foreign<F, N, T>>) -> Result<()> {
        self.combine(other, |ours, theirs| ours & theirs)
    }

    fn combine<N: Blocks>(
        &mut self,
        other: &Filter<Foreign<F, N, T>>,
        merge: impl Fn(u8, u8) -> u8,
    ) -> Result<()> {
        self.shape().check_same_bits(other.shape())?;
        check_same("bytes", self.size_in_bytes(), other.size_in_bytes())?;
        for (ours, &theirs) in self.core.bits.iter_mut().zip(other.bitset()) {
            *ours = merge(*ours, theirs);
        }
        Ok(())
    }
}
