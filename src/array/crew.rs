//! Running jobs on this thread and rayon's. Each use of rayon's own iterators would add a tenth of a
//! second to the build, and would put this thread to sleep.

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
    rayon::in_place_scope(|scope| {
        (1..workers).for_each(|_| scope.spawn(|_| work()));
        work();
    });
}
