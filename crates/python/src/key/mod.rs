//! Python's values as the core's keys. The rules that make equal values one key are the core's.

mod address;
pub mod classes;
pub mod digits;
mod number;
pub mod plain;
mod time;
mod value;

pub use value::Value;

use crate::error::type_name;
use bloomline::UuidBytes;
use classes::{DECIMAL, NUMPY_MASKED, NUMPY_SCALAR, PANDAS_NA, UUID};
use plain::Plain;
use pyo3::exceptions::{PyRecursionError, PyTypeError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyFloat, PyInt, PyMemoryView, PyString, PyTuple};

/// Tuples within tuples, which are read on the machine's stack.
const MAX_DEPTH: usize = 100;

/// Reads any key.
pub fn read<'a>(key: &'a Bound<PyAny>) -> PyResult<Value<'a>> {
    read_within(key, 0)
}

fn read_within<'a>(key: &'a Bound<PyAny>, depth: usize) -> PyResult<Value<'a>> {
    Ok(if let Some(plain) = plain::read(key) {
        Value::Plain(plain)
    } else if key.is_none() {
        Value::missing()
    } else if let Ok(parts) = key.cast::<PyTuple>() {
        read_tuple(parts.as_slice(), depth)?
    } else if let Ok(flag) = key.cast::<PyBool>() {
        Value::hashed(flag.is_true())
    } else if let Ok(integer) = key.cast::<PyInt>() {
        number::integer(integer)?
    } else if let Ok(float) = key.cast::<PyFloat>() {
        Value::hashed(float.value())
    } else if let Some(string) = string(key)? {
        string
    } else if NUMPY_SCALAR.is_instance(key)? {
        read_numpy(key, depth)?
    } else if time::is_temporal(key) {
        time::read(key)?
    } else if DECIMAL.is_instance(key)? {
        number::decimal(key)?
    } else if is_missing(key)? {
        Value::missing()
    } else {
        Value::Address(address::read(key)?.ok_or_else(|| not_a_key(key))?)
    })
}

fn read_tuple<'a>(parts: &'a [Bound<PyAny>], depth: usize) -> PyResult<Value<'a>> {
    if depth == MAX_DEPTH {
        return Err(PyRecursionError::new_err(format!(
            "a key may nest tuples at most {MAX_DEPTH} deep"
        )));
    }
    let mut values = Vec::with_capacity(parts.len());
    for part in parts {
        values.push(read_within(part, depth + 1)?);
    }
    Ok(Value::tuple(values))
}

/// Reads a short tuple of plain keys into `parts`, which spares an allocation.
#[inline(always)]
pub fn read_plain_tuple<'a, 'parts>(
    key: &'a Bound<PyAny>,
    parts: &'parts mut [Plain<'a>],
) -> Option<&'parts [Plain<'a>]> {
    let items =
        key.is_exact_instance_of::<PyTuple>().then(|| key.cast::<PyTuple>().ok())??.as_slice();
    let parts = parts.get_mut(..items.len())?;
    for (part, item) in parts.iter_mut().zip(items) {
        *part = plain::read(item)?;
    }
    Some(parts)
}

fn read_numpy(key: &Bound<PyAny>, depth: usize) -> PyResult<Value<'static>> {
    let py = key.py();
    let dtype = key.getattr(intern!(py, "dtype"))?;
    match dtype.getattr(intern!(py, "kind"))?.extract()? {
        'b' => Ok(Value::hashed(key.is_truthy()?)),
        'i' => Ok(Value::hashed(key.extract::<i64>()?)),
        'u' => Ok(Value::hashed(key.extract::<u64>()?)),
        'f' => number::numpy_float(key),
        'M' | 'm' => time::numpy(key),
        'V' if !dtype.getattr(intern!(py, "names"))?.is_none() => {
            let fields = py.get_type::<PyTuple>().call1((key,))?;
            read_within(&fields, depth).map(Value::into_owned)
        }
        'V' => Ok(Value::Bytes(key.call_method0(intern!(py, "item"))?.extract()?)),
        _ => Err(not_a_key(key)),
    }
}

/// Reads text, bytes or a UUID.
pub fn string<'a>(key: &'a Bound<PyAny>) -> PyResult<Option<Value<'a>>> {
    let py = key.py();
    Ok(Some(if let Ok(text) = key.cast::<PyString>() {
        match text.to_str() {
            Ok(text) => Value::Plain(Plain::Text(text.as_bytes())),
            // File names and JSON can hold lone surrogates, which strict UTF-8 refuses.
            Err(_) => {
                Value::Text(text.call_method1("encode", ("utf-8", "surrogatepass"))?.extract()?)
            }
        }
    } else if let Ok(bytes) = key.cast::<PyBytes>() {
        Value::Plain(Plain::Bytes(bytes.as_bytes()))
    } else if let Ok(bytes) = key.cast::<PyByteArray>() {
        Value::Bytes(bytes.to_vec())
    } else if is_view_of_bytes(key)? {
        Value::Bytes(PyByteArray::from(key)?.to_vec())
    } else if UUID.is_instance(key)? {
        Value::Uuid(UuidBytes(key.getattr(intern!(py, "int"))?.extract::<u128>()?.to_be_bytes()))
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
         an IP address, None, or a tuple of those",
        type_name(object)
    ))
}
