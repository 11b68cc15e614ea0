//! A case, and the keys that it builds from, inserts and probes.

use super::keys::{BenchKey, Lengths, scramble};
use super::timing::elapsed;
use bloomline::BloomFilter;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use std::hint::black_box;
use std::ops::Range;
use std::str::FromStr;
use std::time::Duration;

pub const SIZES: [(&str, u64); 4] =
    [("20KiB", 20 << 10), ("500KiB", 500 << 10), ("10MiB", 10 << 20), ("250MiB", 250 << 20)];

/// Where the keys lie when a call gets them.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// In the cache: each few thousand were just read, as a parser would leave them.
    Cached,
    /// Wherever the last pass left them, and in the order of their addresses.
    Ordered,
    /// The same, but with their bytes in no order, as after sorting a list of strings.
    Shuffled,
}

impl Place {
    pub fn name(self) -> &'static str {
        ["cached", "ordered", "shuffled"][self as usize]
    }
}

impl FromStr for Place {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let mut all = [Self::Cached, Self::Ordered, Self::Shuffled].into_iter();
        all.find(|place| place.name() == text).ok_or(())
    }
}

#[derive(Clone, Copy)]
pub struct Case {
    /// The size of the blocked filter, which sets every contender's capacity.
    pub bytes: u64,
    pub rate: f64,
    pub hit_percent: u32,
    /// Keys in a pass.
    pub pass: usize,
    pub lengths: Lengths,
    pub place: Place,
}

impl Case {
    pub fn new(bytes: u64, rate: f64) -> Self {
        // Enough keys that they touch more lines than the cache holds, if the filter has them, and
        // that no predictor learns them.
        let pass = (bytes / 16).clamp(1 << 16, 1 << 21) as usize;
        Self { bytes, rate, hit_percent: 50, pass, lengths: Lengths(8, 40), place: Place::Ordered }
    }

    /// The keys that fill a blocked filter of this size to this rate.
    pub fn capacity(self) -> usize {
        let plan = BloomFilter::builder().max_bytes(self.bytes).rate(self.rate).plan();
        plan.expect("a valid size").capacity().max(1)
    }

    /// Times one pass of `call` over `keys`.
    pub fn time<K: BenchKey>(self, keys: &[K], mut call: impl FnMut(&[K])) -> Duration {
        if self.place != Place::Cached {
            return elapsed(|| call(keys));
        }
        let time_chunk = |keys: &[K]| {
            let bytes = keys.iter().filter_map(|key| key.bytes_hint());
            black_box(bytes.map(|bytes| bytes[0] ^ bytes[bytes.len() - 1]).max());
            elapsed(|| call(keys))
        };
        keys.chunks(4096).map(time_chunk).sum()
    }
}

pub struct Workload<K> {
    pub case: Case,
    /// Each member at least once.
    pub inserts: Vec<K>,
    pub probes: Vec<K>,
    pub absent: Vec<K>,
    /// Indices of the integers that take up the rest of the capacity, since they are quick to make.
    pub padding: Range<u64>,
}

impl<K: BenchKey> Workload<K> {
    pub fn new(case: Case) -> Self {
        let (capacity, pass) = (case.capacity() as u64, case.pass as u64);
        let (members, random) = (capacity.min(pass), &mut SmallRng::seed_from_u64(0));
        let mut inserts = Vec::from_iter((0..pass).map(|index| index % members));
        inserts.shuffle(random);
        let mut probe = |(&member, stranger)| {
            if random.random_ratio(case.hit_percent, 100) { member } else { stranger }
        };
        let probes = Vec::from_iter(inserts.iter().zip(capacity..).map(&mut probe));
        let strangers = ((1 << 26) / case.lengths.1).min(1 << 22);
        let absent = Vec::from_iter((capacity..).take(strangers));
        let [inserts, probes, absent] = [inserts, probes, absent].map(|indices| {
            let mut keys = K::column(&indices, case.lengths);
            if case.place == Place::Shuffled {
                keys.shuffle(random);
            }
            keys
        });
        Self { case, inserts, probes, absent, padding: members..capacity }
    }
}

/// Hands over the random integers with these indices, a batch at a time.
pub fn in_batches(indices: Range<u64>, mut each: impl FnMut(&[u64])) {
    for start in indices.clone().step_by(1 << 14) {
        each(&Vec::from_iter((start..indices.end.min(start + (1 << 14))).map(scramble)));
    }
}
