//! The C interface. cbindgen writes `include/bloomline.h` from the exported functions and their
//! comments, and `cbindgen.toml` holds the rules that the header opens with.
//!
//! Those rules are every function's safety contract. A pointer to one value arrives as an `Option`
//! of a reference, so only arrays and strings need `unsafe`, and `pointers` reads them all.
#![allow(unsafe_code)]

// What the exported functions share.
mod batch;
#[cfg(feature = "arrow")]
mod column;
mod pointers;
mod strings;

// The exported functions. The header lists them in this order.
mod status;

mod filter;

mod storage;

mod inspect;

mod single;

mod number_batches;

mod string_batches;

mod arrow;

mod forget;
