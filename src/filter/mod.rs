//! The public filters. Each is a struct around a `core`, and the macros of [`methods`] and
//! [`calls`](crate::calls) write the calls that they share.
//!
//! Those calls are all `#[inline]`, so that each is compiled only for the types that a program uses.

mod algebra;
mod atomic;
mod builder;
mod collector;
#[cfg(feature = "std")]
mod file;
mod forgetting;
mod forgetting_calls;
mod growth;
mod in_place;
mod insert;
mod inserter;
mod inspect;
mod keys;
mod methods;
mod owned;
mod owned_methods;
#[cfg(feature = "rayon")]
mod parallel;
mod probe;
mod view;

pub use atomic::AtomicBloomFilter;
pub use builder::Builder;
pub use collector::{Collected, Collector};
#[cfg(feature = "std")]
pub use file::FilterFile;
pub use in_place::BloomInPlace;
pub use inserter::Inserter;
pub use owned::{
    AnyFilter, BloomFilter, ClassicFilter, CountingFilter, GrowingFilter, WindowFilter,
};
pub use view::{AnyView, AsView, BloomView};
