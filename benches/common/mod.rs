//! The keys, the contenders and the clock that the benchmarks share.
#![allow(dead_code, reason = "each benchmark uses a part")]

pub mod contenders;
pub mod timing;
pub mod workload;
