use crate::folder::{Folder, lines};
use bloomline::compat::{Bip37Filter, GuavaFilter, ParquetFilter, SparkFilter, spark};
use serde_json::Value;
use std::fs;
use std::path::Path;

#[test]
fn the_library_reads_what_the_command_builds() {
    let folder = Folder::new();
    let keys = lines(10..100);
    for (name, options) in [
        ("guava32", "guava -t int32"),
        ("guava64", "guava -t int64"),
        ("spark", "spark -t text --spark-v1"),
        ("parquet", "parquet -t int32"),
        ("bip37", "bip37 -t hex --seed 9 --bip37-flags 1"),
    ] {
        folder.pipe(&keys, &format!("build -o {name} --format {options}")).ok();
        let options = options.split(" --").next().unwrap();
        assert_eq!(folder.pipe(&keys, &format!("query {name} --format {options}")).ok(), keys);
    }
    let mut guava = GuavaFilter::<i32>::new(90, 0.01).unwrap();
    guava.extend(10..100);
    assert_eq!(folder.read("guava32"), guava.to_bytes());
    assert!(GuavaFilter::<i64>::load(folder.path("guava64")).unwrap().contains(&42i64));
    assert!(ParquetFilter::<i32>::load(folder.path("parquet")).unwrap().contains(&42));
    let spark = SparkFilter::<str>::load(folder.path("spark")).unwrap();
    assert!(spark.contains("42") && spark.shape().version == spark::Version::V1);
    let bip37 = Bip37Filter::load(folder.path("bip37")).unwrap();
    assert!(bip37.contains(&[0x42]) && (bip37.shape().tweak, bip37.shape().flags) == (9, 1));
}

#[test]
fn what_a_format_cannot_do_is_refused() {
    let folder = Folder::new();
    folder.write("keys", lines(0..1000));
    for (options, message) in [
        ("guava", "--type"),
        ("guava -t text -i", "cannot store --ignore-case"),
        ("guava -t text --grow", "--grow"),
        ("guava -t text --seed 1", "no seed"),
        ("guava -t text --spark-v1", "goes with --format spark"),
        ("spark -t text --seed 4294967296", "32 bits"),
        ("spark -t text -n 100", "past twice the target"),
        ("parquet -t time", "has no time keys"),
        ("spark -t ip", "has no ip keys"),
        ("guava -t domain", "has no domain keys"),
        ("bip37 -t int32", "holds bytes"),
    ] {
        folder.run(&format!("build keys -o f --format {options}")).fails(message);
    }
    assert_eq!(folder.names(), ["keys"]);
    folder.run("build keys -o f --format guava -t text").ok();
    folder.run("query f keys --format guava").fails("--type");
    folder.run("query f keys --format parquet -t text").fails("not a valid Parquet filter");
    folder.write("table", b"PAR1\x15\x04\x15\x10\0\0\0\0PAR1");
    folder.run("query table keys --format parquet -t text").fails("whole Parquet file");
    folder.run("query f keys").fails("give --format and --type");
}

/// Filters and answers that Guava, Spark, parquet-java and python-bitcoinlib made.
#[test]
fn golden_filters_give_the_same_answers_and_bytes() {
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/golden");
    if !golden.is_dir() {
        // Written directly, so that the test harness does not hide it.
        use std::io::Write;
        return writeln!(std::io::stderr(), "skipped: no {}", golden.display()).unwrap();
    }
    let folder = Folder::new();
    for case in [
        "guava/s0-int-medium",
        "guava/s1-bytes-medium",
        "guava/s1-int-medium",
        "guava/s1-long-medium",
        "guava/s1-string-medium",
        "spark/stat-int",
        "spark/v1-string-medium",
        "spark/v2-long-medium",
        "parquet/sbbf-int-medium",
        "parquet/sbbf-long-odd-blocks",
        "parquet/sbbf-string-medium",
        "bip37/medium-high-tweak",
    ] {
        let (format, _) = case.split_once('/').unwrap();
        let manifest: Value =
            serde_json::from_slice(&fs::read(golden.join(format!("{case}.json"))).unwrap())
                .unwrap();
        let path = |field: &str| golden.join(format).join(manifest[field].as_str().unwrap());
        let text = |field| fs::read_to_string(path(field)).unwrap();
        let key_type = match manifest["key_type"].as_str().unwrap() {
            "int" => "int32",
            "long" => "int64",
            "bytes" => "hex",
            _ => "text",
        };
        // Arguments can carry the empty key, and lines cannot.
        let run = |args: String, keys: &str| {
            let keys = keys.split_terminator('\n').map(|key| format!("--key={key}"));
            let mut command = folder.command(&format!("{args} --format {format} -t {key_type}"));
            crate::folder::Outcome::of(command.args(keys).spawn().unwrap()).ok()
        };
        fs::copy(path("filter"), folder.path("theirs")).unwrap();
        let (probes, answers) = (text("probes"), manifest["answers"].as_str().unwrap());
        let hits = probes.split_terminator('\n').zip(answers.chars()).filter(|hit| hit.1 == '1');
        assert!(run("query theirs".into(), &probes) == lines(hits.map(|hit| hit.0)), "{case}");

        if case.starts_with("guava/s1") {
            let (capacity, rate) = (&manifest["expected_insertions"], &manifest["fpp"]);
            run(format!("build -o ours --force --overfill -n {capacity} -r {rate}"), &text("keys"));
            assert!(folder.read("ours") == folder.read("theirs"), "{case}");
        }
        fs::remove_file(folder.path("theirs")).unwrap();
    }
}
