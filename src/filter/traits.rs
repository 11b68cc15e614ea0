//! What a core gives [`Filter`](super::Filter). The items are hidden, and users cannot implement them.

use super::Growth;
use super::staged::Stored;
use crate::array::{Array, Blocks};
use crate::error::Result;
use crate::key::{Key, TextRule, hash_by_length};
use crate::memory::Memory;
use crate::simd::Cpu;
use crate::sizing::Layout;
use alloc::vec::Vec;

/// A way of hashing keys.
pub trait Hasher: Copy + Send + Sync {
    type Hash: Copy + Default + Send + Sync;
}

impl Hasher for TextRule {
    type Hash = u64;
}

pub(crate) type HashOf<C> = <<C as Probe>::Hasher as Hasher>::Hash;

/// A key that a filter hashes with `H`. For bloomline's own filters, that is every [`Key`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not a key of this filter")]
pub trait KeyFor<H: Hasher> {
    #[doc(hidden)]
    fn hash_with(&self, hasher: H) -> H::Hash;

    /// Keys that are their own hashes.
    #[doc(hidden)]
    #[inline]
    fn in_place(_keys: &[Self]) -> Option<&[H::Hash]>
    where
        Self: Sized,
    {
        None
    }

    /// Fills `hashes`, which is as long as `keys`.
    #[doc(hidden)]
    fn hash_all(keys: &[Self], hasher: H, cpu: Cpu, hashes: &mut [H::Hash])
    where
        Self: Sized;
}

impl<K: Key + ?Sized> KeyFor<TextRule> for K {
    #[inline(always)]
    fn hash_with(&self, rule: TextRule) -> u64 {
        self.key_hash(rule).to_raw()
    }

    #[inline]
    fn in_place(keys: &[Self]) -> Option<&[u64]>
    where
        Self: Sized,
    {
        K::as_hashes(keys)
    }

    #[inline]
    fn hash_all(keys: &[Self], rule: TextRule, cpu: Cpu, hashes: &mut [u64])
    where
        Self: Sized,
    {
        cpu.vectorize(
            #[inline(always)]
            || match keys.first().and_then(K::bytes_hint) {
                Some(_) => hash_by_length(
                    keys,
                    hashes,
                    |key| key.bytes_hint().unwrap_or_default(),
                    #[inline(always)]
                    |key| key.hash_with(rule),
                ),
                None => {
                    hashes.iter_mut().zip(keys).for_each(|(slot, key)| *slot = key.hash_with(rule))
                }
            },
        );
    }
}

/// The core of a filter that can be probed.
pub trait Probe {
    #[doc(hidden)]
    type Hasher: Hasher;
    #[doc(hidden)]
    fn hasher(&self) -> Self::Hasher;
    #[doc(hidden)]
    fn cpu(&self) -> Cpu;
    #[doc(hidden)]
    fn set_cpu(&mut self, cpu: Cpu);
    #[doc(hidden)]
    fn size_in_bytes(&self) -> usize;
    #[doc(hidden)]
    fn probe_one(&self, hash: HashOf<Self>) -> bool;
    /// Writes the first `bitmap::words(hashes.len())` words of `found`.
    #[doc(hidden)]
    fn probe(&self, hashes: &[HashOf<Self>], found: &mut [u64]);
}

/// The core of a filter that takes keys through `&mut self`.
pub trait Insert: Probe {
    #[doc(hidden)]
    fn insert_one(&mut self, hash: HashOf<Self>) -> bool;
    /// Marks in `new`, if given, the keys that `insert_one` would call new when taken in order.
    #[doc(hidden)]
    fn insert(&mut self, hashes: &[HashOf<Self>], new: Option<&mut [u64]>);
    #[doc(hidden)]
    fn clear(&mut self);
}

/// The core of a filter that has a stored form.
pub trait Store: Probe {
    #[doc(hidden)]
    fn stored_len(&self) -> usize;
    /// Hands `sink` the stored bytes, in order.
    #[doc(hidden)]
    fn store<E>(&self, sink: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E>;
}

/// The core of a filter in bloomline's own format.
pub trait Native: Probe<Hasher = TextRule> + Sized {
    #[doc(hidden)]
    type Memory: Blocks;
    #[doc(hidden)]
    type Kind: super::kind::Kind;
    #[doc(hidden)]
    fn stages(&self) -> &[Array<Self::Memory>];
    #[doc(hidden)]
    fn growth(&self) -> Option<Growth>;
    #[doc(hidden)]
    fn metadata(&self) -> &[u8];
    #[doc(hidden)]
    fn parts_mut(&mut self) -> PartsMut<'_, Self::Memory>;
    /// `stored` has passed the kind's check.
    #[doc(hidden)]
    fn from_stored(stored: Stored<Self::Memory>) -> Self;
    #[doc(hidden)]
    fn into_stored(self) -> Stored<Self::Memory>;
    #[doc(hidden)]
    fn layout(&self) -> Layout {
        self.stages()[0].plan.layout
    }
}

/// The core of a native filter that owns its blocks: what a builder or a collector makes.
pub trait Owned: Native<Memory = Memory> + Insert + Send {}

impl<C: Native<Memory = Memory> + Insert + Send> Owned for C {}

pub struct PartsMut<'a, M> {
    pub(crate) stages: StagesMut<'a, M>,
    pub(crate) metadata: &'a mut Vec<u8>,
}

pub(crate) enum StagesMut<'a, M> {
    Fixed(&'a mut Array<M>),
    Growing(&'a mut Vec<Array<M>>, &'a mut Growth),
}
