//! The common keys, which are read without running Python code or raising.
#![allow(unsafe_code)]

use bloomline::{Key, KeyHash, TextRule};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyString};

/// The hash of an `int` of 64 bits, a `str`, `bytes` or a `float`, but not of their subclasses.
#[inline(always)]
pub fn hash(key: &Bound<PyAny>, rule: TextRule) -> Option<KeyHash> {
    if key.is_exact_instance_of::<PyInt>() {
        // SAFETY: the line above checks the type.
        super::digits::hash(unsafe { key.cast_unchecked() })
    } else if key.is_exact_instance_of::<PyString>() {
        let mut len = 0;
        // SAFETY: it is a live `str`, which owns its UTF-8 form. A failure's exception is cleared.
        let utf8: &[u8] = unsafe {
            let start = ffi::PyUnicode_AsUTF8AndSize(key.as_ptr(), &mut len);
            if start.is_null() {
                ffi::PyErr_Clear();
                return None;
            }
            std::slice::from_raw_parts(start.cast(), len as usize)
        };
        Some(utf8.key_hash(rule))
    } else {
        hash_rarer(key, rule)
    }
}

#[inline(never)]
fn hash_rarer(key: &Bound<PyAny>, rule: TextRule) -> Option<KeyHash> {
    match key.cast_exact::<PyBytes>() {
        Ok(bytes) => Some(bytes.as_bytes().key_hash(rule)),
        Err(_) => key.cast_exact::<PyFloat>().ok().map(|float| KeyHash::of(&float.value())),
    }
}
