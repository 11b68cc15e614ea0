//! Columns through the Arrow PyCapsule interface, with no copy.
#![allow(unsafe_code)]

use super::chunk::{Chunk, Sink};
use crate::error::OrRaise;
use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream};
use arrow_array::{Array, ArrayRef, StructArray, make_array};
use arrow_schema::{DataType, Field};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use std::ffi::c_int;
use std::sync::Arc;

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
    refuse_extensions(schema)?;
    // SAFETY: the exporter vouches that the array follows its schema.
    let column = make_array(unsafe { from_ffi(array, schema) }.or_raise()?);
    sink(Chunk::Column(labelled(column, schema)?))
}

fn read_stream(stream: &Bound<PyCapsule>, sink: Sink) -> PyResult<()> {
    let (py, pointer) = (stream.py(), stream.pointer_checked(Some(c"arrow_array_stream"))?);
    // SAFETY: the interface puts a stream in a capsule of this name, for the consumer to move out.
    let mut stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.cast().as_ptr()) };
    let schema = schema_of(&mut stream);
    let mut reader = ArrayStreamReader::try_new(stream).or_raise()?;
    let schema = schema.ok_or_else(|| PyValueError::new_err("the stream has no schema"))?;
    refuse_extensions(&schema)?;
    // The producer may be running a query, whose threads may need the GIL.
    while let Some(column) = py.detach(|| reader.next()) {
        sink(Chunk::Column(labelled(column.or_raise()?, &schema)?))?;
    }
    Ok(())
}

/// The schema as it was exported: arrow-rs's own form loses the extension of a dictionary's values.
fn schema_of(stream: &mut FFI_ArrowArrayStream) -> Option<FFI_ArrowSchema> {
    type GetSchema = unsafe extern "C" fn(*mut FFI_ArrowArrayStream, *mut FFI_ArrowSchema) -> c_int;
    stream.release()?;
    let (stream, mut schema) = (std::ptr::from_mut(stream), FFI_ArrowSchema::empty());
    // SAFETY: the interface makes this callback the struct's first member, and lets it be called
    // any number of times until the stream is released.
    let status = unsafe { (*stream.cast::<Option<GetSchema>>())?(stream, &raw mut schema) };
    (status == 0).then_some(schema)
}

/// Marks the columns of UUIDs, which only their schema tells from bytes.
fn labelled(column: ArrayRef, schema: &FFI_ArrowSchema) -> PyResult<ArrayRef> {
    if let (Some(dictionary), Some(values)) = (column.as_any_dictionary_opt(), schema.dictionary())
    {
        return Ok(dictionary.with_values(labelled(dictionary.values().clone(), values)?));
    }
    if let Some(rows) = column.as_struct_opt().filter(|_| has_dictionary(schema)) {
        let parts = rows.columns().iter().zip(schema.children());
        let parts: PyResult<Vec<_>> =
            parts.map(|(part, schema)| labelled(part.clone(), schema)).collect();
        let (fields, parts, _) = bloomline_arrow::tuple(&parts?).or_raise()?.into_parts();
        return Ok(Arc::new(StructArray::new(fields, parts, rows.nulls().cloned())));
    }
    Ok(match column.data_type() {
        DataType::FixedSizeBinary(_) => {
            bloomline_arrow::with_field(column, &Field::try_from(schema).or_raise()?)
        }
        _ => column,
    })
}

fn has_dictionary(schema: &FFI_ArrowSchema) -> bool {
    schema.dictionary().is_some() || schema.children().any(has_dictionary)
}

/// An extension's values are not what it stores: a pandas period would become a bare integer.
fn refuse_extensions(schema: &FFI_ArrowSchema) -> PyResult<()> {
    match schema.metadata().or_raise()?.get("ARROW:extension:name").map(String::as_str) {
        None => schema.children().chain(schema.dictionary()).try_for_each(refuse_extensions),
        Some("arrow.uuid" | "arrow.json") => Ok(()),
        Some(name) => {
            Err(PyTypeError::new_err(format!("the Arrow extension type {name} is not a key type")))
        }
    }
}
