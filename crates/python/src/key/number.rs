//! Numbers that no machine word holds.

use bloomline::{BigDecimal, Decimal, KeyHash};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt, PyTuple};

/// Any decimal of this many digits fits an `i128`.
const MAX_NARROW_DIGITS: usize = 38;

pub fn integer(integer: &Bound<PyInt>) -> PyResult<KeyHash> {
    integer.extract::<i128>().map(|narrow| KeyHash::of(&narrow)).or_else(|_| scaled(integer, 0))
}

/// The hash of `unscaled / 10^scale`.
fn scaled(unscaled: &Bound<PyAny>, scale: i64) -> PyResult<KeyHash> {
    let magnitude = unscaled.abs()?;
    let len = bit_length(&magnitude)?.div_ceil(8);
    let bytes = magnitude.call_method1(intern!(unscaled.py(), "to_bytes"), (len, "little"))?;
    Ok(KeyHash::of(&BigDecimal::new(unscaled.lt(0)?, bytes.cast::<PyBytes>()?.as_bytes(), scale)))
}

fn bit_length(integer: &Bound<PyAny>) -> PyResult<u64> {
    integer.call_method0(intern!(integer.py(), "bit_length"))?.extract()
}

pub fn decimal(decimal: &Bound<PyAny>) -> PyResult<KeyHash> {
    let py = decimal.py();
    let (sign, digits, exponent): (u8, Bound<PyTuple>, Bound<PyAny>) =
        decimal.call_method0(intern!(py, "as_tuple"))?.extract()?;
    let Ok(exponent) = exponent.cast::<PyInt>() else {
        // `float` refuses a signalling NaN.
        let is_nan = decimal.call_method0("is_nan")?.is_truthy()?;
        return Ok(KeyHash::of(&if is_nan { f64::NAN } else { decimal.extract()? }));
    };
    let scale = -exponent.extract::<i64>()?;
    if let (..=MAX_NARROW_DIGITS, Ok(scale)) = (digits.len(), i32::try_from(scale)) {
        let append =
            |sum, digit: Bound<PyAny>| PyResult::Ok(sum * 10 + i128::from(digit.extract::<u8>()?));
        let magnitude = digits.iter().try_fold(0, append)?;
        return Ok(KeyHash::of(&Decimal::new(
            if sign == 0 { magnitude } else { -magnitude },
            scale,
        )));
    }
    // Unlike arithmetic, these conversions ignore the context's precision.
    let unscaled = py.import("decimal")?.call_method1("Decimal", ((sign, digits, 0),))?;
    scaled(&py.get_type::<PyInt>().call1((unscaled,))?, scale)
}

/// A `longdouble` can hold more than an `f64` does.
pub fn numpy_float(float: &Bound<PyAny>) -> PyResult<KeyHash> {
    let nearest: f64 = float.extract()?;
    if nearest.is_nan() || float.eq(nearest)? {
        return Ok(KeyHash::of(&nearest));
    }
    // n / 2^k is n × 5^k / 10^k.
    let (numerator, denominator): (Bound<PyAny>, Bound<PyAny>) =
        float.call_method0("as_integer_ratio")?.extract()?;
    let (py, scale) = (float.py(), bit_length(&denominator)? - 1);
    scaled(&numerator.mul(PyInt::new(py, 5).pow(scale, py.None())?)?, scale as i64)
}
