//! Finding which part of a filter each hash or bit belongs to, so that threads can share it out.

use super::cache::prefetch;
use super::isa::{GROUP, Isa, Lanes};
use core::ops::Range;

/// The hardware's own prefetcher starts slowly after each pause for inserting.
const ITEMS_AHEAD: usize = 512;

/// Copies the items whose place is in `range` to `kept`, which is no shorter, and counts them.
/// Places are below 2^63.
#[inline(always)]
pub(crate) fn keep_within<I: Isa>(
    isa: I,
    place: impl Fn(I::Lanes) -> I::Lanes,
    range: Range<u64>,
    items: &[u64],
    kept: &mut [u64],
) -> usize {
    let (groups, rest) = items.as_chunks::<GROUP>();
    let mut count = 0;
    for group in groups {
        prefetch(group.as_ptr().wrapping_add(ITEMS_AHEAD).cast());
        let place = place(isa.lanes(*group));
        let from_start = place.add(place.splat(range.start.wrapping_neg()));
        let from_end = place.add(place.splat(range.end.wrapping_neg()));
        let room = kept[count..].first_chunk_mut().expect("no more are kept than seen");
        // Inside the range, only the distance from its end is negative.
        count += isa.compress(*group, from_start.xor(from_end).into(), room);
    }
    for &item in rest {
        kept[count] = item;
        count += usize::from(range.contains(&place(isa.lanes([item; GROUP])).into()[0]));
    }
    count
}

/// [`keep_within`] for items that are their own places.
pub(crate) struct KeepWithin<'a>(pub Range<u64>, pub &'a [u64], pub &'a mut [u64]);

impl super::isa::Task for KeepWithin<'_> {
    type Output = usize;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> usize {
        keep_within(isa, |item| item, self.0, self.1, self.2)
    }
}
