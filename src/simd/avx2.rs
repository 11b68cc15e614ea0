//! The AVX2 back end.

use super::blocked::{Spots, pattern_count};
use super::mixer::Lanes;
use super::{GROUP, Isa, Task};
use core::arch::x86_64::*;

#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl Avx2 {
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn new() -> Self {
        Self(())
    }
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn run<T: Task>(task: T) -> T::Output {
    task.run(Avx2::new())
}

/// Eight lanes. Only [`Avx2`] makes one, so it too proves that the CPU has AVX2.
#[derive(Clone, Copy)]
pub(super) struct Pair([__m256i; 2]);

/// Applies an expression of AVX2 intrinsics to both registers of each named [`Pair`].
macro_rules! each {
    ($($name:ident = $pair:expr),+ => $body:expr) => {
        // SAFETY: a `Pair` proves that the CPU has AVX2.
        unsafe { Pair([{ $(let $name = $pair.0[0];)+ $body }, { $(let $name = $pair.0[1];)+ $body }]) }
    };
}

impl Lanes for Pair {
    #[inline(always)]
    fn splat(self, value: u64) -> Self {
        each!(_a = self => _mm256_set1_epi64x(value as i64))
    }
    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        each!(a = self, b = other => _mm256_xor_si256(a, b))
    }
    #[inline(always)]
    fn and(self, other: Self) -> Self {
        each!(a = self, b = other => _mm256_and_si256(a, b))
    }
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        each!(a = self, b = other => _mm256_add_epi64(a, b))
    }
    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        each!(a = self => _mm256_sll_epi64(a, _mm_cvtsi32_si128(bits as i32)))
    }
    #[inline(always)]
    fn shr(self, bits: u32) -> Self {
        each!(a = self => _mm256_srl_epi64(a, _mm_cvtsi32_si128(bits as i32)))
    }
    /// From 32-bit products. `mullo` yields the upper half's term in place, which saves a shift.
    #[inline(always)]
    fn mul(self, factor: u64) -> Self {
        let upper = each!(a = self, f = self.splat(factor << 32) => _mm256_mullo_epi32(a, f));
        let cross = self.mul_low_half((factor >> 32) as u32).shl(32);
        self.mul_low_half(factor as u32).add(upper).add(cross)
    }
    #[inline(always)]
    fn mul_low_half(self, factor: u32) -> Self {
        each!(a = self, f = self.splat(factor.into()) => _mm256_mul_epu32(a, f))
    }
}

impl From<Pair> for [u64; GROUP] {
    #[inline(always)]
    fn from(lanes: Pair) -> Self {
        bytemuck::cast(lanes.0)
    }
}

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

/// Bit `i` of the result says whether all eight lanes of `signs[i]` are negative.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn all_negative(signs: [__m256i; GROUP]) -> u8 {
    // Saturating packs keep signs. Each key ends as one 32-bit lane in each half of a register.
    let pack = |at: usize| {
        let first = _mm256_packs_epi32(signs[at], signs[at + 1]);
        _mm256_packs_epi16(first, _mm256_packs_epi32(signs[at + 2], signs[at + 3]))
    };
    let (first, second) = (pack(0), pack(4));
    let both = _mm256_and_si256(
        _mm256_blend_epi32::<0xf0>(first, second),
        _mm256_permute2x128_si256::<0x21>(first, second),
    );
    let clear = _mm256_andnot_si256(both, _mm256_set1_epi8(i8::MIN));
    _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(clear, _mm256_setzero_si256()))) as u8
}

impl Isa for Avx2 {
    type Lanes = Pair;

    #[inline(always)]
    fn lanes(self, values: [u64; GROUP]) -> Pair {
        Pair(bytemuck::cast(values))
    }

    #[inline(always)]
    unsafe fn set<const K: usize>(self, span: *mut u8, patterns: [&u64; 2]) -> bool {
        // SAFETY: `self` proves AVX2. The span has 32 bytes when `K` is 4, and 64 otherwise.
        unsafe {
            let mut missing = _mm256_setzero_si256();
            for (half, &mask) in
                masks::<K>(patterns)[..if K == 4 { 1 } else { 2 }].iter().enumerate()
            {
                let words = span.cast::<__m256i>().add(half);
                let old = words.read_unaligned();
                words.write_unaligned(_mm256_or_si256(old, mask));
                missing = _mm256_or_si256(missing, _mm256_andnot_si256(old, mask));
            }
            _mm256_testz_si256(missing, missing) == 0
        }
    }

    #[cfg(feature = "rayon")]
    #[inline(always)]
    fn compress(self, values: [u64; GROUP], keep: [u64; GROUP], kept: &mut [u64; GROUP]) -> usize {
        /// For each set of four lanes, the 32-bit halves of its members, in order.
        const MEMBERS: [[u32; 8]; 16] = {
            let (mut table, mut at) = ([[0; 8]; 16], 0usize);
            while at < 16 * 8 {
                let (set, half) = (at / 8, at % 8);
                if set >> (half / 2) & 1 != 0 {
                    let earlier = (set % (1 << (half / 2))).count_ones() as usize;
                    table[set][2 * earlier + half % 2] = half as u32;
                }
                at += 1;
            }
            table
        };
        let mut count = 0;
        for (values, keep) in self.lanes(values).0.into_iter().zip(self.lanes(keep).0) {
            // SAFETY: `self` proves AVX2.
            let (set, members) = unsafe {
                let set = _mm256_movemask_pd(_mm256_castsi256_pd(keep)) as usize;
                (set, _mm256_permutevar8x32_epi32(values, bytemuck::cast(MEMBERS[set])))
            };
            kept[count..count + 4].copy_from_slice(&bytemuck::cast::<_, [u64; 4]>(members));
            count += set.count_ones() as usize;
        }
        count
    }

    #[inline(always)]
    unsafe fn test_group<const K: usize>(self, base: *const u8, spots: &Spots) -> u8 {
        // SAFETY: `self` proves AVX2. Each span has 32 bytes when `K` is 4, and 64 otherwise.
        unsafe {
            let mut signs = [_mm256_setzero_si256(); GROUP];
            for (key, signs) in signs.iter_mut().enumerate() {
                let span = base.add(spots.offsets[key] as usize).cast::<__m256i>();
                let lower = span.read_unaligned();
                let patterns = [&spots.patterns[0][key], &spots.patterns[1][key]];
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
}
