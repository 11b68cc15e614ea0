//! The changes that a batch can make to a native filter.

use crate::batch::{Chunk, answers};
use crate::error::OrRaise;
use crate::workers;
use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;
use bloomline::{Insert, KeyHash, KeyRules, Kinds, Remove, Result};
use bloomline_arrow::nulls_as_keys;
use pyo3::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Add,
    /// Add, and mark the rows that were new.
    AddNew,
    /// Remove, and mark the rows that were found.
    Remove,
}

impl Change {
    /// Changes the filter once for each row, and returns the marks.
    pub fn make(
        self,
        filter: &mut (impl Remove + Send),
        chunk: &Chunk,
    ) -> PyResult<Option<BooleanBuffer>> {
        let rows = chunk.len();
        let (hashes, kinds) = match chunk {
            Chunk::Column(column) => return self.make_by_column(filter, column),
            // Only a probe's rows have several hashes.
            Chunk::Hashed(keys) => (keys.hashes(), keys.kinds()),
            Chunk::Plain(hashes, kinds) => (&hashes[..], *kinds),
        };
        assert_eq!(hashes.len(), rows);
        match self {
            Self::Add => filter.insert_hashes(hashes, kinds, None).or_raise().map(|()| None),
            Self::AddNew => {
                answers(rows, |new| filter.insert_hashes(hashes, kinds, Some(new))).map(Some)
            }
            Self::Remove => answers(rows, |found| filter.remove_hashes(hashes, found)).map(Some),
        }
    }

    fn make_by_column(
        self,
        filter: &mut (impl Remove + Send),
        column: &ArrayRef,
    ) -> PyResult<Option<BooleanBuffer>> {
        let column = nulls_as_keys(column.clone());
        let marks = match self {
            Self::Add => match workers::pool_for(column.len()) {
                Some(pool) => pool.install(|| bloomline_arrow::par_insert(filter, &column)),
                None => bloomline_arrow::insert(filter, &column),
            }
            .map(|()| None),
            Self::AddNew => bloomline_arrow::insert_new(filter, &column).map(Some),
            Self::Remove => bloomline_arrow::remove(filter, &column).map(Some),
        };
        Ok(marks.or_raise()?.map(|marks| marks.into_parts().0))
    }

    /// Raises what a filter with these rules would, and changes nothing.
    pub fn rehearse(self, rules: KeyRules, chunk: &Chunk) -> PyResult<()> {
        self.make(&mut StandIn(rules), chunk).map(drop)
    }
}

/// A filter that reads keys by these rules, and keeps none.
struct StandIn(KeyRules);

impl Insert for StandIn {
    fn key_rules(&self) -> KeyRules {
        self.0
    }

    fn insert_hashes(&mut self, _: &[KeyHash], _: Kinds, _: Option<&mut [u64]>) -> Result<()> {
        Ok(())
    }
}

impl Remove for StandIn {
    fn remove_hashes(&mut self, _: &[KeyHash], _: &mut [u64]) -> Result<usize> {
        Ok(0)
    }
}
