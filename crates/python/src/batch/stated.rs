//! Keys of the one type that the caller stated, since other programs' formats don't store it.

use super::chunk::{BRIEF, Chunk, Encoder, Sink};
use super::mask::Shape;
use super::read::read;
use crate::error::{OrRaise, type_name};
use crate::key::plain::{self, Plain};
use crate::key::{self, Value};
use crate::memory;
use arrow_array::builder::{Float64Builder, Int32Builder, Int64Builder, LargeBinaryBuilder};
use arrow_array::cast::AsArray;
use arrow_array::types::{Float16Type, Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, LargeBinaryArray, PrimitiveArray, downcast_integer_array,
    new_null_array,
};
use arrow_schema::DataType;
use bloomline::Key;
use bloomline::compat::ForeignKeyType::{self, *};
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub struct Stated(pub ForeignKeyType);

impl Stated {
    /// Feeds `sink` the batch, as columns of this key type's own Arrow type.
    pub fn read(self, batch: &Bound<PyAny>, sink: Sink) -> PyResult<Shape> {
        read(batch, &mut self.builder(), &mut |chunk| {
            let convert = || self.converted(chunk.column());
            let column = if chunk.len() <= BRIEF { convert() } else { batch.py().detach(convert) };
            sink(Chunk::Column(column?))
        })
    }

    fn data_type(self) -> DataType {
        match self.0 {
            Int32 => DataType::Int32,
            Int64 => DataType::Int64,
            Float32 => DataType::Float32,
            Float64 => DataType::Float64,
            Text | Bytes => DataType::LargeBinary,
        }
    }

    fn builder(self) -> Builder {
        match self.0 {
            Int32 => Builder::Int32(Int32Builder::with_capacity(0)),
            Int64 => Builder::Int64(Int64Builder::with_capacity(0)),
            Float32 | Float64 => Builder::Float(Float64Builder::with_capacity(0)),
            Text | Bytes => Builder::Bytes(LargeBinaryBuilder::with_capacity(0, 0)),
        }
    }

    fn converted(self, column: &ArrayRef) -> PyResult<ArrayRef> {
        // A tuple of one part is that part. UUIDs come wrapped as one.
        if let Some([only]) =
            column.as_struct_opt().filter(|rows| rows.null_count() == 0).map(|rows| rows.columns())
        {
            return self.converted(only);
        }
        if *column.data_type() == self.data_type() {
            return Ok(column.clone());
        }
        if column.logical_null_count() == column.len() {
            return Ok(new_null_array(&self.data_type(), column.len()));
        }
        if let Some(dictionary) = column.as_any_dictionary_opt() {
            let (values, indices) =
                (self.converted(dictionary.values())?, dictionary.normalized_keys());
            let nulls = column.logical_nulls();
            let is_valid = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
            let rows =
                indices.iter().enumerate().map(|(row, &index)| is_valid(row).then_some(index));
            return Ok(match self.0 {
                Int32 => take::<Int32Type>(&values, rows),
                Int64 => take::<Int64Type>(&values, rows),
                Float32 => take::<Float32Type>(&values, rows),
                Float64 => take::<Float64Type>(&values, rows),
                Text | Bytes => {
                    binary(rows.map(|index| Some(values.as_binary::<i64>().value(index?))))
                }
            });
        }
        memory::check(2 * column.to_data().get_slice_memory_size().or_raise()?)?;
        let converted = match self.0 {
            Int32 => integers::<Int32Type>(column)?,
            Int64 => integers::<Int64Type>(column)?,
            Float32 => floats::<Float32Type>(column, |value| value as f32),
            Float64 => floats::<Float64Type>(column, |value| value),
            Text | Bytes => bytes(column),
        };
        converted.ok_or_else(|| {
            PyTypeError::new_err(format!(
                "a column of {} holds no keys of the type {}",
                column.data_type(),
                self.0
            ))
        })
    }
}

fn take<T: ArrowPrimitiveType>(
    values: &ArrayRef,
    rows: impl Iterator<Item = Option<usize>>,
) -> ArrayRef {
    let values = values.as_primitive::<T>();
    Arc::new(rows.map(|index| Some(values.value(index?))).collect::<PrimitiveArray<T>>())
}

fn integers<T>(column: &dyn Array) -> PyResult<Option<ArrayRef>>
where
    T: ArrowPrimitiveType<Native: TryFrom<i128>>,
{
    let fit = |value: i128| {
        let out_of_range = |_| format!("the key {value} does not fit an {}", T::DATA_TYPE);
        T::Native::try_from(value).map_err(out_of_range).map_err(PyOverflowError::new_err)
    };
    downcast_integer_array! {
        column => Ok(Some(Arc::new(column.try_unary::<_, T, _>(|value| fit(value.into()))?))),
        _ => Ok(None),
    }
}

fn floats<T: ArrowPrimitiveType>(
    column: &dyn Array,
    round: fn(f64) -> T::Native,
) -> Option<ArrayRef> {
    Some(Arc::<PrimitiveArray<T>>::new(match column.data_type() {
        DataType::Float16 => {
            column.as_primitive::<Float16Type>().unary(|value| round(value.into()))
        }
        DataType::Float32 => {
            column.as_primitive::<Float32Type>().unary(|value| round(value.into()))
        }
        DataType::Float64 => column.as_primitive::<Float64Type>().unary(round),
        _ => return None,
    }))
}

fn bytes(column: &dyn Array) -> Option<ArrayRef> {
    Some(match column.data_type() {
        DataType::Utf8 => binary(column.as_string::<i32>()),
        DataType::LargeUtf8 => Arc::new(LargeBinaryArray::from(column.as_string::<i64>().clone())),
        DataType::Utf8View => binary(column.as_string_view()),
        DataType::Binary => binary(column.as_binary::<i32>()),
        DataType::BinaryView => binary(column.as_binary_view()),
        DataType::FixedSizeBinary(_) => binary(column.as_fixed_size_binary()),
        _ => return None,
    })
}

fn binary(values: impl IntoIterator<Item = Option<impl AsRef<[u8]>>>) -> ArrayRef {
    Arc::new(LargeBinaryArray::from_iter(values))
}

enum Builder {
    Int32(Int32Builder),
    Int64(Int64Builder),
    Float(Float64Builder),
    Bytes(LargeBinaryBuilder),
}

impl Encoder for Builder {
    type Part = Self;

    fn part(&self) -> Self {
        match self {
            Self::Int32(_) => Stated(Int32),
            Self::Int64(_) => Stated(Int64),
            Self::Float(_) => Stated(Float64),
            Self::Bytes(_) => Stated(Bytes),
        }
        .builder()
    }

    fn push(&mut self, key: &Bound<PyAny>) -> PyResult<()> {
        match self {
            Self::Int32(keys) => keys.append_option(unless_missing(key, key.extract())?),
            Self::Int64(keys) => keys.append_option(unless_missing(key, key.extract())?),
            Self::Float(keys) => keys.append_option(unless_missing(key, key.extract())?),
            Self::Bytes(keys) => {
                if let Some(Plain::Text(bytes) | Plain::Bytes(bytes)) = plain::read(key) {
                    keys.append_value(bytes);
                    return Ok(());
                }
                let not_bytes = || format!("{} is not text or bytes", type_name(key));
                let mut string = Value::UNREAD;
                key::read_string(key, &mut string)?;
                let bytes = string.bytes_hint();
                let bytes = bytes.ok_or_else(|| PyTypeError::new_err(not_bytes()));
                keys.append_option(unless_missing(key, bytes)?);
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Chunk {
        Chunk::Column(match self {
            Self::Int32(keys) => Arc::new(keys.finish()),
            Self::Int64(keys) => Arc::new(keys.finish()),
            Self::Float(keys) => Arc::new(keys.finish()),
            Self::Bytes(keys) => Arc::new(keys.finish()),
        })
    }
}

fn unless_missing<T>(key: &Bound<PyAny>, value: PyResult<T>) -> PyResult<Option<T>> {
    value.map(Some).or_else(|error| if key::is_missing(key)? { Ok(None) } else { Err(error) })
}
