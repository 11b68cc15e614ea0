//! `bloomline._native`, the extension module of the Python package.
//!
//! An object becomes a key (`key`), and a batch becomes chunks (`batch`). `held` puts those into a
//! filter of the core, and `classes` shows it to Python. Doc comments on Python's items are their
//! docstrings.

mod arguments;
mod batch;
mod classes;
mod error;
mod files;
mod held;
mod key;
mod memory;
mod shared;
mod workers;

use pyo3::prelude::*;

#[pymodule(gil_used = true)]
mod _native {
    use super::*;

    #[pymodule_export]
    use classes::{
        engine::CapacityWarning,
        filter::Filter,
        foreign::{Bip37Filter, GuavaFilter, ParquetFilter, SparkFilter, SparkJoinFilter},
        lock::FileLock,
        native::NativeFilter,
        variants::{BloomFilter, CountingFilter, WindowFilter},
    };

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        shared::require_gil(module.py())?;
        #[cfg(unix)]
        workers::make_forks_wait()?;
        key::digits::learn_layout(module.py())?;
        classes::shortcut::install(module.py())?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
