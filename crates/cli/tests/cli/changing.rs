use crate::folder::{Folder, Outcome, lines};
use bloomline::BloomFilter;
use std::io::Write;

#[test]
fn add_follows_the_stored_scheme() {
    let folder = Folder::new();
    folder.run("build -o names -n 100 -i --trim").ok();
    folder.pipe("  Alice\t\n", "add names").ok();
    assert!(folder.load("names").contains("alice"));
    folder.run("build -o ids -n 100 -t int64").ok();
    folder.run("add ids -k -5 -k 007").ok();
    let (ids, before) = (folder.load("ids"), folder.read("ids"));
    assert!(ids.contains(&-5) && ids.contains(&7) && !ids.contains("007"));
    folder.pipe("8\nnine\n", "add ids").fails("standard input:2: \"nine\" is not an int64");
    folder.run("add ids -k 8 -t text").fails("holds int64 keys");
    assert_eq!(folder.read("ids"), before);
}

#[test]
fn add_to_a_filter_without_a_type_serves_both_readings() {
    let folder = Folder::new();
    let mut filter = BloomFilter::new(100, 1e-6).unwrap();
    filter.set_metadata(b"made elsewhere").unwrap();
    filter.save(folder.path("f")).unwrap();
    folder.run("add f -k 5").ok();
    folder.run("add f -k 6 -t int32").ok();
    let filter = folder.load("f");
    assert!(
        filter.contains(&5) && filter.contains("5") && filter.contains(&6) && !filter.contains("6")
    );
    assert_eq!(filter.metadata(), b"made elsewhere");
}

#[test]
fn add_stops_at_twice_the_rate_unless_the_filter_grows() {
    let folder = Folder::new();
    folder.pipe(lines(0..5000), "build -o fixed").ok();
    folder.pipe(lines(0..5100), "add fixed").ok();
    let before = folder.read("fixed");
    folder.pipe(lines(0..7000), "add fixed").fails("a larger --capacity or with --grow");
    assert_eq!(folder.read("fixed"), before);
    folder.pipe(lines(0..7000), "add fixed --overfill").ok();

    folder.pipe(lines(0..1000), "build -o growing --grow").ok();
    folder.pipe(lines(1000..30_000), "add growing").ok();
    assert_eq!(folder.pipe(lines(0..30_000), "query growing -c").ok(), "30000\n");
    assert!(folder.load("growing").current_rate() <= 0.01);
}

#[test]
fn adds_at_once_lose_no_key() {
    let folder = Folder::new();
    folder.run("build -o f -n 100k").ok();
    // All are started before any has its keys, so each would load the empty filter.
    let mut adds: Vec<_> = (0..6).map(|_| folder.spawn("add f")).collect();
    std::thread::sleep(std::time::Duration::from_millis(200));
    for (part, add) in adds.iter_mut().enumerate() {
        let keys = lines(part * 100..(part + 1) * 100);
        add.stdin.take().unwrap().write_all(keys.as_bytes()).unwrap();
    }
    adds.into_iter().for_each(|add| _ = Outcome::of(add).ok());
    assert_eq!(folder.pipe(lines(0..600), "query f -c").ok(), "600\n");
}

#[test]
fn a_killed_add_leaves_the_old_filter() {
    let folder = Folder::new();
    folder.run("build -o f -n 20M -k old").ok();
    let is_saving = || folder.names().len() > 1;
    // Tried until the kill lands within the write, which leaves the temporary file behind.
    for attempt in 0..50 {
        let before = folder.read("f");
        let mut add = folder.spawn(&format!("add f -k new{attempt}"));
        while !is_saving() && add.try_wait().unwrap().is_none() {}
        add.kill().unwrap();
        add.wait().unwrap();
        if is_saving() {
            assert!(folder.read("f") == before);
            folder.run("add f -k later").ok();
            return assert_eq!(folder.run("query f -k old -k later").ok(), "old\nlater\n");
        }
    }
    panic!("no kill landed within a write");
}

#[test]
#[cfg(unix)]
fn a_full_disk_leaves_the_old_filter() {
    let folder = Folder::new();
    folder.run("build -o f -n 100k -k old").ok();
    let before = folder.read("f");
    folder.shell("trap '' XFSZ; ulimit -f 8; bloomline add f -k new").fails("f: File too large");
    assert!(folder.read("f") == before && folder.names() == ["f"]);
}

#[test]
fn a_merge_of_parts_equals_a_build_of_the_whole() {
    let folder = Folder::new();
    for (name, keys) in [("a", 0..400), ("b", 400..900), ("c", 900..1000), ("whole", 0..1000)] {
        folder.pipe(lines(keys), &format!("build -o {name} -n 1000 -t int64")).ok();
    }
    folder.run("merge a b c -o merged").ok();
    assert_eq!(folder.read("merged"), folder.read("whole"));
    folder.run("merge a b c -o a").fails("a exists");
    folder.run("merge a b c -o a --force").ok();
    assert_eq!(folder.read("a"), folder.read("whole"));

    folder.pipe(lines(1000..2000), "build -o more -n 1000 -t int64").ok();
    folder.run("merge whole more -o crowded").fails("past twice the target");
}

#[test]
fn merge_names_a_mismatch() {
    let folder = Folder::new();
    folder.run("build -o a -n 1000").ok();
    for (options, difference) in [
        ("-n 1000 -t hex", "key type: text and hex"),
        ("-n 1000 -i", "text rule: none and ignore case"),
        ("-n 1000 --trim", "text rule: none and trim"),
        ("-n 1000 --seed 1", "seed: 0 and 1"),
        ("-n 1000 --grow", "kind: fixed and growing"),
        ("-n 1300", "size"),
    ] {
        folder.run(&format!("build -o b --force {options}")).ok();
        folder
            .run("merge a b -o out")
            .fails(&format!("a and b: the filters differ in {difference}"));
    }
    BloomFilter::new(1000, 0.01).unwrap().save(folder.path("b")).unwrap();
    folder.run("merge a b -o out").fails("key type: text and not stored");
    assert_eq!(folder.names(), ["a", "b"]);
}

#[test]
fn shrink_keeps_every_key_and_the_scheme() {
    let folder = Folder::new();
    folder.pipe(lines(0..1000), "build -o f -n 1M -t int32").ok();
    let before = folder.read("f");
    folder.run("shrink f -o loose --rate 0.2").ok();
    assert!(folder.read("f") == before);
    folder.run("shrink f").ok();
    for (name, rate) in [("f", 0.01), ("loose", 0.2)] {
        let filter = folder.load(name);
        assert!(filter.size_in_bytes() < 3000 && filter.current_rate() <= rate);
        assert!(filter.metadata() == b"type=int32" && (0..1000).all(|key| filter.contains(&key)));
    }
    let again = folder.run("shrink f");
    assert!(again.status == 0 && again.stderr.contains("no smaller size"));
    folder.run("build -o growing --grow -k a").ok();
    folder.run("shrink growing").fails("growing: a growing filter cannot be folded");
}
