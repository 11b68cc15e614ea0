//! The counts beside an array's blocks.

use super::blocks::Array;
use super::placement::Placement;
use super::subset::CHUNK;
use crate::bitmap;
use crate::error::Result;
use crate::layout::blocked::{Counted, PLANES, Segment, Spill, add_counts};
use crate::memory::Memory;
use crate::sizing::Plan;
use core::ops::{Deref, DerefMut, Range};

/// How many keys have set each bit of an array.
#[derive(Clone)]
pub(crate) struct Counts<M> {
    pub planes: M,
    pub spill: Spill,
}

impl Counts<Memory> {
    pub fn empty(plan: &Plan) -> Result<Self> {
        let planes = Memory::zeroed(plan.size_in_bytes() * PLANES as u64)?;
        Ok(Self { planes, spill: Spill::new(plan.size_in_bytes())? })
    }
}

impl<M: DerefMut<Target = [u8]>> Counts<M> {
    #[inline(always)]
    fn with<'a>(&'a mut self, array: &'a mut Array<M>) -> Counting<'a> {
        let (placement, blocks) = array.parts_mut();
        Counting { placement, blocks, planes: &mut self.planes, spill: &mut self.spill }
    }

    #[inline]
    pub fn insert_one(&mut self, array: &mut Array<M>, hash: u64) -> bool {
        self.with(array).insert_one(hash)
    }

    pub fn insert(&mut self, array: &mut Array<M>, hashes: &[u64], new: Option<&mut [u64]>) {
        self.with(array).insert(hashes, new);
    }

    #[inline]
    pub fn remove_one(&mut self, array: &mut Array<M>, hash: u64) -> bool {
        self.with(array).remove_one(hash)
    }

    pub fn remove(&mut self, array: &mut Array<M>, hashes: &[u64], removed: &mut [u64]) {
        self.with(array).remove(hashes, removed);
    }

    /// `other` has the same plan.
    pub fn add<N: Deref<Target = [u8]>>(
        &mut self,
        array: &mut Array<M>,
        (other, counts): (&Array<N>, &Counts<N>),
    ) {
        add_counts(
            (&mut array.memory, &mut self.planes, &mut self.spill),
            (&other.memory, &counts.planes, &counts.spill),
        );
    }

    pub fn clear(&mut self) {
        self.planes.fill(0);
        self.spill.clear();
    }
}

/// Not generic, so that the batch loops are compiled once.
struct Counting<'a> {
    placement: &'a Placement,
    blocks: &'a mut [u8],
    planes: &'a mut [u8],
    spill: &'a mut Spill,
}

impl Counting<'_> {
    #[inline(always)]
    fn segment(&mut self, (segment, range): (Segment, Range<usize>)) -> Counted<'_> {
        let (start, planes) =
            (range.start, &mut self.planes[range.start * PLANES..range.end * PLANES]);
        Counted { segment, blocks: &mut self.blocks[range], planes, spill: self.spill, start }
    }

    /// The one segment of the blocked layout.
    #[inline(always)]
    fn whole(&mut self, segment: Segment) -> Counted<'_> {
        Counted { segment, blocks: self.blocks, planes: self.planes, spill: self.spill, start: 0 }
    }

    fn insert_one(&mut self, hash: u64) -> bool {
        let (placement, mut new) = (self.placement, false);
        if let Some(segment) = placement.blocked() {
            return self.whole(segment).count_one::<true>(placement.cpu, hash);
        }
        for segment in placement.segments() {
            new |= self.segment(segment).count_one::<true>(placement.cpu, hash);
        }
        new
    }

    fn insert(&mut self, hashes: &[u64], mut new: Option<&mut [u64]>) {
        let placement = self.placement;
        new.iter_mut().for_each(|new| new[..bitmap::words(hashes.len())].fill(0));
        for segment in placement.segments() {
            for (hashes, first) in hashes.chunks(8 * CHUNK).zip((0..).step_by(8 * CHUNK)) {
                let here = &mut [0; 8 * CHUNK / 64][..bitmap::words(hashes.len())];
                self.segment(segment.clone()).count::<true>(placement.cpu, hashes, here);
                new.iter_mut().for_each(|new| bitmap::set_from(new, first, here));
            }
        }
    }

    fn remove_one(&mut self, hash: u64) -> bool {
        let placement = self.placement;
        if let Some(segment) = placement.blocked() {
            return self.whole(segment).count_one::<false>(placement.cpu, hash);
        }
        // No segment may change unless all hold the key.
        placement.probe_one(self.blocks, hash)
            && placement
                .segments()
                .all(|segment| self.segment(segment).count_one::<false>(placement.cpu, hash))
    }

    fn remove(&mut self, hashes: &[u64], removed: &mut [u64]) {
        let placement = self.placement;
        if let Some(segment) = placement.blocked() {
            return self.whole(segment).count::<false>(placement.cpu, hashes, removed);
        }
        // A key's answer depends on all the segments, after the keys before it. The probe only drops
        // the keys that are absent already, and fetches the others' blocks.
        for (hashes, removed) in hashes.chunks(CHUNK).zip(removed.chunks_mut(CHUNK / 64)) {
            let found = &mut [0; CHUNK / 64][..bitmap::words(hashes.len())];
            placement.probe(self.blocks, hashes, found);
            removed[..found.len()].fill(0);
            bitmap::for_each_one(found, |key| {
                bitmap::assign(removed, key, self.remove_one(hashes[key]));
            });
        }
    }
}
