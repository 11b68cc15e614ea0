//! The probability that the layouts' rates are built from.

use crate::simd::BLOCK_BYTES;
use libm::{expm1, log1p};

pub(super) const BLOCK_BITS: f64 = BLOCK_BYTES as f64 * 8.0;

/// The chance that any of `draws` hits a target, when each does with chance `share`.
pub(super) fn hit_by(draws: f64, share: f64) -> f64 {
    -expm1(draws * log1p(-share))
}

/// The mean of `span_rate` over the binomial spread of `keys` among `spans`. The textbook formula
/// is wrong for blocks, because some get more keys than others.
///
/// `span_rate` is given a load, and each of `misses` raised to it: the chances that all those keys
/// miss something, if one key does with those chances.
#[inline(always)]
pub(crate) fn mean_over_loads<const N: usize>(
    spans: f64,
    keys: f64,
    misses: [f64; N],
    span_rate: impl Fn(f64, [f64; N]) -> f64,
) -> f64 {
    /// A span is full long before this load, and the sum would be slow.
    const SATURATED: f64 = 4096.0;
    const NEGLIGIBLE: f64 = 1e-9;
    let raised = |load| misses.map(|miss| libm::pow(miss, load));
    if spans == 1.0 || keys / spans > SATURATED {
        return span_rate(keys / spans, raised(keys / spans));
    }
    // Weights are relative to the likeliest load, so none underflows. Each weight and each power
    // follows from the last, since a call to libm for each would be most of a small filter's cost.
    let likeliest = f64::from((keys / spans) as u32);
    let start = raised(likeliest);
    let (mut weights, mut sum) = (1.0, span_rate(likeliest, start));
    let (mut load, mut weight, mut powers) = (likeliest, 1.0, start);
    while load < keys && weight > sum * NEGLIGIBLE {
        weight *= (keys - load) / ((load + 1.0) * (spans - 1.0));
        (load, powers) = (load + 1.0, core::array::from_fn(|at| powers[at] * misses[at]));
        (weights, sum) = (weights + weight, sum + weight * span_rate(load, powers));
    }
    let inverses = misses.map(f64::recip);
    (load, weight, powers) = (likeliest, 1.0, start);
    while load > 0.0 && weight > NEGLIGIBLE {
        weight *= load * (spans - 1.0) / (keys - load + 1.0);
        (load, powers) = (load - 1.0, core::array::from_fn(|at| powers[at] * inverses[at]));
        (weights, sum) = (weights + weight, sum + weight * span_rate(load, powers));
    }
    sum / weights
}
