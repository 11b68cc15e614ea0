//! Against the real programs: the fixtures that they made, and, from scripts/compat/cross-test, the
//! programs themselves.

use crate::support::{FromLine, Known, Outcome, check_known, digits, lines, with_key_type};
use bloomline::compat::bip37::{Bip37Filter, Update};
use bloomline::compat::guava::{self, GuavaFilter, Strategy};
use bloomline::compat::parquet::{self as split_block, ParquetFilter};
use bloomline::compat::spark::{self, SparkFilter, SparkJoinFilter, Version};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use std::path::Path;
use std::process::Command;

/// Runs `$body` with `$filter` as the filter's type, `$empty` as a new one, and `$key` as its key.
macro_rules! with_filter {
    ($format:expr, $type:expr, $capacity:expr, $rate:expr, |$filter:ident, $empty:ident, $key:ident| $body:expr) => {{
        macro_rules! typed {
            ($alias:ident, $shape:expr) => {
                with_key_type!($type, |$key, T| {
                    type $filter = $alias<T>;
                    let $empty = $filter::with_shape($shape)?;
                    $body
                })
            };
        }
        let (mut guava, mut spark) =
            (guava::Shape::new($capacity, $rate)?, spark::Shape::new($capacity, $rate)?);
        match $format {
            "guava-32" => guava.strategy = Strategy::Mitz32,
            "spark-v1" => spark.version = Version::V1,
            _ => {}
        }
        match $format {
            "parquet" | "duckdb" => {
                typed!(ParquetFilter, split_block::Shape::as_parquet_java($capacity, $rate)?)
            }
            "guava" | "guava-32" => typed!(GuavaFilter, guava),
            "spark" | "spark-v1" => typed!(SparkFilter, spark),
            "spark-join" => typed!(SparkJoinFilter, spark),
            _ => {
                type $filter = Bip37Filter;
                type $key = Vec<u8>;
                let $empty = $filter::new($capacity, $rate, 0x8000_0001, Update::All)?;
                $body
            }
        }
    }};
}

#[test]
fn fixtures_have_the_same_bytes_and_answers() -> Outcome {
    let folder = Path::new("tests/compat/fixtures");
    let cases = lines(folder.join("answers.txt"));
    assert_eq!(cases.len(), 25);
    for case in &cases {
        println!("{case}");
        let [format, key_type, answers] = case.split(' ').collect::<Vec<_>>()[..] else { panic!() };
        let (path, probes) = (
            folder.join(format!("{format}.{key_type}.bin")),
            lines(folder.join(format!("{key_type}.txt"))),
        );
        let (keys, stored) = (probes[..40].to_vec(), std::fs::read(&path)?);
        let known = Known { keys, stored, changed: None, probes, answers: answers.into() };
        with_filter!(format, key_type, 40, 0.2, |F, empty, K| check_known!(
            known,
            K,
            empty,
            F::load(&path)?
        ));
    }
    Ok(())
}

fn random_line(key_type: &str, random: &mut SmallRng) -> String {
    let len = random.random_range(0..50);
    match key_type {
        "int" => random.random::<i32>().to_string(),
        "long" => random.random::<i64>().to_string(),
        "string" => {
            (0..len).map(|_| ['a', 'b', 'c', 'é', '語', '🌸'][random.random_range(0..6)]).collect()
        }
        _ => hex::encode((0..len).map(|_| random.random()).collect::<Vec<u8>>()),
    }
}

#[test]
#[ignore = "scripts/compat/cross-test sets up the real programs, and runs this"]
fn real_programs_find_every_key_that_we_wrote() -> Outcome {
    const KEYS: usize = 1000;
    let (folder, mut random) = (tempfile::tempdir()?, SmallRng::seed_from_u64(37));
    let (filter_path, probes_path) = (folder.path().join("filter"), folder.path().join("probes"));
    let formats = ["parquet", "duckdb", "guava", "guava-32", "spark", "spark-v1", "spark-join"];
    let cases = formats
        .iter()
        .flat_map(|&format| ["int", "long", "string", "bytes"].map(|name| (format, name)));
    for (format, key_type) in cases.chain([("bip37", "bytes")]) {
        let probes: Vec<String> =
            (0..2 * KEYS).map(|_| random_line(key_type, &mut random)).collect();
        let (stored, ours) = with_filter!(format, key_type, KEYS, 0.05, |F, empty, K| {
            let (mut filter, probes) = (empty, K::from_lines(&probes));
            filter.insert_batch(&probes[..KEYS]);
            (filter.to_bytes(), digits(filter.contains_batch(&probes)))
        });
        std::fs::write(&filter_path, stored)?;
        std::fs::write(&probes_path, probes.join("\n") + "\n")?;

        let (program, peer) = match format {
            "duckdb" | "bip37" => (std::env::var("PYTHON")?, "scripts/compat/peer.py"),
            _ => ("java".into(), "Peer"),
        };
        let output = Command::new(program)
            .args([peer, "probe", format, key_type])
            .args([&filter_path, &probes_path])
            .output()?;
        assert!(output.status.success(), "{format}: {}", String::from_utf8_lossy(&output.stderr));
        let theirs = String::from_utf8(output.stdout)?;
        assert_eq!(theirs, ours, "{format}, {key_type}");
        assert!(!theirs[..KEYS].contains('0') && theirs[KEYS..].contains('0'));
    }
    Ok(())
}
