//! The AVX-512 kernel.

use super::pattern::{PATTERN_BITS, Spots, pattern_count, span_bytes};
use crate::simd::GROUP;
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

/// Sets one key's bits, and says whether any was clear.
///
/// # Safety
/// The CPU has AVX-512. The block at `span` is valid to read and write.
#[inline(always)]
pub(super) unsafe fn set<const K: usize>(span: *mut u8, patterns: [&u64; 2]) -> bool {
    // SAFETY: the caller vouches for AVX-512, and for the block.
    unsafe {
        // Both words of a pair get their pattern byte. In the one that was not chosen, the
        // count is 128 or more, which shifts the bit out.
        let spread = table!(|i| if i % 4 == 0 { i / 4 % 8 } else { 0x80 });
        let upper_words = table!(|i| if i % 4 == 0 { i / 32 * 128 } else { 0 });
        let used = _mm512_set1_epi32((PATTERN_BITS as u8).into());
        let mut mask = _mm512_setzero_si512();
        for &&pattern in &patterns[..pattern_count(K)] {
            let counts = _mm512_shuffle_epi8(_mm512_set1_epi64(pattern as i64), opaque(spread));
            // (counts & used) ^ upper_words
            let counts = _mm512_ternarylogic_epi32::<0x6a>(counts, used, upper_words);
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

/// One byte permute for two keys gathers the bytes that hold their bits into their lanes. One test
/// then answers for the whole group.
///
/// # Safety
/// The CPU has AVX-512 with VBMI. `span` gives each key's span, valid to read.
#[inline(always)]
pub(super) unsafe fn test_by_bytes<const K: usize>(
    span: impl Fn(usize) -> *const u8,
    spots: &Spots<K>,
) -> u8 {
    // SAFETY: the caller vouches for the CPU. Each span has 32 bytes when `K` is 4, and 64 otherwise.
    unsafe {
        // An odd key's span is the permute's second source, from byte 64 on.
        let word_starts = table!(|i| i % 8 * 4 + i / 8 % 2 * 64);
        // Indexed by a pattern byte's top five bits: the word's half, and the byte within it.
        let byte_in_word = table!(|i| (i >> 4 & 1) * span_bytes(K) / 2 + 3 - (i & 3));
        let bit_in_byte = table!(|i| 0x80 >> (i & 7));
        let used = if K == 4 { 0x0f0f_0f0f_0f0f_0f0f } else { u64::MAX };

        let mut spans = [_mm512_setzero_si512(); GROUP];
        for (key, bytes) in spans.iter_mut().enumerate() {
            *bytes = match K {
                4 => _mm512_zextsi256_si512(_mm256_loadu_si256(span(key).cast())),
                _ => _mm512_loadu_si512(span(key).cast()),
            };
        }
        let mut missing = _mm512_setzero_si512();
        for patterns in &spots.patterns()[..pattern_count(K)] {
            let patterns = _mm512_loadu_si512(patterns.as_ptr().cast());
            let bytes = _mm512_permutexvar_epi8(_mm512_srli_epi16::<3>(patterns), byte_in_word);
            let indices = _mm512_add_epi8(bytes, word_starts);
            let mut gathered = _mm512_permutex2var_epi8(spans[0], indices, spans[1]);
            for key in [2, 4, 6] {
                let pair = _mm512_permutex2var_epi8(spans[key], indices, spans[key + 1]);
                gathered = _mm512_mask_blend_epi64(0b11 << key, gathered, pair);
            }
            let bits = _mm512_maskz_permutexvar_epi8(used, patterns, bit_in_byte);
            missing = _mm512_or_si512(missing, _mm512_andnot_si512(gathered, bits));
        }
        _mm512_testn_epi64_mask(missing, missing)
    }
}

/// Without VBMI, one permute gathers the sixteen words of two keys, and a rotation moves their bits
/// to the signs.
///
/// # Safety
/// The CPU has AVX-512. `span` gives each key's block, valid to read.
#[inline(always)]
pub(super) unsafe fn test_by_words<const K: usize>(
    span: impl Fn(usize) -> *const u8,
    spots: &Spots<K>,
) -> u8 {
    // SAFETY: the caller vouches for the CPU and the blocks.
    unsafe {
        let lower_words = table!(|i| if i % 4 == 0 { i / 4 % 8 + i / 32 * 16 } else { 0 });
        let mut signs = [_mm512_set1_epi32(-1); GROUP / 2];
        for (pair, signs) in signs.iter_mut().enumerate() {
            let first = _mm512_loadu_si512(span(2 * pair).cast());
            let second = _mm512_loadu_si512(span(2 * pair + 1).cast());
            for patterns in &spots.patterns()[..pattern_count(K)] {
                let bytes = _mm_loadu_si128(patterns[2 * pair..].as_ptr().cast());
                let bytes = opaque(_mm512_cvtepu8_epi32(bytes));
                let upper = _mm512_and_si512(_mm512_srli_epi32::<4>(bytes), _mm512_set1_epi32(8));
                let words =
                    _mm512_permutex2var_epi32(first, _mm512_or_si512(upper, lower_words), second);
                *signs = _mm512_and_si512(*signs, _mm512_rolv_epi32(words, bytes));
            }
        }
        // Saturating packs keep signs, and leave each half of a key in a word. Rejoin the halves.
        let [a, b, c, d] = signs;
        let halves = _mm512_packs_epi16(_mm512_packs_epi32(a, b), _mm512_packs_epi32(c, d));
        let order = table!(|i| if i % 4 == 0 { i / 16 + i / 4 % 4 * 4 } else { 0 });
        let keys = _mm512_permutexvar_epi32(order, halves);
        let clear = _mm512_andnot_si512(keys, _mm512_set1_epi8(i8::MIN));
        _mm512_testn_epi64_mask(clear, clear)
    }
}
