//! Reading an `int` in place. CPython's own call takes a tenth of a whole `in`.
#![allow(unsafe_code)]

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyInt;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// An `int`, as `longintrepr.h` declares it. The digits follow, least significant first.
#[repr(C)]
struct Header {
    object: ffi::PyObject,
    size: isize,
}

const DIGIT_BITS: usize = 30;

/// What `size` holds. Any other interpreter is asked through its API.
static LAYOUT: AtomicU8 = AtomicU8::new(0);
/// Up to 3.11: the number of digits, negated for a negative number.
const SIGNED_COUNT: u8 = 1;
/// From 3.12: the number of digits above three flag bits, of which the second marks a negative.
const TAGGED_COUNT: u8 = 2;

pub fn learn_layout(py: Python) -> PyResult<()> {
    let sys = py.import("sys")?;
    let is_known = sys.getattr("implementation")?.getattr("name")?.eq("cpython")?
        && sys.getattr("int_info")?.getattr("bits_per_digit")?.eq(DIGIT_BITS)?;
    match (py.version_info().major, py.version_info().minor) {
        (3, 10..=11) if is_known => LAYOUT.store(SIGNED_COUNT, Relaxed),
        (3, 12..=13) if is_known => LAYOUT.store(TAGGED_COUNT, Relaxed),
        _ => {}
    }
    Ok(())
}

/// Its 64 bits, in two's complement. `None` leaves a large one to the general path.
#[inline(always)]
pub fn word(integer: &Bound<PyInt>) -> Option<u64> {
    let header = integer.as_ptr().cast::<Header>();
    // SAFETY: it is a live `int`, and is read only where `learn_layout` knows the interpreter.
    let size = || unsafe { (*header).size };
    let (count, is_negative) = match LAYOUT.load(Relaxed) {
        SIGNED_COUNT => (size().abs(), size() < 0),
        TAGGED_COUNT => (size() >> 3, size() & 2 != 0),
        _ => return ask(integer),
    };
    // SAFETY: as above, and every index is below `count`.
    let digit = |at| u64::from(unsafe { *header.add(1).cast::<u32>().add(at) });
    let low_digits = || digit(0) | digit(1) << DIGIT_BITS;
    let magnitude = match count {
        1 => digit(0),
        2 => low_digits(),
        3 if digit(2) < 1 << (64 - 2 * DIGIT_BITS) => low_digits() | digit(2) << (2 * DIGIT_BITS),
        _ => return ask(integer),
    };
    match is_negative {
        true => 0i64.checked_sub_unsigned(magnitude).map(i64::cast_unsigned),
        false => Some(magnitude),
    }
}

fn ask(integer: &Bound<PyInt>) -> Option<u64> {
    let mut overflow = 0;
    // SAFETY: it is a live `int`, for which this call raises nothing.
    let value = unsafe { ffi::PyLong_AsLongLongAndOverflow(integer.as_ptr(), &mut overflow) };
    (overflow == 0).then_some(value as u64)
}
