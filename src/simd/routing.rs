//! Finding which part of a filter each hash or bit belongs to, so that threads can share it out.

use super::blocked::Blocked;
use super::mixer::{Lanes, mix, scale_by_halves};
use super::{Cpu, GROUP, Isa, Task, prefetch};
use core::ops::Range;

/// Gives an item its place in the filter, which is below 2^63.
pub(crate) trait Route: Copy {
    fn place<V: Lanes>(self, item: V) -> V;
}

/// For items that are their own places.
#[derive(Clone, Copy)]
pub(crate) struct AsIs;

impl Route for AsIs {
    #[inline(always)]
    fn place<V: Lanes>(self, item: V) -> V {
        item
    }
}

/// A hash's place is its block.
impl<const K: usize> Route for Blocked<K> {
    #[inline(always)]
    fn place<V: Lanes>(self, hash: V) -> V {
        mix(hash, self.salt).scale(self.blocks)
    }
}

/// The hardware's own prefetcher starts slowly after each pause for inserting.
const ITEMS_AHEAD: usize = 512;

/// Copies the items whose place is in `range` to `kept`, which is no shorter, and counts them.
pub(crate) fn keep_within(
    cpu: Cpu,
    route: impl Route,
    range: Range<u64>,
    items: &[u64],
    kept: &mut [u64],
) -> usize {
    struct Keep<'a, R>(R, Range<u64>, &'a [u64], &'a mut [u64]);
    impl<R: Route> Task for Keep<'_, R> {
        type Output = usize;

        #[inline(always)]
        fn run<I: Isa>(self, isa: I) -> usize {
            let Self(route, range, items, kept) = self;
            let (groups, rest) = items.as_chunks::<GROUP>();
            let mut count = 0;
            for group in groups {
                prefetch(group.as_ptr().wrapping_add(ITEMS_AHEAD).cast());
                let place = route.place(isa.lanes(*group));
                let from_start = place.add(place.splat(range.start.wrapping_neg()));
                let from_end = place.add(place.splat(range.end.wrapping_neg()));
                let room = kept[count..].first_chunk_mut().expect("no more are kept than seen");
                // Inside the range, only the distance from its end is negative.
                count += isa.compress(*group, from_start.xor(from_end).into(), room);
            }
            for &item in rest.iter().filter(|&&item| range.contains(&route.place(item))) {
                kept[count] = item;
                count += 1;
            }
            count
        }
    }
    cpu.run(Keep(route, range, items, kept))
}

impl<const K: usize> Blocked<K> {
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
}
