//! Python's values as the core's keys. The rules that make equal values one key are the core's.

mod address;
pub mod classes;
pub mod digits;
mod number;
pub mod plain;
mod time;
mod value;

pub use value::{Value, fractions};

use crate::error::type_name;
use bloomline::UuidBytes;
use classes::{DECIMAL, NUMPY_INT64, NUMPY_MASKED, NUMPY_SCALAR, PANDAS_NA, UUID};
use plain::Plain;
use pyo3::exceptions::{PyRecursionError, PyTypeError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyFloat, PyInt, PyMemoryView, PyString, PyTuple};
use value::Scalar;

/// Tuples within tuples, which are read on the machine's stack.
const MAX_DEPTH: usize = 100;

/// Reads any key into a slot. Returning so large a value would stall on each copy of it.
#[inline(always)]
pub fn read<'a>(key: &'a Bound<PyAny>, slot: &mut Value<'a>) -> PyResult<()> {
    read_within(key, slot, 0)
}

#[inline(always)]
fn read_within<'a>(key: &'a Bound<PyAny>, slot: &mut Value<'a>, depth: usize) -> PyResult<()> {
    match plain::read(key) {
        Some(plain) => *slot = Value::Plain(plain),
        None => read_rarer(key, slot, depth)?,
    }
    Ok(())
}

fn read_rarer<'a>(key: &'a Bound<PyAny>, slot: &mut Value<'a>, depth: usize) -> PyResult<()> {
    let scalar = if key.is_none() {
        Scalar::missing()
    } else if let Ok(parts) = key.cast::<PyTuple>() {
        return read_tuple(parts.as_slice(), slot, depth);
    } else if let Ok(integer) = key.cast::<PyInt>() {
        number::integer(integer)?
    } else if time::is_standard(key) {
        time::read(key)?
    } else if let Ok(float) = key.cast::<PyFloat>() {
        Scalar::of(float.value())
    } else if read_string(key, slot)? {
        return Ok(());
    } else if NUMPY_SCALAR.is_instance(key)? {
        return read_numpy(key, slot, depth);
    } else if time::is_temporal(key) {
        time::read(key)?
    } else if DECIMAL.is_instance(key)? {
        number::decimal(key)?
    } else if is_missing(key)? {
        Scalar::missing()
    } else {
        *slot = Value::Address(address::read(key)?.ok_or_else(|| not_a_key(key))?);
        return Ok(());
    };
    *slot = scalar.into();
    Ok(())
}

fn read_tuple<'a>(parts: &'a [Bound<PyAny>], slot: &mut Value<'a>, depth: usize) -> PyResult<()> {
    if depth == MAX_DEPTH {
        return Err(PyRecursionError::new_err(format!(
            "a key may nest tuples at most {MAX_DEPTH} deep"
        )));
    }
    if let [only] = parts {
        return read_within(only, slot, depth + 1);
    }
    let mut values = Vec::from_iter(parts.iter().map(|_| Value::UNREAD));
    for (part, value) in parts.iter().zip(&mut values) {
        read_within(part, value, depth + 1)?;
    }
    *slot = Value::tuple(values);
    Ok(())
}

fn read_numpy(key: &Bound<PyAny>, slot: &mut Value, depth: usize) -> PyResult<()> {
    // The usual scalar is told apart without the cost of its `dtype`.
    if NUMPY_INT64.is_exact_instance(key)? {
        *slot = Scalar::of(key.extract::<i64>()?).into();
        return Ok(());
    }
    let py = key.py();
    let dtype = key.getattr(intern!(py, "dtype"))?;
    *slot = match dtype.getattr(intern!(py, "kind"))?.extract()? {
        'b' => Scalar::of(key.is_truthy()?).into(),
        'i' => Scalar::of(key.extract::<i64>()?).into(),
        'u' => Scalar::of(key.extract::<u64>()?).into(),
        'f' => number::numpy_float(key)?.into(),
        'M' | 'm' => time::numpy(key)?.into(),
        'V' if !dtype.getattr(intern!(py, "names"))?.is_none() => {
            let fields = py.get_type::<PyTuple>().call1((key,))?;
            let mut record = Value::UNREAD;
            read_rarer(&fields, &mut record, depth)?;
            record.into_owned()
        }
        'V' => Value::Bytes(key.call_method0(intern!(py, "item"))?.extract()?),
        _ => return Err(not_a_key(key)),
    };
    Ok(())
}

/// Reads text, bytes or a UUID, and says whether the key was one.
#[inline]
pub fn read_string<'a>(key: &'a Bound<PyAny>, slot: &mut Value<'a>) -> PyResult<bool> {
    let py = key.py();
    if let Ok(text) = key.cast::<PyString>() {
        match text.to_str() {
            Ok(text) => *slot = Value::Plain(Plain::Text(text.as_bytes())),
            // File names and JSON can hold lone surrogates, which strict UTF-8 refuses.
            Err(_) => {
                *slot =
                    Value::Text(text.call_method1("encode", ("utf-8", "surrogatepass"))?.extract()?)
            }
        }
    } else if let Ok(bytes) = key.cast::<PyBytes>() {
        *slot = Value::Plain(Plain::Bytes(bytes.as_bytes()));
    } else if UUID.is_instance(key)? {
        let number: u128 = key.getattr(intern!(py, "int"))?.extract()?;
        *slot = Value::Uuid(UuidBytes(number.to_be_bytes()));
    } else if let Ok(bytes) = key.cast::<PyByteArray>() {
        *slot = Value::Bytes(bytes.to_vec());
    } else if is_view_of_bytes(key)? {
        *slot = Value::Bytes(PyByteArray::from(key)?.to_vec());
    } else {
        return Ok(false);
    }
    Ok(true)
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
