//! Numbers that no machine word holds.

use super::value::Scalar;
use bloomline::{BigDecimal, Decimal, KeyHash, Kinds};
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt, PyTuple};
use std::f64::consts::LOG10_2;

/// Any decimal of this many digits fits an `i128`.
const MAX_NARROW_DIGITS: usize = 38;

/// Hashing many more digits than this takes over a second.
const MAX_DIGITS: usize = 1_000_000;

pub fn integer(integer: &Bound<PyInt>) -> PyResult<Scalar> {
    if let Ok(narrow) = integer.extract::<i128>() {
        return Ok(Scalar::of(narrow));
    }
    // It has at least so many.
    check_digits(((bit_length(integer)? - 1) as f64 * LOG10_2) as usize + 1)?;
    Ok(Scalar(scaled(integer, 0)?, Kinds::INTEGER))
}

fn check_digits(digits: usize) -> PyResult<()> {
    if digits <= MAX_DIGITS {
        return Ok(());
    }
    Err(PyValueError::new_err(format!(
        "this number has about {digits} digits, but a key may have at most {MAX_DIGITS}: give it \
         as bytes or text"
    )))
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

pub fn decimal(decimal: &Bound<PyAny>) -> PyResult<Scalar> {
    Ok(Scalar(decimal_hash(decimal)?, Kinds::DECIMAL))
}

fn decimal_hash(decimal: &Bound<PyAny>) -> PyResult<KeyHash> {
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
        let magnitude = narrow(digits.as_slice())?;
        let unscaled = if sign == 0 { magnitude } else { -magnitude };
        return Ok(KeyHash::of(&Decimal::new(unscaled, scale)));
    }
    let (mut digits, mut scale) = (digits.as_slice(), scale);
    while let [rest @ .., last] = digits
        && !last.is_truthy()?
    {
        (digits, scale) = (rest, scale - 1);
    }
    check_digits(digits.len())?;
    let magnitude = wide(py, digits)?;
    scaled(&if sign == 0 { magnitude } else { magnitude.neg()? }, scale)
}

fn narrow(digits: &[Bound<PyAny>]) -> PyResult<i128> {
    digits.iter().try_fold(0, |sum, digit| Ok(sum * 10 + i128::from(digit.extract::<u8>()?)))
}

/// By halves, since `int(decimal)` takes quadratic time.
fn wide<'py>(py: Python<'py>, digits: &[Bound<PyAny>]) -> PyResult<Bound<'py, PyAny>> {
    if digits.len() <= MAX_NARROW_DIGITS {
        return Ok(PyInt::new(py, narrow(digits)?).into_any());
    }
    let (high, low) = digits.split_at(digits.len() / 2);
    wide(py, high)?.mul(PyInt::new(py, 10).pow(low.len(), py.None())?)?.add(wide(py, low)?)
}

/// A `longdouble` can hold more than an `f64` does.
pub fn numpy_float(float: &Bound<PyAny>) -> PyResult<Scalar> {
    let nearest: f64 = float.extract()?;
    if float.getattr(intern!(float.py(), "itemsize"))?.le(size_of::<f32>())? {
        return Ok(Scalar::of(nearest as f32));
    }
    if nearest.is_nan() || float.eq(nearest)? {
        return Ok(Scalar::of(nearest));
    }
    // n / 2^k is n × 5^k / 10^k.
    let (numerator, denominator): (Bound<PyAny>, Bound<PyAny>) =
        float.call_method0("as_integer_ratio")?.extract()?;
    let (py, scale) = (float.py(), bit_length(&denominator)? - 1);
    let unscaled = numerator.mul(PyInt::new(py, 5).pow(scale, py.None())?)?;
    Ok(Scalar(scaled(&unscaled, scale as i64)?, Kinds::DECIMAL))
}
