//! The blocked layout on words that threads share. Every access is one word's atomic.
//!
//! Relaxed ordering is enough: bits are only ever set, so whatever tells one thread of another's
//! insert also shows it those bits.

use super::kernel::Kernel;
use super::pattern::{Spots, for_each_bit, span_bytes};
use crate::bitmap;
use crate::simd::pipeline::{Batch, Visit};
use crate::simd::{Cpu, GROUP, Isa};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Tests a key's bits, and sets the clear ones if `set`. Says whether all were set before.
#[inline(always)]
fn visit_span<const K: usize>(
    filter: &[AtomicU32],
    set: bool,
    offset: u64,
    patterns: [u64; 2],
) -> bool {
    let span = &filter[offset as usize / 4..][..span_bytes(K) / 4];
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

#[inline]
pub(super) fn visit_one<const K: usize>(
    scheme: Kernel<K>,
    filter: &[AtomicU32],
    set: bool,
    hash: u64,
) -> bool {
    let (offset, patterns) = scheme.locate(hash);
    visit_span::<K>(filter, set, offset, patterns)
}

/// Marks in `found` the keys whose bits were all set before.
pub(super) fn visit_all<const K: usize>(
    cpu: Cpu,
    scheme: Kernel<K>,
    filter: &[AtomicU32],
    set: bool,
    hashes: &[u64],
    found: &mut [u64],
) {
    struct Words<'a> {
        filter: &'a [AtomicU32],
        set: bool,
        found: &'a mut [u8],
    }
    impl<const K: usize> Visit<Kernel<K>> for Words<'_> {
        /// Even in a small filter, a block may be in another core's cache.
        const ALWAYS_PREFETCH: bool = true;

        #[inline(always)]
        fn address(&self, offset: u64) -> *const u8 {
            self.filter.as_ptr().wrapping_byte_add(offset as usize).cast()
        }
        #[inline(always)]
        fn visit<I: Isa>(&mut self, _: I, group: usize, spots: &Spots) {
            let mut found = 0;
            for key in 0..GROUP {
                let (offset, patterns) =
                    (spots.offsets[key], [spots.patterns[0][key], spots.patterns[1][key]]);
                found |= u8::from(visit_span::<K>(self.filter, self.set, offset, patterns)) << key;
            }
            self.found[group] = found;
        }
    }
    bitmap::write_bytes(found, hashes.len(), |found| {
        cpu.run(Batch::new(scheme, hashes, Words { filter, set, found }));
    });
}
