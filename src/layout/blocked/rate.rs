//! The blocked layout's false-positive rate, predicted and measured.
//!
//! A *lane* is the 64 bits among which one pattern byte chooses.

use super::pattern::{pattern_count, span_bytes};
use crate::layout::chance::{BLOCK_BITS, hit_by, mean_over_loads};
use crate::simd::{BLOCK_BYTES, Cpu};

/// The chance that one draw misses a given bit of its lane, and two given bits.
const MISS_ONE: f64 = 63.0 / 64.0;
const MISS_TWO: f64 = 62.0 / 64.0;

/// The expected rate of one segment.
pub(crate) fn rate(k: usize, blocks: u32, keys: f64) -> f64 {
    let spans = f64::from(blocks) * (BLOCK_BYTES / span_bytes(k)) as f64;
    let fourth = |lane: f64| (lane * lane) * (lane * lane);
    let eighth = |lane| fourth(lane) * fourth(lane);
    match k {
        4 => mean_over_loads(spans, keys, [MISS_ONE], |_, [clear]| fourth(1.0 - clear)),
        8 => mean_over_loads(spans, keys, [MISS_ONE], |_, [clear]| eighth(1.0 - clear)),
        // A probe's two bits in a lane coincide one time in 64.
        _ => mean_over_loads(
            spans,
            keys,
            [MISS_ONE * MISS_ONE, MISS_TWO * MISS_TWO],
            |_, [clear, both_clear]| {
                let (one, both) = (1.0 - clear, 1.0 - 2.0 * clear + both_clear);
                eighth((one + 63.0 * both) / 64.0)
            },
        ),
    }
}

/// About how many keys a block takes at this rate, for a search to start from.
pub(crate) fn keys_per_block(k: usize, rate: f64) -> f64 {
    let set = (0..k.ilog2()).fold(rate, |root, _| libm::sqrt(root));
    let patterns = pattern_count(k) as f64;
    let even_load = libm::log(1.0 - set) * -63.5 / patterns;
    // The second-order cost of uneven loads.
    let unevenness = patterns * (k as f64 * (1.0 - set) - 1.0) / (128.0 * set);
    even_load / (1.0 + unevenness) * (BLOCK_BYTES / span_bytes(k)) as f64
}

/// The logarithm of the chance that one key leaves a given bit clear.
pub(crate) fn log_clear_per_key(k: usize, blocks: u32) -> f64 {
    let patterns = pattern_count(k) as f64;
    let distinct_bits = k as f64 / patterns * 64.0 * hit_by(patterns, 1.0 / 64.0);
    libm::log1p(-distinct_bits / (f64::from(blocks) * BLOCK_BITS))
}

/// The rate that a run of whole blocks gives now. A segment's is the mean over its runs.
pub(crate) fn measured_rate(cpu: Cpu, k: usize, blocks: &[u8]) -> f64 {
    measured_rate_of_every(cpu, k, blocks, 1)
}

/// [`measured_rate`] of the first block, and of every `step`th after it.
pub(crate) fn measured_rate_of_every(cpu: Cpu, k: usize, blocks: &[u8], step: usize) -> f64 {
    cpu.vectorize(
        #[inline(always)]
        || match k {
            4 => mean_span_rate::<4>(blocks, step),
            8 => mean_span_rate::<8>(blocks, step),
            _ => mean_span_rate::<16>(blocks, step),
        },
    )
}

/// The mean, over spans, of the chance that a random pattern finds all its bits set.
#[inline(always)]
fn mean_span_rate<const K: usize>(segment: &[u8], step: usize) -> f64 {
    let lanes = span_bytes(K) / 8;
    let (blocks, mut sum) = (segment.as_chunks::<BLOCK_BYTES>().0.iter().step_by(step), 0.0);
    let spans = blocks.len() * (BLOCK_BYTES / span_bytes(K));
    for span in blocks.flat_map(|block| block.chunks_exact(span_bytes(K))) {
        let words = span.as_chunks::<4>().0;
        let ones = |word: usize| u64::from(u32::from_ne_bytes(words[word]).count_ones());
        let ways =
            (0..lanes).map(|lane| ones(lane) + ones(lane + lanes)).product::<u64>() as i64 as f64;
        sum += if pattern_count(K) == 2 { ways * ways } else { ways };
    }
    sum / libm::pow(64.0, K as f64) / spans as f64
}
