//! The objects of `ipaddress`.

use super::classes::*;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use std::net::IpAddr;

/// `None` for any other object. A scope such as `%eth0` names one host's link, and is dropped.
pub fn read(key: &Bound<PyAny>) -> PyResult<Option<IpAddr>> {
    let refusal = |what, way_out| {
        Err(PyTypeError::new_err(format!("the {what} {key} is not one address: {way_out}")))
    };
    let number = || key.py().get_type::<pyo3::types::PyInt>().call1((key,));
    // An interface is a subclass of its address.
    if IPV4_INTERFACE.is_instance(key)? || IPV6_INTERFACE.is_instance(key)? {
        refusal("interface", "use its .ip, or pass its .network as a batch")
    } else if IPV4_ADDRESS.is_instance(key)? {
        Ok(Some(number()?.extract::<u32>()?.to_be_bytes().into()))
    } else if IPV6_ADDRESS.is_instance(key)? {
        Ok(Some(number()?.extract::<u128>()?.to_be_bytes().into()))
    } else if IPV4_NETWORK.is_instance(key)? || IPV6_NETWORK.is_instance(key)? {
        refusal("network", "pass it as a batch, as in update(network), for all of its addresses")
    } else {
        Ok(None)
    }
}
