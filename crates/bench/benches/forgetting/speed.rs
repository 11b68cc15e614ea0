//! Times full filters while their keys turn over.

use crate::common::arguments::{list, one};
use crate::common::remote::Remote;
use crate::common::timing::{elapsed, medians_in_turn, nanos_per_item_of};
use crate::contenders::{self, Contender, Named};
use crate::{ABSENT, key, keys};
use std::ops::Range;
use std::process::Command;

const OPERATIONS: [&str; 3] = ["insert", "remove", "probe"];

struct Full {
    name: &'static str,
    filter: Box<dyn Contender>,
    live: Range<u64>,
    /// Keys in a pass.
    step: u64,
    /// Each pass probes other keys, so that none finds its blocks still in cache.
    probed: u64,
}

impl Full {
    /// A window is at its worst rate after one and a half times its capacity.
    fn new((name, mut filter): Named, capacity: u64) -> Self {
        let end = if name.starts_with("window") { capacity / 2 * 3 } else { capacity };
        for start in (0..end).step_by(1 << 14) {
            filter.insert(&keys(start..end.min(start + (1 << 14))));
        }
        let step = (capacity / 20).min(50_000) * 2;
        Self { name, filter, live: end - capacity..end, step, probed: 0 }
    }

    fn removes(&self) -> bool {
        self.name != "plain" && !self.name.starts_with("window")
    }

    fn describe(&mut self) -> (String, usize, f64) {
        let hits = self.filter.probe(&keys(ABSENT..ABSENT + 1_000_000));
        (self.name.into(), self.filter.bytes(), hits as f64 / 1e6)
    }

    fn time(&mut self, operation: &str) -> f64 {
        let step = self.step;
        nanos_per_item_of(step as usize, || {
            let Range { start, end } = self.live;
            if operation == "probe" {
                self.probed += step;
                let first = start + self.probed % (end - start - step);
                // A key's top bit decides whether it is swapped for an absent one.
                let asked =
                    Vec::from_iter(keys(first..first + step).into_iter().zip(self.probed..).map(
                        |(live, index)| if live >> 63 == 0 { live } else { key(ABSENT + index) },
                    ));
                return elapsed(|| assert!(self.filter.probe(&asked) >= asked.len() / 3));
            }
            let (old, new, removes) =
                (keys(start..start + step), keys(end..end + step), self.removes());
            self.live = start + step..end + step;
            let removing = elapsed(|| assert!(!removes || self.filter.remove(&old) == old.len()));
            let inserting = elapsed(|| self.filter.insert(&new));
            if operation == "remove" { removing } else { inserting }
        })
    }
}

fn filled(contenders: fn(usize) -> Vec<Named>, capacity: u64) -> Vec<Full> {
    contenders(capacity as usize).into_iter().map(|named| Full::new(named, capacity)).collect()
}

/// Describes each peer, then answers each line `INDEX OPERATION` with a time.
pub fn serve_peers() {
    let mut peers = filled(contenders::peers, one("keys", ""));
    for (name, bytes, rate) in peers.iter_mut().map(Full::describe) {
        println!("{name} {bytes} {rate}");
    }
    println!("ready");
    for request in std::io::stdin().lines().map(Result::unwrap) {
        let (index, operation) = request.split_once(' ').unwrap();
        println!("{}", peers[index.parse::<usize>().unwrap()].time(operation));
    }
}

pub fn record() {
    println!("keys,filter,operation,ns_per_key,bytes,measured_rate,best_backend");
    for capacity in list::<u64>("keys", "10000,300000,10000000,80000000") {
        let mut command = Command::new(one::<String>("native", ""));
        // Huge pages, as bloomline gets by default.
        command.env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
        let mut peers = Remote::start(command.args(["peers", &format!("keys={capacity}")]));
        let mut ours = filled(contenders::ours, capacity);
        let mut all = Vec::from_iter(ours.iter_mut().map(Full::describe));
        all.extend(std::iter::from_fn(|| peers.next_filter()));

        let mut cases = Vec::from_iter(
            OPERATIONS.iter().flat_map(|&operation| (0..all.len()).map(move |at| (at, operation))),
        );
        cases.retain(|&(at, operation)| {
            operation != "remove" || ours.get(at).is_none_or(Full::removes)
        });
        let times = medians_in_turn(cases.len(), one("rounds", "11"), |case| match cases[case] {
            (at, operation) if at < ours.len() => ours[at].time(operation),
            (at, operation) => peers.time(&format!("{} {operation}", at - ours.len())),
        });
        for (&(at, operation), time) in cases.iter().zip(times) {
            let ((name, bytes, rate), backend) = (&all[at], bloomline::Backend::best());
            println!("{capacity},{name},{operation},{time:.3},{bytes},{rate},{backend}");
        }
    }
}
