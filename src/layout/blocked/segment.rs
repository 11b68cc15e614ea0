//! One segment's calls, for a k that is known only at run time.

use super::atomic;
use super::kernel::Kernel;
use crate::simd::{Cpu, pipeline};
use core::sync::atomic::AtomicU32;

/// A run of blocks that holds every key.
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

impl Segment {
    #[inline(always)]
    pub fn probe_one(self, cpu: Cpu, bytes: &[u8], hash: u64) -> bool {
        with_kernel!(self, |kernel| kernel.contains(cpu, bytes, hash))
    }

    #[inline(always)]
    pub fn insert_one(self, cpu: Cpu, bytes: &mut [u8], hash: u64) -> bool {
        with_kernel!(self, |kernel| kernel.insert(cpu, bytes, hash))
    }

    pub fn probe(self, cpu: Cpu, bytes: &[u8], hashes: &[u64], found: &mut [u64]) {
        with_kernel!(self, |kernel| pipeline::probe(cpu, kernel, bytes, hashes, found));
    }

    pub fn insert(self, cpu: Cpu, bytes: &mut [u8], hashes: &[u64], new: Option<&mut [u64]>) {
        with_kernel!(self, |kernel| pipeline::insert(cpu, kernel, bytes, hashes, new));
    }

    /// Says whether all of a key's bits were set, and sets them if `set`.
    #[inline]
    pub fn visit_one(self, words: &[AtomicU32], set: bool, hash: u64) -> bool {
        with_kernel!(self, |kernel| atomic::visit_one(kernel, words, set, hash))
    }

    /// [`visit_one`](Self::visit_one) for a batch.
    pub fn visit(
        self,
        cpu: Cpu,
        words: &[AtomicU32],
        set: bool,
        hashes: &[u64],
        found: &mut [u64],
    ) {
        with_kernel!(self, |kernel| atomic::visit_all(cpu, kernel, words, set, hashes, found));
    }

    /// Calls `each` with the position of every bit of a hash.
    #[cfg(feature = "std")]
    pub fn for_each_position(self, hash: u64, mut each: impl FnMut(u64)) {
        let (offset, patterns) =
            super::pattern::locate(self.k.into(), self.salt, self.blocks, hash);
        super::pattern::for_each_bit(self.k.into(), patterns, |word, mask| {
            each(offset * 8 + word as u64 * 32 + u64::from(mask.ilog2()));
        });
    }
}

#[cfg(feature = "rayon")]
mod shared_out {
    use super::*;
    use crate::mixer::mix;
    use crate::simd::{Isa, Lanes, Task, scale_by_halves, sift};
    use core::ops::Range;

    impl Segment {
        /// Copies the hashes whose block is in `blocks` to `kept`, and counts them.
        pub fn keep_within(
            self,
            cpu: Cpu,
            blocks: Range<u64>,
            hashes: &[u64],
            kept: &mut [u64],
        ) -> usize {
            struct Keep<'a>(Segment, Range<u64>, &'a [u64], &'a mut [u64]);
            impl Task for Keep<'_> {
                type Output = usize;

                #[inline(always)]
                fn run<I: Isa>(self, isa: I) -> usize {
                    let Self(Segment { salt, blocks, .. }, range, hashes, kept) = self;
                    sift::keep_within(
                        isa,
                        #[inline(always)]
                        |hash| mix(hash, salt).scale(blocks),
                        range,
                        hashes,
                        kept,
                    )
                }
            }
            cpu.run(Keep(self, blocks, hashes, kept))
        }

        /// Writes each hash's block.
        pub fn list_blocks(self, cpu: Cpu, hashes: &[u64], blocks: &mut [u64]) {
            cpu.vectorize(
                #[inline(always)]
                || {
                    for (block, &hash) in blocks.iter_mut().zip(hashes) {
                        *block = scale_by_halves(mix(hash, self.salt), self.blocks);
                    }
                },
            );
        }

        /// Inserts keys whose blocks all lie in `range`, which begins at byte `start`.
        pub fn insert_within(self, cpu: Cpu, range: &mut [u8], start: u64, hashes: &[u64]) {
            with_kernel!(self, |kernel| pipeline::insert_within(cpu, kernel, range, start, hashes));
        }
    }
}
