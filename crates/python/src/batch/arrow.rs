//! Columns through the Arrow PyCapsule interface, with no copy.
#![allow(unsafe_code)]

use super::Sink;
use crate::error::OrRaise;
use arrow_array::ArrayReader;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_array::make_array;
use arrow_schema::{DataType, Field};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// Says whether the batch exports Arrow data.
pub fn read(batch: &Bound<PyAny>, sink: Sink) -> PyResult<bool> {
    let py = batch.py();
    if let Some(export) = batch.getattr_opt(intern!(py, "__arrow_c_array__"))? {
        let (schema, array) = export.call0()?.extract()?;
        read_array(&schema, &array, sink)?;
    } else if let Some(export) = batch.getattr_opt(intern!(py, "__arrow_c_stream__"))? {
        read_stream(export.call0()?.cast()?, sink)?;
    } else {
        return Ok(false);
    }
    Ok(true)
}

fn read_array(schema: &Bound<PyCapsule>, array: &Bound<PyCapsule>, sink: Sink) -> PyResult<()> {
    let schema = schema.pointer_checked(Some(c"arrow_schema"))?.cast::<FFI_ArrowSchema>();
    let array = array.pointer_checked(Some(c"arrow_array"))?.cast::<FFI_ArrowArray>();
    // SAFETY: the interface puts these structs in capsules of these names. The schema's capsule
    // outlives the borrow, and the array is moved out as the interface asks.
    let (schema, array) = unsafe { (schema.as_ref(), FFI_ArrowArray::from_raw(array.as_ptr())) };
    if array.is_released() || schema.release().is_none() {
        return Err(PyValueError::new_err("the Arrow array has already been consumed"));
    }
    refuse_extensions(&Field::try_from(schema).or_raise()?)?;
    // SAFETY: the exporter vouches that the array follows its schema.
    sink(make_array(unsafe { from_ffi(array, schema) }.or_raise()?))
}

fn read_stream(stream: &Bound<PyCapsule>, sink: Sink) -> PyResult<()> {
    let (py, pointer) = (stream.py(), stream.pointer_checked(Some(c"arrow_array_stream"))?);
    // SAFETY: the interface puts a stream in a capsule of this name, for the consumer to move out.
    let mut reader = unsafe { ArrayStreamReader::from_raw(pointer.cast().as_ptr()) }.or_raise()?;
    refuse_extensions(reader.field())?;
    // The producer may be running a query, whose threads may need the GIL.
    while let Some(column) = py.detach(|| reader.next()) {
        sink(column.or_raise()?)?;
        py.check_signals()?;
    }
    Ok(())
}

/// An extension's values are not what it stores: a pandas period would become a bare integer.
fn refuse_extensions(field: &Field) -> PyResult<()> {
    match (field.extension_type_name(), field.data_type()) {
        (None, DataType::Struct(parts)) => {
            parts.iter().try_for_each(|part| refuse_extensions(part))
        }
        (None | Some("arrow.uuid" | "arrow.json"), _) => Ok(()),
        (Some(name), _) => {
            Err(PyTypeError::new_err(format!("the Arrow extension type {name} is not a key type")))
        }
    }
}
