//! Inserting into segments that threads share.
//!
//! A key's blocks are written with plain stores, while all their locks are held. So of the threads
//! that race to insert it, only the first can find a bit clear. Locks are taken in the order of their
//! segments, so no threads wait in a circle.

use super::atomic::test;
use super::kernel::Kernel;
use super::locks::{Lock, Locks};
use super::pattern::{for_each_bit, span_bytes};
use crate::bitmap;
use crate::simd::{BLOCK_BYTES, Cpu, prefetch_to_write};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Keys between asking for a key's lines and writing them. With more, another core takes them back.
const AHEAD: usize = 8;

/// All the segments of a shared array.
#[derive(Clone, Copy)]
pub(crate) struct Locked<'a> {
    /// One for each segment.
    pub salts: &'a [u64],
    pub blocks: u32,
    pub k: u8,
    pub cpu: Cpu,
    pub words: &'a [AtomicU32],
    pub locks: &'a Locks,
}

/// Where a key's bits lie in one segment.
#[derive(Clone, Copy)]
struct Spot<'a> {
    span: &'a [AtomicU32],
    lock: &'a Lock,
    patterns: [u64; 2],
}

impl Spot<'_> {
    #[inline(always)]
    fn prefetch(&self) {
        self.lock.prefetch();
        prefetch_to_write(self.span.as_ptr().cast());
    }
}

/// Calls `$method` with the k and the count of segments as constants.
macro_rules! with_shape {
    ($this:ident.$method:ident $args:tt) => {
        match $this.k {
            8 => with_shape!(8, $this.$method $args),
            4 => with_shape!(4, $this.$method $args),
            _ => with_shape!(16, $this.$method $args),
        }
    };
    ($k:literal, $this:ident.$method:ident $args:tt) => {
        match $this.salts.len() {
            1 => $this.$method::<$k, 1> $args,
            2 => $this.$method::<$k, 2> $args,
            _ => $this.$method::<$k, 3> $args,
        }
    };
}

impl<'a> Locked<'a> {
    /// Says whether the key was new. One that is found takes no lock.
    #[inline(always)]
    pub fn insert_one(self, hash: u64) -> bool {
        with_shape!(self.one(hash))
    }

    /// Inserts the hashes that a probe has marked as absent, and unmarks those that were no longer new.
    pub fn insert_marked(self, hashes: &[u64], marks: &mut [u64]) {
        with_shape!(self.marked(hashes, marks));
    }

    #[inline(always)]
    fn one<const K: usize, const SEGMENTS: usize>(self, hash: u64) -> bool {
        let (spots, mut found) = (self.locate::<K, SEGMENTS>(hash), true);
        for spot in &spots {
            found &= test::<K>(self.cpu.has_avx2(), spot.span, spot.patterns);
        }
        if found {
            return false;
        }
        // Unlike a lock's swap, these run while the tests still wait for their blocks.
        spots.iter().for_each(Spot::prefetch);
        self.insert::<K, SEGMENTS>(&spots)
    }

    #[inline(never)]
    fn marked<const K: usize, const SEGMENTS: usize>(self, hashes: &[u64], marks: &mut [u64]) {
        let (mut waiting, mut count) = ([None; AHEAD], 0);
        let finish = |key: &Option<(usize, [Spot; SEGMENTS])>, marks: &mut [u64]| {
            if let Some((index, spots)) = key
                && !self.insert::<K, SEGMENTS>(spots)
            {
                bitmap::assign(marks, *index, false);
            }
        };
        for word in 0..marks.len() {
            for index in bitmap::ones(&[marks[word]]).map(|bit| word * 64 + bit) {
                finish(&waiting[count % AHEAD], marks);
                let spots = self.locate::<K, SEGMENTS>(hashes[index]);
                spots.iter().for_each(Spot::prefetch);
                waiting[count % AHEAD] = Some((index, spots));
                count += 1;
            }
        }
        (count..count + AHEAD).for_each(|turn| finish(&waiting[turn % AHEAD], marks));
    }

    /// `array::from_fn` would be a call, and copying its result would stall on the stores.
    #[inline(always)]
    fn locate<const K: usize, const SEGMENTS: usize>(self, hash: u64) -> [Spot<'a>; SEGMENTS] {
        let mut spots = [self.spot::<K>(0, hash); SEGMENTS];
        for (segment, spot) in spots.iter_mut().enumerate().skip(1) {
            *spot = self.spot::<K>(segment, hash);
        }
        spots
    }

    #[inline(always)]
    fn spot<const K: usize>(self, segment: usize, hash: u64) -> Spot<'a> {
        let bytes = self.blocks as usize * BLOCK_BYTES;
        let kernel = Kernel::<K> { salt: self.salts[segment], blocks: self.blocks };
        let (offset, patterns) = kernel.locate(bytes, hash);
        let span = &self.words[(segment * bytes + offset) / 4..][..span_bytes(K) / 4];
        Spot { span, lock: self.locks.at(segment, offset / BLOCK_BYTES), patterns }
    }

    #[inline(always)]
    fn insert<const K: usize, const SEGMENTS: usize>(self, spots: &[Spot; SEGMENTS]) -> bool {
        spots.iter().for_each(|spot| spot.lock.take());
        let mut new = false;
        for spot in spots {
            new |= set::<K>(self.cpu, spot.span, spot.patterns);
        }
        spots.iter().for_each(|spot| spot.lock.free());
        new
    }
}

/// Says whether any bit was clear. Without the lock, another thread's write could be lost.
#[inline(always)]
fn set<const K: usize>(cpu: Cpu, span: &[AtomicU32], patterns: [u64; 2]) -> bool {
    let (span, mut clear) = (&span[..span_bytes(K) / 4], 0);
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    if cpu.has_avx2() {
        // SAFETY: `span` has a span's length, and atomics may be written through a shared
        // reference. x86 writes each aligned word whole, so this is a relaxed store of each.
        return unsafe { super::inline::set::<K>(span.as_ptr().cast_mut().cast(), 0, patterns) };
    }
    let _ = cpu;
    for_each_bit(K, patterns, |word, mask| {
        let old = span[word].load(Relaxed);
        span[word].store(old | mask.to_le(), Relaxed);
        clear |= !old & mask.to_le();
    });
    clear != 0
}
