//! The core of every outside filter: a shape, its bits as they are stored, and a kernel.

use super::format::{Format, Hashes};
use super::keys::{Sealed, TypedKey, order_by_length};
use crate::bitmap;
use crate::calls::runs::{for_each_run, with_scratch};
use crate::error::{Error, Result};
use crate::memory::Memory;
use crate::simd::Cpu;
use core::borrow::Borrow;
use core::marker::PhantomData;
use core::ops::Deref;

/// Below this many keys, single calls beat setting up the batch loop.
const MIN_BATCH: usize = 8;

/// The rate that a filter is held to if it was not made for one. It is parquet-java's default.
const DEFAULT_TARGET: f64 = 0.01;

/// A filter with the shape `F`, bits in `M`, and keys of type `T`.
pub(super) struct Foreign<F: Format, M, T: ?Sized> {
    pub shape: F,
    pub bits: M,
    /// The rate that it was made for. No format stores this.
    pub target: f64,
    cpu: Cpu,
    kernel: F::Kernel,
    keys: PhantomData<fn(&T)>,
}

type HashOf<F, V> = <<F as Format>::Kernel as Hashes<V>>::Hash;

impl<F: Format, M: Deref<Target = [u8]>, T: ?Sized> Foreign<F, M, T> {
    /// `shape` has been checked, and `bits` has its size.
    pub fn new(shape: F, bits: M) -> Self {
        let (cpu, kernel) = (Cpu::best(), shape.into());
        Self { shape, bits, target: DEFAULT_TARGET, cpu, kernel, keys: PhantomData }
    }

    /// The same filter over other bits of the same size, and for another type of key.
    pub fn with_bits<N, U: ?Sized>(&self, bits: N) -> Foreign<F, N, U> {
        let Self { shape, target, cpu, kernel, .. } = *self;
        Foreign { shape, bits, target, cpu, kernel, keys: PhantomData }
    }

    pub fn view<U: ?Sized>(&self) -> Foreign<F, &[u8], U> {
        self.with_bits(&*self.bits)
    }

    #[cfg(any(feature = "parquet", feature = "guava", feature = "spark"))]
    pub fn with_key_type<U: ?Sized>(self) -> Foreign<F, M, U> {
        let Self { shape, bits, target, cpu, kernel, .. } = self;
        Foreign { shape, bits, target, cpu, kernel, keys: PhantomData }
    }

    pub fn empty_like(&self) -> Result<Foreign<F, Memory, T>> {
        Ok(self.with_bits(Memory::zeroed(self.shape.bitset_len())?))
    }

    pub fn cpu(&self) -> Cpu {
        self.cpu
    }

    pub fn set_cpu(&mut self, cpu: Cpu) {
        self.cpu = cpu;
    }

    pub fn size_in_bytes(&self) -> usize {
        self.bits.len()
    }

    #[inline(always)]
    fn hash<K>(&self, key: &K) -> HashOf<F, K::Value>
    where
        K: TypedKey<T> + ?Sized,
        F::Kernel: Hashes<K::Value>,
    {
        self.kernel.hash(self.cpu, key.value(Sealed).borrow())
    }

    #[inline(always)]
    pub fn preparer<K>(&self) -> impl Fn(&K) -> Result<HashOf<F, K::Value>, bool>
    where
        K: TypedKey<T> + ?Sized,
        F::Kernel: Hashes<K::Value>,
    {
        |key| Ok(self.hash(key))
    }

    #[inline]
    pub fn probe<K>(&self, hashes: &[HashOf<F, K::Value>], found: &mut [u64])
    where
        K: TypedKey<T>,
        F::Kernel: Hashes<K::Value>,
    {
        self.kernel.probe(self.cpu, &self.bits, hashes, found);
    }

    #[inline(always)]
    pub fn contains<K>(&self, key: &K) -> bool
    where
        K: TypedKey<T> + ?Sized,
        F::Kernel: Hashes<K::Value>,
    {
        self.kernel.probe_one(self.cpu, &self.bits, &self.hash(key))
    }

    /// `found` has just the words that the keys fill.
    pub fn contains_batch<K>(&self, keys: &[K], found: &mut [u64]) -> usize
    where
        K: TypedKey<T>,
        F::Kernel: Hashes<K::Value>,
    {
        if keys.len() < MIN_BATCH {
            bitmap::collect(keys, found, |key| self.contains(key));
        } else {
            hash_runs(self.kernel, self.cpu, keys, |start, hashes| {
                self.probe::<K>(hashes, &mut found[start / 64..]);
            });
        }
        bitmap::count(found)
    }
}

impl<F: Format, T: ?Sized> Foreign<F, Memory, T> {
    pub fn with_shape(shape: F) -> Result<Self> {
        shape.check().map_err(Error::parameter)?;
        Ok(Self::new(shape, Memory::zeroed(shape.bitset_len())?))
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(self.with_bits(self.bits.try_clone()?))
    }

    pub fn clear(&mut self) {
        self.bits.fill(0);
    }

    #[inline(always)]
    pub fn insert<K>(&mut self, key: &K) -> bool
    where
        K: TypedKey<T> + ?Sized,
        F::Kernel: Hashes<K::Value>,
    {
        let hash = self.hash(key);
        self.kernel.insert_one(self.cpu, &mut self.bits, &hash)
    }

    pub fn insert_batch<K>(&mut self, keys: &[K], mut new: Option<&mut [u64]>)
    where
        K: TypedKey<T>,
        F::Kernel: Hashes<K::Value>,
    {
        if keys.len() < MIN_BATCH && new.is_none() {
            return keys.iter().for_each(|key| _ = self.insert(key));
        }
        hash_runs(self.kernel, self.cpu, keys, |start, hashes| {
            let new = new.as_deref_mut().map(|new| &mut new[start / 64..]);
            self.kernel.insert(self.cpu, &mut self.bits, hashes, new);
        });
    }

    pub fn extend<K>(&mut self, mut keys: impl Iterator<Item = K>)
    where
        K: TypedKey<T>,
        F::Kernel: Hashes<K::Value>,
    {
        with_scratch(keys.size_hint().1.unwrap_or(usize::MAX), |scratch| {
            let mut count = scratch.len();
            while count == scratch.len() {
                let slots = scratch.iter_mut().zip(&mut keys);
                count = slots.map(|(slot, key)| *slot = self.hash(&key)).count();
                self.kernel.insert(self.cpu, &mut self.bits, &scratch[..count], None);
            }
        });
    }
}

/// Calls `each` with the index of a run's first key, which is a multiple of 64, and the run's hashes.
#[inline]
fn hash_runs<T: ?Sized, K: TypedKey<T>, H: Hashes<K::Value>>(
    kernel: H,
    cpu: Cpu,
    keys: &[K],
    mut each: impl FnMut(usize, &[H::Hash]),
) {
    if let Some(hashes) = K::as_words(keys).and_then(H::in_place) {
        return each(0, hashes);
    }
    for_each_run(keys, |start, keys, hashes| {
        cpu.vectorize(
            #[inline(always)]
            || match order_by_length(keys) {
                Some(order) => {
                    for index in order[..keys.len()].iter().map(|&index| usize::from(index)) {
                        hashes[index] = kernel.hash(cpu, keys[index].value(Sealed).borrow());
                    }
                }
                None => kernel.hash_all(cpu, keys, |key| key.value(Sealed), hashes),
            },
        );
        each(start, hashes);
    });
}

impl<F: Format, M: Deref<Target = [u8]> + Clone, T: ?Sized> Clone for Foreign<F, M, T> {
    fn clone(&self) -> Self {
        self.with_bits(self.bits.clone())
    }
}

impl<F: Format, M, N, T: ?Sized> PartialEq<Foreign<F, N, T>> for Foreign<F, M, T>
where
    M: Deref<Target = [u8]>,
    N: Deref<Target = [u8]>,
{
    fn eq(&self, other: &Foreign<F, N, T>) -> bool {
        self.shape == other.shape && *self.bits == *other.bits
    }
}
