//! Many keys at a time. Mixed lengths cost a plain loop more in mispredictions than the hashing.

use super::scalar::{Domain, wyhash};
use crate::simd::{BLOCK_BYTES, Cpu, prefetch};
use wide::u8x16;

/// Keys that are hashed together.
const RUN: usize = 64;

/// Fewer keys than this are quicker on their own than as part of a run.
const SHORTEST_RUN: usize = 32;

/// Fewer keys than this gain nothing from being taken by length.
const FEW: usize = 16;

/// Keys of this many bytes are read in order, so the hardware prefetches them if they lie in order.
const LONG: usize = 256;

/// Writes the hash of each key's bytes to `hashes`, which is as long as `keys`.
#[inline]
pub(crate) fn hash_all<'a, K>(
    cpu: Cpu,
    keys: &'a [K],
    bytes: impl Fn(&'a K) -> &'a [u8],
    hashes: &mut [u64],
) {
    if keys.len() < FEW {
        return hash_each(keys, &bytes, hashes);
    }
    hash_many(cpu, keys, &bytes, hashes);
}

fn hash_many<'a, K>(
    cpu: Cpu,
    keys: &'a [K],
    bytes: &impl Fn(&'a K) -> &'a [u8],
    hashes: &mut [u64],
) {
    for start in run_starts(keys.len()) {
        let (run, later) = keys[start..].split_first_chunk::<RUN>().unwrap();
        prefetch_ahead(run, later.first_chunk(), bytes);
        hash_run(cpu, run, bytes, &mut hashes[start..]);
    }
    let done = in_runs(keys.len());
    if done < keys.len() {
        hash_by_length(&keys[done..], bytes, &mut hashes[done..]);
    }
}

/// [`hash_all`] of a list of slices, whose callers share one copy of the code.
#[inline]
pub(crate) fn hash_listed(cpu: Cpu, keys: &[&[u8]], hashes: &mut [u64]) {
    hash_many(cpu, keys, &listed, hashes);
}

#[inline(always)]
fn listed<'a>(key: &'a &[u8]) -> &'a [u8] {
    key
}

/// Like [`hash_all`], for the keys between each offset into `data` and the next.
#[inline]
pub(crate) fn hash_packed<O>(cpu: Cpu, data: &[u8], offsets: &[O], hashes: &mut [u64])
where
    O: Copy + Into<i64>,
{
    let at = |offset: O| offset.into() as usize;
    let mut run = [&data[..0]; RUN];
    for start in run_starts(hashes.len()) {
        let offsets = offsets[start..].first_chunk::<{ RUN + 1 }>().unwrap();
        // Cutting a range down, where indexing would panic, lets this run on vectors.
        let faults = cpu.vectorize(
            #[inline(always)]
            || {
                run.iter_mut().enumerate().fold(0, |faults, (index, key)| {
                    let (from, to) = (at(offsets[index]), at(offsets[index + 1]));
                    let before = &data[..to.min(data.len())];
                    *key = &before[from.min(before.len())..];
                    faults | (from ^ from.min(before.len())) | (to ^ before.len())
                })
            },
        );
        assert!(faults == 0, "offsets must not decrease, or pass the end of the data");
        let (end, span) = (at(offsets[RUN]), at(offsets[RUN]) - at(offsets[0]));
        if span < RUN * LONG {
            // Two runs ahead, so that no line falls between the guesses.
            prefetch_all(data.as_ptr().wrapping_add(end), 2 * span);
            prefetch_all(offsets.as_ptr().wrapping_add(4 * RUN).cast(), RUN * size_of::<O>());
        }
        hash_run(cpu, &run, &listed, &mut hashes[start..]);
    }
    let done = in_runs(hashes.len());
    if let rest @ [_, ..] = &mut hashes[done..] {
        for (key, ends) in run.iter_mut().zip(offsets[done..].windows(2)) {
            *key = &data[at(ends[0])..at(ends[1])];
        }
        hash_by_length(&run[..rest.len()], &listed, rest);
    }
}

/// How many of so many keys are hashed in runs.
#[inline(always)]
fn in_runs(keys: usize) -> usize {
    if keys < RUN || keys % RUN < SHORTEST_RUN { keys - keys % RUN } else { keys }
}

/// A last run that would be short starts early instead, and hashes some keys again.
#[inline(always)]
fn run_starts(keys: usize) -> impl Iterator<Item = usize> {
    (0..in_runs(keys)).step_by(RUN).map(move |start| start.min(keys - RUN))
}

#[inline(never)]
fn hash_run<'a, K>(
    #[allow(unused_variables, reason = "only x86-64 has vector code")] cpu: Cpu,
    keys: &'a [K; RUN],
    bytes: &impl Fn(&'a K) -> &'a [u8],
    hashes: &mut [u64],
) {
    let hashes = hashes.first_chunk_mut::<RUN>().unwrap();
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    if let Some(too_long) = super::avx512::hash_run(cpu, keys, bytes, hashes) {
        for index in crate::bitmap::ones(&[too_long]) {
            hashes[index] = wyhash(bytes(&keys[index]), Domain::Bytes);
        }
        return;
    }
    hash_by_length(keys, bytes, hashes);
}

#[inline(always)]
fn hash_each<'a, K>(keys: &'a [K], bytes: &impl Fn(&'a K) -> &'a [u8], hashes: &mut [u64]) {
    for (hash, key) in hashes.iter_mut().zip(keys) {
        *hash = wyhash(bytes(key), Domain::Bytes);
    }
}

/// Asks for the next run's bytes. A run reads its keys out of order, which the hardware cannot
/// foresee. Guesses from addresses reach into the caller's next batch too.
#[inline(always)]
fn prefetch_ahead<'a, K>(
    run: &'a [K; RUN],
    next: Option<&'a [K; RUN]>,
    bytes: &impl Fn(&'a K) -> &'a [u8],
) {
    prefetch_all(run.as_ptr().wrapping_add(3 * RUN).cast(), size_of_val(run).min(RUN * 32));

    let [first, last] = [0, RUN - 1].map(|at| bytes(&run[at]).as_ptr());
    let span = last.addr().wrapping_sub(first.addr());
    let starts = |keys: &'a [K]| keys.iter().map(|key| bytes(key).as_ptr());
    match (next, span / RUN) {
        // Arrays lie in the list itself.
        _ if first == run.as_ptr().cast() && size_of::<K>() <= 32 => {}
        (Some(next), ..32) => starts(next).step_by(2).for_each(prefetch),
        (Some(next), ..BLOCK_BYTES) => starts(next).for_each(prefetch),
        (_, LONG..4096) => {}
        (Some(next), _) => {
            for bytes in next.iter().map(bytes) {
                prefetch(bytes.as_ptr());
                prefetch(bytes.as_ptr_range().end.wrapping_sub(1));
            }
        }
        (None, ..BLOCK_BYTES) => prefetch_all(last, span),
        (None, _) => {}
    }
}

#[inline(always)]
fn prefetch_all(start: *const u8, len: usize) {
    for lines in (0..len).step_by(4 * BLOCK_BYTES) {
        (0..4).for_each(|line| prefetch(start.wrapping_add(lines + line * BLOCK_BYTES)));
    }
}

/// Takes keys of like length in a row, so that the branch on length is foreseen. There are from one
/// to [`RUN`] of them.
#[inline(never)]
fn hash_by_length<'a, K>(keys: &'a [K], bytes: &impl Fn(&'a K) -> &'a [u8], hashes: &mut [u64]) {
    // While keys are of one length, all that follows from it is worked out once.
    let (len, mut alike) = (bytes(&keys[0]).len(), 0);
    while alike < keys.len()
        && let key = bytes(&keys[alike])
        && key.len() == len
    {
        hashes[alike] = wyhash(&key[..len], Domain::Bytes);
        alike += 1;
    }
    if alike == keys.len() {
        return;
    }
    // Lengths under 4 are one class, and each further 16 bytes another.
    let class_of = |len: u8| if len < 4 { 0 } else { len.wrapping_add(15) / 16 };
    let short_len = |key| bytes(key).len().min(128) as u8;
    let first = class_of(short_len(&keys[0]));
    if keys.len() < FEW || keys[1..8].iter().all(|key| class_of(short_len(key)) == first) {
        return hash_each(keys, bytes, hashes);
    }
    let mut lens = [0; RUN];
    lens.iter_mut().zip(keys).for_each(|(slot, key)| *slot = short_len(key));
    let classes = lens.map(class_of);
    let members = |class| {
        let parts = classes.as_chunks().0.iter().rev();
        let matching = |&part| u8x16::from_array(part).simd_eq(u8x16::splat(class)).to_bitmask();
        parts.fold(0, |members, part| members << 16 | u64::from(matching(part)))
    };
    let mut left = u64::MAX >> (RUN - keys.len());
    while left != 0 {
        let mut class = members(classes[left.trailing_zeros() as usize]) & left;
        left ^= class;
        while class != 0 {
            let index = class.trailing_zeros() as usize;
            hashes[index] = wyhash(bytes(&keys[index]), Domain::Bytes);
            class &= class - 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::Backend;
    use alloc::{vec, vec::Vec};
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    fn assert_agree(keys: &[&[u8]]) {
        let expected = Vec::from_iter(keys.iter().map(|key| wyhash(key, Domain::Bytes)));
        for backend in Backend::supported() {
            let mut hashes = vec![0; keys.len()];
            hash_all(Cpu::new(backend).unwrap(), keys, |key| key, &mut hashes);
            assert_eq!(hashes, expected, "{backend}");

            let mut offsets = vec![0];
            keys.iter().for_each(|key| offsets.push(offsets[offsets.len() - 1] + key.len() as i32));
            hashes.fill(0);
            hash_packed(Cpu::new(backend).unwrap(), &keys.concat(), &offsets, &mut hashes);
            assert_eq!(hashes, expected, "{backend}, packed");
        }
    }

    /// Each key has memory of its own, so that a sanitizer sees a read past either end.
    fn check(lens: impl Iterator<Item = usize>) {
        let mut random = SmallRng::seed_from_u64(0);
        let key = |len| Vec::from_iter((0..len).map(|_| random.random::<u8>()));
        assert_agree(&Vec::from_iter(Vec::from_iter(lens.map(key)).iter().map(Vec::as_slice)));
    }

    #[test]
    fn every_length_agrees_alone_mixed_and_as_an_outlier() {
        let mut random = SmallRng::seed_from_u64(1);
        for len in 0..=300 {
            check((0..RUN).map(|_| len));
            check((0..2 * RUN).map(|_| random.random_range(0..=len)));
            for usual in [7, 20, 40, 100] {
                check((0..RUN).map(|index| if index == len % RUN { len } else { usual }));
            }
        }
    }

    #[test]
    fn every_number_of_keys_agrees() {
        (0..=3 * RUN).for_each(|count| check((0..count).map(|index| index * 7 % 41)));
    }

    #[test]
    #[should_panic = "offsets must not decrease"]
    fn a_bad_offset_is_refused() {
        let offsets = Vec::from_iter((0..=64).map(|index| if index == 9 { -1 } else { index }));
        hash_packed(Cpu::best(), &[0; 64], &offsets, &mut [0; 64]);
    }

    #[test]
    #[cfg(all(target_os = "linux", feature = "std"))]
    #[allow(unsafe_code)]
    fn no_read_leaves_a_key() {
        const PAGE: usize = 1 << 16;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the slice is the readable middle of a new mapping, which is never unmapped.
        let page = unsafe {
            let fenced = libc::mmap(core::ptr::null_mut(), 3 * PAGE, libc::PROT_NONE, flags, -1, 0);
            let page = fenced.wrapping_byte_add(PAGE);
            assert_eq!(libc::mprotect(page, PAGE, libc::PROT_READ | libc::PROT_WRITE), 0);
            core::slice::from_raw_parts_mut(page.cast::<u8>(), PAGE)
        };
        page.iter_mut().enumerate().for_each(|(index, byte)| *byte = (index % 251) as u8);
        let at_both_ends = |len: usize| [&page[..len], &page[PAGE - len..]];
        for len in 0..=200 {
            assert_agree(&at_both_ends(len).repeat(RUN / 2));
            let mixed = (0..RUN / 2).flat_map(|index| at_both_ends(len - index % (len + 1)));
            assert_agree(&Vec::from_iter(mixed));
        }
    }
}
