//! The common keys, which are read without running Python code or raising.
#![allow(unsafe_code)]

use super::digits;
use bloomline::Row;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyList, PyString, PyTuple};
use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Plain<'a> {
    /// From -2^63 to 2^64 - 1. A negative one is the same key as its two's complement.
    Integer(u64),
    /// Never NaN, which may stand for a missing value.
    Float(f64),
    Bool(bool),
    Text(&'a [u8]),
    Bytes(&'a [u8]),
}

/// Evaluates `$body` with `$key` as one of the core's own keys, whose kind is then a constant.
macro_rules! with_plain {
    ($plain:expr, |$key:ident| $body:expr) => {{
        use $crate::key::plain::Plain;
        match $plain {
            Plain::Integer(ref $key) => $body,
            Plain::Float(ref $key) => $body,
            Plain::Bool(ref $key) => $body,
            Plain::Bytes($key) => $body,
            Plain::Text(text) => {
                let $key = &bloomline::Text(text);
                $body
            }
        }
    }};
}
pub(crate) use with_plain;

/// Reads an `int` of 64 bits, a `str`, `bytes`, a `float` or a `bool`, but not their subclasses.
#[inline(always)]
pub fn read<'a>(key: &'a Bound<PyAny>) -> Option<Plain<'a>> {
    if key.is_exact_instance_of::<PyInt>() {
        // SAFETY: the line above checks the type.
        digits::word(unsafe { key.cast_unchecked() }).map(Plain::Integer)
    } else if key.is_exact_instance_of::<PyString>() {
        let mut len = 0;
        // SAFETY: it is a live `str`, which owns its UTF-8 form. A failure's exception is cleared.
        unsafe {
            let start = ffi::PyUnicode_AsUTF8AndSize(key.as_ptr(), &mut len);
            if start.is_null() {
                ffi::PyErr_Clear();
                return None;
            }
            Some(Plain::Text(std::slice::from_raw_parts(start.cast(), len as usize)))
        }
    } else if key.is_exact_instance_of::<PyBytes>() {
        // SAFETY: the line above checks the type.
        Some(Plain::Bytes(unsafe { key.cast_unchecked::<PyBytes>() }.as_bytes()))
    } else if key.is_exact_instance_of::<PyFloat>() {
        // SAFETY: the line above checks the type.
        let float = unsafe { key.cast_unchecked::<PyFloat>() }.value();
        (!float.is_nan()).then_some(Plain::Float(float))
    } else if key.is_exact_instance_of::<PyBool>() {
        // SAFETY: the line above checks the type.
        Some(Plain::Bool(unsafe { key.cast_unchecked::<PyBool>() }.is_true()))
    } else {
        None
    }
}

/// Gives `work` these rows of a list, up to the first that is not plain.
#[inline(always)]
pub fn for_each_in(list: &Bound<PyList>, rows: Range<usize>, mut work: impl FnMut(Plain) + Send) {
    for row in rows.start..rows.end.min(list.len()) {
        // SAFETY: the row is in the list, which owns it. Only Python code could change that, and
        // `work`, being `Send`, runs none.
        let key =
            unsafe { Borrowed::from_ptr(list.py(), ffi::PyList_GET_ITEM(list.as_ptr(), row as _)) };
        // A `str` that has no UTF-8 form raises, which can run finalizers. The loop ends there.
        let _kept = key.is_exact_instance_of::<PyString>().then(|| key.to_owned());
        let Some(plain) = read(&key) else { return };
        work(plain);
    }
}

/// Gives `work` the parts of a short tuple of plain keys, with no allocation.
#[inline(always)]
pub fn with_tuple<R>(key: &Bound<PyAny>, work: impl FnOnce(&Row<Plain>) -> R) -> Option<R> {
    const MAX_PARTS: usize = 6;
    // SAFETY: its type is checked first.
    let tuple = key
        .is_exact_instance_of::<PyTuple>()
        .then(|| unsafe { key.cast_unchecked::<PyTuple>() })?;
    let mut parts = [Plain::Integer(0); MAX_PARTS];
    let parts = parts.get_mut(..tuple.len())?;
    for (part, item) in parts.iter_mut().zip(tuple.as_slice()) {
        *part = read(item)?;
    }
    Some(work(&Row(parts)))
}
