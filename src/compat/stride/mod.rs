//! What Guava and Spark share: double hashing over big-endian 64-bit words, and its sizing.

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx2;

use super::modulus::Modulus;
use crate::error::{Error, Result};
use crate::simd::Cpu;
use crate::simd::scattered::{self, Scatter};
use crate::sizing::check_rate;
use alloc::{format, string::String};
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
use avx2::{Rounds, Sums};
use core::f64::consts::LN_2;
use core::marker::PhantomData;

/// A Java array's limit.
const MAX_WORDS: u32 = i32::MAX as u32;

pub(super) fn optimal_bits(capacity: usize, rate: f64) -> Result<u64> {
    Ok((-(capacity as f64) * libm::log(check_rate(rate)?) / (LN_2 * LN_2)) as u64)
}

pub(super) fn k_for_bits(capacity: usize, bits: u64) -> u32 {
    rounded_k(bits as f64 / capacity as f64 * LN_2)
}

pub(super) fn rounded_k(exact: f64) -> u32 {
    ((exact + 0.5) as u32).max(1)
}

pub(super) fn words_for(capacity: usize, bits: u64) -> Result<u32> {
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

/// A key's positions are the remainders of the sums `first + i * step`. Its hash `H` converts to
/// that pair: `[u32; 2]` for the older, 32-bit sequence, and `[u64; 2]` for the newer. A negative
/// 64-bit sum is complemented if `COMPLEMENTS`, as a 32-bit one is, or else only loses its sign bit.
#[derive(Clone, Copy)]
pub(super) struct Stride<H, const COMPLEMENTS: bool> {
    bits: Modulus,
    k: u32,
    is_wide: bool,
    hash: PhantomData<H>,
}

#[derive(Clone, Copy)]
struct Positions<H, Sum, const COMPLEMENTS: bool>(Stride<H, COMPLEMENTS>, PhantomData<Sum>);

/// The words stay as they are stored, so a word's lowest byte is its last.
const BIG_ENDIAN: u64 = 56;

macro_rules! scatter {
    ($sum:ty, $non_negative:expr) => {
        impl<H: Copy + Into<[$sum; 2]>, const COMPLEMENTS: bool> Scatter
            for Positions<H, $sum, COMPLEMENTS>
        {
            type Hash = H;
            type State = [$sum; 2];

            #[inline(always)]
            fn k(self) -> usize {
                self.0.k as usize
            }

            #[inline(always)]
            fn start(self, hash: H) -> Self::State {
                hash.into()
            }

            #[inline(always)]
            fn advance(self, [sum, step]: &mut Self::State) -> u64 {
                let sum = core::mem::replace(sum, sum.wrapping_add(*step));
                self.0.bits.reduce($non_negative(sum)) ^ BIG_ENDIAN
            }
        }
    };
}
scatter!(u32, |sum| u64::from(sum ^ (sum as i32 >> 31) as u32));
scatter!(u64, |sum| if COMPLEMENTS { sum ^ (sum as i64 >> 63) as u64 } else { sum << 1 >> 1 });

macro_rules! with_positions {
    ($stride:expr, |$positions:ident| $body:expr) => {
        if $stride.is_wide {
            let $positions = Positions::<H, u64, COMPLEMENTS>($stride, PhantomData);
            $body
        } else {
            let $positions = Positions::<H, u32, COMPLEMENTS>($stride, PhantomData);
            $body
        }
    };
}

impl<H: Copy + Into<[u32; 2]> + Into<[u64; 2]>, const COMPLEMENTS: bool> Stride<H, COMPLEMENTS> {
    pub fn new(words: u32, k: u32, is_wide: bool) -> Self {
        Self { bits: Modulus::new(u64::from(words) * 64), k, is_wide, hash: PhantomData }
    }

    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    fn on_avx2(self, cpu: Cpu, bits: &[u8], hashes: &[H]) -> Option<Rounds> {
        let wide = if COMPLEMENTS { Sums::Folded64 } else { Sums::Masked64 };
        let sums = if self.is_wide { wide } else { Sums::Folded32 };
        Rounds::new(cpu, sums, self.k, bits, hashes.len())
    }

    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    #[inline(always)]
    fn start(self, hash: H) -> [u64; 2] {
        if self.is_wide { hash.into() } else { Into::<[u32; 2]>::into(hash).map(u64::from) }
    }

    #[inline]
    pub fn probe_one(self, _: Cpu, bits: &[u8], hash: H) -> bool {
        with_positions!(self, |positions| positions.contains(bits, hash))
    }

    pub fn probe(self, cpu: Cpu, bits: &[u8], hashes: &[H], found: &mut [u64]) {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        if let Some(rounds) = self.on_avx2(cpu, bits, hashes) {
            return rounds.probe(bits, hashes, |hash| self.start(hash), found);
        }
        with_positions!(self, |positions| scattered::probe(cpu, positions, bits, hashes, found));
    }

    #[inline]
    pub fn insert_one(self, _: Cpu, bits: &mut [u8], hash: H) -> bool {
        with_positions!(self, |positions| positions.insert(bits, hash))
    }

    pub fn insert(self, cpu: Cpu, bits: &mut [u8], hashes: &[H], new: Option<&mut [u64]>) {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        if let (None, Some(rounds)) = (&new, self.on_avx2(cpu, bits, hashes)) {
            return rounds.insert(bits, hashes, |hash| self.start(hash));
        }
        with_positions!(self, |positions| scattered::insert(cpu, positions, bits, hashes, new));
    }
}
