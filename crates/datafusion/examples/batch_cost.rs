//! Prints, as CSV, what a batch costs in a real query as the filter grows.
//!
//! A query's fixed costs cancel between a short and a long scan. Every row holds one key, so that
//! cache misses do not hide a cost that comes from the filter's size alone.

use bloomline::BloomFilter;
use datafusion::arrow::array::{ArrayRef, BinaryArray, Int64Array, RecordBatch};
use datafusion::common::ScalarValue;
use datafusion::datasource::MemTable;
use datafusion::error::Result;
use datafusion::physical_plan::collect;
use datafusion::prelude::{SessionConfig, SessionContext};
use std::sync::Arc;
use std::time::Instant;

const BATCHES: [usize; 2] = [1, 2001];

/// The least of three runs, without planning.
async fn seconds(sql: &str, stored: &[u8], batches: usize) -> Result<f64> {
    let mut context =
        SessionContext::new_with_config(SessionConfig::new().with_target_partitions(1));
    bloomline_datafusion::register(&mut context)?;
    let keys: ArrayRef = Arc::new(Int64Array::from(vec![7; 8192]));
    let batch = RecordBatch::try_from_iter([("key", keys)])?;
    let table = MemTable::try_new(batch.schema(), vec![vec![batch; batches]])?;
    context.register_table("probe", Arc::new(table))?;
    let filter: ArrayRef = Arc::new(BinaryArray::from_vec(vec![stored]));
    context.register_batch("stored", RecordBatch::try_from_iter([("bytes", filter)])?)?;

    let mut least = f64::INFINITY;
    for _ in 0..3 {
        let parameters = vec![ScalarValue::Binary(Some(stored.to_vec()))];
        let frame = context.sql(sql).await?.with_param_values(parameters)?;
        let plan = frame.create_physical_plan().await?;
        let start = Instant::now();
        collect(plan, context.task_ctx()).await?;
        least = least.min(start.elapsed().as_secs_f64());
    }
    Ok(least)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("filter,bytes,micros_per_batch");
    for (name, filter) in [("literal", "$1"), ("subquery", "(SELECT bytes FROM stored)")] {
        let sql = format!("SELECT key FROM probe WHERE bloom_contains({filter}, key)");
        for capacity in [1000, 1_000_000, 10_000_000] {
            let stored = BloomFilter::new(capacity, 0.01)?.to_bytes();
            let [short, long] = BATCHES;
            let extra = seconds(&sql, &stored, long).await? - seconds(&sql, &stored, short).await?;
            println!("{name},{},{:.1}", stored.len(), extra * 1e6 / (long - short) as f64);
        }
    }
    Ok(())
}
