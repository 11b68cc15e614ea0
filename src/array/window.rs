//! An array whose blocks are dealt in turn to a window's generations.

use super::blocks::Array;
use super::placement::Placement;
use super::subset::{CHUNK, narrow};
use crate::bitmap;
use crate::layout::blocked::{Generations, Segment, measured_rate_of_every};
use crate::simd::BLOCK_BYTES;
use crate::sizing::{Plan, Window};
use alloc::vec::Vec;
use core::ops::{Deref, DerefMut, Range};

type Block = [u8; BLOCK_BYTES];

impl Window {
    #[inline(always)]
    fn over(self, segment: Segment) -> Generations {
        let segment = Segment { blocks: self.blocks, ..segment };
        Generations { segment, count: self.generations.into(), current: self.current.into() }
    }
}

/// Not generic, so that the kernels are compiled once.
impl Placement {
    #[inline(always)]
    fn generations(&self, window: Window) -> impl Iterator<Item = (Generations, Range<usize>)> {
        self.segments().map(move |(segment, range)| (window.over(segment), range))
    }

    fn probe_one_in(&self, window: &Window, bytes: &[u8], hash: u64) -> bool {
        if let Some(segment) = self.blocked() {
            return window.over(segment).probe_one(self.cpu, bytes, hash);
        }
        self.generations(*window)
            .all(|(generations, range)| generations.probe_one(self.cpu, &bytes[range], hash))
    }

    fn insert_one_in(&self, window: &Window, bytes: &mut [u8], hash: u64) -> bool {
        if let Some(segment) = self.blocked() {
            return window.over(segment).insert_one(self.cpu, bytes, hash);
        }
        self.generations(*window).fold(false, |new, (generations, range)| {
            new | generations.insert_one(self.cpu, &mut bytes[range], hash)
        })
    }
}

impl<M: Deref<Target = [u8]>> Array<M> {
    #[inline]
    pub(crate) fn probe_one_in(&self, window: Window, hash: u64) -> bool {
        self.placement().probe_one_in(&window, &self.memory, hash)
    }

    pub(crate) fn probe_in(&self, window: Window, hashes: &[u64], found: &mut [u64]) {
        for (generations, range) in self.placement().generations(window) {
            let (is_first, bytes) = (range.start == 0, &self.memory[range]);
            let test = |hashes: &[u64], found: &mut [u64]| {
                generations.probe(self.cpu(), bytes, hashes, found);
            };
            if is_first { test(hashes, found) } else { narrow(hashes, found, bytes.len(), test) }
        }
    }

    /// Each generation's plan, and the share of its bits that are set. The current one comes first.
    pub(crate) fn fills_in(&self, window: Window) -> Vec<(Plan, f64)> {
        let mut ones = alloc::vec![0; window.generations.into()];
        self.cpu().vectorize(
            #[inline(always)]
            || {
                for run in self.memory.chunks(ones.len() * BLOCK_BYTES) {
                    for (ones, block) in ones.iter_mut().zip(run.as_chunks::<BLOCK_BYTES>().0) {
                        let words = block.as_chunks().0.iter().map(|&it| u64::from_ne_bytes(it));
                        *ones += words.map(|word| u64::from(word.count_ones())).sum::<u64>();
                    }
                }
            },
        );
        ones.rotate_left(window.current.into());
        let plan = window.generation_plan(&self.plan);
        let fill = |ones: u64| ones as f64 / (plan.size_in_bytes() as f64 * 8.0);
        ones.into_iter().map(|ones| (plan, fill(ones))).collect()
    }

    pub(crate) fn current_rate_in(&self, window: Window) -> f64 {
        let (cpu, k, count) = (self.cpu(), self.plan.segment_k.into(), window.generations.into());
        let segment_rate = |blocks: &[u8]| {
            let rate = |at| measured_rate_of_every(cpu, k, &blocks[at * BLOCK_BYTES..], count);
            Window::any_of((0..count).map(rate))
        };
        self.memory.chunks(self.plan.blocks as usize * BLOCK_BYTES).map(segment_rate).product()
    }
}

impl<M: DerefMut<Target = [u8]>> Array<M> {
    #[inline]
    pub(crate) fn insert_one_in(&mut self, window: Window, hash: u64) -> bool {
        let (placement, bytes) = self.parts_mut();
        placement.insert_one_in(&window, bytes, hash)
    }

    /// Puts every hash in the current generation. Sets the bit of each new one in `new`, if given,
    /// counted from the bit that comes with it.
    pub(crate) fn insert_in(
        &mut self,
        window: Window,
        hashes: &[u64],
        mut new: Option<(&mut [u64], usize)>,
    ) {
        let (placement, bytes) = self.parts_mut();
        for (generations, range) in placement.generations(window) {
            let Some((new, first)) = &mut new else {
                generations.insert(placement.cpu, &mut bytes[range], hashes, None);
                continue;
            };
            for (hashes, first) in hashes.chunks(8 * CHUNK).zip((*first..).step_by(8 * CHUNK)) {
                let here = &mut [0; 8 * CHUNK / 64][..bitmap::words(hashes.len())];
                generations.insert(placement.cpu, &mut bytes[range.clone()], hashes, Some(here));
                bitmap::set_from(new, first, here);
            }
        }
    }

    pub(crate) fn clear_current(&mut self, window: Window) {
        let blocks: &mut [Block] = self.memory.as_chunks_mut().0;
        let current = blocks[window.current.into()..].iter_mut().step_by(window.generations.into());
        current.for_each(|block| block.fill(0));
    }

    /// ORs each of their generations into ours of the same age. The two have one shape.
    pub(crate) fn union_in(&mut self, window: Window, other: &[u8], theirs: Window) {
        let count = usize::from(window.generations);
        let turn = (count + usize::from(theirs.current) - usize::from(window.current)) % count;
        let blocks: (&mut [Block], &[Block]) = (self.memory.as_chunks_mut().0, other.as_chunks().0);
        for (ours, theirs) in blocks.0.chunks_mut(count).zip(blocks.1.chunks(count)) {
            for (ours, theirs) in ours.iter_mut().zip(theirs[turn..].iter().chain(theirs)) {
                *ours = core::array::from_fn(|at| ours[at] | theirs[at]);
            }
        }
    }
}
