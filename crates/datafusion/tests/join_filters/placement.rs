//! Where filters go under the default settings, and where they must not.

use crate::support::{Pair, batch, dropped, plan, run, text, total};
use datafusion::arrow::array::{ArrayRef, Int64Array};
use datafusion::arrow::datatypes::DataType;
use datafusion::logical_expr::{ColumnarValue, Volatility, create_udf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

pub const SALES: usize = 100_000;

fn column(rows: usize, value: impl Fn(i64) -> i64) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values((0..rows as i64).map(value)))
}

/// Each of 100 shops has 1,000 sales, and each of 10 towns has 10 shops.
pub fn add_shops(pair: &Pair) {
    let sales = batch([("id", column(SALES, |id| id)), ("shop", column(SALES, |id| id % 100))]);
    pair.add_table("sales", &sales, 2);
    pair.add_table(
        "shops",
        &batch([("shop", column(100, |shop| shop)), ("town", column(100, |shop| shop % 10))]),
        1,
    );
    pair.add_table(
        "towns",
        &batch([("town", column(10, |town| town)), ("size", column(10, |town| town * 5))]),
        1,
    );
}

fn shops(partitions: usize) -> Pair {
    let pair = Pair::of(partitions);
    add_shops(&pair);
    pair
}

#[tokio::test]
async fn a_filter_reaches_the_large_table() {
    let pair = shops(2);
    for from in [
        "sales JOIN shops USING (shop) WHERE town = 3",
        "sales JOIN shops USING (shop) JOIN towns USING (town) WHERE size = 15",
        "(SELECT shop, sum(id) FROM sales GROUP BY shop) AS s JOIN shops USING (shop) WHERE town = 3",
        "(SELECT shop, rank() OVER (PARTITION BY shop ORDER BY id) FROM sales) AS s JOIN shops USING (shop) WHERE town = 3",
        "(SELECT shop + 1 AS shop FROM sales) AS s JOIN shops USING (shop) WHERE town = 3",
        "(SELECT shop FROM sales UNION ALL SELECT size FROM towns) AS s JOIN shops USING (shop) WHERE town = 3",
        "shops LEFT JOIN sales USING (shop) WHERE town = 3",
        "shops WHERE town = 3 AND NOT EXISTS (SELECT 1 FROM sales WHERE sales.shop = shops.shop AND id > shops.town)",
    ] {
        let (_, plan) = pair.agree(&format!("SELECT * FROM {from}")).await;
        assert!(dropped(&plan) >= SALES * 89 / 100, "{from}\n{}", text(&plan));
    }
}

#[tokio::test]
async fn the_build_side_is_thinned_and_the_other_is_read_once() {
    let pair = shops(2);
    pair.define("SET datafusion.optimizer.join_reordering = false").await;
    let (_, plan) = pair.agree("SELECT * FROM sales JOIN shops USING (shop) WHERE town = 3").await;
    assert_eq!(total(&plan, "HashJoinExec", "build_input_rows"), SALES / 10);
    assert_eq!(total(&plan, "FilterExec", "output_rows"), 10);
}

#[tokio::test]
async fn of_two_sides_that_look_alike_the_smaller_thins_the_larger() {
    let pair = shops(2);
    for from in ["sales AS rare JOIN sales AS most", "sales AS most JOIN sales AS rare"] {
        let sql = format!(
            "SELECT id FROM {from} USING (id) WHERE rare.shop % 99 = 3 AND most.shop % 99 <> 4"
        );
        let (_, plan) = pair.agree(&sql).await;
        assert!(dropped(&plan) > SALES * 9 / 10, "{}", text(&plan));
    }
}

#[tokio::test]
async fn explain_shows_filters_until_set_turns_them_off() {
    let pair = shops(2);
    let explain = async |how: &str| {
        let sql = format!("{how} SELECT * FROM sales JOIN shops USING (shop) WHERE town = 3");
        run(&pair.filtered, &plan(&pair.filtered, &sql).await).await.unwrap().concat()
    };
    let shown = explain("EXPLAIN").await;
    assert!(shown.contains("BloomBuildExec: filters=[#1(shop@0)]"), "{shown}");
    assert!(shown.contains("BloomProbeExec: filters=[#1(shop@1)]"), "{shown}");
    assert!(explain("EXPLAIN FORMAT TREE").await.contains("BloomProbeExec"));
    pair.define("SET datafusion.explain.analyze_level = summary").await;
    let analyzed = explain("EXPLAIN ANALYZE").await;
    let probe = analyzed.lines().find(|line| line.contains("BloomProbeExec")).unwrap();
    assert!(
        probe.contains("input_rows=100.0 K") && probe.contains("output_rows=10.00 K"),
        "{probe}"
    );
    assert!(analyzed.contains("filter_bytes="), "{analyzed}");
    pair.filtered.sql("SET bloomline.join_filters = false").await.unwrap();
    assert!(!explain("EXPLAIN").await.contains("Bloom"));
}

#[tokio::test]
async fn a_weak_filter_stands_aside() {
    let (_, plan) =
        shops(1).agree("SELECT * FROM sales JOIN shops USING (shop) WHERE town <> 3").await;
    assert!((1..SALES / 20).contains(&dropped(&plan)), "{}", dropped(&plan));
}

#[tokio::test]
async fn no_expression_sees_part_of_a_group() {
    // The filter probes the first batch, drops shop 7's first sale, and stands aside. That shop's
    // count must not then be seen as 999, or less.
    let sql =
        "SELECT * FROM (SELECT shop, 1 / (count(*) / 1000) AS one FROM sales GROUP BY shop) AS s
               JOIN shops USING (shop) WHERE shops.shop * 2 + town <> 21";
    assert_eq!(shops(1).agree(sql).await.0.len(), 99);
}

#[tokio::test]
async fn a_cast_is_not_blamed_for_rows_that_the_join_never_sees() {
    let pair = shops(1).forced().await;
    pair.define("CREATE TABLE notes AS VALUES ('3', true), ('77', true), ('none', false)").await;
    let sql =
        "SELECT * FROM (SELECT CAST(column1 AS BIGINT) AS town FROM notes WHERE column2) AS kept
               JOIN (SELECT 3 AS town FROM range(1) UNION ALL SELECT 4) AS wanted USING (town)";
    assert_eq!(pair.agree(sql).await.0, ["3"]);
}

#[tokio::test]
async fn a_volatile_expression_sees_every_row() {
    let pair = Pair::of(1).forced().await;
    add_shops(&pair);
    for session in pair.sessions() {
        let next = AtomicI64::new(0);
        let count = move |arguments: &[ColumnarValue]| {
            let rows = ColumnarValue::values_to_arrays(arguments)?[0].len();
            Ok(ColumnarValue::Array(column(rows, |_| next.fetch_add(1, Ordering::Relaxed))))
        };
        let integer = DataType::Int64;
        session.register_udf(create_udf(
            "ticket",
            vec![integer.clone()],
            integer,
            Volatility::Volatile,
            Arc::new(count),
        ));
    }
    let sql = "SELECT * FROM (SELECT shop, ticket(shop) FROM shops) JOIN towns ON shop = size";
    assert_eq!(pair.agree(sql).await.0.len(), 10);
}

#[tokio::test]
async fn a_parquet_scan_skips_row_groups_and_rows() {
    let (pair, folder) = (shops(2), tempfile::tempdir().unwrap());
    pair.define("SET datafusion.optimizer.enable_join_dynamic_filter_pushdown = false").await;
    let rows = batch([("id", column(SALES, |id| id)), ("price", column(SALES, |id| id % 7))]);
    pair.add_file("prices", &rows, folder.path(), 1000).await;
    let scanned = async |ids: &str| {
        let (_, plan) =
            pair.agree(&format!("SELECT * FROM prices JOIN ({ids}) AS wanted USING (id)")).await;
        total(&plan, "BloomProbeExec", "input_rows")
    };
    assert_eq!(scanned("SELECT value + 5000 AS id FROM range(10000)").await, 10_000);
    assert!(scanned("SELECT shop * 1000 AS id FROM shops").await < 1000);
}
