//! What is known of a source's keys: a Bloom filter, and each column's range.

use super::memory::{Budget, Lease};
use crate::join::plan::equal_means_same;
use bloomline::BloomFilter;
use bloomline_arrow::JoinFilter;
use datafusion::arrow::array::{Array, ArrayRef, BooleanArray, RecordBatch};
use datafusion::arrow::buffer::BooleanBuffer;
use datafusion::common::{Result, ScalarValue};
use datafusion::functions_aggregate::min_max::{MaxAccumulator, MinAccumulator};
use datafusion::logical_expr::{Accumulator, Operator};
use datafusion::physical_expr::expressions::{BinaryExpr, lit};
use datafusion::physical_expr::{PhysicalExprRef, conjunction};
use std::sync::Arc;

/// A false positive costs a join's work on one row, a hundred times that of a probe.
const RATE: f64 = 0.002;

/// A filter of this capacity still lies in the first-level cache.
const MIN_CAPACITY: usize = 4096;

#[derive(Debug)]
pub(super) struct KeySet {
    pub filter: JoinFilter,
    #[cfg_attr(not(feature = "parquet"), expect(dead_code))]
    pub rows: usize,
    /// One for each column whose type has an exact order.
    pub ranges: Vec<Option<Range>>,
    _memory: Lease,
}

#[derive(Debug)]
pub(super) struct Range {
    pub least: ScalarValue,
    pub greatest: ScalarValue,
}

impl KeySet {
    /// `None` without memory, or if a key fails on a row, which the join may never have to read.
    pub fn new(
        columns: &[PhysicalExprRef],
        batches: &[RecordBatch],
        budget: &Arc<Budget>,
    ) -> Option<Self> {
        let rows = batches.iter().map(RecordBatch::num_rows).sum();
        let plan = BloomFilter::builder().capacity(MIN_CAPACITY.max(rows)).rate(RATE);
        let memory = budget.lease(plan.plan().ok()?.size_in_bytes().try_into().ok()?)?;
        let mut filter = plan.build().ok()?;
        let mut ranges = Vec::from_iter(columns.iter().map(|_| None));
        for batch in batches {
            let arrays = evaluate(columns, batch).ok()?;
            bloomline_arrow::insert(&mut filter, &as_one(&arrays).ok()?).ok()?;
            arrays
                .iter()
                .zip(&mut ranges)
                .try_for_each(|(array, range)| widen(range, array))
                .ok()?;
        }
        let ranges = ranges.into_iter().map(|range| {
            let (mut least, mut greatest): (MinAccumulator, MaxAccumulator) = range?;
            Some(Range { least: least.evaluate().ok()?, greatest: greatest.evaluate().ok()? })
        });
        Some(Self { filter: filter.into(), rows, ranges: ranges.collect(), _memory: memory })
    }

    pub fn size_in_bytes(&self) -> usize {
        self.filter.filter().size_in_bytes()
    }
}

impl Range {
    /// True in every row whose `column` is one of the keys, and not null.
    pub fn condition(&self, column: &PhysicalExprRef) -> PhysicalExprRef {
        let ends = [(Operator::GtEq, &self.least), (Operator::LtEq, &self.greatest)];
        conjunction(ends.map(|(operator, end)| {
            Arc::new(BinaryExpr::new(column.clone(), operator, lit(end.clone()))) as _
        }))
    }
}

fn widen(range: &mut Option<(MinAccumulator, MaxAccumulator)>, array: &ArrayRef) -> Result<()> {
    let data_type = array.data_type();
    if range.is_none() && equal_means_same(data_type) {
        *range = Some((MinAccumulator::try_new(data_type)?, MaxAccumulator::try_new(data_type)?));
    }
    let Some((least, greatest)) = range else { return Ok(()) };
    least.update_batch(std::slice::from_ref(array))?;
    greatest.update_batch(std::slice::from_ref(array))
}

pub(super) fn evaluate(columns: &[PhysicalExprRef], batch: &RecordBatch) -> Result<Vec<ArrayRef>> {
    columns.iter().map(|column| column.evaluate(batch)?.into_array(batch.num_rows())).collect()
}

/// A key's columns as one.
pub(super) fn as_one(arrays: &[ArrayRef]) -> Result<ArrayRef> {
    Ok(match arrays {
        [only] => only.clone(),
        parts => Arc::new(bloomline_arrow::tuple(parts)?),
    })
}

/// The rows to keep, by a filter's answers. A key with a null in it has a null answer.
pub(super) fn kept(found: &BooleanArray, keeps_nulls: bool) -> BooleanBuffer {
    match found.nulls() {
        Some(nulls) if keeps_nulls => found.values() | &!nulls.inner(),
        _ => found.values().clone(),
    }
}
