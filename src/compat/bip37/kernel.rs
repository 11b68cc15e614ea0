//! BIP37 hashes a key once for each of its bits. Here eight seeds share each pass over the key.

use crate::bitmap;
use crate::compat::format::Hashes;
use crate::compat::modulus::Modulus;
use crate::compat::murmur32::{finish, round, scramble};
use crate::simd::Cpu;
use crate::simd::scattered::{is_set, set};

/// The most hashes for each key that a node accepts.
pub const MAX_K: u32 = 50;

const LANES: usize = 8;
const SEED_STEP: u32 = 0xfba4_c795;

/// A key's hash under each seed. Only the first k count. Unaligned, its copies can stall.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct AllHashes([[u32; LANES]; (MAX_K as usize).div_ceil(LANES)]);

#[derive(Clone, Copy)]
pub struct Bip37 {
    pub(super) bits: Modulus,
    pub(super) k: usize,
    pub(super) tweak: u32,
}

#[inline(always)]
fn murmur3(key: &[u8], mut states: [u32; LANES]) -> [u32; LANES] {
    let (words, rest) = key.as_chunks();
    for &word in words {
        let word = scramble(u32::from_le_bytes(word));
        states.iter_mut().for_each(|state| *state = round(*state, word));
    }
    let rest = scramble(rest.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)));
    states.iter_mut().for_each(|state| *state = finish(*state ^ rest, key.len()));
    states
}

/// The largest filter fits the nearest caches, so keys go one by one.
impl Hashes<[u8]> for Bip37 {
    type Hash = AllHashes;

    #[inline]
    fn hash(self, cpu: Cpu, key: &[u8]) -> AllHashes {
        let mut all = AllHashes::default();
        cpu.vectorize(
            #[inline(always)]
            || {
                for (first, hashes) in (0..self.k).step_by(LANES).zip(&mut all.0) {
                    let seed = |lane| {
                        ((first + lane) as u32).wrapping_mul(SEED_STEP).wrapping_add(self.tweak)
                    };
                    *hashes = murmur3(key, core::array::from_fn(seed));
                }
            },
        );
        all
    }

    #[inline]
    fn probe_one(self, _: Cpu, bits: &[u8], hashes: &AllHashes) -> bool {
        // The hashes are already paid for, so a branch for each bit would only mispredict.
        let is_set = |&hash: &u32| is_set(bits, self.bits.reduce(hash.into()));
        let mut groups = hashes.0.as_flattened()[..self.k].chunks(LANES);
        groups.all(|hashes| hashes.iter().map(is_set).fold(true, |all, set| all & set))
    }

    fn probe(self, cpu: Cpu, bits: &[u8], keys: &[AllHashes], found: &mut [u64]) {
        bitmap::collect(keys, found, |hashes| self.probe_one(cpu, bits, hashes));
    }

    #[inline]
    fn insert_one(self, _: Cpu, bits: &mut [u8], hashes: &AllHashes) -> bool {
        let hashes = hashes.0.as_flattened()[..self.k].iter();
        hashes.fold(false, |new, &hash| new | set(bits, self.bits.reduce(hash.into())))
    }

    fn insert(self, cpu: Cpu, bits: &mut [u8], keys: &[AllHashes], new: Option<&mut [u64]>) {
        let mut insert = |hashes: &AllHashes| self.insert_one(cpu, bits, hashes);
        match new {
            Some(new) => bitmap::collect(keys, new, insert),
            None => keys.iter().for_each(|hashes| _ = insert(hashes)),
        }
    }
}
