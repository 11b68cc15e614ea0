//! The blocked layout on words that threads share. Every write is one word's atomic.
//!
//! Relaxed ordering is enough: bits are only ever set, so whatever tells one thread of another's
//! insert also shows it those bits.

use super::kernel::Kernel;
use super::pattern::{Spots, for_each_bit, span_bytes};
use crate::simd::pipeline::{self, Scheme, Visit};
use crate::simd::{Backend, Cpu, GROUP, Isa, rolled};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Tests a key's bits, and sets the clear ones if `set`. Says whether all were set before.
#[inline(always)]
fn visit_span<const K: usize>(
    has_avx2: bool,
    span: &[AtomicU32],
    set: bool,
    patterns: [u64; 2],
) -> bool {
    let span = &span[..span_bytes(K) / 4];
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    if has_avx2 {
        // SAFETY: both callers say truly what the CPU has, and `span` has a span's length.
        let found = unsafe { super::inline::test::<K, true>(span.as_ptr().cast(), 0, patterns) };
        return if set { found || set_clear_bits::<K>(span, set, patterns) } else { found };
    }
    let _ = has_avx2;
    set_clear_bits::<K>(span, set, patterns)
}

#[inline(never)]
fn set_clear_bits<const K: usize>(span: &[AtomicU32], set: bool, patterns: [u64; 2]) -> bool {
    let span = &span[..span_bytes(K) / 4];
    // Gathered first, so that a branch for each bit becomes one loop.
    let (mut clear, mut count) = ([(0u32, 0); K], 0);
    for_each_bit(K, patterns, |word, mask| {
        clear[count % K] = (word as u32, mask.to_le());
        count += usize::from(span[word].load(Relaxed) & mask.to_le() == 0);
    });
    if set {
        for &(word, mask) in &clear[..count] {
            span[word as usize % span.len()].fetch_or(mask, Relaxed);
        }
    }
    count == 0
}

#[inline(always)]
pub(super) fn visit_one<const K: usize>(
    cpu: Cpu,
    kernel: Kernel<K>,
    filter: &[AtomicU32],
    set: bool,
    hash: u64,
) -> bool {
    let (offset, patterns) = kernel.locate(size_of_val(filter), hash);
    visit_span::<K>(cpu.has_avx2(), &filter[offset / 4..], set, patterns)
}

/// Marks in `found` the keys whose bits were all set before.
pub(super) fn visit_all<const K: usize>(
    cpu: Cpu,
    kernel: Kernel<K>,
    filter: &[AtomicU32],
    set: bool,
    hashes: &[u64],
    found: &mut [u64],
) {
    #[derive(Clone, Copy)]
    struct Words {
        set: bool,
    }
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
                found |= u8::from(visit_span::<K>(I::HAS_AVX2, span, self.set, patterns)) << key;
            }
            found
        }
    }
    let base = filter[..kernel.bytes() / 4].as_ptr().cast_mut().cast();
    // SAFETY: every span lies in this slice, which `Words` reaches only atomically.
    unsafe { pipeline::run_long(cpu, kernel, Words { set }, base, hashes, found) };
}
