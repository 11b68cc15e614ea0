//! The native filters' `add`, `in` and `remove` for plain keys, as bare C functions.
//!
//! PyO3's argument parsing and thread bookkeeping cost more than the filter does. Whatever these
//! functions cannot finish at once goes to the general method, which is right without them.
#![allow(unsafe_code)]

use super::filter::Filter;
use super::variants::{BloomFilter, CountingFilter, WindowFilter};
use crate::batch::{INSERT, PROBE, REMOVE};
use crate::key::plain::{self, with_plain};
use bloomline::Key;
use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyType};
use std::ffi::{CStr, c_int};
use std::sync::OnceLock;

/// The general methods, by their use of a key.
static GENERAL: [OnceLock<Py<PyAny>>; 3] = [const { OnceLock::new() }; 3];

/// The interpreter calls a method fastest on its own class, so each class gets its own.
pub fn install(py: Python) -> PyResult<()> {
    let counting = py.get_type::<CountingFilter>();
    replace::<REMOVE>(&counting, c"remove")?;
    for class in [py.get_type::<BloomFilter>(), py.get_type::<WindowFilter>(), counting] {
        replace::<INSERT>(&class, c"add")?;
        replace::<PROBE>(&class, c"__contains__")?;
        // SAFETY: a heap type owns its table of sequence slots, and we hold the GIL.
        unsafe { (*(*class.as_type_ptr()).tp_as_sequence).sq_contains = Some(contains_slot) };
    }
    Ok(())
}

fn replace<const USE: u8>(class: &Bound<PyType>, name: &'static CStr) -> PyResult<()> {
    let general = class.getattr(name)?;
    let docs =
        format!("{}($self, key, /)\n--\n\n{}", name.to_string_lossy(), general.getattr("__doc__")?);
    GENERAL[usize::from(USE)].get_or_init(|| general.unbind());
    let definition = Box::leak(Box::new(ffi::PyMethodDef {
        ml_name: name.as_ptr(),
        ml_meth: ffi::PyMethodDefPointer { PyCFunction: method::<USE> },
        ml_flags: ffi::METH_O,
        ml_doc: std::ffi::CString::new(docs)?.into_raw(),
    }));
    // SAFETY: the definition lives for ever, and the call returns a new reference or raises.
    let method = unsafe {
        let method = ffi::PyDescr_NewMethod(class.as_type_ptr(), definition);
        Bound::from_owned_ptr_or_err(class.py(), method)
    };
    class.setattr(name, method?)
}

/// Uses the key if it is plain, or a short tuple of plain keys, and the filter is free.
///
/// # Safety
/// The GIL is held, `filter` is a live `NativeFilter`, and `key` is a live object. CPython sees to
/// that for every function below.
#[inline(always)]
unsafe fn attempt<const USE: u8>(filter: *mut PyObject, key: *mut PyObject) -> Option<bool> {
    // SAFETY: the caller's promise.
    let (filter, key) = unsafe {
        let py = Python::assume_attached();
        (Borrowed::from_ptr(py, filter).cast_unchecked::<Filter>(), Borrowed::from_ptr(py, key))
    };
    match plain::read(&key) {
        Some(plain) => with_plain!(plain, |plain| call::<USE, _>(key.py(), filter.get(), plain)),
        None => attempt_tuple::<USE>(filter.get(), &key),
    }
}

#[inline(never)]
fn attempt_tuple<const USE: u8>(filter: &Filter, key: &Bound<PyAny>) -> Option<bool> {
    plain::with_tuple(key, |tuple| call::<USE, _>(key.py(), filter, tuple))?
}

#[inline(always)]
fn call<const USE: u8, K: Key + Sync + ?Sized>(
    py: Python,
    filter: &Filter,
    key: &K,
) -> Option<bool> {
    filter.engine.held.try_briefly(
        py,
        #[inline(always)]
        |held| match held.native_mut() {
            native if USE == PROBE => native.filter.try_contains(key).ok(),
            native if USE == REMOVE => native.filter.try_remove(key).ok(),
            native if native.is_count_due() => None,
            native => native.insert_key(key).ok(),
        },
    )?
}

/// Returns a new reference to the answer, or else calls the general method.
///
/// # Safety
/// As [`attempt`].
#[inline(always)]
unsafe fn answer_or<const USE: u8>(
    answer: Option<bool>,
    arguments: [*mut PyObject; 2],
) -> *mut PyObject {
    // SAFETY: the caller's promise, and the arguments are as many as is said.
    unsafe {
        if let Some(answer) = answer {
            return PyBool::new(Python::assume_attached(), answer).to_owned().into_ptr();
        }
        let general =
            GENERAL[usize::from(USE)].get().expect("it is set before the shortcut is installed");
        ffi::PyObject_Vectorcall(general.as_ptr(), arguments.as_ptr(), 2, std::ptr::null_mut())
    }
}

unsafe extern "C" fn method<const USE: u8>(
    filter: *mut PyObject,
    key: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: CPython calls a method with the GIL, on an instance of its class.
    unsafe { answer_or::<USE>(attempt::<USE>(filter, key), [filter, key]) }
}

unsafe extern "C" fn contains_slot(filter: *mut PyObject, key: *mut PyObject) -> c_int {
    // SAFETY: as in `method`. The general method returns a new reference, or null if it raised.
    unsafe {
        if let Some(found) = attempt::<PROBE>(filter, key) {
            return found.into();
        }
        let found = answer_or::<PROBE>(None, [filter, key]);
        let found = Bound::from_owned_ptr_or_opt(Python::assume_attached(), found);
        found.map_or(-1, |found| (found.as_ptr() == ffi::Py_True()).into())
    }
}
