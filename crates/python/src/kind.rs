//! What the base class needs of a filter.

use crate::native::Native;
use arrow_array::Array;
use arrow_buffer::BooleanBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::any::Any;
use std::ops::{Deref, DerefMut};
use std::path::Path;

/// These calls may run without the GIL. A null row's answer is a clear bit.
pub trait Kind: Any + Send + Sync {
    fn insert(&mut self, column: &dyn Array) -> PyResult<()>;
    fn insert_new(&mut self, column: &dyn Array) -> PyResult<BooleanBuffer>;
    fn contains(&self, column: &dyn Array) -> PyResult<BooleanBuffer>;
    fn clear(&mut self);
    fn combine(&mut self, other: &dyn Kind, how: Combine) -> PyResult<()>;
    fn copy(&self) -> Held;
    /// For `repr`.
    fn parameters(&self) -> String;

    // `forward_to_core!` writes the rest.
    fn equals(&self, other: &dyn Kind) -> bool;
    fn size_in_bytes(&self) -> usize;
    fn fill(&self) -> f64;
    fn estimated_keys(&self) -> f64;
    fn current_rate(&self) -> f64;
    fn backend(&self) -> bloomline::Backend;
    fn stored_len(&self) -> usize;
    fn write_to(&self, bytes: &mut [u8]) -> bloomline::Result<()>;
    fn save(&self, path: &Path) -> bloomline::Result<()>;
}

/// Writes the calls that a [`Kind`] passes straight to its `filter` field.
macro_rules! forward_to_core {
    () => {
        fn equals(&self, other: &dyn Kind) -> bool {
            other.like(self).is_ok_and(|other| self.filter == other.filter)
        }
        $crate::kind::forward_to_core! {
            size_in_bytes() -> usize,
            fill() -> f64,
            estimated_keys() -> f64,
            current_rate() -> f64,
            backend() -> bloomline::Backend,
            stored_len() -> usize,
            write_to(bytes: &mut [u8]) -> bloomline::Result<()>,
            save(path: &std::path::Path) -> bloomline::Result<()>
        }
    };
    ($($call:ident($($argument:ident: $type:ty)?) -> $result:ty),+) => {$(
        fn $call(&self $(, $argument: $type)?) -> $result {
            self.filter.$call($($argument)?)
        }
    )+};
}
pub(crate) use forward_to_core;

impl dyn Kind {
    /// This filter as the type of `_model`.
    pub fn like<K: Kind>(&self, _model: &K) -> PyResult<&K> {
        let unlike = || PyValueError::new_err("the filters differ in format or key type");
        (self as &dyn Any).downcast_ref().ok_or_else(unlike)
    }
}

#[derive(Clone, Copy)]
pub enum Combine {
    Union,
    Intersection,
}

/// A filter of any kind. The native one is kept apart, so that its single-key calls are direct.
pub enum Held {
    Native(Native),
    Compat(Box<dyn Kind>),
}

impl Deref for Held {
    type Target = dyn Kind;

    fn deref(&self) -> &dyn Kind {
        match self {
            Self::Native(native) => native,
            Self::Compat(compat) => &**compat,
        }
    }
}

impl DerefMut for Held {
    fn deref_mut(&mut self) -> &mut dyn Kind {
        match self {
            Self::Native(native) => native,
            Self::Compat(compat) => &mut **compat,
        }
    }
}
