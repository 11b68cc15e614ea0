//! bloomline and its Rust peers, behind one interface.

use super::workload::{BenchKey, in_batches};
use bloomline::generic::{Insert, Native};
use bloomline::{Backend, BloomFilter, ClassicFilter, Filter, Layout};
use parquet::bloom_filter::Sbbf;
use std::hint::black_box;
use std::ops::DerefMut;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Single,
    Batch,
    Parallel,
}

impl Call {
    pub fn name(self) -> &'static str {
        ["single", "batch", "parallel"][self as usize]
    }
}

pub trait Contender<K> {
    fn bytes(&self) -> usize;
    /// A batch call gets `batch` keys at a time.
    fn insert(&mut self, keys: &[K], batch: usize, call: Call);
    /// Returns the number of hits.
    fn probe(&mut self, keys: &[K], batch: usize, call: Call) -> usize;
}

/// A contender that is yet to be built.
pub struct Entry<K> {
    pub name: String,
    pub calls: &'static [Call],
    empty: Box<dyn Fn(u64, f64) -> Box<dyn Contender<K>>>,
}

impl<K: BenchKey> Entry<K> {
    fn new<C: Contender<K> + 'static>(
        name: &str,
        calls: &'static [Call],
        empty: impl Fn(u64, f64) -> C + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            calls,
            empty: Box::new(move |capacity, rate| Box::new(empty(capacity, rate))),
        }
    }

    /// Filled to its capacity.
    pub fn build(&self, capacity: u64, rate: f64) -> Box<dyn Contender<K>> {
        let mut contender = (self.empty)(capacity, rate);
        in_batches(0..capacity, |keys| contender.insert(keys, keys.len(), Call::Batch));
        contender
    }
}

pub fn measured_rate<K: BenchKey>(
    contender: &mut dyn Contender<K>,
    capacity: u64,
    probes: u64,
) -> f64 {
    let mut hits = 0;
    in_batches(capacity..capacity + probes, |keys| {
        hits += contender.probe(keys, keys.len(), Call::Batch)
    });
    hits as f64 / probes as f64
}

pub const PEERS: [&str; 3] = ["fastbloom", "sbbf-rs", "parquet"];

/// "blocked" runs on the best back end, and "blocked-NAME" on each of the others.
pub fn entries<K: BenchKey>() -> Vec<Entry<K>> {
    const ALL: &[Call] = &[Call::Single, Call::Batch, Call::Parallel];
    let blocked = |layout, backend| {
        move |capacity, rate| {
            let mut filter = BloomFilter::builder()
                .capacity(capacity)
                .rate(rate)
                .layout(layout)
                .build()
                .unwrap();
            filter.set_backend(backend).unwrap();
            Ours(filter, Vec::new())
        }
    };
    let mut entries = vec![Entry::new("blocked", ALL, blocked(Layout::Blocked, Backend::best()))];
    for backend in Backend::supported().rev().skip(1) {
        entries.push(Entry::new(
            &format!("blocked-{backend}"),
            &ALL[..2],
            blocked(Layout::Blocked, backend),
        ));
    }
    entries.extend([
        Entry::new("compact", &ALL[..2], blocked(Layout::Compact, Backend::best())),
        Entry::new("classic", ALL, |capacity, rate| {
            Ours(ClassicFilter::new(capacity as usize, rate).unwrap(), Vec::new())
        }),
        Entry::new("fastbloom", &ALL[..1], |capacity, rate| {
            fastbloom::BloomFilter::with_false_pos(rate)
                .hasher(Default::default())
                .expected_items(capacity as usize) as Fastbloom
        }),
        Entry::new("sbbf-rs", &ALL[..1], |capacity, rate| {
            sbbf_rs_safe::Filter::new(1, split_block_bytes(capacity, rate) * 8)
        }),
        Entry::new("parquet", &ALL[..1], |capacity, rate| {
            Parquet::new(split_block_bytes(capacity, rate))
        }),
    ]);
    entries
}

/// The size that gives a split-block filter this rate. Its own sizing ignores uneven loads.
fn split_block_bytes(capacity: u64, rate: f64) -> usize {
    let rate_at = |mean: f64| {
        let weights = (1..400).scan((-mean).exp(), |weight, load| {
            *weight *= mean / f64::from(load);
            Some(*weight * (1.0 - (31.0f64 / 32.0).powi(load)).powi(8))
        });
        weights.sum::<f64>()
    };
    let keys_per_block =
        (0..).map(|step| 100.0 * 0.998f64.powi(step)).find(|&mean| rate_at(mean) <= rate).unwrap();
    (capacity as f64 / keys_per_block).ceil() as usize * 32
}

struct Ours<C>(Filter<C>, Vec<u64>);

impl<K: BenchKey, C: Native<Memory: DerefMut> + Insert + Send + Sync> Contender<K> for Ours<C> {
    fn bytes(&self) -> usize {
        self.0.size_in_bytes()
    }

    fn insert(&mut self, keys: &[K], batch: usize, call: Call) {
        match call {
            Call::Single => _ = black_box(keys.iter().filter(|key| self.0.insert(*key)).count()),
            Call::Batch => keys.chunks(batch).for_each(|keys| self.0.insert_batch(keys)),
            Call::Parallel => keys.chunks(batch).for_each(|keys| self.0.par_insert_batch(keys)),
        }
    }

    fn probe(&mut self, keys: &[K], batch: usize, call: Call) -> usize {
        let Self(filter, bitmap) = self;
        bitmap.resize(bitmap.len().max(keys.len().div_ceil(64)), 0);
        match call {
            Call::Single => keys.iter().filter(|key| filter.contains(*key)).count(),
            Call::Batch => {
                keys.chunks(batch).map(|keys| filter.contains_batch_into(keys, bitmap)).sum()
            }
            Call::Parallel => {
                keys.chunks(batch).map(|keys| filter.par_contains_batch_into(keys, bitmap)).sum()
            }
        }
    }
}

/// The peers have no batch calls, so every `Call` is a loop.
macro_rules! peer {
    ($peer:ty, |$filter:ident, $key:ident| bytes: $bytes:expr, insert: $insert:expr, probe: $probe:expr) => {
        impl<K: BenchKey> Contender<K> for $peer {
            fn bytes(&self) -> usize {
                let $filter = self;
                $bytes
            }

            fn insert(&mut self, keys: &[K], _: usize, _: Call) {
                let $filter = self;
                keys.iter().for_each(|$key| _ = $insert);
            }

            fn probe(&mut self, keys: &[K], _: usize, _: Call) -> usize {
                let $filter = self;
                keys.iter().filter(|&$key| $probe).count()
            }
        }
    };
}

type Fastbloom = fastbloom::BloomFilter<foldhash::fast::FixedState>;

struct Parquet(Sbbf, usize);

impl Parquet {
    fn new(bytes: usize) -> Self {
        Self(Sbbf::new(&vec![0; bytes]), bytes)
    }
}

peer!(Fastbloom, |filter, key| bytes: filter.num_bits() / 8, insert: filter.insert_hash(key.peer_hash()), probe: filter.contains_hash(key.peer_hash()));
peer!(sbbf_rs_safe::Filter, |filter, key| bytes: filter.as_bytes().len(), insert: filter.insert_hash(key.peer_hash()), probe: filter.contains_hash(key.peer_hash()));
peer!(Parquet, |filter, key| bytes: filter.1, insert: key.parquet_insert(&mut filter.0), probe: key.parquet_check(&filter.0));

const AHEAD: usize = 128;

/// Reads one byte of a cache line for each key, prefetching ahead: the limit that memory sets.
pub struct BareRead {
    /// Held for its memory, which is on huge pages as a real filter's is.
    filter: BloomFilter,
    offsets: Vec<usize>,
}

impl BareRead {
    pub fn new(bytes: u64, reads: usize) -> Self {
        let mut filter = BloomFilter::builder().max_bytes(bytes).build().unwrap();
        // Untouched pages would all be one page of zeros.
        filter.clear();
        let lines = filter.size_in_bytes() as u128 / 64;
        let offsets = (0..(reads + AHEAD) as u64)
            .map(|index| ((u128::from(u64::nth(index)) * lines) >> 64) as usize * 64)
            .collect();
        Self { filter, offsets }
    }

    pub fn run(&self) -> u64 {
        let (blocks, groups) = (self.filter.blocks(), self.offsets.as_chunks::<8>().0);
        let read = |(now, later): (&[usize; 8], &[usize; 8])| {
            prefetch(later.as_ptr().wrapping_add(2 * AHEAD).cast());
            later.iter().for_each(|&offset| prefetch(blocks.as_ptr().wrapping_add(offset)));
            now.iter().map(|&offset| u64::from(blocks[offset])).sum::<u64>()
        };
        groups.iter().zip(&groups[AHEAD / 8..]).map(read).sum()
    }
}

#[allow(unsafe_code)]
fn prefetch(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_address.cast());
    }
}
