//! What a Python filter holds: one of bloomline's own, or one in another program's format.
//!
//! These calls may run without the GIL.

mod foreign;
pub mod native;

use crate::batch::Chunk;
use crate::error::OrRaise;
use arrow_buffer::BooleanBuffer;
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

    pub fn insert(&mut self, chunk: &Chunk) -> PyResult<()> {
        match self {
            Self::Native(native) => native.insert(chunk),
            Self::Foreign(filter) => foreign::insert(filter, chunk.column()),
        }
    }

    pub fn insert_new(&mut self, chunk: &Chunk) -> PyResult<BooleanBuffer> {
        match self {
            Self::Native(native) => native.insert_new(chunk),
            Self::Foreign(filter) => foreign::insert_new(filter, chunk.column()),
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

    pub fn combine(&mut self, other: &Self, how: Combine) -> PyResult<()> {
        use {Combine::*, Held::*};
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
        result.combine(rest, how)?;
        if let (Self::Native(result), Self::Native(ours)) = (&mut result, self) {
            result.filter.set_metadata(ours.filter.metadata()).or_raise()?;
        }
        Ok(result)
    }

    /// Says whether both are fixed filters of one Python class.
    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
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
