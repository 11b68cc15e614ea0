//! The filter that adds stages.

use crate::{LAYOUTS, assert_fails, bits, hits, random_keys};
use bloomline::GrowingFilter;

fn grown(start: usize, keys: &[u64]) -> GrowingFilter {
    let mut filter = GrowingFilter::new(start, 0.01).unwrap();
    filter.insert_batch(keys);
    filter
}

#[test]
fn it_holds_its_rate_and_every_key() {
    let (keys, absent) = (random_keys(1, 400_000), random_keys(2, 200_000));
    for layout in LAYOUTS {
        let mut filter =
            GrowingFilter::builder().layout(layout).capacity(1).rate(0.01).build().unwrap();
        filter.insert_batch(&keys);
        assert_eq!(hits(&filter, &keys), keys.len());
        assert!(hits(&filter, &absent) < 2000 && filter.current_rate() < 0.01);
        assert!(filter.size_in_bytes() < 10 * keys.len() && filter.rate() == 0.01);
    }
}

#[test]
fn batches_match_single_inserts_across_growth_and_storage() {
    let keys = Vec::from_iter(random_keys(3, 30_000).into_iter().map(|key| key % 40_000));
    let (mut single, mut batched) = (grown(100, &[]), grown(100, &[]));
    let expected = Vec::from_iter(keys.iter().map(|key| single.insert(key)));
    for (keys, expected) in keys.chunks(2500).zip(expected.chunks(2500)) {
        let mut new = [0; 40];
        batched.insert_batch_into(keys, &mut new);
        assert_eq!(bits(&new, keys.len()), expected);
        batched = GrowingFilter::from_bytes(&batched.to_bytes()).unwrap();
    }
    assert_eq!(batched, single);
    let probes = Vec::from_iter(0..50_000);
    assert!(
        batched.contains_batch(&probes)
            == Vec::from_iter(probes.iter().map(|key| single.contains(key)))
    );

    batched.insert_batch(&keys);
    assert_eq!(batched, single, "repeats take no room");
    batched.clear();
    assert_eq!(batched, grown(100, &[]));
}

#[test]
fn a_union_keeps_every_key_and_states_a_rate_that_holds() {
    let (keys, absent) = (random_keys(4, 300_000), random_keys(5, 200_000));
    let mut union = grown(1000, &[]);
    for (shard, start) in keys[..100_000].chunks(20_000).zip([1000, 1000, 1000, 77, 50_000]) {
        union.union_with(&grown(start, shard)).unwrap();
    }
    union.insert_batch(&keys[100_000..]);
    let union = GrowingFilter::from_bytes(&union.to_bytes()).unwrap();
    assert_eq!(hits(&union, &keys), keys.len());
    assert!((0.011..0.04).contains(&union.rate()));
    assert!(hits(&union, &absent) as f64 <= union.rate() * absent.len() as f64);
}

#[test]
fn a_union_that_fits_adds_no_stage_or_rate() {
    let keys = random_keys(6, 30_000);
    let mut small = grown(1000, &keys[..400]);
    small.union_with(&grown(1000, &keys[400..800])).unwrap();
    assert_eq!((small.plans().len(), small.rate(), hits(&small, &keys[..800])), (1, 0.01, 800));

    let mut large = grown(1000, &keys);
    large.union_with(&large.clone()).unwrap();
    assert_eq!(large, grown(1000, &keys));
}

#[test]
fn what_would_lose_keys_or_the_rate_is_refused() {
    let mut filter = grown(10, &[1]);
    assert_fails(filter.intersect_with(&grown(10, &[1])), "cannot be intersected");
    assert_fails(filter.fold_to_rate(0.1), "cannot be folded");
    assert_fails(GrowingFilter::builder().bits_per_key(8.0).build(), "sized by its rate");

    let loose = |seed| {
        let mut filter = GrowingFilter::new(100, 0.9).unwrap();
        filter.insert_batch(&random_keys(seed, 5000));
        filter
    };
    let mut ours = loose(1);
    assert_fails(ours.union_with(&loose(2)), "the union would have a rate of");
    assert_eq!(ours, loose(1));
}
