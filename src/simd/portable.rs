//! The back end for any CPU.

use super::isa::{GROUP, Isa, Lanes, Task};
use core::array::from_fn;

#[derive(Clone, Copy)]
struct Portable;

/// Out of line, as the other back ends are, so that its stack frame is not theirs too.
#[inline(never)]
pub(super) fn run<T: Task>(task: T) -> T::Output {
    task.run(Portable)
}

/// Scalar lanes: neither SSE2 nor NEON multiplies 64-bit lanes.
impl Lanes for [u64; GROUP] {
    #[inline(always)]
    fn splat(self, value: u64) -> Self {
        [value; GROUP]
    }
    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        from_fn(|i| self[i] ^ other[i])
    }
    #[inline(always)]
    fn and(self, other: Self) -> Self {
        from_fn(|i| self[i] & other[i])
    }
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        from_fn(|i| self[i].add(other[i]))
    }
    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        from_fn(|i| self[i] << bits)
    }
    #[inline(always)]
    fn shr(self, bits: u32) -> Self {
        from_fn(|i| self[i] >> bits)
    }
    #[inline(always)]
    fn mul(self, factor: u64) -> Self {
        from_fn(|i| self[i].mul(factor))
    }
    #[inline(always)]
    fn mul_low_half(self, factor: u32) -> Self {
        from_fn(|i| self[i].mul_low_half(factor))
    }
    #[inline(always)]
    fn scale(self, count: u32) -> Self {
        from_fn(|i| self[i].scale(count))
    }
}

impl Isa for Portable {
    type Lanes = [u64; GROUP];

    #[inline(always)]
    fn lanes(self, values: [u64; GROUP]) -> Self::Lanes {
        values
    }
}
