//! Pruning, on files from other writers and on files written here.

use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::i256;
use arrow_schema::DataType;
use bloomline_arrow::parquet::{Pruner, row_groups};
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::data_type as stored;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use std::fs::{File, read_to_string};
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

/// One value of a golden file, from its text and the column's type.
fn parse(column_type: &str, text: &str) -> ArrayRef {
    fn one<T: ArrowPrimitiveType<Native: std::str::FromStr>>(text: &str) -> PrimitiveArray<T> {
        PrimitiveArray::from_iter_values([text.parse().ok().expect(text)])
    }
    let hex = |text: &str| -> Vec<u8> {
        let byte = |at| u8::from_str_radix(&text[at..at + 2], 16).unwrap();
        (0..text.len()).step_by(2).map(byte).collect()
    };
    match column_type.split('_').collect::<Vec<_>>()[..] {
        ["int8"] => Arc::new(one::<Int8Type>(text)),
        ["int16"] => Arc::new(one::<Int16Type>(text)),
        ["int32"] => Arc::new(one::<Int32Type>(text)),
        ["int64"] => Arc::new(one::<Int64Type>(text)),
        ["uint8"] => Arc::new(one::<UInt8Type>(text)),
        ["uint32"] => Arc::new(one::<UInt32Type>(text)),
        ["uint64"] => Arc::new(one::<UInt64Type>(text)),
        ["float"] => Arc::new(one::<Float32Type>(text)),
        ["double"] => Arc::new(one::<Float64Type>(text)),
        ["timestamp", "us"] => Arc::new(one::<TimestampMicrosecondType>(text)),
        ["date"] => {
            Arc::new(Date32Array::from(vec![Date32Type::from_naive_date(text.parse().unwrap())]))
        }
        ["decimal", ..] => {
            let scale = text.split_once('.').unwrap().1.len() as i8;
            let unscaled = one::<Decimal128Type>(&text.replace('.', ""));
            Arc::new(unscaled.with_precision_and_scale(38, scale).unwrap())
        }
        ["string"] => Arc::new(StringArray::from(vec![text])),
        ["binary"] => Arc::new(BinaryArray::from_iter_values([hex(text)])),
        ["uuid"] | ["fixed", _] => {
            let bytes = [hex(&text.replace('-', ""))];
            Arc::new(FixedSizeBinaryArray::try_from_iter(bytes.into_iter()).unwrap())
        }
        _ => panic!("unknown type {column_type}"),
    }
}

fn footer(file: &impl parquet::file::reader::ChunkReader) -> ParquetMetaData {
    ParquetMetaDataReader::new().parse_and_finish(file).unwrap()
}

#[test]
fn pruning_agrees_with_the_golden_files() {
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/golden/parquet");
    let Ok(entries) = golden.read_dir() else {
        let notice = format!("skipped the golden files: {} is absent\n", golden.display());
        // Unlike `eprintln`, this shows in a passing test.
        return std::io::stderr().write_all(notice.as_bytes()).unwrap();
    };
    let mut checked = [0; 3];
    for path in entries.map(|entry| entry.unwrap().path()) {
        if path.extension().is_none_or(|extension| extension != "parquet") {
            continue;
        }
        let text = |extension| read_to_string(path.with_extension(extension)).unwrap();
        let manifest: serde_json::Value = serde_json::from_str(&text("json")).unwrap();
        let (file, columns) = (File::open(&path).unwrap(), manifest["columns"].as_array().unwrap());
        let (metadata, keys, probes) = (footer(&file), text("keys.tsv"), text("probes.tsv"));
        for (index, column) in columns.iter().enumerate() {
            let (name, column_type) = (&column["name"], column["type"].as_str().unwrap());
            let descriptor = metadata.file_metadata().schema_descr().column(index);
            assert_eq!(name, &descriptor.path().string());
            let kept = |value: &str| -> Vec<bool> {
                let pruner = Pruner::new(&descriptor, &parse(column_type, value)).unwrap();
                let groups = metadata.row_groups().iter();
                groups.map(|group| pruner.keeps_chunk(&file, group.column(index))).collect()
            };
            let lines = |table: &'_ str| -> Vec<Vec<String>> {
                let fields = |line: &str| line.split('\t').map(String::from).collect::<Vec<_>>();
                table.split_terminator('\n').map(fields).filter(|line| name == &line[0]).collect()
            };
            for key in lines(&keys) {
                assert!(kept(&key[3])[key[1].parse::<usize>().unwrap()], "{path:?}: {key:?}");
                checked[1] += 1;
            }
            for probe in lines(&probes) {
                // parquet-java looks up a float's bits, where DuckDB answers SQL's equality.
                let answers = &probe[1 + usize::from(["float", "double"].contains(&column_type))];
                // These microseconds stand for many INT96 values each.
                let is_int96 = descriptor.physical_type() == parquet::basic::Type::INT96;
                let expected = Vec::from_iter(answers.chars().map(|hit| hit != '0' || is_int96));
                assert_eq!(kept(&probe[4]), expected, "{path:?}: {probe:?}");
                checked[2] += 1;
            }
            let key = &lines(&keys)[0];
            let groups = row_groups(&file, &key[0], &parse(column_type, &key[3])).unwrap();
            assert!(groups.contains(&key[1].parse().unwrap()));
        }
        checked[0] += 1;
    }
    println!("files, keys and probes: {checked:?}");
    assert!(checked.iter().all(|&count| count > 0));
}

/// A file whose column `c` has a row group, with a filter, for each row.
fn write(column: impl Array + 'static) -> Bytes {
    let batch = RecordBatch::try_from_iter([("c", Arc::new(column) as ArrayRef)]).unwrap();
    let mut writer = ArrowWriter::try_new(vec![], batch.schema(), Some(properties())).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap().into()
}

/// The same, for a column that Arrow's writer does not make.
fn write_stored<T: stored::DataType>(column: &str, values: &[T::T]) -> Bytes {
    let schema = parse_message_type(&format!("message m {{ required {column}; }}")).unwrap();
    let mut writer = SerializedFileWriter::new(vec![], schema.into(), properties().into()).unwrap();
    for value in values.chunks(1) {
        let mut group = writer.next_row_group().unwrap();
        let mut chunk = group.next_column().unwrap().unwrap();
        chunk.typed::<T>().write_batch(value, None, None).unwrap();
        chunk.close().unwrap();
        group.close().unwrap();
    }
    writer.into_inner().unwrap().into()
}

fn properties() -> WriterProperties {
    WriterProperties::builder()
        .set_bloom_filter_enabled(true)
        .set_bloom_filter_max_ndv(100)
        .set_max_row_group_row_count(Some(1))
        .build()
}

#[track_caller]
fn kept(file: &Bytes, values: impl Array) -> Vec<usize> {
    row_groups(file, "c", &values).unwrap()
}

fn decimals(unscaled: &[i128], precision: u8, scale: i8) -> Decimal128Array {
    Decimal128Array::from(unscaled.to_vec()).with_precision_and_scale(precision, scale).unwrap()
}

#[test]
fn numbers_are_found_across_widths_and_scales() {
    let file = write(Int32Array::from(vec![-1, 5, 700]));
    assert_eq!(kept(&file, Int8Array::from(vec![Some(5), None, Some(-1)])), [0, 1]);
    assert_eq!(kept(&file, decimals(&[7], 9, -2)), [2]);
    assert_eq!(kept(&file, decimals(&[500, -101], 9, 2)), [1]);
    assert!(kept(&file, UInt64Array::from(vec![u64::MAX, (1 << 32) + 5])).is_empty());
    assert!(kept(&file, NullArray::new(1)).is_empty());

    let file = write(UInt32Array::from(vec![u32::MAX, 1]));
    assert_eq!(kept(&file, Int64Array::from(vec![i64::from(u32::MAX)])), [0]);
    assert!(kept(&file, Int32Array::from(vec![-1])).is_empty());

    // These are stored as INT32, INT64 and 9 and 16 fixed bytes.
    for precision in [9, 18, 20, 38] {
        let file = write(decimals(&[-500, 0, 128], precision, 2));
        assert_eq!(kept(&file, Int64Array::from(vec![-5, 0, 1, i64::MAX])), [0, 1]);
        assert_eq!(kept(&file, decimals(&[1280, -5001], 5, 3)), [2]);
    }
    let wide = Decimal256Array::from(vec![i256::from(-10).wrapping_pow(75), i256::ONE]);
    assert_eq!(kept(&write(wide.clone()), wide.slice(0, 1)), [0]);
}

#[test]
fn floats_follow_sql_equality() {
    let file = write(Float32Array::from(vec![-0.0, 0.1, 3.0, f32::from_bits(0x7fc0_0123)]));
    assert_eq!(kept(&file, Float64Array::from(vec![0.0, 0.1])), [0, 1]);
    assert_eq!(kept(&file, Int64Array::from(vec![3])), [2]);
    assert_eq!(kept(&file, Float32Array::from(vec![f32::NAN])), [0, 1, 2, 3]);
}

#[test]
fn times_are_found_across_units() {
    let file = write(TimestampMillisecondArray::from(vec![-86_400_000, 1, 2000]));
    assert_eq!(kept(&file, Date32Array::from(vec![-1])), [0]);
    assert_eq!(kept(&file, TimestampSecondArray::from(vec![2, i64::MAX])), [2]);
    assert_eq!(kept(&file, TimestampNanosecondArray::from(vec![1_000_000, 2_000_000_001])), [1]);
    let file = write(TimestampNanosecondArray::from(vec![1, 1000]));
    assert_eq!(kept(&file, TimestampMicrosecondArray::from(vec![1])), [1]);
    assert_eq!(
        kept(&write(Date32Array::from(vec![0, 1])), Date64Array::from(vec![86_400_000])),
        [1]
    );
    let file = write(Time64MicrosecondArray::from(vec![1, 1_000_000]));
    assert_eq!(kept(&file, Time32SecondArray::from(vec![1])), [1]);
}

#[test]
fn text_is_found_in_any_form() {
    let file = write(StringArray::from(vec![Some(""), Some("alice"), Some("bob"), None]));
    assert_eq!(kept(&file, StringViewArray::from(vec!["", "carol"])), [0]);
    assert_eq!(kept(&file, LargeBinaryArray::from_iter_values(["alice"])), [1]);
    let dictionary = DictionaryArray::<Int8Type>::from_iter([Some("alice"), None, Some("bob")]);
    assert_eq!(kept(&file, dictionary.slice(1, 2)), [2]);
    let many = StringArray::from_iter_values((0..3000).map(|n| if n < 2999 { "x" } else { "bob" }));
    assert_eq!(kept(&file, many), [2]);
}

#[test]
fn a_uuid_is_found_by_its_bytes_and_by_its_text() {
    const TEXT: &str = "abababab-abab-abab-abab-abababababab";
    let uuids = [[0; 16], [0xab; 16]];
    let bytes = FixedSizeBinaryArray::try_from_iter(uuids.iter()).unwrap();
    let marked = write_stored::<stored::FixedLenByteArrayType>(
        "fixed_len_byte_array(16) c (UUID)",
        &uuids.map(|uuid| uuid.to_vec().into()),
    );
    for file in [marked, write(bytes.clone())] {
        assert_eq!(kept(&file, bytes.slice(1, 1)), [1]);
        for text in [TEXT, &TEXT.to_uppercase(), &TEXT.replace('-', ""), &format!("{{{TEXT}}}")] {
            assert_eq!(kept(&file, StringArray::from(vec![text])), [1], "{text}");
        }
        // PostgreSQL and DuckDB take hyphens in other places too.
        assert_eq!(kept(&file, StringArray::from(vec![TEXT.replacen('-', "", 1)])), [0, 1]);
    }
    assert_eq!(kept(&write(StringArray::from(vec![TEXT])), bytes.slice(1, 1)), [0]);
}

#[test]
fn an_int96_is_kept_for_the_same_instant_in_a_coarser_unit() {
    const NANOS: i64 = 1_600_000_000_123_456_789;
    const DAY: i64 = 86_400_000_000_000;
    let int96 = |nanos: i64| {
        vec![(nanos % DAY) as u32, ((nanos % DAY) >> 32) as u32, (nanos / DAY + 2_440_588) as u32]
    };
    let file =
        write_stored::<stored::Int96Type>("int96 c", &[int96(NANOS).into(), int96(0).into()]);
    assert_eq!(kept(&file, TimestampNanosecondArray::from(vec![NANOS])), [0]);
    assert_eq!(kept(&file, TimestampMicrosecondArray::from(vec![NANOS / 1000])), [0, 1]);
    assert_eq!(kept(&file, TimestampMillisecondArray::from(vec![NANOS / 1_000_000])), [0, 1]);
    assert_eq!(kept(&file, TimestampSecondArray::from(vec![NANOS / 1_000_000_000])), [0, 1]);
}

#[test]
fn a_column_with_no_zone_is_kept_for_a_time_in_any_zone() {
    let times = TimestampMillisecondArray::from(vec![0, 7_200_000]);
    let (local, utc) = (write(times.clone()), write(times.clone().with_timezone_utc()));
    let in_zone = |zone: &str| times.slice(0, 1).with_timezone(zone);
    assert_eq!(kept(&local, in_zone("+02:00")), [0, 1]);
    assert_eq!(kept(&local, in_zone("UTC")), [0]);
    assert_eq!(kept(&utc, in_zone("+02:00")), [0]);
}

#[test]
fn threads_may_share_a_file() {
    let bytes = write(Int64Array::from_iter_values(0..8));
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(&bytes).unwrap();
    std::thread::scope(|scope| {
        for group in 0..4 {
            let (file, value) = (&file, Int64Array::from(vec![group as i64]));
            scope.spawn(move || {
                (0..100).for_each(|_| assert_eq!(row_groups(file, "c", &value).unwrap(), [group]));
            });
        }
    });
    // A race is seldom lost, but an offset that never moves cannot be raced for.
    #[cfg(unix)]
    assert_eq!(std::io::Seek::stream_position(&mut file).unwrap(), bytes.len() as u64);
}

#[test]
fn columns_whose_bytes_are_uncertain_are_never_pruned() {
    let half = <Float16Type as ArrowPrimitiveType>::Native::from_f32;
    let columns: [ArrayRef; 6] = [
        Arc::new(IntervalYearMonthArray::from(vec![1, 2])),
        Arc::new(BooleanArray::from(vec![true, false])),
        Arc::new(Float16Array::from(vec![half(1.0), half(2.0)])),
        Arc::new(TimestampSecondArray::from(vec![1, 2])),
        Arc::new(Date64Array::from(vec![0, 86_400_000])),
        Arc::new(DurationMillisecondArray::from(vec![1, 2])),
    ];
    for column in columns {
        assert_eq!(kept(&write(column.clone()), column.slice(0, 1)), [0, 1]);
    }
}

#[test]
fn a_missing_or_unreadable_filter_never_prunes() {
    let (file, absent) = (write(Int64Array::from(vec![1])), Int64Array::from(vec![2]));
    let metadata = footer(&file);
    let chunk = metadata.row_group(0).column(0);
    let (offset, len) =
        (chunk.bloom_filter_offset().unwrap(), chunk.bloom_filter_length().unwrap());
    let pruner = Pruner::new(chunk.column_descr(), &absent).unwrap();
    let keeps = |offset, len| {
        let builder = chunk.clone().into_builder().set_bloom_filter_offset(offset);
        pruner.keeps_chunk(&file, &builder.set_bloom_filter_length(len).build().unwrap())
    };
    assert!(!keeps(Some(offset), Some(len)) && !keeps(Some(offset), None));
    for offset in [None, Some(-1), Some(0), Some(offset + 1), Some(i64::MAX)] {
        assert!(keeps(offset, Some(len)) && keeps(offset, None), "{offset:?}");
    }
    for len in [-1, 0, len - 1, i32::MAX] {
        assert!(keeps(Some(offset), Some(len)), "{len}");
    }
    let elsewhere = chunk.clone().into_builder().set_file_path("other.parquet".into());
    assert!(pruner.keeps_chunk(&file, &elsewhere.build().unwrap()));

    // The header's bytes, one at a time. The bits themselves have no checksum.
    for at in offset as usize..(offset as usize + len as usize % 32) {
        let mut damaged = file.to_vec();
        damaged[at] ^= 0x20;
        assert_eq!(kept(&damaged.into(), absent.clone()), [0], "byte {at}");
    }
}

#[test]
fn mistakes_are_named() {
    let (file, one) = (write(Int64Array::from(vec![1])), Int64Array::from(vec![1]));
    let error = |file: &Bytes, column, values: &dyn Array| {
        row_groups(file, column, values).unwrap_err().to_string()
    };
    assert!(error(&file, "d", &one).ends_with(r#"columns are named "d": it has ["c"]"#));
    assert!(error(&file.slice(..20), "c", &one).contains("Invalid Parquet file"));
    for data_type in [DataType::Utf8, DataType::Float64, DataType::new_list(DataType::Int64, true)]
    {
        let expected = format!("type {data_type} cannot be looked up in the INT64 column \"c\"");
        assert!(error(&file, "c", &new_empty_array(&data_type)).contains(&expected));
    }
}
