use crate::folder::{Folder, Outcome, lines};
use bloomline::{BloomFilter, Key, KeyType, Layout, TextRule, Timestamp, UuidBytes};
use std::fs::File;

#[test]
fn files_pipes_threads_and_a_given_count_make_one_filter() {
    let (folder, keys) = (Folder::new(), lines((0..40_000).map(|key| format!("{key:020}"))));
    folder.write("keys", &keys);
    folder.write("first", &keys[..21 * 777]);
    folder.write("rest", &keys[21 * 777..]);
    assert_eq!(folder.run("build keys -o expected -j 1").ok(), "");
    let redirected =
        folder.command("build -o 0").stdin(File::open(folder.path("keys")).unwrap()).spawn();
    let builds = [
        Outcome::of(redirected.unwrap()),
        folder.run("build keys -o 1 -j 4"),
        folder.run("build first rest -o 2"),
        folder.pipe(&keys, "build -o 3"),
        folder.pipe(&keys, "build -o 4 --capacity 40k"),
        folder.pipe(&keys[21 * 777..], "build first - -o 5"),
    ];
    for (index, build) in builds.into_iter().enumerate() {
        build.ok();
        assert!(folder.read(&index.to_string()) == folder.read("expected"), "build {index}");
    }
    let filter = folder.load("expected");
    assert!(keys.lines().all(|key| filter.contains(key)));
    assert_eq!((filter.capacity(), filter.key_type()), (40_000, Some(KeyType::Text)));
    assert_eq!(filter.metadata(), b"");
}

#[test]
#[cfg(unix)]
fn a_pipe_with_a_name_is_read_once() {
    let folder = Folder::new();
    for size in ["--rate 0.01", "--bits-per-key 12", "--max-bytes 2KiB", "--grow"] {
        folder.shell(&format!("bloomline build <(seq 1000) -o f --force {size}")).ok();
        assert_eq!(folder.pipe(lines(1..=1000), "query f -c").ok(), "1000\n", "{size}");
    }
}

#[test]
#[cfg(unix)]
fn redirected_input_is_reread_from_where_it_stood() {
    let folder = Folder::new();
    folder.write("keys", "title\n1\n2\n");
    folder.shell("{ read -r title; bloomline build -o f -t int32 --bits-per-key 40; } <keys").ok();
    let filter = folder.load("f");
    assert!(filter.capacity() == 2 && filter.contains(&1) && filter.contains(&2));
}

#[test]
fn repeats_take_no_room() {
    let folder = Folder::new();
    folder.pipe(lines((0..20_000).map(|key| key % 500)), "build -o f").ok();
    assert_eq!(folder.load("f").capacity(), 500);
}

#[test]
fn an_empty_input_is_remarked_on() {
    let outcome = Folder::new().pipe("\n", "build -o f");
    assert!(outcome.status == 0 && outcome.stderr.contains("no keys"));
}

#[test]
fn size_options_reach_the_filter() {
    let folder = Folder::new();
    folder.write("keys", lines(0..1000));
    folder.run("build keys -o f -n 2e3 -r 0.1% --layout compact --seed 7 -i --trim").ok();
    let filter = folder.load("f");
    let plan = filter.plans().next().unwrap();
    assert_eq!(
        (plan.capacity(), plan.rate(), plan.layout(), plan.seed()),
        (2000, 0.001, Layout::Compact, 7)
    );
    assert_eq!(filter.text_rule(), TextRule { ignore_case: true, trim: true });
    folder.run("build keys -o budget --max-bytes 4KiB").ok();
    assert_eq!(folder.load("budget").size_in_bytes(), 4096);
    folder.run("build keys -o tight --max-bytes 128 --rate 0.01").fails("the budget is 128");
}

#[test]
fn a_capacity_is_read_as_people_write_it() {
    let folder = Folder::new();
    for (text, keys) in [
        ("1B", 1_000_000_000u64),
        ("2.5b", 2_500_000_000),
        ("1,000,000", 1_000_000),
        ("1_000", 1000),
    ] {
        assert_eq!(folder.run(&format!("plan -n {text} --json")).json()[0]["capacity"], keys);
    }
    folder.run("plan -n 1,5M").fails("is written as");
    folder.run("plan -n 500MB").fails("--max-bytes");
}

#[test]
fn a_filter_like_another_merges_with_it() {
    let folder = Folder::new();
    for size in ["-n 5000 --layout compact --seed 3 -r 0.001", "-n 5000 --grow"] {
        folder.pipe(lines(0..1000), &format!("build -o a --force -t int64 {size}")).ok();
        folder.pipe(lines(1000..3000), "build -o b --force --like a").ok();
        assert!((0..1000).filter(|key| folder.load("b").contains(key)).count() < 50);
        folder.run("merge a b -o both --force").ok();
        assert_eq!(folder.pipe(lines(0..3000), "query both -c").ok(), "3000\n");
        assert!(folder.load("both").plans().eq(folder.load("a").plans()));
    }
    folder.run("build -o c --like a -n 9").fails("cannot be used with");
    folder.run("build -o c --like a -t hex").fails("a: the filter holds int64 keys");
    folder.run("build -o small -n 10").ok();
    folder.pipe(lines(0..1000), "build -o c --like small").fails("past twice the target");
}

#[test]
fn a_filter_like_one_without_a_type_gets_the_type_that_suits_it() {
    let (folder, empty) = (Folder::new(), BloomFilter::new(2000, 0.01).unwrap());
    empty.save(folder.path("model")).unwrap();
    for (options, key_type) in [("", KeyType::Text), (" -t int64", KeyType::Int64)] {
        folder.pipe(lines(0..2000), &format!("build -o f --force --like model{options}")).ok();
        let filter = folder.load("f");
        assert!(filter.key_type() == Some(key_type) && filter.estimated_keys() < 2100.0);
    }
    let uuid = UuidBytes([2; 16]);
    let cases: [(&dyn Key, &dyn Key, &str, _); 4] = [
        (&1, &2, "2", Some(KeyType::Int64)),
        (&UuidBytes([1; 16]), &uuid, &uuid.to_string(), Some(KeyType::Hex)),
        (&Timestamp::from_days(0), &Timestamp::from_days(1), "1970-01-02", Some(KeyType::Time)),
        (&0.5, &0.1, "0.1", None),
    ];
    for (held, added, line, key_type) in cases {
        let mut model = empty.clone();
        model.insert(held);
        model.save(folder.path("model")).unwrap();
        folder.pipe(line, "build -o f --force --like model").ok();
        folder.run("merge model f -o both --force").ok();
        let both = folder.load("both");
        assert_eq!(both.key_type(), key_type);
        assert!(both.try_contains(held).unwrap() && both.try_contains(added).unwrap(), "{line}");
    }
}

#[test]
fn nonsense_parameters_are_errors() {
    let folder = Folder::new();
    for rate in ["0", "1", "-1", "NaN", "often"] {
        folder.run(&format!("build -o f --rate {rate}")).fails("above 0 and below 1");
    }
    folder.run("build -o f --capacity 1e18").fails("cannot hold 1000000000000000000 keys");
    folder.run("build -o f --capacity 500M --rate 1e-12").fails("the lowest rate possible");
    folder.run("build -o f --bits-per-key 0").fails("must be above 0");
    assert_eq!(folder.names(), [""; 0]);
    for options in ["-n 9 --rate 0.6", "-n 9 --rate 0.99", "--capacity 0"] {
        folder.run(&format!("build -o f --force {options}")).ok();
        assert_eq!(folder.run("query f --key a").exits(1), "");
    }
}

#[test]
fn too_small_a_capacity_is_refused_unless_accepted() {
    let folder = Folder::new();
    folder.write("keys", lines(0..20_000));
    folder.run("build keys -o f -n 1000").fails("past twice the target of 0.01. Raise --capacity");
    assert_eq!(folder.names(), ["keys"]);
    folder.run("build keys -o f -n 1000 --overfill").ok();
    assert!(folder.run("info f").stderr.contains("f is overfull"));
}

#[test]
fn nothing_is_replaced_by_accident() {
    let folder = Folder::new();
    folder.write("keys", "a\n");
    folder.write("f", "precious");
    folder.run("build keys -o f").fails("f exists: pass --force");
    folder.run("build keys -o ./keys --force").fails("is an input");
    folder.run("build keys missing -o f --force").fails("missing: ");
    folder.run("build keys -o f --force -t int64").fails("keys:1: ");
    folder.run("build keys -o nowhere/f").fails("cannot create nowhere/f");
    folder.run("build keys -o . --force").fails("regular file");
    folder.run("build keys -o -").fails("give -o a name");
    assert_eq!((folder.read("keys"), folder.read("f")), (b"a\n".into(), b"precious".into()));
    folder.run("build keys -o f --force").ok();
    assert!(folder.load("f").contains("a"));
    assert_eq!(folder.names(), ["f", "keys"]);
}

#[test]
#[cfg(target_os = "linux")]
fn reading_a_terminal_says_so() {
    use std::io::Write;

    let (folder, (mut keyboard, terminal)) = (Folder::new(), terminal());
    let build = folder.command("build -o f").stdin(terminal).spawn().unwrap();
    keyboard.write_all(b"alice\n\x04").unwrap();
    Outcome::of(build).notes("reading keys from the terminal");
    assert!(folder.load("f").contains("alice"));
}

/// The user's end, and the program's.
#[cfg(target_os = "linux")]
fn terminal() -> (File, File) {
    use rustix::pty::{OpenptFlags, openpt, ptsname, unlockpt};

    let user = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    unlockpt(&user).unwrap();
    let name = ptsname(&user, Vec::new()).unwrap().into_string().unwrap();
    (user.into(), File::options().read(true).write(true).open(name).unwrap())
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_is_shown_progress() {
    use std::io::Read;

    let folder = Folder::new();
    folder.write("keys", lines(0..1000));
    let (mut screen, terminal) = terminal();
    let build = folder.command("build keys -o f").env("TERM", "xterm").stderr(terminal).spawn();
    let mut shown = Vec::new();
    // Reading ends with an error, when the command has closed the terminal.
    _ = screen.read_to_end(&mut shown);
    Outcome::of(build.unwrap()).ok();
    let shown = String::from_utf8(shown).unwrap();
    assert!(shown.contains("/3.80 KiB") && shown.contains("wrote f"), "{shown:?}");
}
