//! One segment's calls, for a k that is known only at run time.

use super::atomic;
use super::kernel::Kernel;
use crate::simd::{Cpu, pipeline};
use core::sync::atomic::AtomicU32;

/// A run of blocks that holds every key. Each call takes just its bytes.
#[derive(Clone, Copy)]
pub(crate) struct Segment {
    pub salt: u64,
    pub blocks: u32,
    /// 4, 8 or 16.
    pub k: u8,
}

/// Runs `$body` with `$kernel` bound to the [`Kernel`] for the segment's k.
macro_rules! with_kernel {
    ($segment:ident, |$kernel:ident| $body:expr) => {{
        let Segment { salt, blocks, k } = $segment;
        match k {
            8 => {
                let $kernel = Kernel::<8> { salt, blocks };
                $body
            }
            4 => {
                let $kernel = Kernel::<4> { salt, blocks };
                $body
            }
            _ => {
                let $kernel = Kernel::<16> { salt, blocks };
                $body
            }
        }
    }};
}
pub(super) use with_kernel;

impl Segment {
    #[inline(always)]
    pub fn probe_one(self, cpu: Cpu, bytes: &[u8], hash: u64) -> bool {
        with_kernel!(self, |kernel| kernel.probe_one(cpu, bytes, hash))
    }

    #[inline(always)]
    pub fn insert_one(self, cpu: Cpu, bytes: &mut [u8], hash: u64) -> bool {
        with_kernel!(self, |kernel| kernel.insert_one(cpu, bytes, hash))
    }

    #[inline(always)]
    pub fn probe(self, cpu: Cpu, bytes: &[u8], hashes: &[u64], found: &mut [u64]) {
        with_kernel!(self, |kernel| pipeline::probe(cpu, kernel, bytes, hashes, found));
    }

    #[inline(always)]
    pub fn insert(self, cpu: Cpu, bytes: &mut [u8], hashes: &[u64], new: Option<&mut [u64]>) {
        with_kernel!(self, |kernel| pipeline::insert(cpu, kernel, bytes, hashes, new));
    }

    /// Inserts mixed hashes whose blocks all lie in `range`, which begins at byte `start`.
    #[cfg(feature = "rayon")]
    pub fn insert_drawn(self, cpu: Cpu, range: &mut [u8], start: usize, words: &[u64]) {
        use crate::simd::{BLOCK_BYTES, Lanes};
        let (least, most) = cpu.vectorize(
            #[inline(always)]
            || {
                words
                    .iter()
                    .fold((u64::MAX, 0), |(least, most), &word| (word.min(least), word.max(most)))
            },
        );
        let offset = |word: u64| word.scale(self.blocks) as usize * BLOCK_BYTES;
        assert!(
            words.is_empty()
                || start <= offset(least) && offset(most) + BLOCK_BYTES <= start + range.len()
        );
        let base = range.as_mut_ptr().wrapping_sub(start);
        // SAFETY: a larger word has a later block, so every block lies in `range`.
        with_kernel!(self, |kernel| unsafe {
            pipeline::run_long(
                cpu,
                kernel.for_mixed_hashes(),
                pipeline::Set::<false>,
                base,
                words,
                &mut [],
            );
        });
    }

    #[inline(always)]
    pub fn probe_one_shared(self, cpu: Cpu, words: &[AtomicU32], hash: u64) -> bool {
        with_kernel!(self, |kernel| atomic::probe_one(cpu, kernel, words, hash))
    }

    pub fn probe_shared(self, cpu: Cpu, words: &[AtomicU32], hashes: &[u64], found: &mut [u64]) {
        with_kernel!(self, |kernel| atomic::probe(cpu, kernel, words, hashes, found));
    }

    /// Calls `each` with the position of every bit of a hash.
    #[cfg(feature = "std")]
    pub fn for_each_position(self, hash: u64, mut each: impl FnMut(u64)) {
        let mixed = crate::mixer::mix(hash, self.salt);
        let block = crate::simd::Lanes::scale(mixed, self.blocks) << 6;
        let (offset, patterns) = super::pattern::locate(self.k.into(), block, mixed);
        super::pattern::for_each_bit(self.k.into(), patterns, |word, mask| {
            each(offset * 8 + word as u64 * 32 + u64::from(mask.ilog2()));
        });
    }
}
