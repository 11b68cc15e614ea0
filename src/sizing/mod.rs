//! How large a filter is, and what rate that gives.

pub(crate) mod load;
pub(crate) mod model;
mod plan;
mod request;
mod window;

pub use plan::{Layout, Plan};
pub(crate) use request::{Request, check_rate};
pub(crate) use window::Window;
