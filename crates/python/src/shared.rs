//! A value that Python's threads share.
//!
//! A lock would cost a single-key call as much as the filter does. So while no call is at work
//! without the GIL, the GIL itself is the lock.
#![allow(unsafe_code)]

use crate::workers::{self, Counted};
use pyo3::exceptions::PyImportError;
use pyo3::prelude::*;
use std::cell::UnsafeCell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Acquire;
use std::sync::{PoisonError, RwLock};

pub struct Shared<T> {
    value: UnsafeCell<T>,
    /// Orders the detached calls among themselves.
    lock: RwLock<()>,
    /// The calls that hold or await `lock`. It rises only under the GIL.
    detached: AtomicUsize,
}

// SAFETY: `value` is reached under `lock`, or under the GIL while nothing holds or awaits `lock`.
// `require_gil` refuses an interpreter that has none.
unsafe impl<T: Send + Sync> Sync for Shared<T> {}

/// A free-threaded build turns its GIL on for this module, unless it was told never to.
pub fn require_gil(py: Python) -> PyResult<()> {
    match py.import("sys")?.getattr_opt("_is_gil_enabled")? {
        Some(is_enabled) if !is_enabled.call0()?.is_truthy()? => Err(PyImportError::new_err(
            "bloomline needs the GIL to keep threads from losing keys: start Python without \
             PYTHON_GIL=0 or -X gil=0",
        )),
        _ => Ok(()),
    }
}

/// No `work` may touch Python. `Send` keeps Python's objects out of it.
impl<T: Send + Sync> Shared<T> {
    pub fn new(value: T) -> Self {
        Self { value: value.into(), lock: RwLock::new(()), detached: 0.into() }
    }

    /// Runs brief work under the GIL, unless it would have to wait.
    #[inline(always)]
    pub fn try_briefly<R>(&self, _gil: Python, work: impl FnOnce(&mut T) -> R + Send) -> Option<R> {
        if self.detached.load(Acquire) != 0 {
            return None;
        }
        // SAFETY: no detached call is at work, and none can start while we hold the GIL.
        Some(work(unsafe { &mut *self.value.get() }))
    }

    /// Runs `work` without the GIL, beside other readers.
    pub fn read<R: Send>(&self, py: Python, work: impl FnOnce(&T) -> R + Send) -> R {
        let counted = Counted::new(py, &self.detached);
        workers::detach(py, move || {
            let _counted = counted;
            let _lock = self.lock.read().unwrap_or_else(PoisonError::into_inner);
            // SAFETY: the lock keeps out detached writers, and the count keeps out brief ones.
            work(unsafe { &*self.value.get() })
        })
    }

    /// Runs `work` without the GIL, alone.
    pub fn write<R: Send>(&self, py: Python, work: impl FnOnce(&mut T) -> R + Send) -> R {
        self.write_with(py, None, |value, _| work(value))
    }

    /// [`write`](Self::write) that reads another value too. `work` gets `None` if that is this one.
    pub fn write_with<R: Send>(
        &self,
        py: Python,
        other: Option<&Self>,
        work: impl FnOnce(&mut T, Option<&T>) -> R + Send,
    ) -> R {
        let other = other.filter(|other| !std::ptr::eq(*other, self));
        let counted = (
            Counted::new(py, &self.detached),
            other.map(|other| Counted::new(py, &other.detached)),
        );
        workers::detach(py, move || {
            let _counted = counted;
            // Locks are taken in the order of their addresses, so `a |= b` and `b |= a` can race.
            let lock_other_if = |before: bool| {
                let other = other.filter(|other| (std::ptr::from_ref(*other) < self) == before)?;
                Some(other.lock.read().unwrap_or_else(PoisonError::into_inner))
            };
            let _before = lock_other_if(true);
            let _lock = self.lock.write().unwrap_or_else(PoisonError::into_inner);
            let _after = lock_other_if(false);
            // SAFETY: the locks keep out other detached calls, and the counts keep out brief ones.
            unsafe { work(&mut *self.value.get(), other.map(|other| &*other.value.get())) }
        })
    }

    /// [`read`](Self::read) that keeps the GIL if the work is brief: getting it back from a busy
    /// thread takes milliseconds.
    pub fn read_if<R: Send>(&self, py: Python, brief: bool, work: impl Fn(&T) -> R + Sync) -> R {
        let done = brief.then(|| self.try_briefly(py, |value| work(value))).flatten();
        done.unwrap_or_else(|| self.read(py, &work))
    }

    /// [`write`](Self::write) that keeps the GIL if the work is brief.
    pub fn write_if<R: Send>(
        &self,
        py: Python,
        brief: bool,
        mut work: impl FnMut(&mut T) -> R + Send,
    ) -> R {
        let done = brief.then(|| self.try_briefly(py, &mut work)).flatten();
        done.unwrap_or_else(|| self.write(py, work))
    }
}
