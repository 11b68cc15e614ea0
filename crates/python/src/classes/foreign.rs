//! The classes of other programs' filters.

use super::filter::Filter;
use crate::arguments::{Capacity, Data, choose};
use crate::error::OrRaise;
use crate::files::{self, Place};
use crate::held::Held;
use bloomline::compat::{AnyForeign, ForeignFormat, ForeignKeyType, ForeignShape, bip37, spark};
use pyo3::PyClass;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// The class of one format.
trait Format: PyClass<BaseType = Filter> + Default {
    const FORMAT: ForeignFormat;

    fn key_type(name: &str) -> PyResult<ForeignKeyType> {
        let choices = Self::FORMAT.key_types().iter().map(|&choice| (choice.name(), choice));
        choose("key_type", name, &Vec::from_iter(choices))
    }

    fn holding(filter: bloomline::Result<AnyForeign>) -> PyResult<PyClassInitializer<Self>> {
        Ok(Filter::subclass(Held::Foreign(filter.or_raise()?)))
    }

    fn sized(capacity: Capacity, rate: f64, key_type: &str) -> PyResult<PyClassInitializer<Self>> {
        Self::holding(AnyForeign::new(Self::FORMAT, Self::key_type(key_type)?, capacity.0, rate))
    }

    fn read(py: Python, data: Data, key_type: ForeignKeyType) -> PyResult<Py<Self>> {
        Py::new(py, Self::holding(AnyForeign::from_bytes(Self::FORMAT, key_type, &data.0))?)
    }

    fn open(py: Python, place: Place, key_type: ForeignKeyType) -> PyResult<Py<Self>> {
        let filter = match place {
            Place::Path(path) => AnyForeign::load(Self::FORMAT, key_type, path),
            Place::File(file) => {
                Ok(files::read(&file, |file| AnyForeign::read_from(Self::FORMAT, key_type, file))?)
            }
        };
        Py::new(py, Self::holding(filter)?)
    }
}

/// A class whose caller states one of several key types.
macro_rules! typed_class {
    ($(#[$docs:meta])* $class:ident($format:ident) $($constructor:tt)+) => {
        $(#[$docs])*
        #[pyclass(extends = Filter, frozen, module = "bloomline")]
        #[derive(Default)]
        pub struct $class;

        impl Format for $class {
            const FORMAT: ForeignFormat = ForeignFormat::$format;
        }

        #[pymethods]
        impl $class {
            $($constructor)+

            /// Read the stored format. It does not say its key type, and a wrong one misses keys.
            #[staticmethod]
            fn from_bytes(py: Python, data: Data, key_type: &str) -> PyResult<Py<Self>> {
                Self::read(py, data, Self::key_type(key_type)?)
            }

            /// Read a path or a binary file object, as `from_bytes` reads its content.
            #[staticmethod]
            fn load(py: Python, path: Place, key_type: &str) -> PyResult<Py<Self>> {
                Self::open(py, path, Self::key_type(key_type)?)
            }

            /// The type of its keys.
            #[getter(key_type)]
            fn stated_type(filter: &Bound<Self>) -> Option<&'static str> {
                filter.as_super().get().engine.stated.map(|stated| stated.0.name())
            }
        }
    };
}

typed_class! {
    /// Guava's BloomFilter, as `create` sizes it and `writeTo` stores it.
    ///
    /// `key_type` stands for the funnel: "int32", "int64", "text" (UTF-8) or "bytes".
    GuavaFilter(Guava)

    #[new]
    #[pyo3(signature = (capacity, rate=0.01, *, key_type))]
    fn new(capacity: Capacity, rate: f64, key_type: &str) -> PyResult<PyClassInitializer<Self>> {
        Self::sized(capacity, rate, key_type)
    }
}

typed_class! {
    /// The split-block filter of a Parquet column chunk, with its header.
    ///
    /// `key_type` is the column's physical type: "int32", "int64", "float32", "float64", "text" or
    /// "bytes". A probe of either zero finds both, and a NaN is never ruled out.
    ParquetFilter(Parquet)

    #[new]
    #[pyo3(signature = (capacity, rate=0.01, *, key_type))]
    fn new(capacity: Capacity, rate: f64, key_type: &str) -> PyResult<PyClassInitializer<Self>> {
        Self::sized(capacity, rate, key_type)
    }
}

/// Spark's two classes differ only in how they hash.
macro_rules! spark_class {
    ($(#[$docs:meta])* $class:ident($format:ident)) => {
        typed_class! {
            $(#[$docs])* $class($format)

            #[new]
            #[pyo3(signature = (capacity, rate=0.01, *, key_type, version=2))]
            fn new(
                capacity: Capacity,
                rate: f64,
                key_type: &str,
                version: i64,
            ) -> PyResult<PyClassInitializer<Self>> {
                let shape = ForeignShape::$format(spark_shape(capacity, rate, version)?);
                Self::holding(AnyForeign::with_shape(shape, Self::key_type(key_type)?))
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
    SparkFilter(Spark)
}

spark_class! {
    /// Spark's runtime join filter: a SparkFilter of each key's `xxhash64`.
    ///
    /// `key_type` is "int32", "int64", "float32", "float64", "text" or "bytes".
    SparkJoinFilter(SparkJoin)
}

/// Bitcoin's BIP37 filter of bytes. Its stored form is the payload of `filterload`.
///
/// It gives next to no privacy: a node can tell the wallet's addresses from the false positives.
/// `tweak` should be random. `update` says which matched outputs a node adds to the filter: "none",
/// "all" or "pubkey_only".
#[pyclass(extends = Filter, frozen, module = "bloomline")]
#[derive(Default)]
pub struct Bip37Filter;

impl Format for Bip37Filter {
    const FORMAT: ForeignFormat = ForeignFormat::Bip37;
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
        let shape = ForeignShape::Bip37(bip37::Shape { tweak, flags, ..sized });
        Self::holding(AnyForeign::with_shape(shape, ForeignKeyType::Bytes))
    }

    /// Read the payload of a `filterload` message.
    #[staticmethod]
    fn from_bytes(py: Python, data: Data) -> PyResult<Py<Self>> {
        Self::read(py, data, ForeignKeyType::Bytes)
    }

    /// Read a path or a binary file object, as `from_bytes` reads its content.
    #[staticmethod]
    fn load(py: Python, path: Place) -> PyResult<Py<Self>> {
        Self::open(py, path, ForeignKeyType::Bytes)
    }
}
