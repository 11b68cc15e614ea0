//! What an outside format supplies: its stored form, and a kernel for each type of value.

use crate::error::Result;
use crate::simd::Cpu;
use alloc::{string::String, vec::Vec};

/// A format's `Shape`: all that it stores but the bits.
pub(super) trait Format: Copy + PartialEq {
    /// What its calls need, worked out once from a checked shape.
    type Kernel: Copy + From<Self>;

    const NAME: &str;
    /// The length of what is stored after the bits.
    const TRAILER_BYTES: usize = 0;

    fn bitset_len(self) -> u64;

    /// The bits that a key sets.
    fn k(self) -> u32;

    /// Names a field that is outside the format's range.
    fn check(self) -> Result<(), String>;

    /// Refuses a shape that differs in more than size.
    fn check_same_bits(self, other: Self) -> Result<()>;

    /// What is stored before the bits, and after them.
    fn frame(self) -> [Vec<u8>; 2];

    /// Takes a header off the front of `input`. The shape is not yet checked.
    fn read_header(input: &mut &[u8]) -> Result<Self, Unreadable>;

    fn with_trailer(self, _trailer: &[u8]) -> Self {
        self
    }

    /// The false-positive rate of these bits, where their share alone does not give it.
    fn rate_of(_cpu: Cpu, _bits: &[u8]) -> Option<f64> {
        None
    }

    /// Merges bits of another size into `ours`, in a format that can. `target` is our rate.
    fn union_of_unequal(
        _cpu: Cpu,
        _ours: &mut [u8],
        _theirs: &[u8],
        _target: f64,
    ) -> Option<Result<()>> {
        None
    }
}

/// Why a header could not be read.
pub(super) enum Unreadable {
    CutShort,
    Invalid(String),
}

/// Takes `N` bytes off the front of a header.
pub(super) fn take<const N: usize>(input: &mut &[u8]) -> Result<[u8; N], Unreadable> {
    let (first, rest) = input.split_first_chunk().ok_or(Unreadable::CutShort)?;
    *input = rest;
    Ok(*first)
}

/// How a format's kernel takes values of type `V` to bits.
#[diagnostic::on_unimplemented(message = "this filter's format has no hash for a `{V}`")]
pub trait Hashes<V: ?Sized>: Copy {
    type Hash: Copy + Default;

    fn hash(self, cpu: Cpu, value: &V) -> Self::Hash;

    /// Fills `hashes`, which is as long as `keys`.
    #[inline(always)]
    fn hash_all<'a, K, B: core::borrow::Borrow<V>>(
        self,
        cpu: Cpu,
        keys: &'a [K],
        value: impl Fn(&'a K) -> B,
        hashes: &mut [Self::Hash],
    ) {
        for (hash, key) in hashes.iter_mut().zip(keys) {
            *hash = self.hash(cpu, value(key).borrow());
        }
    }

    /// 64-bit keys as they are, if the kernel hashes them itself.
    #[inline(always)]
    fn in_place(_words: &[u64]) -> Option<&[Self::Hash]> {
        None
    }

    fn probe_one(self, cpu: Cpu, bits: &[u8], hash: &Self::Hash) -> bool;
    /// Writes the first `bitmap::words(hashes.len())` words of `found`.
    fn probe(self, cpu: Cpu, bits: &[u8], hashes: &[Self::Hash], found: &mut [u64]);
    fn insert_one(self, cpu: Cpu, bits: &mut [u8], hash: &Self::Hash) -> bool;
    /// Marks in `new`, if given, the keys that `insert_one` would call new when taken in order.
    fn insert(self, cpu: Cpu, bits: &mut [u8], hashes: &[Self::Hash], new: Option<&mut [u64]>);
}

/// Writes the part of [`Hashes`] that touches bits, for types of value that share `$loops`.
#[cfg(any(feature = "parquet", feature = "guava", feature = "spark"))]
macro_rules! runs_on {
    ($hash:ty, $loops:expr) => {
        type Hash = $hash;

        #[inline(always)]
        fn probe_one(self, cpu: Cpu, bits: &[u8], hash: &$hash) -> bool {
            $loops(self).probe_one(cpu, bits, *hash)
        }

        #[inline]
        fn probe(self, cpu: Cpu, bits: &[u8], hashes: &[$hash], found: &mut [u64]) {
            $loops(self).probe(cpu, bits, hashes, found);
        }

        #[inline(always)]
        fn insert_one(self, cpu: Cpu, bits: &mut [u8], hash: &$hash) -> bool {
            $loops(self).insert_one(cpu, bits, *hash)
        }

        #[inline]
        fn insert(self, cpu: Cpu, bits: &mut [u8], hashes: &[$hash], new: Option<&mut [u64]>) {
            $loops(self).insert(cpu, bits, hashes, new);
        }
    };
}
#[cfg(any(feature = "parquet", feature = "guava", feature = "spark"))]
pub(super) use runs_on;
