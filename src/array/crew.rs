//! Running jobs on this thread and rayon's. rayon's own iterators would put this thread to sleep,
//! and are slow to compile.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// Has up to `workers` threads take `jobs` as they come free. This thread starts at once.
pub(super) fn for_each<J>(
    workers: usize,
    jobs: impl Iterator<Item = J> + Send,
    work: impl Fn(J) + Sync,
) {
    let jobs = Mutex::new(jobs);
    let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
    run(workers, &|| core::iter::from_fn(next).for_each(&work));
}

fn run(workers: usize, work: &(dyn Fn() + Sync)) {
    /// About as long as a job takes, and as waking this thread again would.
    const YIELDS: usize = 100;
    let busy = AtomicUsize::new(0);
    rayon::in_place_scope(|scope| {
        for _ in 1..workers {
            scope.spawn(|_| {
                busy.fetch_add(1, Relaxed);
                work();
                busy.fetch_sub(1, Relaxed);
            });
        }
        work();
        (0..YIELDS).take_while(|_| busy.load(Relaxed) > 0).for_each(|_| std::thread::yield_now());
    });
}
