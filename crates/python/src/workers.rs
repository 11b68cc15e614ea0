//! Work without the GIL, in a process that may fork.
//!
//! A child inherits no threads. So a fork waits for the work in hand, which leaves no filter
//! locked or half written, and each process starts a rayon pool of its own.

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::{Mutex, PoisonError};

/// Fewer keys take less time than handing them to other threads.
const MIN_KEYS: usize = 1 << 17;

static AT_WORK: AtomicUsize = AtomicUsize::new(0);

/// Counts a call for as long as it lives.
pub struct Counted<'a>(&'a AtomicUsize);

impl<'a> Counted<'a> {
    pub fn new(_gil: Python, count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, Relaxed);
        Self(count)
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Release);
    }
}

/// Releases the GIL for `work`, which must end without needing it: a fork holds it while it waits.
pub fn detach<R: Send>(py: Python, work: impl FnOnce() -> R + Send) -> R {
    let counted = Counted::new(py, &AT_WORK);
    py.detach(move || {
        let _counted = counted;
        work()
    })
}

/// This process's pool, unless so many keys are quicker on this thread. That many come only within
/// [`detach`].
pub fn pool_for(keys: usize) -> Option<&'static ThreadPool> {
    static POOL: Mutex<(u32, Option<&ThreadPool>)> = Mutex::new((0, None));
    if keys < MIN_KEYS {
        return None;
    }
    let (owner, pool) = &mut *POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if *owner != std::process::id() {
        let built = ThreadPoolBuilder::new().thread_name(|index| format!("bloomline-{index}"));
        let useful = built.build().ok().filter(|pool| pool.current_num_threads() > 1);
        // Never dropped, since a child could not stop its parent's threads.
        (*owner, *pool) = (std::process::id(), useful.map(|pool| &*Box::leak(Box::new(pool))));
    }
    *pool
}

/// Python's own fork hooks come too early: a later one may let other threads start work.
#[cfg(unix)]
#[allow(unsafe_code)]
pub fn make_forks_wait() -> std::io::Result<()> {
    extern "C" fn wait() {
        while AT_WORK.load(std::sync::atomic::Ordering::Acquire) > 0 {
            std::thread::sleep(std::time::Duration::from_micros(100));
        }
    }
    // SAFETY: Python never unloads an extension module, so `wait` stays callable.
    match unsafe { libc::pthread_atfork(Some(wait), None, None) } {
        0 => Ok(()),
        code => Err(std::io::Error::from_raw_os_error(code)),
    }
}
