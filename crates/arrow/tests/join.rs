//! The runtime join filter: its build side, and when it stands aside.

use arrow_array::{Array, Int64Array};
use bloomline::AnyFilter;
use bloomline_arrow::JoinFilter;
use std::ops::Range;

const KEYS: i64 = 20_000;

fn column(keys: Range<i64>) -> Int64Array {
    keys.collect()
}

/// Four workers each add a quarter of the keys, twice.
fn built_in_parts(max_bytes: u64) -> JoinFilter {
    let mut builder = JoinFilter::builder(0.01, max_bytes).unwrap();
    let parts = std::thread::scope(|scope| {
        let workers = [0, 1, 2, 3].map(|worker| {
            let mut part = builder.clone();
            scope.spawn(move || {
                for _ in 0..2 {
                    part.insert(&column(worker * KEYS / 4..(worker + 1) * KEYS / 4)).unwrap();
                }
                part
            })
        });
        workers.map(|worker| worker.join().unwrap())
    });
    for part in &parts {
        builder.merge(part).unwrap();
        assert!(part.size_in_bytes().max(builder.size_in_bytes()) as u64 <= max_bytes);
    }
    builder.finish().unwrap()
}

/// Feeds it `rows` rows of one batch, and returns the share that was probed.
fn probed_share(filter: &mut JoinFilter, batch: &Int64Array, rows: usize) -> f64 {
    let batches = rows / batch.len();
    (0..batches).filter(|_| filter.probe(batch).unwrap().is_some()).count() as f64 / batches as f64
}

#[test]
fn the_size_follows_the_distinct_keys_under_any_cap() {
    for (max_bytes, is_capped) in [(64 << 20, false), (300_000, false), (6000, true)] {
        let mut filter = built_in_parts(max_bytes);
        assert_eq!(filter.probe(&column(0..KEYS)).unwrap().unwrap().false_count(), 0);
        assert_eq!(filter.filter().rate() > 0.01, is_capped);
        // At most twice the 10 bits a key that 1% takes.
        assert!(filter.filter().size_in_bytes() as u64 <= max_bytes.min(KEYS as u64 * 21 / 8));
    }
}

#[test]
fn unlike_parts_do_not_merge() {
    let mut builder = JoinFilter::builder(0.01, 1 << 20).unwrap();
    let error = builder.merge(&JoinFilter::builder(0.1, 1 << 20).unwrap()).unwrap_err();
    assert!(error.to_string().contains("differ in rate"), "{error}");
    assert!(JoinFilter::builder(1.0, 1 << 20).is_err() && JoinFilter::builder(0.1, 0).is_err());
}

#[test]
fn an_empty_build_side_passes_nothing() {
    let mut filter = JoinFilter::builder(0.01, 1 << 20).unwrap().finish().unwrap();
    assert_eq!(filter.probe(&column(0..KEYS)).unwrap().unwrap().true_count(), 0);
}

#[test]
fn it_stands_aside_while_most_rows_pass_and_returns_when_few_do() {
    let built = built_in_parts(1 << 20);
    for batch_rows in [1024, 8192] {
        let (matching, unmatched) = (column(0..batch_rows), column(-batch_rows..0));
        let mut filter = built.clone();
        assert_eq!(probed_share(&mut filter, &unmatched, 1 << 16), 1.0);
        assert!(probed_share(&mut filter, &matching, 1 << 24) < 0.02);
        probed_share(&mut filter, &unmatched, 1 << 19);
        assert_eq!(probed_share(&mut filter, &unmatched, 1 << 16), 1.0);

        let stats = filter.stats();
        assert_eq!(stats.probed + stats.skipped, (1 << 24) + (1 << 19) + (2 << 16));
        assert!(0 < stats.passed && stats.passed < stats.probed);
    }
    assert_eq!(built.stats().probed, 0);
}

#[test]
fn the_pass_rate_at_which_it_stands_aside_can_be_set() {
    let (filter, quarter) = (built_in_parts(1 << 20), column(-3072..1024));
    assert_eq!(probed_share(&mut filter.clone(), &quarter, 1 << 17), 1.0);
    assert!(probed_share(&mut filter.clone().with_max_pass_rate(0.1), &quarter, 1 << 17) < 0.5);
    assert_eq!(probed_share(&mut filter.with_max_pass_rate(1.0), &column(0..4096), 1 << 17), 1.0);
}

#[test]
fn a_shipped_filter_keeps_every_matching_row() {
    let stored = built_in_parts(1 << 20).filter().to_bytes();
    let mut filter = JoinFilter::from(AnyFilter::from_buffer(stored).unwrap());
    // The matching share swings between batches, so some are filtered and some are not.
    for batch in 0..60 {
        let spread = if batch < 5 { 1 } else { 20 };
        let key = |row: i64| (row % 9 != 0).then_some((row * 7 + batch) % KEYS * spread);
        let keys = Int64Array::from_iter((0..4096).map(key));
        let Some(mask) = filter.probe(&keys).unwrap() else { continue };
        assert_eq!(mask.nulls(), keys.nulls());
        for (key, passes) in keys.iter().zip(mask.values()) {
            assert!(passes || key.is_none_or(|key| key >= KEYS));
        }
    }
    assert!(filter.stats().skipped > 0 && filter.stats().probed > filter.stats().skipped);
}
