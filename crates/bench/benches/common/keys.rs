//! The types of key, and the best hash that a peer can be given for each.

use bloomline::{Key, KeyHash};
use parquet::bloom_filter::Sbbf;
use std::hash::{BuildHasher, Hash};
use std::str::FromStr;
use std::{fmt, iter};

/// The lengths of text keys, evenly spread: `16`, or `9-30`. At least 6 bytes keep keys distinct.
#[derive(Clone, Copy)]
pub struct Lengths(pub usize, pub usize);

impl FromStr for Lengths {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (least, most) = text.split_once('-').unwrap_or((text, text));
        Ok(Self(least.parse()?, most.parse()?))
    }
}

impl fmt::Display for Lengths {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(least, most) = self;
        if least == most { write!(f, "{least}") } else { write!(f, "{least}-{most}") }
    }
}

pub trait BenchKey: Key + Hash + Sync + Sized + 'static {
    /// A distinct key for each distinct index, laid out in memory in that order.
    fn column(indices: &[u64], lengths: Lengths) -> Vec<Self>;
    fn peer_hash(&self) -> u64;
    fn parquet_insert(&self, filter: &mut Sbbf);
    fn parquet_check(&self, filter: &Sbbf) -> bool;
}

/// SplitMix64's output function.
pub fn scramble(index: u64) -> u64 {
    let value = index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

macro_rules! bench_keys {
    ($($type:ty: |$key:ident| hash: $hash:expr, parquet: $parquet:expr, column: $column:expr;)+) => {$(
        impl BenchKey for $type {
            fn column(indices: &[u64], lengths: Lengths) -> Vec<Self> {
                let column: fn(&[u64], Lengths) -> Vec<Self> = $column;
                column(indices, lengths)
            }
            #[inline(always)]
            fn peer_hash(&self) -> u64 {
                let $key = self;
                $hash
            }
            #[inline]
            fn parquet_insert(&self, filter: &mut Sbbf) {
                let $key = self;
                filter.insert($parquet);
            }
            #[inline]
            fn parquet_check(&self, filter: &Sbbf) -> bool {
                let $key = self;
                filter.check($parquet)
            }
        }
    )+};
}

// For text and bytes, peers get the same wyhash that bloomline uses.
bench_keys! {
    u64: |key| hash: foldhash(key), parquet: key,
        column: |indices, _| indices.iter().map(|&index| scramble(index)).collect();
    u32: |key| hash: foldhash(key), parquet: key,
        column: |indices, _| indices.iter().map(|&index| (index as u32).wrapping_mul(0x2545_f491)).collect();
    [u8; 16]: |key| hash: KeyHash::of(key).to_raw(), parquet: &key[..],
        column: |indices, _| indices.iter().map(|&index| uuid(index)).collect();
    String: |key| hash: KeyHash::of(key).to_raw(), parquet: key.as_bytes(),
        column: |indices, lengths| indices.iter().map(|&index| text(index, lengths)).collect();
    &'static str: |key| hash: KeyHash::of(key).to_raw(), parquet: key.as_bytes(), column: lines;
}

#[inline]
pub fn foldhash(key: impl Hash) -> u64 {
    foldhash::fast::FixedState::default().hash_one(key)
}

fn uuid(index: u64) -> [u8; 16] {
    (u128::from(scramble(!index)) << 64 | u128::from(scramble(index))).to_le_bytes()
}

fn text(index: u64, Lengths(least, most): Lengths) -> String {
    let len = least + scramble(index) as usize % (most - least + 1);
    let digits = (0..6).map(|digit| b'0' + (index >> (6 * digit) & 63) as u8);
    let mut bytes = Vec::with_capacity(len);
    bytes.extend(digits.chain(iter::repeat(b'x')).take(len));
    String::from_utf8(bytes).unwrap()
}

/// Slices of one buffer, as the lines of a file are.
fn lines(indices: &[u64], lengths: Lengths) -> Vec<&'static str> {
    let file: String = indices.iter().map(|&index| text(index, lengths) + "\n").collect();
    file.leak().lines().collect()
}
