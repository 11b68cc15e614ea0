//! From a column to its kinds, and to its rows' hashes.

mod bytes;
mod column;
mod dictionary;
mod flat;
mod mark;
mod row;
mod runs;
mod source;

pub use column::check_key_type;
pub(crate) use column::{Form, KeyColumn};
pub(crate) use mark::Mark;
pub(crate) use runs::Keys;
pub(crate) use source::{RUN, Rows};
