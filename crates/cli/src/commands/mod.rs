//! The subcommands.

mod build;
mod change;
mod dedup;
mod foreign;
mod insert;
mod inspect;
mod lazy;
mod query;

pub use build::build;
pub use change::{add, merge, shrink};
pub use dedup::dedup;
pub use inspect::{info, plan, verify};
pub use query::query;
