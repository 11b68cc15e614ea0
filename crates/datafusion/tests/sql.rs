//! The two functions in real queries, on several partitions.

use bloomline::{AnyFilter, BloomFilter, KeyType, Kinds, TextRule, UuidBytes};
use bloomline_datafusion::BloomAgg;
use datafusion::arrow::array::{ArrayRef, AsArray, FixedSizeBinaryArray, Int64Array, RecordBatch};
use datafusion::arrow::datatypes::{DataType, Field, Int64Type, Schema};
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::datasource::MemTable;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::logical_expr::{Expr, ExprSchemable};
use datafusion::prelude::{DataFrame, SessionConfig, SessionContext};
use std::sync::Arc;

const PARTITIONS: usize = 4;
const PROBE_ROWS: i64 = 2000;

/// Adds a table of `id` and `n`, in which `n` is sometimes null.
fn add_table(context: &SessionContext, name: &str, rows: i64, n: fn(i64) -> i64) {
    let ids: ArrayRef = Arc::new(Int64Array::from_iter_values(0..rows));
    let ns = Int64Array::from_iter((0..rows).map(|id| (id % 11 != 3).then(|| n(id))));
    let batch = RecordBatch::try_from_iter([("id", ids), ("n", Arc::new(ns))]).unwrap();
    let share = rows as usize / PARTITIONS;
    let partitions = (0..PARTITIONS).map(|part| vec![batch.slice(part * share, share)]).collect();
    let table = MemTable::try_new(batch.schema(), partitions).unwrap();
    context.register_table(name, Arc::new(table)).unwrap();
}

fn config() -> SessionConfig {
    SessionConfig::new().with_target_partitions(PARTITIONS).with_batch_size(256)
}

fn with_tables(mut context: SessionContext) -> SessionContext {
    bloomline_datafusion::register(&mut context).unwrap();
    add_table(&context, "build", 200, |id| id * 7 % 1000);
    add_table(&context, "probe", PROBE_ROWS, |id| id);
    context
}

fn context() -> SessionContext {
    with_tables(SessionContext::new_with_config(config()))
}

async fn first_column(frame: DataFrame) -> Vec<ArrayRef> {
    frame.collect().await.unwrap().iter().map(|batch| batch.column(0).clone()).collect()
}

async fn sorted_ids(frame: DataFrame) -> Vec<i64> {
    let columns = first_column(frame).await;
    let ids = columns.iter().flat_map(|ids| ids.as_primitive::<Int64Type>().values().to_vec());
    let mut ids: Vec<i64> = ids.collect();
    ids.sort_unstable();
    ids
}

async fn ids(context: &SessionContext, sql: &str) -> Vec<i64> {
    sorted_ids(context.sql(sql).await.unwrap_or_else(|error| panic!("{sql}: {error}"))).await
}

/// `filter` is the query's `$1`.
async fn ids_with(context: &SessionContext, sql: &str, filter: &AnyFilter) -> Vec<i64> {
    let stored = vec![ScalarValue::Binary(Some(filter.to_bytes()))];
    sorted_ids(context.sql(sql).await.unwrap().with_param_values(stored).unwrap()).await
}

async fn filters(context: &SessionContext, sql: &str) -> Vec<BloomFilter> {
    let columns = first_column(context.sql(sql).await.unwrap()).await;
    let stored = columns.iter().flat_map(|column| column.as_binary_view().iter());
    stored.map(|bytes| BloomFilter::from_bytes(bytes.unwrap()).unwrap()).collect()
}

async fn error(context: &SessionContext, sql: &str) -> String {
    let run = async { context.sql(sql).await?.collect().await };
    run.await.expect_err(sql).to_string()
}

/// SQL for a key of each type, made from `n`.
fn key_expressions() -> Vec<String> {
    let to = |value: &str, data_type: &str| format!("arrow_cast({value}, '{data_type}')");
    let (small, text) = ("n % 127", "'a name of some length ' || CAST(n AS VARCHAR)");
    let mut keys = vec![
        "n < 0".to_owned(),
        to(small, "Int8"),
        to(small, "UInt8"),
        "n / -8.0".to_owned(),
        to("CAST(n AS INT)", "Date32"),
        to("CAST(n AS INT)", "Time32(Second)"),
        to("n * 86400000", "Date64"),
        to(&to("CAST(n + 1000 AS VARCHAR)", "Binary"), "FixedSizeBinary(4)"),
        format!("struct(n, {text})"),
        "struct(n, id % 1)".to_owned(),
    ];
    let from_number = "Int16; Int32; Int64; UInt16; UInt32; UInt64; Float16; Float32; Float64; \
        Decimal32(9, 2); Decimal64(18, 4); Decimal128(38, 10); Decimal256(70, 50); \
        Timestamp(Second, None); Timestamp(Nanosecond, Some(\"+02:00\")); Time64(Microsecond); \
        Duration(Millisecond); Dictionary(Int16, Int64)";
    let from_text =
        "Utf8; LargeUtf8; Utf8View; Binary; LargeBinary; BinaryView; Dictionary(Int32, Utf8)";
    keys.extend(from_number.split("; ").map(|data_type| to("n", data_type)));
    keys.extend(from_text.split("; ").map(|data_type| to(text, data_type)));
    keys
}

#[tokio::test(flavor = "multi_thread")]
async fn a_prefiltered_semi_join_returns_the_plain_rows_for_every_key_type() {
    let context = context();
    for key in key_expressions() {
        let with = format!(
            "WITH p AS (SELECT id, {key} AS k FROM probe), b AS (SELECT {key} AS k FROM build)"
        );
        let prefilter = "bloom_contains((SELECT bloom_agg(k) FROM b), k)";
        let join = "k IN (SELECT k FROM b)";
        let select = async |condition: &str| {
            ids(&context, &format!("{with} SELECT id FROM p WHERE {condition}")).await
        };
        let plain = select(join).await;
        assert!(!plain.is_empty(), "{key}");
        assert_eq!(select(&format!("{prefilter} AND {join}")).await, plain, "{key}");
        let extra = select(prefilter).await.len() - plain.len();
        assert!(extra < 100, "{key} passed {extra} rows that do not match");
    }
}

#[tokio::test]
async fn an_empty_build_side_passes_no_row() {
    let context = context();
    for build in ["id < 0", "n IS NULL", "false"] {
        let filter = format!("SELECT bloom_agg(n) FROM build WHERE {build}");
        assert_eq!(filters(&context, &filter).await[0].fill(), 0.0);
        let join = format!("n IN (SELECT n FROM build WHERE {build})");
        let prefilter = format!("bloom_contains(({filter}), n)");
        for condition in [format!("{prefilter} AND {join}"), join, prefilter] {
            let sql = format!("SELECT id FROM probe WHERE {condition}");
            assert!(ids(&context, &sql).await.is_empty(), "{sql}");
        }
    }
}

#[tokio::test]
async fn a_subquery_or_a_frame_with_no_rows_gives_an_empty_filter() {
    let context = context();
    // Only the ids below 200 have a row in `build`.
    let correlated = "SELECT id FROM probe p
        WHERE NOT bloom_contains((SELECT bloom_agg(b.id, 1e-9) FROM build b WHERE b.id = p.id), id)";
    assert_eq!(ids(&context, correlated).await, Vec::from_iter(200..PROBE_ROWS));

    let first_seen = "SELECT id FROM (
            SELECT id, bloom_agg(id % 3, 1e-9)
                OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS earlier
            FROM build WHERE id < 9)
        WHERE NOT bloom_contains(earlier, id % 3)";
    assert_eq!(ids(&context, first_seen).await, [0, 1, 2]);
}

#[tokio::test]
async fn a_null_key_or_filter_gives_null() {
    let context = context();
    let (every_row, filter) = (Vec::from_iter(0..PROBE_ROWS), "(SELECT bloom_agg(n) FROM build)");
    let no_filter = "(SELECT f FROM (SELECT bloom_agg(n) AS f FROM build) WHERE f IS NULL)";
    let null_keys = ids(&context, "SELECT id FROM probe WHERE n IS NULL").await;
    for (arguments, expected) in [
        (format!("{filter}, n"), &null_keys),
        (format!("{filter}, NULL"), &every_row),
        (format!("{no_filter}, n"), &every_row),
        ("NULL, n".to_owned(), &every_row),
        ("NULL, 1".to_owned(), &every_row),
    ] {
        let sql = format!("SELECT id FROM probe WHERE bloom_contains({arguments}) IS NULL");
        assert_eq!(&ids(&context, &sql).await, expected, "{arguments}");
    }
}

#[tokio::test]
async fn the_result_is_the_core_crates_filter() {
    let context = context();
    let mut expected = BloomFilter::new(200, 0.001).unwrap();
    expected.extend(0..200);
    for call in ["id % 200, 0.001", "DISTINCT id % 200, 1.0 / 1000", "id % 200, 1e-3 ORDER BY n"] {
        let sql = format!("SELECT bloom_agg({call}) FROM probe");
        assert_eq!(filters(&context, &sql).await, std::slice::from_ref(&expected), "{call}");
    }
    assert_eq!(filters(&context, "SELECT bloom_agg(id) FROM build").await[0].rate(), 0.01);

    let sql = "SELECT bloom_agg(id) OVER (ORDER BY id) FROM build WHERE id < 3 ORDER BY id";
    let running = filters(&context, sql).await;
    assert_eq!(running.iter().map(BloomFilter::capacity).collect::<Vec<_>>(), [1, 2, 3]);
}

#[tokio::test]
async fn partitions_that_outgrow_the_cap_lose_no_key() {
    // The first overflows in every partition, and the second only as they merge.
    for max_bytes in [1024, 24_000] {
        let context = context();
        context.register_udaf(BloomAgg::with_max_bytes(max_bytes).unwrap().into());
        let filter = &filters(&context, "SELECT bloom_agg(id) FROM probe").await[0];
        assert!((0..PROBE_ROWS).all(|id| filter.contains(&id)));
        assert!(filter.size_in_bytes() as u64 <= max_bytes);
        assert_eq!(filter.rate() > 0.01, max_bytes == 1024);
    }
    assert!(BloomAgg::with_max_bytes(1).is_err() && BloomAgg::with_max_bytes(3 << 30).is_err());
}

#[tokio::test]
async fn state_starts_small_and_counts_against_the_memory_limit() {
    let runtime = RuntimeEnvBuilder::new().with_memory_limit(2 << 20, 1.0).build_arc().unwrap();
    let context = with_tables(SessionContext::new_with_config_rt(config(), runtime));
    assert_eq!(filters(&context, "SELECT bloom_agg(n) FROM build GROUP BY id").await.len(), 200);
    let error = error(&context, "SELECT bloom_agg(value) FROM range(400000)").await;
    assert!(error.contains("Resources exhausted"), "{error}");
}

#[tokio::test]
async fn each_row_may_have_its_own_filter() {
    let context = context();
    let sql = "SELECT p.id FROM probe p JOIN build b ON p.n = b.n AND p.id % 5 = b.id % 5";
    let plain = ids(&context, sql).await;
    assert!(!plain.is_empty());
    for data_type in ["BinaryView", "Binary", "LargeBinary", "Dictionary(Int32, Binary)"] {
        let sql = format!(
            "WITH f AS (SELECT id % 5 AS g, arrow_cast(bloom_agg(n, 1e-9), '{data_type}') AS f
                        FROM build GROUP BY g)
             SELECT id FROM probe LEFT JOIN f ON id % 5 = g WHERE bloom_contains(f, n)"
        );
        assert_eq!(ids(&context, &sql).await, plain, "{data_type}");
    }
    let correlated = "WITH b AS (SELECT id % 5 AS g, n FROM build) SELECT id FROM probe p
        WHERE bloom_contains((SELECT bloom_agg(b.n, 1e-9) FROM b WHERE g = p.id % 5), n)";
    assert_eq!(ids(&context, correlated).await, plain);
}

#[tokio::test]
async fn a_subquery_filter_works_wherever_an_expression_does() {
    let context = context();
    let plain = ids(&context, "SELECT id FROM probe WHERE n IN (SELECT n FROM build)").await;
    let call = "bloom_contains((SELECT bloom_agg(n, 1e-9) FROM build), p.n)";
    let never = "bloom_contains((SELECT bloom_agg(n + 0.5, 1e-9) FROM build), p.n)";
    for sql in [
        format!("SELECT id FROM probe p WHERE {call} AND NOT {never} AND ({call} OR id < 0)"),
        format!("SELECT id FROM (SELECT id, {call} AS hit, {never} FROM probe p) WHERE hit"),
        format!("SELECT p.id FROM probe p JOIN probe q ON p.id = q.id AND {call}"),
        format!("SELECT id FROM probe p GROUP BY id HAVING bool_or({call})"),
        format!("SELECT id FROM probe p ORDER BY {call} DESC NULLS LAST LIMIT {}", plain.len()),
        "SELECT id FROM probe, (SELECT bloom_agg(n, 1e-9) f FROM build) WHERE bloom_contains(f, n)"
            .to_owned(),
    ] {
        assert_eq!(ids(&context, &sql).await, plain, "{sql}");
    }
}

#[tokio::test]
async fn a_filter_from_outside_keeps_its_text_rule() {
    let context = context();
    let rule = TextRule { ignore_case: true, trim: false };
    let sql = "SELECT id FROM probe WHERE bloom_contains($1, 'ROW ' || CAST(id AS VARCHAR))";
    // Filters of one length follow each other.
    for id in [5, 6] {
        let builder = AnyFilter::builder().capacity(100).rate(1e-9).growing(true);
        let mut filter = builder.text_rule(rule).build().unwrap();
        filter.insert(&format!("row {id}"));
        assert_eq!(ids_with(&context, sql, &filter).await, [id]);
    }
}

/// DataFusion clones a binary scalar's bytes for every batch, and only a list's pointer.
#[tokio::test]
async fn a_constant_filter_is_planned_as_a_shared_list() {
    let context = context();
    let stored = BloomFilter::new(10, 0.01).unwrap().to_bytes();
    let hex: String = stored.iter().map(|byte| format!("{byte:02x}")).collect();
    for filter in ["(SELECT bloom_agg(n) FROM build)".to_owned(), format!("X'{hex}'")] {
        let sql = format!("SELECT id FROM probe WHERE bloom_contains({filter}, n)");
        let plan = context.sql(&sql).await.unwrap().into_optimized_plan().unwrap();
        let mut shared = Vec::new();
        plan.apply(|node| {
            if let [Expr::ScalarFunction(call)] = &node.expressions()[..] {
                let is_constant =
                    matches!(call.args[0], Expr::Literal(..) | Expr::ScalarSubquery(_));
                shared.push(is_constant && call.args[0].get_type(node.schema())?.is_nested());
            }
            Ok(TreeNodeRecursion::Continue)
        })
        .unwrap();
        assert_eq!(shared, [true], "{plan}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_join_that_casts_keeps_its_rows_or_is_refused() {
    let context = context();
    let time = |unit: &str, zone: &str| {
        format!(
            "arrow_cast(arrow_cast(n * 3600, 'Timestamp(Second, None)'), 'Timestamp({unit}, {zone})')"
        )
    };
    let (local, big) = (time("Second", "None"), "n + 9007199254740992");
    let cases = [
        ("n", "CAST(n AS VARCHAR)", Some("text")),
        ("n", "CAST(n AS DATE)", Some("integer")),
        ("struct(id, n)", "struct(id, CAST(n AS VARCHAR))", Some("")),
        ("n / 10.0", "CAST(n / 10.0 AS DECIMAL(9, 1))", Some("cast both sides")),
        (&local, &time("Second", "Some(\"+02:00\")"), Some("no zone")),
        (&local, &time("Nanosecond", "Some(\"+00:00\")"), None),
        ("n", "CAST(n AS DECIMAL(9, 1))", None),
        ("CAST(n AS VARCHAR)", "arrow_cast(CAST(n AS VARCHAR), 'Binary')", None),
        (big, &format!("CAST({big} AS DOUBLE)"), None),
        ("n + 16777216", "CAST(n + 16777216 AS REAL)", None),
    ];
    for (left, right, refusal) in cases {
        for (build, probe) in [(left, right), (right, left)] {
            let select = format!(
                "WITH p AS (SELECT id, {probe} AS k FROM probe), b AS (SELECT {build} AS k FROM build)
                 SELECT id FROM p WHERE"
            );
            let prefiltered = format!("{select} bloom_contains((SELECT bloom_agg(k) FROM b), k)");
            if let Some(refusal) = refusal {
                let error = error(&context, &prefiltered).await;
                assert!(error.starts_with("bloom_contains") && error.contains(refusal), "{error}");
                continue;
            }
            let plain = ids(&context, &format!("{select} k IN (SELECT k FROM b)")).await;
            let kept = ids(&context, &prefiltered).await;
            assert!(!plain.is_empty() && plain.iter().all(|id| kept.contains(id)), "{prefiltered}");
        }
    }
}

#[tokio::test]
async fn kinds_pass_through_every_partitions_state() {
    // The smaller cap hands on filters, and the larger one hashes.
    for max_bytes in [1024, 1 << 20] {
        let context = context();
        context.register_udaf(BloomAgg::with_max_bytes(max_bytes).unwrap().into());
        let sql = "SELECT bloom_agg(CAST(n AS VARCHAR)) FROM probe";
        assert_eq!(filters(&context, sql).await[0].kinds(), Kinds::TEXT);
    }
}

#[tokio::test]
async fn a_uuid_column_holds_uuids() {
    let context = context();
    let field = Field::new("id", DataType::FixedSizeBinary(16), false)
        .with_metadata([("ARROW:extension:name", "arrow.uuid")]);
    let uuids = FixedSizeBinaryArray::try_from_iter([[b'A'; 16]].iter()).unwrap();
    let batch = RecordBatch::try_new(Schema::new(vec![field]).into(), vec![Arc::new(uuids)]);
    context.register_batch("uuids", batch.unwrap()).unwrap();
    assert_eq!(filters(&context, "SELECT bloom_agg(id) FROM uuids").await[0].kinds(), Kinds::UUID);

    // Read as bytes, the column would be put in lower case.
    let rule = TextRule { ignore_case: true, trim: false };
    let mut filter = AnyFilter::builder().capacity(100).text_rule(rule).build().unwrap();
    filter.insert(&UuidBytes([b'A'; 16]));
    let sql = "SELECT 7 FROM uuids WHERE bloom_contains($1, id)";
    assert_eq!(ids_with(&context, sql, &filter).await, [7]);
}

#[tokio::test]
async fn text_is_read_as_the_filters_key_type() {
    let builder = AnyFilter::builder().capacity(100).rate(1e-9).key_type(KeyType::Int64);
    let mut filter = builder.build().unwrap();
    filter.insert(&5);
    let sql = "SELECT id FROM probe WHERE bloom_contains($1, CAST(n AS VARCHAR))";
    assert_eq!(ids_with(&context(), sql, &filter).await, [5]);
}

#[tokio::test]
async fn bad_arguments_are_named() {
    let context = context();
    for (call, message) in [
        ("bloom_agg(n, 0)", "rate is 0.0, but must be above 0 and below 1"),
        ("bloom_agg(n, 1.0)", "rate is 1.0, but"),
        ("bloom_agg(n, -1)", "rate is -1.0, but"),
        ("bloom_agg(n, CAST('NaN' AS DOUBLE))", "rate is NaN, but"),
        ("bloom_agg(n, NULL)", "the rate must be a constant"),
        ("bloom_agg(n, id)", "the rate must be a constant"),
        ("bloom_agg(n, 'low')", "the rate must be a number, but is Utf8"),
        ("bloom_agg(n, 0.1, 2)", "takes a key and an optional rate"),
        ("bloom_agg(INTERVAL '1' DAY)", "type Interval(MonthDayNano) cannot be"),
        ("bloom_contains(X'00', INTERVAL '1' DAY)", "type Interval(MonthDayNano) cannot be"),
        ("bloom_contains(n, n)", "the filter must be binary, but is Int64"),
        ("bloom_contains(X'0102', n)", "bloom_contains\ncaused by"),
    ] {
        let error = error(&context, &format!("SELECT {call} FROM build")).await;
        assert!(error.contains(message), "{call}: {error}");
    }
}
