//! The memory that filters may take. Running out is never an error.

use datafusion::execution::memory_pool::{
    MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation,
};
use std::sync::Arc;

/// Filters can't give memory back when asked, so they leave nearly all of a limited pool to the
/// operators that must have it.
const PARTS_OF_A_POOL: usize = 8;

#[derive(Debug)]
pub(super) struct Budget {
    reservation: MemoryReservation,
    max_bytes: usize,
}

/// Bytes that go back to the pool when it is dropped.
#[derive(Debug)]
pub(super) struct Lease {
    budget: Arc<Budget>,
    bytes: usize,
}

impl Budget {
    pub fn new(max_bytes: usize, pool: &Arc<dyn MemoryPool>) -> Arc<Self> {
        let max_bytes = match pool.memory_limit() {
            MemoryLimit::Finite(limit) => max_bytes.min(limit / PARTS_OF_A_POOL),
            _ => max_bytes,
        };
        Arc::new(Self {
            reservation: MemoryConsumer::new("BloomScopeExec").register(pool),
            max_bytes,
        })
    }

    pub fn lease(self: &Arc<Self>, bytes: usize) -> Option<Lease> {
        self.reservation.try_grow(bytes).ok()?;
        let lease = Lease { budget: self.clone(), bytes };
        (self.reservation.size() <= self.max_bytes).then_some(lease)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.budget.reservation.shrink(self.bytes);
    }
}
