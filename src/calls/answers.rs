//! A probe's answers in each form that callers ask for. `probe` writes a bitmap.

use super::runs::{probe_some, with_scratch};
use crate::array::CHUNK;
use crate::bitmap;

/// Keys whose bitmap is held on the stack, on its way to another form.
const RUN: usize = 4 * CHUNK;

#[track_caller]
fn one_for_each_key<T>(output: &mut [T], keys: usize) -> &mut [T] {
    let given = output.len();
    assert!(keys <= given, "{keys} keys need an output of that length, but it has {given}");
    &mut output[..keys]
}

#[track_caller]
pub(crate) fn bools<K>(
    keys: &[K],
    found: &mut [bool],
    probe: impl Fn(&[K], &mut [u64]) -> usize,
) -> usize {
    let (found, mut bitmap) = (one_for_each_key(found, keys.len()), [0; RUN / 64]);
    let runs = keys.chunks(RUN).zip(found.chunks_mut(RUN));
    runs.map(|(keys, found)| {
        let hits = probe(keys, &mut bitmap);
        bitmap::to_bools(&bitmap, found);
        hits
    })
    .sum()
}

#[track_caller]
pub(crate) fn select<K>(
    keys: &[K],
    selection: &mut [u32],
    probe: impl Fn(&[K], &mut [u64]) -> usize,
) -> usize {
    let len = keys.len();
    assert!(len as u64 <= 1 << 32, "a selection can index 2^32 keys, but there are {len}");
    let (selection, mut bitmap, mut hits) = (one_for_each_key(selection, len), [0; RUN / 64], 0);
    for (run, keys) in keys.chunks(RUN).enumerate() {
        probe(keys, &mut bitmap);
        bitmap::for_each_one(&bitmap[..bitmap::words(keys.len())], |index| {
            selection[hits] = (run * RUN + index) as u32;
            hits += 1;
        });
    }
    hits
}

/// `prepare` gives a row's hash, or its answer.
pub(crate) fn refine<H: Copy + Default>(
    selection: &mut [u32],
    prepare: impl Fn(usize) -> Result<H, bool>,
    probe: impl Fn(&[H], &mut [u64]),
) -> usize {
    with_scratch(selection.len(), |scratch| {
        let (mut found, mut hits) = ([0; _], 0);
        for start in (0..selection.len()).step_by(scratch.len()) {
            let keys = selection[start..].iter().map(|&row| prepare(row as usize));
            let count = probe_some(keys, scratch, &probe, &mut found);
            bitmap::for_each_one(&found[..bitmap::words(count)], |index| {
                selection[hits] = selection[start + index];
                hits += 1;
            });
        }
        hits
    })
}

pub(crate) fn bitmap_of<H: Copy + Default>(
    mut keys: impl Iterator<Item = Result<H, bool>>,
    bitmap: &mut [u64],
    probe: impl Fn(&[H], &mut [u64]),
) -> usize {
    with_scratch(keys.size_hint().1.unwrap_or(usize::MAX), |scratch| {
        let (mut found, mut done) = ([0; _], 0);
        loop {
            let count = probe_some(&mut keys, scratch, &probe, &mut found);
            let written = bitmap::checked(bitmap, done + count);
            written[done / 64..].copy_from_slice(&found[..bitmap::words(count)]);
            if count < scratch.len() {
                return bitmap::count(written);
            }
            done += count;
        }
    })
}

pub(crate) fn each<H: Copy + Default>(
    keys: impl Iterator<Item = Result<H, bool>>,
    probe: impl Fn(&[H], &mut [u64]),
) -> impl Iterator<Item = bool> {
    const AHEAD: usize = 256;
    let (mut keys, mut scratch) = (keys.fuse(), [H::default(); AHEAD]);
    core::iter::from_fn(move || {
        let mut found = [0; _];
        let count = probe_some(&mut keys, &mut scratch, &probe, &mut found);
        (count > 0).then(|| (0..count).map(move |index| bitmap::get(&found, index)))
    })
    .flatten()
}

/// Shares `probe` out on rayon. Each item of `output` answers for `KEYS_AN_ITEM` keys.
#[cfg(feature = "rayon")]
pub(crate) fn in_parallel<const KEYS_AN_ITEM: usize, K: Sync, T: Send>(
    keys: &[K],
    output: &mut [T],
    probe: impl Fn(&[K], &mut [T]) -> usize + Sync,
) -> usize {
    use crate::array::parallel::{JOB, workers};
    use rayon::prelude::*;

    // A short output is left for `probe` to name.
    if workers(keys.len()) == 1 || output.len() < keys.len().div_ceil(KEYS_AN_ITEM) {
        return probe(keys, output);
    }
    let jobs = keys.par_chunks(JOB).zip(output.par_chunks_mut(JOB / KEYS_AN_ITEM));
    jobs.map(|(keys, output)| probe(keys, output)).sum()
}
