//! How large a filter is, and what rate that gives.

pub(crate) mod load;
pub(crate) mod model;
mod plan;
mod request;

pub use plan::{Layout, Plan};
pub(crate) use request::{Request, check_rate};
