//! The textbook layout, with a key's bits anywhere in the filter.

use super::chance::{BLOCK_BITS, hit_by};
use crate::mixer;
use crate::simd::scattered::Scatter;
use crate::simd::{Lanes, scale_by_halves};

pub(crate) const MAX_K: u8 = 64;

/// Each position is drawn afresh: double hashing has a floor on its rate.
#[derive(Clone, Copy)]
pub(crate) struct Classic {
    pub salt: u64,
    pub blocks: u32,
    pub k: u8,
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

    /// For one key, a 128-bit product is the quicker.
    #[inline(always)]
    fn positions(self, hash: u64) -> impl Iterator<Item = u64> {
        let mut state = self.start(hash);
        (0..self.k).map(move |_| {
            let word = state;
            state = mixer::next(word);
            position(word.scale(self.blocks), word)
        })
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
