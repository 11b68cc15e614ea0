//! Reading lines of text as what a filter holds.

use crate::assert_fails;
use crate::key_types::{typed, with};
use bloomline::{AnyFilter, Decimal, Key, KeyBatch, KeyType, Kinds, Result, TimeSpan, UuidBytes};

/// The answer, and how many hashes were probed for it.
fn query(filter: &AnyFilter, asked: Option<KeyType>, line: &str) -> Result<(bool, usize)> {
    let mut batch = KeyBatch::default();
    filter.key_rules().lines(asked)?.push_probe(&mut batch, line.as_bytes())?;
    Ok((batch.contains(filter, &mut [0]) == 1, batch.hashes().len()))
}

#[test]
fn each_kind_is_found_by_its_text_with_one_probe() {
    let cases: &[(&dyn Key, &str)] = &[
        (&"42", "42"),
        (&42, "42"),
        (&(1u128 << 100), "1267650600228229401496703205376"),
        (&true, "True"),
        (&0.1, "0.1"),
        (&0.1f32, "0.1"),
        (&f64::NAN, "nan"),
        (&Decimal::new(10, 2), "0.10"),
        (&UuidBytes([0xab; 16]), "abababab-abab-abab-abab-abababababab"),
        (&std::net::Ipv4Addr::new(10, 0, 0, 1), "10.0.0.1"),
        (&TimeSpan::from_millis(-3_599_500), "-1 day, 23:00:00.500000"),
        (&TimeSpan::from_secs(34_200), "09:30"),
        #[cfg(feature = "time")]
        (&bloomline::Timestamp::from_days(1), "1970-01-02"),
    ];
    for &(key, line) in cases {
        assert_eq!(query(&with(typed(None), key), None, line).unwrap(), (true, 1), "{line}");
    }
    let mixed = with(with(typed(None), &0.5), &Decimal::new(1, 1));
    assert_eq!(
        [query(&mixed, None, "0.1").unwrap(), query(&mixed, None, "0.5").unwrap()],
        [(true, 2), (true, 1)]
    );
    assert_eq!(query(&mixed, None, "alice").unwrap(), (false, 0));
}

#[test]
fn what_would_be_missed_is_refused() {
    let bytes = with(typed(None), b"\xbe\xef");
    assert_fails(query(&bytes, None, "beef"), "give --type text or --type hex");
    assert_eq!(query(&bytes, Some(KeyType::Hex), "beef").unwrap(), (true, 1));
    assert_fails(query(&bytes, Some(KeyType::Int64), "1"), "--type int64 would miss them");
    assert_fails(query(&with(typed(None), &(1, 2)), None, "1,2"), "holds tuple keys");
    assert_fails(query(&with(typed(None), &TimeSpan::from_days(1)), None, "a day"), "is not one");
}

#[test]
fn a_line_goes_in_once_as_what_the_filter_holds() {
    let (mut filter, mut batch) = (with(typed(None), &0), KeyBatch::default());
    filter.key_rules().lines(None).unwrap().extend_insert(&mut batch, &[b"1", b"2"]).unwrap();
    batch.insert_into(&mut filter).unwrap();
    assert!(filter.contains(&2) && !filter.contains("2") && filter.kinds() == Kinds::INTEGER);
}

#[test]
fn rows_may_have_no_hash_or_several() {
    let (filter, mut batch, mut found) = (with(typed(None), "b"), KeyBatch::default(), [0]);
    for key in ["b", "a", "b"] {
        batch.push_probe(filter.key_rules(), key).unwrap();
    }
    batch.join_last_rows();
    batch.push_absent();
    batch.push_probe(filter.key_rules(), "b").unwrap();
    assert_eq!((batch.len(), batch.contains(&filter, &mut found), found), (4, 3, [0b1011]));
}
