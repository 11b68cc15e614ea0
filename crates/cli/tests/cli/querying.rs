use crate::folder::{Folder, Outcome, lines};
use bloomline::{BloomFilter, Decimal, Timestamp, UuidBytes};
use std::io::{BufRead, BufReader, Write};

fn with_names() -> Folder {
    let folder = Folder::new();
    folder.pipe("alice\nb\ncarol\n", "build -o f -n 100 -r 1e-9").ok();
    folder
}

#[test]
fn output_and_status_follow_grep() {
    let folder = with_names();
    for (input, options, status, output) in [
        ("carol\nx\nalice\ncarol", "", 0, "carol\nalice\ncarol\n"),
        ("x\n", "", 1, ""),
        ("", "", 1, ""),
        ("carol\nx\n\ny\n", " -v", 0, "x\ny\n"),
        ("carol\n", " -v", 1, ""),
        ("carol\nx\nb\n", " -c", 0, "2\n"),
        ("carol\nx\nb\n", " -vc", 0, "1\n"),
        ("x\n", " -c", 1, "0\n"),
        ("x\nb\n", " -q", 0, ""),
        ("x\n", " -qc", 1, ""),
        ("ignored\n", " --key x --key alice", 0, "alice\n"),
        ("alice\n", " --key x", 1, ""),
    ] {
        assert_eq!(folder.pipe(input, &format!("query f{options}")).exits(status), output);
    }
    folder.run("query f missing").fails("missing: ");
    folder.run("query missing -k a").fails("missing: ");
    folder.run("query f .").fails("this is a folder");
    folder.write("keys", "alice\n");
    folder.run("query keys f").fails("keys: this is not a bloomline filter");
}

#[test]
fn many_threads_keep_the_order() {
    let folder = Folder::new();
    folder.pipe(lines((0..60_000).step_by(3).map(|key| format!("{key:030}"))), "build -o f").ok();
    let (filter, probes) = (folder.load("f"), lines((0..60_000).map(|key| format!("{key:030}"))));
    folder.write("probes", &probes);
    let (present, absent): (Vec<_>, Vec<_>) = probes.lines().partition(|key| filter.contains(*key));
    assert!(folder.run("query f probes -j 5").ok() == lines(present));
    assert!(folder.run("query f probes -j 5 -v").ok() == lines(absent));
}

#[test]
fn slow_input_is_answered_line_by_line() {
    let folder = with_names();
    for (options, header, rows) in
        [("", "", ["b", "alice"]), (" --column k", "k,v\n", ["b,1", "alice,2"])]
    {
        let mut query = folder.spawn(&format!("query f{options}"));
        let mut stdin = query.stdin.take().unwrap();
        let mut answers = BufReader::new(query.stdout.take().unwrap()).lines();
        stdin.write_all(header.as_bytes()).unwrap();
        for row in rows {
            writeln!(stdin, "{row}").unwrap();
            assert_eq!(answers.next().unwrap().unwrap(), row);
        }
        drop(stdin);
        Outcome::of(query).ok();
    }
}

#[test]
fn quiet_stops_at_the_first_hit() {
    let folder = with_names();
    let mut query = folder.spawn("query f -q");
    let mut still_open = query.stdin.take().unwrap();
    still_open.write_all(b"x\nalice\n").unwrap();
    Outcome::of(query).ok();
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = with_names();
    folder.write("probes", "alice\n".repeat(200_000));
    let mut query = folder.spawn("query f probes");
    drop(query.stdout.take());
    Outcome::of(query).ok();
}

#[test]
fn a_closed_pipe_is_no_match() {
    let folder = with_names();
    for options in ["-c", "--column k --header"] {
        let mut query = folder.spawn(&format!("query f {options}"));
        drop(query.stdout.take());
        query.stdin.take().unwrap().write_all(b"k\nnobody\n").unwrap();
        Outcome::of(query).exits(1);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_is_lost_is_an_error() {
    with_names().shell("bloomline query f -k b >/dev/full").fails("standard output: No space");
}

#[test]
#[cfg(unix)]
fn the_filter_may_come_through_a_pipe() {
    assert_eq!(with_names().shell("bloomline query <(cat f) -k b").ok(), "b\n");
}

#[test]
fn the_stored_scheme_applies_untold() {
    let folder = Folder::new();
    for (options, key, probes) in [
        ("-i --trim", "Alice", " ALICE\t\nalice\n"),
        ("-t int32", "-7", "-007\n -7 \n-7.00\n"),
        ("-t int64", "18446744073709551615", "018446744073709551615\n"),
        ("-t hex -i", "4A0b", "4a0B\n0x4a0b\n0X4A0B\n"),
        ("-t ip", "10.0.0.1", "::FFFF:10.0.0.1\n[::ffff:a00:1]\n"),
        ("-t domain", "Bücher.example", "xn--bcher-kva.EXAMPLE.\n"),
        ("-t time", "2027-01-04", "2027-01-04 00:00:00\n2027-01-03T19:00:00.000-05:00\n"),
        ("-t hex", "123e4567-e89b-12d3-a456-426614174000", "123E4567E89B12D3A456426614174000\n"),
    ] {
        folder.run(&format!("build -o f --force -n 100 {options} -k {key}")).ok();
        assert_eq!(folder.pipe(probes, "query f").ok(), probes);
        assert_eq!(folder.pipe(probes, &format!("query f {options}")).ok(), probes);
    }
    folder.run("build -o hex -n 100 -t hex -i -k 4a").ok();
    assert!(folder.load("hex").contains(b"J") && !folder.load("hex").contains(b"j"));
}

#[test]
fn options_that_contradict_the_filter_are_refused() {
    let folder = with_names();
    folder.run("query f -k 5 -t int64").fails("f: the filter holds text keys");
    folder.run("query f -k ALICE -i").fails("built without --ignore-case");
    folder.run("query f -k alice --trim").fails("built without --trim");
}

#[test]
fn a_filter_without_a_type_is_asked_for_text_and_numbers() {
    let (folder, mut filter) = (Folder::new(), BloomFilter::new(100, 1e-9).unwrap());
    filter.insert_batch(&["007", "bob"]);
    filter.insert_batch(&[42, -3, i128::MAX]);
    filter.insert_batch(&[0.1, 2f64.powi(130), f64::NEG_INFINITY]);
    filter.insert(&Decimal::new(-1999, 2));
    filter.save(folder.path("f")).unwrap();
    let present = lines([
        "007",
        "bob",
        "42",
        "42.0",
        "4.2e1",
        "-3",
        &i128::MAX.to_string(),
        "0.1",
        "1361129467683753853853498429727072845824",
        "-inf",
        "-19.990",
    ]);
    assert_eq!(
        folder.pipe(format!("7\n3\n{present}19.99\n-1e999\n-\n.\n"), "query f").ok(),
        present
    );
    assert_eq!(folder.pipe("007\n42\n", "query f -t text").ok(), "007\n");
    assert_eq!(folder.pipe("007\n42\n", "query f -t int64").ok(), "42\n");

    folder.run("build -o text -n 100 -k 42").ok();
    folder.run("query text -k 042").exits(1);
}

#[test]
fn lines_are_read_as_what_a_filter_without_a_type_holds() {
    let (folder, mut filter) = (Folder::new(), BloomFilter::new(100, 1e-9).unwrap());
    filter.insert(&UuidBytes([0xab; 16]));
    filter.insert(&Timestamp::from_days(1));
    filter.insert(&std::net::Ipv4Addr::LOCALHOST);
    filter.save(folder.path("f")).unwrap();
    let present = "abababab-abab-abab-abab-abababababab\n1970-01-02\n127.0.0.1\n";
    assert_eq!(folder.pipe(format!("1970-01-03\n{present}"), "query f").ok(), present);

    filter.insert(b"\xbe\xef");
    filter.save(folder.path("f")).unwrap();
    folder.run("query f -k beef").fails("give --type text or --type hex");
    assert_eq!(folder.run("query f -k beef -t hex").ok(), "beef\n");
}

#[test]
fn a_filter_of_numbers_keeps_its_rate() {
    let (folder, mut filter) = (Folder::new(), BloomFilter::new(50_000, 0.01).unwrap());
    filter.extend(0..50_000);
    filter.save(folder.path("f")).unwrap();
    let expected = (50_000..100_000).filter(|key| filter.contains(key)).count();
    assert_eq!(folder.pipe(lines(50_000..100_000), "query f -c").ok(), format!("{expected}\n"));
    folder.pipe(lines(0..50_000), "add f").ok();
    assert_eq!(folder.load("f"), filter);
}

#[test]
fn a_large_filter_never_answers_from_damaged_bytes() {
    let folder = Folder::new();
    folder.pipe(lines(0..5000), "build -o f -n 1M").ok();
    let mut bytes = folder.read("f");
    let len = bytes.len();
    bytes[len / 4..len / 4 * 3].fill(0);
    folder.write("f", bytes);
    let outcomes = (0..40).map(|key| folder.run(&format!("query f -k {key}")));
    let (found, refused): (Vec<_>, Vec<_>) = outcomes.partition(|outcome| outcome.status == 0);
    // Some are answered, so a single key does not load the whole filter.
    assert!(!found.is_empty() && !refused.is_empty());
    refused.into_iter().for_each(|outcome| _ = outcome.fails("damaged"));
    assert_eq!(folder.pipe(lines(0..5000), "query f -v").fails("damaged").stdout, b"");
}
