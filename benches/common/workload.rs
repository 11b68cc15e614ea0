//! Keys to build from, insert and probe.

use bloomline::{BloomFilter, Key};
use parquet::bloom_filter::Sbbf;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::hash::{BuildHasher, Hash};

/// A key type, with the best hash that each peer can be given for it.
pub trait BenchKey: Key + Hash + Sync + Sized + 'static {
    /// Distinct for distinct `index`, so a large key set need not be held.
    fn nth(index: u64) -> Self;
    fn peer_hash(&self) -> u64;
    fn parquet_insert(&self, filter: &mut Sbbf);
    fn parquet_check(&self, filter: &Sbbf) -> bool;
}

/// SplitMix64's output function.
fn scramble(index: u64) -> u64 {
    let value = index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

macro_rules! integer_keys {
    ($($integer:ty: $nth:expr),+) => {$(
        impl BenchKey for $integer {
            fn nth(index: u64) -> Self {
                $nth(index)
            }
            #[inline]
            fn peer_hash(&self) -> u64 {
                foldhash::fast::FixedState::default().hash_one(self)
            }
            #[inline]
            fn parquet_insert(&self, filter: &mut Sbbf) {
                filter.insert(self);
            }
            #[inline]
            fn parquet_check(&self, filter: &Sbbf) -> bool {
                filter.check(self)
            }
        }
    )+};
}
integer_keys!(u64: scramble, u32: |index| (index as u32).wrapping_mul(0x2545_f491));

/// Text or bytes of one shape. Peers get the same wyhash that bloomline uses.
macro_rules! byte_keys {
    ($($(#[$docs:meta])* $name:ident($inner:ty): $nth:expr),+) => {$(
        $(#[$docs])*
        #[derive(Hash)]
        pub struct $name($inner);

        impl Key for $name {
            #[inline]
            fn key_hash(&self, rule: bloomline::TextRule) -> bloomline::KeyHash {
                self.0.key_hash(rule)
            }
            #[inline]
            fn bytes_hint(&self) -> Option<&[u8]> {
                self.0.bytes_hint()
            }
        }

        impl BenchKey for $name {
            fn nth(index: u64) -> Self {
                Self($nth(index, scramble(index)))
            }
            #[inline]
            fn peer_hash(&self) -> u64 {
                bloomline::KeyHash::of(&self.0).to_raw()
            }
            #[inline]
            fn parquet_insert(&self, filter: &mut Sbbf) {
                filter.insert(&self.0[..]);
            }
            #[inline]
            fn parquet_check(&self, filter: &Sbbf) -> bool {
                filter.check(&self.0[..])
            }
        }
    )+};
}
byte_keys!(
    /// 8 to 40 bytes, evenly spread.
    Text(Vec<u8>): |index: u64, random: u64| padded(b"", index, 8 + random % 33),
    /// 40 to 120 bytes, with a shared prefix.
    Url(Vec<u8>): |index: u64, random: u64| padded(b"https://www.example.com/items/", index, 40 + random % 81),
    Kibibyte(Vec<u8>): |index: u64, _| padded(b"", index, 1024),
    Uuid([u8; 16]): |index: u64, random: u64| (u128::from(scramble(!index)) << 64 | u128::from(random)).to_le_bytes()
);

fn padded(prefix: &[u8], index: u64, len: u64) -> Vec<u8> {
    let mut text = Vec::with_capacity(len as usize);
    text.extend(prefix);
    text.extend((0..8).map(|digit| b'0' + (index >> (6 * digit) & 63) as u8));
    text.resize(len as usize, b'x');
    text
}

pub const SIZES: [(&str, u64); 4] =
    [("20KiB", 20 << 10), ("500KiB", 500 << 10), ("10MiB", 10 << 20), ("250MiB", 250 << 20)];

/// The keys that fill a blocked filter of this size to this rate.
pub fn capacity(bytes: u64, rate: f64) -> u64 {
    BloomFilter::builder().max_bytes(bytes).rate(rate).plan().expect("a valid size").capacity()
}

/// Enough keys in a pass that they touch the whole filter, and that no predictor learns them.
pub fn pass_len(bytes: u64) -> usize {
    (bytes / 16).clamp(1 << 16, 1 << 22) as usize
}

/// Random keys, of which `hit_percent` are among the first `capacity`.
pub fn sample<K: BenchKey>(capacity: u64, len: usize, hit_percent: u32) -> Vec<K> {
    let mut random = SmallRng::seed_from_u64(hit_percent.into());
    let index = |index| {
        if random.random_ratio(hit_percent, 100) {
            random.random_range(0..capacity)
        } else {
            capacity + index
        }
    };
    (0..len as u64).map(index).map(K::nth).collect()
}

/// Hands over the keys with these indices, a batch at a time.
pub fn in_batches<K: BenchKey>(indices: std::ops::Range<u64>, mut each: impl FnMut(&[K])) {
    for start in indices.clone().step_by(1 << 14) {
        each(&(start..indices.end.min(start + (1 << 14))).map(K::nth).collect::<Vec<_>>());
    }
}
