//! `MemoryError` in place of an abort.
//!
//! Arrow's buffers and PyO3's lists end the process when they cannot be allocated. So a step whose
//! needs grow with its input first asks for that much in a way that can fail.

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

/// Covers a step's small allocations, and the allocator's own padding.
const SLACK: usize = 2 << 20;

/// Up to this much is not asked for: doing so would cost a short call more than its work.
const NEGLIGIBLE: usize = 1 << 20;

/// So many chunks of objects, each negligible alone, fit in the slack.
const ITEMS_BETWEEN_CHECKS: usize = 16;

/// Address space that is set aside until it is dropped. Its pages are never touched.
pub struct Reserve {
    _bytes: Vec<u8>,
}

#[inline]
pub fn reserve(bytes: usize) -> PyResult<Reserve> {
    let mut reserved = Vec::new();
    if bytes > NEGLIGIBLE {
        reserved.try_reserve_exact(bytes.saturating_add(SLACK)).map_err(|_| exhausted(bytes))?;
    }
    // The compiler may remove an allocation that nothing uses.
    Ok(Reserve { _bytes: std::hint::black_box(reserved) })
}

/// Fails unless `bytes` could be allocated now.
#[inline]
pub fn check(bytes: usize) -> PyResult<()> {
    reserve(bytes).map(drop)
}

/// So many default values.
pub fn zeros<T: Clone + Default>(len: usize) -> PyResult<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len).map_err(|_| exhausted(len * size_of::<T>()))?;
    items.resize(len, T::default());
    Ok(items)
}

/// `Vec::push` for a list that grows with the input.
pub fn push<T>(items: &mut Vec<T>, item: T) -> PyResult<()> {
    items.try_reserve(1).map_err(|_| exhausted(2 * size_of_val(&items[..])))?;
    items.push(item);
    if items.len().is_multiple_of(ITEMS_BETWEEN_CHECKS) {
        check(SLACK)?;
    }
    Ok(())
}

#[cold]
fn exhausted(bytes: usize) -> PyErr {
    PyMemoryError::new_err(format!(
        "could not allocate {bytes} bytes for the batch: pass it in smaller pieces"
    ))
}
