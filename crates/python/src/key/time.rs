//! Dates, times and lengths of time, in nanoseconds.

use super::value::Scalar;
use bloomline::{TimeSpan, Timestamp};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDate, PyDateTime, PyDelta, PyDeltaAccess, PyTime, PyTimeAccess};

/// `date(1970, 1, 1).toordinal()`
const EPOCH_ORDINAL: i64 = 719_163;

/// Says whether it is of one of the usual types, and not of a subclass.
#[inline]
pub fn is_standard(key: &Bound<PyAny>) -> bool {
    key.is_exact_instance_of::<PyDateTime>()
        || key.is_exact_instance_of::<PyDate>()
        || key.is_exact_instance_of::<PyDelta>()
}

pub fn is_temporal(key: &Bound<PyAny>) -> bool {
    key.is_instance_of::<PyDate>()
        || key.is_instance_of::<PyDelta>()
        || key.is_instance_of::<PyTime>()
}

pub fn read(key: &Bound<PyAny>) -> PyResult<Scalar> {
    let py = key.py();
    // The subclasses in pandas hold nanoseconds and years that the base classes cannot.
    if !is_standard(key)
        && let Some(exact) = key.getattr_opt(intern!(py, "asm8"))?
    {
        return numpy(&exact);
    }
    Ok(if let Ok(delta) = key.cast::<PyDelta>() {
        Scalar::of(TimeSpan::from_nanos(length(delta)))
    } else if let Ok(time) = key.cast::<PyTime>() {
        Scalar::of(TimeSpan::from_nanos(since_midnight(time) - utc_offset(key)?))
    } else {
        let days = key.call_method0(intern!(py, "toordinal"))?.extract::<i64>()? - EPOCH_ORDINAL;
        let time = match key.cast::<PyDateTime>() {
            Ok(datetime) => since_midnight(datetime) - utc_offset(key)?,
            Err(_) => 0,
        };
        Scalar::of(Timestamp::from_nanos(nanos(days, 0, 0) + time))
    })
}

/// A `datetime64` or a `timedelta64`. `NaT` is the missing value.
pub fn numpy(key: &Bound<PyAny>) -> PyResult<Scalar> {
    static NANOSECONDS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let read = NANOSECONDS.import(key.py(), "bloomline._numpy", "nanoseconds")?.call1((key,))?;
    Ok(read.extract::<Option<(bool, i128)>>()?.map_or_else(
        Scalar::missing,
        |(is_instant, nanos)| match is_instant {
            true => Scalar::of(Timestamp::from_nanos(nanos)),
            false => Scalar::of(TimeSpan::from_nanos(nanos)),
        },
    ))
}

fn nanos(days: i64, seconds: i64, micros: i64) -> i128 {
    i128::from(days * 86_400 + seconds) * 1_000_000_000 + i128::from(micros) * 1000
}

fn length(delta: &Bound<PyDelta>) -> i128 {
    nanos(delta.get_days().into(), delta.get_seconds().into(), delta.get_microseconds().into())
}

fn since_midnight(time: &impl PyTimeAccess) -> i128 {
    let minutes = i64::from(time.get_hour()) * 60 + i64::from(time.get_minute());
    nanos(0, minutes * 60 + i64::from(time.get_second()), time.get_microsecond().into())
}

fn utc_offset(time: &Bound<PyAny>) -> PyResult<i128> {
    let offset = time.call_method0(intern!(time.py(), "utcoffset"))?;
    Ok(offset.cast::<PyDelta>().map_or(0, length))
}
