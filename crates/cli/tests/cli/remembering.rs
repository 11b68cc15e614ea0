//! `dedup --state`, from run to run.

use crate::deduping::{first_of_each, random_keys};
use crate::folder::{Folder, Outcome, lines};
use bloomline::{BloomFilter, CountingFilter, KeyHash, Layout, WindowFilter};
use std::io::{BufRead, BufReader, Write};

#[test]
fn runs_that_share_a_state_print_what_one_run_would() {
    let input = random_keys(9000, 3000);
    for size in ["", " -n 3000", " --window 1000", " --window 3"] {
        let folder = Folder::new();
        let whole = folder.pipe(lines(&input), &format!("dedup{size}")).ok();
        // Only the first is told the size.
        let mut printed =
            folder.pipe(lines(&input[..1500]), &format!("dedup --state s{size}")).ok();
        for part in input[1500..].chunks(2501) {
            printed += &folder.pipe(lines(part), "dedup --state s").ok();
        }
        assert!(printed == whole, "{size}");
        let state = folder.load("s");
        assert_eq!((state.rate(), state.layout()), (1e-9, Layout::Compact));
        folder.run(&format!("query s -q -k {}", input[8999])).ok();
    }
}

#[test]
fn the_state_s_settings_are_followed_and_clashes_refused() {
    let folder = Folder::new();
    folder.run("dedup --state fixed -n 100 -i -k Alice").ok();
    folder.run("dedup --state window -w 100 -t int64 -r 1e-6 -k 7").ok();
    folder.run("dedup --state growing -k a").ok();
    assert_eq!(folder.run("dedup --state fixed -k ALICE -k bob").ok(), "bob\n");
    assert_eq!(folder.run("dedup --state window -w 100 -r 1e-6 -k 007 -k 8").ok(), "8\n");
    for (state, options, message) in [
        ("fixed", "-n 200", "fixed: the state has --capacity 100: drop --capacity 200"),
        ("fixed", "-w 100", "has --capacity 100: drop --window 100"),
        ("window", "-w 50", "has --window 100"),
        ("window", "-n 100", "has --window 100"),
        ("window", "-r 1e-9", "has --rate 1e-6"),
        ("window", "-t text", "int64"),
        ("growing", "-n 250k", "the state grows"),
        ("growing", "-i", "without --ignore-case"),
    ] {
        let before = folder.read(state);
        let outcome = folder.run(&format!("dedup --state {state} {options} -k 9")).fails(message);
        assert!(outcome.stdout.is_empty() && folder.read(state) == before);
    }
}

#[test]
fn a_file_that_is_no_whole_filter_is_left_alone() {
    let folder = Folder::new();
    folder.write("notes", "my notes\n");
    folder.run("dedup --state notes -k a").fails("not a bloomline filter");
    assert_eq!(folder.read("notes"), b"my notes\n");
    folder.run("dedup --state s -n 10 -k a").ok();
    folder.write("cut", &folder.read("s")[..100]);
    assert!(folder.run("dedup --state cut -k a").fails("cut: ").stdout.is_empty());
}

#[test]
fn an_error_keeps_the_keys_of_the_lines_before_it() {
    let folder = Folder::new();
    folder.pipe("1\n2\nx\n3\n", "dedup --state bad -t int64").fails("standard input:3");
    assert_eq!(folder.pipe("1\n2\n3\n", "dedup --state bad").ok(), "3\n");

    folder.pipe(lines(0..5000), "dedup --state full -n 1000").fails("capacity of 1,000");
    assert_eq!(folder.pipe(lines(0..5000), "query full").ok(), lines(0..1000));
    // A full state still drops repeats. Its room is estimated, and runs cannot creep past it.
    assert_eq!(folder.pipe(lines(0..1000), "dedup --state full").ok(), "");
    for _ in 0..5 {
        folder.pipe(lines(0..5000), "dedup --state full").fails("capacity of 1,000");
    }
    assert!(folder.load("full").estimated_keys() < 1150.0);
}

#[test]
fn a_filter_from_elsewhere_is_a_state_if_each_line_is_one_key() {
    let folder = Folder::new();
    folder.run("build -o built --grow -k a").ok();
    assert_eq!(folder.run("dedup --state built -k a -k b").notes("rate is 0.01"), "b\n");

    let mut filter = BloomFilter::new(100, 1e-9).unwrap();
    filter.insert(&42);
    filter.save(folder.path("numbers")).unwrap();
    assert_eq!(folder.pipe("42\n43\n", "dedup --state numbers").ok(), "43\n");
    assert!(folder.load("numbers").contains(&43));
    filter.insert("text");
    filter.save(folder.path("mixed")).unwrap();
    filter.insert(&KeyHash::of(&1));
    filter.save(folder.path("unknown")).unwrap();
    folder.run("dedup --state mixed -k 42").fails("could stand for several");
    folder.run("dedup --state unknown -t int64 -k 42").fails("could stand for several");

    CountingFilter::new(100, 1e-9).unwrap().save(folder.path("counting")).unwrap();
    folder.run("dedup --state counting -k a").fails("counting filter");
}

#[test]
fn a_window_by_time_forgets_as_its_owner_advances_it() {
    let folder = Folder::new();
    let window = WindowFilter::builder().capacity(100).rate(1e-9).periods(1).build().unwrap();
    window.save(folder.path("s")).unwrap();
    let advance = || WindowFilter::edit(folder.path("s"), WindowFilter::advance).unwrap();
    assert_eq!(folder.pipe("a\nb\n", "dedup --state s").ok(), "a\nb\n");
    advance();
    assert_eq!(folder.pipe("a\n", "dedup --state s").ok(), "");
    advance();
    assert_eq!(folder.pipe("a\nb\n", "dedup --state s").ok(), "b\n");
    folder.pipe(lines(0..1000), "dedup --state s").fails("period is full");
}

#[test]
fn commands_that_race_for_a_new_state_print_each_line_once() {
    let (folder, keys) = (Folder::new(), random_keys(20_000, 10_000));
    folder.write("in", lines(&keys));
    let printed: String = std::thread::scope(|scope| {
        let runs = [(); 4].map(|()| scope.spawn(|| folder.run("dedup in --state s").ok()));
        runs.map(|run| run.join().unwrap()).concat()
    });
    assert!(printed == lines(first_of_each(&keys)));
}

#[test]
fn a_second_command_and_an_edit_wait_through_the_first_s_saves() {
    let folder = Folder::new();
    let mut first = folder.spawn("dedup --state s -n 100 --save-every 0");
    let mut printed = BufReader::new(first.stdout.take().unwrap()).lines();
    let mut send = |key: &str| {
        writeln!(first.stdin.as_ref().unwrap(), "{key}").unwrap();
        assert_eq!(printed.next().unwrap().unwrap(), key);
        while !folder.load("s").contains(key) {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    };
    send("a");
    let (second, path) = (folder.spawn("dedup --state s -k a -k b -k c -k d"), folder.path("s"));
    let edit = std::thread::spawn(|| BloomFilter::edit(path, |filter| filter.try_insert("e")));
    send("b");
    send("c");
    Outcome::of(first).ok();
    assert_eq!(Outcome::of(second).ok(), "d\n");
    assert!(edit.join().unwrap().unwrap());
    assert_eq!(folder.pipe("a\nb\nc\nd\ne\nf\n", "dedup --state s").ok(), "f\n");
}
