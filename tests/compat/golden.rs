//! The cases in `../shared/golden`, whose README describes them.

use crate::support::{FromLine, Known, Outcome, check_known, digits, lines, with_key_type};
use bitcoin::consensus::encode::deserialize_hex;
use bitcoin::consensus::serialize;
use bloomline::ErrorKind;
use bloomline::compat::bip37::{self, Bip37Filter};
use bloomline::compat::guava::{self, GuavaFilter, Strategy, Utf16};
use bloomline::compat::parquet::{self, ParquetFilter, ParquetView};
use bloomline::compat::spark::{self, SparkFilter, SparkJoinFilter, Version};
use serde_json::Value;
use std::io::Write;
use std::path::Path;

/// A `filter` or `sparse` case.
macro_rules! check_filter {
    ($case:expr, $key:ty, $filter:ty, $empty:expr) => {{
        let (case, mut empty): (Case, $filter) = ($case, $empty);
        let (keys, probes, answers) =
            (case.lines("keys"), case.lines("probes"), case.text("answers"));
        let changed = case.fields["put_changed"].as_str().map(String::from);
        let filter = if case.text("kind") == "sparse" {
            let (keys, probes) = (<$key>::from_lines(&keys), <$key>::from_lines(&probes));
            assert_eq!(Some(digits(keys.iter().map(|key| empty.insert(key)))), changed);
            empty.insert_batch(&keys);
            assert_eq!(digits(empty.contains_batch(&probes)), answers);
            assert_eq!(empty.stored_len(), case.int::<usize>("serialized_bytes"));
            let mut header = vec![0; empty.stored_len() - empty.size_in_bytes()];
            assert!(empty.write_to(&mut header[..]).is_err());
            assert_eq!(header, case.hex("header_hex"));
            for bit in case.rows("set_bits").map(|bit| bit.fields.as_u64().unwrap()) {
                let word = empty.bitset().as_chunks().0[bit as usize / 64];
                assert_eq!(u64::from_be_bytes(word) >> (bit % 64) & 1, 1);
            }
            assert_eq!(empty.count_ones(), case.rows("set_bits").count() as u64);
            empty
        } else {
            let known = Known {
                keys,
                stored: case.bytes("filter"),
                changed,
                probes,
                answers: answers.into(),
            };
            check_known!(known, $key, empty, <$filter>::from_bytes(&known.stored)?);
            <$filter>::from_bytes(&known.stored)?
        };
        if let Some(rate) = case.fields["expected_fpp"].as_f64() {
            assert!((filter.current_rate() - rate).abs() <= rate * 1e-12);
        }
        if let Some(ones) = case.number::<u64>("cardinality") {
            assert_eq!(filter.count_ones(), ones);
        }
        if let Some(count) = case.fields.get("approximate_element_count") {
            assert_eq!(filter.estimated_keys().round(), count.as_f64().unwrap_or(f64::INFINITY));
        }
    }};
}

/// A manifest, or a row of one.
#[derive(Clone, Copy)]
struct Case<'a> {
    folder: &'a Path,
    fields: &'a Value,
}

impl<'a> Case<'a> {
    fn get(self, field: &str) -> Option<Self> {
        let fields = &self.fields[field];
        (!fields.is_null()).then_some(Self { fields, ..self })
    }

    fn text(self, field: &str) -> &'a str {
        self.fields[field].as_str().expect(field)
    }

    fn number<T: TryFrom<i64>>(self, field: &str) -> Option<T> {
        self.fields[field].as_i64()?.try_into().ok()
    }

    fn int<T: TryFrom<i64>>(self, field: &str) -> T {
        self.number(field).expect(field)
    }

    fn rate(self) -> Option<f64> {
        self.fields["fpp"].as_f64()
    }

    fn rows(self, field: &str) -> impl Iterator<Item = Self> {
        self.fields[field]
            .as_array()
            .expect(field)
            .iter()
            .map(move |fields| Self { fields, ..self })
    }

    fn bytes(self, field: &str) -> Vec<u8> {
        std::fs::read(self.folder.join(self.text(field))).unwrap()
    }

    fn hex(self, field: &str) -> Vec<u8> {
        Vec::from_line(self.text(field))
    }

    fn lines(self, field: &str) -> Vec<String> {
        lines(self.folder.join(self.text(field)))
    }

    fn table(self, field: &str) -> Vec<Vec<String>> {
        self.lines(field).iter().map(|line| line.split('\t').map(String::from).collect()).collect()
    }

    /// We may refuse what a real reader lets through, but not a well-formed filter.
    fn check_malformed(
        self,
        release: &str,
        contains_one: impl Fn(&[u8]) -> bloomline::Result<bool>,
    ) {
        for row in self.rows("rows") {
            let (ours, what) = (contains_one(&row.hex("hex")), row.text("what"));
            if what.starts_with("well formed") || what == "trailing byte" {
                assert_eq!(
                    ours.ok(),
                    row.fields[release]["might_contain_long_1"].as_bool(),
                    "{what}"
                );
            } else {
                assert_eq!(ours.expect_err(what).kind(), ErrorKind::Malformed);
            }
        }
    }
}

fn for_each_case(format: &str, check: impl Fn(&str, Case) -> Outcome) -> Outcome {
    let folder = &Path::new("../shared/golden").join(format);
    if !folder.exists() {
        // Straight to the stream, which the test harness does not capture.
        return Ok(writeln!(std::io::stderr(), "skipped: {} is absent", folder.display())?);
    }
    let mut cases = 0;
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "json") {
            println!("{}", path.display());
            let case = Case { folder, fields: &serde_json::from_slice(&std::fs::read(path)?)? };
            check(case.text("kind"), case)?;
            cases += 1;
        }
    }
    println!("{cases} cases");
    assert!(cases > 0);
    Ok(())
}

#[test]
fn parquet() -> Outcome {
    for_each_case("parquet", |kind, case| {
        match kind {
            "filter" => with_key_type!(case.text("key_type"), |K, T| {
                let empty = ParquetFilter::<T>::with_shape(parquet::Shape {
                    bytes: case.int("num_bytes"),
                })?;
                check_filter!(case, K, ParquetFilter<T>, empty)
            }),
            "parquet_file" => check_parquet_file(case)?,
            "sizing" => {
                for row in case.rows("rows") {
                    let shape =
                        parquet::Shape::as_parquet_java(row.int("ndv"), row.rate().unwrap())?;
                    assert_eq!(shape.bytes, row.int::<u64>("num_bytes"), "{}", row.fields);
                }
            }
            "obsolete" => assert!(ParquetFilter::<str>::from_bytes(&case.bytes("filter")).is_err()),
            _ => panic!("unknown kind {kind}"),
        }
        Ok(())
    })
}

fn check_parquet_file(case: Case) -> Outcome {
    let (file, keys, probes) = (case.bytes("file"), case.table("keys"), case.table("probes"));
    for column in case.rows("columns") {
        let name = column.text("name");
        for (group, offset) in column.rows("bloom_filter_offset").enumerate() {
            let Some(offset) = offset.fields.as_u64() else { continue };
            let stored = &file[offset as usize..];
            let stored = &stored[..parquet::stored_len(stored)?];
            let length = column.fields["bloom_filter_length"][group].as_u64();
            assert!(length.is_none_or(|length| length == stored.len() as u64));
            let filter = ParquetView::<[u8]>::from_bytes(stored)?;
            assert_eq!(column.fields["num_bytes"][group], filter.size_in_bytes());

            let mut built = ParquetFilter::<[u8]>::with_shape(filter.shape())?;
            let keys = keys.iter().filter(|row| row[0] == name && row[1] == group.to_string());
            built.extend(keys.map(|row| Vec::from_line(&row[2])));
            assert!(built.to_bytes() == stored, "{name}");

            for row in probes.iter().filter(|row| row[0] == name) {
                let [java, duckdb] = [1, 2].map(|at| row[at].as_bytes().get(group) == Some(&b'1'));
                let bytes = Vec::from_line(&row[3]);
                assert_eq!(filter.contains(&bytes), java, "{row:?}");
                macro_rules! as_number {
                    ($type:ty) => {
                        filter
                            .view::<$type>()
                            .contains(&<$type>::from_le_bytes(bytes[..].try_into()?))
                    };
                }
                // DuckDB has the same rules for zeros and NaN.
                match column.text("physical_type") {
                    "INT32" => assert_eq!(as_number!(i32), java, "{row:?}"),
                    "INT64" => assert_eq!(as_number!(i64), java, "{row:?}"),
                    "FLOAT" => assert_eq!(as_number!(f32), duckdb, "{row:?}"),
                    "DOUBLE" => assert_eq!(as_number!(f64), duckdb, "{row:?}"),
                    _ => {}
                }
            }
        }
    }
    Ok(())
}

#[test]
fn guava() -> Outcome {
    for_each_case("guava", |kind, case| {
        match kind {
            "filter" | "sparse" => {
                let is_old = case.text("producer").contains("31.1");
                let size = if is_old { guava::Shape::as_guava_31 } else { guava::Shape::new };
                let strategy = [Strategy::Mitz32, Strategy::Mitz64][case.int::<usize>("strategy")];
                let shape = guava::Shape {
                    strategy,
                    ..size(case.int("expected_insertions"), case.rate().unwrap())?
                };
                let is_utf16 = case.text("funnel") == "unencodedCharsFunnel";
                with_key_type!(if is_utf16 { "utf16" } else { case.text("key_type") }, |K, T| {
                    check_filter!(case, K, GuavaFilter<T>, GuavaFilter::<T>::with_shape(shape)?)
                }, "utf16" => Utf16);
            }
            "sizing" => {
                for row in case.rows("rows") {
                    // A negative capacity has no `usize`.
                    let Some(capacity) = row.number("expected_insertions") else { continue };
                    let new = guava::Shape::new(capacity, row.rate().unwrap());
                    let old = guava::Shape::as_guava_31(capacity, row.rate().unwrap());
                    for (ours, release) in [(new, "33.6.0-jre"), (old, "31.1-jre")] {
                        let theirs = row.get(release).unwrap();
                        let theirs = theirs.number("num_hashes").zip(theirs.number("num_words"));
                        assert_eq!(
                            ours.ok().map(|ours| (ours.k, ours.words)),
                            theirs,
                            "{}",
                            row.fields
                        );
                    }
                }
            }
            "malformed" => case.check_malformed("33.6.0-jre", |bytes| {
                Ok(GuavaFilter::<i64>::read_from(bytes)?.contains(&1))
            }),
            _ => panic!("unknown kind {kind}"),
        }
        Ok(())
    })
}

#[test]
fn spark() -> Outcome {
    let check_size = |ours: bloomline::Result<spark::Shape>, row: Case| {
        let theirs = row.number("num_hashes").zip(row.number("num_words"));
        assert_eq!(ours.ok().map(|ours| (ours.k, ours.words)), theirs, "{}", row.fields);
    };
    for_each_case("spark", |kind, case| {
        match kind {
            "filter" | "sparse" => check_spark_filter(case)?,
            "sizing" => {
                for row in case.rows("rows") {
                    check_size(
                        spark::Shape::new(row.int("expected_items"), row.rate().unwrap()),
                        row,
                    );
                }
                for row in case.rows("aggregate_rows") {
                    let shape = match row.text("form") {
                        "runtime_filter" => spark::Shape::for_runtime_filter(row.int("items")),
                        _ => spark::Shape::for_aggregate(row.number("items"), row.number("bits")),
                    };
                    check_size(shape, row);
                }
            }
            "malformed" => case.check_malformed("4.3.0", |bytes| {
                Ok(SparkFilter::<i64>::read_from(bytes)?.contains(&1))
            }),
            _ => panic!("unknown kind {kind}"),
        }
        Ok(())
    })
}

fn check_spark_filter(case: Case) -> Outcome {
    let size = match case.rate() {
        Some(rate) => spark::Shape::new(case.int("expected_items"), rate)?,
        None => spark::Shape::with_bits(case.int("expected_items"), case.int("num_bits"))?,
    };
    let version = [Version::V1, Version::V2][case.int::<usize>("version") - 1];
    let shape = spark::Shape { version, seed: case.int("seed"), ..size };
    if case.get("prehash").is_none() {
        with_key_type!(case.text("key_type"), |K, T| {
            check_filter!(case, K, SparkFilter<T>, SparkFilter::<T>::with_shape(shape)?)
        });
        return Ok(());
    }
    with_key_type!(case.text("key_type"), |K, T| {
        for (key, hash) in K::from_lines(&case.lines("keys")).iter().zip(case.rows("key_xxhash64")) {
            assert_eq!(*hash.fields, spark::xxhash64(key).to_string());
        }
        check_filter!(case, K, SparkJoinFilter<T>, SparkJoinFilter::<T>::with_shape(shape)?)
    }, "boolean" => bool, "byte" => i8, "short" => i16, "date" => i32, "float" => f32, "double" => f64,
        "timestamp" | "decimal_9_2" | "decimal_18_4" => i64, "decimal_38_6" => i128);
    Ok(())
}

#[test]
fn bip37() -> Outcome {
    for_each_case("bip37", |kind, case| {
        let empty = || {
            let (bytes, k) = (case.int("num_bytes"), case.int("num_hashes"));
            Bip37Filter::with_shape(bip37::Shape {
                bytes,
                k,
                tweak: case.int("tweak"),
                flags: case.int("flags"),
            })
        };
        let matches = |filter: &mut Bip37Filter, transaction: &str| {
            filter.match_transaction(&deserialize_hex(transaction).unwrap())
        };
        match kind {
            "filter" => check_filter!(case, Vec<u8>, Bip37Filter, empty()?),
            "match" => {
                let mut filter = empty()?;
                filter.insert_batch(&Vec::from_lines(&case.lines("keys")));
                assert_eq!(filter, Bip37Filter::from_bytes(&case.bytes("filter"))?);
                let rows = case.table("transactions");
                assert_eq!(
                    digits(rows.iter().map(|row| matches(&mut filter, &row[0]))),
                    case.text("answers")
                );
            }
            "core_match" => {
                for row in case.rows("rows") {
                    let mut filter = Bip37Filter::new(
                        case.int("elements"),
                        case.rate().unwrap(),
                        0,
                        bip37::Update::All,
                    )?;
                    filter.insert(&row.hex("key"));
                    assert_eq!(filter.to_bytes(), row.hex("filter_hex"));
                    let seen = case.rows("transactions").take(row.text("answers").len());
                    let answers =
                        seen.map(|raw| matches(&mut filter, raw.fields.as_str().unwrap()));
                    assert_eq!(digits(answers), row.text("answers"));
                }
            }
            "sizing" => {
                for row in case.rows("rows") {
                    let ours =
                        bip37::Shape::as_bitcoin_core(row.int("elements"), row.rate().unwrap())?;
                    assert_eq!(
                        (ours.bytes, ours.k),
                        (row.int("num_bytes"), row.int("num_hashes_core_formula"))
                    );
                }
            }
            "murmur3" => {
                for row in case.rows("rows") {
                    // With one hash, the tweak is the seed. Two coprime sizes pin the whole hash.
                    for bytes in [35_999, 36_000] {
                        let shape = bip37::Shape { bytes, k: 1, tweak: row.int("seed"), flags: 0 };
                        let mut filter = Bip37Filter::with_shape(shape)?;
                        filter.insert(&row.hex("hex"));
                        let bit = row.int::<u32>("hash") % (bytes * 8);
                        assert_eq!(filter.bitset()[bit as usize / 8], 1 << (bit % 8));
                    }
                }
            }
            "limits" => case.rows("rows").for_each(check_limit),
            _ => panic!("unknown kind {kind}"),
        }
        Ok(())
    })
}

fn check_limit(row: Case) {
    let zeros = |field| serialize(&vec![0u8; row.int(field)]);
    let accepted = if row.text("message") == "filterload" {
        let trailer = serialize(&(row.int::<u32>("num_hashes"), 0u32, 0u8));
        Bip37Filter::from_bytes(&[zeros("num_bytes"), trailer].concat()).is_ok()
    } else {
        // `filteradd` is a call on a filter, so it cannot come before one.
        let filter = Bip37Filter::new(10, 0.01, 0, bip37::Update::None).ok();
        let filter = filter.filter(|_| row.fields["filter_loaded"] == true);
        filter.is_some_and(|mut filter| filter.apply_filteradd(&zeros("data_bytes")).is_ok())
    };
    assert_eq!(row.fields["accepted"], accepted, "{}", row.fields);
}
