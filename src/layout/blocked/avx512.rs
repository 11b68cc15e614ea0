//! The AVX-512 kernel.

use super::avx2;
use super::pattern::{Spots, pattern_count, span_bytes};
use core::arch::x86_64::*;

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

/// Sets one key's bits, and says whether any was clear.
///
/// # Safety
/// The CPU has AVX-512. The span at `span` is valid to read and write.
#[inline(always)]
pub(super) unsafe fn set<const K: usize>(span: *mut u8, patterns: [&u64; 2]) -> bool {
    // SAFETY: the caller vouches for AVX-512. The span has 32 bytes when `K` is 4, and 64 otherwise.
    unsafe {
        if K == 4 {
            return avx2::set::<K>(span, patterns);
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

/// One byte permute a key gathers the bytes that hold its bits into its lane. One test then
/// answers for the whole group.
///
/// # Safety
/// The CPU has AVX-512. The span at `base` plus each offset is valid to read.
#[inline(always)]
pub(super) unsafe fn test_group<const K: usize>(base: *const u8, spots: &Spots) -> u8 {
    // SAFETY: the caller vouches for AVX-512. Each span has 32 bytes when `K` is 4, and 64 otherwise.
    unsafe {
        let word_starts = table!(|i| i % 8 * 4);
        // Indexed by a pattern byte's top five bits: the word's half, and the byte within it.
        let byte_in_word = table!(|i| (i >> 4 & 1) * span_bytes(K) / 2 + 3 - (i & 3));
        let bit_in_byte = table!(|i| 0x80 >> (i & 7));
        let used = if K == 4 { 0x0f0f_0f0f_0f0f_0f0f } else { u64::MAX };

        let mut missing = _mm512_setzero_si512();
        for &patterns in &spots.patterns[..pattern_count(K)] {
            let patterns = _mm512_loadu_si512(patterns.as_ptr().cast());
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
