//! The limit that memory sets on any filter.

use super::keys::scramble;
use bloomline::BloomFilter;

const AHEAD: usize = 128;

/// Reads one byte of a cache line for each key, prefetching ahead.
pub struct BareRead {
    /// Held for its memory, which is on huge pages as a real filter's is.
    filter: BloomFilter,
    offsets: Vec<usize>,
}

impl BareRead {
    pub fn new(bytes: u64, reads: usize) -> Self {
        let mut filter = BloomFilter::builder().max_bytes(bytes).build().unwrap();
        // Untouched pages would all be one page of zeros.
        filter.clear();
        let lines = filter.size_in_bytes() as u128 / 64;
        let offsets = (0..(reads + AHEAD) as u64)
            .map(|index| ((u128::from(scramble(index)) * lines) >> 64) as usize * 64)
            .collect();
        Self { filter, offsets }
    }

    pub fn run(&self) -> u64 {
        let (blocks, groups) = (self.filter.blocks(), self.offsets.as_chunks::<8>().0);
        let read = |(now, later): (&[usize; 8], &[usize; 8])| {
            prefetch(later.as_ptr().wrapping_add(2 * AHEAD).cast());
            later.iter().for_each(|&offset| prefetch(blocks.as_ptr().wrapping_add(offset)));
            now.iter().map(|&offset| u64::from(blocks[offset])).sum::<u64>()
        };
        groups.iter().zip(&groups[AHEAD / 8..]).map(read).sum()
    }
}

#[allow(unsafe_code)]
fn prefetch(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_address.cast());
    }
}
