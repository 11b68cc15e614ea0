//! `bloomline._native`, the extension module of the Python package.
//!
//! A key becomes a hash (`key`), and a batch becomes Arrow columns (`batch`). `filter` is the base
//! class that feeds those to a filter of any `kind`, and `native` and `compat` are its subclasses.
//! Doc comments on Python's items are their docstrings.

mod arguments;
mod batch;
mod compat;
mod error;
mod filter;
mod key;
mod kind;
mod native;
mod shared;
mod shortcut;
mod workers;

use pyo3::prelude::*;

#[pymodule(gil_used = true)]
mod _native {
    use super::*;

    #[pymodule_export]
    use {
        batch::{Rows, Values},
        compat::{Bip37Filter, GuavaFilter, ParquetFilter, SparkFilter, SparkJoinFilter},
        filter::Filter,
        native::{BloomFilter, CapacityWarning},
    };

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        #[cfg(unix)]
        workers::make_forks_wait()?;
        key::digits::learn_layout(module.py())?;
        shortcut::install(module.py())?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
