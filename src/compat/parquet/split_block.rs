//! Parquet's layout: one bit in each of the eight little-endian 32-bit words of a 256-bit block.
#![allow(unsafe_code)]

use crate::simd::pipeline::Scheme;
use crate::simd::{Cpu, GROUP, Isa, Lanes, load};

pub(super) const BLOCK_BYTES: usize = 32;

const SALTS: [u32; 8] = [
    0x47b6_137b,
    0x4497_4d91,
    0x8824_ad5b,
    0xa2b7_289d,
    0x7054_95c7,
    0x2df1_424b,
    0x9efc_4947,
    0x5c6b_fb31,
];

/// The `WIDTH` of values that are already hashes.
pub(super) const HASHED: u64 = 0;

/// XXH64, with seed 0, of the low `WIDTH` bytes of each lane: 4 or 8.
#[inline(always)]
fn xxh64<const WIDTH: u64, V: Lanes>(value: V) -> V {
    const PRIME_1: u64 = 0x9e37_79b1_85eb_ca87;
    const PRIME_2: u64 = 0xc2b2_ae3d_27d4_eb4f;
    const PRIME_3: u64 = 0x1656_67b1_9e37_79f9;
    const PRIME_4: u64 = 0x85eb_ca77_c2b2_ae63;
    const PRIME_5: u64 = 0x27d4_eb2f_1656_67c5;
    #[inline(always)]
    fn rotate<V: Lanes>(value: V, bits: u32) -> V {
        value.shl(bits).xor(value.shr(64 - bits))
    }

    let start = value.splat(PRIME_5 + WIDTH);
    let state = if WIDTH == 8 {
        let lane = rotate(value.mul(PRIME_2), 31).mul(PRIME_1);
        rotate(start.xor(lane), 27).mul(PRIME_1).add(value.splat(PRIME_4))
    } else {
        let upper = value.mul_low_half((PRIME_1 >> 32) as u32).shl(32);
        let lane = value.mul_low_half(PRIME_1 as u32).add(upper);
        rotate(start.xor(lane), 23).mul(PRIME_2).add(value.splat(PRIME_3))
    };
    let state = state.xor(state.shr(33)).mul(PRIME_2);
    let state = state.xor(state.shr(29)).mul(PRIME_3);
    state.xor(state.shr(32))
}

/// A filter's size, for values of `WIDTH` bytes that are still to be hashed.
#[derive(Clone, Copy)]
pub(super) struct SplitBlock<const WIDTH: u64> {
    blocks: u32,
}

/// Makes `$call` in the module for this CPU. Each needs blocks that are valid to read, and for `set`
/// to write. They need not be aligned.
macro_rules! on_cpu {
    ($has_avx2:expr, $($call:tt)+) => {
        match $has_avx2 {
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            true => avx2::$($call)+,
            _ => portable::$($call)+,
        }
    };
}

impl<const WIDTH: u64> SplitBlock<WIDTH> {
    pub fn new(blocks: u32) -> Self {
        Self { blocks }
    }

    /// The byte offset of a value's block, and its hash, whose low half chooses the bits.
    #[inline(always)]
    fn locate<V: Lanes>(self, value: V) -> (V, V) {
        let hash = if WIDTH == HASHED { value } else { xxh64::<WIDTH, V>(value) };
        (hash.shr(32).mul_low_half(self.blocks).shr(32).shl(BLOCK_BYTES.ilog2()), hash)
    }

    #[inline(always)]
    pub fn contains(self, cpu: Cpu, filter: &[u8], value: u64) -> bool {
        let (offset, hash) = self.locate(value);
        let block = filter[offset as usize..][..BLOCK_BYTES].as_ptr();
        // SAFETY: `on_cpu` chooses for this CPU, and `block` is a slice of a block's length.
        unsafe { on_cpu!(cpu.has_avx2(), test(block, hash as u32)) }
    }

    #[inline(always)]
    pub fn insert_one(self, cpu: Cpu, filter: &mut [u8], value: u64) -> bool {
        let (offset, hash) = self.locate(value);
        let block = filter[offset as usize..][..BLOCK_BYTES].as_mut_ptr();
        // SAFETY: as in `contains`.
        unsafe { on_cpu!(cpu.has_avx2(), set(block, hash as u32)) }
    }
}

/// Where a group's bits lie.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Spots {
    offsets: [u64; GROUP],
    hashes: [u64; GROUP],
}

// SAFETY: a 32-bit number times `blocks`, over 2^32, is below `blocks`. With no blocks the offset
// is 0, which `bytes` still covers.
unsafe impl<const WIDTH: u64> Scheme for SplitBlock<WIDTH> {
    type Spots = Spots;
    const SPAN_BYTES: usize = BLOCK_BYTES;

    #[inline(always)]
    fn bytes(self) -> usize {
        (self.blocks.max(1) as usize).saturating_mul(BLOCK_BYTES)
    }

    #[inline(always)]
    fn place<I: Isa>(self, isa: I, values: [u64; GROUP]) -> Spots {
        let (offsets, hashes) = self.locate(isa.lanes(values));
        Spots { offsets: offsets.into(), hashes: hashes.into() }
    }

    #[inline(always)]
    fn offset<I: Isa>(self, _: I, spots: &Spots, key: usize) -> usize {
        load(&spots.offsets[key]) as usize
    }

    #[inline(always)]
    unsafe fn set<I: Isa>(_: I, block: *mut u8, spots: &Spots, key: usize) -> bool {
        // SAFETY: holding an `I` proves its instructions, and the caller vouches for the block.
        unsafe { on_cpu!(I::HAS_AVX2, set(block, spots.hashes[key] as u32)) }
    }

    #[inline(always)]
    unsafe fn test<I: Isa>(_: I, block: impl Fn(usize) -> *const u8, spots: &Spots) -> u8 {
        // SAFETY: holding an `I` proves its instructions, and the caller vouches for each block.
        unsafe { on_cpu!(I::HAS_AVX2, test_group(block, spots)) }
    }
}

mod portable {
    use super::{GROUP, SALTS, Spots};

    /// The bits of a key that a block lacks, in the byte order of the stored words.
    #[inline(always)]
    fn missing(block: [u32; 8], hash: u32) -> [u32; 8] {
        core::array::from_fn(|word| {
            (1u32 << (hash.wrapping_mul(SALTS[word]) >> 27)).to_le() & !block[word]
        })
    }

    #[inline(always)]
    pub unsafe fn test(block: *const u8, hash: u32) -> bool {
        // SAFETY: the caller vouches for the block.
        missing(unsafe { block.cast::<[u32; 8]>().read_unaligned() }, hash) == [0; 8]
    }

    #[inline(always)]
    pub unsafe fn set(block: *mut u8, hash: u32) -> bool {
        let block = block.cast::<[u32; 8]>();
        // SAFETY: the caller vouches for the block.
        unsafe {
            let old = block.read_unaligned();
            let missing = missing(old, hash);
            block.write_unaligned(core::array::from_fn(|word| old[word] | missing[word]));
            missing != [0; 8]
        }
    }

    #[inline(always)]
    pub unsafe fn test_group(block: impl Fn(usize) -> *const u8, spots: &Spots) -> u8 {
        let mut found = 0;
        for key in 0..GROUP {
            // SAFETY: the caller vouches for each block.
            let hit = unsafe { test(block(key), spots.hashes[key] as u32) };
            found |= u8::from(hit) << key;
        }
        found
    }
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx2 {
    use super::{GROUP, SALTS, Spots};
    use crate::simd::avx2::all_negative;
    use core::arch::x86_64::*;

    /// The top five bits of each lane say which bit of that word is the key's.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn salted(hash: u32) -> __m256i {
        _mm256_mullo_epi32(_mm256_set1_epi32(hash as i32), bytemuck::cast(SALTS))
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn mask(hash: u32) -> __m256i {
        _mm256_sllv_epi32(_mm256_set1_epi32(1), _mm256_srli_epi32::<27>(salted(hash)))
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub unsafe fn test(block: *const u8, hash: u32) -> bool {
        // SAFETY: the caller vouches for the block.
        _mm256_testc_si256(unsafe { _mm256_loadu_si256(block.cast()) }, mask(hash)) != 0
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub unsafe fn set(block: *mut u8, hash: u32) -> bool {
        // SAFETY: the caller vouches for the block.
        unsafe {
            let (old, mask) = (_mm256_loadu_si256(block.cast()), mask(hash));
            _mm256_storeu_si256(block.cast(), _mm256_or_si256(old, mask));
            _mm256_testc_si256(old, mask) == 0
        }
    }

    #[inline(always)]
    pub unsafe fn test_group(block: impl Fn(usize) -> *const u8, spots: &Spots) -> u8 {
        // SAFETY: the caller vouches for AVX2, and for each block.
        unsafe {
            let mut signs = [_mm256_setzero_si256(); GROUP];
            for (key, signs) in signs.iter_mut().enumerate() {
                let block = _mm256_loadu_si256(block(key).cast());
                let inverse =
                    _mm256_xor_si256(salted(spots.hashes[key] as u32), _mm256_set1_epi32(-1));
                *signs = _mm256_sllv_epi32(block, _mm256_srli_epi32::<27>(inverse));
            }
            all_negative(signs)
        }
    }
}
