//! Timing contenders in turn, so that a noisy moment hits them all alike.

use std::time::{Duration, Instant};

/// Nanoseconds for each of the `items` that one call of `pass` handles.
pub fn nanos_per_item(items: usize, mut pass: impl FnMut()) -> f64 {
    // The last contender has pushed this one's filter out of the cache.
    pass();
    let (start, mut passes) = (Instant::now(), 0);
    while passes == 0 || start.elapsed() < Duration::from_millis(10) {
        pass();
        passes += 1;
    }
    start.elapsed().as_nanos() as f64 / (passes * items) as f64
}

/// The median of each of `count` timings, over `rounds` turns each.
pub fn medians_in_turn(
    count: usize,
    rounds: usize,
    mut time: impl FnMut(usize) -> f64,
) -> Vec<f64> {
    let mut samples = vec![Vec::new(); count];
    for _ in 0..rounds {
        samples.iter_mut().enumerate().for_each(|(index, samples)| samples.push(time(index)));
    }
    let median =
        |mut samples: Vec<f64>| *samples.select_nth_unstable_by(rounds / 2, f64::total_cmp).1;
    samples.into_iter().map(median).collect()
}
