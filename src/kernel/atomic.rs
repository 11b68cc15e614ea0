//! The blocked layout on words that threads share. Every access is one word's atomic.
//!
//! Relaxed ordering is enough: bits are only ever set, so whatever tells one thread of another's
//! insert also shows it those bits.

use super::blocked::{Blocked, Spots, span_bytes};
use super::pipeline::{Batch, Visit};
use super::{Cpu, GROUP, Isa};
use crate::bitmap;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Tests a key's bits, and sets the clear ones if `SET`. Says whether all were set before.
#[inline(always)]
fn visit_span<const K: usize, const SET: bool>(
    scheme: Blocked<K>,
    filter: &[AtomicU32],
    offset: u64,
    patterns: [u64; 2],
) -> bool {
    let span = &filter[offset as usize / 4..][..span_bytes(K) / 4];
    let (mut clear, mut count) = ([(0u32, 0); 16], 0);
    scheme.for_each_bit(patterns, |word, mask| {
        clear[count % 16] = (word as u32, mask.to_le());
        count += usize::from(span[word].load(Relaxed) & mask.to_le() == 0);
    });
    if SET {
        for &(word, mask) in &clear[..count] {
            span[word as usize % span.len()].fetch_or(mask, Relaxed);
        }
    }
    count == 0
}

#[inline]
pub(crate) fn visit_one<const K: usize, const SET: bool>(
    scheme: Blocked<K>,
    filter: &[AtomicU32],
    hash: u64,
) -> bool {
    let (offset, patterns) = scheme.locate(hash);
    visit_span::<K, SET>(scheme, filter, offset, patterns)
}

/// Marks in `found` the keys whose bits were all set before.
pub(crate) fn visit_all<const K: usize, const SET: bool>(
    cpu: Cpu,
    scheme: Blocked<K>,
    filter: &[AtomicU32],
    hashes: &[u64],
    found: &mut [u64],
) {
    struct Words<'a, const K: usize, const SET: bool> {
        scheme: Blocked<K>,
        filter: &'a [AtomicU32],
        found: &'a mut [u8],
    }
    impl<const K: usize, const SET: bool> Visit<Blocked<K>> for Words<'_, K, SET> {
        #[inline(always)]
        fn address(&self, offset: u64) -> *const u8 {
            self.filter.as_ptr().wrapping_byte_add(offset as usize).cast()
        }
        #[inline(always)]
        fn visit<I: Isa>(&mut self, _: I, group: usize, spots: &Spots) {
            let mut found = 0;
            for key in 0..GROUP {
                let patterns = [spots.patterns[0][key], spots.patterns[1][key]];
                found |= u8::from(visit_span::<K, SET>(
                    self.scheme,
                    self.filter,
                    spots.offsets[key],
                    patterns,
                )) << key;
            }
            self.found[group] = found;
        }
    }
    bitmap::write_bytes(found, hashes.len(), |found| {
        cpu.run(Batch::new(scheme, hashes, Words::<K, SET> { scheme, filter, found }));
    });
}
