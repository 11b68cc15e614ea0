//! Each filter behind the same calls, sized for 1%.

use atomic_cuckoo_filter::{CuckooFilter, CuckooFilterBuilder};
use bloomline::AnyFilter;
use foldhash::fast::{FixedState, FoldHasher};
use std::hash::{BuildHasher, Hasher};

const RATE: f64 = 0.01;

/// `remove` and `probe` count the keys that they found.
pub trait Contender {
    fn insert(&mut self, keys: &[u64]);
    fn remove(&mut self, keys: &[u64]) -> usize;
    fn probe(&mut self, keys: &[u64]) -> usize;
    fn bytes(&self) -> usize;
}

pub type Named = (&'static str, Box<dyn Contender>);

pub fn ours(capacity: usize) -> Vec<Named> {
    let builder = AnyFilter::builder().capacity(capacity).rate(RATE);
    let (window, counting) = (builder.window(true), builder.counting(true));
    let batches = |filter| Box::new(Batches(filter, Vec::new()));
    vec![
        ("plain", batches(builder.build().unwrap())),
        ("window", batches(window.build().unwrap())),
        ("counting", batches(counting.build().unwrap())),
        ("window-single", Box::new(Singles(window.build().unwrap()))),
        ("counting-single", Box::new(Singles(counting.build().unwrap()))),
    ]
}

pub fn peers(capacity: usize) -> Vec<Named> {
    let quotient = qfilter::Filter::new_with_hasher(capacity as u64, RATE, FixedState::default());
    let cuckoo = |bits, bucket| {
        let builder = CuckooFilterBuilder::<Fold>::default().capacity(capacity);
        Box::new(Cuckoo(builder.fingerprint_size(bits).bucket_size(bucket).build().unwrap(), bits))
    };
    // With 8 bits, buckets of four miss 1%, and buckets of two refuse keys.
    vec![
        ("qfilter", Box::new(quotient.unwrap())),
        ("cuckoo-16x4", cuckoo(16, 4)),
        ("cuckoo-16x2", cuckoo(16, 2)),
    ]
}

/// With room for the answers.
struct Batches(AnyFilter, Vec<u64>);

impl Contender for Batches {
    fn insert(&mut self, keys: &[u64]) {
        self.0.insert_batch(keys);
    }

    fn remove(&mut self, keys: &[u64]) -> usize {
        self.1.resize(keys.len().div_ceil(64), 0);
        self.0.try_remove_batch_into(keys, &mut self.1).unwrap()
    }

    fn probe(&mut self, keys: &[u64]) -> usize {
        self.1.resize(keys.len().div_ceil(64), 0);
        self.0.contains_batch_into(keys, &mut self.1)
    }

    fn bytes(&self) -> usize {
        self.0.size_in_bytes()
    }
}

struct Singles(AnyFilter);

impl Contender for Singles {
    fn insert(&mut self, keys: &[u64]) {
        keys.iter().for_each(|key| _ = self.0.insert(key));
    }

    fn remove(&mut self, keys: &[u64]) -> usize {
        keys.iter().filter(|key| self.0.try_remove(key).unwrap()).count()
    }

    fn probe(&mut self, keys: &[u64]) -> usize {
        keys.iter().filter(|key| self.0.contains(key)).count()
    }

    fn bytes(&self) -> usize {
        self.0.size_in_bytes()
    }
}

impl Contender for qfilter::Filter<Box<[u8]>, FixedState> {
    /// Its plain `insert` skips a false positive, which a later removal would then lose.
    fn insert(&mut self, keys: &[u64]) {
        keys.iter().for_each(|key| self.insert_duplicated(key).unwrap());
    }

    fn remove(&mut self, keys: &[u64]) -> usize {
        keys.iter().filter(|key| Self::remove(self, key)).count()
    }

    fn probe(&mut self, keys: &[u64]) -> usize {
        keys.iter().filter(|key| self.contains(key)).count()
    }

    fn bytes(&self) -> usize {
        self.memory_usage()
    }
}

/// With the bits of its fingerprints.
struct Cuckoo(CuckooFilter<Fold>, usize);

impl Contender for Cuckoo {
    fn insert(&mut self, keys: &[u64]) {
        keys.iter().for_each(|key| self.0.insert(key).unwrap());
    }

    fn remove(&mut self, keys: &[u64]) -> usize {
        keys.iter().filter(|key| self.0.remove(key)).count()
    }

    fn probe(&mut self, keys: &[u64]) -> usize {
        keys.iter().filter(|key| self.0.contains(key)).count()
    }

    fn bytes(&self) -> usize {
        self.0.capacity() * self.1 / 8
    }
}

/// foldhash, for a filter that makes its hasher by `Default`.
struct Fold(FoldHasher<'static>);

impl Default for Fold {
    fn default() -> Self {
        Self(FixedState::default().build_hasher())
    }
}

impl Hasher for Fold {
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    fn write_u64(&mut self, value: u64) {
        self.0.write_u64(value);
    }

    fn write_usize(&mut self, value: usize) {
        self.0.write_usize(value);
    }

    fn finish(&self) -> u64 {
        self.0.finish()
    }
}
