//! Rows without a key, lines that cannot be read, and files that are not text.

use crate::folder::{Folder, gzip, lines};

#[test]
fn an_empty_field_is_missing() {
    let folder = Folder::new();
    for (rows, options, unmatched) in [
        ("id,k\n1,ab\n2,\n3,\" \"\n", "--column k", "2,\n3,\" \"\n"),
        ("1:ab\n2:\n3: \n", "-d : -f 2", "2:\n3: \n"),
        ("{\"k\":\"ab\"}\n{\"k\":null}\n{}\n", "--json-field k", "{\"k\":null}\n{}\n"),
    ] {
        for key_type in ["text", "hex"] {
            let build = format!("build -o f --force -r 1e-9 -t {key_type} {options}");
            folder.pipe(rows, &build).notes("2 rows had no key");
            assert_eq!(folder.load("f").capacity(), 1);
            folder.run("add f --overfill --key ").ok();
            let query = folder.pipe(rows, &format!("query f -v {options}"));
            assert_eq!(query.notes("2 rows had no key"), unmatched);
        }
    }
    for command in ["build -o g", "build -o g --format guava -t text", "add f", "query f"] {
        let outcome = folder.pipe("id,k\n1,\n2,\n", &format!("{command} --column k"));
        outcome.fails("empty or absent in every row");
    }
    assert_eq!(folder.names(), ["f"]);
}

#[test]
fn bad_lines_are_skipped_only_if_asked_and_then_counted() {
    let folder = Folder::new();
    let is_bad = |line: &u32| line % 30_000 == 7;
    let text = |line| if is_bad(&line) { "seven".into() } else { format!("{line:09}") };
    folder.write("keys", lines((1..100_000).map(text)));
    let good = lines((1..100_000).filter(|line| !is_bad(line)).map(text));
    let note = "skipped 4 bad lines; the first is keys:7: \"seven\" is not an int32";
    for (size, format) in [("", ""), (" --bits-per-key 9", ""), ("", " --format guava")] {
        let options = format!("keys -t int32 -j 3{format}");
        folder.run(&format!("build -o f --force{size} {options}")).fails("keys:7: ");
        let build = folder.run(&format!("build -o f --force{size} {options} --skip-bad-lines"));
        assert_eq!(build.stderr.lines().count(), 1);
        build.notes(note);
        assert!(folder.run(&format!("query f {options} --skip-bad-lines")).notes(note) == good);
        let inverted = folder.run(&format!("query f {options} --skip-bad-lines -v"));
        assert_eq!((inverted.status, inverted.stdout.len()), (1, 0));
        assert_eq!(folder.run(&format!("query f {options} -v")).fails("keys:7: ").stdout, b"");
    }
    folder.pipe("a\nb\n", "build -o g -t ip --skip-bad-lines").fails("no line could be read");
}

#[test]
fn the_first_bad_line_is_the_one_named() {
    let folder = Folder::new();
    let rows = "a:1\nb:x\nc\nd:4\n";
    folder.pipe(rows, "build -o f -t int32 -d : -f 2").fails(":2: \"x\"");
    let skipping = folder.pipe(rows, "build -o f -t int32 -d : -f 2 --skip-bad-lines");
    skipping.notes("skipped 2 bad lines; the first is standard input:2:");
}

#[test]
fn skipping_a_stray_quote_or_a_long_line_loses_no_other_row() {
    let folder = Folder::new();
    let long = format!("k,note\r\na,\r\nx,{}\r\nb,\r\nc,,,\r\n", "x".repeat(17 << 20));
    for table in
        ["k,note\na,\nx,\"open\nb,\nc,\n", "k,note\na,\nx,\"open\n\"b\",\"1\"\nc,\"2\n3\"\n", &long]
    {
        folder.write("t", table);
        let build = folder.run("build t -o f --force -r 1e-9 --column k --skip-bad-lines");
        build.notes("skipped 1 bad line; the first is t:3:");
        assert_eq!(folder.run("query f -k a -k b -k c -k x").ok(), "a\nb\nc\n");
    }
}

#[test]
fn a_column_in_another_encoding_is_refused_until_it_is_named() {
    let folder = Folder::new();
    let table = b"name;email\r\nZo\xeb;zoe@example.com\r\nJos\xe9;jos\xe9@example.com\r\n";
    folder.pipe(table, "build -o f --column email").fails(":3: ").fails("--encoding");
    let emails = ["zoe@example.com", "josé@example.com"];
    folder.holds_exactly(table, "-t text --column email --encoding windows-1252", emails);
    folder.holds_exactly("\u{feff}é\n", "-t text --encoding latin1", ["é"]);
    folder.holds_exactly(b"a\0b\0c\0\n\0", "-t text --encoding utf-16le", ["abc"]);
    folder.pipe(table, "build -o raw --column email --encoding bytes").ok();
    assert!(folder.load("raw").contains(b"jos\xe9@example.com"));
    folder.run("query f --encoding klingon").fails("windows-1252");
}

#[test]
fn a_file_that_is_not_text_is_refused_by_name() {
    let folder = Folder::new();
    let mut tar = vec![0; 1024];
    tar[..4].copy_from_slice(b"keys");
    tar[257..263].copy_from_slice(b"ustar\0");
    let mut random = fastrand::Rng::with_seed(1);
    let noise: Vec<_> = b"\n".iter().copied().chain((0..5000).map(|_| random.u8(..))).collect();
    for (content, name) in [
        (&b"BZh11AY&SY\x01"[..], "bzip2"),
        (b"BZh9\x17rE8P\x90\0\0\0\0", "bzip2"),
        (b"\x04\x22\x4d\x18\x64\x40", "LZ4"),
        (b"\x28\xb5\x2f\xfd\x04\x58\x11\0\0a\n", "zstd"),
        (b"\x50\x2a\x4d\x18\x04\0\0\0", "zstd"),
        (&tar, "a tar archive"),
        (b"ARROW1\0\0\xff\xff\xff\xff", "Feather"),
        (b"\xff\xfe\0\0a\0\0\0\n\0\0\0", "UTF-32"),
        (b"\0\0\xfe\xff\0\0\0a", "UTF-32"),
        (b"a\0l\0i\0c\0e\0\n\0", "--encoding"),
        (b"one\0two\0three\0", "not text"),
        (&noise, "not text"),
    ] {
        for saved in [content.into(), gzip(content)] {
            folder.write("keys", saved);
            folder.run("build keys -o f").fails("keys: this is ").fails(name);
        }
    }
    assert_eq!(folder.names(), ["keys"]);
    folder.pipe("one\0two\0three\0", "build -o f --encoding bytes").ok();
    folder.holds_exactly("BZh9\nBMW\n", "-t text", ["BZh9", "BMW"]);
}

#[test]
fn files_that_were_joined_by_cat_lose_no_key() {
    let folder = Folder::new();
    folder.holds_exactly("\u{feff}a\nb\n\u{feff}c\n\u{feff}\n", "-t text", ["a", "b", "c"]);
    let tables = "\u{feff}\"id\",n\n1,x\n\u{feff}\"id\",n\n2,y\n";
    folder.holds_exactly(tables, "-t int32 --column id", [1, 2]);
}

#[test]
#[cfg(unix)]
fn a_file_that_changes_between_two_passes_is_refused() {
    let folder = Folder::new();
    for change in ["seq 500 >keys", "seq 1001 2000 >>keys"] {
        for size in ["--bits-per-key 10", "--format guava -t text"] {
            // The pipe is opened after the file's size was noted, and ends after it has changed.
            let script = format!(
                "seq 1000 >keys; mkfifo gate; {{ {change}; }} 3>gate & \
                 bloomline build keys gate -o f {size}"
            );
            folder.shell(&script).fails("keys changed between counting");
            std::fs::remove_file(folder.path("gate")).unwrap();
            assert_eq!(folder.names(), ["keys"]);
        }
    }
}
