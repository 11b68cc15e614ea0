//! What both benchmarks use.

use twox_hash::XxHash64;

pub const BATCH_ROWS: usize = 8192;
pub const RATE: f64 = 0.01;

/// A number that looks random, and is the same in every run.
pub fn scramble(number: u64) -> u64 {
    XxHash64::oneshot(1, &number.to_le_bytes())
}

/// The hash that `Sbbf::check_hashes` expects.
#[inline]
pub fn sbbf_hash(bytes: &[u8]) -> u64 {
    XxHash64::oneshot(0, bytes)
}
