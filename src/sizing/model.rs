//! The false-positive rate of each layout.
//!
//! The textbook formula is wrong for blocks, because some get more keys than others. This sums over
//! the binomial spread of keys among spans. A *lane* is the 64 bits among which one pattern byte
//! chooses.

use super::{Layout, Plan};
use crate::simd::BLOCK_BYTES;
use crate::simd::blocked::{pattern_count, span_bytes};
use libm::{expm1, log1p, pow};

const BLOCK_BITS: f64 = BLOCK_BYTES as f64 * 8.0;

/// The chance that an absent key has the same 64-bit hash as one of `keys`.
pub(crate) fn hash_floor(keys: u64) -> f64 {
    keys as f64 / u64::MAX as f64
}

pub(super) fn rate(plan: &Plan, keys: u64) -> f64 {
    let (k, blocks) = (usize::from(plan.segment_k), f64::from(plan.blocks));
    let segment = match plan.layout {
        Layout::Classic => classic(k, blocks * BLOCK_BITS, keys as f64),
        _ => blocked(k, blocks * (BLOCK_BYTES / span_bytes(k)) as f64, keys as f64),
    };
    (pow(segment, plan.segments.into()) + hash_floor(keys)).min(1.0)
}

/// The most keys that leave the rate at or under `rate`.
pub(crate) fn capacity(plan: &Plan, rate: f64) -> u64 {
    first_where(1, 1 << 62, |keys| plan.rate_at(keys) > rate) - 1
}

/// The number of keys that is expected to set this share of the bits.
pub(crate) fn keys_at_fill(plan: &Plan, fill: f64) -> f64 {
    let (k, bits) = (f64::from(plan.segment_k), f64::from(plan.blocks) * BLOCK_BITS);
    let log_clear_per_key = match plan.layout {
        Layout::Classic => k * log1p(-1.0 / bits),
        _ => {
            let patterns = pattern_count(plan.segment_k.into()) as f64;
            let distinct_bits = k / patterns * 64.0 * hit_by(patterns, 1.0 / 64.0);
            log1p(-distinct_bits / bits)
        }
    };
    log1p(-fill) / log_clear_per_key
}

/// The least value in `low..high` that passes `test`, or `high`. All greater values must pass too.
pub(super) fn first_where(mut low: u64, mut high: u64, test: impl Fn(u64) -> bool) -> u64 {
    while low < high {
        let middle = low + (high - low) / 2;
        if test(middle) { high = middle } else { low = middle + 1 }
    }
    low
}

/// The chance that any of `draws` hits a target, when each does with chance `share`.
fn hit_by(draws: f64, share: f64) -> f64 {
    -expm1(draws * log1p(-share))
}

/// The rate of one span that holds `load` keys.
fn span_rate(k: usize, load: f64) -> f64 {
    let draws = load * pattern_count(k) as f64;
    let one = hit_by(draws, 1.0 / 64.0);
    let lane = if k == 16 {
        // A probe's two bits in a lane coincide one time in 64.
        let both = 2.0 * one - hit_by(draws, 2.0 / 64.0);
        (one + 63.0 * both) / 64.0
    } else {
        one
    };
    let squared = lane * lane;
    let fourth = squared * squared;
    if k == 4 { fourth } else { fourth * fourth }
}

pub(crate) fn blocked_with(spans: f64, keys: f64, span_rate: impl Fn(f64) -> f64) -> f64 {
    /// A span is full long before this load, and the sum would be slow.
    const SATURATED: f64 = 4096.0;
    const NEGLIGIBLE: f64 = 1e-9;
    if spans == 1.0 || keys / spans > SATURATED {
        return span_rate(keys / spans);
    }
    // Weights are relative to the likeliest load, so none underflows. Each follows from the last.
    let likeliest = libm::floor(keys / spans);
    let (mut weights, mut sum) = (1.0, span_rate(likeliest));
    let (mut load, mut weight) = (likeliest, 1.0);
    while load < keys && weight > sum * NEGLIGIBLE {
        weight *= (keys - load) / ((load + 1.0) * (spans - 1.0));
        load += 1.0;
        (weights, sum) = (weights + weight, sum + weight * span_rate(load));
    }
    (load, weight) = (likeliest, 1.0);
    while load > 0.0 && weight > NEGLIGIBLE {
        weight *= load * (spans - 1.0) / (keys - load + 1.0);
        load -= 1.0;
        (weights, sum) = (weights + weight, sum + weight * span_rate(load));
    }
    sum / weights
}

fn blocked(k: usize, spans: f64, keys: f64) -> f64 {
    blocked_with(spans, keys, |load| span_rate(k, load))
}

/// An upper bound, which is tight but for tiny filters. There, a probe's positions often repeat.
fn classic(k: usize, bits: f64, keys: f64) -> f64 {
    let set = hit_by(keys * k as f64, 1.0 / bits);
    // `passing[d]`: the chance that the draws so far fell on `d` distinct bits, all of them set.
    let mut passing = [0.0; Plan::MAX_CLASSIC_K as usize + 1];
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
