//! Measures each library's false-positive rate on regular patterns of integers, and prints CSV.
//!
//! `cargo bench --bench patterns -- [boost=PROGRAM]`

mod common;

use common::arguments::list;
use common::contenders::{Call, empty};
use common::keys::scramble;
use common::remote::Remote;
use rand::{SeedableRng, rngs::SmallRng, seq::index::sample};
use std::process::Command;

const RATE: f64 = 0.01;
const PROBES: usize = 1_000_000;
const CONTENDERS: [&str; 4] = ["blocked", "sbbf-rs", "fastbloom", "fastbloom-siphash"];

/// Every index is below 2 to this power.
const INDEX_BITS: usize = 21;

/// Its family, its name, and a distinct key for each index.
type Pattern = (&'static str, String, Box<dyn Fn(u64) -> u64>);

fn patterns() -> Vec<Pattern> {
    let mut all: Vec<Pattern> = vec![("random", "random".into(), Box::new(scramble))];
    for shift in 0..=64 - INDEX_BITS {
        all.push(("shifts", format!("i << {shift}"), Box::new(move |i| i << shift)));
    }
    let round = (1..=12).map(|zeros| 10u64.pow(zeros)).chain([3, 60, 3600, 86_400, 1_000_003]);
    let near_powers = (4..=40).step_by(4).flat_map(|bits| [(1 << bits) - 1, (1 << bits) + 1]);
    for stride in round.chain(near_powers) {
        all.push(("strides", format!("i * {stride}"), Box::new(move |i| i * stride)));
    }
    for count in [4, 10, 100, 256, 1000, 4096] {
        for shift in [12, 16, 22, 32, 40] {
            let name = format!("(i / {count}) << {shift} | i % {count}");
            all.push(("two fields", name, Box::new(move |i| (i / count) << shift | (i % count))));
        }
    }
    let mut random = SmallRng::seed_from_u64(0);
    for _ in 0..30 {
        let mut places = sample(&mut random, 64, INDEX_BITS).into_vec();
        places.sort();
        let spread = move |i: u64| (0..INDEX_BITS).map(|bit| (i >> bit & 1) << places[bit]).sum();
        let name = format!("i in the bits of {:#018x}", spread(u64::MAX));
        all.push(("scattered bits", name, Box::new(spread)));
    }
    all
}

fn main() {
    println!("family,pattern,keys,probes,filter,bytes,target,measured");
    for count in [30_000, 1_000_000] {
        let case = [count.to_string(), RATE.to_string(), PROBES.to_string()];
        let start = |program| Remote::start(Command::new(program).args(&case));
        let mut boost = list::<String>("boost", "").pop().map(start);
        for (family, pattern, key) in patterns() {
            for (order, period) in [("following", 1), ("between", 1 + PROBES.div_ceil(count))] {
                let is_member = |&i: &usize| i % period == 0 && i < count * period;
                let keys_of = |members: bool, len: usize| {
                    let indices = (0..).filter(|i| is_member(i) == members).take(len);
                    Vec::from_iter(indices.map(|i| key(i as u64)))
                };
                let (keys, probes) = (keys_of(true, count), keys_of(false, PROBES));
                let print = |name: &str, bytes: usize, rate: f64| {
                    println!("{family},{pattern},{count},{order},{name},{bytes},{RATE},{rate:.5}");
                };
                for name in CONTENDERS {
                    let mut filter = empty::<u64>(name, count, RATE);
                    filter.insert(&keys, Call::Batch);
                    let hits = filter.probe(&probes, Call::Batch);
                    print(name, filter.bytes(), hits as f64 / PROBES as f64);
                }
                if let Some(boost) = &mut boost {
                    boost.send(&[keys, probes].concat());
                    let (_, bytes, rate) = boost.next_filter().unwrap();
                    print("boost", bytes, rate);
                }
            }
        }
    }
}
