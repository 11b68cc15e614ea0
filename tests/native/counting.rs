//! The counting filter: its counts are exact, whatever comes and goes.

use crate::{SHAPES, assert_fails, bits, hits, holding, random_keys};
use bloomline::{
    AnyFilter, Backend, BloomFilter, CountingFilter, ErrorKind, KeyBatch, KeyType, Layout,
    TextRule, UuidBytes,
};

fn counting((layout, rate): (Layout, f64), capacity: usize, keys: &[u64]) -> CountingFilter {
    let builder = CountingFilter::builder().layout(layout).rate(rate);
    let mut filter = builder.capacity(capacity).build().unwrap();
    filter.insert_batch(keys);
    filter
}

/// Some keys come once, and some hundreds of times.
fn skewed(seed: u64, count: usize) -> Vec<u64> {
    Vec::from_iter(random_keys(seed, count).iter().map(|key| key % (2 << (key >> 60))))
}

#[test]
fn removals_leave_just_what_the_live_keys_would_have_made() {
    let keys = skewed(1, 20_003);
    for shape in SHAPES[..5].iter().copied() {
        for capacity in [1, 8000] {
            let (mut filter, mut live) = (counting(shape, capacity, &keys), &keys[..]);
            for len in [1, 7, 9, 65, 10_001, 9920] {
                assert_eq!(filter.remove_batch(live.split_off(..len).unwrap()), len);
                assert_eq!(filter, counting(shape, capacity, live));
                assert_eq!(filter.live_filter().unwrap(), holding(shape, capacity, live));
            }
            assert!(filter.is_empty());
        }
    }
}

#[test]
fn batches_on_every_back_end_do_what_single_calls_do() {
    // The removals have absent keys, false positives, and more repeats than went in.
    let (added, removed) = (skewed(2, 19_000), skewed(3, 19_000));
    for shape in SHAPES[..5].iter().copied() {
        let mut singles = counting(shape, 5000, &[]);
        let mut expected = Vec::from_iter(added.iter().map(|key| singles.insert(key)));
        let full = singles.to_bytes();
        expected.extend(removed.iter().map(|key| singles.remove(key)));
        for backend in Backend::supported() {
            let (mut filter, mut answers) = (counting(shape, 5000, &[]), Vec::new());
            filter.set_backend(backend).unwrap();
            for (mut rest, is_insert) in [(&added[..], true), (&removed[..], false)] {
                for len in (0..140).chain([rest.len()]) {
                    let batch = rest.split_off(..len.min(rest.len())).unwrap();
                    let mut bitmap = vec![u64::MAX; batch.len().div_ceil(64)];
                    let count = match is_insert {
                        true => filter.insert_batch_into(batch, &mut bitmap),
                        false => filter.remove_batch_into(batch, &mut bitmap),
                    };
                    assert_eq!(count, bits(&bitmap, batch.len()).iter().filter(|&&it| it).count());
                    answers.extend(bits(&bitmap, batch.len()));
                }
                assert!(!is_insert || filter.to_bytes() == full);
            }
            assert!(answers == expected && filter.to_bytes() == singles.to_bytes());
        }
    }
}

#[test]
fn removing_an_absent_key_changes_nothing_though_some_of_its_bits_are_set() {
    for shape in SHAPES[..5].iter().copied() {
        let full = counting(shape, 1000, &random_keys(4, 2000));
        let mut absent = random_keys(5, 5000);
        absent.retain(|key| !full.contains(key));
        let mut filter = full.clone();
        assert!(absent.len() > 2000 && filter.remove_batch(&absent) == 0);
        assert!(!absent.iter().any(|key| filter.remove(key)) && filter == full);
    }
}

#[test]
fn a_union_adds_the_counts() {
    let (first, second) = (skewed(6, 6000), skewed(7, 6000));
    for shape in SHAPES[..5].iter().copied() {
        let mut both = counting(shape, 3000, &first);
        both.union_with(&counting(shape, 3000, &second)).unwrap();
        assert_eq!(both, counting(shape, 3000, &[&first[..], &second].concat()));

        let mut plain = holding(shape, 3000, &[]);
        plain.union_with(&both).unwrap();
        assert_eq!(plain, both.live_filter().unwrap());
        assert_fails(both.union_with(&plain), "differ in kind: counting and fixed");
        assert_fails(both.union_with(&counting(shape, 6000, &[])), "differ in size");
    }
}

#[test]
fn a_count_that_overflows_loses_no_key() {
    const TIMES: usize = 1 << 21;
    let (hot, others) = (vec![7; TIMES + 100], random_keys(8, 40));
    let mut by_inserts = counting(SHAPES[1], 1, &hot);
    let mut by_unions = counting(SHAPES[1], 1, &[7]);
    (0..70).for_each(|_| by_unions.union_with(&by_unions.clone()).unwrap());
    assert_eq!(by_unions, by_inserts);

    by_inserts.insert_batch(&others);
    let mut filter = CountingFilter::from_bytes(&by_inserts.to_bytes()).unwrap();
    assert_eq!(filter.remove_batch(&hot), hot.len());
    assert_eq!(hits(&filter, &others), others.len());

    let mut just_under = counting(SHAPES[1], 1, &hot[..TIMES + 2]);
    assert!(just_under.remove_batch(&hot) == TIMES + 2 && just_under.is_empty());
}

#[test]
fn turnover_leaves_its_size_under_four_times_the_plain_filters() {
    for rate in [0.1, 0.02, 0.01, 0.001, 1e-5] {
        let mut filter = CountingFilter::new(10_000, rate).unwrap();
        let mut plain = BloomFilter::new(10_000, rate).unwrap();
        let keys = |tenth: u64| Vec::from_iter(tenth * 1000..(tenth + 1) * 1000);
        (0..10).for_each(|tenth| filter.insert_batch(&keys(tenth)));
        for tenth in 0..500 {
            assert_eq!(filter.remove_batch(&keys(tenth)), 1000);
            filter.insert_batch(&keys(tenth + 10));
        }
        plain.extend(500_000..510_000);
        assert!(filter.blocks() == plain.blocks() && filter.fill() == plain.fill());
        assert!(filter.size_in_bytes() <= 4 * plain.size_in_bytes(), "{rate}");
    }
}

#[test]
fn a_key_is_removed_under_the_declared_type_and_refused_outside_it() {
    let builder = CountingFilter::builder().capacity(100).rate(1e-6);
    let mut filter = builder.key_type(KeyType::Int64).build().unwrap();
    filter.insert_batch(&[42, 42, 43]);
    let before = filter.clone();
    let error = filter.try_remove_batch_into(&["42", "many"], &mut [0]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UnreadableKey);
    assert_eq!(filter.try_remove(&(1, 2)).unwrap_err().kind(), ErrorKind::KeyType);
    assert!(filter.contains("many") && !filter.remove("many") && filter == before);
    assert_eq!(filter.remove_batch(&["many"; 70].map(Some)), 0);
    assert_eq!(filter.remove_batch(&["42", "many", " 43"]), 2);
    assert_eq!(filter.contains_batch(&[42, 43]), [true, false]);
    assert_fails(filter.union_with(&builder.build().unwrap()), "differ in key type");
}

#[test]
fn a_key_with_several_readings_is_removed_under_only_its_own() {
    let builder = AnyFilter::builder().capacity(100).rate(1e-6).counting(true);
    let mut text = builder.key_type(KeyType::Text).build().unwrap();
    text.insert("42");
    text.insert(&42);
    let mut probes = KeyBatch::default();
    probes.push_probe(text.key_rules(), &42).unwrap();
    assert_fails(probes.remove_from(&mut text, &mut [0]), "several hashes");
    assert!(text.try_remove(&42).unwrap() && !text.try_remove(&42).unwrap());
    assert!(text.try_remove("42").unwrap() && text.is_empty());

    let mut ruled = builder.text_rule(TextRule { ignore_case: true, trim: false }).build().unwrap();
    ruled.insert(&UuidBytes([b'A'; 16]));
    assert!(ruled.contains(&[b'A'; 16]));
    assert_fails(ruled.try_remove(&[b'A'; 16]), "in the form that it was inserted in");
    ruled.insert("Alice");
    assert!(ruled.live_filter().unwrap().contains("ALICE"));
    assert!(ruled.try_remove("ALICE").unwrap() && !ruled.contains("Alice"));
}

#[test]
fn only_a_counting_filter_removes() {
    for mut filter in [AnyFilter::builder(), AnyFilter::builder().window(true)]
        .map(|builder| builder.capacity(10).build().unwrap())
    {
        filter.insert(&1);
        assert_fails(filter.try_remove(&1), "only a counting filter can");
        assert_fails(filter.try_remove_batch_into(&[1], &mut [0]), "only a counting filter can");
        assert_fails(filter.live_filter(), "only a counting filter can");
        assert!(filter.contains(&1));
    }
}
