//! `BloomFilter`'s `add` and `in` for plain keys, as bare C functions.
//!
//! PyO3's argument parsing and thread bookkeeping cost more than the filter does. Whatever these
//! functions cannot finish at once goes to the base class, which is right without them.
#![allow(unsafe_code)]

use super::bloom::BloomFilter;
use super::filter::Filter;
use crate::held::native::Native;
use crate::key::plain::{self, Plain, with_plain};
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

/// Runs `work` if the key is plain and the filter is free.
///
/// # Safety
/// The GIL is held, `filter` is a live `BloomFilter`, and `key` is a live object. CPython sees to
/// that for every function below.
#[inline(always)]
unsafe fn attempt(
    filter: *mut PyObject,
    key: *mut PyObject,
    work: impl FnOnce(&mut Native, Plain) -> Option<bool> + Send,
) -> Option<bool> {
    // SAFETY: the caller's promise.
    let (py, filter, key) = unsafe {
        let py = Python::assume_attached();
        (py, Borrowed::from_ptr(py, filter).cast_unchecked::<Filter>(), Borrowed::from_ptr(py, key))
    };
    let key = plain::read(&key)?;
    filter.get().engine.held.try_briefly(
        py,
        #[inline(always)]
        |held| work(held.native_mut(), key),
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

#[inline(always)]
fn insert(native: &mut Native, key: Plain) -> Option<bool> {
    if native.is_count_due() { None } else { with_plain!(key, |key| native.insert_key(key)).ok() }
}

unsafe extern "C" fn add(filter: *mut PyObject, key: *mut PyObject) -> *mut PyObject {
    // SAFETY: CPython calls a method with the GIL, on an instance of its class.
    unsafe { answer_or(attempt(filter, key, insert), &ADD, [filter, key]) }
}

#[inline(always)]
fn probe(native: &mut Native, key: Plain) -> Option<bool> {
    with_plain!(key, |key| native.filter.try_contains(key)).ok()
}

unsafe extern "C" fn contains(filter: *mut PyObject, key: *mut PyObject) -> *mut PyObject {
    // SAFETY: as in `add`.
    unsafe { answer_or(attempt(filter, key, probe), &CONTAINS, [filter, key]) }
}

unsafe extern "C" fn contains_slot(filter: *mut PyObject, key: *mut PyObject) -> c_int {
    // SAFETY: as in `add`. The base class returns a new reference, or null if it raised.
    unsafe {
        if let Some(found) = attempt(filter, key, probe) {
            return found.into();
        }
        let found = answer_or(None, &CONTAINS, [filter, key]);
        let found = Bound::from_owned_ptr_or_opt(Python::assume_attached(), found);
        found.map_or(-1, |found| (found.as_ptr() == ffi::Py_True()).into())
    }
}
