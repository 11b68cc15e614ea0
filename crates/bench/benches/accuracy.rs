//! Measures false-positive rates, and prints CSV.
//!
//! `cargo bench --bench accuracy -- curves` gives the rate over bits per key and over load.
//! `-- targets` gives it against the target, for each key shape from 1 key to 10 million, and
//! `-- billion` for a billion keys.

use bloomline::{AnyFilter, Key, Layout};
use std::ops::Range;

const LAYOUTS: [Layout; 3] = [Layout::Blocked, Layout::Compact, Layout::Classic];

struct Count {
    hits: u64,
    probes: u64,
}

impl Count {
    /// The rate and its 95% Wilson interval, as CSV fields.
    fn fields(&self) -> String {
        let (rate, probes, z) =
            (self.hits as f64 / self.probes as f64, self.probes as f64, 1.96f64);
        let centre = rate + z * z / (2.0 * probes);
        let spread = z * (rate * (1.0 - rate) / probes + z * z / (4.0 * probes * probes)).sqrt();
        let [low, high] =
            [centre - spread, centre + spread].map(|bound| bound.max(0.0) / (1.0 + z * z / probes));
        format!("{rate:.4e},{low:.4e},{high:.4e},{}", self.probes)
    }
}

fn batches<K>(indices: Range<u64>, key: impl Fn(u64) -> K) -> impl Iterator<Item = Vec<K>> {
    indices
        .clone()
        .step_by(1 << 14)
        .map(move |start| (start..indices.end.min(start + (1 << 14))).map(&key).collect())
}

/// Averages over `sets` sets of `keys` keys, probing enough to expect 4,000 hits where time allows.
fn measure<K: Key>(filter: &mut AnyFilter, keys: u64, sets: u64, key: impl Fn(u64) -> K) -> Count {
    let predicted = filter.plans().next().unwrap().rate_at(keys as usize);
    let probes = ((4000.0 / predicted).clamp(1e6, 5e7) as u64).div_ceil(sets);
    let (mut hits, mut bitmap) = (0, [0; 1 << 8]);
    for first in (0..sets).map(|set| set * (keys + probes)) {
        filter.clear();
        batches(first..first + keys, &key).for_each(|keys| filter.insert_batch(&keys));
        for absent in batches(first + keys..first + keys + probes, &key) {
            hits += filter.contains_batch_into(&absent, &mut bitmap) as u64;
        }
    }
    Count { hits, probes: probes * sets }
}

fn random(index: u64) -> u64 {
    twox_hash::XxHash3_64::oneshot(&index.to_le_bytes())
}

fn curves() {
    const KEYS: u64 = 1_000_000;
    println!("curve,layout,x,k,predicted,measured,low,high,probes");
    for layout in LAYOUTS {
        let builder = AnyFilter::builder().layout(layout).capacity(KEYS as usize);
        let print = |curve, x: f64, mut filter: AnyFilter, keys| {
            let plan = filter.plans().next().unwrap();
            let count = measure(&mut filter, keys, 1, random);
            println!(
                "{curve},{layout},{x:.2},{},{:.4e},{}",
                plan.k(),
                plan.rate_at(keys as usize),
                count.fields()
            );
        };
        for bits in (4..=30).step_by(2) {
            let builder = builder.bits_per_key(bits.into());
            print(
                "bits_per_key",
                builder.plan().unwrap().bits_per_key(),
                builder.build().unwrap(),
                KEYS,
            );
        }
        for load in [0.25, 0.35, 0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0] {
            print("load", load, builder.rate(0.01).build().unwrap(), (KEYS as f64 * load) as u64);
        }
    }
}

fn targets(sizes: &[u64], rates: &[f64], layouts: &[Layout]) {
    println!("keys,count,layout,target,bits_per_key,measured,low,high,probes");
    for (&keys, &rate) in sizes.iter().flat_map(|keys| rates.iter().map(move |rate| (keys, rate))) {
        for &layout in layouts {
            let builder = AnyFilter::builder().layout(layout).capacity(keys as usize).rate(rate);
            let (filter, sets) = (&mut builder.build().unwrap(), (100_000 / keys).clamp(1, 2000));
            let bits = builder.plan().unwrap().bits_per_key();
            let print = |shape, count: Count| {
                println!("{shape},{keys},{layout},{rate},{bits:.2},{}", count.fields())
            };
            print("random", measure(filter, keys, sets, random));
            print("sequential", measure(filter, keys, sets, |index| index));
            print("strided", measure(filter, keys, sets, |index| index * 1_000_003));
            print("shifted", measure(filter, keys, sets, |index| index << 32));
            print(
                "32-bit hash",
                measure(filter, keys, sets, |index| (index as u32).wrapping_mul(0x2545_f491)),
            );
            let text = |index: u64| -> [u8; 24] {
                std::array::from_fn(|at| {
                    *b"customer/eu/id-"
                        .get(at)
                        .unwrap_or(&(b'a' + (index >> (4 * (23 - at).min(15)) & 15) as u8))
                })
            };
            print("shared prefix", measure(filter, keys, sets, text));
        }
    }
}

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("curves") => curves(),
        Some("targets") => {
            targets(&[1, 2, 10, 100, 1000, 100_000, 10_000_000], &[0.1, 0.01, 1e-4], &LAYOUTS)
        }
        Some("billion") => targets(&[1_000_000_000], &[0.01], &LAYOUTS[..1]),
        _ => panic!("name a measurement: curves, targets or billion"),
    }
}
