use crate::folder::{Folder, Outcome, lines};
use bloomline::{BloomFilter, KeyType};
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
    assert!(ids.contains(&-5) && ids.contains(&7) && !ids.contains(&8));
    folder.pipe("8\nnine\n", "add ids").fails("standard input:2: \"nine\" is not an int64");
    folder.run("add ids -k 8 -t text").fails("holds int64 keys");
    assert_eq!(folder.read("ids"), before);
}

#[test]
fn add_gives_an_empty_filter_a_type() {
    let folder = Folder::new();
    let mut filter = BloomFilter::new(100, 1e-6).unwrap();
    filter.set_metadata(b"made elsewhere").unwrap();
    filter.save(folder.path("f")).unwrap();
    folder.write("g", folder.read("f"));
    folder.run("add f -k 5").ok();
    folder.run("add g -k 6 -t int32").ok();
    assert!(folder.load("g").key_type() == Some(KeyType::Int32) && folder.load("g").contains(&6));
    let filter = folder.load("f");
    assert!(filter.contains("5") && filter.try_contains(&5).is_err());
    assert_eq!(filter.metadata(), b"made elsewhere");
}

#[test]
fn a_version_1_filter_keeps_its_type_and_merges() {
    let folder = Folder::new();
    // The keys 1 and -2, with the options below.
    folder.write("old", include_bytes!("version-1-int64.bloom"));
    assert_eq!(folder.run("info old --json").json()["type"], "int64");
    folder.run("add old -k 03").ok();
    folder.run("add old -k 4,four").fails("is not an int64");
    folder.run("build -o new -t int64 -n 20 -r 1e-6 -k 4").ok();
    folder.run("build -o like --like old -k 5").ok();
    folder.run("merge new old like -o all").ok();
    assert_eq!(folder.pipe("01\n-2\n3\n4\n5.0\n6\n", "query all").ok(), "01\n-2\n3\n4\n5.0\n");
}

#[test]
#[cfg(unix)]
fn a_link_is_followed_even_to_a_file_that_does_not_exist_yet() {
    let folder = Folder::new();
    std::os::unix::fs::symlink("real", folder.path("link")).unwrap();
    folder.run("build -o link -n 10 -k a").ok();
    folder.run("add link -k b").ok();
    assert!(folder.path("link").is_symlink());
    assert_eq!(folder.run("query real -k a -k b").ok(), "a\nb\n");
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
#[cfg(target_os = "linux")]
fn a_killed_add_leaves_the_old_filter_and_no_other_file() {
    let folder = Folder::new();
    folder.run("build -o f -n 20M -k old").ok();
    // Tried until the kill lands within the write.
    for attempt in 0..50 {
        let before = folder.read("f");
        let mut add = folder.spawn(&format!("add f -k new{attempt}"));
        let counters = format!("/proc/{}/io", add.id());
        let has_written =
            || std::fs::read_to_string(&counters).is_ok_and(|io| !io.contains("wchar: 0\n"));
        while !has_written() && add.try_wait().unwrap().is_none() {}
        add.kill().unwrap();
        add.wait().unwrap();
        if folder.read("f") == before && folder.names() == ["f"] {
            folder.run("add f -k later").ok();
            return assert_eq!(folder.run("query f -k old -k later").ok(), "old\nlater\n");
        }
    }
    panic!("no kill within a write left the folder as it was");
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
    folder.run("build -o a -n 1000 -k 1").ok();
    for (options, difference) in [
        ("-n 1000 -t hex", "key type: text and hex"),
        ("-n 1000 -i", "text rule: none and ignore case"),
        ("-n 1000 --trim", "text rule: none and trim"),
        ("-n 1000 --seed 1", "seed: 0 and 1"),
        ("-n 1000 --grow", "kind: fixed and growing"),
        ("-n 1300 -k 2", "size"),
    ] {
        folder.run(&format!("build -o b --force {options}")).ok();
        folder
            .run("merge a b -o out")
            .fails(&format!("a and b: the filters differ in {difference}"));
    }
    assert_eq!(folder.names(), ["a", "b"]);
}

#[test]
fn a_shard_from_the_library_merges_if_its_keys_suit_the_type() {
    let (folder, mut shard) = (Folder::new(), BloomFilter::new(1000, 0.01).unwrap());
    shard.insert(&2);
    shard.save(folder.path("numbers")).unwrap();
    folder.run("build -o ids -n 1000 -t int64 -k 1").ok();
    folder.run("merge numbers ids -o both").ok();
    assert_eq!(folder.run("query both -k 01 -k 02 -k 3").ok(), "01\n02\n");
    folder.run("build -o text -n 1000 -k 1").ok();
    folder.run("merge text numbers -o out").fails("key type is text");
}

#[test]
fn unequal_sizes_merge_only_while_the_rate_holds() {
    let folder = Folder::new();
    folder.pipe(lines(0..20_000), "build -o large -n 1M").ok();
    folder.pipe(lines(20_000..20_100), "build -o small --like large").ok();
    folder.run("shrink large -o half").ok();
    for parts in ["small half", "half small"] {
        folder.run(&format!("merge {parts} -o out --force")).ok();
        assert_eq!(folder.pipe(lines(0..20_100), "query out -c").ok(), "20100\n");
        assert!(folder.load("out").current_rate() <= 0.01);
    }
    folder.run("shrink small").ok();
    for parts in ["small large", "large small"] {
        folder.run(&format!("merge {parts} -o crowded")).fails("cannot merge");
    }
}

#[test]
fn growing_filters_merge_only_while_the_rate_holds() {
    let folder = Folder::new();
    folder.pipe(lines(0..3000), "build -o all --grow").ok();
    let is_refused = |day: &u32| {
        folder.pipe(lines(day * 3000..(day + 1) * 3000), "build -o day --grow --force").ok();
        let merge = folder.run("merge all day -o all --force");
        let all = folder.load("all");
        assert!(all.rate() == 0.01 && all.current_rate() <= 0.01);
        merge.status != 0 && merge.fails("capacity").stdout.is_empty()
    };
    assert!((1..30).find(is_refused).is_some());
}

#[test]
fn a_filter_takes_as_many_keys_as_it_was_sized_for() {
    let folder = Folder::new();
    for seed in 0..60 {
        folder.run(&format!("build -o f --force -n 1000 -r 1e-6 --seed {seed}")).ok();
        folder.pipe(lines(0..1000), "add f").ok();
    }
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
        assert!(
            filter.key_type() == Some(KeyType::Int32) && (0..1000).all(|key| filter.contains(&key))
        );
    }
    let again = folder.run("shrink f");
    assert!(again.status == 0 && again.stderr.contains("no smaller size"));
    folder.run("build -o growing --grow -k a").ok();
    folder.run("shrink growing").fails("growing: a growing filter cannot be folded");
}
