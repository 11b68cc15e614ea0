//! Hex digits that come as bytes, in a filter that takes bytes as digests.

use crate::assert_fails;
use crate::key_types::{ByHand, finds, typed, with};
use bloomline::{AnyFilter, KeyBatch, KeyHash, KeyType, Kinds, Text, UuidBytes};
use std::collections::VecDeque;

const DIGITS: &str = "9e107d9d372bb6826bd81d3542a419d6";
const DIGEST: [u8; 16] = 0x9e107d9d372bb6826bd81d3542a419d6_u128.to_be_bytes();
const SPELLINGS: [&[u8]; 4] = [
    DIGITS.as_bytes(),
    b"9E107D9D372BB6826BD81D3542A419D6\r\n",
    b"0x9e107d9d372bb6826bd81d3542a419d6",
    b"9e107d9d-372b-b682-6bd8-1d3542a419d6",
];

/// A digest that happens to be digits.
const UNLUCKY: [u8; 16] = *b"0123456789abcdef";

fn with_unknown_kinds() -> AnyFilter {
    with(typed(KeyType::Hex), &KeyHash::of(&0))
}

fn finds_line(filter: &AnyFilter, line: &str) -> bool {
    let (reader, mut batch) = (filter.key_rules().lines(None).unwrap(), KeyBatch::default());
    reader.push_probe(&mut batch, line.as_bytes()).unwrap();
    batch.contains(filter, &mut [0]) == 1
}

#[test]
fn digits_as_bytes_are_refused() {
    let mut filter = with(typed(KeyType::Hex), DIGITS);
    let before = filter.to_bytes();
    for digits in SPELLINGS.into_iter().chain([&UNLUCKY[..]]) {
        let mut late = vec![&[0xff; 16][..]; 5000];
        late.push(digits);
        assert_fails(filter.try_contains(digits), "are hex digits");
        assert_fails(filter.try_contains(&VecDeque::from(digits.to_vec())), "are hex digits");
        assert_fails(filter.try_insert(digits), "give the digits as text");
        assert_fails(filter.try_insert_batch(&late), "are hex digits");
        assert_fails(filter.hash(digits), "are hex digits");
        assert_eq!(filter.contains_batch(&late).iter().position(|&hit| hit), Some(5000));
        assert!(finds(&filter, digits));
    }
    assert!(filter.to_bytes() == before);
    assert!(SPELLINGS.iter().all(|it| finds(&filter, Text(it)) && finds(&filter, ByHand(it))));
}

#[test]
fn other_bytes_are_digests() {
    let digests: [&[u8]; 5] =
        [&DIGEST, b"", b"0123456789abcd", b"0123456789abcdeg", b"  0123456789abcd  "];
    for mut filter in [typed(KeyType::Hex), with_unknown_kinds()] {
        filter.try_insert_batch(&digests.repeat(20)).unwrap();
        for digest in digests {
            assert!(finds(&filter, digest) && finds(&filter, hex::encode(digest)));
            assert_eq!(filter.hash(digest).unwrap(), KeyHash::of(digest));
        }
        assert!(!finds(&filter, [0xff_u8; 16]) && !finds(&filter, b"\x01\x23\x45\x67\x89\xab\xcd"));
    }
    let uuids = with(typed(KeyType::Hex), &UuidBytes(UNLUCKY));
    assert!(finds(&uuids, hex::encode(UNLUCKY)) && uuids.kinds() == Kinds::UUID);
}

#[test]
fn digits_that_are_not_refused_are_read_as_text() {
    for digits in SPELLINGS {
        let (mut batched, mut lenient) = (typed(KeyType::Hex), with_unknown_kinds());
        batched.insert_batch(&[digits; 100]);
        lenient.try_insert(digits).unwrap();
        let from_text = with(with_unknown_kinds(), DIGITS);
        for filter in [with(typed(KeyType::Hex), digits), batched, lenient, from_text] {
            assert!(SPELLINGS.iter().all(|it| filter.try_contains(it).unwrap()));
            assert!(finds(&filter, DIGEST) && finds(&filter, DIGITS) && finds(&filter, digits));
            assert!(finds_line(&filter, DIGITS) && !finds(&filter, UNLUCKY));
            assert_fails(filter.hash(digits), "are hex digits");
        }
    }
}

#[test]
fn a_digest_that_is_digits_is_found_in_every_form() {
    let text = hex::encode(UNLUCKY);
    for empty in [typed(KeyType::Hex), with_unknown_kinds()] {
        let mut merged = empty.clone();
        merged.union_with(&with(typed(None), &UNLUCKY)).unwrap();
        for filter in [with(empty.clone(), &UNLUCKY), with(empty, &text), merged] {
            assert!(finds(&filter, UNLUCKY) && finds(&filter, UuidBytes(UNLUCKY)));
            assert!(finds(&filter, &text) && finds_line(&filter, &text));
        }
    }
}
