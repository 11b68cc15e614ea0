//! What a Python filter holds: one of bloomline's own, or one in another program's format.
//!
//! These calls may run without the GIL.

mod change;
mod foreign;
pub mod native;

pub use change::Change;

use crate::batch::Chunk;
use crate::error::OrRaise;
use arrow_buffer::BooleanBuffer;
use bloomline::Insert;
use bloomline::compat::AnyForeign;
use native::Native;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pub enum Held {
    Native(Native),
    Foreign(AnyForeign),
}

/// Evaluates `$body` with the core's filter, whichever it is.
macro_rules! with_core {
    ($held:expr, |$filter:ident| $body:expr) => {
        match $held {
            Held::Native(native) => {
                let $filter = &native.filter;
                $body
            }
            Held::Foreign($filter) => $body,
        }
    };
}
pub(crate) use with_core;

#[derive(Clone, Copy, PartialEq)]
pub enum Combine {
    Union,
    Intersection,
}

impl Held {
    #[inline(always)]
    pub fn native(&self) -> &Native {
        let Self::Native(native) = self else { unreachable!("only NativeFilter asks") };
        native
    }

    #[inline(always)]
    pub fn native_mut(&mut self) -> &mut Native {
        let Self::Native(native) = self else { unreachable!("only NativeFilter asks") };
        native
    }

    pub fn into_native(self) -> Native {
        let Self::Native(native) = self else { unreachable!("only NativeFilter asks") };
        native
    }

    /// Whether a key that goes in twice differs from one that goes in once.
    pub fn counts_repeats(&self) -> bool {
        matches!(self, Self::Native(native) if native.filter.counts_repeats())
    }

    /// Returns the rows that the change marks, if it marks any.
    pub fn change(&mut self, change: Change, chunk: &Chunk) -> PyResult<Option<BooleanBuffer>> {
        match (self, change) {
            (Self::Native(native), _) => native.change(change, chunk),
            (Self::Foreign(filter), Change::Add) => {
                foreign::insert(filter, chunk.column()).map(|()| None)
            }
            (Self::Foreign(filter), Change::AddNew) => {
                foreign::insert_new(filter, chunk.column()).map(Some)
            }
            (Self::Foreign(_), Change::Remove) => unreachable!("only CountingFilter removes"),
        }
    }

    pub fn contains(&self, chunk: &Chunk) -> PyResult<BooleanBuffer> {
        match self {
            Self::Native(native) => native.contains(chunk),
            Self::Foreign(filter) => foreign::contains(filter, chunk.column()),
        }
    }

    pub fn clear(&mut self) -> PyResult<()> {
        match self {
            Self::Native(native) => native.clear().or_raise()?,
            Self::Foreign(filter) => filter.clear(),
        }
        Ok(())
    }

    /// With no `other`, it is combined with itself.
    pub fn combine(&mut self, other: Option<&Self>, how: Combine) -> PyResult<()> {
        use {Combine::*, Held::*};
        let Some(other) = other else {
            // A union adds counts, and a filter that forgets refuses an intersection.
            let copy = self.counts_repeats().then(|| self.copy()).transpose()?;
            return copy.map_or(Ok(()), |copy| self.combine(Some(&copy), how));
        };
        match (self, other, how) {
            (Native(ours), Native(theirs), Union) => ours.union_with(theirs),
            (Native(ours), Native(theirs), Intersection) => ours.intersect_with(theirs),
            (Foreign(ours), Foreign(theirs), Union) => ours.union_with(theirs),
            (Foreign(ours), Foreign(theirs), Intersection) => ours.intersect_with(theirs),
            _ => return Err(PyValueError::new_err("the filters differ in format")),
        }
        .or_raise()
    }

    /// A new filter, with this one's metadata.
    pub fn combined(&self, other: &Self, how: Combine) -> PyResult<Self> {
        // A filter can be folded into a smaller one, but never unfolded.
        let size = |held: &Self| with_core!(held, |filter| filter.size_in_bytes());
        let starts_from_other = how == Combine::Union
            && size(other) < size(self)
            && self.is_like(other)
            && with_core!(other, |filter| filter.fill()) > 0.0;
        let (start, rest) = if starts_from_other { (other, self) } else { (self, other) };
        let mut result = start.copy()?;
        result.combine(Some(rest), how)?;
        if let (Self::Native(result), Self::Native(ours)) = (&mut result, self) {
            result.filter.set_metadata(ours.filter.metadata()).or_raise()?;
        }
        Ok(result)
    }

    /// Says whether both are fixed filters of one Python class.
    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            _ if self.counts_repeats() || other.counts_repeats() => false,
            (Self::Native(a), Self::Native(b)) => !a.filter.is_growing() && !b.filter.is_growing(),
            (Self::Foreign(a), Self::Foreign(b)) => a.format() == b.format(),
            _ => false,
        }
    }

    pub fn copy(&self) -> PyResult<Self> {
        match self {
            Self::Native(native) => native.try_clone().map(Self::Native),
            Self::Foreign(filter) => filter.try_clone().map(Self::Foreign),
        }
        .or_raise()
    }

    pub fn empty_like(&self) -> PyResult<Self> {
        match self {
            Self::Native(native) => native.filter.empty_like().map(Native::empty).map(Self::Native),
            Self::Foreign(filter) => filter.empty_like().map(Self::Foreign),
        }
        .or_raise()
    }

    pub fn equals(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Native(ours), Self::Native(theirs)) => ours.filter == theirs.filter,
            (Self::Foreign(ours), Self::Foreign(theirs)) => ours == theirs,
            _ => false,
        }
    }

    /// For `repr`.
    pub fn parameters(&self) -> String {
        match self {
            Self::Native(native) => native.parameters(),
            Self::Foreign(filter) => format!("k={} key_type='{}'", filter.k(), filter.key_type()),
        }
    }
}
