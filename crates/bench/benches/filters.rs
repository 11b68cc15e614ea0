//! Criterion benchmarks of the blocked filter, the classic one and the Rust peers.
//!
//! A plain `cargo bench` varies one thing at a time from `u64` keys, a 1% rate and half the probes
//! present. `BLOOMLINE_BENCH=full` runs every combination. An argument selects by name, as in
//! `cargo bench -- u64/500KiB`.

mod common;

use common::bare_read::BareRead;
use common::contenders::{self, Call, calls_of};
use common::keys::BenchKey;
use common::workload::{Case, SIZES, Workload};
use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use std::cell::LazyCell;
use std::time::Duration;

fn bench_case<K: BenchKey>(
    criterion: &mut Criterion,
    keys: &str,
    (size, bytes): (&str, u64),
    rate: f64,
    hit_percents: &[u32],
    all_calls: bool,
) {
    let case = Case::new(bytes, rate);
    let mut group = criterion.benchmark_group(format!("{keys}/{size}/rate={rate}"));
    group.throughput(Throughput::Elements(case.pass as u64)).sampling_mode(SamplingMode::Flat);

    // Lazy, so that a run that selects a few benchmarks builds only their keys and filters.
    let lazy =
        |hit_percent| LazyCell::new(move || Workload::<K>::new(Case { hit_percent, ..case }));
    let workloads = Vec::from_iter(hit_percents.iter().map(|&hits| (hits, lazy(hits))));
    for name in contenders::names() {
        let suits_rate = name != "compact" || rate < 0.001;
        if !suits_rate || (name.starts_with("blocked-") && !all_calls) {
            continue;
        }
        let calls = match name.as_str() {
            _ if !all_calls => &[Call::Batch][..],
            "blocked" | "classic" => &[Call::Single, Call::Batch, Call::Parallel],
            _ => &[Call::Single, Call::Batch],
        };
        let first = &workloads[0].1;
        let (mut contender, build) = (None, || contenders::build(&name, first));
        for call in calls_of(&name, calls) {
            group.bench_function(format!("insert/{name}/{call}"), |bencher| {
                let contender = contender.get_or_insert_with(build);
                bencher.iter(|| contender.insert(&first.inserts, call));
            });
            for (hits, workload) in &workloads {
                group.bench_function(format!("probe-{hits}%/{name}/{call}"), |bencher| {
                    let (contender, keys) = (contender.get_or_insert_with(build), &workload.probes);
                    bencher.iter(|| contender.probe(keys, call));
                });
            }
        }
    }
    if keys == "u64" && rate == 0.01 {
        let bare = LazyCell::new(|| BareRead::new(bytes, case.pass));
        group.bench_function("bare-cache-line-read", |bencher| {
            let bare = &*bare;
            bencher.iter(|| bare.run());
        });
    }
    group.finish();
}

fn filters(criterion: &mut Criterion) {
    let full = std::env::var("BLOOMLINE_BENCH").is_ok_and(|value| value == "full");
    for size in SIZES {
        for rate in [0.01, 0.1, 0.0001] {
            let (usual_size, usual_rate) = (size.0 == "500KiB", rate == 0.01);
            let hit_percents: &[u32] =
                if full || (usual_size && usual_rate) { &[0, 50, 100] } else { &[50] };
            if full || usual_rate || usual_size {
                bench_case::<u64>(criterion, "u64", size, rate, hit_percents, full || usual_rate);
            }
            if full || (usual_rate && size.0 != "250MiB") {
                bench_case::<String>(
                    criterion,
                    "text",
                    size,
                    rate,
                    if full { hit_percents } else { &[50] },
                    full,
                );
            }
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .nresamples(10_000)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(700));
    targets = filters
}
criterion_main!(benches);
