//! The calls that every filter has, written once.
//!
//! Each macro writes a group of methods into a filter's own `impl` block, so that its page lists
//! them, and no others. A method only forwards: to a function here, or to the filter's `core` field.
//!
//! | macro | what `core` must have |
//! |---|---|
//! | `probe_calls` | `contains`, `contains_batch`, `preparer`, `probe` |
//! | `insert_calls` | `insert`, `insert_batch`, `clear` |
//! | `backend_calls` | `size_in_bytes`, `cpu`, `set_cpu` |
//! | `write_calls` | `stored_len`, `store` |

pub(crate) mod answers;
mod methods;
pub(crate) mod runs;

pub(crate) use methods::{backend_calls, insert_calls, probe_calls, write_calls};
