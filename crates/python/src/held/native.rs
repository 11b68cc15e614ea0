//! A native filter, and the count that notices when it is past its capacity.

use crate::batch::{Chunk, answers};
use crate::error::OrRaise;
use crate::key::Value;
use crate::workers;
use arrow_buffer::BooleanBuffer;
use bloomline::{AnyFilter, Insert, Key, Layout, Probe, Result};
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
    warned: bool,
}

impl Native {
    pub fn empty(filter: AnyFilter) -> Self {
        Self { room: room_when_empty(&filter), ..Self::filled(filter) }
    }

    /// A filter that holds an unknown number of keys.
    pub fn filled(filter: AnyFilter) -> Self {
        Self { filter, spark_schema: None, room: 0, warned: false }
    }

    pub fn try_clone(&self) -> Result<Self> {
        let (filter, spark_schema) = (self.filter.try_clone()?, self.spark_schema.clone());
        Ok(Self { filter, spark_schema, ..*self })
    }

    #[inline(always)]
    pub fn insert_key<K: Key + ?Sized>(&mut self, key: &K) -> Result<bool> {
        let new = self.filter.try_insert(key)?;
        self.room -= i64::from(new);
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

    pub fn insert(&mut self, chunk: &Chunk) -> PyResult<()> {
        self.room -= chunk.len() as i64;
        let (filter, column) = match chunk {
            Chunk::Hashed(keys) => return keys.insert_into(&mut self.filter).or_raise(),
            Chunk::Plain(hashes, kinds) => {
                return self.filter.insert_hashes(hashes, *kinds, None).or_raise();
            }
            Chunk::Column(column) => (&mut self.filter, nulls_as_keys(column.clone())),
        };
        match workers::pool_for(column.len()) {
            Some(pool) => pool.install(|| bloomline_arrow::par_insert(filter, &column)),
            None => bloomline_arrow::insert(filter, &column),
        }
        .or_raise()
    }

    pub fn insert_new(&mut self, chunk: &Chunk) -> PyResult<BooleanBuffer> {
        self.room -= chunk.len() as i64;
        let filter = &mut self.filter;
        match chunk {
            Chunk::Hashed(keys) => answers(keys.len(), |new| keys.insert_new_into(filter, new)),
            Chunk::Plain(hashes, kinds) => {
                answers(hashes.len(), |new| filter.insert_hashes(hashes, *kinds, Some(new)))
            }
            Chunk::Column(column) => {
                let new = bloomline_arrow::insert_new(filter, &nulls_as_keys(column.clone()));
                Ok(new.or_raise()?.into_parts().0)
            }
        }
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
        self.warned = room == 0 && filter.is_overfull();
        if !self.warned {
            // The least step keeps repeated keys from paying for a pass over the filter each.
            self.room = room.max(filter.capacity() / 16).try_into().unwrap_or(ENDLESS);
        }
        self.warned.then(|| {
            format!(
                "the filter is past its capacity of {} keys, and its false-positive rate is {:.3e}, \
                 not {:.3e}: give a larger capacity, or none for a filter that grows",
                filter.capacity(),
                filter.current_rate(),
                filter.rate()
            )
        })
    }

    pub fn parameters(&self) -> String {
        let (filter, rule) = (&self.filter, self.filter.text_rule());
        let key_type = filter.key_type().map(|key_type| format!(" key_type='{key_type}'"));
        let unusual = [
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

fn room_when_empty(filter: &AnyFilter) -> i64 {
    filter.capacity().try_into().unwrap_or(ENDLESS)
}

pub fn seed(filter: &AnyFilter) -> u64 {
    filter.plans().next().map_or(0, |plan| plan.seed())
}
