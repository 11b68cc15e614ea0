//! Hands filters to the scan that they stand on, so that it reads less.

use super::key_set::KeySet;
use crate::join::exec::Plan;
use crate::join::spec::ProbeSpec;
use datafusion::common::config::ConfigOptions;
use datafusion::common::{ScalarValue, Statistics};
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::datasource::source::DataSourceExec;
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_plan::statistics::{StatisticsArgs, StatisticsContext};
use std::sync::Arc;

/// A range that covers more of a column's own would skip too little to pay for checking it.
const MAX_SHARE_OF_RANGE: f64 = 0.9;

/// Skipping scattered rows costs a Parquet reader more than decoding them, unless so few are left.
#[cfg(feature = "parquet")]
const MAX_SHARE_OF_ROWS: f64 = 0.0015;

/// A copy of `scan` that leaves out rows that the filters rule out, if it can.
pub(super) fn narrowed(
    scan: &Plan,
    filters: &[(&ProbeSpec, Arc<KeySet>)],
    options: &ConfigOptions,
) -> Option<Plan> {
    let exec = scan.downcast_ref::<DataSourceExec>().filter(|_| scan.fetch().is_none())?;
    // A table in memory skips nothing, and its statistics take a pass over every batch.
    if exec.data_source().is::<MemorySourceConfig>() {
        return None;
    }
    let statistics = StatisticsContext::new().compute_arc(scan, &StatisticsArgs::new()).ok()?;
    // In a scan, a key that fails on a row would fail the query.
    let filters =
        filters.iter().filter(|(spec, _)| spec.key.columns.iter().all(|key| key.is::<Column>()));

    let mut conditions = Vec::new();
    for (spec, key_set) in filters.clone().filter(|(spec, _)| !spec.keeps_nulls) {
        for (column, range) in spec.key.columns.iter().zip(&key_set.ranges) {
            let Some(range) = range else { continue };
            let widths =
                width(&range.least, &range.greatest).zip(column_width(column, &statistics));
            if widths.is_none_or(|(wanted, all)| wanted < MAX_SHARE_OF_RANGE * all) {
                conditions.push(range.condition(column));
            }
        }
    }
    let pushed = (!conditions.is_empty())
        .then(|| exec.data_source().try_pushdown_filters(conditions, options));
    let source = pushed.and_then(|pushed| pushed.ok()?.updated_node);

    #[cfg(feature = "parquet")]
    let source = strongest(filters, &statistics, options)
        .and_then(|(spec, key_set)| {
            let source = source.as_ref().unwrap_or(exec.data_source());
            super::row_filter::added_to(source.as_ref(), spec, key_set, options)
        })
        .or(source);
    Some(Arc::new(exec.clone().with_data_source(source?)))
}

fn width(least: &ScalarValue, greatest: &ScalarValue) -> Option<f64> {
    let is_comparable = least.data_type() == greatest.data_type();
    is_comparable.then(|| least.distance_u64(greatest))?.map(|width| width as f64)
}

fn column_width(column: &PhysicalExprRef, statistics: &Statistics) -> Option<f64> {
    let known = statistics.column_statistics.get(column.downcast_ref::<Column>()?.index())?;
    width(known.min_value.get_value()?, known.max_value.get_value()?)
}

/// The filter to apply before decoding, if one should drop enough rows.
#[cfg(feature = "parquet")]
fn strongest<'a, 'spec>(
    filters: impl Iterator<Item = &'a (&'spec ProbeSpec, Arc<KeySet>)>,
    statistics: &Statistics,
    options: &ConfigOptions,
) -> Option<&'a (&'spec ProbeSpec, Arc<KeySet>)> {
    // The range of the key's widest column stands for the number of distinct keys.
    let share = |(spec, key_set): &(&ProbeSpec, Arc<KeySet>)| {
        let widths = spec.key.columns.iter().filter_map(|column| column_width(column, statistics));
        let distinct = widths.reduce(f64::max)?.min(*statistics.num_rows.get_value()? as f64);
        Some(key_set.rows as f64 / distinct)
    };
    let shares = filters.map(|filter| (share(filter).unwrap_or(1.0), filter));
    let (share, filter) = shares.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let is_forced = crate::JoinFilterOptions::of(options).force_join_filters;
    (is_forced || share <= MAX_SHARE_OF_ROWS).then_some(filter)
}
