//! One execution of a group of joins. The plan holds none of its state, so that it can run again.

mod key_set;
mod memory;
mod probe;
#[cfg(feature = "parquet")]
mod row_filter;
mod scan;
mod scope;
mod source;
mod state;

pub(super) use probe::Probes;
pub(super) use scope::Scope;
pub(super) use state::Run;
