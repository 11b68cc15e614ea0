//! The AVX-512 back end.

use super::avx2::Avx2;
use super::blocked::{Spots, pattern_count, span_bytes};
use super::mixer::Lanes;
use super::{GROUP, Isa, Task};
use core::arch::x86_64::*;

#[derive(Clone, Copy)]
struct Avx512(Avx2);

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi")]
pub(super) fn run<T: Task>(task: T) -> T::Output {
    task.run(Avx512(Avx2::new()))
}

/// Eight lanes. Only [`Avx512`] makes one, so it too proves that the CPU has AVX-512.
#[derive(Clone, Copy)]
struct Wide(__m512i);

macro_rules! wide {
    ($intrinsics:expr) => {
        // SAFETY: a `Wide` proves that the CPU has AVX-512.
        unsafe { Wide($intrinsics) }
    };
}

impl Lanes for Wide {
    #[inline(always)]
    fn splat(self, value: u64) -> Self {
        wide!(_mm512_set1_epi64(value as i64))
    }
    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        wide!(_mm512_xor_si512(self.0, other.0))
    }
    #[inline(always)]
    fn and(self, other: Self) -> Self {
        wide!(_mm512_and_si512(self.0, other.0))
    }
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        wide!(_mm512_add_epi64(self.0, other.0))
    }
    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        wide!(_mm512_sll_epi64(self.0, _mm_cvtsi32_si128(bits as i32)))
    }
    #[inline(always)]
    fn shr(self, bits: u32) -> Self {
        wide!(_mm512_srl_epi64(self.0, _mm_cvtsi32_si128(bits as i32)))
    }
    #[inline(always)]
    fn mul(self, factor: u64) -> Self {
        wide!(_mm512_mullo_epi64(self.0, self.splat(factor).0))
    }
    #[inline(always)]
    fn mul_low_half(self, factor: u32) -> Self {
        wide!(_mm512_mul_epu32(self.0, self.splat(factor.into()).0))
    }
}

impl From<Wide> for [u64; GROUP] {
    #[inline(always)]
    fn from(lanes: Wide) -> Self {
        // SAFETY: both types are 64 plain bytes.
        unsafe { core::mem::transmute(lanes.0) }
    }
}

/// A vector whose byte `$index` is `$value`.
macro_rules! table {
    (|$index:ident| $value:expr) => {
        const {
            let mut bytes = [0u8; 64];
            let mut $index = 0;
            while $index < 64 {
                bytes[$index] = $value as u8;
                $index += 1;
            }
            core::mem::transmute::<[u8; 64], __m512i>(bytes)
        }
    };
}

/// Hides a vector's origin, at no cost. LLVM would turn one byte shuffle into several slower ones.
#[inline]
#[target_feature(enable = "avx512f")]
fn opaque(mut vector: __m512i) -> __m512i {
    // SAFETY: there is no instruction.
    unsafe {
        core::arch::asm!("/* {} */", inout(zmm_reg) vector, options(pure, nomem, nostack, preserves_flags));
    }
    vector
}

/// Selects a lane's eight bytes. Given a constant, LLVM would add a blend to each masked permute.
#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn lane_mask(lane: usize) -> __mmask64 {
    let mut mask = 0xff << (8 * lane);
    // SAFETY: there is no instruction.
    unsafe {
        core::arch::asm!("/* {} */", inout(kreg) mask, options(pure, nomem, nostack, preserves_flags));
    }
    mask
}

impl Isa for Avx512 {
    type Lanes = Wide;

    #[inline(always)]
    fn lanes(self, values: [u64; GROUP]) -> Wide {
        wide!(_mm512_loadu_epi64(values.as_ptr().cast()))
    }

    #[inline(always)]
    unsafe fn set<const K: usize>(self, span: *mut u8, patterns: [&u64; 2]) -> bool {
        // SAFETY: `self` proves AVX-512. The span has 32 bytes when `K` is 4, and 64 otherwise.
        unsafe {
            if K == 4 {
                return self.0.set::<K>(span, patterns);
            }
            // Both words of a pair get their pattern byte. In the one that was not chosen, the
            // count is 128 or more, which shifts the bit out.
            let spread = table!(|i| if i % 4 == 0 { i / 4 % 8 } else { 0x80 });
            let upper_words = table!(|i| if i % 4 == 0 { i / 32 * 128 } else { 0 });
            let mut mask = _mm512_setzero_si512();
            for &&pattern in &patterns[..pattern_count(K)] {
                let counts = _mm512_shuffle_epi8(_mm512_set1_epi64(pattern as i64), opaque(spread));
                let counts = _mm512_xor_si512(counts, upper_words);
                mask = _mm512_or_si512(
                    mask,
                    opaque(_mm512_srlv_epi32(_mm512_set1_epi32(i32::MIN), counts)),
                );
            }
            let old = _mm512_loadu_si512(span.cast());
            _mm512_storeu_si512(span.cast(), _mm512_or_si512(old, mask));
            _mm512_test_epi64_mask(_mm512_andnot_si512(old, mask), mask) != 0
        }
    }

    #[cfg(feature = "rayon")]
    #[inline(always)]
    fn compress(self, values: [u64; GROUP], keep: [u64; GROUP], kept: &mut [u64; GROUP]) -> usize {
        // SAFETY: `self` proves AVX-512.
        let set = unsafe { _mm512_movepi64_mask(self.lanes(keep).0) };
        *kept = wide!(_mm512_maskz_compress_epi64(set, self.lanes(values).0)).into();
        set.count_ones() as usize
    }

    /// One byte permute a key gathers the bytes that hold its bits into its lane. One test then
    /// answers for the whole group.
    #[inline(always)]
    unsafe fn test_group<const K: usize>(self, base: *const u8, spots: &Spots) -> u8 {
        // SAFETY: `self` proves AVX-512. Each span has 32 bytes when `K` is 4, and 64 otherwise.
        unsafe {
            let word_starts = table!(|i| i % 8 * 4);
            // Indexed by a pattern byte's top five bits: the word's half, and the byte within it.
            let byte_in_word = table!(|i| (i >> 4 & 1) * span_bytes(K) / 2 + 3 - (i & 3));
            let bit_in_byte = table!(|i| 0x80 >> (i & 7));
            let used = if K == 4 { 0x0f0f_0f0f_0f0f_0f0f } else { u64::MAX };

            let mut missing = _mm512_setzero_si512();
            for &patterns in &spots.patterns[..pattern_count(K)] {
                let patterns = self.lanes(patterns).0;
                let bytes = _mm512_permutexvar_epi8(_mm512_srli_epi16::<3>(patterns), byte_in_word);
                let indices = _mm512_add_epi8(bytes, word_starts);
                // Two short chains overlap, and need no more mask registers than there are.
                let mut halves = [indices; 2];
                for (key, &offset) in spots.offsets.iter().enumerate() {
                    let span = base.add(offset as usize);
                    let span = match K {
                        4 => _mm512_zextsi256_si512(_mm256_loadu_si256(span.cast())),
                        _ => _mm512_loadu_si512(span.cast()),
                    };
                    let half = &mut halves[key / 4];
                    *half = match key % 4 {
                        0 => _mm512_permutexvar_epi8(indices, span),
                        _ => _mm512_mask_permutexvar_epi8(*half, lane_mask(key), indices, span),
                    };
                }
                let gathered = _mm512_shuffle_i64x2::<0b11_10_01_00>(halves[0], halves[1]);
                let bits = _mm512_maskz_permutexvar_epi8(used, patterns, bit_in_byte);
                missing = _mm512_or_si512(missing, _mm512_andnot_si512(gathered, bits));
            }
            _mm512_testn_epi64_mask(missing, missing)
        }
    }
}
