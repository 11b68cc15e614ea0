//! Drawing keys' words apart from setting their bits, so that threads can share the words out.
//!
//! A blocked segment draws one word from a hash, and the classic layout k. In both, the larger
//! word has the later block.

use crate::mixer;
use crate::simd::{Cpu, GROUP, Isa, Task, prefetch};
use core::ops::Range;

/// The hardware's own prefetcher starts slowly after each pause for inserting.
const HASHES_AHEAD: usize = 512;

#[derive(Clone, Copy)]
pub(crate) struct Draw {
    pub salt: u64,
    pub blocks: u32,
    pub words_a_key: usize,
}

impl Draw {
    /// The room that [`within`](Self::within) needs for this many keys.
    pub fn room(self, keys: usize) -> usize {
        keys.next_multiple_of(GROUP) * self.words_a_key
    }

    /// Writes the words whose block is in `blocks` to `kept`, and counts them. Some may repeat.
    pub fn within(self, cpu: Cpu, blocks: Range<u32>, hashes: &[u64], kept: &mut [u64]) -> usize {
        let first_word = |block: u32| (u128::from(block) << 64).div_ceil(self.blocks.into());
        let (first, last) = (first_word(blocks.start) as u64, (first_word(blocks.end) - 1) as u64);
        cpu.run(Sift { draw: self, first, last, hashes, kept })
    }
}

struct Sift<'a> {
    draw: Draw,
    first: u64,
    last: u64,
    hashes: &'a [u64],
    kept: &'a mut [u64],
}

impl Task for Sift<'_> {
    type Output = usize;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> usize {
        let Self { draw, first, last, hashes, kept } = self;
        let (groups, rest) = hashes.as_chunks::<GROUP>();
        let padded =
            rest.first().map(|&any| core::array::from_fn(|key| *rest.get(key).unwrap_or(&any)));
        let mut count = 0;
        for groups in [groups, padded.as_slice()] {
            for group in groups {
                prefetch(group.as_ptr().wrapping_add(HASHES_AHEAD).cast());
                let (mut words, mut left) =
                    (mixer::mix(isa.lanes(*group), draw.salt), draw.words_a_key);
                loop {
                    let room =
                        kept[count..].first_chunk_mut().expect("no more are kept than drawn");
                    count += isa.keep_between(words, first, last, room);
                    left -= 1;
                    if left == 0 {
                        break;
                    }
                    words = mixer::next(words);
                }
            }
        }
        count
    }
}
