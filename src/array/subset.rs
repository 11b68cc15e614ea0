//! Working on only those hashes of a batch that a bitmap selects.

use crate::bitmap;
use crate::simd::LAST_CACHE_BYTES;

/// Hashes that are worked on together, on the stack.
pub(crate) const CHUNK: usize = 1024;

/// Clears the bit in `standing` of each hash that fails `test`, which reads `bytes` of memory.
pub(crate) fn narrow(
    hashes: &[u64],
    standing: &mut [u64],
    bytes: usize,
    mut test: impl FnMut(&[u64], &mut [u64]),
) {
    // Picking keys out costs more than a probe in cache, and less than one in memory.
    let worth_picking_in_8 = if bytes < LAST_CACHE_BYTES { 3 } else { 5 };
    let standing = &mut standing[..bitmap::words(hashes.len())];
    for (hashes, standing) in hashes.chunks(CHUNK).zip(standing.chunks_mut(CHUNK / 64)) {
        let count = bitmap::count(standing);
        if count * 8 > hashes.len() * worth_picking_in_8 || hashes.len() <= 64 {
            let mut passed = [0; CHUNK / 64];
            test(hashes, &mut passed);
            standing.iter_mut().zip(passed).for_each(|(standing, passed)| *standing &= passed);
        } else if count > 0 {
            pick(hashes, standing, &mut test);
        }
    }
}

/// Hands `work` the selected hashes of one chunk, and replaces their bits with its answers.
#[inline(never)]
pub(crate) fn pick(hashes: &[u64], selected: &mut [u64], work: impl FnOnce(&[u64], &mut [u64])) {
    let (mut picked, mut count, mut answers) = ([0; CHUNK], 0, [0; CHUNK / 64]);
    bitmap::for_each_one(selected, |index| {
        picked[count] = hashes[index];
        count += 1;
    });
    work(&picked[..count], &mut answers);
    bitmap::deposit(&answers, selected);
}
