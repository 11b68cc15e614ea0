//! The AVX-512 back end.

use super::isa::{GROUP, Isa, Lanes, Task};
use core::arch::x86_64::*;

#[derive(Clone, Copy)]
struct Avx512<const VBMI: bool>;

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi")]
pub(super) fn run_with_vbmi<T: Task>(task: T) -> T::Output {
    task.run(Avx512::<true>)
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
pub(super) fn run<T: Task>(task: T) -> T::Output {
    task.run(Avx512::<false>)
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

impl<const VBMI: bool> Isa for Avx512<VBMI> {
    type Lanes = Wide;
    const HAS_AVX2: bool = true;
    const HAS_AVX512: bool = true;
    const HAS_VBMI: bool = VBMI;

    #[inline(always)]
    fn lanes(self, values: [u64; GROUP]) -> Wide {
        wide!(_mm512_loadu_epi64(values.as_ptr().cast()))
    }

    #[inline(always)]
    fn any(self, Wide(bits): Wide) -> bool {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_test_epi64_mask(bits, bits) != 0 }
    }

    #[cfg(feature = "rayon")]
    #[inline(always)]
    fn keep_between(self, values: Wide, first: u64, last: u64, kept: &mut [u64; GROUP]) -> usize {
        let from_first = values.add(values.splat(first.wrapping_neg()));
        // SAFETY: `self` proves AVX-512.
        let set = unsafe { _mm512_cmple_epu64_mask(from_first.0, values.splat(last - first).0) };
        *kept = wide!(_mm512_maskz_compress_epi64(set, values.0)).into();
        set.count_ones() as usize
    }
}
