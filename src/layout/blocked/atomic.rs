//! Probing words that threads share.
//!
//! Probes need only relaxed ordering: a write keeps every bit that was set, so whatever tells one
//! thread of another's insert also shows it those bits.

use super::kernel::Kernel;
use super::pattern::{Spots, for_each_bit, span_bytes};
use crate::simd::pipeline::{self, Scheme, Visit};
use crate::simd::{Backend, Cpu, GROUP, Isa, rolled};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[inline(always)]
pub(super) fn test<const K: usize>(has_avx2: bool, span: &[AtomicU32], patterns: [u64; 2]) -> bool {
    let span = &span[..span_bytes(K) / 4];
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    if has_avx2 {
        // SAFETY: the callers say truly what the CPU has, and `span` has a span's length.
        return unsafe { super::inline::test::<K, true>(span.as_ptr().cast(), 0, patterns) };
    }
    let _ = has_avx2;
    test_words::<K>(span, patterns)
}

#[inline(never)]
fn test_words<const K: usize>(span: &[AtomicU32], patterns: [u64; 2]) -> bool {
    let (span, mut clear) = (&span[..span_bytes(K) / 4], 0);
    for_each_bit(K, patterns, |word, mask| clear |= !span[word].load(Relaxed) & mask.to_le());
    clear == 0
}

#[inline(always)]
pub(super) fn probe_one<const K: usize>(
    cpu: Cpu,
    kernel: Kernel<K>,
    filter: &[AtomicU32],
    hash: u64,
) -> bool {
    let (offset, patterns) = kernel.locate(size_of_val(filter), hash);
    test::<K>(cpu.has_avx2(), &filter[offset / 4..], patterns)
}

pub(super) fn probe<const K: usize>(
    cpu: Cpu,
    kernel: Kernel<K>,
    filter: &[AtomicU32],
    hashes: &[u64],
    found: &mut [u64],
) {
    #[derive(Clone, Copy)]
    struct Words;
    impl<const K: usize> Visit<Kernel<K>> for Words {
        /// Even in a small filter, a block may be in another core's cache.
        const ALWAYS_PREFETCH: bool = true;
        const BEST: Backend = Backend::Avx2;

        #[inline(always)]
        unsafe fn visit<I: Isa>(
            self,
            _: I,
            span: impl Fn(usize) -> *mut u8,
            spots: &Spots<K>,
        ) -> u8 {
            let mut found = 0;
            for key in (0..rolled()).map(|key| key % GROUP) {
                // SAFETY: the span lies in the slice of atomic words below.
                let span =
                    unsafe { core::slice::from_raw_parts(span(key).cast(), span_bytes(K) / 4) };
                let patterns = spots.patterns_of(key).map(|&pattern| pattern);
                found |= u8::from(test::<K>(I::HAS_AVX2, span, patterns)) << key;
            }
            found
        }
    }
    let base = filter[..kernel.bytes() / 4].as_ptr().cast_mut().cast();
    // SAFETY: every span lies in this slice, which `Words` reaches only atomically.
    unsafe { pipeline::run_long(cpu, kernel, Words, base, hashes, found) };
}
