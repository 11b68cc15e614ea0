//! The filter that threads share.

use crate::{SHAPES, bits, hits, random_keys};
use bloomline::{AtomicBloomFilter, Backend, BloomFilter, Layout};
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering};

#[test]
fn it_sets_the_same_bits_and_converts_without_a_copy() {
    let keys = random_keys(1, 4000);
    for (&(layout, rate), backend) in SHAPES[..5]
        .iter()
        .flat_map(|shape| Backend::supported().map(move |backend| (shape, backend)))
    {
        let mut plain =
            BloomFilter::builder().layout(layout).rate(rate).capacity(1000).build().unwrap();
        plain.set_metadata(b"kept").unwrap();
        plain.set_backend(backend).unwrap();
        let empty = plain.clone();
        let (address, shared) = (empty.blocks().as_ptr(), AtomicBloomFilter::from(empty));

        let (mut ours, mut theirs) = ([0; 24], [0; 24]);
        assert_eq!(
            shared.insert_batch_into(&keys[..1500], &mut ours),
            plain.insert_batch_into(&keys[..1500], &mut theirs)
        );
        assert_eq!(ours, theirs);
        assert!(keys[1400..1600].iter().all(|key| shared.insert(key) == plain.insert(key)));
        shared.insert_batch(&keys[1600..1703]);
        plain.insert_batch(&keys[1600..1703]);
        assert_eq!(shared.contains_batch(&keys), plain.contains_batch(&keys));
        assert!(keys.iter().all(|key| shared.contains(key) == plain.contains(key)));

        assert_eq!(shared.snapshot().unwrap(), plain);
        let back = BloomFilter::from(shared);
        assert!(back == plain && back.blocks().as_ptr() == address);
    }
}

#[test]
fn racing_threads_lose_no_key_and_probes_find_each_at_once() {
    let keys = random_keys(2, 50_000);
    let shared = AtomicBloomFilter::new(keys.len(), 1e-9).unwrap();
    let (mut new, published) = (vec![0; keys.len().div_ceil(64)], AtomicUsize::new(0));
    let singles = std::thread::scope(|scope| {
        scope.spawn(|| shared.insert_batch_into(&keys, &mut new));
        scope.spawn(|| {
            for _ in 0..100_000 {
                let count = published.load(Ordering::Acquire);
                assert!(count == 0 || shared.contains(&keys[count - 1]));
            }
        });
        let insert = |key| {
            let is_new = shared.insert(key);
            published.fetch_add(1, Ordering::Release);
            is_new
        };
        Vec::from_iter(keys.iter().map(insert))
    });
    assert!(bits(&new, keys.len()).into_iter().zip(singles).all(|(batch, single)| batch || single));
    let mut plain = BloomFilter::new(keys.len(), 1e-9).unwrap();
    plain.insert_batch(&keys);
    assert_eq!(BloomFilter::from(shared), plain);
}

/// Threads that insert the same keys keep meeting, since whoever is behind finds repeats and gains.
#[test]
fn of_racing_threads_exactly_one_is_told_that_a_key_is_new() {
    type Call = fn(&AtomicBloomFilter, &[u64]) -> Vec<bool>;
    let singly: Call = |shared, keys| keys.iter().map(|key| shared.insert(key)).collect();
    let batched: Call = |shared, keys| {
        let mut new = vec![0; keys.len().div_ceil(64)];
        shared.insert_batch_into(keys, &mut new);
        bits(&new, keys.len())
    };
    let keys = random_keys(4, 200_000);
    let backends = [Backend::Portable, AtomicBloomFilter::new(1, 0.1).unwrap().backend()];
    for (&(layout, rate), backend) in SHAPES[..5].iter().flat_map(|it| backends.map(|b| (it, b))) {
        for calls in [[singly; 3], [batched; 3], [singly, batched, singly]] {
            let builder = BloomFilter::builder().layout(layout).rate(rate).capacity(keys.len());
            let mut shared = AtomicBloomFilter::from(builder.build().unwrap());
            shared.set_backend(backend).unwrap();
            let start = Barrier::new(calls.len());
            let race = |call: Call| {
                start.wait();
                call(&shared, &keys)
            };
            let answers = std::thread::scope(|scope| {
                calls.map(|call| scope.spawn(move || race(call))).map(|it| it.join().unwrap())
            });
            let told = |index: usize| answers.iter().filter(|new| new[index]).count();
            let twice = (0..keys.len()).filter(|&index| told(index) > 1).count();
            assert_eq!(twice, 0, "keys that were new twice: {layout} at {rate} on {backend:?}");

            // A key that nobody was told of is a false positive of those that somebody was.
            let mut of_new = builder.build().unwrap();
            of_new.extend((0..keys.len()).filter(|&index| told(index) == 1).map(|it| keys[it]));
            assert_eq!(hits(&of_new, &keys), keys.len());
            assert_eq!(BloomFilter::from(shared), of_new);
        }
    }
}

#[test]
fn a_clear_that_races_with_inserts_removes_every_earlier_key() {
    let (earlier, racing) = (random_keys(5, 500), random_keys(6, 500));
    for layout in [Layout::Blocked, Layout::Compact] {
        let builder = BloomFilter::builder().layout(layout).rate(1e-9).capacity(1000);
        let shared = AtomicBloomFilter::from(builder.build().unwrap());
        std::thread::scope(|scope| {
            let clearer = scope.spawn(|| {
                for _ in 0..300 {
                    shared.insert_batch(&earlier);
                    shared.clear();
                    assert!(!shared.contains_batch(&earlier).contains(&true));
                }
            });
            while !clearer.is_finished() {
                shared.insert_batch(&racing);
            }
        });
    }
}

#[test]
fn a_shared_buffer_is_not_written() {
    let bytes: std::sync::Arc<[u8]> = BloomFilter::new(10, 0.01).unwrap().to_bytes().into();
    assert!(AtomicBloomFilter::from(BloomFilter::from_buffer(bytes.clone()).unwrap()).insert("a"));
    assert!(!BloomFilter::from_bytes(&bytes).unwrap().contains("a"));
}

#[test]
fn it_is_measured_saved_and_cleared_in_place() {
    for (layout, rate) in &SHAPES[..5] {
        let builder = BloomFilter::builder().layout(*layout).rate(*rate).capacity(300_000);
        let (mut plain, keys) = (builder.build().unwrap(), random_keys(3, 200_000));
        let shared = AtomicBloomFilter::from(plain.clone());
        plain.insert_batch(&keys);
        shared.insert_batch(&keys);
        assert!(shared.to_bytes() == plain.to_bytes() && shared.digest() == plain.digest());
        assert!((shared.estimated_keys() / plain.estimated_keys() - 1.0).abs() < 1e-9);
        assert!((shared.current_rate() / plain.current_rate() - 1.0).abs() < 1e-9);
        assert!(!shared.is_empty());
        shared.clear();
        assert!(shared.is_empty() && !shared.contains(&keys[0]));
    }
}
