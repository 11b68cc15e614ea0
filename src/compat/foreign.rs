//! The core of every outside filter: a shape, its bits as they are stored, and a kernel.

use super::keys::Typed;
use crate::array::Blocks;
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::filter::traits::{HashOf, Insert, Probe};
use crate::memory::Memory;
use crate::simd::Cpu;
use alloc::{string::String, vec::Vec};
use core::fmt;
use core::ops::DerefMut;

/// The `Shape` of an outside format: all that it stores but the bits. Only this crate implements it.
pub trait Format: Copy + PartialEq + fmt::Debug {
    #[doc(hidden)]
    const NAME: &str;
    /// Whether adjacent 32-byte blocks can be ORed into a smaller filter.
    #[doc(hidden)]
    const FOLDS: bool = false;
    /// The length of what is stored after the bits.
    #[doc(hidden)]
    const TRAILER_BYTES: usize = 0;

    /// The bytes that hold the bits.
    fn size_in_bytes(self) -> u64;

    /// Names a field that is outside the format's range.
    #[doc(hidden)]
    fn check(self) -> Result<(), String>;

    /// Refuses a shape that differs in more than size.
    #[doc(hidden)]
    fn check_same_bits(self, other: Self) -> Result<()>;

    /// What is stored before the bits, and after them.
    #[doc(hidden)]
    fn frame(self) -> [Vec<u8>; 2];

    /// Takes a header off the front of `input`. The shape is not yet checked.
    #[doc(hidden)]
    fn read_header(input: &mut &[u8]) -> Result<Self, Unreadable>;

    #[doc(hidden)]
    fn with_trailer(self, _trailer: &[u8]) -> Self {
        self
    }

    /// The bits that a key sets.
    #[doc(hidden)]
    fn k(self) -> u32;

    /// The false-positive rate of these bits, where their share alone does not give it.
    #[doc(hidden)]
    fn rate_of(_cpu: Cpu, _bits: &[u8]) -> Option<f64> {
        None
    }
}

/// Why a header could not be read.
pub enum Unreadable {
    CutShort,
    Invalid(String),
}

/// Takes `N` bytes off the front of a header.
pub(super) fn take<const N: usize>(input: &mut &[u8]) -> Result<[u8; N], Unreadable> {
    let (first, rest) = input.split_first_chunk().ok_or(Unreadable::CutShort)?;
    *input = rest;
    Ok(*first)
}

/// A type of key that the format with the shape `F` has. Only this crate implements it.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a key type of this filter's format")]
pub trait KeyType<F> {
    #[doc(hidden)]
    type Kernel: Kernel + From<F>;
    /// The `T` of the keys' [`TypedKey`](super::TypedKey).
    #[doc(hidden)]
    type Keys: ?Sized;
}

/// Lists the key types that share a kernel.
macro_rules! key_types {
    ($shape:ty => $kernel:ty: $($key_type:ty),+) => {$(
        impl $crate::compat::KeyType<$shape> for $key_type {
            type Kernel = $kernel;
            type Keys = Self;
        }
    )+};
}
pub(super) use key_types;

/// From hashes to bits, as [`Probe`] and [`Insert`] describe. It is made from a checked shape.
pub trait Kernel: Copy + Send + Sync {
    type Hash: Copy + Default + Send + Sync;

    /// 64-bit keys as they are, if the kernel hashes them itself.
    #[inline(always)]
    fn in_place(_words: &[u64]) -> Option<&[Self::Hash]> {
        None
    }

    fn probe_one(self, cpu: Cpu, bits: &[u8], hash: &Self::Hash) -> bool;
    fn probe(self, cpu: Cpu, bits: &[u8], hashes: &[Self::Hash], found: &mut [u64]);
    fn insert_one(self, cpu: Cpu, bits: &mut [u8], hash: &Self::Hash) -> bool;
    fn insert(self, cpu: Cpu, bits: &mut [u8], hashes: &[Self::Hash], new: Option<&mut [u64]>);
}

/// The core of a filter with the shape `F`, bits in `M` and keys of type `T`. Name it only in code
/// that is generic over formats.
pub struct Foreign<F, M, T: KeyType<F> + ?Sized> {
    pub(super) shape: F,
    pub(super) bits: M,
    pub(super) cpu: Cpu,
    kernel: T::Kernel,
}

impl<F: Format, M: Blocks, T: KeyType<F> + ?Sized> Foreign<F, M, T> {
    /// `shape` has been checked, and `bits` has its size.
    pub(super) fn filter(shape: F, bits: M, cpu: Cpu) -> Filter<Self> {
        Filter { core: Self { shape, bits, cpu, kernel: shape.into() } }
    }
}

impl<F: Copy, M: Clone, T: KeyType<F> + ?Sized> Clone for Foreign<F, M, T> {
    fn clone(&self) -> Self {
        Self { bits: self.bits.clone(), ..*self }
    }
}

impl<F: Format, M: Blocks, T: KeyType<F> + ?Sized> Probe for Foreign<F, M, T> {
    type Hasher = Typed<T::Kernel, T::Keys>;

    #[inline(always)]
    fn hasher(&self) -> Self::Hasher {
        Typed::new(self.kernel, self.cpu)
    }

    #[inline]
    fn cpu(&self) -> Cpu {
        self.cpu
    }

    fn set_cpu(&mut self, cpu: Cpu) {
        self.cpu = cpu;
    }

    fn size_in_bytes(&self) -> usize {
        self.bits.len()
    }

    #[inline(always)]
    fn probe_one(&self, hash: HashOf<Self>) -> bool {
        self.kernel.probe_one(self.cpu, &self.bits, &hash)
    }

    #[inline]
    fn probe(&self, hashes: &[HashOf<Self>], found: &mut [u64]) {
        self.kernel.probe(self.cpu, &self.bits, hashes, found);
    }
}

impl<F: Format, M: Blocks + DerefMut, T: KeyType<F> + ?Sized> Insert for Foreign<F, M, T> {
    #[inline(always)]
    fn insert_one(&mut self, hash: HashOf<Self>) -> bool {
        self.kernel.insert_one(self.cpu, &mut self.bits, &hash)
    }

    #[inline]
    fn insert(&mut self, hashes: &[HashOf<Self>], new: Option<&mut [u64]>) {
        self.kernel.insert(self.cpu, &mut self.bits, hashes, new);
    }

    fn clear(&mut self) {
        self.bits.fill(0);
    }
}

impl<F: Format, T: KeyType<F> + ?Sized> Filter<Foreign<F, Memory, T>> {
    /// An empty filter with exactly these parameters.
    ///
    /// # Errors
    /// If a parameter is outside the format's range, or the bits cannot be allocated.
    pub fn with_shape(shape: F) -> Result<Self> {
        shape.check().map_err(Error::parameter)?;
        Ok(Foreign::filter(shape, Memory::zeroed(shape.size_in_bytes())?, Cpu::best()))
    }
}

impl<F: Format, M: Blocks, T: KeyType<F> + ?Sized> Filter<Foreign<F, M, T>> {
    /// The filter's parameters.
    pub fn shape(&self) -> F {
        self.core.shape
    }

    /// The bits alone, in the order that the format stores them.
    pub fn bitset(&self) -> &[u8] {
        &self.core.bits
    }

    /// The same bits, for keys of another type.
    pub fn with_key_type<U: KeyType<F> + ?Sized>(self) -> Filter<Foreign<F, M, U>> {
        Foreign::filter(self.core.shape, self.core.bits, self.core.cpu)
    }

    /// Borrows the bits, to probe them with keys of type `U`.
    pub fn view<U: KeyType<F> + ?Sized>(&self) -> Filter<Foreign<F, &[u8], U>> {
        Foreign::filter(self.core.shape, self.bitset(), self.core.cpu)
    }
}

/// Filters are equal when they would be stored as the same bytes.
impl<F: Format, M: Blocks, N: Blocks, T: KeyType<F> + ?Sized> PartialEq<Filter<Foreign<F, N, T>>>
    for Filter<Foreign<F, M, T>>
{
    fn eq(&self, other: &Filter<Foreign<F, N, T>>) -> bool {
        self.shape() == other.shape() && self.bitset() == other.bitset()
    }
}

impl<F: Format, M: Blocks, T: KeyType<F> + ?Sized> Eq for Filter<Foreign<F, M, T>> {}

impl<F: Format, M: Blocks, T: KeyType<F> + ?Sized> fmt::Debug for Filter<Foreign<F, M, T>> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(F::NAME).field("shape", &self.shape()).finish_non_exhaustive()
    }
}
