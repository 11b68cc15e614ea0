//! How full a filter is, from the share of its bits that are set. This is the one rule for "overfull".

use super::plan::Plan;
use super::{model, window};
use alloc::vec::Vec;

/// The estimate of the keys is off by less than this root, which widens as the last bits are set.
fn margin(plan: &Plan, keys: f64) -> f64 {
    3.0 * libm::sqrt(keys / (1.0 - plan.rate).max(0.01))
}

/// The estimate, kept finite by taking one bit for clear.
fn keys(plan: &Plan, fill: f64) -> f64 {
    model::keys_at_fill(plan, fill.min(1.0 - 1.0 / (plan.size_in_bytes() as f64 * 8.0)))
}

/// The fewest keys that could have set these bits.
fn least_keys(plan: &Plan, fill: f64) -> u64 {
    let keys = keys(plan, fill);
    (keys - margin(plan, keys)) as u64
}

pub(crate) fn least_rate(plan: &Plan, fill: f64) -> f64 {
    model::rate(plan, least_keys(plan, fill))
}

/// [`exceeds`] for a window's generations.
pub(crate) fn window_exceeds(generations: impl Iterator<Item = (Plan, f64)>, rate: f64) -> bool {
    let generations: Vec<_> = generations.collect();
    let loads = generations.iter().map(|(plan, fill)| (1, least_keys(plan, *fill)));
    window::rate(&generations[0].0, loads) > rate
}

/// Says whether the stages' keys surely take them past `rate`. Where 64-bit hashes have forced the
/// stages to rates that sum to more than `target`, the limit rises with them.
pub(crate) fn exceeds(stages: impl Iterator<Item = (Plan, f64)>, target: f64, rate: f64) -> bool {
    let (mut least, mut planned) = (0.0, 0.0);
    for (plan, fill) in stages {
        (least, planned) = (least + least_rate(&plan, fill), planned + plan.rate);
    }
    least > rate * (planned / target).max(1.0)
}

/// About how many more keys come before one stage [`exceeds`] its rate.
pub(crate) fn room(plan: &Plan, fill: f64) -> usize {
    let capacity = model::capacity(plan, plan.rate) as f64;
    (capacity + margin(plan, capacity) - keys(plan, fill)) as usize
}
