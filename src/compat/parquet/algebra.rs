//! Folding adjacent blocks into a smaller filter, and the rate that decides whether to.

use super::split_block::BLOCK_BYTES;
use crate::array::bytes::{self, fold_into};
use crate::error::{Error, Result};
use crate::memory::Memory;
use crate::simd::Cpu;

/// The exact false-positive rate of these blocks.
pub(super) fn rate_of(cpu: Cpu, bits: &[u8]) -> f64 {
    let blocks = bits.as_chunks::<BLOCK_BYTES>().0;
    let passing_patterns = cpu.vectorize(
        #[inline(always)]
        || {
            let mut sum = 0;
            for block in blocks {
                let words = block.as_chunks().0.iter();
                let ones = words.map(|&word| u64::from(u32::from_ne_bytes(word).count_ones()));
                sum += u128::from(ones.product::<u64>());
            }
            sum
        },
    );
    passing_patterns as f64 / 32u64.pow(8) as f64 / blocks.len() as f64
}

/// A copy of a size that divides theirs.
pub(super) fn folded(cpu: Cpu, bits: &[u8], len: usize) -> Result<Memory> {
    let mut folded = Memory::zeroed(len as u64)?;
    fold_into::<BLOCK_BYTES>(cpu, &mut folded, bits);
    Ok(folded)
}

/// Folds a larger filter in, unless that would raise our rate to over `target`.
pub(super) fn union_of_unequal(
    cpu: Cpu,
    ours: &mut [u8],
    theirs: &[u8],
    target: f64,
) -> Result<()> {
    let (our_len, their_len) = (ours.len(), theirs.len());
    let refuse = |reason: core::fmt::Arguments| {
        Err(Error::mismatch(format_args!(
            "the filters differ in size: {our_len} and {their_len} bytes, and {reason}: build \
             every part with one capacity and rate, enough for all their keys"
        )))
    };
    if !our_len.max(their_len).is_multiple_of(our_len.min(their_len)) {
        return refuse(format_args!("neither is a multiple of the other"));
    }
    if theirs.iter().all(|&byte| byte == 0) {
        return Ok(());
    }
    if their_len < our_len {
        return refuse(format_args!("a smaller filter's keys cannot move into a larger one"));
    }
    let mut union = folded(cpu, theirs, our_len)?;
    bytes::union(cpu, &mut union, ours);
    let rate = rate_of(cpu, &union);
    if rate > target && *union != *ours {
        return refuse(format_args!(
            "their union's rate would be {rate:.2e}, which is over {target:?}"
        ));
    }
    ours.copy_from_slice(&union);
    Ok(())
}
