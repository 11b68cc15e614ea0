//! Measures the window and the counting filter, and prints CSV. scripts/bench/record-forgetting runs it.
//!
//! `turnover` gives their rates as keys come and go. `speed native=PROGRAM` times them beside the peers
//! in a copy of this program that was built for this CPU, and `keys=` lists the sizes.

#[allow(dead_code, reason = "the other benchmarks use the rest")]
#[path = "../common"]
mod common {
    pub mod arguments;
    pub mod remote;
    pub mod timing;
}
mod contenders;
mod speed;
mod turnover;

use std::ops::Range;

/// A distinct, well-spread key for each index.
fn key(index: u64) -> u64 {
    let step = |value: u64| (value ^ value >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    step(step(index))
}

fn keys(indices: Range<u64>) -> Vec<u64> {
    Vec::from_iter(indices.map(key))
}

/// No key from this index on is ever inserted.
const ABSENT: u64 = 1 << 48;

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("turnover") => turnover::record(),
        Some("speed") => speed::record(),
        Some("peers") => speed::serve_peers(),
        _ => panic!("give turnover or speed"),
    }
}
