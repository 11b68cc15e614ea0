//! Declared types, and the kinds that a filter holds.

use crate::{assert_fails, hits};
use bloomline::{
    AnyFilter, AnyView, AtomicBloomFilter, BloomFilter, BloomView, ErrorKind, FilterFile, Key,
    KeyHash, KeyType, Kinds, Plan, StdHash, TextRule, Timestamp, UuidBytes,
};
use std::net::IpAddr;

const IGNORE_CASE: TextRule = TextRule { ignore_case: true, trim: false };

pub fn typed(key_type: impl Into<Option<KeyType>>) -> AnyFilter {
    let builder = AnyFilter::builder().capacity(300).rate(1e-6);
    key_type.into().map_or(builder, |key_type| builder.key_type(key_type)).build().unwrap()
}

pub fn with<K: Key + ?Sized>(mut filter: AnyFilter, key: &K) -> AnyFilter {
    filter.insert(key);
    filter
}

/// The answer, which every way of asking must give.
#[track_caller]
pub fn finds<K: Key + Sync>(filter: &AnyFilter, key: K) -> bool {
    let (found, many) = (filter.contains(&key), vec![&key; 100]);
    let count = 100 * usize::from(found);
    let bytes = filter.to_bytes();
    assert_eq!(hits(&AnyView::from_bytes(&bytes).unwrap(), &many), count);
    assert_eq!(filter.contains_iter(&many).filter(|&hit| hit).count(), count);
    assert_eq!(filter.refine_selection(&many, &mut Vec::from_iter(0..100)), count);
    if let Ok(fixed) = BloomFilter::from_bytes(&bytes) {
        let shared = AtomicBloomFilter::from(fixed.clone());
        assert_eq!((shared.contains(&key), shared.contains_batch(&many)[99]), (found, found));
        let plan = Plan::from_bytes(&fixed.plan().to_bytes()).unwrap();
        let bare = BloomView::from_blocks_unverified(plan, fixed.blocks()).unwrap();
        assert!(bare.contains(&key) || !filter.try_contains(&key).unwrap_or(false));
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    assert_eq!(FilterFile::open(&file).unwrap().contains(&key).unwrap_or(true), found);
    assert_eq!(filter.try_contains(&key).unwrap_or(true), found);
    found
}

fn ip(text: &str) -> IpAddr {
    text.parse().unwrap()
}

#[test]
fn text_is_read_as_the_declared_type() {
    let cases: &[(KeyType, &str, &str, &(dyn Key + Sync))] = &[
        (KeyType::Int32, "101", "102", &101u8),
        (KeyType::Int64, " -5.0", "5", &-5.0),
        (KeyType::Hex, "0xBEEF", "beee", b"\xbe\xef"),
        (KeyType::Hex, "09090909-0909-0909-0909-090909090909", "09", &UuidBytes([9; 16])),
        (KeyType::Ip, "::FFFF:10.0.0.1", "10.0.0.2", &ip("10.0.0.1")),
        #[cfg(feature = "time")]
        (KeyType::Time, "1970-01-02T01:00+01:00", "1970-01-03", &Timestamp::from_days(1)),
        #[cfg(feature = "domain")]
        (KeyType::Domain, "Bücher.Example.", "example", b"xn--bcher-kva.example"),
    ];
    for &(key_type, text, other, value) in cases {
        let (mut batched, mut extended) = (typed(key_type), typed(key_type));
        batched.insert_batch(&[text; 20]);
        extended.extend([text]);
        for filter in [with(typed(key_type), text), with(typed(key_type), value), batched, extended]
        {
            assert!(
                finds(&filter, text) && finds(&filter, value) && !finds(&filter, other),
                "{text}"
            );
            assert!(finds(&filter, ByHand(text)) && finds(&filter, ByHand(value)), "{text}");
            assert!(!finds(&filter, ByHand(other)) && !filter.kinds().contains(Kinds::UNKNOWN));
            assert!(filter.contains(&filter.hash(text).unwrap()));
        }
        let by_hand = with(typed(key_type), &ByHand(text));
        assert!(finds(&by_hand, text) && finds(&by_hand, value) && finds(&by_hand, ByHand(text)));
    }
}

pub struct ByHand<K>(pub K);

impl<K: Key> Key for ByHand<K> {
    fn key_hash(&self, rule: TextRule) -> KeyHash {
        self.0.key_hash(rule)
    }
}

#[test]
fn a_hash_that_could_miss_its_key_is_refused() {
    let mut numbers = typed(KeyType::Int64);
    assert_fails(numbers.hash(&ip("10.0.0.1")), "would miss ip keys");
    assert_fails(numbers.hash("ten"), "is not an int64");

    numbers.union_with(&with(with(typed(None), "10"), &KeyHash::of("z"))).unwrap();
    assert!(finds(&numbers, "10") && finds(&numbers, ByHand("10")));
    assert_fails(numbers.hash("10"), "more than one hash");
    assert_eq!(numbers.hash(&10).unwrap(), KeyHash::of(&10));
}

#[test]
fn an_atomic_filter_refuses_a_wrong_key() {
    let ids = BloomFilter::builder().capacity(100).key_type(KeyType::Int64).build().unwrap();
    let ids = AtomicBloomFilter::from(ids);
    assert_fails(ids.try_insert("ten"), "is not an int64");
    assert!(ids.is_empty() && ids.try_insert("10").unwrap() && ids.contains(&10));
}

#[test]
fn a_key_of_the_wrong_kind_is_refused_or_may_be_present() {
    let mut text = with(typed(KeyType::Text), "2");
    let before = text.to_bytes();
    assert_fails(text.try_contains(&2), "is text, so it would miss integer keys");
    assert_fails(text.try_insert(&2), "--type int64");
    assert_fails(text.try_insert(&UuidBytes([0; 16])), "--type hex");
    assert_fails(text.try_contains_batch_into(&[("2", "2")], &mut [0]), "tuple keys");
    assert!(finds(&text, 3) && finds(&text, b"2") && !finds(&text, None::<u8>));
    assert!(text.to_bytes() == before);

    let mut numbers = typed(KeyType::Int64);
    let mut late = vec!["1"; 5000];
    late.push("one");
    assert_eq!(numbers.try_insert_batch(&late).unwrap_err().kind(), ErrorKind::UnreadableKey);
    assert!(numbers.is_empty() && finds(&numbers, "one"));
    assert_eq!(numbers.contains_batch(&late).iter().position(|&hit| hit), Some(5000));
}

#[test]
fn an_insert_that_cannot_be_refused_is_stored_and_ends_the_refusals() {
    let inserts: [fn(&mut AnyFilter, &[&str]); 5] = [
        |filter, keys| keys.iter().for_each(|key| _ = filter.insert(key)),
        |filter, keys| filter.insert_batch(keys),
        |filter, keys| filter.extend(keys),
        |filter, keys| filter.par_insert_batch(&keys.repeat(20_000)),
        |filter, keys| {
            keys.iter().fold(&mut filter.inserter(), |it, key| (it.push(key), it).1).push("1")
        },
    ];
    for insert in inserts {
        let mut numbers = typed(KeyType::Int64);
        insert(&mut numbers, &["1", "one", "2", "3", "4", "5", "6", "7", "8", "9"]);
        assert!(numbers.kinds().contains(Kinds::UNKNOWN));
        assert!(numbers.try_contains("one").unwrap() && finds(&numbers, 9) && finds(&numbers, "9"));
        assert!(!finds(&numbers, "two") && !finds(&numbers, Timestamp::from_days(1)));
    }
}

#[test]
fn kinds_are_recorded_stored_and_cleared() {
    let mut filter = with(with(typed(None), "42"), &0.5f32);
    filter.insert_batch::<u8>(&[]);
    filter.set_metadata(b"type=hex").unwrap();
    let mut filter = AnyFilter::from_bytes(&filter.to_bytes()).unwrap();
    assert_eq!((filter.kinds(), filter.key_type()), (Kinds::TEXT | Kinds::FLOAT32, None));
    assert!(filter.metadata() == b"type=hex" && !finds(&filter, 42));
    filter.clear();
    assert_eq!(filter.kinds(), Kinds::NONE);

    assert_eq!(with(typed(None), &KeyHash::of(&1)).kinds(), Kinds::UNKNOWN);
    assert_eq!(with(typed(None), &StdHash(1)).kinds(), Kinds::UNKNOWN);
    assert_eq!(with(typed(None), "a"), with(typed(None), b"a"), "equality ignores kinds");

    let mut collector = BloomFilter::builder().max_bytes(1000).collector().unwrap();
    collector.insert_batch(&[1; 1000]).unwrap();
    assert_eq!(collector.state().1.unwrap().kinds(), Kinds::INTEGER);
    collector.insert("a").unwrap();
    assert_eq!(collector.finish().unwrap().filter.kinds(), Kinds::INTEGER | Kinds::TEXT);
}

#[test]
fn filters_merge_if_their_types_suit() {
    let (text, numbers) = (with(typed(KeyType::Text), "1"), with(typed(None), &2));
    for (mut ours, theirs, cause) in [
        (text.clone(), &numbers, "holds integer keys"),
        (numbers.clone(), &text, "key type is text"),
        (text.clone(), &typed(KeyType::Int64), "differ in key type: text and int64"),
    ] {
        let before = ours.to_bytes();
        assert_fails(ours.union_with(theirs), cause);
        assert!(ours.to_bytes() == before);
    }
    let mut both = numbers.clone();
    both.union_with(&with(typed(KeyType::Int64), "1")).unwrap();
    assert!(both.key_type() == Some(KeyType::Int64) && finds(&both, "2") && finds(&both, 1));

    let mut was_empty = typed(KeyType::Text);
    was_empty.union_with(&numbers).unwrap();
    assert!(was_empty.try_contains(&2).unwrap());
}

#[test]
fn a_join_is_refused_a_family_that_was_never_held() {
    let compare = |held: &dyn Key, key: &dyn Key| {
        with(typed(None), held).key_rules().check_comparable(key.key_kinds())
    };
    assert_fails(compare(&"1", &1), "holds text keys, so it would miss integer keys");
    assert_fails(compare(&UuidBytes([0; 16]), &"0"), "holds uuid keys");
    assert_fails(compare(&("a", 1), &("a", "1")), "part 2 of the filter's keys is a number");
    for (held, key) in [
        (&1 as &dyn Key, &1.5 as &dyn Key),
        (&"a", b"a"),
        (&KeyHash::of(&1), &"a"),
        (&None::<u8>, &1),
    ] {
        compare(held, key).unwrap();
    }
}

#[test]
fn a_text_rule_leaves_addresses_and_uuids_alone() {
    let ruled =
        || AnyFilter::builder().capacity(10).rate(1e-9).text_rule(IGNORE_CASE).build().unwrap();
    let filter = with(ruled(), &ip("10.0.0.65"));
    assert!(finds(&filter, ip("10.0.0.65")) && !finds(&filter, ip("10.0.0.97")));

    // A UUID still equals its bytes, alone or in a tuple.
    let (uuid, bytes) = (UuidBytes([b'A'; 16]), [b'A'; 16]);
    assert!(finds(&with(ruled(), &uuid), bytes) && finds(&with(ruled(), &bytes), uuid));
    assert!(
        finds(&with(ruled(), &("X", uuid)), ("x", bytes))
            && finds(&with(ruled(), &("X", bytes)), ("x", uuid))
    );
    assert!(!finds(&with(ruled(), &uuid), UuidBytes([b'a'; 16])));
}

#[test]
#[cfg(not(feature = "domain"))]
fn a_build_refuses_a_type_that_it_cannot_read() {
    let mut bytes = typed(KeyType::Text).to_bytes();
    bytes[27] |= 0x70;
    crate::reseal_header(&mut bytes);
    assert_fails(AnyFilter::from_bytes(&bytes), "turn on bloomline's `domain` feature");
    assert_fails(AnyFilter::builder().capacity(1).key_type(KeyType::Domain).build(), "feature");
}
