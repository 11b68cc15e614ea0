//! The `par_` calls give the serial ones' bits and answers.
#![cfg(feature = "rayon")]

use crate::{bits, empty, random_keys};
use bloomline::{AnyFilter, Backend, Key, Layout};

fn check<K: Key + Sync>(mut serial: AnyFilter, threads: usize, keys: &[K]) {
    let mut parallel = serial.clone();
    serial.insert_batch(&keys[..keys.len() - 5001]);
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
        parallel.par_insert_batch(&keys[..keys.len() - 5001]);
        assert!(parallel == serial, "{threads} threads, {serial:?}");
        let (mut bitmap, mut bools) = (vec![0; keys.len().div_ceil(64)], vec![false; keys.len()]);
        assert_eq!(
            parallel.par_contains_batch_into(keys, &mut bitmap),
            parallel.par_contains_batch_into_bools(keys, &mut bools)
        );
        assert!(bools == serial.contains_batch(keys) && bools == bits(&bitmap, keys.len()));
    });
}

#[test]
fn sifting_agrees_on_every_back_end() {
    let keys = random_keys(1, 400_003);
    for (backend, rate) in
        Backend::supported().flat_map(|backend| [0.1, 0.01, 1e-5].map(|rate| (backend, rate)))
    {
        let mut filter = empty((Layout::Blocked, rate), 2_000_000);
        filter.set_backend(backend).unwrap();
        check(filter, 3, &keys);
    }
}

#[test]
fn every_strategy_agrees() {
    let keys = random_keys(2, 820_000);
    let narrow = Vec::from_iter(keys.iter().map(|&key| key as u32));
    // The small filter is copied. The large one is sifted by 2 threads, and sorted for 12.
    for (capacity, layout) in [500_000, 3_000_000]
        .into_iter()
        .flat_map(|capacity| crate::LAYOUTS.map(|layout| (capacity, layout)))
    {
        check(empty((layout, 0.01), capacity), 12, &narrow);
        check(empty((layout, 0.01), capacity), 2, &keys);
    }
    check(empty((Layout::Blocked, 0.01), 3_000_000), 2, &narrow);
    check(AnyFilter::builder().growing(true).build().unwrap(), 2, &narrow);
}

#[test]
fn sixty_four_threads_agree_on_skewed_keys() {
    let keys =
        Vec::from_iter((0..4_300_000u32).map(|index| if index % 3 == 0 { index } else { 7 }));
    check(empty((Layout::Blocked, 0.01), 1_000_000), 64, &keys);
}
