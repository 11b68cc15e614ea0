//! A segment with a count for each bit. This is part of the stored format.
//!
//! A clear bit counts 0. For a set bit, two *planes* of the block's size hold the count less one, as
//! its low and its high bit. Past 4 they stay at 3, and the rest is in the [`Spill`].

use super::kernel::Kernel;
use super::segment::{Segment, with_kernel};
use super::span::{self, without};
use super::spill::Spill;
use crate::bitmap;
use crate::simd::pipeline::{self, Scheme, Visit};
use crate::simd::{BLOCK_BYTES, Cpu, GROUP, Isa, Lanes, Task, prefetch};
use core::cell::RefCell;

/// Each block's planes lie together, the low one first.
pub(crate) const PLANES: usize = 2;

/// One segment's blocks and counts.
pub(crate) struct Counted<'a> {
    pub segment: Segment,
    pub blocks: &'a mut [u8],
    pub planes: &'a mut [u8],
    pub spill: &'a mut Spill,
    /// The bytes of the segments before it.
    pub start: usize,
}

impl Counted<'_> {
    #[inline(always)]
    fn with_counter<const UP: bool, R>(self, work: impl FnOnce(Counter<UP>) -> R) -> R {
        let Self { segment, blocks, planes, spill, start } = self;
        let len = segment.blocks as usize * BLOCK_BYTES;
        assert!(len > 0 && blocks.len() == len && planes.len() == len * PLANES);
        let (blocks, planes) = (blocks.as_mut_ptr(), planes.as_mut_ptr());
        work(Counter { blocks, planes, spill: &RefCell::new(spill), start })
    }

    /// With `UP`, counts a key and says whether it was new. Otherwise takes it off its counts if all
    /// its bits are set, and says whether they were.
    #[inline]
    pub fn count_one<const UP: bool>(self, cpu: Cpu, hash: u64) -> bool {
        let segment = self.segment;
        self.with_counter::<UP, _>(|counter| {
            with_kernel!(segment, |kernel| cpu.run(One { kernel, counter, hash }))
        })
    }

    /// [`count_one`](Self::count_one) for each hash in turn, into a bitmap.
    pub fn count<const UP: bool>(self, cpu: Cpu, hashes: &[u64], answers: &mut [u64]) {
        // The batch loop would fill a last group by visiting keys again, and so count them twice.
        let (segment, whole) = (self.segment, hashes.len() / GROUP * GROUP);
        answers[whole / 64..bitmap::words(hashes.len())].fill(0);
        self.with_counter::<UP, _>(|counter| {
            with_kernel!(segment, |kernel| {
                // SAFETY: `with_counter` checked that the blocks and planes have the kernel's size.
                unsafe {
                    let (base, hashes) = (counter.blocks, &hashes[..whole]);
                    pipeline::run_long(cpu, kernel, counter, base, hashes, answers);
                }
                for (key, &hash) in hashes.iter().enumerate().skip(whole) {
                    bitmap::assign(answers, key, cpu.run(One { kernel, counter, hash }));
                }
            });
        });
    }
}

/// Made only by [`Counted::with_counter`], which lends it the memory.
#[derive(Clone, Copy)]
struct Counter<'a, 'b, const UP: bool> {
    blocks: *mut u8,
    planes: *mut u8,
    spill: &'a RefCell<&'b mut Spill>,
    start: usize,
}

/// For each set of four words, all the bits of its members.
const WORD_MASKS: [[u64; 4]; 16] = {
    let (mut table, mut at) = ([[0; 4]; 16], 0);
    while at < 16 * 4 {
        table[at / 4][at % 4] = if (at / 4) >> (at % 4) & 1 != 0 { u64::MAX } else { 0 };
        at += 1;
    }
    table
};

impl<const UP: bool> Counter<'_, '_, UP> {
    #[inline(always)]
    fn offset(self, span: *const u8) -> usize {
        span.addr().wrapping_sub(self.blocks.addr())
    }

    /// The span in the low plane that goes with one in the blocks.
    #[inline(always)]
    fn low_plane<S: Scheme>(self, span: *const u8) -> *mut u8 {
        self.planes.wrapping_add(span::spread::<S>(self.offset(span), PLANES))
    }

    /// All the bits of those words of a span that have an entry in the spill.
    #[inline(always)]
    fn spilled_words<S: Scheme, I: Isa>(self, isa: I, span: *const u8) -> I::Lanes {
        let offset = self.start + self.offset(span);
        let words = usize::from(self.spill.borrow().pocket(offset / BLOCK_BYTES)[0]);
        let words = if S::SPAN_BYTES == BLOCK_BYTES { words } else { words >> (offset / 8 % 8) };
        isa.lanes(bytemuck::cast([WORD_MASKS[words % 16], WORD_MASKS[words / 16]]))
    }

    /// Counts the bits of a span whose planes are `full` in the spill, and returns those that it could.
    #[cold]
    #[inline(never)]
    fn count_in_spill(self, span: *const u8, full: [u64; GROUP]) -> [u64; GROUP] {
        let first = (self.start + self.offset(span)) as u64 * 8;
        let (mut spill, mut counted) = (self.spill.borrow_mut(), [0; GROUP]);
        // One branch for each word that has a bit, since which words do cannot be predicted.
        let words = (0..GROUP).fold(0, |words, word| words | u64::from(full[word] != 0) << word);
        bitmap::for_each_one(&[words], |word| {
            bitmap::for_each_one(&[u64::from_le(full[word])], |bit| {
                let position = first + (word * 64 + bit) as u64;
                if UP {
                    spill.add(position, 1);
                }
                counted[word] |= u64::from(UP || spill.take(position)) << bit;
            });
        });
        counted.map(u64::to_le)
    }

    /// # Safety
    /// `span` is a span of the blocks.
    #[inline(always)]
    unsafe fn step<S: Scheme, I: Isa>(self, isa: I, span: *mut u8, mut mask: I::Lanes) -> bool {
        let low_at = self.low_plane::<S>(span);
        let high_at = low_at.wrapping_add(BLOCK_BYTES);
        // SAFETY: each plane has a span for every span of the blocks.
        let (bits, low, high) = unsafe {
            let bits = span::read::<S, I>(isa, span);
            (bits, span::read::<S, I>(isa, low_at), span::read::<S, I>(isa, high_at))
        };
        let clear = without(mask, bits);
        if !UP && isa.any(clear) {
            return false;
        }
        let mut full = mask.and(low).and(high);
        if !UP {
            // A third of removals meet a count of 4 or more, and most of those are just 4.
            full = full.and(self.spilled_words::<S, I>(isa, span));
        }
        if isa.any(full) {
            mask = mask.xor(isa.lanes(self.count_in_spill(span, full.into())));
        }
        // Bits whose count passes between 0 and 1 change in the block, and the others in the planes.
        let flipped = if UP { clear } else { without(without(mask, low), high) };
        let stepped = without(mask, flipped);
        let carried = if UP { stepped.and(low) } else { without(stepped, low) };
        // SAFETY: as above.
        unsafe {
            span::write::<S, I>(span, bits.xor(flipped));
            span::write::<S, I>(low_at, low.xor(stepped));
            span::write::<S, I>(high_at, high.xor(carried));
        }
        !UP || isa.any(clear)
    }
}

impl<S: Scheme, const UP: bool> Visit<S> for Counter<'_, '_, UP> {
    const BYTES_FACTOR: usize = 1 + PLANES;
    const MOST_AHEAD: usize = 6;

    #[inline(always)]
    fn prefetch_beside(self, span: *const u8) {
        let low = self.low_plane::<S>(span);
        prefetch(low);
        prefetch(low.wrapping_add(BLOCK_BYTES));
        let block = (self.start + self.offset(span)) / BLOCK_BYTES;
        prefetch(self.spill.borrow().pocket(block).as_ptr());
    }

    #[inline(always)]
    unsafe fn visit<I: Isa>(self, isa: I, span: impl Fn(usize) -> *mut u8, spots: &S::Spots) -> u8 {
        let mut answers = 0;
        for (key, span) in pipeline::spans(span).into_iter().enumerate() {
            let mask = span::mask::<S, I>(isa, spots, key);
            // SAFETY: the caller's promise is the same as ours.
            answers |= u8::from(unsafe { self.step::<S, I>(isa, span, mask) }) << key;
        }
        answers
    }
}

/// The kernel is that of the counter's segment.
struct One<'a, 'b, const K: usize, const UP: bool> {
    kernel: Kernel<K>,
    counter: Counter<'a, 'b, UP>,
    hash: u64,
}

impl<const K: usize, const UP: bool> Task for One<'_, '_, K, UP> {
    type Output = bool;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> bool {
        let Self { kernel, counter, hash } = self;
        let (offset, mask) = span::locate(isa, kernel, hash);
        // SAFETY: the kernel placed the span within its bytes.
        unsafe { counter.step::<Kernel<K>, I>(isa, counter.blocks.add(offset), mask) }
    }
}

/// Adds another filter's counts to ours. Each side is all its blocks, and all its planes.
pub(crate) fn add_counts(
    (blocks, planes, spill): (&mut [u8], &mut [u8], &mut Spill),
    (their_blocks, their_planes, their_spill): (&[u8], &[u8], &Spill),
) {
    const WORDS: usize = BLOCK_BYTES / 8;
    let (planes, their_planes) = (planes.as_chunks_mut::<8>().0, their_planes.as_chunks::<8>().0);
    let majority = |a: u64, b: u64, c: u64| a & b | c & (a ^ b);
    let words = blocks.as_chunks_mut().0.iter_mut().zip(their_blocks.as_chunks().0);
    for (word, (bits, &their_bits)) in words.enumerate() {
        let low_at = word / WORDS * WORDS * PLANES + word % WORDS;
        let high_at = low_at + WORDS;
        let ours = [*bits, planes[low_at], planes[high_at]].map(u64::from_le_bytes);
        let theirs =
            [their_bits, their_planes[low_at], their_planes[high_at]].map(u64::from_le_bytes);
        // Where both have the bit, each side's planes lack one, and the sum's must lack only one.
        let both = ours[0] & theirs[0];
        let (low, carry) = (ours[1] ^ theirs[1] ^ both, majority(ours[1], theirs[1], both));
        let (high, over) = (ours[2] ^ theirs[2] ^ carry, majority(ours[2], theirs[2], carry));
        [*bits, planes[low_at], planes[high_at]] =
            [ours[0] | theirs[0], low | over, high | over].map(u64::to_le_bytes);
        bitmap::for_each_one(&[over], |bit| {
            spill.add(word as u64 * 64 + bit as u64, 1 + (low >> bit & 1) + 2 * (high >> bit & 1));
        });
    }
    spill.add_all(their_spill);
}
