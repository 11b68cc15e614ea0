//! Whole-array operations: combining, and reading the fill.

use super::foreign::Foreign;
use super::format::Format;
use crate::array::bytes;
use crate::error::{Result, check_same};
use crate::memory::Memory;
use crate::simd::Cpu;
use core::ops::Deref;

impl<F: Format, M: Deref<Target = [u8]>, T: ?Sized> Foreign<F, M, T> {
    pub fn k(&self) -> u32 {
        self.shape.k()
    }

    pub fn count_ones(&self) -> u64 {
        bytes::count_ones(self.cpu(), &self.bits)
    }

    pub fn fill(&self) -> f64 {
        match self.bits.len() {
            0 => 1.0,
            bytes => self.count_ones() as f64 / (bytes as f64 * 8.0),
        }
    }

    pub fn current_rate(&self) -> f64 {
        F::rate_of(self.cpu(), &self.bits)
            .unwrap_or_else(|| libm::pow(self.fill(), self.k().into()))
    }

    pub fn estimated_keys(&self) -> f64 {
        match (self.bits.len() as f64 * 8.0, f64::from(self.k())) {
            (0.0, _) | (_, 0.0) => f64::INFINITY,
            (bits, k) => -libm::log1p(-self.fill()) * bits / k,
        }
    }
}

impl<F: Format, T: ?Sized> Foreign<F, Memory, T> {
    pub fn union_with(&mut self, other: &Foreign<F, &[u8], T>) -> Result<()> {
        self.bits.unshare()?;
        if self.bits.len() != other.bits.len()
            && let Some(done) =
                F::union_of_unequal(self.cpu(), &mut self.bits, other.bits, self.target)
        {
            return done;
        }
        self.combine(other, bytes::union)
    }

    pub fn intersect_with(&mut self, other: &Foreign<F, &[u8], T>) -> Result<()> {
        self.combine(other, bytes::intersect)
    }

    fn combine(
        &mut self,
        other: &Foreign<F, &[u8], T>,
        merge: fn(Cpu, &mut [u8], &[u8]),
    ) -> Result<()> {
        self.shape.check_same_bits(other.shape)?;
        check_same("bytes", self.bits.len(), other.bits.len())?;
        self.bits.unshare()?;
        merge(self.cpu(), &mut self.bits, other.bits);
        Ok(())
    }
}
