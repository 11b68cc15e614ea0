//! The batch loop: work out where keys' bits lie, prefetch them, and visit them a little later.

use super::backend::Backend;
use super::cache::{LAST_CACHE_BYTES, outgrows_cache, prefetch};
use super::cpu::Cpu;
use super::isa::{GROUP, Isa, Task, load, opaque, rolled};
use crate::bitmap;
use core::mem::MaybeUninit;

/// Groups whose spots are kept.
const RING: usize = 32;

/// Groups between placing a key and prefetching it, so that the prefetch never waits for the mixer.
const SETTLE: usize = 4;

/// Up to this many keys skip the ring, whose setting up would cost more than they do.
const SHORT: usize = 64;

/// The hardware's own prefetcher falls behind on the keys while it is busy with blocks.
const HASHES_AHEAD: usize = 384;

/// A layout that keeps all of a key's bits in one short span of bytes.
///
/// # Safety
/// Every span that `place` and `offset` yield lies within `bytes()`.
pub(crate) unsafe trait Scheme: Copy {
    /// Where a group's bits lie.
    type Spots: Copy;

    /// The length of a span: a power of two, at most a cache line, that divides every offset.
    const SPAN_BYTES: usize;

    /// The bytes that the filter takes.
    fn bytes(self) -> usize;

    fn place<I: Isa>(self, isa: I, hashes: [u64; GROUP]) -> Self::Spots;

    /// The byte offset of one key's span.
    fn offset<I: Isa>(self, isa: I, spots: &Self::Spots, key: usize) -> usize;

    /// Sets the bits of one key of a group, and says whether any was clear.
    ///
    /// # Safety
    /// `span` is valid to read and write for `SPAN_BYTES`.
    unsafe fn set<I: Isa>(isa: I, span: *mut u8, spots: &Self::Spots, key: usize) -> bool;

    /// Tests a group. Bit `i` of the result is key `i`'s answer.
    ///
    /// # Safety
    /// `span` gives each key's span, valid to read for `SPAN_BYTES`.
    unsafe fn test<I: Isa>(isa: I, span: impl Fn(usize) -> *const u8, spots: &Self::Spots) -> u8;
}

/// What to do at each group's spots.
pub(crate) trait Visit<S: Scheme>: Copy {
    const ANSWERS: bool = true;
    const WRITES: bool = true;
    const ALWAYS_PREFETCH: bool = false;
    const BEST: Backend = Backend::Avx512Bw;
    /// The memory that it reaches, over the scheme's own.
    const BYTES_FACTOR: usize = 1;
    /// The most groups to prefetch ahead. With several lines a key, more would overflow L1.
    const MOST_AHEAD: usize = RING;

    /// Asks for the other lines that a visit to this span reaches.
    #[inline(always)]
    fn prefetch_beside(self, _span: *const u8) {}

    /// Bit `i` of the result is key `i`'s answer.
    ///
    /// # Safety
    /// `span` gives each key's span, in the memory that [`run_long`] was given.
    unsafe fn visit<I: Isa>(self, isa: I, span: impl Fn(usize) -> *mut u8, spots: &S::Spots) -> u8;
}

/// A group's spans. A visitor that writes takes them all first: where the CPU lets no load pass a
/// store whose address is unknown, each key would otherwise wait for the last one's address.
#[inline(always)]
pub(crate) fn spans(span: impl Fn(usize) -> *mut u8) -> [*mut u8; GROUP] {
    [span(0), span(1), span(2), span(3), span(4), span(5), span(6), span(7)]
}

/// Visits the hashes in order. Some may be visited again, and that answer is dropped. `answers` is
/// a bitmap, whose unused bits end up clear.
///
/// # Safety
/// `visitor` may reach the span of each hash, counted from `base`.
#[inline(never)]
pub(crate) unsafe fn run_long<S: Scheme, V: Visit<S>>(
    cpu: Cpu,
    scheme: S,
    visitor: V,
    base: *mut u8,
    hashes: &[u64],
    answers: &mut [u64],
) {
    let keys = hashes.len();
    let padded: [u64; GROUP];
    let hashes = match keys {
        0 => return,
        GROUP.. => hashes,
        _ => {
            padded = core::array::from_fn(|key| hashes[key.min(keys - 1)]);
            &padded
        }
    };
    let bytes = scheme.bytes().saturating_mul(V::BYTES_FACTOR);
    // AVX-512's stores wait on L2, where the other loops have work to do meanwhile.
    let weight = if V::WRITES && cpu.has_avx512() { 4 } else { 1 };
    let prefetch_ahead = match bytes {
        // 128 keys cover the latency of memory.
        LAST_CACHE_BYTES.. => 16,
        _ if V::ALWAYS_PREFETCH || outgrows_cache(bytes * weight) => 8,
        _ => 0,
    };
    let prefetch_ahead = V::MOST_AHEAD.min(prefetch_ahead);
    let long = |answers: &mut [u8]| {
        cpu.run(Long { batch: Batch { scheme, visitor, base }, hashes, prefetch_ahead, answers });
        if let Some(last) = answers.get_mut((keys - 1) / GROUP) {
            *last >>= hashes.len().wrapping_neg() % GROUP;
        }
    };
    if V::ANSWERS { bitmap::write_bytes(answers, keys, long) } else { long(&mut []) }
}

/// [`run_long`], and its short form for the batches that gain from it.
///
/// # Safety
/// As for `run_long`.
#[inline(always)]
unsafe fn run<S: Scheme, V: Visit<S>>(
    cpu: Cpu,
    scheme: S,
    visitor: V,
    base: *mut u8,
    hashes: &[u64],
    answers: &mut [u64],
) {
    if cpu.has_avx2() && (GROUP..=SHORT).contains(&hashes.len()) {
        let word = cpu.run(Short { scheme, visitor, base, hashes });
        if V::ANSWERS {
            answers[0] = word;
        }
    } else {
        // SAFETY: the caller's promise is the same as ours.
        unsafe { run_long(cpu, scheme, visitor, base, hashes, answers) };
    }
}

/// Made only for [`run`] and [`run_long`], whose callers vouch for the spans.
#[derive(Clone, Copy)]
struct Batch<S, V> {
    scheme: S,
    visitor: V,
    base: *mut u8,
}

impl<S: Scheme, V: Visit<S>> Batch<S, V> {
    /// A short last group overlaps the one before it.
    ///
    /// # Safety
    /// There is a whole group of `hashes`.
    #[inline(always)]
    unsafe fn place<I: Isa>(self, isa: I, hashes: &[u64], group: usize) -> S::Spots {
        let start = (group * GROUP).min(hashes.len() - GROUP);
        // SAFETY: a whole group lies there.
        self.scheme.place(isa, unsafe { *hashes.as_ptr().add(start).cast() })
    }

    #[inline(always)]
    fn span<I: Isa>(self, isa: I, spots: &S::Spots, key: usize) -> *mut u8 {
        self.base.wrapping_add(self.scheme.offset(isa, spots, key))
    }

    #[inline(always)]
    fn prefetch<I: Isa>(self, isa: I, spots: &S::Spots, keys: usize, byte_in_span: usize) {
        for key in 0..keys {
            let span = self.span(isa, spots, key % GROUP).wrapping_add(byte_in_span);
            prefetch(span);
            self.visitor.prefetch_beside(span);
        }
    }

    #[inline(always)]
    fn visit<I: Isa>(self, isa: I, spots: &S::Spots) -> u8 {
        // SAFETY: the scheme placed these spots.
        unsafe {
            self.visitor.visit(
                isa,
                #[inline(always)]
                |key| self.span(isa, spots, key),
                spots,
            )
        }
    }
}

/// It holds no [`Batch`], whose copying would stall on the stores that had just made it.
struct Short<'a, S, V> {
    scheme: S,
    visitor: V,
    base: *mut u8,
    hashes: &'a [u64],
}

impl<S: Scheme, V: Visit<S>> Task for Short<'_, S, V> {
    type Output = u64;
    const BEST: Backend = V::BEST;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> u64 {
        if !I::HAS_AVX2 {
            unreachable!("the portable loop gains nothing from a short form");
        }
        // Otherwise one wide load reads its fields, and stalls on the caller's stores of them.
        let batch = Batch { scheme: load(&self.scheme), visitor: self.visitor, base: self.base };
        let hashes = self.hashes;
        let mut spots = [MaybeUninit::<S::Spots>::uninit(); SHORT / GROUP];
        // Opaque, or these loops would be unrolled eight times.
        let groups = opaque(hashes.len().div_ceil(GROUP) as u64) as usize;
        for group in 0..groups {
            // SAFETY: `run` checked the length.
            spots[group % (SHORT / GROUP)].write(unsafe { batch.place(isa, hashes, group) });
        }
        // AVX2's visits are so long that only a few keys' misses would overlap.
        if !I::HAS_AVX512 && batch.scheme.bytes() >= LAST_CACHE_BYTES {
            for group in 0..groups {
                // SAFETY: the loop above wrote it.
                let spots = unsafe { spots[group % (SHORT / GROUP)].assume_init_ref() };
                batch.prefetch(isa, spots, GROUP, 0);
            }
        }
        let (mut word, mut answers) = (0, 0);
        for group in 0..groups {
            word |= u64::from(answers) << ((group * GROUP).wrapping_sub(GROUP) % 64);
            // SAFETY: the first loop wrote it.
            answers = batch.visit(isa, unsafe { spots[group % (SHORT / GROUP)].assume_init_ref() });
        }
        // A key that is visited again is found again, and is not new again.
        if V::ANSWERS { word | u64::from(answers) << (hashes.len() - GROUP) } else { 0 }
    }
}

struct Long<'a, S, V> {
    batch: Batch<S, V>,
    hashes: &'a [u64],
    /// Groups between prefetching a key and visiting it, or 0 if that does not pay.
    prefetch_ahead: usize,
    answers: &'a mut [u8],
}

impl<S: Scheme, V: Visit<S>> Task for Long<'_, S, V> {
    type Output = ();
    const BEST: Backend = V::BEST;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        let Self { batch, hashes, prefetch_ahead, answers } = self;
        let groups = hashes.len().div_ceil(GROUP);
        let place_ahead = if prefetch_ahead == 0 { RING / 2 } else { prefetch_ahead + SETTLE };
        assert!(hashes.len() >= GROUP && place_ahead < RING);
        let answers = if V::ANSWERS { &mut answers[..groups] } else { answers };
        let prefetched = if prefetch_ahead == 0 { 0 } else { groups };
        let mut ring = [MaybeUninit::<S::Spots>::uninit(); RING];
        // SAFETY: there is a whole group. Each group that is read was placed in its slot, fewer than
        // `RING` groups ago.
        unsafe {
            for group in 0..groups.min(place_ahead) {
                ring[group % RING].write(batch.place(isa, hashes, group));
            }
            for group in 0..prefetched.min(prefetch_ahead) {
                batch.prefetch(isa, ring[group % RING].assume_init_ref(), rolled(), 0);
            }
            // A probe in cache is so quick that the checks below would be a tenth of it.
            let is_quick = I::HAS_AVX2 && V::ANSWERS && !V::WRITES && prefetch_ahead == 0;
            let later = hashes.as_chunks().0.get(place_ahead..).filter(|_| is_quick).unwrap_or(&[]);
            for (group, (&hashes, answer)) in later.iter().zip(&mut *answers).enumerate() {
                ring[(group + RING / 2) % RING].write(batch.scheme.place(isa, hashes));
                *answer = batch.visit(isa, ring[group % RING].assume_init_ref());
            }
            for group in later.len()..groups {
                let (placed, fetched) = (group + place_ahead, group + prefetch_ahead);
                if placed < groups {
                    ring[placed % RING].write(batch.place(isa, hashes, placed));
                }
                if fetched < prefetched {
                    prefetch(hashes.as_ptr().wrapping_add(group * GROUP + HASHES_AHEAD).cast());
                    let spots = ring[fetched % RING].assume_init_ref();
                    batch.prefetch(isa, spots, GROUP, 0);
                    let straddles_lines = !batch.base.addr().is_multiple_of(S::SPAN_BYTES);
                    if straddles_lines {
                        batch.prefetch(isa, spots, rolled(), S::SPAN_BYTES - 1);
                    }
                }
                let answer = batch.visit(isa, ring[group % RING].assume_init_ref());
                if V::ANSWERS {
                    answers[group] = answer;
                }
            }
        }
    }
}

/// Writes each key's answer to the bitmap `found`.
#[inline(always)]
pub(crate) fn probe<S: Scheme>(
    cpu: Cpu,
    scheme: S,
    filter: &[u8],
    hashes: &[u64],
    found: &mut [u64],
) {
    #[derive(Clone, Copy)]
    struct Test;
    impl<S: Scheme> Visit<S> for Test {
        const WRITES: bool = false;
        const BEST: Backend = Backend::Avx512;

        #[inline(always)]
        unsafe fn visit<I: Isa>(
            self,
            isa: I,
            span: impl Fn(usize) -> *mut u8,
            spots: &S::Spots,
        ) -> u8 {
            // SAFETY: the caller's promise is the same as ours.
            unsafe {
                S::test(
                    isa,
                    #[inline(always)]
                    |key| span(key).cast_const(),
                    spots,
                )
            }
        }
    }
    let base = filter[..scheme.bytes()].as_ptr().cast_mut();
    // SAFETY: every span lies in this slice, which `Test` only reads.
    unsafe { run(cpu, scheme, Test, base, hashes, found) };
}

#[derive(Clone, Copy)]
pub(crate) struct Set<const ANSWERS: bool>;

impl<S: Scheme, const ANSWERS: bool> Visit<S> for Set<ANSWERS> {
    const ANSWERS: bool = ANSWERS;

    #[inline(always)]
    unsafe fn visit<I: Isa>(self, isa: I, span: impl Fn(usize) -> *mut u8, spots: &S::Spots) -> u8 {
        let mut new = 0;
        for key in (0..if I::HAS_AVX2 { GROUP } else { rolled() }).map(|key| key % GROUP) {
            // SAFETY: the caller's promise is the same as ours.
            new |= u8::from(unsafe { S::set(isa, span(key), spots, key) }) << key;
        }
        new
    }
}

/// Inserts keys in order, and marks in `new`, if given, those that set a bit.
#[inline(always)]
pub(crate) fn insert<S: Scheme>(
    cpu: Cpu,
    scheme: S,
    filter: &mut [u8],
    hashes: &[u64],
    new: Option<&mut [u64]>,
) {
    let base = filter[..scheme.bytes()].as_mut_ptr();
    // SAFETY: every span lies in this slice, which only we can reach.
    unsafe {
        match new {
            None => run(cpu, scheme, Set::<false>, base, hashes, &mut []),
            Some(new) => run_long(cpu, scheme, Set::<true>, base, hashes, new),
        }
    }
}
