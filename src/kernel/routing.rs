//! Finding which part of a blocked filter each hash belongs to, so that threads can share it out.

use super::blocked::Blocked;
use super::mixer::{Lanes, mix, scale_by_halves};
use super::{Cpu, GROUP, Isa, Task};
use core::ops::Range;

impl<const K: usize> Blocked<K> {
    /// Copies the hashes whose block is in `blocks` to `kept`, which is no shorter, and counts them.
    pub fn keep_within(
        self,
        cpu: Cpu,
        blocks: Range<u64>,
        hashes: &[u64],
        kept: &mut [u64],
    ) -> usize {
        struct Keep<'a, const K: usize>(Blocked<K>, Range<u64>, &'a [u64], &'a mut [u64]);
        impl<const K: usize> Task for Keep<'_, K> {
            type Output = usize;

            #[inline(always)]
            fn run<I: Isa>(self, isa: I) -> usize {
                let Self(scheme, blocks, hashes, kept) = self;
                let (groups, rest) = hashes.as_chunks::<GROUP>();
                let mut count = 0;
                for &group in groups {
                    let block = scheme.block(isa.lanes(group));
                    let [from_start, from_end] =
                        [blocks.start.wrapping_neg(), blocks.end.wrapping_neg()];
                    // Inside the range, only the distance from its end is negative.
                    let inside =
                        block.add(block.splat(from_start)).xor(block.add(block.splat(from_end)));
                    let room = kept[count..].first_chunk_mut().expect("no more are kept than seen");
                    count += isa.compress(group, inside.into(), room);
                }
                for &hash in rest.iter().filter(|&&hash| blocks.contains(&scheme.block(hash))) {
                    kept[count] = hash;
                    count += 1;
                }
                count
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

    #[inline(always)]
    fn block<V: Lanes>(self, hash: V) -> V {
        mix(hash, self.salt).scale(self.blocks)
    }
}
