//! A native filter, and the count that notices when it is past its capacity.

use crate::error::OrRaise;
use crate::kind::{Combine, Held, Kind, forward_to_core};
use crate::shared::Shared;
use crate::workers;
use arrow_array::Array;
use arrow_buffer::BooleanBuffer;
use bloomline::{AnyFilter, KeyHash, Layout};
use pyo3::exceptions::PyRuntimeWarning;
use pyo3::prelude::*;
use std::ffi::CString;

pyo3::create_exception!(
    bloomline,
    CapacityWarning,
    PyRuntimeWarning,
    "A filter of a fixed size has more keys than its capacity, so its rate is above the target."
);

/// More room than any process uses up.
const ENDLESS: i64 = i64::MAX;

#[derive(Clone)]
pub struct Native {
    pub filter: AnyFilter,
    /// Keys that may come before the bits must be counted again. Below zero, that count is due.
    room: i64,
    warned: bool,
}

impl Native {
    pub fn empty(filter: AnyFilter) -> Self {
        Self { room: room_when_empty(&filter), filter, warned: false }
    }

    /// A filter that holds an unknown number of keys.
    pub fn filled(filter: AnyFilter) -> Self {
        Self { room: 0, filter, warned: false }
    }

    #[inline(always)]
    pub fn insert_one(&mut self, hash: KeyHash) -> bool {
        let new = self.filter.insert(&hash);
        self.room -= i64::from(new);
        new
    }

    #[inline(always)]
    pub fn is_count_due(&self) -> bool {
        self.room < 0
    }

    pub fn fold_to_rate(&mut self, rate: f64) -> bloomline::Result<bool> {
        self.room = 0;
        self.filter.fold_to_rate(rate)
    }

    /// Counts the bits, and returns the warning the first time that they show too many keys.
    fn count(&mut self) -> Option<String> {
        self.room = ENDLESS;
        if self.warned || self.filter.is_growing() {
            return None;
        }
        let (capacity, keys) = (self.filter.capacity() as f64, self.filter.estimated_keys());
        // The estimate's error is under this root, which widens as the last bits are set.
        let limit = capacity + 3.0 * (capacity / (1.0 - self.filter.rate())).sqrt();
        let rate = if keys > limit { self.filter.current_rate() } else { 0.0 };
        self.warned = rate > self.filter.rate();
        if !self.warned {
            // The least step keeps repeated keys from paying for a pass over the filter each.
            self.room = (limit - keys).max(capacity / 16.0) as i64;
        }
        self.warned.then(|| {
            format!(
                "the filter is past its capacity of {capacity} keys, and its false-positive rate \
                 is {rate:.3e}, not {:.3e}: give a larger capacity, or none for a filter that grows",
                self.filter.rate()
            )
        })
    }
}

fn room_when_empty(filter: &AnyFilter) -> i64 {
    filter.capacity().try_into().unwrap_or(ENDLESS)
}

pub fn seed(filter: &AnyFilter) -> u64 {
    filter.plans().next().map_or(0, |plan| plan.seed())
}

/// Call it once keys have gone in, so that none is lost if the warning is raised as an error.
#[inline]
pub fn warn_if_overfull(py: Python, held: &Shared<Held>) -> PyResult<()> {
    let is_due = |held: &Held| matches!(held, Held::Native(native) if native.is_count_due());
    if held.read_if(py, true, is_due)
        && let Some(warning) = held.write(py, |held| held.native_mut().count())
    {
        return PyErr::warn(py, &py.get_type::<CapacityWarning>(), &CString::new(warning)?, 1);
    }
    Ok(())
}

impl Held {
    #[inline(always)]
    pub fn native(&self) -> &Native {
        let Self::Native(native) = self else { unreachable!("only BloomFilter asks") };
        native
    }

    #[inline(always)]
    pub fn native_mut(&mut self) -> &mut Native {
        let Self::Native(native) = self else { unreachable!("only BloomFilter asks") };
        native
    }
}

impl Kind for Native {
    fn insert(&mut self, column: &dyn Array) -> PyResult<()> {
        self.room -= column.len() as i64;
        match workers::pool_for(column.len()) {
            Some(pool) => pool.install(|| bloomline_arrow::par_insert(&mut self.filter, column)),
            None => bloomline_arrow::insert(&mut self.filter, column),
        }
        .or_raise()
    }

    fn insert_new(&mut self, column: &dyn Array) -> PyResult<BooleanBuffer> {
        self.room -= column.len() as i64;
        Ok(bloomline_arrow::insert_new(&mut self.filter, column).or_raise()?.into_parts().0)
    }

    fn contains(&self, column: &dyn Array) -> PyResult<BooleanBuffer> {
        let found = match workers::pool_for(column.len()) {
            Some(pool) => pool.install(|| bloomline_arrow::par_contains(&self.filter, column)),
            None => bloomline_arrow::contains(&self.filter, column),
        };
        Ok(found.or_raise()?.into_parts().0)
    }

    fn clear(&mut self) {
        self.filter.clear();
        (self.room, self.warned) = (room_when_empty(&self.filter), false);
    }

    fn combine(&mut self, other: &dyn Kind, how: Combine) -> PyResult<()> {
        let other = &other.like(self)?.filter;
        match how {
            Combine::Union => self.filter.union_with(other).map(|()| self.room = -1),
            Combine::Intersection => self.filter.intersect_with(other),
        }
        .or_raise()
    }

    fn copy(&self) -> Held {
        Held::Native(self.clone())
    }

    fn parameters(&self) -> String {
        let (filter, rule) = (&self.filter, self.filter.text_rule());
        let unusual = [
            (filter.is_growing(), " growing=True".into()),
            (filter.layout() != Layout::Blocked, format!(" layout='{}'", filter.layout())),
            (seed(filter) != 0, format!(" seed={}", seed(filter))),
            (rule.ignore_case, " ignore_case=True".into()),
            (rule.trim, " trim=True".into()),
        ];
        let mut shown = format!("capacity={} rate={:?}", filter.capacity(), filter.rate());
        shown.extend(unusual.into_iter().filter_map(|(is_set, text)| is_set.then_some(text)));
        shown
    }

    forward_to_core!();
}
