//! The classes that Python sees: the base class `Filter`, and its subclasses.

pub mod engine;
pub mod filter;
pub mod foreign;
pub mod lock;
pub mod native;
pub mod shortcut;
pub mod variants;
