//! A format and a key type that are chosen at run time.

use crate::support::Outcome;
use bloomline::compat::ForeignFormat::{Bip37, Guava, Parquet, Spark, SparkJoin};
use bloomline::compat::ForeignKeyType::{Bytes, Float32, Float64, Int32, Int64, Text};
use bloomline::compat::{AnyForeign, Bip37Filter, ForeignKeys, GuavaFilter, ParquetFilter};
use bloomline::compat::{SparkFilter, SparkJoinFilter};

#[test]
fn every_format_and_key_type_matches_its_typed_filter() -> Outcome {
    let text = Vec::from_iter((0..400).map(|key| key.to_string().repeat(key % 5)));
    let bytes = Vec::from_iter(text.iter().map(String::as_bytes));
    let (ints, longs) = (Vec::from_iter(0..400i32), Vec::from_iter(0..400i64));
    let floats = Vec::from_iter((0..400i16).map(f32::from));
    let doubles = Vec::from_iter((0..400).map(f64::from));
    macro_rules! check {
        ($($format:ident, $key_type:ident, $batch:ident($keys:ident), $typed:ty;)+) => {$(
            let mut any = AnyForeign::new($format, $key_type, 200, 0.1)?;
            let (mut typed, mut bitmap) = (<$typed>::from_bytes(&any.to_bytes())?, [[0; 7]; 2]);
            assert_eq!(
                any.insert_batch_into(ForeignKeys::$batch(&$keys[..200]), &mut bitmap[0])?,
                typed.insert_batch_into(&$keys[..200], &mut bitmap[1])
            );
            assert_eq!(any, AnyForeign::from_bytes($format, $key_type, &typed.to_bytes())?);
            any.contains_batch_into(ForeignKeys::$batch(&$keys), &mut bitmap[0])?;
            typed.contains_batch_into(&$keys, &mut bitmap[1]);
            assert_eq!(bitmap[0], bitmap[1]);

            let mut union = any.empty_like()?;
            union.union_with(&any)?;
            assert_eq!((union.format(), union.current_rate()), ($format, typed.current_rate()));
        )+};
    }
    check! {
        Guava, Int32, Int32(ints), GuavaFilter<i32>;
        Guava, Int64, Int64(longs), GuavaFilter<i64>;
        Guava, Text, Bytes(bytes), GuavaFilter<[u8]>;
        Spark, Int32, Int32(ints), SparkFilter<i32>;
        Spark, Int64, Int64(longs), SparkFilter<i64>;
        Spark, Bytes, Bytes(bytes), SparkFilter<[u8]>;
        SparkJoin, Int32, Int32(ints), SparkJoinFilter<i32>;
        SparkJoin, Int64, Int64(longs), SparkJoinFilter<i64>;
        SparkJoin, Float32, Float32(floats), SparkJoinFilter<f32>;
        SparkJoin, Float64, Float64(doubles), SparkJoinFilter<f64>;
        SparkJoin, Text, Bytes(bytes), SparkJoinFilter<[u8]>;
        Parquet, Int32, Int32(ints), ParquetFilter<i32>;
        Parquet, Int64, Int64(longs), ParquetFilter<i64>;
        Parquet, Float32, Float32(floats), ParquetFilter<f32>;
        Parquet, Float64, Float64(doubles), ParquetFilter<f64>;
        Parquet, Bytes, Bytes(bytes), ParquetFilter<[u8]>;
        Bip37, Bytes, Bytes(bytes), Bip37Filter;
    }
    Ok(())
}

#[test]
fn another_key_type_or_format_is_refused_by_name() -> Outcome {
    let new = |format, key_type| AnyForeign::new(format, key_type, 100, 0.01);
    let mut filter = new(Spark, Int64)?;
    let errors = [
        new(Bip37, Int32).unwrap_err(),
        filter.insert_batch(ForeignKeys::Bytes(&[b"7"])).unwrap_err(),
        filter.contains_batch_into(ForeignKeys::Float64(&[7.0]), &mut [0]).unwrap_err(),
        filter.union_with(&new(SparkJoin, Int64)?).unwrap_err(),
        filter.intersect_with(&new(Spark, Int32)?).unwrap_err(),
    ];
    assert_eq!(
        errors.map(|error| error.to_string()),
        [
            "a BIP37 filter has no int32 keys: choose one of text, bytes",
            "the filter holds int64 keys, but these are bytes: convert them to int64",
            "the filter holds int64 keys, but these are float64: convert them to int64",
            "the filters differ in format: Spark and Spark join",
            "the filters differ in key type: int64 and int32",
        ]
    );
    assert_eq!(filter.count_ones(), 0);
    Ok(())
}
