//! wyhash of 64 keys at once, a key to a lane, with no branch on any one key's length.
//!
//! In a step that its key is too short for, a lane reads [`ZEROS`] and keeps its state.
#![allow(unsafe_code)]

use super::lanes::*;
use super::scalar::SECRET;
use crate::simd::Cpu;
use bytemuck::{Zeroable, cast, cast_mut};
use core::arch::x86_64::*;
use core::hint::black_box;

/// The longest keys that a run takes on. A longer one is no slower on its own.
const LONGEST: u64 = 192;

/// The lengths up to which keys take the same number of steps.
const LIMITS: [u64; 6] = [16, 32, 48, 96, 144, LONGEST];

/// So few keys are quicker on their own than another step for all.
const FEW: u32 = 3;

static ZEROS: [u8; 48] = [0; 48];

/// Hashes the keys, and returns a mask of those that it leaves out as too long. `None` on a CPU
/// without AVX-512.
#[inline(always)]
pub(super) fn hash_run<'a, K>(
    cpu: Cpu,
    keys: &'a [K; RUN],
    bytes: impl Fn(&'a K) -> &'a [u8],
    hashes: &mut [u64; RUN],
) -> Option<u64> {
    // SAFETY: the CPU has the features.
    run_on(cpu).then(|| unsafe { locate_and_hash(keys, bytes, hashes) })
}

#[target_feature(enable = "popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
fn locate_and_hash<'a, K>(
    keys: &'a [K; RUN],
    bytes: impl Fn(&'a K) -> &'a [u8],
    hashes: &mut [u64; RUN],
) -> u64 {
    let mut columns = [[Zeroable::zeroed(); GROUPS]; 2];
    let [starts, lens]: &mut [[u64; RUN]; 2] = cast_mut::<[Column; 2], _>(&mut columns);
    for (index, key) in keys.iter().map(bytes).enumerate() {
        (starts[index], lens[index]) = (key.as_ptr().expose_provenance() as u64, key.len() as u64);
    }
    // SAFETY: each start and length is a borrowed slice's.
    unsafe { hash(&columns[0], &columns[1], hashes) }
}

/// # Safety
/// Each key's bytes are valid to read.
#[inline(never)]
#[target_feature(enable = "popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
unsafe fn hash(starts: &Column, lens: &Column, hashes: &mut [u64; RUN]) -> u64 {
    let len = lanes(&lens[0])[0];
    let differences = lens.iter().fold(splat(0), |any, &lens| or(any, xor(lens, splat(len))));
    let (mut state, mut left_out) = ([splat(SECRET[0]); GROUPS], 0);
    if _mm512_test_epi64_mask(differences, differences) == 0 && (1..=LONGEST).contains(&len) {
        // SAFETY: every key has this length.
        unsafe { absorb_alike(&mut state, starts, len) };
    } else {
        // All the lengths in one vector, to count them.
        let as_byte = |group: usize| {
            _mm512_sllv_epi64(_mm512_min_epu64(lens[group], splat(255)), splat(8 * group as u64))
        };
        let bytes = (0..GROUPS).fold(splat(0), |bytes, group| or(bytes, as_byte(group)));
        let over = |limit: u64| _mm512_cmpgt_epu8_mask(bytes, _mm512_set1_epi8(limit as i8));
        let Some(&limit) = LIMITS.iter().find(|&&limit| over(limit).count_ones() <= FEW) else {
            return u64::MAX;
        };
        // SAFETY: the caller's promise.
        unsafe { absorb_unlike(&mut state, starts, lens, limit) };
        if over(limit) != 0 {
            left_out =
                u64::from_le_bytes(lens.map(|lens| _mm512_cmpgt_epu64_mask(lens, splat(limit))));
        }
    }
    for (group, hashes) in hashes.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
        *hashes = cast(finish(lens[group], state[group]));
    }
    left_out
}

/// UUIDs, digests and codes need no masks.
///
/// # Safety
/// `len` is not 0, and that many bytes at each start are valid to read.
#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
unsafe fn absorb_alike(state: &mut Column, starts: &Column, len: u64) {
    let step = |state: &mut Column, offset: u64, secret: u64| {
        for (state, starts) in state.iter_mut().zip(starts) {
            // SAFETY: each call below has `offset + 16 <= len`.
            *state = absorb(*state, words(unsafe { load(starts, offset) }), secret);
        }
    };
    let mut done = 0;
    if len > 48 {
        let mut others = [*state; 2];
        while len - done > 48 {
            step(state, done, SECRET[1]);
            step(&mut others[0], done + 16, SECRET[2]);
            step(&mut others[1], done + 32, SECRET[3]);
            done += 48;
        }
        merge(state, &others);
    }
    while len - done > 16 {
        step(state, done, SECRET[1]);
        done += 16;
    }
    if len > 16 {
        return step(state, len - 16, SECRET[1]);
    }
    let (picks, mask) = (picks(splat(len)), u16::MAX >> (16 - len));
    for (state, starts) in state.iter_mut().zip(starts) {
        // SAFETY: the mask keeps the read to `len` bytes.
        let keys = pairs(|lane| unsafe { _mm_maskz_loadu_epi8(mask, address(starts, lane, 0)) });
        *state = absorb(*state, pick(keys, picks), SECRET[1]);
    }
}

/// The state of a key over `limit` bytes is left wrong.
///
/// # Safety
/// Each key's bytes are valid to read.
#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
unsafe fn absorb_unlike(state: &mut Column, starts: &Column, lens: &Column, limit: u64) {
    let zeros = splat(ZEROS.as_ptr().expose_provenance() as u64);
    let mut done = [splat(0); GROUPS];
    // Where each key's next `len` bytes lie, and which keys go on past them.
    let mut advance = |len: u64| {
        let (mut next, mut active) = ([zeros; GROUPS], [0; GROUPS]);
        for group in 0..GROUPS {
            let after = add(done[group], splat(len));
            active[group] = _mm512_cmpgt_epu64_mask(lens[group], after);
            next[group] = _mm512_mask_add_epi64(zeros, active[group], starts[group], done[group]);
            done[group] = _mm512_mask_mov_epi64(done[group], active[group], after);
        }
        (next, active)
    };
    let step = |state: &mut Column, (next, active): &(Column, [u8; GROUPS]), offset, secret| {
        for group in 0..GROUPS {
            // SAFETY: each call below stays within the length that it advanced by, at most 48.
            let words = words(unsafe { load(&next[group], offset) });
            let absorbed = absorb(state[group], words, secret);
            state[group] = _mm512_mask_mov_epi64(state[group], active[group], absorbed);
        }
    };
    if limit > 48 {
        let mut others = [*state; 2];
        for _ in 1..limit / 48 {
            let stripes = advance(48);
            let stripes = in_memory(&stripes);
            step(state, stripes, 0, SECRET[1]);
            step(&mut others[0], stripes, 16, SECRET[2]);
            step(&mut others[1], stripes, 32, SECRET[3]);
        }
        merge(state, &others);
    }
    for _ in 1..limit.min(48) / 16 {
        step(state, in_memory(&advance(16)), 0, SECRET[1]);
    }

    // The last 16 bytes, or all of a shorter key.
    let (mut tails, mut masks) = ([zeros; GROUPS], [zeros; GROUPS]);
    for group in 0..GROUPS {
        let len = _mm512_min_epu64(lens[group], splat(16));
        // An empty slice may point nowhere, which makes even a masked read slow.
        let any = _mm512_test_epi64_mask(len, len);
        let before = _mm512_sub_epi64(lens[group], len);
        tails[group] = _mm512_mask_add_epi64(zeros, any, starts[group], before);
        masks[group] = _mm512_srlv_epi64(splat(0xffff), _mm512_sub_epi64(splat(16), len));
    }
    let (tails, masks) = (in_memory(&tails), in_memory(&masks));
    for group in 0..GROUPS {
        let mask = |lane: usize| lanes(&masks[group])[lane] as u16;
        // SAFETY: the mask keeps the read to the key's bytes.
        let tails = pairs(|lane| unsafe {
            _mm_maskz_loadu_epi8(mask(lane), address(&tails[group], lane, 0))
        });
        state[group] = absorb(state[group], pick(tails, picks(lens[group])), SECRET[1]);
    }
}

/// Lanes are quicker to read back from memory than to take out of a register.
#[inline(always)]
fn in_memory<T>(value: &T) -> &T {
    black_box(value)
}

#[inline(always)]
fn address(starts: &__m512i, lane: usize, offset: u64) -> *const i8 {
    core::ptr::with_exposed_provenance((lanes(starts)[lane] + offset) as usize)
}

/// # Safety
/// The 16 bytes at `offset` from each start are valid to read.
#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
unsafe fn load(starts: &__m512i, offset: u64) -> Pairs {
    // SAFETY: the caller's promise.
    pairs(|lane| unsafe { _mm_loadu_si128(address(starts, lane, offset).cast()) })
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
fn merge(state: &mut Column, [second, third]: &[Column; 2]) {
    for group in 0..GROUPS {
        state[group] = xor(state[group], xor(second[group], third[group]));
    }
}
