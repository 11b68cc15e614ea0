//! Each type of key, alone and with another.

use crate::support::{Pair, batch, dropped, text};
use datafusion::arrow::array::{ArrayRef, Float64Array, Int64Array, StructArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Field, TimeUnit};
use std::sync::Arc;

fn numbers(values: impl IntoIterator<Item = i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter(values.into_iter().map(Some).chain([None])))
}

fn as_type(numbers: &ArrayRef, to: &DataType) -> ArrayRef {
    let through = match to {
        DataType::Date32 | DataType::Time32(_) => DataType::Int32,
        DataType::FixedSizeBinary(_) => DataType::Binary,
        DataType::BinaryView | DataType::Dictionary(..) => DataType::Utf8,
        DataType::Struct(fields) => {
            return Arc::new(StructArray::new(fields.clone(), vec![numbers.clone()], None));
        }
        _ => DataType::Int64,
    };
    cast(&cast(numbers, &through).unwrap(), to).unwrap()
}

async fn check(pair: &Pair, small: ArrayRef, large: ArrayRef) {
    let types = format!("{} and {}", small.data_type(), large.data_type());
    for (name, key) in [("small", small), ("large", large)] {
        pair.define(&format!("DROP TABLE IF EXISTS {name}")).await;
        let other = Arc::new(Int64Array::from(vec![1; key.len()]));
        pair.add_table(name, &batch([("key", key), ("other", other)]), 2);
    }
    for equals in ["=", "IS NOT DISTINCT FROM"] {
        for second in ["", &format!("AND (small.other {equals} large.other)")] {
            let sql = format!(
                "SELECT * FROM small JOIN large ON (small.key {equals} large.key) {second}"
            );
            let (rows, plan) = pair.agree(&sql).await;
            assert!(!rows.is_empty() && dropped(&plan) > 0, "{types}: {sql}\n{}", text(&plan));
        }
    }
}

#[tokio::test]
async fn every_key_type_is_filtered() {
    use DataType::*;
    let pair = Pair::of(2).forced().await;
    let zoned = Timestamp(TimeUnit::Millisecond, Some("+05:30".into()));
    let dictionary = Dictionary(Int16.into(), Utf8.into());
    let nested = Struct(vec![Field::new("part", Int64, true)].into());
    let types = [
        Boolean,
        Int8,
        UInt16,
        Int32,
        UInt64,
        Float32,
        Float64,
        Decimal128(20, 2),
        Decimal256(50, 3),
        Utf8,
        LargeUtf8,
        Utf8View,
        Binary,
        BinaryView,
        FixedSizeBinary(8),
        Date32,
        Date64,
        Timestamp(TimeUnit::Nanosecond, None),
        zoned.clone(),
        Time32(TimeUnit::Second),
        Time64(TimeUnit::Microsecond),
        Duration(TimeUnit::Second),
        dictionary.clone(),
        nested,
    ];
    let casts = [
        (Int32, Int64),
        (UInt64, Int8),
        (Int64, Float32),
        (Decimal128(20, 2), Float64),
        (Int64, Utf8),
        (Decimal128(20, 2), Decimal128(12, 5)),
        (Utf8, Utf8View),
        (dictionary, Utf8),
        (Timestamp(TimeUnit::Second, Some("+05:30".into())), zoned),
    ];
    for (small, large) in types.map(|same| (same.clone(), same)).into_iter().chain(casts) {
        let wanted = numbers(if small == Boolean { vec![0] } else { vec![0, 7, 7, 50] });
        check(&pair, as_type(&wanted, &small), as_type(&numbers(0..100), &large)).await;
    }
}

#[tokio::test]
async fn integers_that_a_cast_rounds_together_still_match() {
    let small = Arc::new(Float64Array::from(vec![2f64.powi(60)]));
    check(
        &Pair::of(2).forced().await,
        small,
        numbers([5, 6, (1 << 60) - 1, 1 << 60, (1 << 60) + 1]),
    )
    .await;
}

#[tokio::test]
async fn a_nan_in_a_parquet_file_still_matches() {
    let (pair, folder) = (Pair::of(1).forced().await, tempfile::tempdir().unwrap());
    pair.define("SET datafusion.optimizer.join_reordering = false").await;
    let floats = || Arc::new(Float64Array::from(vec![1.0, 2.0, f64::NAN]));
    pair.add_file("stored", &batch([("key", floats())]), folder.path(), 3).await;
    pair.add_table("wanted", &batch([("id", Arc::new(Int64Array::from(vec![7])))]), 1);
    pair.add_table(
        "links",
        &batch([("key", floats()), ("id", Arc::new(Int64Array::from(vec![5, 6, 7])))]),
        1,
    );
    let sql = "SELECT key FROM wanted JOIN
               (SELECT stored.key, id FROM links JOIN stored USING (key) GROUP BY 1, 2) AS found USING (id)";
    assert_eq!(pair.agree(sql).await.0, ["NaN"]);
}

#[tokio::test]
async fn a_key_that_cannot_be_hashed_is_left_out() {
    let pair = Pair::of(1).forced().await;
    let spans = "SELECT value AS n, CAST(concat_of AS INTERVAL) AS span FROM \
                 (SELECT value, CAST(value AS VARCHAR) || ' days' AS concat_of FROM range";
    pair.define(&format!("CREATE TABLE small AS {spans}(3))")).await;
    pair.define(&format!("CREATE TABLE large AS {spans}(90))")).await;
    assert!(
        !text(&pair.agree("SELECT * FROM small JOIN large USING (span)").await.1).contains("Bloom")
    );
    assert!(dropped(&pair.agree("SELECT * FROM small JOIN large USING (span, n)").await.1) > 0);
}

#[tokio::test]
async fn a_key_may_be_a_folder_name_or_missing_from_a_file() {
    let (pair, folder) = (Pair::of(2).forced().await, tempfile::tempdir().unwrap());
    for (day, name) in [(1, "id"), (2, "id"), (3, "other")] {
        let path = folder.path().join(format!("day={day}"));
        std::fs::create_dir(&path).unwrap();
        let rows = batch([("n", numbers(0..9)), (name, numbers(0..9))]);
        pair.add_file(&format!("part{day}"), &rows, &path, 4).await;
    }
    let table = "events (n BIGINT, id BIGINT, day INT) STORED AS PARQUET PARTITIONED BY (day)";
    pair.define(&format!("CREATE EXTERNAL TABLE {table} LOCATION '{}/'", folder.path().display()))
        .await;
    pair.add_table(
        "wanted",
        &batch([("key", as_type(&numbers([2]), &DataType::Int32)), ("id", numbers([2]))]),
        1,
    );
    for (on, rows) in [
        ("key = day", 10),
        ("wanted.id = events.id", 2),
        ("wanted.id IS NOT DISTINCT FROM events.id", 14),
    ] {
        assert_eq!(
            pair.agree(&format!("SELECT * FROM wanted JOIN events ON {on}")).await.0.len(),
            rows
        );
    }
}
