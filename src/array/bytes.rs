//! Whole-array operations on plain bytes, which every layout and outside format shares.

use crate::simd::Cpu;

/// ORs `source` into `target`.
pub(crate) fn union(cpu: Cpu, target: &mut [u8], source: &[u8]) {
    cpu.vectorize(
        #[inline(always)]
        || target.iter_mut().zip(source).for_each(|(ours, theirs)| *ours |= theirs),
    );
}

/// ANDs `source` into `target`.
pub(crate) fn intersect(cpu: Cpu, target: &mut [u8], source: &[u8]) {
    cpu.vectorize(
        #[inline(always)]
        || target.iter_mut().zip(source).for_each(|(ours, theirs)| *ours &= theirs),
    );
}

/// ORs each run of adjacent blocks of `BYTES` in `source` into one block of `target`. Multiply-shift
/// keeps blocks in order, so that is where the run's keys go in the smaller filter.
pub(crate) fn fold_into<const BYTES: usize>(cpu: Cpu, target: &mut [u8], source: &[u8]) {
    if source.len() == target.len() {
        return union(cpu, target, source);
    }
    let (target, source) = (target.as_chunks_mut::<BYTES>().0, source.as_chunks::<BYTES>().0);
    let runs = source.chunks(source.len() / target.len());
    cpu.vectorize(
        #[inline(always)]
        || {
            for (target, run) in target.iter_mut().zip(runs) {
                *target = run
                    .iter()
                    .fold(*target, |sum, block| core::array::from_fn(|at| sum[at] | block[at]));
            }
        },
    );
}

pub(crate) fn count_ones(cpu: Cpu, bytes: &[u8]) -> u64 {
    let (words, rest) = bytes.as_chunks();
    let whole: u64 = cpu.vectorize(
        #[inline(always)]
        || words.iter().map(|&word| u64::from(u64::from_ne_bytes(word).count_ones())).sum(),
    );
    whole + rest.iter().map(|byte| u64::from(byte.count_ones())).sum::<u64>()
}
