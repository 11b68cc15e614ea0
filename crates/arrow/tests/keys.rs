//! Every Arrow type holds the same keys as the core crate's own types.

use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::{NullBuffer, i256};
use arrow_schema::{DataType, Field, IntervalUnit};
use bloomline::{BloomFilter, Decimal, Key, KeyHash, TextRule, TimeSpan, Timestamp};
use bloomline_arrow::{check_key_type, contains, hash, insert, tuple};
use std::sync::Arc;

fn hashes(column: &dyn Array) -> Vec<Option<u64>> {
    hash(column, TextRule::NONE).unwrap().as_raw().iter().collect()
}

fn of(key: &(impl Key + ?Sized)) -> Option<u64> {
    Some(KeyHash::of(key).to_raw())
}

/// A sliced column of `value` and a null.
fn column<T: ArrowPrimitiveType>(value: T::Native) -> PrimitiveArray<T> {
    PrimitiveArray::from_iter([Some(T::default_value()), Some(value), None]).slice(1, 2)
}

fn decimal<T: DecimalType>(unscaled: T::Native, scale: i8) -> PrimitiveArray<T> {
    column::<T>(unscaled).with_precision_and_scale(T::MAX_PRECISION, scale).unwrap()
}

#[track_caller]
fn assert_all_hold(key: &(impl Key + ?Sized), columns: &[&dyn Array]) {
    for column in columns {
        assert_eq!(hashes(*column), [of(key), None], "{}", column.data_type());
    }
}

#[test]
fn equal_numbers_are_one_key() {
    let half = <Float16Type as ArrowPrimitiveType>::Native::from_f32;
    assert_all_hold(
        &100,
        &[
            &column::<Int8Type>(100),
            &column::<Int16Type>(100),
            &column::<Int32Type>(100),
            &column::<Int64Type>(100),
            &column::<UInt8Type>(100),
            &column::<UInt16Type>(100),
            &column::<UInt32Type>(100),
            &column::<UInt64Type>(100),
            &column::<Float16Type>(half(100.0)),
            &column::<Float32Type>(100.0),
            &column::<Float64Type>(100.0),
            &decimal::<Decimal32Type>(10_000, 2),
            &decimal::<Decimal64Type>(1, -2),
            &decimal::<Decimal128Type>(10i128.pow(32), 30),
            &decimal::<Decimal256Type>(i256::from(10).wrapping_pow(72), 70),
        ],
    );
    assert_all_hold(&-7, &[&column::<Int8Type>(-7), &column::<Int64Type>(-7)]);
    assert_all_hold(&4_000_000_000u64, &[&column::<UInt32Type>(4_000_000_000)]);
    assert_all_hold(&1, &[&BooleanArray::from(vec![Some(false), Some(true), None]).slice(1, 2)]);
    assert_all_hold(
        &Decimal::new(-25, 2),
        &[
            &column::<Float16Type>(half(-0.25)),
            &decimal::<Decimal32Type>(-250, 3),
            &decimal::<Decimal256Type>(i256::from(10).wrapping_pow(68) * i256::from(-25), 70),
        ],
    );
    assert_all_hold(&-2f64.powi(255), &[&decimal::<Decimal256Type>(i256::MIN, 0)]);
}

#[test]
fn there_is_one_zero_and_one_nan() {
    assert_all_hold(&0, &[&column::<Float64Type>(-0.0), &column::<Float32Type>(-0.0)]);
    let payload = f64::from_bits(0xfff8_0000_0000_0123);
    assert_all_hold(
        &f64::NAN,
        &[&column::<Float64Type>(payload), &column::<Float32Type>(f32::NAN)],
    );
}

#[test]
fn equal_times_are_one_key() {
    const SECS: i64 = -3 * 86_400;
    assert_all_hold(
        &Timestamp::from_days(-3),
        &[
            &column::<Date32Type>(-3),
            &column::<Date64Type>(SECS * 1000),
            &column::<TimestampSecondType>(SECS),
            &column::<TimestampMillisecondType>(SECS * 1000).with_timezone("+05:30"),
            &column::<TimestampMicrosecondType>(SECS * 1_000_000),
            &column::<TimestampNanosecondType>(SECS * 1_000_000_000),
        ],
    );
    assert_all_hold(&Timestamp::from_secs(i64::MAX), &[&column::<TimestampSecondType>(i64::MAX)]);
    assert_all_hold(
        &TimeSpan::from_secs(61),
        &[
            &column::<Time32SecondType>(61),
            &column::<Time32MillisecondType>(61_000),
            &column::<Time64MicrosecondType>(61_000_000),
            &column::<Time64NanosecondType>(61_000_000_000),
            &column::<DurationSecondType>(61),
            &column::<DurationMillisecondType>(61_000),
            &column::<DurationMicrosecondType>(61_000_000),
            &column::<DurationNanosecondType>(61_000_000_000),
        ],
    );
}

#[test]
fn text_and_bytes_are_one_key() {
    // Views hold up to 12 bytes inline.
    for text in ["", "é", "twelve bytes", "thirteen byte", &"long ".repeat(30)] {
        let rows = [Some("x".repeat(text.len())), Some(text.to_owned()), None];
        let texts = || rows.iter().map(Option::as_deref);
        let fixed =
            FixedSizeBinaryArray::try_from_sparse_iter_with_size(texts(), text.len() as i32);
        assert_all_hold(
            text,
            &[
                &StringArray::from_iter(texts()).slice(1, 2),
                &LargeStringArray::from_iter(texts()).slice(1, 2),
                &StringViewArray::from_iter(texts()).slice(1, 2),
                &BinaryArray::from_iter(texts()).slice(1, 2),
                &LargeBinaryArray::from_iter(texts()).slice(1, 2),
                &BinaryViewArray::from_iter(texts()).slice(1, 2),
                &fixed.unwrap().slice(1, 2),
                &DictionaryArray::<UInt16Type>::from_iter(texts()).slice(1, 2),
            ],
        );
    }
}

#[test]
fn a_dictionary_inserts_only_the_values_that_its_rows_use() {
    // The larger one is too large to pass over for so few rows.
    for size in [6, 10_000] {
        let values = Int64Array::from_iter((0..size).map(|value| (value != 2).then_some(value)));
        let nulls = NullBuffer::from(vec![true, true, false, false, true, true]);
        let indices = Int32Array::new(vec![5, 1, 3, -9, 2, 1].into(), Some(nulls));
        let column = DictionaryArray::new(indices, Arc::new(values)).slice(1, 5);
        assert_eq!(hashes(&column), [of(&1), None, None, None, of(&1)]);

        let mut filter = BloomFilter::new(100, 0.01).unwrap();
        let mut expected = filter.clone();
        insert(&mut filter, &column).unwrap();
        expected.insert(&1);
        assert_eq!(filter, expected);
    }
}

#[test]
fn a_dictionary_with_few_values_probes_as_its_rows_would() {
    let mut filter = BloomFilter::new(100, 1e-9).unwrap();
    filter.insert_batch(&[0, 10]);
    for middle in [Some(11), None] {
        let values = [Some(10), middle, Some(12)];
        let is_valid = |row: i8| row % 5 != 0;
        let indices = (0..100).map(|row| if is_valid(row) { row % 3 } else { -(row % 2) });
        let indices = Int8Array::new(indices.collect(), Some((0..100).map(is_valid).collect()));
        let column = DictionaryArray::new(indices, Arc::new(Int64Array::from_iter(values)));
        let rows = (3..100).map(|row| values[row as usize % 3].filter(|_| is_valid(row)));

        let found = contains(&filter, &column.slice(3, 97)).unwrap();
        let expected = contains(&filter, &Int64Array::from_iter(rows)).unwrap();
        assert_eq!((found.values(), found.nulls()), (expected.values(), expected.nulls()));
    }
}

#[test]
fn columns_of_only_nulls_hold_no_key() {
    let dictionary = DataType::Dictionary(DataType::Int8.into(), DataType::Utf8.into());
    let record = DataType::Struct(vec![Field::new("a", dictionary.clone(), true)].into());
    for data_type in [DataType::Null, DataType::Utf8View, DataType::Int64, dictionary, record] {
        let mut filter = BloomFilter::new(100, 0.01).unwrap();
        for rows in [0, 70] {
            let column = new_null_array(&data_type, rows);
            insert(&mut filter, &column).unwrap();
            assert_eq!(contains(&filter, &column).unwrap(), BooleanArray::new_null(rows));
        }
        assert_eq!(filter.fill(), 0.0, "{data_type}");
    }
}

#[test]
fn several_columns_are_a_tuple() {
    let ids: ArrayRef = Arc::new(Int16Array::from(vec![Some(1), None, Some(3), Some(4)]));
    let names: ArrayRef =
        Arc::new(DictionaryArray::<Int8Type>::from_iter([Some("a"), Some("b"), None, Some("d")]));
    let pairs = tuple(&[ids.clone(), names.clone()]).unwrap();
    assert_eq!(hashes(&pairs), [of(&(1, "a")), None, None, of(&(4, "d"))]);
    assert_eq!(hashes(&pairs.slice(3, 1)), [of(&(4, "d"))]);
    assert_eq!(hashes(&tuple(std::slice::from_ref(&ids)).unwrap()), hashes(&ids));

    let nested = tuple(&[names, Arc::new(pairs.clone()), ids]).unwrap();
    assert_eq!(hashes(&nested)[0], of(&("a", (1, "a"), 1)));

    let (fields, columns, _) = pairs.into_parts();
    let masked = StructArray::new(fields, columns, Some(vec![false, true, true, true].into()));
    assert_eq!(hashes(&masked), [None, None, None, of(&(4, "d"))]);
}

#[test]
fn nested_structs_are_the_cores_nested_tuples() {
    let text = |text: &str| Arc::new(StringArray::from(vec![text])) as ArrayRef;
    let row = |parts: &[ArrayRef]| Arc::new(tuple(parts).unwrap()) as ArrayRef;
    let port: ArrayRef = Arc::new(Int32Array::from(vec![443]));
    let nested = |from, to| hashes(&row(&[text(from), row(&[text(to), port.clone()])]));
    assert_eq!(nested("a", "b"), [of(&("a", ("b", 443)))]);
    assert_ne!(nested("a", "b"), nested("b", "a"));

    let endpoint = row(&[text("b"), port.clone()]);
    let encoded = DictionaryArray::new(Int8Array::from(vec![0]), endpoint.clone());
    for endpoint in [row(&[endpoint]), Arc::new(encoded)] {
        assert_eq!(hashes(&row(&[text("a"), endpoint])), nested("a", "b"));
    }
}

#[test]
fn columns_of_one_length_hash_as_their_values_do() {
    for len in 0..70 {
        let rows =
            Vec::from_iter((0..43).map(|row| format!("{:070}", row * 37)[70 - len..].to_owned()));
        let expected = Vec::from_iter(rows[3..].iter().map(of));
        let fixed = rows.iter().map(Some);
        let fixed =
            FixedSizeBinaryArray::try_from_sparse_iter_with_size(fixed, len as i32).unwrap();
        let columns: [&dyn Array; 3] = [
            &StringArray::from_iter_values(&rows),
            &StringViewArray::from_iter_values(&rows),
            &fixed,
        ];
        for column in columns {
            assert_eq!(hashes(&column.slice(3, 40)), expected, "{len}, {}", column.data_type());
        }
    }
}

#[test]
fn a_tuple_needs_columns_of_one_length() {
    let ragged = [new_null_array(&DataType::Int8, 2), new_null_array(&DataType::Int8, 3)];
    assert!(tuple(&ragged).unwrap_err().to_string().ends_with("their lengths are [2, 3]"));
    assert!(tuple(&[]).is_err());
}

#[test]
fn an_unsupported_type_is_named() {
    let interval = DataType::Interval(IntervalUnit::DayTime);
    for data_type in [
        interval.clone(),
        DataType::Dictionary(DataType::Int8.into(), interval.clone().into()),
        DataType::Struct(vec![Field::new("a", interval, true)].into()),
    ] {
        let mut filter = BloomFilter::new(100, 0.01).unwrap();
        let column = new_null_array(&data_type, 3);
        for error in [
            check_key_type(&data_type).unwrap_err(),
            insert(&mut filter, &column).unwrap_err(),
            contains(&filter, &column).unwrap_err(),
        ] {
            assert!(error.to_string().contains("type Interval(DayTime) cannot be"), "{error}");
        }
    }
}
