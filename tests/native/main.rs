//! Tests of bloomline's own filters, through the public API. One binary, to keep builds short.

mod algebra;
mod atomic;
mod backends;
mod calls;
mod collector;
mod counting;
mod damage;
#[cfg(feature = "derive")]
mod derive;
mod digests;
mod editing;
mod files;
mod forgetting;
mod growing;
mod key_types;
mod keyed;
mod keys;
mod lines;
mod parallel;
mod rates;
mod reference;
mod sequences;
mod sizing;
mod storage;
mod vectors;
mod version1;
mod window;

use bloomline::{AnyFilter, Layout, Result};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::fmt::Debug;

const LAYOUTS: [Layout; 3] = [Layout::Blocked, Layout::Compact, Layout::Classic];

/// Each kernel: every blocked k, two and three segments, and the classic layout.
const SHAPES: [(Layout, f64); 6] = [
    (Layout::Blocked, 0.1),
    (Layout::Blocked, 0.01),
    (Layout::Blocked, 1e-5),
    (Layout::Compact, 0.01),
    (Layout::Compact, 1e-6),
    (Layout::Classic, 0.01),
];

fn random_keys(seed: u64, count: usize) -> Vec<u64> {
    SmallRng::seed_from_u64(seed).random_iter().take(count).collect()
}

fn empty((layout, rate): (Layout, f64), capacity: usize) -> AnyFilter {
    AnyFilter::builder().layout(layout).rate(rate).capacity(capacity).build().unwrap()
}

fn holding(shape: (Layout, f64), capacity: usize, keys: &[u64]) -> AnyFilter {
    let mut filter = empty(shape, capacity);
    filter.insert_batch(keys);
    filter
}

fn hits<K: bloomline::Key>(filter: &impl bloomline::AsView, keys: &[K]) -> usize {
    filter.as_view().contains_batch_into(keys, &mut vec![0; keys.len().div_ceil(64)])
}

fn bits(bitmap: &[u64], len: usize) -> Vec<bool> {
    (0..len).map(|bit| bitmap[bit / 64] >> (bit % 64) & 1 == 1).collect()
}

#[track_caller]
fn assert_fails<T: Debug>(result: Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} does not say {words:?}");
}

/// Gives edited stored bytes a valid header checksum. The header is 64 bytes long.
fn reseal_header(bytes: &mut [u8]) {
    let checksum = twox_hash::XxHash3_64::oneshot(&bytes[..56]);
    bytes[56..64].copy_from_slice(&checksum.to_le_bytes());
}
