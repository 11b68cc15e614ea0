//! The window: when a key is kept, when it is gone, and its rate.

use crate::{SHAPES, assert_fails, bits, hits, random_keys};
use bloomline::{AnyFilter, Backend, Builder, Layout, WindowFilter};

fn builders(capacity: usize) -> impl Iterator<Item = Builder<WindowFilter>> {
    let builder = WindowFilter::builder().capacity(capacity);
    let shapes = SHAPES[..5].iter().map(move |&(layout, rate)| builder.layout(layout).rate(rate));
    shapes.chain([builder.k(4)])
}

fn by_time(capacity: usize, periods: usize) -> WindowFilter {
    WindowFilter::builder().capacity(capacity).rate(1e-6).periods(periods).build().unwrap()
}

#[test]
fn the_last_keys_are_found_after_every_insert() {
    let keys = random_keys(1, 700);
    for capacity in [0, 1, 2, 3, 7, 64, 101] {
        for builder in builders(capacity) {
            let mut filter = builder.build().unwrap();
            for (index, key) in keys.iter().enumerate() {
                filter.insert(key);
                let last = &keys[index.saturating_sub(capacity)..=index];
                assert_eq!(hits(&filter, last), last.len(), "{builder:?}");
            }
        }
    }
}

#[test]
fn a_key_is_gone_after_three_half_windows_unless_it_is_renewed() {
    for (capacity, earlier) in [(10, 0), (10, 4), (11, 0), (11, 3), (1, 0)] {
        let mut filter = WindowFilter::new(capacity, 1e-9).unwrap();
        filter.extend(0..earlier);
        filter.insert("old");
        // Repeats count toward the window.
        filter.extend(std::iter::repeat_n("hot", 3 * capacity.div_ceil(2)));
        assert!(!filter.contains("old"));
        assert!((0..100).all(|_| !filter.insert("hot")));
    }
}

#[test]
fn batches_on_every_back_end_do_what_single_inserts_do() {
    // Repeats come within a group, within a period, and after they have expired.
    let keys = Vec::from_iter(random_keys(2, 30_000).iter().map(|key| key % (2 << (key >> 60))));
    for builder in builders(301).chain(builders(20_001)).chain([by_time_builder()]) {
        let mut singles = builder.build().unwrap();
        let expected = Vec::from_iter(keys.iter().map(|key| singles.insert(key)));
        let found = Vec::from_iter((0..5003).map(|key| singles.contains(&key)));
        for backend in Backend::supported() {
            let mut marked = builder.build().unwrap();
            marked.set_backend(backend).unwrap();
            let (mut unmarked, mut new, mut rest) = (marked.clone(), Vec::new(), &keys[..]);
            for len in (0..140).chain([1025, rest.len()]) {
                let batch = rest.split_off(..len.min(rest.len())).unwrap();
                let mut bitmap = vec![u64::MAX; batch.len().div_ceil(64)];
                let count = marked.insert_batch_into(batch, &mut bitmap);
                assert_eq!(count, bits(&bitmap, batch.len()).iter().filter(|&&it| it).count());
                new.extend(bits(&bitmap, batch.len()));
                unmarked.insert_batch(batch);
            }
            assert!(new == expected, "{builder:?} {backend}");
            assert!(marked.to_bytes() == singles.to_bytes() && unmarked == singles);
            assert!(marked.contains_batch(&Vec::from_iter(0..5003)) == found);
        }
    }
}

fn by_time_builder() -> Builder<WindowFilter> {
    WindowFilter::builder().capacity(50_000).periods(11)
}

#[test]
fn the_rate_holds_when_every_generation_is_full() {
    let (keys, absent) = (random_keys(3, 300_000), random_keys(4, 1_000_000));
    let shapes = [(Layout::Blocked, 0.2), (Layout::Blocked, 0.01), (Layout::Compact, 0.001)];
    for (layout, rate) in shapes {
        let builder = WindowFilter::builder().capacity(20_000).layout(layout).rate(rate);
        let mut filter = builder.build().unwrap();
        let size = filter.size_in_bytes();
        filter.insert_batch(&keys);
        let measured = hits(&filter, &absent) as f64 / absent.len() as f64;
        assert!((0.75..1.1).contains(&(measured / rate)), "{measured} for {rate}");
        assert!((0.9..1.1).contains(&(filter.current_rate() / measured)));
        assert!((29_000.0..31_000.0).contains(&filter.estimated_keys()));
        assert!(!filter.is_overfull() && filter.exceeds_rate(rate / 2.0));
        assert_eq!((filter.size_in_bytes(), filter.room()), (size, usize::MAX));
        assert_eq!((filter.capacity(), filter.rate()), (20_000, rate));
    }
}

#[test]
fn it_takes_under_20_bits_a_key_at_one_percent_and_30_at_a_tenth() {
    for capacity in [10_000, 123_456, 1_000_000, 2_000_000_000] {
        let plan = |rate| WindowFilter::builder().capacity(capacity).rate(rate).plan().unwrap();
        assert!(plan(0.01).bits_per_key() <= 20.0 && plan(0.001).bits_per_key() <= 30.0);
    }
    let strict = WindowFilter::builder().capacity(1_000_000_000).rate(1e-9);
    assert!(strict.layout(Layout::Compact).plan().unwrap().bits_per_key() < 90.0);
}

#[test]
fn by_time_a_key_is_kept_through_its_periods_however_many_keys_come() {
    let flood = random_keys(5, 20_000);
    for periods in [1, 2, 9] {
        let mut filter = by_time(900, periods);
        assert_eq!(filter.periods(), Some(periods));
        assert!((900 / periods..1000 / periods + 40).contains(&filter.room()));
        filter.insert_batch(&flood);
        assert_eq!(filter.room(), 0);
        for _ in 0..periods {
            filter.advance().unwrap();
            assert!(hits(&filter, &flood) == flood.len() && filter.is_overfull());
        }
        filter.advance().unwrap();
        assert!(filter.is_empty() && !filter.is_overfull());
    }
}

#[test]
fn a_union_by_time_keeps_each_keys_age() {
    for (our_turns, their_turns) in [(0, 0), (0, 1), (3, 1), (2, 3)] {
        let (mut ours, mut theirs) = (by_time(100, 3), by_time(100, 3));
        (0..our_turns).for_each(|_| ours.advance().unwrap());
        (0..their_turns).for_each(|_| theirs.advance().unwrap());
        for period in 0..4 {
            for (side, filter) in [&mut ours, &mut theirs].into_iter().enumerate() {
                filter.advance().unwrap();
                filter.insert(&(side, period));
            }
        }
        ours.union_with(&theirs).unwrap();
        for oldest in 0..=4 {
            for key in (0..2).flat_map(|side| (0..4).map(move |period| (side, period))) {
                assert_eq!(ours.contains(&key), key.1 >= oldest);
            }
            ours.advance().unwrap();
        }
    }
}

#[test]
fn a_union_by_count_drops_neither_sides_keys_early() {
    for (our_count, their_count) in [(10, 11), (11, 10), (20, 31), (39, 12), (40, 40)] {
        let mut ours = WindowFilter::new(20, 1e-9).unwrap();
        let mut theirs = ours.empty_like().unwrap();
        ours.extend((0..our_count).rev());
        theirs.extend((0..their_count).rev().map(|age| age + 100));
        ours.union_with(&theirs).unwrap();
        for later in 0..=20 {
            assert!((0..our_count.min(21 - later)).all(|age| ours.contains(&age)));
            assert!((0..their_count.min(21 - later)).all(|age| ours.contains(&(age + 100))));
            ours.insert("later");
        }
    }
}

#[test]
fn a_union_with_an_empty_window_leaves_the_period_as_it_was() {
    let mut full = WindowFilter::new(1000, 0.01).unwrap();
    full.extend(0..499);
    let (mut ours, mut theirs) = (full.clone(), full.empty_like().unwrap());
    ours.union_with(&theirs).unwrap();
    theirs.union_with(&full).unwrap();
    assert!(ours == full && theirs == full);
}

#[test]
fn what_a_window_cannot_do_is_refused() {
    let builder = WindowFilter::builder().capacity(100);
    let mut by_count = builder.build().unwrap();
    assert_fails(by_count.advance(), "number of periods");
    assert_fails(AnyFilter::new(10, 0.01).unwrap().advance(), "fixed filter cannot advance");
    assert_fails(by_count.union_with(&builder.periods(2).build().unwrap()), "differ in kind");
    assert_fails(by_count.union_with(&builder.capacity(101).build().unwrap()), "capacity");
    assert_fails(by_time(1000, 2).union_with(&by_time(1000, 3)), "differ");
    for periods in [0, 1024, usize::MAX] {
        assert_fails(builder.periods(periods).build(), "must be 1 to 1023");
    }
    assert_fails(builder.rate(1e-30).build(), "cannot hold 100 keys");
    assert_fails(builder.capacity(usize::MAX).build(), "cannot hold");
    assert_fails(builder.rate(f64::NAN).build(), "rate is NaN");
    assert_fails(builder.k(5).build(), "k is 5");
}
