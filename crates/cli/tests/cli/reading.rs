use crate::folder::{Folder, gzip, lines};

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn files_as_people_save_them_read_like_a_clean_one() {
    let folder = Folder::new();
    for (clean, options) in [
        ("alice\nzoë\n山田 🦀\n", ""),
        ("1\n-2\n3\n", " -t int64"),
        ("AB01:3\nCD02:14\n", " -t hex -d : -f 1"),
        ("name,id\nzoë,1\n\"a,b\",2\n", " --column name"),
    ] {
        folder.pipe(clean, &format!("build -o clean --force{options}")).ok();
        let query_options = format!("query clean saved{options}");
        let answer = folder.pipe(clean, &format!("query clean{options}")).ok();
        let (windows, (first, rest)) = (clean.replace('\n', "\r\n"), clean.split_at(3));
        for (form, saved) in [
            ("CRLF", windows.clone().into()),
            ("CR", clean.replace('\n', "\r").into()),
            ("byte-order mark", format!("\u{feff}{clean}").into()),
            ("UTF-16LE", utf16(&windows, u16::to_le_bytes)),
            ("UTF-16BE", utf16(clean, u16::to_be_bytes)),
            ("no final newline", clean.trim_end().into()),
            ("blank lines", format!("\n{}", clean.replace('\n', "\n\r\n\n")).into()),
            ("gzip", gzip(clean)),
            ("gzip in two members", [gzip(first), gzip(rest)].concat()),
            ("gzip with zeros", [gzip(first), vec![0; 7], gzip(rest), vec![0; 512]].concat()),
            ("gzip in gzip", gzip(gzip(clean))),
            ("gzip of UTF-16", gzip(utf16(&windows, u16::to_le_bytes))),
        ] {
            folder.write("saved", &saved);
            folder.run(&format!("build saved -o file --force{options}")).ok();
            folder.pipe(&saved, &format!("build -o pipe --force{options}")).ok();
            assert_eq!(folder.read("file"), folder.read("clean"), "{form}");
            assert_eq!(folder.read("pipe"), folder.read("clean"), "{form}");
            assert_eq!(folder.run(&query_options).ok(), answer, "{form}");
        }
    }
}

#[test]
fn any_bytes_are_a_key() {
    let folder = Folder::new();
    let keys: [&[u8]; 5] = [b"caf\xe9", &[b'x'; 700 << 10], b"\0\xff", b" ", b"last"];
    let text = keys.map(|key| [key, b"\n"].concat()).concat();
    folder.write("keys", &text);
    folder.run("build keys -o f").ok();
    let filter = folder.load("f");
    assert!(filter.capacity() == 5 && keys.iter().all(|key| filter.contains(key)));
    assert!(folder.pipe(&text, "query f").stdout == text);
}

#[test]
fn the_empty_key_is_given_only_on_purpose() {
    let folder = Folder::new();
    folder.pipe("a\n\n \t\n", "build -o f -n 100 --trim").ok();
    folder.run("query f --key ").exits(1);
    folder.run("add f --key ").ok();
    assert!(folder.load("f").contains(""));
    assert_eq!(folder.run("query f --key ").ok(), "\n");
}

#[test]
fn a_field_is_the_key_and_the_whole_line_is_printed() {
    let folder = Folder::new();
    folder.pipe("1\talice\tx\n\t\t\n2\tbob\n", "build -o f -n 100 --field 2").ok();
    assert_eq!(folder.pipe("bob:7\neve:8\nalice\n", "query f -d :").ok(), "bob:7\nalice\n");
    folder
        .pipe("1:bob\nalice\n", "query f -d : -f 2")
        .fails(":2: the key is field 2, but split at ':' the line has only 1");
    folder.run("query f -f 0").fails("--field");
    folder.run("query f -d ::").fails("one ASCII character");
}

#[test]
fn a_bad_value_is_named_with_its_file_and_line() {
    let folder = Folder::new();
    for (key_type, value, expected) in [
        ("int32", "2147483648", "an int32"),
        ("int32", "99999999999999999999999999", "an int32"),
        ("int32", ".0", "an int32"),
        ("int32", "+-1", "an int32"),
        ("int64", "1.000", "an int64"),
        ("int32", "-", "an int32"),
        ("int64", "18446744073709551616", "an int64"),
        ("int64", "-9223372036854775809", "an int64"),
        ("int64", "1.5", "an int64"),
        ("int64", "1,000", "an int64"),
        ("time", "01/02/2027", "a time"),
        ("ip", "10.0.0.256", "an ip"),
        ("domain", "a..example", "a domain"),
        ("hex", "zz", "hex"),
    ] {
        folder.write("keys", format!("# 10\r\n\r\n \n{value}\n20\n"));
        let message = format!("keys:4: \"{value}\" is not {expected}");
        folder.run(&format!("build keys -o f -t {key_type}")).fails(&message);
    }
    folder.run("build -o f -t int32 -k x").fails("--key: \"x\" is not an int32");
    folder.run(&format!("build -o f -t hex -k {}", "a".repeat(35))).fails("digits is odd");
    assert_eq!(folder.names(), ["keys"]);
}

#[test]
fn a_comment_is_a_key_only_where_it_could_be_one() {
    let folder = Folder::new();
    let text = "#a\n;b\nc #d\n e\n";
    folder.holds_exactly(text, "-t text", ["#a", ";b", "c #d", " e"]);
    folder.holds_exactly(text, "-t text --comment #;", ["c #d", " e"]);
    let rows = "1\ta#b\t# c\n2\t\"d #e\" ;f\n";
    folder.holds_exactly(rows, "-t text -f 2 --comment #;", ["a#b", "\"d #e\""]);
    folder.holds_exactly("# a\n1 # b\n; c\n2\t;d\n", "-t int32", [1, 2]);
    folder.pipe("% a\n1\n", "add f").fails("pass --comment '%'");
    folder.run("add f -d ; --comment ;").fails("cannot also start a --comment");
}

#[test]
fn line_numbers_hold_across_blocks() {
    let folder = Folder::new();
    folder.run("build -o f -t int32 -k 1").ok();
    // One of the three offsets puts a block's edge inside a CRLF.
    for padding in 0..3 {
        folder.write(
            "keys",
            format!("{}{}bad\r\nworse", " ".repeat(padding), "1\r\n".repeat(100_000)),
        );
        let outcome = folder.run("query f keys -j 3").fails("keys:100001: \"bad\"");
        assert_eq!(outcome.stdout.len(), padding + 200_000);
    }
}

#[test]
fn a_line_over_the_limit_is_refused() {
    let folder = Folder::new();
    folder.write("keys", format!("a\n{}\n", "x".repeat((16 << 20) + 1)));
    folder.run("build keys -o f").fails("keys:2: the line is longer than the limit of 16 MiB");
    assert_eq!(folder.names(), ["keys"]);
}

#[test]
fn damaged_gzip_and_a_filter_are_refused() {
    let folder = Folder::new();
    let packed = gzip(lines(0..5000));
    folder.write("cut.gz", &packed[..packed.len() / 2]);
    folder.run("build cut.gz -o f").fails("cut.gz:");
    assert_eq!(folder.names(), ["cut.gz"]);
    folder.run("build -o f -k a").ok();
    folder.run("add f f").fails("f: this is a filter");
}
