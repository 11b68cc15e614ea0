//! A plan's false-positive rate, from its layout's formulas.

use super::plan::{Layout, Plan};
use crate::layout::{blocked, classic};
use libm::{log1p, pow};

/// The chance that an absent key has the same 64-bit hash as one of `keys`.
pub(crate) fn hash_floor(keys: u64) -> f64 {
    keys as f64 / u64::MAX as f64
}

pub(crate) fn rate(plan: &Plan, keys: u64) -> f64 {
    let (k, blocks) = (usize::from(plan.segment_k), plan.blocks);
    let segment = match plan.layout {
        Layout::Classic => classic::rate(k, blocks, keys as f64),
        _ => blocked::rate(k, blocks, keys as f64),
    };
    ((1..plan.segments).fold(segment, |all, _| all * segment) + hash_floor(keys)).min(1.0)
}

/// The rate that each segment must have, for the whole to have `rate`.
pub(super) fn segment_rate(rate: f64, segments: u8) -> f64 {
    if segments == 1 { rate } else { pow(rate, 1.0 / f64::from(segments)) }
}

/// About how many blocks a plan needs in each segment, for its capacity and its rate.
pub(super) fn guess_blocks(plan: &Plan) -> f64 {
    let (k, rate) = (plan.segment_k.into(), segment_rate(plan.rate, plan.segments));
    let keys_per_block = match plan.layout {
        Layout::Classic => classic::keys_per_block(k, rate),
        _ => blocked::keys_per_block(k, rate),
    };
    plan.capacity as f64 / keys_per_block
}

/// The most keys that leave the rate at or under `rate`.
pub(crate) fn capacity(plan: &Plan, rate: f64) -> u64 {
    first_where(1, 1 << 62, |keys| self::rate(plan, keys) > rate) - 1
}

/// The number of keys that is expected to set this share of the bits.
pub(crate) fn keys_at_fill(plan: &Plan, fill: f64) -> f64 {
    let log_clear_per_key = match plan.layout {
        Layout::Classic => classic::log_clear_per_key(plan.segment_k.into(), plan.blocks),
        _ => blocked::log_clear_per_key(plan.segment_k.into(), plan.blocks),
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

/// [`first_where`] that starts at `guess`, and takes two tests if that is right or one too low.
pub(super) fn first_near(
    guess: u64,
    mut low: u64,
    mut high: u64,
    test: impl Fn(u64) -> bool,
) -> u64 {
    let (mut at, mut stride) = (guess.clamp(low, high - 1), 1);
    while (low..high).contains(&at) {
        if test(at) {
            (high, at) = (at, at.saturating_sub(stride));
        } else {
            (low, at) = (at + 1, at + stride);
        }
        stride *= 2;
    }
    first_where(low, high, test)
}
