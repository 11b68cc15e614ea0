//! The AVX2 kernel.

use super::pattern::{Spots, pattern_count};
use crate::simd::GROUP;
use crate::simd::avx2::all_negative;
use core::arch::x86_64::*;

/// Hides a vector's origin, at no cost. LLVM would narrow the next step to bytes and widen again,
/// which doubles the shuffles.
#[inline]
#[target_feature(enable = "avx2")]
fn opaque(mut vector: __m256i) -> __m256i {
    // SAFETY: there is no instruction.
    unsafe {
        core::arch::asm!("/* {} */", inout(ymm_reg) vector, options(pure, nomem, nostack, preserves_flags));
    }
    vector
}

/// The masks for the lower and upper 32 bytes of a span. When `K` is 4, the first is all of it.
#[inline]
#[target_feature(enable = "avx2")]
fn masks<const K: usize>(patterns: [&u64; 2]) -> [__m256i; 2] {
    // A count of 128 or more shifts the bit out, which leaves the word that was not chosen alone.
    let bit = |counts| opaque(_mm256_srlv_epi32(_mm256_set1_epi32(i32::MIN), opaque(counts)));
    let mut masks = [_mm256_setzero_si256(); 2];
    for &pattern in &patterns[..pattern_count(K)] {
        if K == 4 {
            let counts = opaque(_mm256_cvtepu8_epi32(_mm_set1_epi32(*pattern as i32)));
            masks[0] =
                bit(_mm256_xor_si256(counts, _mm256_setr_epi32(0, 0, 0, 0, 128, 128, 128, 128)));
        } else {
            let counts = opaque(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(*pattern as i64)));
            masks[0] = _mm256_or_si256(masks[0], bit(counts));
            masks[1] =
                _mm256_or_si256(masks[1], bit(_mm256_xor_si256(counts, _mm256_set1_epi32(128))));
        }
    }
    masks
}

/// Moves each bit that `pattern` names to the sign of a lane.
#[inline]
#[target_feature(enable = "avx2")]
fn to_signs(lower: __m256i, upper: __m256i, pattern: u64) -> __m256i {
    let bytes = opaque(_mm256_cvtepi8_epi32(_mm_cvtsi64_si128(pattern as i64)));
    let [lower, upper, choice] = bytemuck::cast::<_, [__m256; 3]>([lower, upper, bytes]);
    let words = _mm256_castps_si256(_mm256_blendv_ps(lower, upper, choice));
    _mm256_sllv_epi32(words, _mm256_and_si256(bytes, _mm256_set1_epi32(31)))
}

/// Sets one key's bits, and says whether any was clear.
///
/// # Safety
/// The CPU has AVX2. The span at `span` is valid to read and write.
#[inline(always)]
pub(super) unsafe fn set<const K: usize>(span: *mut u8, patterns: [&u64; 2]) -> bool {
    // SAFETY: the caller vouches for AVX2. The span has 32 bytes when `K` is 4, and 64 otherwise.
    unsafe {
        let mut missing = _mm256_setzero_si256();
        for (half, &mask) in masks::<K>(patterns)[..if K == 4 { 1 } else { 2 }].iter().enumerate() {
            let words = span.cast::<__m256i>().add(half);
            let old = words.read_unaligned();
            words.write_unaligned(_mm256_or_si256(old, mask));
            missing = _mm256_or_si256(missing, _mm256_andnot_si256(old, mask));
        }
        _mm256_testz_si256(missing, missing) == 0
    }
}

/// # Safety
/// The CPU has AVX2. `span` gives each key's span, valid to read.
#[inline(always)]
pub(super) unsafe fn test_group<const K: usize>(
    span: impl Fn(usize) -> *const u8,
    spots: &Spots<K>,
) -> u8 {
    // SAFETY: the caller vouches for AVX2. Each span has 32 bytes when `K` is 4, and 64 otherwise.
    unsafe {
        let mut signs = [_mm256_setzero_si256(); GROUP];
        for (key, signs) in signs.iter_mut().enumerate() {
            let span = span(key).cast::<__m256i>();
            let lower = span.read_unaligned();
            let patterns = spots.patterns_of(key);
            *signs = if K == 4 {
                let missing = _mm256_andnot_si256(lower, masks::<K>(patterns)[0]);
                _mm256_cmpeq_epi32(missing, _mm256_setzero_si256())
            } else {
                let upper = span.add(1).read_unaligned();
                let last = patterns[pattern_count(K) - 1];
                _mm256_and_si256(
                    to_signs(lower, upper, *patterns[0]),
                    to_signs(lower, upper, *last),
                )
            };
        }
        all_negative(signs)
    }
}
