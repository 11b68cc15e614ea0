//! Times storing, merging, growing and sharing filters beside their baselines, and prints CSV.
//!
//! `cargo bench --bench storage -- files`, `-- small`, `-- growing` or `-- atomic`.

mod common;

use bloomline::{AtomicBloomFilter, BloomFilter, BloomView, FilterFile, GrowingFilter};
use common::keys::{BenchKey, scramble};
use common::timing::{medians_in_turn, nanos_per_item};
use common::workload::{Case, SIZES, in_batches};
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
    in_batches(0..1 << 26, |keys| filter.insert_batch(keys));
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

/// What a store pays that keeps a small filter for each table, and opens it for each look-up.
fn small() {
    const CALLS: u64 = 1000;
    fn each<T>(call: impl Fn(u64) -> T) -> f64 {
        nanos_per_item(CALLS as usize, || (0..CALLS).for_each(|key| _ = black_box(call(key))))
    }
    let mut filter = BloomFilter::builder().max_bytes(4096).rate(0.01).build().unwrap();
    in_batches(0..filter.plan().capacity() as u64, |keys| filter.insert_batch(keys));
    let (stored, plan) = (filter.to_bytes(), filter.plan());

    let names = [
        "new for 1000 keys",
        "fastbloom's new for 1000 keys",
        "BloomView::from_bytes and probe",
        "BloomView::from_bytes_unverified and probe",
        "BloomView::from_blocks_unverified and probe",
    ];
    let times = medians_in_turn(names.len(), 21, |index| match index {
        0 => each(|_| BloomFilter::new(black_box(1000), black_box(0.01)).unwrap()),
        1 => each(|_| {
            fastbloom::BloomFilter::with_false_pos(black_box(0.01)).expected_items(black_box(1000))
        }),
        2 => each(|key| BloomView::from_bytes(black_box(&stored)).unwrap().contains(&key)),
        3 => {
            each(|key| BloomView::from_bytes_unverified(black_box(&stored)).unwrap().contains(&key))
        }
        _ => each(|key| {
            let (plan, blocks) = black_box((plan, filter.blocks()));
            BloomView::from_blocks_unverified(plan, blocks).unwrap().contains(&key)
        }),
    });
    println!("operation,nanoseconds");
    names.iter().zip(times).for_each(|(name, time)| println!("{name},{time:.1}"));
}

fn growing() {
    const KEYS: u64 = 100_000_000;
    const PROBES: usize = 1 << 21;
    let (mut ours, mut peer) =
        (GrowingFilter::new(1000, 0.01).unwrap(), GrowableBloom::new(0.01, 1000));
    let (mut our_seconds, mut peer_seconds) = (0.0, 0.0);
    in_batches(0..KEYS, |keys| {
        our_seconds += seconds(|| ours.insert_batch(keys));
        peer_seconds += seconds(|| keys.iter().for_each(|key| _ = peer.insert(key)));
    });
    let (absent, mut bitmap, mut hits) =
        (Vec::from_iter((KEYS..).take(PROBES).map(scramble)), vec![0; PROBES / 64], [0; 2]);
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
        let capacity = Case::new(bytes, 0.01).capacity() as u64;
        let len = capacity.min(1 << 22) / 2;
        let mut ours = BloomFilter::new(capacity as usize, 0.01).unwrap();
        let peer: Fastbloom = fastbloom::AtomicBloomFilter::with_false_pos(0.01)
            .hasher(Default::default())
            .expected_items(capacity as usize);
        in_batches(len..len + capacity / 2, |keys| {
            ours.insert_batch(keys);
            keys.iter().for_each(|key| _ = peer.insert_hash(key.peer_hash()));
        });
        let keys: Vec<u64> = (0..len).map(scramble).collect();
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
        Some("small") => small(),
        Some("growing") => growing(),
        Some("atomic") => atomic(),
        _ => panic!("name a measurement: files, small, growing or atomic"),
    }
}
