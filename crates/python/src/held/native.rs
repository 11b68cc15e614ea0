//! A native filter, and the count that notices when it is past its capacity.

use super::Change;
use crate::batch::{Chunk, answers};
use crate::error::OrRaise;
use crate::key::Value;
use crate::workers;
use arrow_buffer::BooleanBuffer;
use bloomline::{AnyFilter, Key, Layout, Probe, Result};
use bloomline_arrow::nulls_as_keys;
use pyo3::prelude::*;

/// More room than any process uses up.
const ENDLESS: i64 = i64::MAX;

pub struct Native {
    pub filter: AnyFilter,
    /// The schema of the Spark columns that filled it, which says more than its kinds do.
    pub spark_schema: Option<String>,
    /// Keys that may come before the bits must be counted again. Below zero, that count is due.
    room: i64,
    /// Whether a key that is not new takes room too, as when a window renews it.
    repeats_take_room: bool,
    warned: bool,
}

impl Native {
    pub fn empty(filter: AnyFilter) -> Self {
        Self { room: room_when_empty(&filter), ..Self::filled(filter) }
    }

    /// A filter that holds an unknown number of keys.
    pub fn filled(filter: AnyFilter) -> Self {
        let repeats_take_room = filter.is_window();
        Self { filter, spark_schema: None, room: 0, repeats_take_room, warned: false }
    }

    pub fn try_clone(&self) -> Result<Self> {
        let (filter, spark_schema) = (self.filter.try_clone()?, self.spark_schema.clone());
        Ok(Self { filter, spark_schema, ..*self })
    }

    #[inline(always)]
    pub fn insert_key<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool> {
        let new = self.filter.try_insert(key)?;
        self.room -= i64::from(new | self.repeats_take_room);
        Ok(new)
    }

    #[inline]
    pub fn insert_value(&mut self, value: &Value) -> Result<bool> {
        self.insert_key(value.inserted(|| self.filter.key_rules()))
    }

    #[inline]
    pub fn contains_value(&self, value: &Value) -> Result<bool> {
        let found = self.filter.try_contains(value.inserted(|| self.filter.key_rules()))?;
        Ok(found
            || value.alternative().map_or(Ok(false), |other| self.filter.try_contains(&other))?)
    }

    /// A NaN is removed only as the key that it went in as.
    pub fn remove_value(&mut self, value: &Value) -> Result<bool> {
        self.filter.try_remove(value.inserted(|| self.filter.key_rules()))
    }

    pub fn change(&mut self, change: Change, chunk: &Chunk) -> PyResult<Option<BooleanBuffer>> {
        // A removal earns no room: the key may still be in the filter, from another insert.
        self.room -= if change == Change::Remove { 0 } else { chunk.len() as i64 };
        change.make(&mut self.filter, chunk)
    }

    pub fn contains(&self, chunk: &Chunk) -> PyResult<BooleanBuffer> {
        let filter = &self.filter;
        let column = match chunk {
            Chunk::Hashed(keys) => {
                return answers(keys.len(), |found| Ok(keys.contains(filter, found)));
            }
            Chunk::Plain(hashes, _) => {
                return answers(hashes.len(), |found| Ok(filter.contains_hashes(hashes, found)));
            }
            Chunk::Column(column) => nulls_as_keys(column.clone()),
        };
        let found = match workers::pool_for(column.len()) {
            Some(pool) => pool.install(|| bloomline_arrow::par_contains(filter, &column)),
            None => bloomline_arrow::contains(filter, &column),
        };
        Ok(found.or_raise()?.into_parts().0)
    }

    pub fn clear(&mut self) -> Result<()> {
        self.filter.unshare()?;
        self.filter.clear();
        (self.room, self.warned, self.spark_schema) = (room_when_empty(&self.filter), false, None);
        Ok(())
    }

    pub fn advance(&mut self) -> Result<()> {
        self.filter.advance()?;
        self.room = room_when_empty(&self.filter);
        Ok(())
    }

    pub fn union_with(&mut self, other: &Self) -> Result<()> {
        self.filter.union_with(&other.filter)?;
        self.room = -1;
        self.spark_schema = match (self.spark_schema.take(), &other.spark_schema) {
            (Some(ours), Some(theirs)) => (ours == *theirs).then_some(ours),
            (ours, theirs) => ours.or_else(|| theirs.clone()),
        };
        Ok(())
    }

    pub fn intersect_with(&mut self, other: &Self) -> Result<()> {
        self.filter.intersect_with(&other.filter)
    }

    pub fn fold_to_rate(&mut self, rate: f64) -> Result<bool> {
        self.room = 0;
        self.filter.fold_to_rate(rate)
    }

    #[inline(always)]
    pub fn is_count_due(&self) -> bool {
        self.room < 0
    }

    /// Counts the bits, and returns the warning the first time that they show too many keys.
    pub fn count(&mut self) -> Option<String> {
        let filter = &self.filter;
        self.room = ENDLESS;
        if self.warned || filter.is_growing() {
            return None;
        }
        let room = filter.room();
        // A window by count always makes room, but a union can overfill it.
        self.warned = (room == 0 || room == usize::MAX) && filter.is_overfull();
        if !self.warned {
            // The least step keeps repeated keys from paying for a pass over the filter each.
            self.room = room.try_into().unwrap_or(ENDLESS).max(room_when_empty(filter) / 16);
        }
        let way_out = match (filter.is_window(), filter.is_counting()) {
            (true, _) if filter.periods().is_none() => "merge fewer windows",
            (true, _) => "call advance() more often",
            (_, true) => "remove keys",
            _ => "none for a filter that grows",
        };
        self.warned.then(|| {
            format!(
                "the filter is past its capacity of {} keys, and its false-positive rate is {:.3e}, \
                 not {:.3e}: give a larger capacity, or {way_out}",
                filter.capacity(),
                filter.current_rate(),
                filter.rate()
            )
        })
    }

    pub fn parameters(&self) -> String {
        let (filter, rule) = (&self.filter, self.filter.text_rule());
        let key_type = filter.key_type().map(|key_type| format!(" key_type='{key_type}'"));
        let periods = filter.periods().map(|periods| format!(" periods={periods}"));
        let unusual = [
            (periods.is_some(), periods.unwrap_or_default()),
            (key_type.is_some(), key_type.unwrap_or_default()),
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
}

/// For a window by time, that of one period.
fn room_when_empty(filter: &AnyFilter) -> i64 {
    (filter.capacity() / filter.periods().unwrap_or(1)).try_into().unwrap_or(ENDLESS)
}

pub fn seed(filter: &AnyFilter) -> u64 {
    filter.plans().next().map_or(0, |plan| plan.seed())
}
