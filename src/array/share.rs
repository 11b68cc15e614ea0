//! Sharing a large array out among threads, each of which owns a range of its blocks.

use super::blocks::Array;
use super::crew;
use crate::layout::draw::Draw;
use crate::memory::Memory;
use crate::simd::{BLOCK_BYTES, Cpu, GROUP, Lanes};

/// Up to this many workers, it is quicker for each to sift every word for its own than to sort them.
const MAX_SIFTING_WORKERS: usize = 8;

/// Words sifted at a time: enough that the misses of those kept overlap.
const SIFTED: usize = 1 << 14;

/// Words that each worker sorts in a round.
const SORTED: usize = 1 << 17;

/// The most ranges that words are sorted into.
const RANGES: usize = 256;

/// A sorting worker's scratch: where each range starts, its words sorted, and its words as drawn.
const PART: usize = RANGES + 1 + 2 * SORTED;

/// Sets the bits of drawn words in a range of a segment, and is told the byte at which it starts.
type Write<'a> = &'a (dyn Fn(&mut [u8], usize, &[u64]) + Sync);

pub(super) struct Sharer {
    workers: usize,
    /// An equal part for each worker.
    scratch: Memory,
}

impl Sharer {
    pub fn new(workers: usize) -> Option<Self> {
        let words = if workers <= MAX_SIFTING_WORKERS { SIFTED } else { PART };
        Some(Self { workers, scratch: Memory::zeroed((8 * words * workers) as u64).ok()? })
    }

    pub fn insert(&mut self, array: &mut Array<&mut [u8]>, hashes: &[u64]) {
        let (placement, cpu, blocks) = (*array.placement(), array.cpu(), array.plan.blocks);
        let share = if self.workers <= MAX_SIFTING_WORKERS { Self::sift } else { Self::sort };
        if let Some(classic) = placement.classic() {
            let draw = Draw { salt: classic.salt, blocks, words_a_key: classic.k.into() };
            let write =
                |range: &mut [u8], start, words: &[u64]| classic.insert_drawn(range, start, words);
            return share(self, cpu, draw, array.memory, hashes, &write);
        }
        for (segment, bytes) in placement.segments() {
            let draw = Draw { salt: segment.salt, blocks, words_a_key: 1 };
            let write = |range: &mut [u8], start, words: &[u64]| {
                segment.insert_drawn(cpu, range, start, words)
            };
            share(self, cpu, draw, &mut array.memory[bytes], hashes, &write);
        }
    }

    /// Has each worker draw every word, and keep those of its own range.
    fn sift(&mut self, cpu: Cpu, draw: Draw, segment: &mut [u8], hashes: &[u64], write: Write) {
        let share = segment.len().div_ceil(self.workers).next_multiple_of(BLOCK_BYTES);
        let scratch = bytemuck::cast_slice_mut(&mut self.scratch).chunks_mut(SIFTED);
        let jobs = segment.chunks_mut(share).zip(scratch).enumerate();
        crew::for_each(self.workers, jobs, |(index, (range, kept))| {
            let block = |byte| ((index * share + byte) / BLOCK_BYTES) as u32;
            for hashes in hashes.chunks(SIFTED / draw.room(GROUP) * GROUP) {
                let count = draw.within(cpu, block(0)..block(range.len()), hashes, kept);
                write(range, index * share, &kept[..count]);
            }
        });
    }

    /// Has each worker sort its part of a round's words by range, then write whole ranges.
    fn sort(&mut self, cpu: Cpu, draw: Draw, segment: &mut [u8], hashes: &[u64], write: Write) {
        // A power of two makes the range a shift. Several ranges a worker even out the load.
        let blocks_log2 =
            draw.blocks.div_ceil(RANGES.min(4 * self.workers) as u32).next_power_of_two().ilog2();
        let range_of = |word: u64| (word.scale(draw.blocks) >> blocks_log2) as usize;
        let (part, range_bytes) = (SORTED / draw.room(GROUP) * GROUP, BLOCK_BYTES << blocks_log2);
        for hashes in hashes.chunks(part * self.workers) {
            let scratch = bytemuck::cast_slice_mut(&mut self.scratch).chunks_mut(PART);
            let parts = hashes.chunks(hashes.len().div_ceil(self.workers));
            let used = parts.len();
            crew::for_each(used, parts.zip(scratch), |(hashes, part)| {
                let (sorted, drawn) = part.split_at_mut(PART - SORTED);
                let count = draw.within(cpu, 0..draw.blocks, hashes, drawn);
                counting_sort(&drawn[..count], sorted, range_of);
            });
            let parts = bytemuck::cast_slice::<_, u64>(&self.scratch).chunks(PART).take(used);
            let ranges = segment.chunks_mut(range_bytes).enumerate();
            crew::for_each(self.workers, ranges, |(index, range)| {
                for (starts, sorted) in parts.clone().map(|part| part.split_at(RANGES + 1)) {
                    write(
                        range,
                        index * range_bytes,
                        &sorted[starts[index] as usize..starts[index + 1] as usize],
                    );
                }
            });
        }
    }
}

/// Writes where each range's words start, and then the words.
fn counting_sort(words: &[u64], output: &mut [u64], range_of: impl Fn(u64) -> usize) {
    let (bounds, sorted) = output.split_at_mut(RANGES + 1);
    bounds.fill(0);
    words.iter().for_each(|&word| bounds[range_of(word)] += 1);
    (1..=RANGES).for_each(|range| bounds[range] += bounds[range - 1]);
    for &word in words {
        let bound = &mut bounds[range_of(word)];
        *bound -= 1;
        sorted[*bound as usize] = word;
    }
}
