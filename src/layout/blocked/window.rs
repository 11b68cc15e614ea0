//! A segment of a window: each block's generations lie side by side, so that a probe reads one run
//! of cache lines.

use super::kernel::Kernel;
use super::pattern::{Spots, span_bytes};
use super::segment::{Segment, with_kernel};
use super::span::{self, without};
use crate::simd::pipeline::{self, Scheme, Set, Visit, spans};
use crate::simd::{BLOCK_BYTES, Backend, Cpu, GROUP, Isa, Lanes, Task, prefetch};

/// The hardware's own prefetcher follows a longer run.
const MOST_PREFETCHED: usize = 8;

/// A key is held if any generation of its block has all its bits.
#[derive(Clone, Copy)]
pub(crate) struct Generations {
    /// Its block count is that of one generation.
    pub segment: Segment,
    pub count: usize,
    /// The one that takes inserts.
    pub current: usize,
}

impl Generations {
    /// Checks all that keeps a span of any generation within `bytes`.
    #[inline(always)]
    fn check(self, bytes: &[u8]) {
        let blocks = u64::from(self.segment.blocks) * self.count as u64;
        assert!(blocks > 0 && self.current < self.count && self.count <= u16::MAX.into());
        assert!(blocks * BLOCK_BYTES as u64 == bytes.len() as u64);
    }

    #[inline(always)]
    pub fn probe_one(self, cpu: Cpu, bytes: &[u8], hash: u64) -> bool {
        self.check(bytes);
        let (Self { segment, count, .. }, base) = (self, bytes.as_ptr().cast_mut());
        with_kernel!(segment, |kernel| cpu.run(One { kernel, count, renewed: None, base, hash }))
    }

    /// Says whether no generation held the key.
    #[inline(always)]
    pub fn insert_one(self, cpu: Cpu, bytes: &mut [u8], hash: u64) -> bool {
        self.check(bytes);
        let (Self { segment, count, current }, base) = (self, bytes.as_mut_ptr());
        let renewed = Some(current);
        !with_kernel!(segment, |kernel| cpu.run(One { kernel, count, renewed, base, hash }))
    }

    pub fn probe(self, cpu: Cpu, bytes: &[u8], hashes: &[u64], found: &mut [u64]) {
        self.check(bytes);
        let (segment, base) = (self.segment, bytes.as_ptr().cast_mut());
        // SAFETY: every generation's span lies in `bytes`, which `TestAll` only reads.
        with_kernel!(segment, |kernel| unsafe {
            pipeline::run_long(cpu, Spread(kernel, self), TestAll(self.count), base, hashes, found);
        });
    }

    /// Marks in `new`, if given, the keys that no generation held.
    pub fn insert(self, cpu: Cpu, bytes: &mut [u8], hashes: &[u64], new: Option<&mut [u64]>) {
        self.check(bytes);
        let (segment, base) = (self.segment, bytes.as_mut_ptr());
        // SAFETY: every generation's span lies in `bytes`, which only we can reach.
        with_kernel!(segment, |kernel| unsafe {
            let (scheme, current) = (Spread(kernel, self), base.add(self.current * BLOCK_BYTES));
            match new {
                None => pipeline::run_long(cpu, scheme, Set::<false>, current, hashes, &mut []),
                Some(new) => pipeline::run_long(cpu, scheme, Renew(self), base, hashes, new),
            }
        });
    }
}

/// Made only for bytes that were checked, and that are ours to write if a generation is `renewed`.
struct One<const K: usize> {
    kernel: Kernel<K>,
    count: usize,
    renewed: Option<usize>,
    base: *mut u8,
    hash: u64,
}

impl<const K: usize> Task for One<K> {
    /// Whether any generation held the key.
    type Output = bool;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> bool {
        let (offset, mask) = span::locate(isa, self.kernel, self.hash);
        let first = self.base.wrapping_add(span::spread::<Kernel<K>>(offset, self.count));
        let mut found = false;
        // SAFETY: each generation's span lies within the bytes.
        unsafe {
            for generation in 0..self.count {
                let bits = span::read::<Kernel<K>, I>(isa, first.add(generation * BLOCK_BYTES));
                found |= !isa.any(without(mask, bits));
            }
            if let Some(generation) = self.renewed {
                let span = first.add(generation * BLOCK_BYTES);
                let bits = span::read::<Kernel<K>, I>(isa, span);
                span::write::<Kernel<K>, I>(span, bits.xor(without(mask, bits)));
            }
        }
        found
    }
}

/// The spans of the first generation.
#[derive(Clone, Copy)]
struct Spread<const K: usize>(Kernel<K>, Generations);

// SAFETY: the kernel's spans lie within its bytes, and spreading multiplies both alike.
unsafe impl<const K: usize> Scheme for Spread<K> {
    type Spots = Spots<K>;
    const SPAN_BYTES: usize = span_bytes(K);

    #[inline(always)]
    fn bytes(self) -> usize {
        self.0.bytes().saturating_mul(self.1.count)
    }

    #[inline(always)]
    fn place<I: Isa>(self, isa: I, hashes: [u64; GROUP]) -> Spots<K> {
        self.0.place(isa, hashes)
    }

    #[inline(always)]
    fn offset<I: Isa>(self, isa: I, spots: &Spots<K>, key: usize) -> usize {
        span::spread::<Self>(self.0.offset(isa, spots, key), self.1.count)
    }

    #[inline(always)]
    unsafe fn set<I: Isa>(isa: I, span: *mut u8, spots: &Spots<K>, key: usize) -> bool {
        // SAFETY: the caller's promise is the same as ours.
        unsafe { Kernel::<K>::set(isa, span, spots, key) }
    }

    #[inline(always)]
    unsafe fn test<I: Isa>(isa: I, span: impl Fn(usize) -> *const u8, spots: &Spots<K>) -> u8 {
        // SAFETY: the caller's promise is the same as ours.
        unsafe { Kernel::<K>::test(isa, span, spots) }
    }
}

#[inline(always)]
fn prefetch_later(generations: usize, first: *const u8) {
    // Every window has two, and the usual one three.
    prefetch(first.wrapping_add(BLOCK_BYTES));
    prefetch(first.wrapping_add((generations - 1).min(2) * BLOCK_BYTES));
    for generation in 3..generations.min(MOST_PREFETCHED) {
        prefetch(first.wrapping_add(generation * BLOCK_BYTES));
    }
}

/// # Safety
/// Each of `generations` has a span, valid to read, after each of `firsts`.
#[inline(always)]
unsafe fn test_each<S: Scheme, I: Isa>(
    isa: I,
    generations: impl Iterator<Item = usize>,
    firsts: &[*mut u8; GROUP],
    spots: &S::Spots,
) -> u8 {
    let mut found = 0;
    for generation in generations {
        // SAFETY: the caller's promise is the same as ours.
        found |= unsafe {
            S::test(
                isa,
                #[inline(always)]
                |key| firsts[key].add(generation * BLOCK_BYTES).cast_const(),
                spots,
            )
        };
    }
    found
}

/// Tests this many generations.
#[derive(Clone, Copy)]
struct TestAll(usize);

impl<S: Scheme> Visit<S> for TestAll {
    const WRITES: bool = false;
    const BEST: Backend = Backend::Avx512;
    const MOST_AHEAD: usize = 6;

    #[inline(always)]
    fn prefetch_beside(self, span: *const u8) {
        prefetch_later(self.0, span);
    }

    #[inline(always)]
    unsafe fn visit<I: Isa>(self, isa: I, span: impl Fn(usize) -> *mut u8, spots: &S::Spots) -> u8 {
        // SAFETY: the caller vouches for every generation.
        unsafe { test_each::<S, I>(isa, 0..self.0, &spans(span), spots) }
    }
}

/// Sets each key in the current generation, and answers whether none held it.
#[derive(Clone, Copy)]
struct Renew(Generations);

impl<S: Scheme> Visit<S> for Renew {
    const BEST: Backend = Backend::Avx512;
    const MOST_AHEAD: usize = 6;

    #[inline(always)]
    fn prefetch_beside(self, span: *const u8) {
        prefetch_later(self.0.count, span);
    }

    #[inline(always)]
    unsafe fn visit<I: Isa>(self, isa: I, span: impl Fn(usize) -> *mut u8, spots: &S::Spots) -> u8 {
        let (Generations { count, current, .. }, firsts) = (self.0, spans(span));
        let older = (0..count).filter(|&generation| generation != current);
        // SAFETY: the caller vouches for every generation.
        unsafe {
            // The current one answers key by key, so that a repeat within the group is not new.
            !test_each::<S, I>(isa, older, &firsts, spots)
                & Visit::<S>::visit(
                    Set::<true>,
                    isa,
                    #[inline(always)]
                    |key| firsts[key].add(current * BLOCK_BYTES),
                    spots,
                )
        }
    }
}
