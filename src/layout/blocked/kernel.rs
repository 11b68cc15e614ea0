//! The blocked layout for one `K`, on the instruction set at hand.

use super::pattern::{Spots, locate, span_bytes};
use super::portable;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
use super::{avx2, avx512, inline};
use crate::simd::pipeline::Scheme;
use crate::simd::{BLOCK_BYTES, Cpu, GROUP, Isa, Lanes};

/// Makes `$call` in the module for `$isa`, of which the caller holds a value.
macro_rules! on_isa {
    ($isa:ty, $($call:tt)+) => {{
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        if <$isa>::HAS_AVX512 {
            return avx512::$($call)+;
        } else if <$isa>::HAS_AVX2 {
            return avx2::$($call)+;
        }
        portable::$($call)+
    }};
}

#[derive(Clone, Copy)]
pub(super) struct Kernel<const K: usize> {
    pub salt: u64,
    pub blocks: u32,
}

impl<const K: usize> Kernel<K> {
    #[inline(always)]
    pub fn locate<V: Lanes>(self, hash: V) -> (V, [V; 2]) {
        locate(K, self.salt, self.blocks, hash)
    }

    #[inline(always)]
    pub fn contains(self, cpu: Cpu, filter: &[u8], hash: u64) -> bool {
        let (offset, [first, second]) = self.locate(hash);
        // This check is the same for every key, so it leaves the caller's loop.
        let span = filter[..self.bytes()].as_ptr().wrapping_add(offset as usize);
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        if cpu.has_avx2() {
            // SAFETY: the CPU has AVX2, and every span lies within `bytes`.
            return unsafe { inline::test::<K>(span, [first, second]) };
        }
        let _ = cpu;
        // SAFETY: every span lies within `bytes`.
        unsafe { portable::test_one::<K>(span, first, second) }
    }

    #[inline(always)]
    pub fn insert(self, cpu: Cpu, filter: &mut [u8], hash: u64) -> bool {
        let (offset, [first, second]) = self.locate(hash);
        let span = filter[offset as usize..offset as usize + span_bytes(K)].as_mut_ptr();
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        if cpu.has_avx2() {
            // SAFETY: the CPU has AVX2, and `span` is a slice of a span's length.
            return unsafe { inline::set::<K>(span, [first, second]) };
        }
        let _ = cpu;
        // SAFETY: `span` is a slice of a span's length.
        unsafe { portable::set_one::<K>(span, first, second) }
    }
}

// SAFETY: `scale` is below `blocks`, and half a block is added only to half-block spans. With no
// blocks the offset is 0, which `bytes` still covers.
unsafe impl<const K: usize> Scheme for Kernel<K> {
    type Spots = Spots;
    const SPAN_BYTES: usize = span_bytes(K);

    #[inline(always)]
    fn bytes(self) -> usize {
        (self.blocks.max(1) as usize).saturating_mul(BLOCK_BYTES)
    }

    #[inline(always)]
    fn place<I: Isa>(self, isa: I, hashes: [u64; GROUP]) -> Spots {
        let (offsets, [first, second]) = self.locate(isa.lanes(hashes));
        Spots { offsets: offsets.into(), patterns: [first.into(), second.into()] }
    }

    #[inline(always)]
    fn offsets(spots: &Spots) -> &[u64; GROUP] {
        &spots.offsets
    }

    #[inline(always)]
    unsafe fn set<I: Isa>(_: I, span: *mut u8, spots: &Spots, key: usize) -> bool {
        let patterns = [&spots.patterns[0][key], &spots.patterns[1][key]];
        // SAFETY: the caller vouches for the span.
        unsafe { on_isa!(I, set::<K>(span, patterns)) }
    }

    #[inline(always)]
    unsafe fn test<I: Isa>(_: I, base: *const u8, spots: &Spots) -> u8 {
        // SAFETY: every span lies within `bytes`, for which the caller vouches.
        unsafe { on_isa!(I, test_group::<K>(base, spots)) }
    }
}
