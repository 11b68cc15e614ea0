//! What Guava and Spark share: double hashing over big-endian 64-bit words, and its sizing.

use super::foreign::Kernel;
use super::modulus::Modulus;
use crate::error::{Error, Result};
use crate::simd::Cpu;
use crate::simd::scattered::{self, Scatter};
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
use crate::simd::stride_avx2::{Rounds, Sums};
use crate::sizing::check_rate;
use alloc::{format, string::String};
use core::f64::consts::LN_2;
use core::marker::PhantomData;

/// A Java array's limit.
const MAX_WORDS: u32 = i32::MAX as u32;

pub(super) fn optimal_bits(capacity: u64, rate: f64) -> Result<u64> {
    Ok((-(capacity as f64) * libm::log(check_rate(rate)?) / (LN_2 * LN_2)) as u64)
}

pub(super) fn k_for_bits(capacity: u64, bits: u64) -> u32 {
    rounded_k(bits as f64 / capacity as f64 * LN_2)
}

pub(super) fn rounded_k(exact: f64) -> u32 {
    ((exact + 0.5) as u32).max(1)
}

pub(super) fn words_for(capacity: u64, bits: u64) -> Result<u32> {
    match u32::try_from(bits.div_ceil(64)) {
        Ok(words @ 1..=MAX_WORDS) => Ok(words),
        _ => Err(Error::parameter(format_args!(
            "the filter for a capacity of {capacity} would have {bits} bits, but must have 1 to {}",
            u64::from(MAX_WORDS) * 64
        ))),
    }
}

pub(super) fn check_words(words: u32) -> Result<(), String> {
    match words {
        1..=MAX_WORDS => Ok(()),
        _ => Err(format!("the word count is {words}, but must be 1 to {MAX_WORDS}")),
    }
}

/// The sums `first + i * step`, whose remainders are a key's positions.
pub trait Sequence: Copy + Send + Sync {
    type Hash: Copy + Default + Send + Sync;
    /// Whether a negative 64-bit sum is complemented, as a 32-bit one is, or only loses its sign bit.
    const FOLDS: bool;

    /// The first sum and the step of the older, 32-bit sequence.
    fn narrow(hash: Self::Hash) -> [u32; 2];
    fn wide(hash: Self::Hash) -> [u64; 2];
}

#[derive(Clone, Copy)]
pub struct Stride<S> {
    bits: Modulus,
    k: u32,
    is_wide: bool,
    #[cfg_attr(not(feature = "spark"), allow(dead_code, reason = "only Spark has a seed in it"))]
    pub(super) sequence: S,
}

impl<S> Stride<S> {
    pub(super) fn new(words: u32, k: u32, is_wide: bool, sequence: S) -> Self {
        Self { bits: Modulus::new(u64::from(words) * 64), k, is_wide, sequence }
    }
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
impl<S: Sequence> Stride<S> {
    fn on_avx2(self, cpu: Cpu, bits: &[u8], hashes: &[S::Hash]) -> Option<Rounds> {
        let wide = if S::FOLDS { Sums::Folded64 } else { Sums::Masked64 };
        let sums = if self.is_wide { wide } else { Sums::Folded32 };
        Rounds::new(cpu, sums, self.k, bits, hashes.len())
    }

    #[inline(always)]
    fn start(self, hash: S::Hash) -> [u64; 2] {
        if self.is_wide { S::wide(hash) } else { S::narrow(hash).map(u64::from) }
    }
}

#[derive(Clone, Copy)]
struct Positions<S, Sum>(Stride<S>, PhantomData<Sum>);

/// The words stay as they are stored, so a word's lowest byte is its last.
const BIG_ENDIAN: u64 = 56;

macro_rules! scatter {
    ($sum:ty, $start:ident, $non_negative:expr) => {
        impl<S: Sequence> Scatter for Positions<S, $sum> {
            type Hash = S::Hash;
            type State = [$sum; 2];

            #[inline(always)]
            fn k(self) -> usize {
                self.0.k as usize
            }

            #[inline(always)]
            fn start(self, hash: S::Hash) -> Self::State {
                S::$start(hash)
            }

            #[inline(always)]
            fn advance(self, [sum, step]: &mut Self::State) -> u64 {
                let sum = core::mem::replace(sum, sum.wrapping_add(*step));
                self.0.bits.reduce($non_negative(sum)) ^ BIG_ENDIAN
            }
        }
    };
}
scatter!(u32, narrow, |sum| u64::from(sum ^ (sum as i32 >> 31) as u32));
scatter!(u64, wide, |sum| if S::FOLDS { sum ^ (sum as i64 >> 63) as u64 } else { sum << 1 >> 1 });

macro_rules! with_positions {
    ($stride:expr, |$positions:ident| $body:expr) => {
        if $stride.is_wide {
            let $positions = Positions::<_, u64>($stride, PhantomData);
            $body
        } else {
            let $positions = Positions::<_, u32>($stride, PhantomData);
            $body
        }
    };
}

impl<S: Sequence> Kernel for Stride<S> {
    type Hash = S::Hash;

    #[inline]
    fn probe_one(self, _: Cpu, bits: &[u8], hash: &S::Hash) -> bool {
        with_positions!(self, |positions| positions.contains(bits, *hash))
    }

    fn probe(self, cpu: Cpu, bits: &[u8], hashes: &[S::Hash], found: &mut [u64]) {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        if let Some(rounds) = self.on_avx2(cpu, bits, hashes) {
            return rounds.probe(bits, hashes, |hash| self.start(hash), found);
        }
        with_positions!(self, |positions| scattered::probe(cpu, positions, bits, hashes, found));
    }

    #[inline]
    fn insert_one(self, _: Cpu, bits: &mut [u8], hash: &S::Hash) -> bool {
        with_positions!(self, |positions| positions.insert(bits, *hash))
    }

    fn insert(self, cpu: Cpu, bits: &mut [u8], hashes: &[S::Hash], new: Option<&mut [u64]>) {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        if let (None, Some(rounds)) = (&new, self.on_avx2(cpu, bits, hashes)) {
            return rounds.insert(bits, hashes, |hash| self.start(hash));
        }
        with_positions!(self, |positions| scattered::insert(cpu, positions, bits, hashes, new));
    }
}
