//! The hash of a number, which follows from its exact value alone.
//!
//! An integer from -2^63 to 2^64 - 1 is its own hash. Any other finite number is written in one way
//! only as ±m × 2^a × 5^b, with m divisible by neither 2 nor 5. Modulo 2^128, dividing by 5 is a
//! multiplication, so a float and a decimal reach the same m × 5^b with no loop over their digits.

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx512;
mod batch;
mod limbs;
mod scalar;

pub(super) use batch::{decimals, floats};
pub(super) use scalar::{big, decimal, float, integer};
