//! Python's values as the core's keys. The rules that make equal values one key are the core's.

pub mod digits;
mod number;
pub mod plain;
mod time;

use crate::error::type_name;
use bloomline::{Key, KeyHash, TextRule};
use pyo3::exceptions::{PyRecursionError, PyTypeError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyByteArray, PyBytes, PyFloat, PyInt, PyMemoryView, PyString, PyTuple, PyType};
use pyo3::{intern, types::PyBool};
use std::borrow::Cow;

/// Tuples within tuples, which are read on the machine's stack.
const MAX_DEPTH: usize = 100;

/// A key's hash, or `None` for a missing value or a tuple that holds one.
#[inline(always)]
pub fn hash(key: &Bound<PyAny>, rule: TextRule) -> PyResult<Option<KeyHash>> {
    match plain::hash(key, rule) {
        None => hash_any(key, rule, 0),
        hash => Ok(hash),
    }
}

#[inline(never)]
fn hash_any(key: &Bound<PyAny>, rule: TextRule, depth: usize) -> PyResult<Option<KeyHash>> {
    Ok(Some(if let Some(hash) = plain::hash(key, rule) {
        hash
    } else if key.is_none() {
        return Ok(None);
    } else if let Ok(parts) = key.cast::<PyTuple>() {
        return hash_tuple(parts, rule, depth);
    } else if let Ok(flag) = key.cast::<PyBool>() {
        KeyHash::of(&flag.is_true())
    } else if let Ok(integer) = key.cast::<PyInt>() {
        number::integer(integer)?
    } else if let Ok(float) = key.cast::<PyFloat>() {
        KeyHash::of(&float.value())
    } else if let Some(bytes) = bytes(key)? {
        bytes.key_hash(rule)
    } else if NUMPY_SCALAR.is_instance(key)? {
        return hash_numpy(key, rule, depth);
    } else if time::is_temporal(key) {
        return time::hash(key);
    } else if DECIMAL.is_instance(key)? {
        number::decimal(key)?
    } else if is_missing(key)? {
        return Ok(None);
    } else {
        return Err(not_a_key(key));
    }))
}

fn hash_tuple(parts: &Bound<PyTuple>, rule: TextRule, depth: usize) -> PyResult<Option<KeyHash>> {
    if depth == MAX_DEPTH {
        return Err(PyRecursionError::new_err(format!(
            "a key may nest tuples at most {MAX_DEPTH} deep"
        )));
    }
    let (mut whole, mut complete) = (None::<KeyHash>, true);
    for part in parts.iter_borrowed() {
        match hash_any(&part, rule, depth + 1)? {
            Some(part) => whole = Some(whole.map_or(part, |whole| whole.then(part))),
            None => complete = false,
        }
    }
    Ok(complete.then(|| whole.unwrap_or_else(|| KeyHash::of(&()))))
}

fn hash_numpy(key: &Bound<PyAny>, rule: TextRule, depth: usize) -> PyResult<Option<KeyHash>> {
    let py = key.py();
    let dtype = key.getattr(intern!(py, "dtype"))?;
    match dtype.getattr(intern!(py, "kind"))?.extract()? {
        'b' => Ok(Some(KeyHash::of(&key.is_truthy()?))),
        'i' => Ok(Some(KeyHash::of(&key.extract::<i64>()?))),
        'u' => Ok(Some(KeyHash::of(&key.extract::<u64>()?))),
        'f' => number::numpy_float(key).map(Some),
        'M' | 'm' => time::numpy(key),
        'V' if !dtype.getattr(intern!(py, "names"))?.is_none() => {
            hash_tuple(py.get_type::<PyTuple>().call1((key,))?.cast()?, rule, depth)
        }
        'V' => hash_any(&key.call_method0(intern!(py, "item"))?, rule, depth),
        _ => Err(not_a_key(key)),
    }
}

/// The content of text, bytes or a UUID.
pub fn bytes<'a>(key: &'a Bound<PyAny>) -> PyResult<Option<Cow<'a, [u8]>>> {
    let py = key.py();
    Ok(Some(if let Ok(text) = key.cast::<PyString>() {
        match text.to_str() {
            Ok(text) => text.as_bytes().into(),
            // File names and JSON can hold lone surrogates, which strict UTF-8 refuses.
            Err(_) => {
                let encoded = text.call_method1("encode", ("utf-8", "surrogatepass"))?;
                encoded.cast::<PyBytes>()?.as_bytes().to_vec().into()
            }
        }
    } else if let Ok(bytes) = key.cast::<PyBytes>() {
        bytes.as_bytes().into()
    } else if let Ok(bytes) = key.cast::<PyByteArray>() {
        bytes.to_vec().into()
    } else if is_view_of_bytes(key)? {
        PyByteArray::from(key)?.to_vec().into()
    } else if UUID.is_instance(key)? {
        key.getattr(intern!(py, "int"))?.extract::<u128>()?.to_be_bytes().to_vec().into()
    } else {
        return Ok(None);
    }))
}

pub fn is_view_of_bytes(object: &Bound<PyAny>) -> PyResult<bool> {
    Ok(object.is_instance_of::<PyMemoryView>() && object.getattr("format")?.eq("B")?)
}

/// `None`, and the marks that pandas and NumPy's masked arrays put in place of a value.
pub fn is_missing(value: &Bound<PyAny>) -> PyResult<bool> {
    Ok(value.is_none() || PANDAS_NA.is_instance(value)? || NUMPY_MASKED.is_instance(value)?)
}

fn not_a_key(object: &Bound<PyAny>) -> PyErr {
    PyTypeError::new_err(format!(
        "{} is not a key type: use str, bytes, int, float, bool, Decimal, UUID, a date or time, \
         or a tuple of those",
        type_name(object)
    ))
}

static DECIMAL: Foreign = Foreign::new("decimal", "Decimal");
static UUID: Foreign = Foreign::new("uuid", "UUID");
static NUMPY_SCALAR: Foreign = Foreign::new("numpy", "generic");
static NUMPY_MASKED: Foreign = Foreign::new("numpy.ma.core", "MaskedConstant");
static PANDAS_NA: Foreign = Foreign::new("pandas.api.typing", "NAType");

/// A class whose module is never imported here: until something else does, it has no instances.
pub struct Foreign {
    module: &'static str,
    name: &'static str,
    class: PyOnceLock<Py<PyType>>,
}

impl Foreign {
    pub const fn new(module: &'static str, name: &'static str) -> Self {
        Self { module, name, class: PyOnceLock::new() }
    }

    /// The class, if its module has been imported.
    pub fn get<'py>(&self, py: Python<'py>) -> PyResult<Option<&Bound<'py, PyType>>> {
        static MODULES: PyOnceLock<Py<pyo3::types::PyDict>> = PyOnceLock::new();
        if self.class.get(py).is_none()
            && let Some(module) = MODULES.import(py, "sys", "modules")?.get_item(self.module)?
            && let Some(class) = module.getattr_opt(self.name)?
        {
            _ = self.class.set(py, class.cast_into()?.unbind());
        }
        Ok(self.class.get(py).map(|class| class.bind(py)))
    }

    fn is_instance(&self, object: &Bound<PyAny>) -> PyResult<bool> {
        self.get(object.py())?.map_or(Ok(false), |class| object.get_type().is_subclass(class))
    }
}
