//! Memory, cancelling, running twice, and inputs with no end.

use crate::placement::{SALES, add_shops};
use crate::support::{Pair, batch, dropped, plan, run, sorted_rows, text, total};
use datafusion::arrow::array::{Int64Array, RecordBatch};
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::streaming::StreamingTable;
use datafusion::common::exec_err;
use datafusion::execution::memory_pool::{GreedyMemoryPool, MemoryPool};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SendableRecordBatchStream, SessionStateBuilder, TaskContext};
use datafusion::physical_plan::execution_plan::reset_plan_states;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::PartitionStream;
use datafusion::physical_plan::{ExecutionPlanProperties, common, execute_stream};
use datafusion::prelude::SessionConfig;
use futures::{FutureExt, StreamExt, stream};
use std::sync::Arc;

const ONE_TOWN: &str = "SELECT * FROM sales JOIN shops USING (shop) WHERE town = 3";

fn with_pool(bytes: usize) -> (Pair, Arc<dyn MemoryPool>) {
    let pool: Arc<dyn MemoryPool> = Arc::new(GreedyMemoryPool::new(bytes));
    let runtime = RuntimeEnvBuilder::new().with_memory_pool(pool.clone()).build_arc().unwrap();
    let config = SessionConfig::new().with_target_partitions(2);
    let pair = Pair::from_builder(|| {
        SessionStateBuilder::new().with_config(config.clone()).with_runtime_env(runtime.clone())
    });
    add_shops(&pair);
    (pair, pool)
}

/// Gives shops 0 to 9 once, and then fails or hangs.
#[derive(Debug)]
struct Feed {
    rows: RecordBatch,
    schema: SchemaRef,
    fails: bool,
    /// Each open stream holds a clone.
    open: Arc<()>,
}

impl PartitionStream for Feed {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let (open, failure) = (self.open.clone(), self.fails.then(|| exec_err!("the feed broke")));
        let batches = stream::iter([Ok(self.rows.clone())])
            .chain(stream::iter(failure))
            .chain(stream::pending());
        Box::pin(RecordBatchStreamAdapter::new(
            self.schema.clone(),
            batches.inspect(move |_| drop(open.clone())),
        ))
    }
}

/// Returns a count of the feed's open streams.
fn add_feed(pair: &Pair, fails: bool, is_infinite: bool) -> impl Fn() -> usize + use<> {
    let rows = batch([("shop", Arc::new(Int64Array::from_iter_values(0..10)))]);
    let (schema, open) = (rows.schema(), Arc::new(()));
    let feed = Arc::new(Feed { rows, schema: schema.clone(), fails, open: open.clone() });
    let table =
        StreamingTable::try_new(schema, vec![feed]).unwrap().with_infinite_table(is_infinite);
    pair.filtered.register_table("feed", Arc::new(table)).unwrap();
    move || Arc::strong_count(&open) - 2
}

/// The runtime has one thread, so this lets every other task run until it waits.
async fn settle() {
    for _ in 0..1000 {
        tokio::task::yield_now().await;
    }
}

#[tokio::test]
async fn without_room_the_query_runs_unfiltered() {
    let (pair, _) = with_pool(20_000);
    let sql = "SELECT * FROM sales JOIN (VALUES (3), (4)) AS wanted(shop) USING (shop)";
    let (rows, plan) = pair.agree(sql).await;
    assert_eq!((rows.len(), dropped(&plan)), (SALES / 50, 0));
    assert_eq!(total(&plan, "BloomBuildExec", "filters_abandoned"), 1);
}

#[tokio::test]
async fn a_cancelled_query_stops_reading_and_frees_its_memory() {
    let (pair, pool) = with_pool(1 << 30);
    let pair = pair.forced().await;
    let open_streams = add_feed(&pair, false, false);
    let plan = plan(&pair.filtered, "SELECT * FROM sales JOIN sales AS again USING (id) JOIN feed ON feed.shop = again.shop JOIN shops ON shops.shop = feed.shop").await;
    assert!(text(&plan).contains("BloomBuildExec"));
    let mut batches = execute_stream(plan, pair.filtered.task_ctx()).unwrap();
    for _ in 0..10 {
        assert!(batches.next().now_or_never().is_none());
        settle().await;
    }
    assert!(open_streams() == 1 && pool.reserved() > 0);
    drop(batches);
    settle().await;
    assert_eq!((open_streams(), pool.reserved()), (0, 0));
}

#[tokio::test]
async fn filters_count_against_the_pool() {
    let (pair, pool) = with_pool(1 << 30);
    let mut reserved = Vec::new();
    for session in pair.sessions() {
        let plan = plan(session, ONE_TOWN).await;
        let mut batches = plan.execute(0, session.task_ctx()).unwrap();
        batches.next().await.unwrap().unwrap();
        reserved.push((pool.reserved(), total(&plan, "BloomBuildExec", "filter_bytes")));
        drop((batches, plan));
        settle().await;
        assert_eq!(pool.reserved(), 0);
    }
    let [(plain, _), (filtered, filter_bytes)] = reserved[..] else { unreachable!() };
    assert!(filter_bytes > 0 && filtered >= plain + filter_bytes, "{reserved:?}");
}

#[tokio::test]
async fn an_error_in_a_source_reaches_the_caller() {
    let pair = with_pool(1 << 30).0.forced().await;
    let _ = add_feed(&pair, true, false);
    let plan =
        plan(&pair.filtered, "SELECT * FROM feed JOIN sales USING (shop) WHERE feed.shop % 2 = 0")
            .await;
    assert!(text(&plan).contains("BloomBuildExec"));
    let error = run(&pair.filtered, &plan).await.unwrap_err();
    assert!(error.to_string().contains("the feed broke"), "{error}");
}

#[tokio::test]
async fn inputs_with_no_end_get_no_filter() {
    let pair = with_pool(1 << 30).0.forced().await;
    let _ = add_feed(&pair, false, true);
    let counting = "WITH RECURSIVE up AS (SELECT 0 AS shop UNION ALL SELECT shop + 1 FROM up)";
    for sql in [
        "SELECT * FROM shops JOIN feed USING (shop)",
        &format!("{counting} SELECT * FROM shops JOIN up USING (shop)"),
    ] {
        assert!(!text(&plan(&pair.filtered, sql).await).contains("Bloom"), "{sql}");
    }
}

#[tokio::test]
async fn under_a_limit_no_more_is_read_than_without_filters() {
    let (pair, _) = with_pool(1 << 30);
    let is_filtered = async |end: &str| {
        text(&plan(&pair.filtered, &format!("{ONE_TOWN} {end}")).await).contains("Bloom")
    };
    for reorders in [true, false] {
        pair.define(&format!("SET datafusion.optimizer.join_reordering = {reorders}")).await;
        assert!(!is_filtered("LIMIT 5").await && is_filtered("ORDER BY id LIMIT 5").await);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_plan_runs_again_and_a_partition_at_a_time() {
    for (partitions, reorders) in [(1, true), (1, false), (3, true), (3, false)] {
        let pair = Pair::of(partitions);
        add_shops(&pair);
        pair.define(&format!("SET datafusion.optimizer.join_reordering = {reorders}")).await;
        let (expected, plan) = pair.agree(ONE_TOWN).await;
        assert!(dropped(&plan) > 0);
        assert!(run(&pair.filtered, &plan).await.unwrap() == expected);

        let (plan, mut batches) = (reset_plan_states(plan).unwrap(), Vec::new());
        for partition in 0..plan.output_partitioning().partition_count() {
            batches.extend(
                common::collect(plan.execute(partition, pair.filtered.task_ctx()).unwrap())
                    .await
                    .unwrap(),
            );
        }
        assert!(sorted_rows(&batches) == expected && dropped(&plan) > 0);
    }
}
