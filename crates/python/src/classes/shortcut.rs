//! `BloomFilter`'s `add` and `in` for plain keys, as bare C functions.
//!
//! PyO3's argument parsing and thread bookkeeping cost more than the filter does. Whatever these
//! functions cannot finish at once goes to the base class, which is right without them.
#![allow(unsafe_code)]

use super::filter::Filter;
use super::variants::BloomFilter;
use crate::key::plain::{self, with_plain};
use bloomline::Key;
use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::types::PyBool;
use std::ffi::{CStr, c_int};
use std::sync::OnceLock;

/// The base class's methods.
static ADD: OnceLock<Py<PyAny>> = OnceLock::new();
static CONTAINS: OnceLock<Py<PyAny>> = OnceLock::new();

pub fn install(py: Python) -> PyResult<()> {
    let (base, class) = (py.get_type::<Filter>(), py.get_type::<BloomFilter>());
    let replace = |name: &'static CStr, function, general: &OnceLock<Py<PyAny>>| {
        let inherited = base.getattr(name)?;
        let docs = format!(
            "{}($self, key, /)\n--\n\n{}",
            name.to_string_lossy(),
            inherited.getattr("__doc__")?
        );
        general.get_or_init(|| inherited.unbind());
        let definition = Box::leak(Box::new(ffi::PyMethodDef {
            ml_name: name.as_ptr(),
            ml_meth: ffi::PyMethodDefPointer { PyCFunction: function },
            ml_flags: ffi::METH_O,
            ml_doc: std::ffi::CString::new(docs)?.into_raw(),
        }));
        // SAFETY: the definition lives for ever, and the call returns a new reference or raises.
        let method = unsafe {
            Bound::from_owned_ptr_or_err(
                py,
                ffi::PyDescr_NewMethod(class.as_type_ptr(), definition),
            )
        };
        class.setattr(name, method?)
    };
    replace(c"add", add, &ADD)?;
    replace(c"__contains__", contains, &CONTAINS)?;
    // SAFETY: a heap type owns its table of sequence slots, and we hold the GIL.
    unsafe { (*(*class.as_type_ptr()).tp_as_sequence).sq_contains = Some(contains_slot) };
    Ok(())
}

/// Adds or probes the key if it is plain, or a short tuple of plain keys, and the filter is free.
///
/// # Safety
/// The GIL is held, `filter` is a live `BloomFilter`, and `key` is a live object. CPython sees to
/// that for every function below.
#[inline(always)]
unsafe fn attempt<const ADDS: bool>(filter: *mut PyObject, key: *mut PyObject) -> Option<bool> {
    // SAFETY: the caller's promise.
    let (filter, key) = unsafe {
        let py = Python::assume_attached();
        (Borrowed::from_ptr(py, filter).cast_unchecked::<Filter>(), Borrowed::from_ptr(py, key))
    };
    match plain::read(&key) {
        Some(plain) => with_plain!(plain, |plain| call::<ADDS, _>(key.py(), filter.get(), plain)),
        None => attempt_tuple::<ADDS>(filter.get(), &key),
    }
}

#[inline(never)]
fn attempt_tuple<const ADDS: bool>(filter: &Filter, key: &Bound<PyAny>) -> Option<bool> {
    plain::with_tuple(key, |tuple| call::<ADDS, _>(key.py(), filter, tuple))?
}

#[inline(always)]
fn call<const ADDS: bool, K: Key + Sync + ?Sized>(
    py: Python,
    filter: &Filter,
    key: &K,
) -> Option<bool> {
    filter.engine.held.try_briefly(
        py,
        #[inline(always)]
        |held| match held.native_mut() {
            native if !ADDS => native.filter.try_contains(key).ok(),
            native if native.is_count_due() => None,
            native => native.insert_key(key).ok(),
        },
    )?
}

/// Returns a new reference to the answer, or else calls the base class's method.
///
/// # Safety
/// As [`attempt`].
#[inline(always)]
unsafe fn answer_or(
    answer: Option<bool>,
    general: &OnceLock<Py<PyAny>>,
    arguments: [*mut PyObject; 2],
) -> *mut PyObject {
    // SAFETY: the caller's promise, and the arguments are as many as is said.
    unsafe {
        if let Some(answer) = answer {
            return PyBool::new(Python::assume_attached(), answer).to_owned().into_ptr();
        }
        let general = general.get().expect("it is set before the shortcut is installed");
        ffi::PyObject_Vectorcall(general.as_ptr(), arguments.as_ptr(), 2, std::ptr::null_mut())
    }
}

unsafe extern "C" fn add(filter: *mut PyObject, key: *mut PyObject) -> *mut PyObject {
    // SAFETY: CPython calls a method with the GIL, on an instance of its class.
    unsafe { answer_or(attempt::<true>(filter, key), &ADD, [filter, key]) }
}

unsafe extern "C" fn contains(filter: *mut PyObject, key: *mut PyObject) -> *mut PyObject {
    // SAFETY: as in `add`.
    unsafe { answer_or(attempt::<false>(filter, key), &CONTAINS, [filter, key]) }
}

unsafe extern "C" fn contains_slot(filter: *mut PyObject, key: *mut PyObject) -> c_int {
    // SAFETY: as in `add`. The base class returns a new reference, or null if it raised.
    unsafe {
        if let Some(found) = attempt::<false>(filter, key) {
            return found.into();
        }
        let found = answer_or(None, &CONTAINS, [filter, key]);
        let found = Bound::from_owned_ptr_or_opt(Python::assume_attached(), found);
        found.map_or(-1, |found| (found.as_ptr() == ffi::Py_True()).into())
    }
}
