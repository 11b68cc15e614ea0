//! Timing contenders in turn, so that a noisy moment hits them all alike.

use std::time::{Duration, Instant};

pub fn elapsed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// Nanoseconds for each of the `items` that one call of `pass` handles.
pub fn nanos_per_item(items: usize, mut pass: impl FnMut()) -> f64 {
    nanos_per_item_of(items, || elapsed(&mut pass))
}

/// The same, for a pass that says how much of its time counts.
pub fn nanos_per_item_of(items: usize, mut pass: impl FnMut() -> Duration) -> f64 {
    // The last contender has pushed this one's filter out of the cache, which only a short pass feels.
    let first = pass();
    let counts = first > Duration::from_millis(25);
    let (mut spent, mut passes) = if counts { (first, 1) } else { (Duration::ZERO, 0) };
    while spent < Duration::from_millis(4) {
        spent += pass();
        passes += 1;
    }
    spent.as_nanos() as f64 / (passes * items) as f64
}

/// One contender's timings.
pub struct Spread {
    pub best: f64,
    pub lower_quartile: f64,
    pub median: f64,
    pub upper_quartile: f64,
}

/// The spread of each of `count` timings, over `rounds` turns each.
pub fn spreads_in_turn(
    count: usize,
    rounds: usize,
    mut time: impl FnMut(usize) -> f64,
) -> Vec<Spread> {
    let mut samples = vec![Vec::new(); count];
    for _ in 0..rounds {
        samples.iter_mut().enumerate().for_each(|(index, samples)| samples.push(time(index)));
    }
    let spread = |mut samples: Vec<f64>| {
        samples.sort_by(f64::total_cmp);
        let [best, lower_quartile, median, upper_quartile] =
            [0, 1, 2, 3].map(|quarters| samples[rounds * quarters / 4]);
        Spread { best, lower_quartile, median, upper_quartile }
    };
    samples.into_iter().map(spread).collect()
}

pub fn medians_in_turn(count: usize, rounds: usize, time: impl FnMut(usize) -> f64) -> Vec<f64> {
    spreads_in_turn(count, rounds, time).iter().map(|spread| spread.median).collect()
}
