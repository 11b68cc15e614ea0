//! The AVX2 back end.

use super::isa::{GROUP, Isa, Lanes, Task};
use core::arch::x86_64::*;

#[derive(Clone, Copy)]
struct Avx2;

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn run<T: Task>(task: T) -> T::Output {
    task.run(Avx2)
}

/// Eight lanes. Only [`Avx2`] makes one, so it too proves that the CPU has AVX2.
#[derive(Clone, Copy)]
struct Pair([__m256i; 2]);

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

/// Bit `i` of the result says whether all eight lanes of `signs[i]` are negative.
#[inline]
#[target_feature(enable = "avx2")]
pub(crate) fn all_negative(signs: [__m256i; GROUP]) -> u8 {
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
    const HAS_AVX2: bool = true;

    #[inline(always)]
    fn lanes(self, values: [u64; GROUP]) -> Pair {
        Pair(bytemuck::cast(values))
    }

    #[inline(always)]
    fn any(self, Pair([lower, upper]): Pair) -> bool {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let both = _mm256_or_si256(lower, upper);
            _mm256_testz_si256(both, both) == 0
        }
    }

    #[cfg(feature = "rayon")]
    #[inline(always)]
    fn keep_between(self, values: Pair, first: u64, last: u64, kept: &mut [u64; GROUP]) -> usize {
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
        // AVX2 compares only signed numbers, so both sides have their top bit flipped.
        let from_first = values.add(values.splat((1u64 << 63).wrapping_sub(first)));
        let width = values.splat((last - first) ^ 1 << 63);
        let outside = each!(a = from_first, b = width => _mm256_cmpgt_epi64(a, b));
        let mut count = 0;
        for (values, outside) in values.0.into_iter().zip(outside.0) {
            // SAFETY: `self` proves AVX2.
            let (set, members) = unsafe {
                let set = _mm256_movemask_pd(_mm256_castsi256_pd(outside)) as usize ^ 15;
                (set, _mm256_permutevar8x32_epi32(values, bytemuck::cast(MEMBERS[set])))
            };
            kept[count..count + 4].copy_from_slice(&bytemuck::cast::<_, [u64; 4]>(members));
            count += set.count_ones() as usize;
        }
        count
    }
}
