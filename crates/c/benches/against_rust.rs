//! Times batches through the shared library, whose path is in `BLOOMLINE_C_LIBRARY`, in turns with
//! the same batches in Rust. It prints rows for scripts/bench/record-c.
#![allow(unsafe_code)]

use bloomline::{BloomFilter, Key, KeyHash};
use libloading::Library;
use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::hint::black_box;
use std::ops::Range;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

const BATCH: usize = 1024;
const ROUNDS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operation {
    Insert,
    Contains,
    Select,
}

type Handle = *mut c_void;

/// A batch's arguments, between the filter and the outputs. Each fits a register.
type Arguments<'a, const N: usize> = &'a dyn Fn(Range<usize>) -> [usize; N];

struct C(Library);

impl C {
    fn function<F: Copy>(&self, name: &str) -> F {
        // SAFETY: each caller gives the function's type, with pointers and sizes as words.
        *unsafe { self.0.get(format!("bloomline_{name}").as_bytes()) }.unwrap()
    }

    fn copy_of(&self, filter: &BloomFilter) -> Handle {
        let (bytes, mut copy) = (filter.to_bytes(), null_mut());
        let open: extern "C" fn(*const u8, usize, &mut Handle) -> c_int =
            self.function("from_bytes");
        assert_eq!(open(bytes.as_ptr(), bytes.len(), &mut copy), 0);
        copy
    }

    /// An insert has no outputs, so its function is given fewer words.
    fn batch_call(&self, name: &str) -> impl Fn(Handle, &[usize]) -> c_int + use<> {
        type W = usize;
        let function: *const c_void = self.function(name);
        macro_rules! call {
            ($filter:ident $(, $word:ident)+) => {
                // SAFETY: the words are the function's arguments, and their arrays are alive.
                unsafe {
                    let function: extern "C" fn(Handle, $($word: W),+) -> c_int = std::mem::transmute(function);
                    function($filter, $($word),+)
                }
            };
        }
        #[allow(clippy::missing_transmute_annotations)]
        move |filter, words| match *words {
            [a, b] => call!(filter, a, b),
            [a, b, c] => call!(filter, a, b, c),
            [a, b, c, d] => call!(filter, a, b, c, d),
            [a, b, c, d, e] => call!(filter, a, b, c, d, e),
            [a, b, c, d, e, f] => call!(filter, a, b, c, d, e, f),
            _ => unreachable!(),
        }
    }
}

fn batches(keys: usize) -> impl Iterator<Item = Range<usize>> {
    (0..keys).step_by(BATCH).map(move |start| start..keys.min(start + BATCH))
}

/// Nanoseconds a key, and the hits of one pass.
fn time(keys: usize, mut batch: impl FnMut(Range<usize>) -> usize) -> (f64, usize) {
    let hits = batches(keys).map(&mut batch).sum();
    let (start, mut passes) = (Instant::now(), 0);
    while start.elapsed() < Duration::from_millis(1) {
        black_box(batches(keys).map(&mut batch).sum::<usize>());
        passes += 1;
    }
    (start.elapsed().as_secs_f64() * 1e9 / (passes * keys) as f64, hits)
}

/// Runs a batch of these rows in Rust, and gives its hits.
type InRust<'a> = &'a dyn Fn(&mut BloomFilter, Operation, Range<usize>, &mut Outputs) -> usize;

struct Outputs {
    bitmap: [u64; BATCH / 64],
    selection: [u32; BATCH],
}

fn in_rust<K: Key>(
    filter: &mut BloomFilter,
    operation: Operation,
    keys: &[K],
    outputs: &mut Outputs,
) -> usize {
    match operation {
        Operation::Insert => {
            filter.insert_batch(keys);
            0
        }
        Operation::Contains => filter.contains_batch_into(keys, &mut outputs.bitmap),
        Operation::Select => filter.select_into(keys, &mut outputs.selection),
    }
}

/// The first half of the keys is in the filter.
fn compare<K: Key, const N: usize>(
    c: &C,
    capacity: usize,
    form: &str,
    keys: &[K],
    arguments: Arguments<N>,
    rust: InRust,
) {
    let (held, absent) = keys.split_at(keys.len() / 2);
    let mut filter = BloomFilter::new(capacity, 0.01).unwrap();
    filter.insert_batch(held);
    filter.extend(held.len()..capacity);
    let rate = filter.contains_iter(absent).filter(|&hit| hit).count() as f64 / absent.len() as f64;
    let mut outputs = Outputs { bitmap: [0; _], selection: [0; _] };

    for operation in [Operation::Insert, Operation::Contains, Operation::Select] {
        let name = format!("{operation:?}_{form}").to_lowercase();
        let (call, free) = (c.batch_call(&name), c.function::<extern "C" fn(Handle)>("free"));
        let (count, words) =
            if operation == Operation::Insert { (held.len(), N) } else { (keys.len(), N + 2) };
        let (mut ours, mut theirs, mut copy) = (f64::MAX, f64::MAX, null_mut());
        for round in 0..ROUNDS {
            // Where a filter lies in memory moves its time, so both move now and then.
            if round % 5 == 0 {
                free(std::mem::replace(&mut copy, c.copy_of(&filter)));
                filter = filter.clone();
            }
            let (time_in_c, hits_in_c) = time(count, |rows| {
                let (mut all, mut hits) = ([0; 6], 0_usize);
                all[..N].copy_from_slice(&arguments(rows));
                all[N] = match operation {
                    Operation::Select => outputs.selection.as_mut_ptr() as usize,
                    _ => outputs.bitmap.as_mut_ptr() as usize,
                };
                all[N + 1] = &raw mut hits as usize;
                assert_eq!(call(copy, &all[..words]), 0);
                hits
            });
            let (time_in_rust, hits_in_rust) =
                time(count, |rows| rust(&mut filter, operation, rows, black_box(&mut outputs)));
            assert_eq!(hits_in_c, hits_in_rust);
            (ours, theirs) = (ours.min(time_in_c), theirs.min(time_in_rust));
        }
        free(copy);
        let facts = format!("{},{rate:.5}", filter.size_in_bytes());
        println!("c,{name},{capacity},{ours:.3},{facts},rust,{theirs:.3},{facts}");
    }
}

fn compare_forms(c: &C, capacity: usize) {
    // In the largest filter, a pass must reach more lines than the cache holds.
    let count = if capacity > 1_000_000 { 1 << 20 } else { 1 << 14 };
    let ids = Vec::from_iter((1..=count).map(|n: u64| n.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    let arguments = |rows: Range<usize>| [ids[rows.start..].as_ptr() as usize, rows.len()];
    compare(c, capacity, "u64_batch", &ids, &arguments, &over(&ids));

    let digests = Vec::from_iter(ids.iter().map(|&id| u128::from(id).pow(2).to_le_bytes()));
    let arguments = |rows: Range<usize>| [digests[rows.start..].as_ptr() as usize, 16, rows.len()];
    compare(c, capacity, "fixed_batch", &digests, &arguments, &over(&digests));

    // Text of 9 to 30 bytes.
    let (mut data, mut offsets) = (String::new(), vec![0]);
    for (number, id) in ids.iter().enumerate() {
        data += &format!("{number:0width$}", width = 9 + (id.rotate_left(17) % 22) as usize);
        offsets.push(data.len() as i32);
    }
    let text = Vec::from_iter(offsets.windows(2).map(|at| &data[at[0] as usize..at[1] as usize]));
    let slices = Vec::from_iter(text.iter().map(|key| [key.as_ptr() as usize, key.len()]));
    let arguments = |rows: Range<usize>| [slices[rows.start..].as_ptr() as usize, rows.len()];
    compare(c, capacity, "text_slices", &text, &arguments, &over(&text));

    let arguments = |rows: Range<usize>| {
        [data.as_ptr() as usize, data.len(), offsets[rows.start..].as_ptr() as usize, rows.len()]
    };
    let hashes = RefCell::new([KeyHash::default(); BATCH]);
    compare(c, capacity, "text_batch", &text, &arguments, &|filter, operation, rows, outputs| {
        let hashes = &mut hashes.borrow_mut()[..rows.len()];
        KeyHash::of_packed(data.as_bytes(), &offsets[rows.start..=rows.end], hashes);
        in_rust(filter, operation, hashes, outputs)
    });
}

fn over<K: Key>(
    keys: &[K],
) -> impl Fn(&mut BloomFilter, Operation, Range<usize>, &mut Outputs) -> usize {
    |filter, operation, rows, outputs| in_rust(filter, operation, &keys[rows], outputs)
}

fn main() {
    let path =
        std::env::var_os("BLOOMLINE_C_LIBRARY").expect("run it through scripts/bench/record-c");
    // SAFETY: loading bloomline's library runs nothing.
    let c = C(unsafe { Library::new(path) }.unwrap());
    for capacity in [16_000, 400_000, 50_000_000] {
        compare_forms(&c, capacity);
    }
}
