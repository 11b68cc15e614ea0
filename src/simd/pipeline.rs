//! The batch loop: work out where keys' bits lie, prefetch them, and visit them a little later.

use super::cache::{BLOCK_BYTES, outgrows_cache, prefetch};
use super::cpu::Cpu;
use super::isa::{GROUP, Isa, Task};
use crate::bitmap;
use core::mem::MaybeUninit;

/// Groups between placing a key and visiting it. 128 keys cover the latency of memory.
const AHEAD: usize = 16;
const RING: usize = 2 * AHEAD;

/// The hardware's own prefetcher falls behind on the keys while it is busy with blocks.
const HASHES_AHEAD: usize = 256;

/// A layout that keeps all of a key's bits in one short span of bytes.
///
/// # Safety
/// Every span that `place` yields lies within `bytes()`.
pub(crate) unsafe trait Scheme: Copy {
    /// Where a group's bits lie.
    type Spots: Copy;

    /// The bytes that the filter takes.
    fn bytes(self) -> usize;

    fn place<I: Isa>(self, isa: I, hashes: [u64; GROUP]) -> Self::Spots;

    /// The byte offset of each key's span.
    fn offsets(spots: &Self::Spots) -> &[u64; GROUP];

    /// The length of a span, a power of two that divides every offset.
    const SPAN_BYTES: usize;

    /// Sets the bits of one key of a group, and says whether any was clear.
    ///
    /// # Safety
    /// `span` is valid to read and write for `SPAN_BYTES`.
    unsafe fn set<I: Isa>(isa: I, span: *mut u8, spots: &Self::Spots, key: usize) -> bool;

    /// # Safety
    /// `base` is valid to read for the `bytes()` of the scheme that placed `spots`.
    unsafe fn test<I: Isa>(isa: I, base: *const u8, spots: &Self::Spots) -> u8;
}

/// What to do at each group's spots.
pub(crate) trait Visit<S: Scheme> {
    const ALWAYS_PREFETCH: bool = false;

    /// Where the span at `offset` is, for prefetching.
    fn address(&self, offset: u64) -> *const u8;

    fn visit<I: Isa>(&mut self, isa: I, group: usize, spots: &S::Spots);
}

/// One run of the loop.
pub(crate) struct Batch<'a, S, V> {
    scheme: S,
    hashes: &'a [u64],
    visitor: V,
    outgrows_cache: bool,
}

impl<'a, S: Scheme, V: Visit<S>> Batch<'a, S, V> {
    /// `visitor` only ever sees spots that `scheme` placed. A short last group repeats its last key.
    pub fn new(scheme: S, hashes: &'a [u64], visitor: V) -> Self {
        Self { scheme, hashes, visitor, outgrows_cache: outgrows_cache(scheme.bytes()) }
    }

    #[inline(always)]
    fn place<I: Isa>(&self, isa: I, hashes: &[u64; GROUP], slot: &mut MaybeUninit<S::Spots>) {
        let spots = slot.write(self.scheme.place(isa, *hashes));
        if V::ALWAYS_PREFETCH || self.outgrows_cache {
            prefetch(hashes.as_ptr().wrapping_add(HASHES_AHEAD).cast());
            self.prefetch(spots, 0);
            let straddles_lines = !self.visitor.address(0).addr().is_multiple_of(S::SPAN_BYTES);
            if straddles_lines {
                self.prefetch(spots, S::SPAN_BYTES - 1);
            }
        }
    }

    #[inline(always)]
    fn prefetch(&self, spots: &S::Spots, byte_in_span: usize) {
        for offset in S::offsets(spots) {
            // SAFETY: `offset` is a reference. A volatile read keeps it a load, which is cheaper
            // than extracting a lane.
            let offset = unsafe { (&raw const *offset).read_volatile() };
            prefetch(self.visitor.address(offset).wrapping_add(byte_in_span));
        }
    }
}

impl<S: Scheme, V: Visit<S>> Task for Batch<'_, S, V> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(mut self, isa: I) {
        const { assert!(S::SPAN_BYTES <= BLOCK_BYTES && AHEAD < RING) };
        let (whole, rest) = self.hashes.as_chunks::<GROUP>();
        let (leading, later) = whole.split_at(whole.len().min(AHEAD));
        let mut ring = [MaybeUninit::<S::Spots>::uninit(); RING];
        for (hashes, slot) in leading.iter().zip(&mut ring) {
            self.place(isa, hashes, slot);
        }
        for (group, hashes) in later.iter().enumerate() {
            self.place(isa, hashes, &mut ring[(group + AHEAD) % RING]);
            // SAFETY: this group was placed in this slot, `AHEAD` groups ago.
            self.visitor.visit(isa, group, unsafe { ring[group % RING].assume_init_ref() });
        }
        if !rest.is_empty() {
            let padded = core::array::from_fn(|key| rest[key.min(rest.len() - 1)]);
            self.place(isa, &padded, &mut ring[whole.len() % RING]);
        }
        for group in later.len()..self.hashes.len().div_ceil(GROUP) {
            // SAFETY: this group was placed in this slot, at most `AHEAD` groups before the last.
            self.visitor.visit(isa, group, unsafe { ring[group % RING].assume_init_ref() });
        }
    }
}

/// Writes each key's answer to `found`: a bitmap that starts at the lowest bit of its first word.
pub(crate) fn probe<S: Scheme>(
    cpu: Cpu,
    scheme: S,
    filter: &[u8],
    hashes: &[u64],
    found: &mut [u64],
) {
    struct Test<'a> {
        base: *const u8,
        found: &'a mut [u8],
    }
    impl<S: Scheme> Visit<S> for Test<'_> {
        #[inline(always)]
        fn address(&self, offset: u64) -> *const u8 {
            self.base.wrapping_add(offset as usize)
        }
        #[inline(always)]
        fn visit<I: Isa>(&mut self, isa: I, group: usize, spots: &S::Spots) {
            // SAFETY: `base` is the start of a slice of the scheme's length.
            self.found[group] = unsafe { S::test(isa, self.base, spots) };
        }
    }
    let base = filter[..scheme.bytes()].as_ptr();
    bitmap::write_bytes(found, hashes.len(), |found| {
        cpu.run(Batch::new(scheme, hashes, Test { base, found }));
    });
}

/// Inserts keys in order, and marks in `new`, if given, those that set a bit.
pub(crate) fn insert<S: Scheme>(
    cpu: Cpu,
    scheme: S,
    filter: &mut [u8],
    hashes: &[u64],
    new: Option<&mut [u64]>,
) {
    struct Set<'a, const REPORT: bool> {
        base: *mut u8,
        new: &'a mut [u8],
    }
    impl<S: Scheme, const REPORT: bool> Visit<S> for Set<'_, REPORT> {
        #[inline(always)]
        fn address(&self, offset: u64) -> *const u8 {
            self.base.wrapping_add(offset as usize)
        }
        #[inline(always)]
        fn visit<I: Isa>(&mut self, isa: I, group: usize, spots: &S::Spots) {
            let mut new = 0;
            for (key, &offset) in S::offsets(spots).iter().enumerate() {
                // SAFETY: `base` is the start of a slice of the scheme's length, which only we can reach.
                let changed = unsafe { S::set(isa, self.base.add(offset as usize), spots, key) };
                new |= u8::from(changed) << key;
            }
            if REPORT {
                self.new[group] = new;
            }
        }
    }
    let base = filter[..scheme.bytes()].as_mut_ptr();
    match new {
        None => cpu.run(Batch::new(scheme, hashes, Set::<false> { base, new: &mut [] })),
        Some(new) => bitmap::write_bytes(new, hashes.len(), |new| {
            cpu.run(Batch::new(scheme, hashes, Set::<true> { base, new }));
        }),
    }
}

/// Inserts keys whose spans all lie in `range`, which begins at byte `start` of the filter.
#[cfg(feature = "rayon")]
pub(crate) fn insert_within<S: Scheme>(
    cpu: Cpu,
    scheme: S,
    range: &mut [u8],
    start: u64,
    hashes: &[u64],
) {
    struct SetWithin<'a> {
        range: &'a mut [u8],
        start: u64,
    }
    impl<S: Scheme> Visit<S> for SetWithin<'_> {
        #[inline(always)]
        fn address(&self, offset: u64) -> *const u8 {
            self.range.as_ptr().wrapping_add(offset.wrapping_sub(self.start) as usize)
        }
        #[inline(always)]
        fn visit<I: Isa>(&mut self, isa: I, _: usize, spots: &S::Spots) {
            for (key, &offset) in S::offsets(spots).iter().enumerate() {
                let span = &mut self.range[(offset - self.start) as usize..][..S::SPAN_BYTES];
                // SAFETY: `span` is a slice of a span's length.
                unsafe { S::set(isa, span.as_mut_ptr(), spots, key) };
            }
        }
    }
    cpu.run(Batch::new(scheme, hashes, SetWithin { range, start }));
}
