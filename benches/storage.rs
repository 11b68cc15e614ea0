//! Times storing, merging, growing and sharing filters beside their baselines, and prints CSV.
//!
//! `cargo bench --bench storage -- files`, `-- growing` or `-- atomic`.

mod common;

use bloomline::{AtomicBloomFilter, BloomFilter, BloomView, FilterFile, GrowingFilter};
use common::timing::{medians_in_turn, nanos_per_item};
use common::workload::{self, BenchKey, SIZES, in_batches};
use growable_bloom_filter::GrowableBloom;
use std::hint::black_box;
use std::time::Instant;

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    let result = black_box(work());
    let elapsed = start.elapsed().as_secs_f64();
    drop(result);
    elapsed
}

fn files() {
    let mut filter = BloomFilter::builder().max_bytes(1 << 30).build().unwrap();
    in_batches::<u64>(0..1 << 26, |keys| filter.insert_batch(keys));
    let (bytes, mut other, mut plain) =
        (filter.to_bytes(), filter.clone(), filter.blocks().to_vec());
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large.bloom");
    filter.save(&path).unwrap();

    let names = [
        "copy to new memory",
        "from_bytes",
        "BloomView::from_bytes",
        "std::fs::read",
        "load",
        "copy to used memory",
        "union_with",
        "FilterFile open and probe",
    ];
    let times = medians_in_turn(names.len(), 3, |index| match index {
        0 => seconds(|| filter.clone()),
        1 => seconds(|| BloomFilter::from_bytes(&bytes).unwrap()),
        2 => seconds(|| BloomView::from_bytes(&bytes).unwrap()),
        3 => seconds(|| std::fs::read(&path).unwrap()),
        4 => seconds(|| BloomFilter::load(&path).unwrap()),
        5 => seconds(|| black_box(&mut plain).copy_from_slice(filter.blocks())),
        6 => seconds(|| other.union_with(&filter).unwrap()),
        _ => seconds(|| FilterFile::open(&path).unwrap().contains("alice").unwrap()),
    });
    println!("operation,bytes,milliseconds");
    for (name, time) in names.iter().zip(times) {
        println!("{name},{},{:.3}", filter.size_in_bytes(), time * 1e3);
    }
}

fn growing() {
    const KEYS: u64 = 100_000_000;
    const PROBES: usize = 1 << 21;
    let (mut ours, mut peer) =
        (GrowingFilter::new(1000, 0.01).unwrap(), GrowableBloom::new(0.01, 1000));
    let (mut our_seconds, mut peer_seconds) = (0.0, 0.0);
    in_batches::<u64>(0..KEYS, |keys| {
        our_seconds += seconds(|| ours.insert_batch(keys));
        peer_seconds += seconds(|| keys.iter().for_each(|key| _ = peer.insert(key)));
    });
    let (absent, mut bitmap, mut hits) =
        (workload::sample::<u64>(KEYS, PROBES, 0), vec![0; PROBES / 64], [0; 2]);
    let times = medians_in_turn(2, 3, |index| match index {
        0 => nanos_per_item(PROBES, || hits[0] = ours.contains_batch_into(&absent, &mut bitmap)),
        _ => nanos_per_item(PROBES, || {
            hits[1] = absent.iter().filter(|key| peer.contains(key)).count()
        }),
    });
    // The peer does not report its size, so this adds up the buffers in its serialized form.
    let stages = serde_json::to_string(&peer).unwrap();
    let peer_bytes = stages
        .split('[')
        .skip(2)
        .map(|buffer| buffer.split(']').next().unwrap().split(',').count())
        .sum();
    println!("filter,keys,insert_ns_per_key,probe_ns_per_key,bytes,measured_rate");
    let rows = [
        ("bloomline", our_seconds, ours.size_in_bytes()),
        ("growable-bloom-filter", peer_seconds, peer_bytes),
    ];
    for (index, (name, inserting, bytes)) in rows.into_iter().enumerate() {
        let (insert, rate) = (inserting * 1e9 / KEYS as f64, hits[index] as f64 / PROBES as f64);
        println!("{name},{KEYS},{insert:.2},{:.2},{bytes},{rate:.3e}", times[index]);
    }
}

/// Times new keys going into a filter that is half full, since a repeat writes nothing.
fn atomic() {
    type Fastbloom = fastbloom::AtomicBloomFilter<foldhash::fast::FixedState>;
    println!("size,threads,filter,ns_per_key");
    for (_, bytes) in SIZES {
        let capacity = workload::capacity(bytes, 0.01);
        let len = capacity.min(1 << 22) / 2;
        let mut ours = BloomFilter::new(capacity as usize, 0.01).unwrap();
        let peer: Fastbloom = fastbloom::AtomicBloomFilter::with_false_pos(0.01)
            .hasher(Default::default())
            .expected_items(capacity as usize);
        in_batches::<u64>(len..len + capacity / 2, |keys| {
            ours.insert_batch(keys);
            keys.iter().for_each(|key| _ = peer.insert_hash(key.peer_hash()));
        });
        let keys: Vec<u64> = (0..len).map(u64::nth).collect();
        // Small filters are timed many to a turn, so that starting threads doesn't count.
        let copies = ((1 << 19) / len).max(1) as usize;
        for threads in [1, 2] {
            let time = |insert: &(dyn Fn(usize, &[u64]) + Sync)| {
                let part = keys.len().div_ceil(threads);
                let work = |keys| (0..copies).for_each(|copy| insert(copy, keys));
                let spent = seconds(|| {
                    std::thread::scope(|scope| {
                        keys.chunks(part).for_each(|keys| _ = scope.spawn(move || work(keys)))
                    })
                });
                spent * 1e9 / (copies * keys.len()) as f64
            };
            let times = medians_in_turn(2, 5, |index| {
                if index == 0 {
                    let filters =
                        Vec::from_iter((0..copies).map(|_| AtomicBloomFilter::from(ours.clone())));
                    return time(&|copy, keys| filters[copy].insert_batch(keys));
                }
                let filters = vec![peer.clone(); copies];
                time(&|copy, keys| {
                    keys.iter().for_each(|key| _ = filters[copy].insert_hash(key.peer_hash()))
                })
            });
            println!(
                "{bytes},{threads},bloomline,{:.2}\n{bytes},{threads},fastbloom,{:.2}",
                times[0], times[1]
            );
        }
    }
}

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("files") => files(),
        Some("growing") => growing(),
        Some("atomic") => atomic(),
        _ => panic!("name a measurement: files, growing or atomic"),
    }
}
