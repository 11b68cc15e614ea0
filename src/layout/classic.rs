//! The textbook layout, with a key's bits anywhere in the filter.
#![allow(unsafe_code)]

use super::chance::{BLOCK_BITS, hit_by};
use crate::simd::scattered::{self, Scatter};
use crate::simd::{Cpu, GROUP, LAST_CACHE_BYTES, Lanes, opaque, scale_by_halves};
use crate::{bitmap, mixer};

pub(crate) const MAX_K: u8 = 64;

/// Below this many keys, single calls beat setting up the batch loop's rounds.
const MIN_BATCH: usize = 24;

/// Each position is drawn afresh: double hashing has a floor on its rate.
#[derive(Clone, Copy)]
pub(crate) struct Classic {
    pub salt: u64,
    pub blocks: u32,
    pub k: u8,
}

impl Classic {
    #[inline(always)]
    fn words(self) -> usize {
        (self.blocks.max(1) as usize).saturating_mul(8)
    }

    /// Draws one bit: the index of the little-endian `u64` that holds it, and its place, modulo 64.
    #[inline(always)]
    fn step(self, word: &mut u64) -> (usize, u32) {
        let (block, within) = (word.scale(self.blocks), mixer::xorshift(*word));
        *word = mixer::next(*word);
        // Opaque, or it is turned into a byte offset, in two more steps.
        (opaque(block * 8 + (within >> 6 & 7)) as usize, within as u32)
    }

    #[inline(always)]
    pub fn probe_one(self, bytes: &[u8], hash: u64) -> bool {
        let (words, mut word) = (&bytes.as_chunks().0[..self.words()], self.start(hash));
        let mut test = || {
            let (index, bit) = self.step(&mut word);
            // SAFETY: `scale` is below `blocks`.
            u64::from_le_bytes(*unsafe { words.get_unchecked(index) }).wrapping_shr(bit)
        };
        // Each bit of an absent key is a coin toss. In cache, reading on costs less than guessing.
        let in_cache = bytes.len() < LAST_CACHE_BYTES;
        if in_cache && self.k <= 8 {
            return (0..self.k).fold(1, |found, _| found & test()) != 0;
        }
        let blind = self.k.min(if in_cache { 4 } else { 2 });
        (0..blind).fold(1, |found, _| found & test()) != 0
            && (blind..self.k).all(|_| test() & 1 != 0)
    }

    #[inline(always)]
    pub fn insert_one(self, bytes: &mut [u8], hash: u64) -> bool {
        let words = &mut bytes.as_chunks_mut().0[..self.words()];
        let (mut word, mut added) = (self.start(hash), 0);
        for _ in 0..self.k {
            let (index, bit) = self.step(&mut word);
            // SAFETY: `scale` is below `blocks`.
            let stored = unsafe { words.get_unchecked_mut(index) };
            let old = u64::from_le_bytes(*stored);
            let new = old | 1u64.wrapping_shl(bit);
            *stored = new.to_le_bytes();
            // Opaque, or it is worked out from the mask, with a second shift.
            added |= old ^ opaque(new);
        }
        added != 0
    }

    pub fn probe(self, cpu: Cpu, bytes: &[u8], hashes: &[u64], found: &mut [u64]) {
        match hashes.len() {
            MIN_BATCH.. => scattered::probe(cpu, self, bytes, hashes, found),
            _ => bitmap::collect(hashes, found, |&hash| self.probe_one(bytes, hash)),
        }
    }

    pub fn insert(self, cpu: Cpu, bytes: &mut [u8], hashes: &[u64], new: Option<&mut [u64]>) {
        // Out of cache on Zen 3, the rounds overlap more misses than single calls do.
        let is_early = !cpu.has_avx512() && new.is_none() && bytes.len() >= LAST_CACHE_BYTES / 4;
        match (hashes.len() >= if is_early { GROUP } else { MIN_BATCH }, new) {
            (true, new) => scattered::insert(cpu, self, bytes, hashes, new),
            (_, Some(new)) => bitmap::collect(hashes, new, |&hash| self.insert_one(bytes, hash)),
            (_, None) => hashes.iter().for_each(|&hash| _ = self.insert_one(bytes, hash)),
        }
    }

    /// Sets the bit of each drawn word. All lie in `range`, which begins at byte `start`.
    #[cfg(feature = "rayon")]
    pub fn insert_drawn(self, range: &mut [u8], start: usize, words: &[u64]) {
        const AHEAD: usize = 64;
        let position = |word: u64| position(word.scale(self.blocks), word) - start as u64 * 8;
        for (index, &word) in words.iter().enumerate() {
            if let Some(&later) = words.get(index + AHEAD) {
                crate::simd::prefetch(range.as_ptr().wrapping_add((position(later) / 8) as usize));
            }
            scattered::set(range, position(word));
        }
    }
}

impl Scatter for Classic {
    type Hash = u64;
    type State = u64;

    #[inline(always)]
    fn k(self) -> usize {
        self.k.into()
    }

    #[inline(always)]
    fn start(self, hash: u64) -> u64 {
        mixer::mix(hash, self.salt)
    }

    #[inline(always)]
    fn advance(self, state: &mut u64) -> u64 {
        let word = core::mem::replace(state, mixer::next(*state));
        position(scale_by_halves(word, self.blocks), word)
    }
}

/// A block, then a bit in it: as even as one draw from all bits, and it lets the filter fold.
#[inline(always)]
fn position(block: u64, word: u64) -> u64 {
    (block << 9) | (mixer::xorshift(word) & 511)
}

/// An upper bound, which is tight but for tiny filters. There, a probe's positions often repeat.
pub(crate) fn rate(k: usize, blocks: u32, keys: f64) -> f64 {
    let bits = f64::from(blocks) * BLOCK_BITS;
    let set = hit_by(keys * k as f64, 1.0 / bits);
    // `passing[d]`: the chance that the draws so far fell on `d` distinct bits, all of them set.
    let mut passing = [0.0; MAX_K as usize + 1];
    passing[1] = set;
    for drawn in 2..=k {
        for distinct in (1..=drawn).rev() {
            let repeat = passing[distinct] * distinct as f64 / bits;
            let fresh = passing[distinct - 1] * (1.0 - (distinct - 1) as f64 / bits);
            passing[distinct] = repeat + fresh * set;
        }
    }
    passing.iter().sum()
}

/// The logarithm of the chance that one key leaves a given bit clear.
pub(crate) fn log_clear_per_key(k: usize, blocks: u32) -> f64 {
    k as f64 * libm::log1p(-1.0 / (f64::from(blocks) * BLOCK_BITS))
}

/// About how many keys a block's worth of bits takes at this rate, for a search to start from.
pub(crate) fn keys_per_block(k: usize, rate: f64) -> f64 {
    -BLOCK_BITS * libm::log1p(-libm::pow(rate, 1.0 / k as f64)) / k as f64
}
