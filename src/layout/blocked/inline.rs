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
}

static CONSTANTS: Constants =
    Constants { top_bit: [1 << 31; 8], other_word: [!127; 8], count_bits: [31; 8] };

/// Runs `$line`s with the pattern in `xmm0`, and returns what the `$condition` instruction finds.
///
/// `vzeroupper` spares the caller's SSE code a stall. It alters all sixteen vector registers.
macro_rules! vector {
    ($span:expr, $pattern:expr, $condition:literal, [$($option:ident),*], $($line:expr),+) => {{
        let answer: u32;
        asm!(
            "xor {answer:e}, {answer:e}",
            "vmovq xmm0, {pattern}",
            $($line,)+
            concat!($condition, " {answer:l}"),
            "vzeroupper",
            span = in(reg) $span,
            pattern = in(reg) $pattern,
            constants = in(reg) &CONSTANTS,
            answer = out(reg) answer,
            out("xmm0") _, out("xmm1") _, out("xmm2") _, out("xmm3") _,
            out("xmm4") _, out("xmm5") _, out("xmm6") _, out("xmm7") _,
            out("xmm8") _, out("xmm9") _, out("xmm10") _, out("xmm11") _,
            out("xmm12") _, out("xmm13") _, out("xmm14") _, out("xmm15") _,
            options(nostack, $($option),*),
        );
        core::hint::assert_unchecked(answer <= 1);
        answer != 0
    }};
}

/// `$r` is the register width that holds half a span, and `$half` its bytes.
macro_rules! test {
    ($span:expr, $pattern:expr, $r:literal, $half:literal) => {
        vector!(
            $span,
            $pattern,
            "setc",
            [readonly, pure],
            concat!("vpmovsxbd ", $r, "0, xmm0"),
            concat!("vmovdqu ", $r, "1, [{span}]"),
            concat!("vblendvps ", $r, "1, ", $r, "1, [{span} + ", $half, "], ", $r, "0"),
            concat!("vpand ", $r, "0, ", $r, "0, [{constants} + 64]"),
            concat!("vpsllvd ", $r, "1, ", $r, "1, ", $r, "0"),
            concat!("vtestps ", $r, "1, [{constants}]")
        )
    };
}

macro_rules! set {
    ($span:expr, $pattern:expr, $r:literal, $half:literal) => {
        vector!(
            $span,
            $pattern,
            "setnc",
            [],
            // A negative count shifts the bit out, so each lane's bit lands in just one half.
            concat!("vpmovsxbd ", $r, "0, xmm0"),
            concat!("vmovdqa ", $r, "2, [{constants}]"),
            concat!("vpxor ", $r, "1, ", $r, "0, [{constants} + 32]"),
            concat!("vpsrlvd ", $r, "1, ", $r, "2, ", $r, "1"),
            concat!("vpsrlvd ", $r, "2, ", $r, "2, ", $r, "0"),
            concat!("vmovdqu ", $r, "3, [{span}]"),
            concat!("vblendvps ", $r, "0, ", $r, "3, [{span} + ", $half, "], ", $r, "0"),
            concat!("vpor ", $r, "3, ", $r, "2, ", $r, "3"),
            concat!("vpor ", $r, "4, ", $r, "1, [{span} + ", $half, "]"),
            concat!("vmovdqu [{span}], ", $r, "3"),
            concat!("vmovdqu [{span} + ", $half, "], ", $r, "4"),
            concat!("vpor ", $r, "1, ", $r, "1, ", $r, "2"),
            concat!("vptest ", $r, "0, ", $r, "1")
        )
    };
}

/// # Safety
/// The CPU has AVX2, and the span at `span` is valid to read.
#[inline(always)]
pub(super) unsafe fn test<const K: usize>(span: *const u8, patterns: [u64; 2]) -> bool {
    let mut found = true;
    for &pattern in &patterns[..pattern_count(K)] {
        // SAFETY: the code reads the span and `CONSTANTS`, and declares each register it alters.
        found &= unsafe {
            if K == 4 {
                test!(span, pattern, "xmm", "16")
            } else {
                test!(span, pattern, "ymm", "32")
            }
        };
    }
    found
}

/// # Safety
/// The CPU has AVX2, and the span at `span` is valid to read and write.
#[inline(always)]
pub(super) unsafe fn set<const K: usize>(span: *mut u8, patterns: [u64; 2]) -> bool {
    let mut new = false;
    for &pattern in &patterns[..pattern_count(K)] {
        // SAFETY: the code writes only the span, and declares each register it alters.
        new |= unsafe {
            if K == 4 { set!(span, pattern, "xmm", "16") } else { set!(span, pattern, "ymm", "32") }
        };
    }
    new
}
