//! Filters of format version 1 keep every key. version1/README.md lists the files.

use crate::assert_fails;
use crate::key_types::{finds, typed, with};
use bloomline::{AnyFilter, Key, KeyHash, KeyType, Kinds, TextRule, UuidBytes};
use std::net::Ipv4Addr;

/// The filter, once it has been saved again.
macro_rules! old {
    ($name:literal) => {{
        let opened = AnyFilter::from_bytes(include_bytes!(concat!("version1/", $name, ".bloom")));
        AnyFilter::from_bytes(&opened.unwrap().to_bytes()).unwrap()
    }};
}

struct ByHand<K>(K);

impl<K: Key> Key for ByHand<K> {
    fn key_hash(&self, rule: TextRule) -> KeyHash {
        self.0.key_hash(rule)
    }
}

#[test]
fn the_metadata_becomes_the_type_and_no_key_is_refused() {
    let hex = old!("hex");
    assert_eq!(
        (hex.key_type(), hex.kinds(), hex.metadata()),
        (Some(KeyType::Hex), Kinds::UNKNOWN, &[][..])
    );
    assert!(
        finds(&hex, "BEEF")
            && finds(&hex, b"\xc0\xff\xee")
            && finds(&hex, "abcd")
            && finds(&hex, 7)
    );
    assert!(hex.try_contains("not hex").unwrap() && !finds(&hex, "nor this") && !finds(&hex, 8));

    for filter in [old!("text"), old!("int64")] {
        assert!(
            (1..=100)
                .all(|id| filter.try_contains(&id).unwrap() && filter.contains(&id.to_string()))
        );
        assert!(finds(&filter, 100.0) && !finds(&filter, 101) && !finds(&filter, "101"));
    }
}

#[test]
fn nested_tuples_and_ruled_addresses_keep_their_hashes() {
    let (nested, key) = (old!("nested"), ("a", ("b", 443)));
    assert!(finds(&nested, key) && finds(&nested, (("c", "d"), 1)) && finds(&nested, ByHand(key)));
    assert!(finds(&nested, nested.hash(&key).unwrap()) && !finds(&nested, ("a", ("b", 80))));

    let (ruled, address) = (old!("ignore-case"), Ipv4Addr::new(10, 0, 0, 65));
    assert!(finds(&ruled, address) && finds(&ruled, ByHand(address)));
    assert!(finds(&ruled, UuidBytes(*b"ABCDEFGHIJKLMNOP")));

    let new = with(typed(None), &key);
    assert!(finds(&new, ByHand(key)) && !finds(&new, ("b", ("a", 443))));
}

#[test]
fn an_old_filter_takes_keys_and_merges_with_new_ones() {
    let (old_key, key) = (("a", ("b", 443)), ("x", ("y", 1)));
    let news = [
        with(typed(None), &("x", 1)),
        with(typed(None), &ByHand(key)),
        with(typed(None), &KeyHash::of(&key)),
    ];
    for (index, new) in news.iter().enumerate() {
        let old = with(old!("nested"), "added");
        for (mut both, other) in [(old.clone(), new), (new.clone(), &old)] {
            both.union_with(other).unwrap();
            assert!(finds(&both, old_key) && finds(&both, "added"));
            assert!(if index == 0 {
                finds(&both, ("x", 1))
            } else {
                finds(&both, key) && finds(&both, ByHand(key))
            });
        }
    }
    let mut old = old!("nested");
    assert_fails(old.union_with(&with(typed(None), &key)), "an empty filter like the old one");
    old.union_with(&with(old.empty_like().unwrap(), &key)).unwrap();
    assert!(finds(&old, key));

    let mut numbers = with(typed(KeyType::Int64), &500);
    numbers.union_with(&old!("int64")).unwrap();
    assert!(finds(&numbers, "500") && finds(&numbers, 7));
}
