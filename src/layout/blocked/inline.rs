//! Single-key AVX2 code as inline assembly.
//!
//! A default build cannot inline a `#[target_feature]` function into its caller, and the call
//! costs as much as the work. Assembly is inlined anywhere.

use super::pattern::pattern_count;
use core::arch::asm;

#[repr(C, align(32))]
struct Constants {
    top_bit: [u32; 8],
    other_word: [u32; 8],
    count_bits: [u32; 8],
    used_bits: [u32; 8],
}

/// Not a `static`, whose address another crate would have to load.
const CONSTANTS: &Constants = &Constants {
    top_bit: [1 << 31; 8],
    other_word: [!127; 8],
    count_bits: [31; 8],
    used_bits: [!96; 8],
};

/// Runs `$line`s with a pattern byte in each lane of register 0, whose width `$r` is half a span.
///
/// `vzeroupper` spares the caller's SSE code a stall. It alters all sixteen vector registers, and
/// naming an `xmm` register covers its wider forms, for a caller compiled with AVX.
macro_rules! vector {
    ($r:literal, $base:expr, $offset:expr, $pattern:expr, [$($line:expr),+], $($more:tt)*) => {
        asm!(
            "vmovq xmm0, {pattern}",
            concat!("vpmovsxbd ", $r, "0, xmm0"),
            $($line,)+
            "vzeroupper",
            base = in(reg) $base,
            offset = in(reg) $offset,
            pattern = in(reg) $pattern,
            constants = in(reg) CONSTANTS,
            $($more)*
            out("xmm0") _, out("xmm1") _, out("xmm2") _, out("xmm3") _,
            out("xmm4") _, out("xmm5") _, out("xmm6") _, out("xmm7") _,
            out("xmm8") _, out("xmm9") _, out("xmm10") _, out("xmm11") _,
            out("xmm12") _, out("xmm13") _, out("xmm14") _, out("xmm15") _,
            options(nostack, preserves_flags),
        )
    };
}

/// Gives one bit for each of the pattern's that is set. `$half` is the bytes in a register.
macro_rules! test {
    ($r:literal, $half:literal, $base:expr, $offset:expr, $pattern:expr, $($option:ident),*) => {{
        let found: u32;
        vector!($r, $base, $offset, $pattern, [
            concat!("vmovdqu ", $r, "1, [{base} + {offset}]"),
            concat!("vblendvps ", $r, "1, ", $r, "1, [{base} + {offset} + ", $half, "], ", $r, "0"),
            concat!("vpand ", $r, "0, ", $r, "0, [{constants} + 64]"),
            concat!("vpsllvd ", $r, "1, ", $r, "1, ", $r, "0"),
            concat!("vmovmskps {found:e}, ", $r, "1")
        ], found = lateout(reg) found, options($($option),*),);
        found
    }};
}

/// A negative count shifts the bit out, so each lane's bit lands in just one half.
macro_rules! set {
    ($r:literal, $half:literal, $base:expr, $offset:expr, $pattern:expr) => {
        vector!(
            $r,
            $base,
            $offset,
            $pattern,
            [
                concat!("vpand ", $r, "0, ", $r, "0, [{constants} + 96]"),
                concat!("vmovdqa ", $r, "2, [{constants}]"),
                concat!("vpxor ", $r, "1, ", $r, "0, [{constants} + 32]"),
                concat!("vpsrlvd ", $r, "0, ", $r, "2, ", $r, "0"),
                concat!("vpsrlvd ", $r, "1, ", $r, "2, ", $r, "1"),
                concat!("vpor ", $r, "0, ", $r, "0, [{base} + {offset}]"),
                concat!("vpor ", $r, "1, ", $r, "1, [{base} + {offset} + ", $half, "]"),
                concat!("vmovdqu [{base} + {offset}], ", $r, "0"),
                concat!("vmovdqu [{base} + {offset} + ", $half, "], ", $r, "1")
            ],
        )
    };
}

/// With `SHARED`, other threads may be setting bits. x86 reads each aligned word whole, so that is
/// a relaxed load of each, which the compiler must not reuse.
///
/// # Safety
/// The CPU has AVX2, and the span at `base + offset` is valid to read.
#[inline(always)]
pub(super) unsafe fn test<const K: usize, const SHARED: bool>(
    base: *const u8,
    offset: usize,
    patterns: [u64; 2],
) -> bool {
    let mut found = u32::MAX;
    for &pattern in &patterns[..pattern_count(K)] {
        // SAFETY: the code reads the span and `CONSTANTS`, and declares each register it alters.
        found &= unsafe {
            match (K, SHARED) {
                (4, false) => test!("xmm", "16", base, offset, pattern, readonly, pure),
                (_, false) => test!("ymm", "32", base, offset, pattern, readonly, pure),
                (4, true) => test!("xmm", "16", base, offset, pattern,),
                (_, true) => test!("ymm", "32", base, offset, pattern,),
            }
        };
    }
    found == if K == 4 { 0x0f } else { 0xff }
}

/// Says whether any bit was clear. That test is pure, so it goes when a caller drops the answer.
///
/// # Safety
/// The CPU has AVX2, and the span at `base + offset` is valid to read and write.
#[inline(always)]
pub(super) unsafe fn set<const K: usize>(base: *mut u8, offset: usize, patterns: [u64; 2]) -> bool {
    // SAFETY: the code writes only the span, and declares each register it alters.
    unsafe {
        let found = test::<K, false>(base, offset, patterns);
        for &pattern in &patterns[..pattern_count(K)] {
            match K {
                4 => set!("xmm", "16", base, offset, pattern),
                _ => set!("ymm", "32", base, offset, pattern),
            }
        }
        !found
    }
}
