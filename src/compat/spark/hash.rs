//! Spark's variant of MurmurHash3.

use crate::compat::format::{Hashes, runs_on};
use crate::compat::murmur32::{finish, round, scramble};
use crate::compat::stride::Stride;
use crate::simd::Cpu;
use core::borrow::Borrow;

#[derive(Clone, Copy)]
pub struct Spark {
    pub(super) stride: Stride<HashPair, true>,
    pub(super) seed: u32,
}

/// A key's hash, and its hash again with the first as the seed.
#[derive(Clone, Copy, Default)]
pub struct HashPair([u32; 2]);

impl From<HashPair> for [u32; 2] {
    #[inline(always)]
    fn from(HashPair([first, step]): HashPair) -> Self {
        [first.wrapping_add(step), step]
    }
}

impl From<HashPair> for [u64; 2] {
    #[inline(always)]
    fn from(HashPair([first, step]): HashPair) -> Self {
        let (first, step) = (i64::from(first as i32), i64::from(step as i32));
        [(first * i64::from(i32::MAX) + step) as u64, step as u64]
    }
}

impl Spark {
    /// Unlike the standard hash, this gives each last byte a round of its own, sign-extended.
    #[inline(always)]
    fn hash_bytes(self, bytes: &[u8]) -> HashPair {
        let (words, rest) = bytes.as_chunks();
        let hash = |seed| {
            let words = words.iter().map(|&word| u32::from_le_bytes(word));
            let rest = rest.iter().map(|&byte| byte as i8 as u32);
            finish(words.chain(rest).map(scramble).fold(seed, round), bytes.len())
        };
        let first = hash(self.seed);
        HashPair([first, hash(first)])
    }

    /// [`hash_bytes`](Self::hash_bytes) of a long's eight little-endian bytes.
    #[inline(always)]
    fn hash_long(self, long: i64) -> HashPair {
        let halves = [scramble(long as u32), scramble((long >> 32) as u32)];
        let first = hash_scrambled(self.seed, halves);
        HashPair([first, hash_scrambled(first, halves)])
    }

    /// [`hash_long`](Self::hash_long) in columns. Loops that see only 32-bit numbers get twice the
    /// lanes, and short ones overlap better.
    #[inline(always)]
    fn hash_longs<'a, K>(
        self,
        keys: &'a [K],
        long: impl Fn(&'a K) -> i64,
        hashes: &mut [HashPair],
    ) {
        const RUN: usize = 128;
        let [mut lows, mut highs, mut firsts] = [[0; RUN]; 3];
        for (keys, hashes) in keys.chunks(RUN).zip(hashes.chunks_mut(RUN)) {
            for ((key, low), high) in keys.iter().zip(&mut lows).zip(&mut highs) {
                let long = long(key);
                (*low, *high) = (long as u32, (long >> 32) as u32);
            }
            let len = keys.len().min(RUN);
            for at in 0..len {
                (lows[at], highs[at]) = (scramble(lows[at]), scramble(highs[at]));
            }
            for at in 0..len {
                firsts[at] = hash_scrambled(self.seed, [lows[at], highs[at]]);
            }
            for at in 0..len {
                lows[at] = hash_scrambled(firsts[at], [lows[at], highs[at]]);
            }
            for ((hash, &first), &second) in hashes.iter_mut().zip(&firsts).zip(&lows) {
                *hash = HashPair([first, second]);
            }
        }
    }
}

#[inline(always)]
fn hash_scrambled(seed: u32, [low, high]: [u32; 2]) -> u32 {
    finish(round(round(seed, low), high), 8)
}

macro_rules! longs {
    ($($integer:ty),+) => {$(
        impl Hashes<$integer> for Spark {
            runs_on!(HashPair, |Self { stride, .. }| stride);

            #[inline(always)]
            fn hash(self, _: Cpu, value: &$integer) -> HashPair {
                self.hash_long((*value).into())
            }

            #[inline(always)]
            fn hash_all<'a, K, B: Borrow<$integer>>(
                self,
                _: Cpu,
                keys: &'a [K],
                value: impl Fn(&'a K) -> B,
                hashes: &mut [HashPair],
            ) {
                self.hash_longs(keys, |key| (*value(key).borrow()).into(), hashes);
            }
        }
    )+};
}
longs!(i8, i16, i32, i64);

impl Hashes<[u8]> for Spark {
    runs_on!(HashPair, |Self { stride, .. }| stride);

    #[inline]
    fn hash(self, _: Cpu, bytes: &[u8]) -> HashPair {
        self.hash_bytes(bytes)
    }
}
