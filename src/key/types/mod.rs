//! The types that are keys.

mod id;
mod number;
#[cfg(feature = "std")]
mod path;
mod sequence;
mod simple;
mod text;
mod time;
mod tuple;
mod wrapper;

pub use id::UuidBytes;
pub use number::{BigDecimal, Decimal};
pub use text::Text;
pub use time::{TimeSpan, Timestamp};
pub use tuple::Row;
pub use wrapper::StdHash;
