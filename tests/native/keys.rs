//! Equal values are one key, and unequal ones are not.

use crate::random_keys;
use bloomline::{
    BigDecimal, Decimal, Key, KeyHash, Row, StdHash, TextRule, TimeSpan, Timestamp, UuidBytes,
};
use std::collections::{HashSet, VecDeque};
use std::net::{IpAddr, SocketAddr};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

macro_rules! one_key {
    ($first:expr, $($other:expr),+) => {{
        $(assert_eq!(KeyHash::of(&$first), KeyHash::of(&$other), "{}", stringify!($other));)+
        KeyHash::of(&$first)
    }};
}

/// `base^exponent`, little-endian.
fn power(base: u32, exponent: u32) -> Vec<u8> {
    let mut bytes = vec![0; 400];
    bytes[0] = 1;
    for _ in 0..exponent {
        bytes.iter_mut().fold(0, |carry, byte| {
            let product = u32::from(*byte) * base + carry;
            *byte = product as u8;
            product >> 8
        });
    }
    bytes
}

#[test]
fn each_group_is_one_key_and_no_two_groups_are() {
    let ip = |text: &str| text.parse::<IpAddr>().unwrap();
    let groups = [
        one_key!(5u8, 5i8, 5u16, 5i32, 5usize, 5u128, 5i128, 5.0f32, 5.0, Decimal::new(500, 2)),
        one_key!(
            -5i8,
            -5i64,
            -5isize,
            -5i128,
            -5.0,
            Decimal::new(-50, 1),
            BigDecimal::new(true, &[5, 0], 0)
        ),
        one_key!(1, true),
        one_key!(0, false, 0.0, -0.0, -0.0f32, Decimal::new(0, 9), BigDecimal::new(true, &[], -3)),
        one_key!(0.5, 0.5f32, Decimal::new(50, 2), Decimal::new(5, 1)),
        one_key!(-0.5, Decimal::new(-5, 1)),
        one_key!(Decimal::new(1, 1), Decimal::new(10i128.pow(37), 38)),
        one_key!(0.1, 0.1),
        one_key!(5000, Decimal::new(5, -3)),
        one_key!(i64::MIN, i128::from(i64::MIN), -(2f64.powi(63))),
        one_key!(i128::from(i64::MIN) - 2048, -(2f64.powi(63)) - 2048.0),
        one_key!(10_000_000_000_000_000_000u64, 1e19, Decimal::new(1, -19)),
        one_key!(1u128 << 64, 1i128 << 64, 2f64.powi(64)),
        one_key!(i128::MIN, -(2f64.powi(127))),
        one_key!(1e22, 10u128.pow(22), BigDecimal::new(false, &power(10, 322), 300)),
        one_key!(2f64.powi(200), BigDecimal::new(false, &power(2, 200), 0)),
        one_key!(f64::from_bits(1), BigDecimal::new(false, &power(5, 1074), 1074)),
        one_key!(
            BigDecimal::new(false, &power(3, 100), 0),
            BigDecimal::new(false, &power(30, 100), 100)
        ),
        one_key!(
            BigDecimal::new(true, &power(3, 100), 0),
            BigDecimal::new(true, &power(3, 100)[..20], 0)
        ),
        one_key!(f64::NAN, -f64::NAN, f32::NAN, f64::from_bits(0x7ff0_0000_0000_0001)),
        one_key!(f64::INFINITY, f32::INFINITY),
        one_key!(f64::NEG_INFINITY, f32::NEG_INFINITY),
        one_key!("a", b"a", 'a', String::from("a"), vec![97u8], Box::<str>::from("a"), ("a",)),
        one_key!("", b""),
        one_key!("5", '5'),
        one_key!(
            Timestamp::from_days(1),
            Timestamp::from_millis(86_400_000),
            SystemTime::UNIX_EPOCH + Duration::from_secs(86_400)
        ),
        one_key!(
            Timestamp::from_micros(-1_000_000),
            SystemTime::UNIX_EPOCH - Duration::from_secs(1)
        ),
        one_key!(Timestamp::from_days(2_000_000), Timestamp::from_secs(2_000_000 * 86_400)),
        one_key!(TimeSpan::from_days(1), Duration::from_secs(86_400)),
        one_key!(ip("10.0.0.1"), ip("::ffff:10.0.0.1")),
        one_key!(("ab", "c"), (b"ab", 'c')),
        one_key!(("a", "bc"), (b"a", b"bc")),
        one_key!((1, 2), (1.0, 2u8)),
        one_key!((2, 1), (2u64, true)),
        one_key!((0, 0), (false, -0.0)),
        one_key!(("a", ("b", 443)), ("a", (b"b", 443.0)), (("a",), ("b", 443))),
        one_key!(("b", ("a", 443)), ('b', ('a', 443))),
        one_key!((("a", "b"), 443), (("a", 'b'), 443)),
        one_key!(("a", "b", 443), Row::<&dyn Key>(&[&"a", &"b", &443])),
        one_key!(7, Some(7u8), NonZero::new(7i64).unwrap(), Row(&[7])),
        one_key!(None::<u8>, None::<&str>, Some(None::<()>)),
        one_key!((None::<u8>, 1), (None::<f64>, true)),
        one_key!((ip("10.0.0.1"), 80), "10.0.0.1:80".parse::<SocketAddr>().unwrap()),
        one_key!("/a/b", Path::new("/a/b"), Path::new("//a/./b/"), PathBuf::from("/a//b")),
        one_key!("../a", Path::new("../a/")),
        one_key!([1, 2], b"\x01\x02", vec![1u64, 2], VecDeque::from([1.0, 2.0])),
        one_key!([1, 256], vec![1u64, 256], VecDeque::from([1.0, 256.0])),
        one_key!(["x"], vec![b"x"]),
        one_key!([vec!["x"], vec![]], vec![&["x"][..], &[]]),
        one_key!([vec![], vec!["x"]], vec![&[][..], &["x"]]),
        one_key!([9u8; 16], UuidBytes([9; 16])),
        one_key!(StdHash("alice"), StdHash(String::from("alice"))),
        one_key!(StdHash("carol"), StdHash(String::from("carol"))),
    ];
    assert_eq!(HashSet::from(groups).len(), groups.len());
}

#[test]
fn random_binary_fractions_equal_their_decimals() {
    for random in random_keys(1, 5000) {
        let (numerator, places) = (random as i64 >> (11 + random % 50), (random >> 8) as u32 % 28);
        let float = numerator as f64 / f64::from(1 << places);
        one_key!(float, Decimal::new(i128::from(numerator) * 5i128.pow(places), places as i32));
    }
}

#[test]
fn a_grid_of_tuples_has_no_collision() {
    let hashes: HashSet<_> =
        (0..300).flat_map(|a| (0..300).map(move |b| KeyHash::of(&(a, b)))).collect();
    assert_eq!(hashes.len(), 300 * 300);
}

#[test]
fn text_rules_reach_every_part_and_length() {
    let both = TextRule { ignore_case: true, trim: true };
    for len in [0, 1, 127, 128, 129, 5000] {
        let (raw, clean) = (format!(" \t{}\r\n", "A".repeat(len)), "a".repeat(len));
        assert_eq!((7, &raw).key_hash(both), KeyHash::of(&(7, &clean)));
    }
    assert_eq!(" A".key_hash(TextRule { trim: false, ..both }), KeyHash::of(" a"));
    assert_eq!(" AÉ".key_hash(TextRule { ignore_case: false, ..both }), KeyHash::of("AÉ"));
}

#[test]
#[cfg(all(feature = "uuid", feature = "bytes"))]
fn other_crates_types_are_their_bytes() {
    let uuid = uuid::Uuid::from_u128(0x123e4567_e89b_12d3_a456_426614174000);
    one_key!(uuid, UuidBytes(*uuid.as_bytes()), bytes::Bytes::copy_from_slice(uuid.as_bytes()));
    assert_eq!(UuidBytes(*uuid.as_bytes()).to_string(), uuid.to_string());
    assert_eq!(uuid.key_kinds(), bloomline::Kinds::UUID);
}
