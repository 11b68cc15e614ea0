//! The keys, the contenders and the clock that the benchmarks share.
#![allow(dead_code, reason = "each benchmark uses a part")]

pub mod arguments;
pub mod bare_read;
pub mod compare;
pub mod contenders;
pub mod keys;
pub mod remote;
pub mod timing;
pub mod workload;
