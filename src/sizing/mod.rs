//! How large a filter is, and what rate that gives.

pub(crate) mod model;
mod plan;
mod request;

pub(crate) use plan::check_same;
pub use plan::{Layout, Plan};
pub(crate) use request::{Request, check_rate};
