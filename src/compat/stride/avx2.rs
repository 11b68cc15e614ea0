//! Guava's and Spark's double hashing on AVX2, eight keys at a time.
//!
//! It is [`scattered`](crate::simd::scattered)'s plan of one bit of every key in each round. That loop
//! cannot vectorize a 64-bit remainder, or the dropping of keys that have failed.
#![allow(unsafe_code)]

use crate::bitmap;
use crate::simd::{Cpu, GROUP, outgrows_cache, prefetch};
use bytemuck::cast;
use core::arch::x86_64::*;

/// Keys in flight.
const WINDOW: usize = 512;
const GROUPS: usize = WINDOW / GROUP;
/// Groups between placing a bit and visiting it.
const AHEAD: usize = 8;
/// Fewer keys don't repay setting up a window.
const MIN_KEYS: usize = 48;
/// Up to here, four times the word count fits a lane.
const MAX_WORDS: usize = 1 << 30;

/// How a sum becomes a number that is not negative.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sums {
    /// 32 bits, complemented if negative.
    Folded32,
    /// 64 bits, complemented if negative.
    Folded64,
    /// 64 bits, without the sign bit.
    Masked64,
}

/// Holding one proves that the CPU has AVX2.
#[derive(Clone, Copy)]
pub(super) struct Rounds {
    sums: Sums,
    k: u32,
    words: u32,
    /// `2^32 % words`, and that over `words` as a 32-bit fraction.
    wrap: u32,
    wrap_fraction: u32,
    /// `1 / words` as a 32-bit fraction.
    reciprocal: u32,
}

/// Each key's sum and step in halves, and its index in the window. A spare group takes overruns.
struct Window {
    columns: [[u32; WINDOW + GROUP]; 5],
    /// The lanes of each group whose bits have all been set so far.
    standing: [u8; GROUPS],
    spots: [Spots; GROUPS],
    groups: usize,
}

const SUM_LOW: usize = 0;
const STEP_LOW: usize = 1;
const KEY: usize = 2;
const SUM_HIGH: usize = 3;
const STEP_HIGH: usize = 4;

/// For each set of lanes, the permutation that moves them to the front.
static TO_FRONT: [[u8; GROUP]; 256] = {
    let (mut table, mut at) = ([[0; GROUP]; 256], 0);
    while at < 256 * GROUP {
        let (lanes, lane) = (at / GROUP, at % GROUP);
        if lanes >> lane & 1 == 1 {
            table[lanes][(lanes & ((1 << lane) - 1)).count_ones() as usize] = lane as u8;
        }
        at += 1;
    }
    table
};

impl Window {
    fn new() -> Self {
        Self { columns: [[0; _]; _], standing: [0; _], spots: [[[0; _]; _]; _], groups: 0 }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn load<H: Copy>(&mut self, hashes: &[H], start: impl Fn(H) -> [u64; 2]) {
        for (key, &hash) in hashes[..hashes.len().min(WINDOW)].iter().enumerate() {
            let [sum, step] = start(hash);
            self.columns[KEY][key] = key as u32;
            self.columns[SUM_LOW][key] = sum as u32;
            self.columns[SUM_HIGH][key] = (sum >> 32) as u32;
            self.columns[STEP_LOW][key] = step as u32;
            self.columns[STEP_HIGH][key] = (step >> 32) as u32;
        }
        self.stand(hashes.len());
    }

    fn stand(&mut self, keys: usize) {
        self.groups = keys.div_ceil(GROUP);
        self.standing = [u8::MAX; _];
        if !keys.is_multiple_of(GROUP) {
            self.standing[keys / GROUP] = (1 << (keys % GROUP)) - 1;
        }
    }

    #[inline(always)]
    fn lanes(&mut self, column: usize, first: usize) -> &mut [u32; GROUP] {
        self.columns[column][first..].first_chunk_mut().expect("within the window")
    }

    /// Marks the first `count` keys. Through bytes, since setting bits in one word is a chain.
    #[target_feature(enable = "avx2")]
    fn write_standing(&self, count: usize, found: &mut [u64]) {
        let mut bytes = [0u8; WINDOW];
        self.columns[KEY][..count].iter().for_each(|&key| bytes[key as usize % WINDOW] = u8::MAX);
        for (found, &bytes) in found.iter_mut().zip(bytes.as_chunks::<64>().0) {
            let [low, high] = cast::<_, [__m256i; 2]>(bytes);
            *found = cast([_mm256_movemask_epi8(low), _mm256_movemask_epi8(high)]);
        }
    }

    /// Closes the gaps that fallen keys left in the first `COLUMNS` columns.
    #[target_feature(enable = "avx2,popcnt")]
    fn compact<const COLUMNS: usize>(&mut self) {
        let mut kept = 0;
        for group in 0..self.groups.min(GROUPS) {
            let lanes = self.standing[group];
            let order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(cast(TO_FRONT[usize::from(lanes)])));
            for column in 0..COLUMNS {
                let values = cast(*self.lanes(column, group * GROUP));
                *self.lanes(column, kept) = cast(_mm256_permutevar8x32_epi32(values, order));
            }
            kept += lanes.count_ones() as usize;
        }
        self.stand(kept);
    }
}

/// A group's bits: the index of each one's little-endian 32-bit word, and its mask.
type Spots = [[u32; GROUP]; 2];

#[inline]
#[target_feature(enable = "avx2")]
fn splat(value: u32) -> __m256i {
    _mm256_set1_epi32(value as i32)
}

/// The upper half of each lane's product.
#[inline]
#[target_feature(enable = "avx2")]
fn times_fraction(values: __m256i, fraction: u32) -> __m256i {
    let even = _mm256_mul_epu32(values, splat(fraction));
    let odd = _mm256_mul_epu32(_mm256_srli_epi64::<32>(values), splat(fraction));
    _mm256_blend_epi32::<0b1010_1010>(_mm256_srli_epi64::<32>(even), odd)
}

/// Subtracts `amount` from the lanes that reach it.
#[inline]
#[target_feature(enable = "avx2")]
fn reduce_once(values: __m256i, amount: u32) -> __m256i {
    _mm256_min_epu32(values, _mm256_sub_epi32(values, splat(amount)))
}

impl Rounds {
    /// `None` if this kernel does not suit the CPU, the filter or so few keys.
    pub fn new(cpu: Cpu, sums: Sums, k: u32, filter: &[u8], keys: usize) -> Option<Self> {
        let words = filter.len() / 8;
        if !cpu.has_avx2() || keys < MIN_KEYS || !(1..=MAX_WORDS).contains(&words) {
            return None;
        }
        let (words, wrap) = (words as u32, (1 << 32) % words as u64);
        let wrap_fraction = ((wrap << 32) / u64::from(words)) as u32;
        Some(Self {
            sums,
            k,
            words,
            wrap: wrap as u32,
            wrap_fraction,
            reciprocal: u32::MAX / words,
        })
    }

    /// Writes each key's answer. `start` gives a hash's first sum and its step.
    pub fn probe<H: Copy>(
        self,
        filter: &[u8],
        hashes: &[H],
        start: impl Fn(H) -> [u64; 2],
        found: &mut [u64],
    ) {
        found[..bitmap::words(hashes.len())].fill(0);
        let mut window = Window::new();
        for (hashes, found) in hashes.chunks(WINDOW).zip(found.chunks_mut(WINDOW / 64)) {
            // SAFETY: `self` proves AVX2, which every back end has along with POPCNT.
            unsafe {
                window.load(hashes, &start);
                self.probe_window(filter, &mut window, found);
            }
        }
    }

    pub fn insert<H: Copy>(self, filter: &mut [u8], hashes: &[H], start: impl Fn(H) -> [u64; 2]) {
        let mut window = Window::new();
        for hashes in hashes.chunks(WINDOW) {
            // SAFETY: as in `probe`.
            unsafe {
                window.load(hashes, &start);
                self.insert_window(filter, &mut window);
            }
        }
    }

    /// Places a group's next bits, and steps its sums. Each index is below `2 * words`.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn advance<const WIDE: bool>(self, window: &mut Window, group: usize) -> Spots {
        let first = group * GROUP;
        let (low, step): (__m256i, __m256i) =
            (cast(*window.lanes(SUM_LOW, first)), cast(*window.lanes(STEP_LOW, first)));
        let next_low = _mm256_add_epi32(low, step);
        *window.lanes(SUM_LOW, first) = cast(next_low);

        // The low six bits choose a bit, and the remainder of the others a word. It is Barrett's
        // method: each estimate of a quotient is short by at most one.
        let (low, remainder) = if !WIDE {
            let low = _mm256_xor_si256(low, _mm256_srai_epi32::<31>(low));
            let value = _mm256_srli_epi32::<6>(low);
            let whole =
                _mm256_mullo_epi32(times_fraction(value, self.reciprocal), splat(self.words));
            (low, _mm256_sub_epi32(value, whole))
        } else {
            let high = cast(*window.lanes(SUM_HIGH, first));
            let no_carry = _mm256_cmpeq_epi32(_mm256_max_epu32(next_low, low), next_low);
            let next_high = _mm256_add_epi32(high, cast(*window.lanes(STEP_HIGH, first)));
            *window.lanes(SUM_HIGH, first) =
                cast(_mm256_add_epi32(_mm256_add_epi32(next_high, splat(1)), no_carry));

            let folds = splat(if self.sums == Sums::Folded64 { u32::MAX } else { 0 });
            let flip = _mm256_and_si256(_mm256_srai_epi32::<31>(high), folds);
            let high = _mm256_and_si256(_mm256_xor_si256(high, flip), splat(u32::MAX >> 1));
            let low = _mm256_xor_si256(low, flip);
            let upper = _mm256_srli_epi32::<6>(high);
            let lower = _mm256_or_si256(_mm256_slli_epi32::<26>(high), _mm256_srli_epi32::<6>(low));
            let quotient = _mm256_add_epi32(
                times_fraction(upper, self.wrap_fraction),
                times_fraction(lower, self.reciprocal),
            );
            let value = _mm256_add_epi32(_mm256_mullo_epi32(upper, splat(self.wrap)), lower);
            let remainder =
                _mm256_sub_epi32(value, _mm256_mullo_epi32(quotient, splat(self.words)));
            (low, reduce_once(remainder, 2 * self.words))
        };
        // The last `min` changes nothing, and spares memory safety from resting on the arithmetic.
        let word = _mm256_min_epu32(reduce_once(remainder, self.words), splat(self.words - 1));

        // The stored words are big-endian.
        let bit = _mm256_xor_si256(low, splat(56));
        let half = _mm256_and_si256(_mm256_srli_epi32::<5>(bit), splat(1));
        let mask = _mm256_sllv_epi32(splat(1), _mm256_and_si256(bit, splat(31)));
        cast([_mm256_add_epi32(_mm256_add_epi32(word, word), half), mask])
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn advance_all<const WIDE: bool>(self, window: &mut Window) {
        for group in 0..window.groups.min(GROUPS) {
            window.spots[group] = self.advance::<WIDE>(window, group);
        }
    }

    /// Calls `visit` with each group's standing lanes and next bits, some time after prefetching them.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn round(self, base: *const u32, window: &mut Window, mut visit: impl FnMut(&mut u8, &Spots)) {
        match self.sums {
            Sums::Folded32 => self.advance_all::<false>(window),
            _ => self.advance_all::<true>(window),
        }
        let spots = &window.spots[..window.groups];
        let groups = window.standing.iter_mut().zip(spots);
        if !outgrows_cache(self.words as usize * 8) {
            return groups.for_each(|(standing, spots)| visit(standing, spots));
        }
        let fetch = |[indices, _]: &Spots| {
            indices.iter().for_each(|&index| prefetch(base.wrapping_add(index as usize).cast()));
        };
        spots.iter().take(AHEAD).for_each(fetch);
        for (group, (standing, now)) in groups.enumerate() {
            spots.get(group + AHEAD).into_iter().for_each(fetch);
            visit(standing, now);
        }
    }

    #[target_feature(enable = "avx2,popcnt")]
    fn probe_window(self, filter: &[u8], window: &mut Window, found: &mut [u64]) {
        let base = filter[..self.words as usize * 8].as_ptr().cast::<u32>();
        // A fallen key's lane costs a little in the cache, and a lot in memory.
        let fallen_in_32 = if outgrows_cache(filter.len()) { 1 } else { 6 };
        for left in (0..self.k).rev() {
            let mut count = 0;
            self.round(base, window, |standing, &[indices, masks]| {
                // SAFETY: each index is below `2 * words`, so its four bytes lie in `filter`.
                let words =
                    indices.map(|index| unsafe { base.add(index as usize).read_unaligned() });
                let set =
                    _mm256_cmpeq_epi32(_mm256_and_si256(cast(words), cast(masks)), cast(masks));
                *standing &= _mm256_movemask_ps(_mm256_castsi256_ps(set)) as u8;
                count += standing.count_ones() as usize;
            });
            if count == 0 {
                return;
            }
            if left == 0 {
                window.compact::<{ KEY + 1 }>();
                window.write_standing(count, found);
            } else if count * 32 <= window.groups * GROUP * (32 - fallen_in_32) {
                match self.sums {
                    Sums::Folded32 => window.compact::<{ KEY + 1 }>(),
                    _ => window.compact::<{ STEP_HIGH + 1 }>(),
                }
            }
        }
    }

    #[target_feature(enable = "avx2")]
    fn insert_window(self, filter: &mut [u8], window: &mut Window) {
        let base = filter[..self.words as usize * 8].as_mut_ptr().cast::<u32>();
        for _ in 0..self.k {
            self.round(base, window, |&mut standing, [indices, masks]| {
                // SAFETY: each index is below `2 * words`, so its four bytes lie in `filter`.
                let set = |lane: usize| unsafe {
                    let word = base.add(indices[lane] as usize);
                    word.write_unaligned(word.read_unaligned() | masks[lane]);
                };
                // Only the last group can be short.
                match standing {
                    u8::MAX => (0..GROUP).for_each(set),
                    _ => (0..standing.trailing_ones() as usize).for_each(set),
                }
            });
        }
    }
}
