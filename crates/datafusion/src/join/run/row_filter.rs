//! Has a Parquet scan apply a filter to its key columns first, and decode the others only for the rows
//! that pass.

use super::key_set::{KeySet, as_one, evaluate, kept};
use crate::join::spec::ProbeSpec;
use datafusion::arrow::array::{BooleanArray, RecordBatch};
use datafusion::arrow::datatypes::{DataType, Schema};
use datafusion::common::Result;
use datafusion::common::config::ConfigOptions;
use datafusion::datasource::physical_plan::{
    FileScanConfig, FileScanConfigBuilder, FileSource, ParquetSource,
};
use datafusion::datasource::source::DataSource;
use datafusion::logical_expr::ColumnarValue;
use datafusion::physical_expr::{PhysicalExpr, PhysicalExprRef, conjunction, split_conjunction};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub(super) fn added_to(
    scan: &dyn DataSource,
    spec: &ProbeSpec,
    key_set: &Arc<KeySet>,
    options: &ConfigOptions,
) -> Option<Arc<dyn DataSource>> {
    let (columns, key_set) = (spec.key.columns.clone(), key_set.clone());
    let filter = Arc::new(MayJoin { columns, key_set, keeps_nulls: spec.keeps_nulls });
    let scan = scan.try_pushdown_filters(vec![filter], options).ok()?.updated_node?;
    let files = scan.downcast_ref::<FileScanConfig>()?;
    let parquet = files.file_source().downcast_ref::<ParquetSource>()?;
    // The scan's other conditions then see few rows.
    let predicate = parquet.filter()?;
    let mut conditions = split_conjunction(&predicate);
    conditions.sort_by_key(|condition| !condition.is::<MayJoin>());
    let parquet = parquet
        .with_predicate(conjunction(conditions.into_iter().cloned()))
        .with_pushdown_filters(true);
    Some(Arc::new(
        FileScanConfigBuilder::from(files.clone()).with_source(Arc::new(parquet)).build(),
    ))
}

/// A filter as a condition on rows.
#[derive(Clone, Debug)]
struct MayJoin {
    columns: Vec<PhysicalExprRef>,
    key_set: Arc<KeySet>,
    keeps_nulls: bool,
}

impl PhysicalExpr for MayJoin {
    fn data_type(&self, _: &Schema) -> Result<DataType> {
        Ok(DataType::Boolean)
    }

    fn nullable(&self, _: &Schema) -> Result<bool> {
        Ok(false)
    }

    fn evaluate(&self, batch: &RecordBatch) -> Result<ColumnarValue> {
        let keys = as_one(&evaluate(&self.columns, batch)?)?;
        let found = bloomline_arrow::may_join(self.key_set.filter.filter(), &keys)?;
        Ok(ColumnarValue::Array(Arc::new(BooleanArray::from(kept(&found, self.keeps_nulls)))))
    }

    fn children(&self) -> Vec<&PhysicalExprRef> {
        self.columns.iter().collect()
    }

    fn with_new_children(
        self: Arc<Self>,
        columns: Vec<PhysicalExprRef>,
    ) -> Result<PhysicalExprRef> {
        Ok(Arc::new(Self { columns, ..Self::clone(&self) }))
    }

    fn fmt_sql(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for MayJoin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("bloom_filter")
    }
}

impl PartialEq for MayJoin {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.key_set, &other.key_set)
            && (&self.columns, self.keeps_nulls) == (&other.columns, other.keeps_nulls)
    }
}

impl Eq for MayJoin {}

impl Hash for MayJoin {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.columns.hash(state);
    }
}
