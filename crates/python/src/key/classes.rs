//! The classes of other modules whose instances are keys or batches.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString, PyType};

pub static DECIMAL: Class = Class::new("decimal", "Decimal");
pub static UUID: Class = Class::new("uuid", "UUID");
pub static IPV4_ADDRESS: Class = Class::new("ipaddress", "IPv4Address");
pub static IPV6_ADDRESS: Class = Class::new("ipaddress", "IPv6Address");
pub static IPV4_INTERFACE: Class = Class::new("ipaddress", "IPv4Interface");
pub static IPV6_INTERFACE: Class = Class::new("ipaddress", "IPv6Interface");
pub static IPV4_NETWORK: Class = Class::new("ipaddress", "IPv4Network");
pub static IPV6_NETWORK: Class = Class::new("ipaddress", "IPv6Network");
pub static NUMPY_ARRAY: Class = Class::new("numpy", "ndarray");
pub static NUMPY_INT64: Class = Class::new("numpy", "int64");
pub static NUMPY_SCALAR: Class = Class::new("numpy", "generic");
pub static NUMPY_MASKED: Class = Class::new("numpy.ma.core", "MaskedConstant");
pub static PANDAS_NA: Class = Class::new("pandas.api.typing", "NAType");

/// A class whose module is never imported here: until something else does, it has no instances.
pub struct Class {
    module: &'static str,
    name: &'static str,
    /// `module`, for looking it up again and again while it is not imported.
    interned: PyOnceLock<Py<PyString>>,
    class: PyOnceLock<Py<PyType>>,
}

impl Class {
    pub const fn new(module: &'static str, name: &'static str) -> Self {
        Self { module, name, interned: PyOnceLock::new(), class: PyOnceLock::new() }
    }

    /// The class, if its module has been imported.
    #[inline]
    fn get<'py>(&self, py: Python<'py>) -> PyResult<Option<&Bound<'py, PyType>>> {
        static MODULES: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
        if let Some(class) = self.class.get(py) {
            return Ok(Some(class.bind(py)));
        }
        let name = self.interned.get_or_init(py, || PyString::intern(py, self.module).unbind());
        if let Some(module) = MODULES.import(py, "sys", "modules")?.get_item(name)?
            && let Some(class) = module.getattr_opt(self.name)?
        {
            _ = self.class.set(py, class.cast_into()?.unbind());
        }
        Ok(self.class.get(py).map(|class| class.bind(py)))
    }

    pub fn is_instance(&self, object: &Bound<PyAny>) -> PyResult<bool> {
        self.get(object.py())?.map_or(Ok(false), |class| object.get_type().is_subclass(class))
    }

    pub fn is_exact_instance(&self, object: &Bound<PyAny>) -> PyResult<bool> {
        Ok(self.get(object.py())?.is_some_and(|class| object.get_type().is(class)))
    }
}
