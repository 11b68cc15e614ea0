//! Lists and logs in the layouts that they are published in, checked against exact sets.

use crate::folder::{Folder, lines};
use std::net::IpAddr;

const HOSTS: &str = "\
# Title: a \"unified\" list
#
127.0.0.1 localhost
::1\tip6-localhost  ip6-loopback
fe80::1%lo0 localhost
0.0.0.0 0.0.0.0
   # An indented comment
#0.0.0.0 retired.example
0.0.0.0  Ads.Example
0.0.0.0\ttrack.example.\t# since 2019
0 short.example
0.0.0.0 one.example two.example#three.example
0.0.0.0 bücher.example
bare.example # and a remark
_dmarc.mail.example pair.example
# The end";

const DROP: &str = "\
; DROP List 2027/01/04 - (c) 2027
; Expires: Tue, 05 Jan 2027 00:00:00 GMT
192.0.2.0/24 ; SBL1
198.51.100.77/30 ; SBL2
203.0.113.9
2001:DB8::/126\t# IPv6
; EOF
";

const FEED: &str = r#"################################
# Recent URLs, "as seen, daily #
# Columns include url, and more
#
# id,"added",url,tags
"3", "2027-01-04 09:30:00", "http://a.example/x#top", "elf, mips # 32"
# a note,"half way
"2", "2027-01-03 00:00:00", "http://b.example/?q=1,2", "two
# lines" # checked, "twice
"1", "2027-01-02 00:00:00", "http://c.example/ #1", ""
# END 3 entries
"#;

const DIGESTS: [&str; 2] = ["d41d8cd98f00b204e9800998ecf8427e", "0cc175b9c0f1b6a831c399e269772661"];

fn md5deep() -> String {
    format!("## Invoked from /\n{}  /tmp/a file\n{} *b #1\n", DIGESTS[0], DIGESTS[1])
}

const APACHE: &str = r#"192.0.2.7 - - [04/Jan/2027:09:30:00 +0000] "GET /a HTTP/1.1" 200 5 "-" "curl (x ; y)"
2001:db8::1 - bob [04/Jan/2027:09:30:01 +0000] "GET /b#c HTTP/1.1" 404 0 "-" "-"
203.0.113.10 - - [04/Jan/2027:09:30:02 +0000] "GET /a HTTP/1.1" 200 5 "-" "-"
"#;

const DNS: &str = r#"{"query":{"name":"ADS.example.","type":"A"},"name":"no"}
{"name":"ads.example","query":{"name":"fine.example"}}
{ "n": [1, {"query": 2}], "query": { "name": "cdn.eu.b\u00fccher.example" } }
{"query.name":"notads.example"}
{"query":[{"name":"fine.example"},{"name":"x.track.example"}]}
{"query":{"name":"."}}
"#;

#[test]
fn a_hosts_file_gives_its_names() {
    let folder = Folder::new();
    let names = "localhost ip6-localhost ip6-loopback 0.0.0.0 ads.example track.example \
        short.example one.example two.example xn--bcher-kva.example bare.example \
        _dmarc.mail.example pair.example";
    folder.holds_exactly(HOSTS, "-t domain", names.split(' '));
    assert!(folder.load("f").contains("BÜCHER.example."));
    let probes = "0.0.0.0 no.example two.example\n0.0.0.0 no.example\n# two.example\n";
    assert_eq!(folder.pipe(probes, "query f").ok(), "0.0.0.0 no.example two.example\n");
    assert_eq!(folder.pipe(probes, "query f -v").ok(), "0.0.0.0 no.example\n");
}

#[test]
fn a_hosts_file_splits_as_in_awk() {
    let hosts = "# A list\n0.0.0.0  a.example\n 0.0.0.0\tb.example\t# why\n\n#0.0.0.0 c.example\n";
    for options in ["-t domain", "-t text --comment #"] {
        Folder::new().holds_exactly(
            hosts,
            &format!("{options} -d space -f 2"),
            ["a.example", "b.example"],
        );
    }
}

#[test]
fn a_drop_list_gives_every_address_of_its_ranges() {
    let folder = Folder::new();
    let addresses: Vec<_> = (0..256)
        .map(|host| format!("192.0.2.{host}"))
        .chain((76..80).map(|host| format!("198.51.100.{host}")))
        .chain((0..4).map(|host| format!("2001:db8::{host}")))
        .chain(["203.0.113.9".into()])
        .collect();
    for options in ["-t ip", "-t ip --comment ;", "-t ip -d space"] {
        folder.holds_exactly(DROP, options, &addresses);
    }
    let filter = folder.load("f");
    assert_eq!(filter.capacity(), 265);
    assert!(addresses.iter().all(|text| filter.contains(&text.parse::<IpAddr>().unwrap())));
    folder.pipe(DROP, "build -o budget -t ip --bits-per-key 12").ok();
    assert_eq!(folder.load("budget").capacity(), 265);
    folder.pipe(DROP, "build -o small -t ip -n 4").fails("past twice the target");

    let selected = folder.pipe(APACHE, "query f -d space").ok();
    assert_eq!(selected, lines(APACHE.lines().take(2)));
    folder.run("add f -k ::ffff:10.0.0.8/127").ok();
    assert_eq!(folder.run("query f -k 10.0.0.9 -k 10.0.0.10").ok(), "10.0.0.9\n");
}

#[test]
fn a_range_past_the_limit_is_refused_or_skipped() {
    let folder = Folder::new();
    for (range, message) in [
        ("10.0.0.0/7", "has 2^25 addresses, and the limit is 2^24, a /8"),
        ("::/0", "has 2^128 addresses, and the limit is 2^24, a /104"),
        ("10.0.0.0/33", "its prefix is from 0 to 32"),
        ("010.0.0.1", "leading zero"),
    ] {
        let list = format!("192.0.2.0/31\n{range}\n192.0.2.9\n");
        folder.pipe(&list, "build -o f -t ip --force").fails(":2: ").fails(message);
        folder
            .pipe(&list, "build -o f -t ip --force --skip-bad-lines")
            .notes("skipped 1 bad line;");
        assert_eq!(folder.load("f").capacity(), 3);
    }
    folder.run("query f -k 192.0.2.0/31").fails("it is a range");
}

#[test]
fn a_feed_gives_the_column_that_its_commented_header_names() {
    let folder = Folder::new();
    let urls = ["http://a.example/x#top", "http://b.example/?q=1,2", "http://c.example/ #1"];
    folder.holds_exactly(FEED, "-t text --column url --comment #", urls);
    folder.pipe(FEED, "query f --column url").fails("pass --comment '#'");
    let times = ["2027-01-04T09:30Z", "2027-01-03", "2027-01-02T01:00+01:00"];
    folder.holds_exactly(FEED, "-t time --column added --comment #", times);
}

#[test]
fn comments_around_a_header_need_no_option_where_keys_have_a_type() {
    let folder = Folder::new();
    for feed in [
        "# Fields: seen, ip, port\n\"ip\",\"port\"\n\"192.0.2.1\",\"80\"\n#\n192.0.2.2,1\n#END\n",
        "#order,ip\n#1001,192.0.2.1\n#1002,192.0.2.2 # rush\n",
        "# order,ip\n#1001,192.0.2.1\nApt #4,192.0.2.2\n",
        "#separator \\x09\n#fields\tts\tip\tport\n#types\ttime\taddr\tport\n1\t192.0.2.1\t80\n\
         2\t192.0.2.2\t80\n#close\t2027\n",
    ] {
        folder.holds_exactly(feed, "-t ip --column ip", ["192.0.2.1", "192.0.2.2"]);
    }
    let unclear = "# id,kind,domain\n1,domain,a.example\n";
    folder.pipe(unclear, "build -o g -t domain --column domain").fails("in different columns");
}

#[test]
fn a_hash_list_gives_its_digests() {
    let folder = Folder::new();
    folder.holds_exactly(md5deep(), "-t hex -d space", DIGESTS);
    folder.holds_exactly(format!("####\n# MD5 #\n{}", lines(DIGESTS)), "-t hex", DIGESTS);
    let rows = lines(DIGESTS.map(|digest| format!("1,{digest},/tmp/x")));
    let hashdeep = format!("%%%% HASHDEEP-1.0\n%%%% size,md5,filename\n## $ hashdeep\n##\n{rows}");
    folder.holds_exactly(hashdeep, "-t hex --column md5 --comment %", DIGESTS);
}

#[test]
fn a_log_gives_a_field() {
    let folder = Folder::new();
    folder.holds_exactly(APACHE, "-t text -d space -f 7 --comment #;", ["/a", "/b#c"]);
    for command in ["query f -f 1 -v", "build -o g -f 1", "build -o g -f 1 -t ip", "add f -f 2"] {
        assert_eq!(folder.pipe(APACHE, command).fails("--delimiter").stdout, b"");
    }
}

#[test]
fn json_lines_are_scanned_by_a_field() {
    let (folder, rows) = (Folder::new(), Vec::from_iter(DNS.lines()));
    folder.pipe(HOSTS, "build -o f -t domain -r 1e-9").ok();
    let query = "query f --json-field query.name";
    assert_eq!(folder.pipe(DNS, query).ok(), lines([rows[0]]));
    let with_parents = folder.pipe(DNS, &format!("{query} --subdomains")).ok();
    assert_eq!(with_parents, lines([rows[0], rows[2], rows[4]]));
    let others = folder.pipe(DNS, &format!("{query} --subdomains -v")).ok();
    assert_eq!(others, lines([rows[1], rows[3], rows[5]]));
    assert_eq!(
        folder.run("query f --subdomains -k a。ads。example -k example").ok(),
        "a。ads。example\n"
    );

    folder.run("build -o text -k a").ok();
    folder.run("query text -k a --subdomains").fails("built with --type domain");
}

#[test]
fn a_name_with_an_odd_label_matches_by_its_parents() {
    let folder = Folder::new();
    folder.run("build -o f -t domain -r 1e-9 -k ads.example").ok();
    let under = "*.ads.example\na+b.c.ads.example.\na\\032b..ads.example\n";
    assert_eq!(folder.pipe(format!("{under}*.example\n"), "query f --subdomains").ok(), under);
    for line in ["https://ads.example", "1,ads.example", "ads.exam+ple", "a+b"] {
        folder.pipe(line, "query f --subdomains").fails(":1: ");
    }
}

#[test]
fn a_line_of_several_parts_is_refused_with_the_options_that_read_it() {
    let folder = Folder::new();
    folder.run("build -o f -t ip -k 192.0.2.1").ok();
    for (line, way_out) in [
        (DNS, "--json-field"),
        (APACHE, "--field"),
        ("1,192.0.2.1", "--column"),
        ("192.0.2.1:443", "--delimiter :"),
    ] {
        folder.pipe(line, "query f").fails(way_out).fails("--skip-bad-lines");
    }
    folder.pipe("2001:db8::/48", "add f").fails("a filter holds single addresses");
}

#[test]
fn json_values_keep_their_digits_and_lose_their_escapes() {
    let folder = Folder::new();
    let ids = "{\"id\":9007199254740993}\n{\"id\":\"18446744073709551615\"}\n{\"id\":[-1e0]}";
    folder.pipe(ids, "build -o f -t int64 --json-field id").fails(":3: \"-1e0\" is not an int64");
    let keys = ["9007199254740993", "18446744073709551615", "-2", "3"];
    folder.holds_exactly(ids.replace("-1e0", "-2, null, 3.0"), "-t int64 --json-field .id", keys);
    let texts = r#"{"\u0061":["\"\/\ud83e\udd80", 1.10, true]}"#;
    folder.holds_exactly(texts, "-t text --json-field a", ["\"/🦀", "1.10", "true"]);
    for (line, message) in [
        (r#"{"a":{"b":1}}"#, "a is an object"),
        (&"[".repeat(100_000), "nested more than 64 deep"),
        (r#"{"a":"\ud83e"}"#, "not one JSON value"),
        (r#"{"a":1}{"a":2}"#, "not one JSON value"),
        ("{\n\"a\":1\n}", "jq -c"),
    ] {
        folder.pipe(line, "query f --json-field a").fails(message);
    }
}

#[test]
fn no_published_list_is_taken_for_plain_text_by_default() {
    let (folder, md5deep) = (Folder::new(), md5deep());
    folder.run("build -o open -n 1000").ok();
    let mixed = format!("{}10.1.0.0/24\n", lines((0..200).map(|host| format!("10.0.0.{host}"))));
    for (list, options, way_out) in [
        (HOSTS, "", "--type domain"),
        (DROP, "", "--type ip"),
        (&mixed, "", "--type ip"),
        ("192.0.2.1 # seen twice\n", "", "--type ip"),
        (DNS, "", "--json-field"),
        (&md5deep, "", "--type hex"),
        ("! Title\n||ads.example^\n", "", "adblock"),
        ("\"1\",\"a\"\n\"2\",\"b\"\n", " -d , -f 2", "--column"),
    ] {
        folder.pipe(list, &format!("build -o f --force{options}")).fails(way_out);
        folder.pipe(list, &format!("add open{options}")).fails("pass --type text");
        folder.pipe(list, &format!("build -o f --force -t text{options}")).ok();
    }
    let passwords = ["#hunter2", "{\"x\"}", "10.0.0.1", "\"quoted\"", "pass word", "; 123"];
    folder.pipe(lines(passwords), "build -o f --force").ok();
    assert!(passwords.iter().all(|password| folder.load("f").contains(*password)));
}

#[test]
fn an_adblock_rule_is_refused_by_name() {
    for rule in ["||ads.example^", "[Adblock Plus 2.0]", "! Title: a list", "a.example##.ad"] {
        Folder::new().pipe(rule, "build -o f -t domain").fails("an adblock rule");
    }
}
