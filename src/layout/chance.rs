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
pub(crate) fn mean_over_loads(spans: f64, keys: f64, span_rate: impl Fn(f64) -> f64) -> f64 {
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
