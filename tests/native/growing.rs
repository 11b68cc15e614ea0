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
fn unions_hold_the_target_until_one_is_refused() {
    let (keys, absent) = (random_keys(4, 900_000), random_keys(5, 200_000));
    let (mut union, mut merged) = (grown(4096, &[]), 0);
    for shard in keys[..600_000].chunks(20_000) {
        let before = union.clone();
        if let Err(error) = union.union_with(&grown(4096, shard)) {
            assert!(error.to_string().contains("one fixed capacity") && union == before);
            break;
        }
        merged += shard.len();
    }
    assert!((40_000..600_000).contains(&merged), "{merged}");
    // Later stages make do with the rate that is left.
    union.insert_batch(&keys[merged..]);
    let union = GrowingFilter::from_bytes(&union.to_bytes()).unwrap();
    assert_eq!((hits(&union, &keys), union.rate()), (keys.len(), 0.01));
    assert!(union.plans().map(|plan| plan.rate()).sum::<f64>() <= 0.01);
    assert!(hits(&union, &absent) <= absent.len() / 100);
}

#[test]
fn it_grows_on_at_the_lowest_rate_that_64_bits_allow() {
    let mut filter = GrowingFilter::builder().rate(1e-13).build().unwrap();
    filter.try_insert_batch(&Vec::from_iter(0..2_000_000u64)).unwrap();
    let floor = filter.capacity() as f64 / 2f64.powi(64);
    assert!(filter.capacity() >= 2_000_000 && floor > 1e-13 && !filter.is_overfull());
    assert!(filter.plans().map(|plan| plan.rate()).sum::<f64>() < 1e-13 + 1.3 * floor);
    assert_eq!(filter.contains_iter(2_000_000..3_000_000).filter(|&hit| hit).count(), 0);
}

#[test]
fn at_the_last_stage_a_fallible_insert_is_refused() {
    // Stages of one block each, and no room.
    let one = grown(1, &[]).to_bytes();
    let mut header = one[..24].to_vec();
    header[12..14].copy_from_slice(&1024u16.to_le_bytes());
    header.extend(one[24..56].repeat(1024).into_iter().chain(0.01f64.to_le_bytes()));
    header.resize((header.len() + 16).next_multiple_of(64) - 8, 0);
    header.extend(twox_hash::XxHash3_64::oneshot(&header).to_le_bytes());
    header.resize(header.len() + 1024 * (64 + 8) + 16, 0);

    let mut filter = GrowingFilter::from_bytes_unverified(&header).unwrap();
    assert_eq!(filter.try_insert(&1).unwrap_err().kind(), bloomline::ErrorKind::Full);
    assert!(!filter.contains(&1) && filter.insert(&1) && filter.contains(&1));
    assert_fails(filter.try_insert_batch(&[2, 3]), "with a fixed capacity");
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
        filter.insert_batch(&random_keys(seed, 50_000));
        filter
    };
    let mut ours = loose(1);
    assert_fails(ours.union_with(&loose(2)), "would leave none of the target rate");
    assert_eq!(ours, loose(1));
}
