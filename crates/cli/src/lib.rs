//! The parts of the `bloomline` command, as a library so that the fuzzer can reach its readers.
//! It has no stable API.
#![allow(missing_docs)]

pub mod args;
pub mod commands;
mod destination;
mod fullness;
pub mod input;
pub mod keys;
mod ranges;
pub mod report;
