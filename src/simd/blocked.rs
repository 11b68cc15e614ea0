//! The blocked layout: all `K` bits of a key in one 512-bit block.
//!
//! A span is `2 * W` little-endian 32-bit words: a whole block (`W` = 8), or half of one when `K`
//! is 4 (`W` = 4). Byte `i` of a pattern names one bit. Its top bit chooses between word `i` and
//! word `i + W`, and its low five bits count down from that word's highest bit. So one byte blend
//! and one shift test eight bits in a 256-bit register. `K` = 16 uses two patterns.

use super::mixer::{self, Lanes};
use super::pipeline::Scheme;
use super::portable::Portable;
use super::{BLOCK_BYTES, Cpu, GROUP, Isa};

/// The bits of each pattern byte that are used. Vector shifts need the others clear.
const PATTERN_BITS: u64 = 0x9f9f_9f9f_9f9f_9f9f;

pub(crate) const fn span_bytes(k: usize) -> usize {
    if k == 4 { BLOCK_BYTES / 2 } else { BLOCK_BYTES }
}

pub(crate) const fn pattern_count(k: usize) -> usize {
    k.div_ceil(8)
}

/// Where a group's bits lie.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Spots {
    pub offsets: [u64; GROUP],
    pub patterns: [[u64; GROUP]; 2],
}

#[derive(Clone, Copy)]
pub(crate) struct Blocked<const K: usize> {
    pub(super) salt: u64,
    pub(super) blocks: u32,
}

/// Runs `$body` with `$scheme` bound to the [`Blocked`] scheme for a `k` known only at run time.
macro_rules! with_scheme {
    ($k:expr, $salt:expr, $blocks:expr, |$scheme:ident| $body:expr) => {
        match $k {
            8 => {
                let $scheme = $crate::simd::blocked::Blocked::<8>::new($salt, $blocks);
                $body
            }
            4 => {
                let $scheme = $crate::simd::blocked::Blocked::<4>::new($salt, $blocks);
                $body
            }
            _ => {
                let $scheme = $crate::simd::blocked::Blocked::<16>::new($salt, $blocks);
                $body
            }
        }
    };
}
pub(crate) use with_scheme;

impl<const K: usize> Blocked<K> {
    #[inline(always)]
    pub fn new(salt: u64, blocks: u32) -> Self {
        Self { salt, blocks }
    }

    /// The byte offset of a hash's span, and its patterns.
    #[inline(always)]
    pub fn locate<V: Lanes>(self, hash: V) -> (V, [V; 2]) {
        let mixed = mixer::mix(hash, self.salt);
        let first = mixer::next(mixed);
        let mut offset = mixed.scale(self.blocks).shl(6);
        if K == 4 {
            offset = offset.add(first.shr(58).and(hash.splat(32)));
        }
        let used = hash.splat(PATTERN_BITS);
        // Unfolded, its low bytes would follow from a few bytes of the first.
        let second =
            if K == 16 { mixer::fold(mixer::next(first)).and(used) } else { hash.splat(0) };
        (offset, [first.and(used), second])
    }

    /// Calls `each` with the index of the 32-bit word, counted from the span's start, and the mask
    /// of every bit in `patterns`.
    #[inline(always)]
    pub fn for_each_bit(self, patterns: [u64; 2], mut each: impl FnMut(usize, u32)) {
        let words = span_bytes(K) / 8;
        for pattern in &patterns[..pattern_count(K)] {
            for word in 0..words {
                let byte = (pattern >> (8 * word)) as u8;
                each(word + usize::from(byte >> 7) * words, 0x8000_0000 >> (byte & 31));
            }
        }
    }

    #[inline(always)]
    pub fn contains(self, cpu: Cpu, filter: &[u8], hash: u64) -> bool {
        let (offset, [first, second]) = self.locate(hash);
        // This check is the same for every key, so it leaves the caller's loop.
        let span = filter[..self.bytes()].as_ptr().wrapping_add(offset as usize);
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        if cpu.backend() != super::Backend::Portable {
            // SAFETY: every other back end has AVX2, and every span lies within `bytes`.
            return unsafe { super::avx2_inline::test::<K>(span, [first, second]) };
        }
        let _ = cpu;
        // SAFETY: every span lies within `bytes`.
        unsafe { Portable.test_one::<K>(span, first, second) }
    }

    #[inline(always)]
    pub fn insert(self, cpu: Cpu, filter: &mut [u8], hash: u64) -> bool {
        let (offset, [first, second]) = self.locate(hash);
        let span = filter[offset as usize..offset as usize + span_bytes(K)].as_mut_ptr();
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        if cpu.backend() != super::Backend::Portable {
            // SAFETY: every other back end has AVX2, and `span` is a slice of a span's length.
            return unsafe { super::avx2_inline::set::<K>(span, [first, second]) };
        }
        let _ = cpu;
        // SAFETY: `span` is a slice of a span's length.
        unsafe { Portable.set_one::<K>(span, first, second) }
    }
}

// SAFETY: `scale` is below `blocks`, and half a block is added only to half-block spans. With no
// blocks the offset is 0, which `bytes` still covers.
unsafe impl<const K: usize> Scheme for Blocked<K> {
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
    unsafe fn set<I: Isa>(isa: I, span: *mut u8, spots: &Spots, key: usize) -> bool {
        // SAFETY: the caller's promise is the same as ours.
        unsafe { isa.set::<K>(span, [&spots.patterns[0][key], &spots.patterns[1][key]]) }
    }

    #[inline(always)]
    unsafe fn test<I: Isa>(isa: I, base: *const u8, spots: &Spots) -> u8 {
        // SAFETY: every span lies within `bytes`, for which the caller vouches.
        unsafe { isa.test_group::<K>(base, spots) }
    }
}
