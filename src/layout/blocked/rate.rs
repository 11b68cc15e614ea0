//! The blocked layout's false-positive rate, predicted and measured.
//!
//! A *lane* is the 64 bits among which one pattern byte chooses.

use super::pattern::{pattern_count, span_bytes};
use crate::layout::chance::{BLOCK_BITS, hit_by, mean_over_loads};
use crate::simd::{BLOCK_BYTES, Cpu};

/// The expected rate of one segment.
pub(crate) fn rate(k: usize, blocks: u32, keys: f64) -> f64 {
    let spans = f64::from(blocks) * (BLOCK_BYTES / span_bytes(k)) as f64;
    mean_over_loads(spans, keys, |load| span_rate(k, load))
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

/// The logarithm of the chance that one key leaves a given bit clear.
pub(crate) fn log_clear_per_key(k: usize, blocks: u32) -> f64 {
    let patterns = pattern_count(k) as f64;
    let distinct_bits = k as f64 / patterns * 64.0 * hit_by(patterns, 1.0 / 64.0);
    libm::log1p(-distinct_bits / (f64::from(blocks) * BLOCK_BITS))
}

/// The rate that a run of whole blocks gives now. A segment's is the mean over its runs.
pub(crate) fn measured_rate(cpu: Cpu, k: usize, blocks: &[u8]) -> f64 {
    cpu.vectorize(
        #[inline(always)]
        || match k {
            4 => mean_span_rate::<4>(blocks),
            8 => mean_span_rate::<8>(blocks),
            _ => mean_span_rate::<16>(blocks),
        },
    )
}

/// The mean, over spans, of the chance that a random pattern finds all its bits set.
#[inline(always)]
fn mean_span_rate<const K: usize>(segment: &[u8]) -> f64 {
    let lanes = span_bytes(K) / 8;
    let mut sum = 0.0;
    for span in segment.chunks_exact(span_bytes(K)) {
        let words = span.as_chunks::<4>().0;
        let ones = |word: usize| u64::from(u32::from_ne_bytes(words[word]).count_ones());
        let ways =
            (0..lanes).map(|lane| ones(lane) + ones(lane + lanes)).product::<u64>() as i64 as f64;
        sum += if pattern_count(K) == 2 { ways * ways } else { ways };
    }
    sum / libm::pow(64.0, K as f64) / (segment.len() / span_bytes(K)) as f64
}
