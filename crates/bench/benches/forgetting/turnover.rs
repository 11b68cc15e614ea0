//! The rate, and the live keys that were missed, while all the keys are replaced a thousand times.

use crate::{ABSENT, keys};
use bloomline::AnyFilter;

const LIVE: u64 = 100_000;
const TURNOVERS: u64 = 1000;

pub fn record() {
    println!("filter,target,turnovers,measured,probes,live_probes,missed,bits_per_key");
    let (builder, absent) =
        (AnyFilter::builder().capacity(LIVE as usize), keys(ABSENT..ABSENT + 10_000_000));
    let mut bitmap = vec![0; absent.len().div_ceil(64)];
    for (name, builder) in [("window", builder.window(true)), ("counting", builder.counting(true))]
    {
        for target in [0.01, 0.001] {
            let mut filter = builder.rate(target).build().unwrap();
            let (mut live, mut end, mut checked, mut missed) = (keys(0..LIVE), LIVE, 0, 0);
            filter.insert_batch(&live);
            for turnover in 1..=TURNOVERS {
                // A window holds least after a period's first key, and most after its last.
                for step in [1, LIVE / 2 - 1, 1, LIVE / 2 - 1] {
                    let (old, new) =
                        (Vec::from_iter(live.drain(..step as usize)), keys(end..end + step));
                    if filter.is_counting() {
                        missed +=
                            old.len() - filter.try_remove_batch_into(&old, &mut bitmap).unwrap();
                    }
                    filter.insert_batch(&new);
                    live.extend(new);
                    missed += live.len() - filter.contains_batch_into(&live, &mut bitmap);
                    (end, checked) = (end + step, checked + live.len());
                }
                if turnover == 1 || turnover.is_multiple_of(10) {
                    let probes = absent.len();
                    let rate =
                        filter.contains_batch_into(&absent, &mut bitmap) as f64 / probes as f64;
                    let bits = filter.size_in_bytes() as f64 * 8.0 / LIVE as f64;
                    println!(
                        "{name},{target},{turnover},{rate},{probes},{checked},{missed},{bits:.2}"
                    );
                }
            }
        }
    }
}
