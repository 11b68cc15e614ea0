//! bloomline and its Rust peers, behind one interface.

use super::keys::BenchKey;
use super::workload::{Workload, in_batches};
use bloomline::{Backend, BloomFilter, ClassicFilter, Layout};
use parquet::bloom_filter::Sbbf;
use std::fmt;
use std::hint::black_box;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    /// A key at a time. An insert's answer is dropped.
    Single,
    /// An insert a key at a time, whose answer is read.
    Answered,
    Inserter,
    /// The whole pass in one call.
    Batch,
    /// Calls of this many keys.
    Batches(usize),
    Parallel,
    /// Two threads, each with a filter of its own and half of the keys: the most that two cores give.
    Independent,
}

impl Call {
    pub fn probes(self) -> bool {
        !matches!(self, Self::Answered | Self::Inserter | Self::Independent)
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Batches(len) => write!(f, "batch{len}"),
            call => f.write_str(&format!("{call:?}").to_lowercase()),
        }
    }
}

impl FromStr for Call {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        use Call::*;
        let batches = text.strip_prefix("batch").and_then(|len| len.parse().ok()).map(Batches);
        let mut named = [Single, Answered, Inserter, Batch, Parallel, Independent].into_iter();
        batches.or_else(|| named.find(|call| call.to_string() == text)).ok_or(())
    }
}

pub trait Contender<K> {
    fn bytes(&self) -> usize;
    fn pad(&mut self, keys: &[u64]);
    fn insert(&mut self, keys: &[K], call: Call);
    /// Returns the number of hits.
    fn probe(&mut self, keys: &[K], call: Call) -> usize;
}

pub const PEERS: [&str; 4] = ["fastbloom", "fastbloom-siphash", "sbbf-rs", "parquet"];

/// "blocked" runs on the best back end, and "blocked-NAME" on each of the others.
pub fn names() -> Vec<String> {
    let forced = Backend::supported().rev().skip(1).map(|backend| format!("blocked-{backend}"));
    let others = ["compact", "classic"].into_iter().chain(PEERS).map(String::from);
    ["blocked".into()].into_iter().chain(forced).chain(others).collect()
}

/// Those of `wanted` that the contender has. The peers have only single calls.
pub fn calls_of(name: &str, wanted: &[Call]) -> Vec<Call> {
    if PEERS.contains(&name) { vec![Call::Single] } else { wanted.to_vec() }
}

/// The contender of this name, filled to its capacity.
pub fn build<K: BenchKey>(name: &str, workload: &Workload<K>) -> Box<dyn Contender<K>> {
    let mut contender = empty(name, workload.case.capacity(), workload.case.rate);
    contender.insert(&workload.inserts, Call::Batch);
    in_batches(workload.padding.clone(), |keys| contender.pad(keys));
    contender
}

pub fn empty<K: BenchKey>(name: &str, capacity: usize, rate: f64) -> Box<dyn Contender<K>> {
    let fastbloom = || fastbloom::BloomFilter::with_false_pos(rate);
    let split_bytes = split_block_bytes(capacity, rate);
    match name {
        "classic" => Box::new(Ours::new(ClassicFilter::new(capacity, rate).unwrap())),
        "fastbloom" => {
            Box::new(fastbloom().hasher(Default::default()).expected_items(capacity) as Fastbloom)
        }
        "fastbloom-siphash" => Box::new(fastbloom().expected_items(capacity)),
        "sbbf-rs" => Box::new(sbbf_rs_safe::Filter::new(1, split_bytes * 8)),
        "parquet" => Box::new(Parquet(Sbbf::new(&vec![0; split_bytes]), split_bytes)),
        _ => {
            let layout = if name == "compact" { Layout::Compact } else { Layout::Blocked };
            let builder = BloomFilter::builder().capacity(capacity).rate(rate).layout(layout);
            let mut filter = builder.build().unwrap();
            let forced = Backend::supported().find(|backend| name == format!("blocked-{backend}"));
            filter.set_backend(forced.unwrap_or(Backend::best())).unwrap();
            Box::new(Ours::new(filter))
        }
    }
}

/// The size that gives a split-block filter this rate. Its own sizing ignores uneven loads.
pub fn split_block_bytes(capacity: usize, rate: f64) -> usize {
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

struct Ours<F> {
    filter: F,
    twin: Option<F>,
    found: Vec<u64>,
}

impl<F> Ours<F> {
    fn new(filter: F) -> Self {
        Self { filter, twin: None, found: Vec::new() }
    }
}

/// Compiles a loop on its own, as it would be in a caller's function.
#[inline(never)]
fn apart<R>(work: impl FnOnce() -> R) -> R {
    work()
}

macro_rules! ours {
    ($($filter:ty),+) => {$(
        impl<K: BenchKey> Contender<K> for Ours<$filter> {
            fn bytes(&self) -> usize {
                self.filter.size_in_bytes()
            }

            fn pad(&mut self, keys: &[u64]) {
                self.filter.insert_batch(keys);
            }

            fn insert(&mut self, keys: &[K], call: Call) {
                let Self { filter, twin, .. } = self;
                match call {
                    Call::Single => insert_each(filter, keys, |filter, key| _ = filter.insert(key)),
                    Call::Inserter => apart(|| {
                        let mut inserter = filter.inserter();
                        keys.iter().for_each(|key| inserter.push(key));
                    }),
                    Call::Answered => _ = black_box(apart(|| keys.iter().filter(|key| filter.insert(*key)).count())),
                    Call::Batch => filter.insert_batch(keys),
                    Call::Batches(len) => apart(|| keys.chunks(len).for_each(|keys| filter.insert_batch(keys))),
                    Call::Parallel => filter.par_insert_batch(keys),
                    Call::Independent => {
                        let twin = twin.get_or_insert_with(|| filter.clone());
                        let (first, second) = keys.split_at(keys.len() / 2);
                        rayon::join(|| filter.insert_batch(first), || twin.insert_batch(second));
                    }
                }
            }

            fn probe(&mut self, keys: &[K], call: Call) -> usize {
                let Self { filter, found, .. } = self;
                found.resize(found.len().max(keys.len().div_ceil(64)), 0);
                match call {
                    Call::Batch => filter.contains_batch_into(keys, found),
                    Call::Batches(len) => apart(|| keys.chunks(len).map(|keys| filter.contains_batch_into(keys, found)).sum()),
                    Call::Parallel => filter.par_contains_batch_into(keys, found),
                    _ => count_hits(filter, keys, |filter, key| filter.contains(key)),
                }
            }
        }
    )+};
}
ours!(BloomFilter, ClassicFilter);

#[inline(never)]
fn insert_each<F, K>(filter: &mut F, keys: &[K], insert: impl Fn(&mut F, &K)) {
    keys.iter().for_each(|key| insert(filter, key));
}

#[inline(never)]
fn count_hits<F, K>(filter: &F, keys: &[K], contains: impl Fn(&F, &K) -> bool) -> usize {
    keys.iter().filter(|key| contains(filter, key)).count()
}

macro_rules! peers {
    ($($peer:ty: |$filter:ident, $key:ident| bytes: $bytes:expr, insert: $insert:expr, probe: $probe:expr;)+) => {$(
        impl<K: BenchKey> Contender<K> for $peer {
            fn bytes(&self) -> usize {
                let $filter = self;
                $bytes
            }

            fn pad(&mut self, keys: &[u64]) {
                Contender::<u64>::insert(self, keys, Call::Single);
            }

            fn insert(&mut self, keys: &[K], _: Call) {
                insert_each(self, keys, |$filter, $key| _ = $insert);
            }

            fn probe(&mut self, keys: &[K], _: Call) -> usize {
                count_hits(self, keys, |$filter, $key| $probe)
            }
        }
    )+};
}

pub type Fastbloom = fastbloom::BloomFilter<foldhash::fast::FixedState>;

struct Parquet(Sbbf, usize);

peers! {
    Fastbloom: |filter, key| bytes: filter.num_bits() / 8,
        insert: filter.insert_hash(key.peer_hash()), probe: filter.contains_hash(key.peer_hash());
    fastbloom::BloomFilter: |filter, key| bytes: filter.num_bits() / 8,
        insert: filter.insert(key), probe: filter.contains(key);
    sbbf_rs_safe::Filter: |filter, key| bytes: filter.as_bytes().len(),
        insert: filter.insert_hash(key.peer_hash()), probe: filter.contains_hash(key.peer_hash());
    Parquet: |filter, key| bytes: filter.1,
        insert: key.parquet_insert(&mut filter.0), probe: key.parquet_check(&filter.0);
}
