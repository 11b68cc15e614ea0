//! Generated queries, with filters forced on. `scripts/check/join-soundness` shows what they catch.

use crate::generate::{Queries, TABLE_ROWS, table};
use crate::support::{Pair, Plan, dropped, run, text};
use datafusion::common::exec_err;
use datafusion::error::Result;
use datafusion::logical_expr::LogicalPlan;
use datafusion::prelude::{SessionConfig, SessionContext};
use futures::FutureExt;
use rand::prelude::*;
use std::panic::AssertUnwindSafe;
use std::path::Path;

const QUERIES_A_SEED: usize = 25;

/// `JOIN_FILTER_SEEDS` asks for a longer run.
fn seeds() -> u64 {
    std::env::var("JOIN_FILTER_SEEDS").map_or(40, |seeds| seeds.parse().unwrap())
}

async fn sessions(seed: u64, folder: Option<&Path>) -> Pair {
    let mut random = StdRng::seed_from_u64(seed);
    let mut config = SessionConfig::new()
        .with_target_partitions(random.random_range(1..4))
        .with_batch_size(*[3, 16, 8192].choose(&mut random).unwrap());
    let options = config.options_mut();
    options.optimizer.prefer_hash_join = random.random_bool(0.8);
    options.execution.parquet.pushdown_filters = random.random_bool(0.3);
    // DataFusion's own dynamic filters lose the NaNs of a Parquet file.
    let has_nan = folder.is_none() || random.random_bool(0.3);
    options.optimizer.enable_join_dynamic_filter_pushdown = folder.is_none() || !has_nan;
    if random.random_bool(0.5) {
        options.optimizer.hash_join_single_partition_threshold = 0;
        options.optimizer.hash_join_single_partition_threshold_rows = 0;
    }
    let pair = Pair::new(config).forced().await;
    // So that some sources give up part of the way through.
    if random.random_bool(0.2) {
        let bytes = random.random_range(0..30_000);
        pair.filtered.sql(&format!("SET bloomline.join_filter_memory = {bytes}")).await.unwrap();
    }
    for (index, rows) in TABLE_ROWS.into_iter().enumerate() {
        let (name, rows) = (format!("t{index}"), table(&mut random, rows, has_nan));
        match folder {
            Some(folder) => pair.add_file(&name, &rows, folder, 4).await,
            None => pair.add_table(&name, &rows, random.random_range(1..3)),
        }
    }
    pair
}

async fn answer(session: &SessionContext, optimized: &LogicalPlan) -> Result<(Vec<String>, Plan)> {
    let state = session.state();
    let plan = state.query_planner().create_physical_plan(optimized, &state).await?;
    let rows = AssertUnwindSafe(run(session, &plan)).catch_unwind().await;
    Ok((rows.unwrap_or_else(|_| exec_err!("panicked:\n{}", text(&plan)))?, plan))
}

async fn compare(first_seed: u64, folder: Option<&Path>) {
    let (mut asked, mut compared, mut telling) = (0, 0, 0);
    for seed in first_seed..first_seed + seeds() {
        let (pair, mut queries) = (sessions(seed, folder).await, Queries::new(seed));
        for _ in 0..QUERIES_A_SEED {
            let sql = queries.query();
            asked += 1;
            // DataFusion refuses a few of the queries.
            let Ok(frame) = pair.plain.sql(&sql).await else { continue };
            let Ok(optimized) = frame.into_optimized_plan() else { continue };
            let Ok((expected, _)) = answer(&pair.plain, &optimized).await else { continue };
            let answered = answer(&pair.filtered, &optimized).await;
            let (found, plan) =
                answered.unwrap_or_else(|error| panic!("seed {seed}: {sql}\n{error}"));
            assert!(
                found == expected,
                "seed {seed}: {sql}\n{found:?}\n{expected:?}\n{}",
                text(&plan)
            );
            compared += 1;
            telling += usize::from(!found.is_empty() && dropped(&plan) > 0);
        }
    }
    println!(
        "{compared} of {asked} compared; in {telling}, filters dropped rows and some were left"
    );
    assert!(compared > asked * 9 / 10 && telling > asked / 5);
}

#[tokio::test]
async fn tables_in_memory_give_the_same_rows() {
    compare(0, None).await;
}

#[tokio::test]
async fn parquet_files_give_the_same_rows() {
    compare(1 << 32, Some(tempfile::tempdir().unwrap().path())).await;
}
