//! The classes of other programs' filters.

mod keys;
mod kinds;

pub use keys::KeyType;

use crate::arguments::{Capacity, Data, choose};
use crate::error::OrRaise;
use crate::filter::{Filter, Keys};
use crate::kind::Held;
use bloomline::compat::{self, bip37, guava, parquet, spark};
use kinds::Typed;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::path::PathBuf;

/// Where a filter of shape `S` comes from.
enum Source<'a, S> {
    Empty(S),
    Bytes(&'a [u8]),
    File(PathBuf),
}

/// Makes an instance of `Self` that holds a `$filter`.
macro_rules! open {
    ($filter:ty, $key_type:expr, $source:expr) => {{
        let filter = match $source {
            Source::Empty(shape) => <$filter>::with_shape(shape),
            Source::Bytes(bytes) => <$filter>::from_bytes(bytes),
            Source::File(path) => <$filter>::load(path),
        };
        let held = Held::Compat(Box::new(Typed { filter: filter.or_raise()? }));
        Ok(Filter::subclass::<Self>(Keys::Typed($key_type), held))
    }};
}

/// A class whose caller states one of several key types.
macro_rules! typed_class {
    (
        $(#[$docs:meta])* $class:ident($shape:ty) { $($key_type:ident: $key:ty),+ }
        $($constructor:tt)+
    ) => {
        $(#[$docs])*
        #[pyclass(extends = Filter, frozen, module = "bloomline")]
        #[derive(Default)]
        pub struct $class;

        impl $class {
            fn open(key_type: &str, source: Source<$shape>) -> PyResult<PyClassInitializer<Self>> {
                let choices = [$(KeyType::$key_type),+].map(|choice| (choice.name(), choice));
                let key_type = choose("key_type", key_type, &choices)?;
                $(if key_type == KeyType::$key_type {
                    return open!(compat::$class<$key>, key_type, source);
                })+
                unreachable!("it is one of the choices")
            }
        }

        #[pymethods]
        impl $class {
            $($constructor)+

            /// Read the stored format. It does not say its key type, and a wrong one misses keys.
            #[staticmethod]
            fn from_bytes(py: Python, data: Data, key_type: &str) -> PyResult<Py<Self>> {
                Py::new(py, Self::open(key_type, Source::Bytes(&data.0))?)
            }

            /// Read a file, as `from_bytes` reads its content.
            #[staticmethod]
            fn load(py: Python, path: PathBuf, key_type: &str) -> PyResult<Py<Self>> {
                Py::new(py, Self::open(key_type, Source::File(path))?)
            }

            /// The type of its keys.
            #[getter]
            fn key_type(filter: &Bound<Self>) -> Option<&'static str> {
                filter.as_super().get().keys.stated().map(KeyType::name)
            }
        }
    };
}

typed_class! {
    /// Guava's BloomFilter, as `create` sizes it and `writeTo` stores it.
    ///
    /// `key_type` stands for the funnel: "int32", "int64", "text" (UTF-8) or "bytes".
    GuavaFilter(guava::Shape) { Int32: i32, Int64: i64, Text: [u8], Bytes: [u8] }

    #[new]
    #[pyo3(signature = (capacity, rate=0.01, *, key_type))]
    fn new(capacity: Capacity, rate: f64, key_type: &str) -> PyResult<PyClassInitializer<Self>> {
        Self::open(key_type, Source::Empty(guava::Shape::new(capacity.0, rate).or_raise()?))
    }
}

typed_class! {
    /// The split-block filter of a Parquet column chunk, with its header.
    ///
    /// `key_type` is the column's physical type: "int32", "int64", "float32", "float64", "text" or
    /// "bytes". A probe of either zero finds both, and a NaN is never ruled out.
    ParquetFilter(parquet::Shape) {
        Int32: i32, Int64: i64, Float32: f32, Float64: f64, Text: [u8], Bytes: [u8]
    }

    #[new]
    #[pyo3(signature = (capacity, rate=0.01, *, key_type))]
    fn new(capacity: Capacity, rate: f64, key_type: &str) -> PyResult<PyClassInitializer<Self>> {
        Self::open(key_type, Source::Empty(parquet::Shape::new(capacity.0, rate).or_raise()?))
    }
}

/// Spark's two classes differ only in how they hash.
macro_rules! spark_class {
    ($($head:tt)+) => {
        typed_class! {
            $($head)+

            #[new]
            #[pyo3(signature = (capacity, rate=0.01, *, key_type, version=2))]
            fn new(
                capacity: Capacity,
                rate: f64,
                key_type: &str,
                version: i64,
            ) -> PyResult<PyClassInitializer<Self>> {
                Self::open(key_type, Source::Empty(spark_shape(capacity, rate, version)?))
            }
        }
    };
}

fn spark_shape(capacity: Capacity, rate: f64, version: i64) -> PyResult<spark::Shape> {
    let version = match version {
        1 => spark::Version::V1,
        2 => spark::Version::V2,
        _ => {
            return Err(PyValueError::new_err(format!("version is {version}, but must be 1 or 2")));
        }
    };
    Ok(spark::Shape { version, ..spark::Shape::new(capacity.0, rate).or_raise()? })
}

spark_class! {
    /// Spark's BloomFilter, as `df.stat.bloomFilter` makes it.
    ///
    /// `key_type` is "int32", "int64", "text" or "bytes". Spark before 4.1 reads only `version=1`.
    SparkFilter(spark::Shape) { Int32: i32, Int64: i64, Text: [u8], Bytes: [u8] }
}

spark_class! {
    /// Spark's runtime join filter: a SparkFilter of each key's `xxhash64`.
    ///
    /// `key_type` is "int32", "int64", "float32", "float64", "text" or "bytes".
    SparkJoinFilter(spark::Shape) {
        Int32: i32, Int64: i64, Float32: f32, Float64: f64, Text: [u8], Bytes: [u8]
    }
}

/// Bitcoin's BIP37 filter of bytes. Its stored form is the payload of `filterload`.
///
/// It gives next to no privacy: a node can tell the wallet's addresses from the false positives.
/// `tweak` should be random. `update` says which matched outputs a node adds to the filter: "none",
/// "all" or "pubkey_only".
#[pyclass(extends = Filter, frozen, module = "bloomline")]
#[derive(Default)]
pub struct Bip37Filter;

impl Bip37Filter {
    fn open(source: Source<bip37::Shape>) -> PyResult<PyClassInitializer<Self>> {
        open!(compat::Bip37Filter, KeyType::Bytes, source)
    }
}

#[pymethods]
impl Bip37Filter {
    #[new]
    #[pyo3(signature = (capacity, rate=0.01, *, tweak, update="none"))]
    fn new(
        capacity: Capacity,
        rate: f64,
        tweak: u32,
        update: &str,
    ) -> PyResult<PyClassInitializer<Self>> {
        use bip37::Update;
        let updates =
            [("none", Update::None), ("all", Update::All), ("pubkey_only", Update::PubkeyOnly)];
        let flags = choose("update", update, &updates)? as u8;
        let sized = bip37::Shape::new(capacity.0, rate).or_raise()?;
        Self::open(Source::Empty(bip37::Shape { tweak, flags, ..sized }))
    }

    /// Read the payload of a `filterload` message.
    #[staticmethod]
    fn from_bytes(py: Python, data: Data) -> PyResult<Py<Self>> {
        Py::new(py, Self::open(Source::Bytes(&data.0))?)
    }

    /// Read a file, as `from_bytes` reads its content.
    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Py<Self>> {
        Py::new(py, Self::open(Source::File(path))?)
    }
}
