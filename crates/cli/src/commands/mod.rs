//! The subcommands.

mod build;
mod change;
mod foreign;
mod insert;
mod inspect;
mod lazy;
mod query;

pub use build::build;
pub use change::{add, merge, shrink};
pub use inspect::{info, plan, verify};
pub use query::query;
