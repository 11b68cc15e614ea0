//! Measured false-positive rates against targets and predictions.

use crate::{LAYOUTS, SHAPES, empty, hits, holding, random_keys};
use bloomline::{AnyFilter, Key, Layout};

fn measured<K: Key>(
    filter: &mut AnyFilter,
    first: u64,
    keys: u64,
    probes: u64,
    key: impl Fn(u64) -> K,
) -> f64 {
    filter.clear();
    filter.extend((first..first + keys).map(&key));
    let absent = (first + keys..first + keys + probes).map(key);
    filter.contains_iter_into(absent, &mut vec![0; probes.div_ceil(64) as usize]) as f64
        / probes as f64
}

#[test]
fn structured_keys_meet_the_target_at_capacity() {
    const KEYS: u64 = 30_000;
    for (layout, rate) in LAYOUTS.into_iter().flat_map(|layout| [(layout, 0.1), (layout, 0.01)]) {
        let filter = &mut empty((layout, rate), KEYS as usize);
        let probes = (3000.0 / rate) as u64;
        let check = |name: &str, measured: f64| {
            assert!(measured <= 1.1 * rate, "{name}, {layout}: {measured} for {rate}")
        };
        for stride in [1, 3, 1000, 1_000_003, 2_971_215_073, 86_400_000_000] {
            check(
                &format!("stride {stride}"),
                measured(filter, 0, KEYS, probes, |index| index * stride),
            );
        }
        for shift in [8, 16, 24, 31, 32, 33, 34, 39, 40, 44] {
            check(
                &format!("shift {shift}"),
                measured(filter, 0, KEYS, probes, |index| index << shift),
            );
        }
        check(
            "32-bit hashes",
            measured(filter, 0, KEYS, probes, |index| (index as u32).wrapping_mul(0x2545_f491)),
        );
        check("pairs", measured(filter, 0, KEYS, probes, |index| (index % 100, index / 100)));
        check("floats", measured(filter, 0, KEYS, probes, |index| index as f64 / 8.0));
        check(
            "prefixed",
            measured(filter, 0, KEYS, probes, |index| format!("customer/eu/{index}")),
        );
    }
}

#[test]
fn tiny_filters_meet_the_target_on_average() {
    const SETS: u64 = 1000;
    for (layout, keys) in
        LAYOUTS.into_iter().flat_map(|layout| [1, 2, 10, 50, 100].map(|keys| (layout, keys)))
    {
        let filter = &mut empty((layout, 0.01), keys);
        let mean = (0..SETS)
            .map(|set| measured(filter, set * 1000, keys as u64, 500, |index| index))
            .sum::<f64>()
            / SETS as f64;
        assert!(mean <= 0.0105, "{layout}, {keys} keys: {mean}");
    }
}

/// Past a measurable rate, the set bits give the rate exactly, and the model must follow them.
#[test]
fn more_bits_keep_helping_as_predicted() {
    let keys = random_keys(1, 200_000);
    for (layout, bits) in LAYOUTS
        .into_iter()
        .flat_map(|layout| [10.0, 20.0, 40.0, 100.0, 250.0].map(|bits| (layout, bits)))
    {
        let mut filter = AnyFilter::builder()
            .layout(layout)
            .capacity(200_000)
            .bits_per_key(bits)
            .build()
            .unwrap();
        filter.insert_batch(&keys);
        let hash_floor = 200_000.0 / u64::MAX as f64;
        let ratio = (filter.current_rate() + hash_floor) / filter.rate();
        // At the lowest rates, a few crowded blocks make up most of it.
        let tolerance = if layout == Layout::Blocked && bits >= 100.0 { 2.5 } else { 1.15 };
        assert!((1.0 / tolerance..tolerance).contains(&ratio), "{layout}, {bits} bits: {ratio}");
    }
}

#[test]
fn the_estimates_follow_the_load_even_when_overfull() {
    let absent = random_keys(2, 300_000);
    for (shape, load) in SHAPES.into_iter().flat_map(|shape| [(shape, 1), (shape, 3)]) {
        let filter = holding(shape, 20_000, &random_keys(1, 20_000 * load));
        assert!((filter.estimated_keys() / (20_000 * load) as f64 - 1.0).abs() < 0.02, "{shape:?}");
        let expected = filter.current_rate() * absent.len() as f64;
        assert!(
            (hits(&filter, &absent) as f64 - expected).abs() <= 4.0 * expected.sqrt() + 1.0,
            "{shape:?} at {load}"
        );
    }
    let full = holding((Layout::Blocked, 0.01), 1000, &random_keys(1, 20_000));
    assert!(full.current_rate() > 0.99 && full.estimated_keys() > 10_000.0);
    let fresh = empty((Layout::Blocked, 0.01), 1000);
    assert_eq!((fresh.current_rate(), fresh.estimated_keys().to_string()), (0.0, "0".into()));
}
