//! What the calls allocate. It has its own binary, since it replaces the allocator.
#![allow(unsafe_code)]

use bloomline::{AnyFilter, BloomFilter, BloomView, ErrorKind, FilterFile, GrowingFilter, Layout};
use std::alloc::{GlobalAlloc, Layout as Request, System};
use std::cell::Cell;

thread_local! {
    static LARGEST: Cell<usize> = const { Cell::new(0) };
    static LIMIT: Cell<usize> = const { Cell::new(usize::MAX) };
}

struct Watching;

// SAFETY: it passes each call to the system's allocator, or reports a failure.
unsafe impl GlobalAlloc for Watching {
    unsafe fn alloc(&self, request: Request) -> *mut u8 {
        LARGEST.set(LARGEST.get().max(request.size()));
        if request.size() > LIMIT.get() {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promise is the same as ours.
        unsafe { System.alloc(request) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, request: Request) {
        // SAFETY: the caller's promise is the same as ours.
        unsafe { System.dealloc(pointer, request) }
    }
}

#[global_allocator]
static ALLOCATOR: Watching = Watching;

fn largest_allocation(work: impl FnOnce()) -> usize {
    LARGEST.set(0);
    work();
    LARGEST.get()
}

#[test]
fn batch_calls_allocate_nothing() {
    let text = Vec::from_iter((0..5000).map(|index| "x".repeat(index % 90) + &index.to_string()));
    let (mut bitmap, mut bools, mut selection) = ([0; 80], [false; 5000], [0; 5000]);
    for layout in [Layout::Blocked, Layout::Compact, Layout::Classic] {
        let mut filter = AnyFilter::builder().layout(layout).capacity(10_000).build().unwrap();
        let largest = largest_allocation(|| {
            filter.insert_batch(&text[..100]);
            filter.insert_batch_into(&text, &mut bitmap);
            filter.extend(0..5000);
            filter.contains_batch_into(&text, &mut bitmap);
            filter.contains_batch_into_bools(&text, &mut bools);
            filter.select_into(&text, &mut selection);
            filter.refine_selection(&text, &mut selection);
            assert!(filter.contains_iter(0..5000).all(|hit| hit));
        });
        assert_eq!(largest, 0);
    }
}

#[test]
fn a_header_that_claims_16_gib_gets_no_more_than_its_input_fills() {
    let mut bytes = BloomFilter::new(10, 0.01).unwrap().to_bytes();
    bytes[28..32].copy_from_slice(&(1u32 << 28).to_le_bytes());
    let checksum = twox_hash::XxHash3_64::oneshot(&bytes[..56]);
    bytes[56..64].copy_from_slice(&checksum.to_le_bytes());
    let file = tempfile::NamedTempFile::new().unwrap();
    for len in [152, 300_000] {
        bytes.resize(len, 0);
        std::fs::write(&file, &bytes).unwrap();
        let known_length = largest_allocation(|| {
            BloomFilter::from_bytes(&bytes).unwrap_err();
            BloomFilter::load(&file).unwrap_err();
        });
        assert!(known_length < 1000);
        assert!(
            largest_allocation(|| _ = BloomFilter::read_from(&bytes[..]).unwrap_err())
                < 2 * len + 66_000
        );
    }
}

#[test]
fn views_and_look_ups_take_no_memory_in_proportion() {
    let (filter, file) =
        (BloomFilter::new(10_000_000, 0.01).unwrap(), tempfile::NamedTempFile::new().unwrap());
    let bytes = filter.to_bytes();
    filter.save(&file).unwrap();
    assert!(
        largest_allocation(|| assert!(!BloomView::from_bytes(&bytes).unwrap().contains(&1))) < 5000
    );
    let open = || assert!(!BloomView::from_bytes_unverified(&bytes).unwrap().contains(&1));
    assert_eq!(largest_allocation(open), 0);
    let shared = bloomline::AtomicBloomFilter::from(filter);
    assert!(largest_allocation(|| shared.save(&file).unwrap()) < 300_000);
    assert_eq!(
        largest_allocation(|| assert!(!FilterFile::open(&file).unwrap().contains(&1).unwrap())),
        65_536
    );
}

#[test]
fn running_out_of_memory_is_an_error_and_loses_no_key() {
    let (mut growing, mut collector) =
        (GrowingFilter::new(100, 0.01).unwrap(), BloomFilter::builder().collector().unwrap());
    let large = BloomFilter::new(100_000, 0.01).unwrap();
    let mut shared = BloomFilter::from_buffer(large.to_bytes()).unwrap();
    LIMIT.set(10_000);
    let refused = BloomFilter::new(1_000_000, 0.01).map(drop);
    let mut careful = growing.clone();
    let taken = (0..20_000).take_while(|key| careful.try_insert(key).is_ok()).count();
    let (stopped, copied) = (careful.try_insert_batch(&[-1, -2, -3]), shared.try_insert(&1));
    let cloned = large.try_clone().map(drop);
    growing.extend(0..20_000);
    let after_overfilling = growing.try_insert_batch(&Vec::from_iter(-100..0));
    let collected = (0..20_000).take_while(|key| collector.insert(key).is_ok()).count();
    LIMIT.set(usize::MAX);

    for result in [refused, stopped, copied.map(drop), cloned, after_overfilling] {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::OutOfMemory);
    }
    assert!(careful.contains_iter(0..taken).all(|hit| hit) && careful.current_rate() < 0.01);
    assert!(growing.is_overfull() && !careful.is_overfull());
    assert!(growing.contains_iter(0..20_000).all(|hit| hit) && growing.current_rate() > 0.01);
    assert_eq!(collected, 1024);
    assert!(collector.finish().unwrap().filter.contains_iter(0..1024).all(|hit| hit));
}

#[cfg(feature = "rayon")]
#[test]
fn a_parallel_insert_needs_no_scratch() {
    let keys = Vec::from_iter(0..600_000u32);
    // The filters are copied, sifted and sorted when there is memory for it.
    for (capacity, threads) in [(100_000, 2), (3_000_000, 2), (3_000_000, 9)] {
        let mut serial = BloomFilter::new(capacity, 0.01).unwrap();
        let mut parallel = serial.clone();
        serial.insert_batch(&keys);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.broadcast(|_| LIMIT.set(10_000));
        pool.install(|| parallel.par_insert_batch(&keys));
        assert!(parallel == serial);
    }
}
