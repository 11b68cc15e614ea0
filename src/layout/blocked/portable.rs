//! The kernel for any CPU, on `wide`.

use super::pattern::{Spots, pattern_count, span_bytes};
use crate::simd::GROUP;
use wide::{i32x4, u32x4};

/// A key's bits in each 16 bytes of its span, in the byte order of the stored words.
#[inline(always)]
fn masks<const K: usize>(patterns: [u64; 2]) -> [u32x4; 4] {
    let half = span_bytes(K) / 32;
    let mut masks = [u32x4::ZERO; 4];
    for pattern in &patterns[..pattern_count(K)] {
        for part in 0..half {
            // Each lane's own byte goes to its top, where the sign chooses the word.
            let bytes: u32x4 =
                u32x4::splat((pattern >> (32 * part)) as u32) << u32x4::from_array([24, 16, 8, 0]);
            let upper: u32x4 = bytemuck::cast(bytemuck::cast::<_, i32x4>(bytes) >> 31);
            let bits: u32x4 = u32x4::ONE << (!bytes >> 24u32);
            let bits = u32x4::from_array(bits.to_array().map(u32::to_le));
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
/// The span at `base` plus each offset is valid to read.
#[inline(always)]
pub(super) unsafe fn test_group<const K: usize>(base: *const u8, spots: &Spots) -> u8 {
    let mut found = 0;
    for key in 0..GROUP {
        let patterns = [spots.patterns[0][key], spots.patterns[1][key]];
        // SAFETY: the caller vouches for the span at each offset.
        let hit = unsafe { test::<K>(base.add(spots.offsets[key] as usize), patterns) };
        found |= u8::from(hit) << key;
    }
    found
}
