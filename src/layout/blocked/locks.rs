//! The locks under which threads write shared blocks.

use crate::simd::prefetch_to_write;
use alloc::boxed::Box;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// For each segment: enough that dozens of threads seldom meet, and few enough to stay in cache.
const MOST_LOCKS: usize = 512;

/// So that a small filter's locks take less than it does.
const FEWEST_BLOCKS_A_LOCK: usize = 4;

/// Spin locks, each for some of a segment's blocks. One is held for a few nanoseconds, and a
/// `Mutex` would need a second atomic operation to free it.
pub(crate) struct Locks {
    all: Box<[Lock]>,
    /// A power of two.
    per_segment: usize,
}

#[derive(Default)]
#[repr(align(64))]
pub(super) struct Lock(AtomicBool);

impl Locks {
    pub fn new(segments: usize, blocks: usize) -> Self {
        let per_segment = (blocks / FEWEST_BLOCKS_A_LOCK).min(MOST_LOCKS).next_power_of_two();
        Self { all: (0..segments * per_segment).map(|_| Lock::default()).collect(), per_segment }
    }

    #[inline(always)]
    pub(super) fn at(&self, segment: usize, block: usize) -> &Lock {
        &self.all[segment * self.per_segment + (block & (self.per_segment - 1))]
    }

    /// Runs `work`, which must not panic, while no thread inserts.
    pub fn with_all(&self, work: impl FnOnce()) {
        self.all.iter().for_each(Lock::take);
        work();
        self.all.iter().for_each(Lock::free);
    }
}

impl Lock {
    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch_to_write(self.0.as_ptr().cast());
    }

    #[inline(always)]
    pub fn take(&self) {
        if self.0.swap(true, Acquire) {
            self.wait_and_take();
        }
    }

    #[inline(always)]
    pub fn free(&self) {
        self.0.store(false, Release);
    }

    #[cold]
    fn wait_and_take(&self) {
        let mut tries = 0u32;
        while self.0.load(Relaxed) || self.0.swap(true, Acquire) {
            tries = tries.saturating_add(1);
            // The holder may have lost its core. Only a sleep gives ours to one of lower priority.
            match tries {
                #[cfg(feature = "std")]
                110.. => std::thread::sleep(core::time::Duration::from_micros(50)),
                #[cfg(feature = "std")]
                100.. => std::thread::yield_now(),
                _ => core::hint::spin_loop(),
            }
        }
    }
}
