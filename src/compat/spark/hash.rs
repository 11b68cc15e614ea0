//! Spark's variant of MurmurHash3, and the xxhash64 that join filters put before it.

use super::{Shape, Version};
use crate::compat::foreign::{KeyType, key_types};
use crate::compat::keys::{Hashes, TypedKey, Untyped};
use crate::compat::murmur32::{finish, round, scramble};
use crate::compat::stride::{Sequence, Stride};
use crate::simd::Cpu;
use core::marker::PhantomData;
use twox_hash::XxHash64;

#[derive(Clone, Copy)]
pub struct Murmur32<const JOIN: bool> {
    seed: u32,
}

impl<const JOIN: bool> Murmur32<JOIN> {
    /// Unlike the standard hash, this gives each last byte a round of its own, sign-extended.
    #[inline(always)]
    fn hash(self, bytes: &[u8]) -> [u32; 2] {
        let (words, rest) = bytes.as_chunks();
        let hash = |seed| {
            let words = words.iter().map(|&word| u32::from_le_bytes(word));
            let rest = rest.iter().map(|&byte| byte as i8 as u32);
            finish(words.chain(rest).map(scramble).fold(seed, round), bytes.len())
        };
        let first = hash(self.seed);
        [first, hash(first)]
    }

    /// [`hash`](Self::hash) of a long's eight little-endian bytes.
    #[inline(always)]
    fn hash_long(self, long: i64) -> [u32; 2] {
        let halves = [scramble(long as u32), scramble((long >> 32) as u32)];
        let first = hash_scrambled(self.seed, halves);
        [first, hash_scrambled(first, halves)]
    }

    /// [`hash_long`](Self::hash_long) in columns. Loops that see only 32-bit numbers get twice the
    /// lanes, and short ones overlap better.
    #[inline(always)]
    fn hash_longs<K>(self, keys: &[K], long: impl Fn(&K) -> i64, hashes: &mut [[u32; 2]]) {
        const RUN: usize = 128;
        let [mut lows, mut highs, mut firsts] = [[0; RUN]; 3];
        for (keys, hashes) in keys.chunks(RUN).zip(hashes.chunks_mut(RUN)) {
            for ((key, low), high) in keys.iter().zip(&mut lows).zip(&mut highs) {
                let long = long(key);
                (*low, *high) = (long as u32, (long >> 32) as u32);
            }
            let len = keys.len().min(RUN);
            for at in 0..len {
                (lows[at], highs[at]) = (scramble(lows[at]), scramble(highs[at]));
            }
            for at in 0..len {
                firsts[at] = hash_scrambled(self.seed, [lows[at], highs[at]]);
            }
            for at in 0..len {
                lows[at] = hash_scrambled(firsts[at], [lows[at], highs[at]]);
            }
            for ((hash, &first), &second) in hashes.iter_mut().zip(&firsts).zip(&lows) {
                *hash = [first, second];
            }
        }
    }
}

#[inline(always)]
fn hash_scrambled(seed: u32, [low, high]: [u32; 2]) -> u32 {
    finish(round(round(seed, low), high), 8)
}

impl<const JOIN: bool> From<Shape> for Stride<Murmur32<JOIN>> {
    fn from(Shape { version, k, seed, words }: Shape) -> Self {
        Self::new(words, k, version == Version::V2, Murmur32 { seed: seed.cast_unsigned() })
    }
}

impl<const JOIN: bool> Sequence for Murmur32<JOIN> {
    type Hash = [u32; 2];
    const FOLDS: bool = true;

    #[inline(always)]
    fn narrow([first, step]: [u32; 2]) -> [u32; 2] {
        [first.wrapping_add(step), step]
    }

    #[inline(always)]
    fn wide([first, step]: [u32; 2]) -> [u64; 2] {
        let (first, step) = (i64::from(first as i32), i64::from(step as i32));
        [(first * i64::from(i32::MAX) + step) as u64, step as u64]
    }
}

key_types!(Shape => Stride<Murmur32<false>>: i8, i16, i32, i64, str, [u8], Untyped);

macro_rules! longs {
    ($($integer:ty),+) => {$(
        impl Hashes<$integer> for Stride<Murmur32<false>> {
            #[inline(always)]
            fn hash(self, _: Cpu, value: &$integer) -> [u32; 2] {
                self.sequence.hash_long((*value).into())
            }

            #[inline(always)]
            fn hash_all<K>(
                self,
                _: Cpu,
                keys: &[K],
                value: impl Fn(&K) -> &$integer,
                hashes: &mut [[u32; 2]],
            ) {
                self.sequence.hash_longs(keys, |key| (*value(key)).into(), hashes);
            }
        }
    )+};
}
longs!(i8, i16, i32, i64);

impl Hashes<[u8]> for Stride<Murmur32<false>> {
    #[inline]
    fn hash(self, _: Cpu, bytes: &[u8]) -> [u32; 2] {
        self.sequence.hash(bytes)
    }
}

/// The key type of a [`SparkJoinFilter<T>`](super::SparkJoinFilter).
pub struct Join<T: ?Sized>(PhantomData<T>);

impl<T: ?Sized> KeyType<Shape> for Join<T> {
    type Kernel = Stride<Murmur32<true>>;
    type Keys = T;
}

impl<V: SqlValue + ?Sized> Hashes<V> for Stride<Murmur32<true>> {
    #[inline(always)]
    fn hash(self, _: Cpu, value: &V) -> [u32; 2] {
        self.sequence.hash_long(value.xxhash64())
    }

    #[inline(always)]
    fn hash_all<K>(self, _: Cpu, keys: &[K], value: impl Fn(&K) -> &V, hashes: &mut [[u32; 2]]) {
        self.sequence.hash_longs(keys, |key| value(key).xxhash64(), hashes);
    }
}

/// SQL's null, which is a key of every [`SparkJoinFilter`](super::SparkJoinFilter).
#[derive(Clone, Copy, Debug)]
pub struct Null;

impl<T: ?Sized> TypedKey<T> for Null {
    type Value = Self;

    fn value(&self) -> &Self {
        self
    }
}

/// Spark SQL's `xxhash64` of one value. [`SparkJoinFilter`](super::SparkJoinFilter) lists the types.
///
/// ```
/// use bloomline::compat::spark::{Null, xxhash64};
///
/// assert_eq!(xxhash64(&true), xxhash64(&1i32));
/// assert_ne!(xxhash64(&1i32), xxhash64(&1i64));
/// assert_eq!(xxhash64(&Null), 42);
/// ```
#[inline]
pub fn xxhash64<K: TypedKey<Untyped, Value: SqlValue> + ?Sized>(key: &K) -> i64 {
    key.value().xxhash64()
}

const SEED: u64 = 42;

pub trait SqlValue {
    fn xxhash64(&self) -> i64;
}

impl SqlValue for Null {
    fn xxhash64(&self) -> i64 {
        SEED as i64
    }
}

macro_rules! sql_values {
    ($($($type:ty),+ => |$value:ident| $bytes:expr;)+) => {$($(
        impl SqlValue for $type {
            #[inline(always)]
            fn xxhash64(&self) -> i64 {
                let $value = self;
                XxHash64::oneshot(SEED, $bytes) as i64
            }
        }
    )+)+};
}
sql_values! {
    [u8] => |bytes| bytes;
    bool, i8, i16 => |value| &i32::from(*value).to_le_bytes();
    i32, i64 => |value| &value.to_le_bytes();
    // Adding zero turns -0.0 into 0.0.
    f32 => |value| &if value.is_nan() { 0x7fc0_0000 } else { (value + 0.0).to_bits() }.to_le_bytes();
    f64 => |value| &if value.is_nan() { 0x7ff8 << 48 } else { (value + 0.0).to_bits() }.to_le_bytes();
    // The shortest two's complement, as `BigInteger.toByteArray` gives it.
    i128 => |value| &value.to_be_bytes()[((value ^ value >> 127).leading_zeros() as usize - 1) / 8..];
}
