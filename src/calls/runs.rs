//! Hashing a batch of keys a run at a time, on the stack.

use crate::array::CHUNK;
use crate::bitmap;
use core::mem::MaybeUninit;

/// Lends room for `len` hashes, or for as many as suit the cache. Its length is a multiple of 64.
#[inline]
#[allow(unsafe_code)]
pub(crate) fn with_scratch<H: Copy + Default, R>(
    len: usize,
    work: impl FnOnce(&mut [H]) -> R,
) -> R {
    let (mut wide, mut narrow);
    let room: &mut [MaybeUninit<H>] = if size_of::<H>() > 16 {
        wide = [MaybeUninit::uninit(); CHUNK / 8];
        &mut wide
    } else {
        narrow = [MaybeUninit::uninit(); CHUNK];
        &mut narrow
    };
    // Only what is lent is filled, since filling it all costs as much as a hundred keys.
    let len = len.clamp(1, room.len()).next_multiple_of(64);
    room[..len].fill(MaybeUninit::new(H::default()));
    // SAFETY: those items were just written.
    work(unsafe { core::slice::from_raw_parts_mut(room.as_mut_ptr().cast(), len) })
}

/// Calls `each` with the index of a run's first key, which is a multiple of 64, its keys, and room
/// for their hashes.
#[inline]
pub(crate) fn for_each_run<K, H: Copy + Default>(
    keys: &[K],
    mut each: impl FnMut(usize, &[K], &mut [H]),
) {
    with_scratch(keys.len(), |scratch| {
        let run = scratch.len();
        for (index, keys) in keys.chunks(run).enumerate() {
            each(index * run, keys, &mut scratch[..keys.len()]);
        }
    });
}

/// Probes as many keys as `scratch` holds, at most [`CHUNK`], and says how many there were. A key
/// comes as its hash, or as its answer if it has no one hash.
#[inline]
pub(crate) fn probe_some<H>(
    keys: impl Iterator<Item = Result<H, bool>>,
    scratch: &mut [H],
    probe: impl Fn(&[H], &mut [u64]),
    found: &mut [u64; CHUNK / 64],
) -> usize {
    let (mut count, mut answered) = (0, None);
    for (slot, key) in scratch.iter_mut().zip(keys) {
        match key {
            Ok(hash) => *slot = hash,
            Err(answer) => {
                let answers = answered.get_or_insert([[0; CHUNK / 64]; 2]);
                bitmap::set(&mut answers[usize::from(answer)], count);
            }
        }
        count += 1;
    }
    probe(&scratch[..count], found);
    if let Some([absent, present]) = answered {
        for ((found, absent), present) in found.iter_mut().zip(absent).zip(present) {
            *found = *found & !absent | present;
        }
    }
    count
}
