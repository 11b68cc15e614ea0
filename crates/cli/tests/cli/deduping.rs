//! What `dedup` prints. Each case runs without a state and with one, which take different paths.

use crate::folder::{Folder, Outcome, gzip, lines};
use std::collections::{HashMap, HashSet};
use std::io::{BufRead, BufReader, Write};

/// Runs it on a pipe and on a file, each with and without a state, which must all print the same.
#[track_caller]
fn dedup(input: impl AsRef<[u8]>, options: &str) -> Outcome {
    let folder = Folder::new();
    folder.write("in", &input);
    let args = |more: &str| format!("dedup {options} {more}").trim().replace("  ", " ");
    let first = folder.pipe(&input, &args(""));
    for other in [
        folder.pipe(&input, &args("--state piped")),
        folder.run(&args("in -j 3")),
        folder.run(&args("in -j 3 --state read")),
    ] {
        assert!(other.stdout == first.stdout && other.status == first.status, "{}", other.stderr);
    }
    first
}

pub fn random_keys(count: usize, distinct: usize) -> Vec<String> {
    let mut rng = fastrand::Rng::with_seed(count as u64);
    (0..count).map(|_| format!("key-{}", rng.usize(..distinct))).collect()
}

pub fn first_of_each(keys: &[String]) -> Vec<&String> {
    let mut seen = HashSet::new();
    keys.iter().filter(|key| seen.insert(*key)).collect()
}

#[test]
fn it_prints_the_first_of_each_line_in_order_as_it_grows() {
    assert_eq!(dedup("b\na\nb\r\n\nc\na\nd", "").ok(), "b\na\nc\nd\n");
    assert_eq!(dedup("", "").ok(), "");
    assert_eq!(dedup(gzip(b"\xff\n\xfe\n\xff\n"), "").stdout, b"\xff\n\xfe\n");
    let keys = random_keys(400_000, 500_000);
    assert!(dedup(lines(&keys), "").ok() == lines(first_of_each(&keys)));
    let long = "x".repeat(300_000);
    assert!(dedup(lines(["a", &long, &long, "b"]), "").ok() == lines(["a", &long, "b"]));
}

#[test]
fn it_takes_the_key_options() {
    assert_eq!(dedup("A\n a\nb\nB \n", "-i --trim").ok(), "A\nb\n");
    assert_eq!(dedup("7\n007\n7.0\n8\n", "-t int64").ok(), "7\n8\n");
    assert_eq!(dedup("1:x\n2:x\n3:y\n", "-d : -f 2").ok(), "1:x\n3:y\n");
    assert_eq!(dedup("# note\na\na\n", "--comment #").ok(), "a\n");
    assert_eq!(dedup("{\"a\":1}\n{\"a\":1}\n", "").ok(), "{\"a\":1}\n");
    assert_eq!(Folder::new().run("dedup -k a -k b -k a").ok(), "a\nb\n");
}

#[test]
fn a_row_is_printed_if_any_key_is_new_or_it_has_none() {
    let row = |ids| format!("{{\"id\":{ids}}}");
    let rows = ["[1,2]", "2", "null", "[2,3]", "[3,1]", "null", "4"].map(row);
    let printed = dedup(lines(rows), "--json-field id").notes("2 rows had no key");
    assert_eq!(printed, lines(["[1,2]", "null", "[2,3]", "null", "4"].map(row)));

    // The good key of a bad row is not remembered, since the row was not printed.
    let rows = lines(["[1,\"x\"]", "1", "[1,2]"].map(row));
    let printed = dedup(rows, "--json-field id -t int64 --skip-bad-lines").notes("1 bad line");
    assert_eq!(printed, lines(["1", "[1,2]"].map(row)));
}

#[test]
fn a_header_is_printed_once_if_asked() {
    let table = "id,name\n1,\"a\nb\"\n2,name\n3,\"a\nb\"\n";
    assert_eq!(dedup(table, "--column name").ok(), "1,\"a\nb\"\n2,name\n");
    assert_eq!(dedup(table, "--column name --header").ok(), "id,name\n1,\"a\nb\"\n2,name\n");
    assert_eq!(dedup("id,name\n", "--column name --header").ok(), "id,name\n");
    let folder = Folder::new();
    folder.write("a", "id,name\n1,x\n");
    folder.write("b", "id,name\n2,x\n3,y\n");
    assert_eq!(folder.run("dedup a b --column name --header").ok(), "id,name\n1,x\n3,y\n");
}

#[test]
fn a_bad_line_stops_it_unless_such_lines_are_skipped() {
    let input = "1\n1\n2\nthree\n4\n2\n";
    assert_eq!(dedup(input, "-t int64").fails("standard input:4").stdout, b"1\n2\n");
    assert_eq!(dedup(input, "-t int64 --skip-bad-lines").notes("1 bad line"), "1\n2\n4\n");
    dedup("10.0.0.0/24\n", "-t ip").fails("is a range");
}

#[test]
fn it_stops_at_the_first_key_past_its_capacity() {
    let keys = random_keys(100_000, 60_000);
    let distinct = first_of_each(&keys);
    let printed = dedup(lines(&keys), &format!("-n {}", distinct.len())).ok();
    assert!(printed == lines(&distinct));
    for capacity in [0, 3, 30_000, distinct.len() - 1] {
        let outcome = dedup(lines(&keys), &format!("-n {capacity}")).fails("a larger --capacity");
        assert!(outcome.stdout == lines(&distinct[..capacity]).as_bytes(), "{capacity}");
    }
}

#[test]
fn a_window_drops_recent_repeats_and_prints_old_ones() {
    for (window, count) in [(1usize, 500), (2, 500), (7, 2000), (1000, 40_000), (30_000, 150_000)] {
        let keys = random_keys(count, 2 * window + 1);
        let rows = keys.iter().enumerate().map(|(row, key)| format!("{key}\t{row}"));
        let printed = dedup(lines(rows), &format!("-f 1 --window {window}")).ok();
        let printed: HashSet<usize> =
            printed.lines().map(|line| line.split_once('\t').unwrap().1.parse().unwrap()).collect();
        let mut last_row = HashMap::new();
        for (row, key) in keys.iter().enumerate() {
            let age = last_row.insert(key, row).map_or(usize::MAX, |last| row - last);
            assert!(age > window || !printed.contains(&row), "{window}: row {row}");
            assert!(age < 3 * window.div_ceil(2) || printed.contains(&row), "{window}: row {row}");
        }
    }
}

#[test]
fn each_line_is_printed_as_it_arrives() {
    for args in ["dedup", "dedup --state s", "dedup --window 100"] {
        let folder = Folder::new();
        let mut child = folder.spawn(args);
        let mut printed = BufReader::new(child.stdout.take().unwrap()).lines();
        for (sent, answer) in [("a\n", "a"), ("a\nb\nha", "b"), ("lf\n", "half")] {
            child.stdin.as_ref().unwrap().write_all(sent.as_bytes()).unwrap();
            assert_eq!(printed.next().unwrap().unwrap(), answer);
        }
        Outcome::of(child).ok();
        assert!(printed.next().is_none());
    }
}

#[test]
fn nonsense_options_are_errors() {
    let folder = Folder::new();
    for (options, message) in [
        ("-n 5 --window 5", "cannot be used with"),
        ("--window 0", "at least one key"),
        ("--rate 0", "a rate is above 0"),
        ("--save-every 1", "--state"),
        ("--state s --save-every soon", "a number of seconds"),
        ("--state -", "give --state a name"),
        ("--state absent/s", "absent/s: No such file"),
        ("--state .", "regular file"),
        ("--state s absent", "absent: No such file"),
    ] {
        folder.run(&format!("dedup {options}")).fails(message);
    }
    assert!(folder.names().is_empty());
}
