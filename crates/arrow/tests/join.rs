//! The runtime join filter: its build side, and when it stands aside.

use arrow_array::types::Int8Type;
use arrow_array::*;
use bloomline::AnyFilter;
use bloomline_arrow::{JoinFilter, tuple};
use std::ops::Range;
use std::sync::Arc;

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

/// The answers for `probe_side`, or the refusal. The build side comes through a worker.
fn joined(build_side: &dyn Array, probe_side: &dyn Array) -> Result<Vec<bool>, String> {
    let mut builder = JoinFilter::builder(1e-9, 1 << 20).unwrap();
    let mut worker = builder.clone();
    worker.insert(build_side).unwrap();
    builder.merge(&worker).unwrap();
    let found = builder.finish().unwrap().probe(probe_side).map_err(|error| error.to_string())?;
    Ok(found.unwrap().values().iter().collect())
}

#[test]
fn sides_that_match_only_through_a_cast_are_refused() {
    let cents = Decimal128Array::from(vec![10]).with_precision_and_scale(9, 2).unwrap();
    let (cents, float): (ArrayRef, ArrayRef) =
        (Arc::new(cents), Arc::new(Float64Array::from(vec![0.1])));
    let (one, text): (ArrayRef, ArrayRef) =
        (Arc::new(column(1..2)), Arc::new(StringArray::from(vec!["1"])));
    let noon = TimestampSecondArray::from(vec![43_200]);
    let pairs: [[ArrayRef; 2]; 4] = [
        [one.clone(), text],
        [one.clone(), Arc::new(Date32Array::from(vec![1]))],
        [cents, float],
        [Arc::new(noon.clone()), Arc::new(noon.clone().with_timezone("+02:00"))],
    ];
    for pair in pairs {
        let rows = pair.clone().map(|part| Arc::new(tuple(&[one.clone(), part]).unwrap()) as _);
        for [left, right] in [pair, rows] {
            assert!(joined(&left, &right).is_err() && joined(&right, &left).is_err(), "{left:?}");
            assert_eq!(joined(&right, &right), Ok(vec![true]));
            assert_eq!(joined(&left.slice(0, 0), &right), Ok(vec![false]), "no keys, so no match");
        }
    }
    assert_eq!(joined(&noon, &noon.clone().with_timezone_utc()), Ok(vec![true]));
}

#[test]
fn integers_that_round_to_a_float_are_kept() {
    let integers = Int64Array::from(vec![(1 << 53) + 1, (1 << 24) + 1, 5]);
    let doubles = Float64Array::from(vec![2f64.powi(53), 2f64.powi(24), 6.0]);
    let singles = Float32Array::from(vec![2f32.powi(53), 2f32.powi(24), 6.0]);
    assert_eq!(joined(&integers, &doubles), Ok(vec![true, false, false]));
    assert_eq!(joined(&doubles, &integers), Ok(vec![true, false, false]));
    assert_eq!(joined(&integers, &singles), Ok(vec![true, true, false]));
    assert_eq!(joined(&singles, &integers), Ok(vec![true, true, false]));

    let row = |part: &dyn Array| tuple(&[Arc::new(column(0..3)), part.slice(0, 3)]).unwrap();
    assert_eq!(joined(&row(&integers), &row(&singles)), Ok(vec![true, true, false]));
    assert_eq!(joined(&row(&singles), &row(&integers)), Ok(vec![true, true, false]));
    assert_eq!(joined(&row(&singles).slice(2, 1), &row(&singles)), Ok(vec![false, false, true]));

    let encoded =
        DictionaryArray::<Int8Type>::new(vec![Some(2), Some(0), None].into(), Arc::new(integers));
    assert_eq!(joined(&doubles, &encoded), Ok(vec![false, true, false]));
}
