//! The committed vectors, which pin key hashes and stored bytes for every release and platform.
//!
//! tests/vectors/check.py holds them to docs/format.md with code of its own.

use bloomline::{
    AnyFilter, BigDecimal, Decimal, Key, KeyHash, Layout, TextRule, TimeSpan, Timestamp,
};

fn from_hex(text: &str) -> Vec<u8> {
    (0..text.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&text[at..at + 2], 16).unwrap())
        .collect()
}

fn hash(kind: &str, value: &str, rule: TextRule) -> KeyHash {
    match kind {
        "text" => value.key_hash(rule),
        "bytes" => from_hex(value).key_hash(rule),
        "integer" => KeyHash::of(&value.parse::<i128>().unwrap()),
        "big" => KeyHash::of(&BigDecimal::new(false, &from_hex(value), 0)),
        "float" => KeyHash::of(&value.parse::<f64>().unwrap()),
        "decimal" => {
            let (whole, fraction) = value.split_once('.').unwrap();
            KeyHash::of(&Decimal::new(
                format!("{whole}{fraction}").parse().unwrap(),
                fraction.len() as i32,
            ))
        }
        "instant" => KeyHash::of(&Timestamp::from_nanos(value.parse().unwrap())),
        "span" => KeyHash::of(&TimeSpan::from_nanos(value.parse().unwrap())),
        "ip" => value.parse::<std::net::IpAddr>().unwrap().key_hash(rule),
        "tuple" => value
            .split_terminator(',')
            .map(|part| part.key_hash(rule))
            .reduce(KeyHash::then)
            .unwrap_or(KeyHash::of(&())),
        _ => panic!("no key kind {kind}"),
    }
}

fn rows() -> impl Iterator<Item = [&'static str; 3]> {
    include_str!("../vectors/keys.tsv")
        .lines()
        .map(|line| Vec::from_iter(line.split('\t')).try_into().unwrap())
}

#[test]
fn key_hashes_are_pinned() {
    assert!(rows().count() > 40);
    for [kind, value, expected] in rows() {
        assert_eq!(
            format!("{:016x}", hash(kind, value, TextRule::NONE).to_raw()),
            expected,
            "{kind} {value}"
        );
    }
}

#[test]
fn stored_filters_open_and_are_made_again_byte_for_byte() {
    macro_rules! stored {
        ($name:literal) => {
            ($name, &include_bytes!(concat!("../vectors/v1-", $name, ".bloom"))[..])
        };
    }
    let builder = AnyFilter::builder().capacity(200);
    let cases = [
        (stored!("k4"), builder.rate(0.1)),
        (stored!("k8"), builder.rate(0.01)),
        (stored!("k16"), builder.rate(1e-5).seed(0x0123_4567_89ab_cdef)),
        (stored!("compact"), builder.rate(1e-6).layout(Layout::Compact)),
        (stored!("classic"), builder.rate(0.01).layout(Layout::Classic)),
        (stored!("growing"), builder.capacity(4).growing(true)),
        (stored!("text-rule"), builder.text_rule(TextRule { ignore_case: true, trim: true })),
        (stored!("two-chunks"), builder.capacity(53_000)),
    ];
    for ((name, stored), builder) in cases {
        let mut filter = builder.build().unwrap();
        let hashes =
            Vec::from_iter(rows().map(|[kind, value, _]| hash(kind, value, filter.text_rule())));
        filter.insert_batch(&hashes);
        filter.set_metadata(name.as_bytes()).unwrap();
        assert_eq!(
            crate::hits(&AnyFilter::from_bytes(stored).unwrap(), &hashes),
            hashes.len(),
            "{name}"
        );
        assert!(filter.to_bytes() == stored, "{name}");
    }
}
