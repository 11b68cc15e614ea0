//! The committed vectors, which pin key hashes and stored bytes for every release and platform.
//!
//! tests/vectors/check.py holds them to docs/format.md with code of its own.

use bloomline::{
    AnyFilter, BigDecimal, Builder, Decimal, Key, KeyHash, KeyType, Layout, Row, TextRule,
    TimeSpan, Timestamp, UuidBytes,
};
use serde_json::Value;

const VERSION_1_KEYS: &str = include_str!("../vectors/keys.tsv");
const VERSION_2_KEYS: &str = include_str!("../vectors/keys-v2.tsv");

fn from_hex(text: &str) -> Vec<u8> {
    (0..text.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&text[at..at + 2], 16).unwrap())
        .collect()
}

/// Never frees the items, but keeps their address, so that the leak sanitizer does not report them.
fn keep<T>(items: Vec<T>) -> &'static [T] {
    static KEPT: std::sync::Mutex<Vec<usize>> = std::sync::Mutex::new(Vec::new());
    let items = items.leak();
    KEPT.lock().unwrap().push(items.as_ptr().addr());
    items
}

fn key(kind: &str, value: &str) -> Box<dyn Key> {
    match kind {
        "text" => Box::new(value.to_owned()),
        "bytes" => Box::new(from_hex(value)),
        "uuid" => Box::new(UuidBytes(from_hex(value).try_into().unwrap())),
        "integer" => Box::new(value.parse::<i128>().unwrap()),
        "big" => Box::new(BigDecimal::new(false, keep(from_hex(value)), 0)),
        "float" => Box::new(value.parse::<f64>().unwrap()),
        "decimal" => {
            let (whole, fraction) = value.split_once('.').unwrap();
            Box::new(Decimal::new(
                format!("{whole}{fraction}").parse().unwrap(),
                fraction.len() as i32,
            ))
        }
        "instant" => Box::new(Timestamp::from_nanos(value.parse().unwrap())),
        "span" => Box::new(TimeSpan::from_nanos(value.parse().unwrap())),
        "ip" => Box::new(value.parse::<std::net::IpAddr>().unwrap()),
        "tuple" => structure(&value.split_terminator(',').collect()),
        "json" => structure(&serde_json::from_str(value).unwrap()),
        _ => panic!("no key kind {kind}"),
    }
}

/// An array is a tuple, and an object is a sequence or a key of its kind.
fn structure(value: &Value) -> Box<dyn Key> {
    match value {
        Value::Array(parts) => Box::new(Row(keep(parts.iter().map(structure).collect()))),
        Value::Object(object) => match object.iter().next().unwrap() {
            (_, Value::Array(items)) => Box::new(Vec::from_iter(items.iter().map(structure))),
            (kind, text) => key(kind, text.as_str().unwrap()),
        },
        Value::String(text) => Box::new(text.clone()),
        number_or_null => Box::new(number_or_null.as_i64()),
    }
}

fn rows(table: &'static str) -> impl Iterator<Item = [&'static str; 3]> {
    table.lines().map(|line| Vec::from_iter(line.split('\t')).try_into().unwrap())
}

fn keys(table: &'static str) -> impl Iterator<Item = Box<dyn Key>> {
    rows(table).map(|[kind, value, _]| key(kind, value))
}

#[test]
fn key_hashes_are_pinned() {
    assert!(rows(VERSION_1_KEYS).count() > 40 && rows(VERSION_2_KEYS).count() > 10);
    for [kind, value, expected] in rows(VERSION_1_KEYS).chain(rows(VERSION_2_KEYS)) {
        assert_eq!(
            format!("{:016x}", KeyHash::of(&key(kind, value)).to_raw()),
            expected,
            "{kind} {value}"
        );
    }
}

macro_rules! stored {
    ($name:literal) => {
        [
            &include_bytes!(concat!("../vectors/v1-", $name, ".bloom"))[..],
            &include_bytes!(concat!("../vectors/v2-", $name, ".bloom"))[..],
        ]
    };
}

/// A name, its file in each format version, and how to make it.
type Case = (&'static str, [&'static [u8]; 2], Builder<AnyFilter>);

fn cases() -> [Case; 8] {
    let builder = AnyFilter::builder().capacity(200);
    [
        ("k4", stored!("k4"), builder.rate(0.1)),
        ("k8", stored!("k8"), builder.rate(0.01)),
        ("k16", stored!("k16"), builder.rate(1e-5).seed(0x0123_4567_89ab_cdef)),
        ("compact", stored!("compact"), builder.rate(1e-6).layout(Layout::Compact)),
        ("classic", stored!("classic"), builder.rate(0.01).layout(Layout::Classic)),
        ("growing", stored!("growing"), builder.capacity(4).growing(true)),
        (
            "text-rule",
            stored!("text-rule"),
            builder.text_rule(TextRule { ignore_case: true, trim: true }),
        ),
        ("two-chunks", stored!("two-chunks"), builder.capacity(53_000)),
    ]
}

#[test]
fn version_1_filters_open_and_their_bits_are_made_again() {
    for (name, [stored, _], builder) in cases() {
        let opened = AnyFilter::from_bytes(stored).unwrap();
        assert!(keys(VERSION_1_KEYS).all(|key| opened.contains(&key)), "{name}");
        assert_eq!(AnyFilter::from_bytes(&opened.to_bytes()).unwrap(), opened);

        // A union with an old filter takes on its hashes.
        let mut again = builder.build().unwrap();
        again.union_with(&opened.empty_like().unwrap()).unwrap();
        again.extend(keys(VERSION_1_KEYS));
        again.set_metadata(name.as_bytes()).unwrap();
        assert_eq!(again, opened, "{name}");
    }
}

#[test]
fn version_2_filters_are_made_again_byte_for_byte() {
    let all = || keys(VERSION_1_KEYS).chain(keys(VERSION_2_KEYS));
    for (name, [_, stored], builder) in cases() {
        let mut filter = builder.build().unwrap();
        filter.extend(all());
        filter.set_metadata(name.as_bytes()).unwrap();
        assert!(filter.to_bytes() == stored, "{name}");
        let opened = AnyFilter::from_bytes(stored).unwrap();
        assert!(all().all(|key| opened.contains(&key)), "{name}");
    }
    let mut hex = AnyFilter::builder().capacity(200).key_type(KeyType::Hex).build().unwrap();
    hex.extend(
        rows(VERSION_1_KEYS).filter(|[kind, ..]| *kind == "bytes").map(|[_, digits, _]| digits),
    );
    assert!(hex.to_bytes() == include_bytes!("../vectors/v2-hex.bloom"));
}

#[test]
fn windows_and_counting_filters_are_made_again_byte_for_byte() {
    macro_rules! named {
        ($name:literal) => {
            ($name, &include_bytes!(concat!("../vectors/v2-", $name, ".bloom"))[..])
        };
    }
    let all = || keys(VERSION_1_KEYS).chain(keys(VERSION_2_KEYS)).enumerate();
    let blocked = AnyFilter::builder().capacity(41).rate(1e-3);
    let compact = blocked.layout(Layout::Compact).k(48);
    let cases = [
        (named!("window"), blocked.window(true).k(8)),
        (named!("window-compact"), compact.window(true).rate(1e-12)),
        (named!("window-by-time"), blocked.periods(3).k(4)),
        (named!("counting"), blocked.counting(true)),
        (named!("counting-k4"), blocked.counting(true).k(4)),
        (named!("counting-compact"), compact.counting(true).rate(1e-12)),
    ];
    for ((name, stored), builder) in cases {
        let mut filter = builder.build().unwrap();
        for (index, key) in all() {
            if filter.periods().is_some() && index > 0 && index % 13 == 0 {
                filter.advance().unwrap();
            }
            filter.extend(std::iter::repeat_n(&key, if filter.is_counting() { 6 } else { 1 }));
        }
        if filter.is_counting() {
            for (index, key) in all() {
                assert!((index % 7..6).all(|_| filter.try_remove(&key).unwrap()));
            }
        }
        filter.set_metadata(name.as_bytes()).unwrap();
        assert!(filter.to_bytes() == stored, "{name}");
        assert_eq!(AnyFilter::from_bytes(stored).unwrap(), filter);
    }
}
