//! Arguments that several classes take.

use bloomline::{AnyFilter, Builder, KeyType, Layout, TextRule};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyMemoryView};

/// A whole number of keys, which may be written as `1e6`.
pub struct Capacity(pub usize);

impl FromPyObject<'_, '_> for Capacity {
    type Error = PyErr;

    fn extract(number: Borrowed<PyAny>) -> PyResult<Self> {
        number.extract().map(Self).or_else(|_| match number.extract::<f64>()? {
            keys if keys.fract() == 0.0 && (0.0..usize::MAX as f64).contains(&keys) => {
                Ok(Self(keys as usize))
            }
            _ => Err(PyValueError::new_err(format!(
                "capacity is {}, but must be a whole number from 0 to 2**{} - 1",
                *number,
                usize::BITS
            ))),
        })
    }
}

/// What every filter of bloomline's own is made from.
pub struct Options<'a> {
    pub rate: f64,
    pub key_type: Option<&'a str>,
    pub layout: &'a str,
    pub seed: u64,
    pub ignore_case: bool,
    pub trim: bool,
}

impl Options<'_> {
    pub fn builder(self) -> PyResult<Builder<AnyFilter>> {
        const LAYOUTS: [(&str, Layout); 3] = [
            ("blocked", Layout::Blocked),
            ("compact", Layout::Compact),
            ("classic", Layout::Classic),
        ];
        let builder = AnyFilter::builder()
            .rate(self.rate)
            .layout(choose("layout", self.layout, &LAYOUTS)?)
            .seed(self.seed)
            .text_rule(TextRule { ignore_case: self.ignore_case, trim: self.trim });
        let key_types = KeyType::ALL.map(|choice| (choice.name(), choice));
        let key_type =
            self.key_type.map(|name| choose("key_type", name, &key_types)).transpose()?;
        Ok(key_type.map_or(builder, |key_type| builder.key_type(key_type)))
    }
}

/// The content of any buffer. All but `bytes` are copied, since they could change.
pub struct Data(pub PyBackedBytes);

impl FromPyObject<'_, '_> for Data {
    type Error = PyErr;

    fn extract(data: Borrowed<PyAny>) -> PyResult<Self> {
        Ok(Self(match data.cast::<PyBytes>() {
            Ok(bytes) => bytes.to_owned().into(),
            Err(_) => PyMemoryView::from(&data)?.call_method0("tobytes")?.extract()?,
        }))
    }
}

/// The choice that is called `given`.
pub fn choose<T: Copy>(what: &str, given: &str, choices: &[(&str, T)]) -> PyResult<T> {
    choices.iter().find(|(name, _)| *name == given).map(|(_, choice)| *choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        PyValueError::new_err(format!("{what} is {given:?}, but must be one of {names:?}"))
    })
}
