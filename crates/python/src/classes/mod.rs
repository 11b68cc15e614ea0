//! The classes that Python sees: the base class `Filter`, and its subclasses.

pub mod bloom;
pub mod engine;
pub mod filter;
pub mod foreign;
pub mod shortcut;
