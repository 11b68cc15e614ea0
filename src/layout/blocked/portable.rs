//! The kernel for any CPU, on `wide`.

use super::pattern::{Spots, pattern_count, span_bytes};
use crate::simd::{GROUP, rolled};
use bytemuck::cast;
use wide::{i32x4, u8x16, u32x4, u64x2};

/// The bit that each lane's pattern byte names, when the lane holds that byte four times.
#[inline(always)]
fn bits(bytes: u32x4) -> u32x4 {
    if cfg!(all(target_feature = "sse2", not(target_feature = "avx2"))) {
        // SSE2 cannot shift lanes by different counts, but it converts powers of two to integers.
        // 2^31 overflows, to the top bit.
        let power = u32x4::splat((127 + 31) << 23) - (bytes >> 1u32 & u32x4::splat(31 << 23));
        return cast(cast::<_, wide::f32x4>(power).fast_trunc_int());
    }
    let bits: u32x4 = u32x4::ONE << (!bytes & u32x4::splat(31));
    u32x4::from_array(bits.to_array().map(u32::to_le))
}

/// A key's bits in each 16 bytes of its span, in the byte order of the stored words.
#[inline(always)]
fn masks<const K: usize>(patterns: [u64; 2]) -> [u32x4; 4] {
    let half = span_bytes(K) / 32;
    let mut masks = [u32x4::ZERO; 4];
    for pattern in &patterns[..pattern_count(K)] {
        let bytes: u8x16 = cast(u64x2::from([pattern.to_le(), 0]));
        let twice = bytes.interleave_low(bytes);
        let parts = [twice.interleave_low(twice), twice.interleave_high(twice)];
        for (part, &bytes) in parts[..half].iter().enumerate() {
            let (bits, upper): (_, u32x4) =
                (bits(cast(bytes)), cast(cast::<_, i32x4>(bytes) >> 31));
            masks[part] |= bits & !upper;
            masks[part + half] |= bits & upper;
        }
    }
    masks
}

/// # Safety
/// The span at `span` is valid to read.
#[inline(always)]
unsafe fn test<const K: usize>(span: *const u8, patterns: [u64; 2]) -> bool {
    let mut missing = u32x4::ZERO;
    for (part, &mask) in masks::<K>(patterns)[..span_bytes(K) / 16].iter().enumerate() {
        // SAFETY: these 16 bytes lie in the span.
        missing |= mask & !unsafe { span.cast::<u32x4>().add(part).read_unaligned() };
    }
    missing == u32x4::ZERO
}

/// Out of line on x86-64, where it is the rare path and would crowd callers' loops.
///
/// # Safety
/// The span at `span` is valid to read.
#[cfg_attr(target_arch = "x86_64", cold, inline(never))]
#[cfg_attr(not(target_arch = "x86_64"), inline(always))]
pub(super) unsafe fn test_one<const K: usize>(span: *const u8, first: u64, second: u64) -> bool {
    // SAFETY: the caller's promise is the same as ours.
    unsafe { test::<K>(span, [first, second]) }
}

/// # Safety
/// The span at `span` is valid to read and write.
#[cfg_attr(target_arch = "x86_64", cold, inline(never))]
#[cfg_attr(not(target_arch = "x86_64"), inline(always))]
pub(super) unsafe fn set_one<const K: usize>(span: *mut u8, first: u64, second: u64) -> bool {
    // SAFETY: the caller's promise is the same as ours.
    unsafe { set::<K>(span, [&first, &second]) }
}

/// Sets one key's bits, and says whether any was clear.
///
/// # Safety
/// The span at `span` is valid to read and write.
#[inline(always)]
pub(super) unsafe fn set<const K: usize>(span: *mut u8, [&first, &second]: [&u64; 2]) -> bool {
    let mut missing = u32x4::ZERO;
    for (part, &mask) in masks::<K>([first, second])[..span_bytes(K) / 16].iter().enumerate() {
        // SAFETY: these 16 bytes lie in the span.
        unsafe {
            let words = span.cast::<u32x4>().add(part);
            let old = words.read_unaligned();
            words.write_unaligned(old | mask);
            missing |= mask & !old;
        }
    }
    missing != u32x4::ZERO
}

/// # Safety
/// `span` gives each key's span, valid to read.
#[inline(always)]
pub(super) unsafe fn test_group<const K: usize>(
    span: impl Fn(usize) -> *const u8,
    spots: &Spots<K>,
) -> u8 {
    let mut found = 0;
    for key in (0..rolled()).map(|key| key % GROUP) {
        let patterns = spots.patterns_of(key).map(|&pattern| pattern);
        // SAFETY: the caller vouches for each span.
        let hit = unsafe { test::<K>(span(key), patterns) };
        found |= u8::from(hit) << key;
    }
    found
}
