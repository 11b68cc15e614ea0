//! Sizing a filter after its keys have been seen.

use crate::{assert_fails, hits, random_keys};
use bloomline::{AnyFilter, BloomFilter, Collector, TextRule};

fn collecting(cap: u64, keys: &[u64]) -> Collector {
    let mut collector = BloomFilter::builder().max_bytes(cap).collector().unwrap();
    for keys in keys.chunks(999) {
        collector.insert_batch(keys).unwrap();
        assert!(collector.size_in_bytes() as u64 <= cap);
    }
    collector
}

#[test]
fn the_size_follows_the_distinct_keys() {
    for (distinct, repeats) in [(0, 1), (1, 1), (10, 1000), (50_000, 1), (20_000, 3)] {
        let keys = random_keys(1, distinct);
        let collected = collecting(1 << 30, &keys.repeat(repeats)).finish().unwrap();
        let mut direct = BloomFilter::new(distinct, 0.01).unwrap();
        direct.insert_batch(&keys);
        assert!(collected.filter == direct && !collected.capped, "{collected:?}");
    }
}

#[test]
fn a_cap_raises_the_rate_only_when_it_must_and_drops_no_key() {
    let absent = random_keys(3, 100_000);
    for (count, capped, most_bytes) in
        [(5000, false, 13_000), (40_000, false, 64_000), (150_000, true, 64_000)]
    {
        let keys = random_keys(2, count);
        let collected = collecting(96_000, &keys).finish().unwrap();
        let filter = &collected.filter;
        assert_eq!(
            (collected.capped, filter.rate() > 0.01, hits(filter, &keys)),
            (capped, capped, count)
        );
        assert!(filter.size_in_bytes() <= most_bytes, "{filter:?}");
        assert!(hits(filter, &absent) as f64 <= 1.1 * filter.rate() * absent.len() as f64);
    }
    let saturated = collecting(576, &random_keys(2, 100_000)).finish().unwrap().filter;
    assert_eq!(BloomFilter::from_bytes(&saturated.to_bytes()).unwrap().rate(), 1.0);
}

#[test]
fn merged_parts_equal_one_collector() {
    let keys = random_keys(4, 12_000);
    for (cap, split) in
        [(1 << 20, 5000), (96_000, 100), (96_000, 6000), (96_000, 11_900), (200_000, 6000)]
    {
        let mut merged = collecting(cap, &keys[..split]);
        merged.merge(&collecting(cap, &keys[split..])).unwrap();
        assert_eq!(
            merged.finish().unwrap().filter,
            collecting(cap, &keys).finish().unwrap().filter
        );
    }
}

#[test]
fn it_applies_a_text_rule() {
    let mut collector = AnyFilter::builder()
        .text_rule(TextRule { ignore_case: true, trim: false })
        .collector()
        .unwrap();
    collector.insert("Alice").unwrap();
    collector.insert_batch(&["Bob"]).unwrap();
    assert_eq!(hits(&collector.finish().unwrap().filter, &["ALICE", "bob"]), 2);
}

#[test]
fn bad_parameters_are_named() {
    let builder = BloomFilter::builder();
    assert_fails(builder.max_bytes(100).collector(), "the memory cap is 100 bytes");
    assert_fails(builder.capacity(5).collector(), "takes no capacity");
    assert_fails(builder.rate(0.0).collector(), "rate is 0.0");
    assert_fails(builder.collector().unwrap().merge(&builder.seed(1).collector().unwrap()), "seed");
    assert_fails(
        builder.collector().unwrap().merge(&builder.rate(0.02).collector().unwrap()),
        "rate",
    );
}
