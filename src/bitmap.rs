//! Answers as bits. Key `i` is bit `i % 64` of word `i / 64`, and a call that writes a bitmap
//! clears the unused bits of its last word.
//!
//! ```
//! use bloomline::{BloomFilter, bitmap};
//!
//! let mut filter = BloomFilter::new(100, 0.001)?;
//! filter.insert_batch(&["a", "c"]);
//! let mut found = vec![0; bitmap::words(3)];
//! assert_eq!(filter.contains_batch_into(&["a", "b", "c"], &mut found), 2);
//! assert!(bitmap::ones(&found).eq([0, 2]));
//! # Ok::<(), bloomline::Error>(())
//! ```

/// The words that hold this many bits.
#[inline]
pub fn words(bits: usize) -> usize {
    bits.div_ceil(64)
}

/// The words of a caller's bitmap that `bits` answers fill.
#[inline]
#[track_caller]
pub(crate) fn checked(bitmap: &mut [u64], bits: usize) -> &mut [u64] {
    let (needed, given) = (words(bits), bitmap.len());
    assert!(needed <= given, "{bits} keys need a bitmap of {needed} words, but it has {given}");
    &mut bitmap[..needed]
}

/// Says whether a bit is set.
#[inline]
pub fn get(bitmap: &[u64], bit: usize) -> bool {
    bitmap[bit / 64] >> (bit % 64) & 1 != 0
}

/// Sets a bit.
#[inline]
pub fn set(bitmap: &mut [u64], bit: usize) {
    bitmap[bit / 64] |= 1 << (bit % 64);
}

#[inline]
pub(crate) fn assign(bitmap: &mut [u64], bit: usize, value: bool) {
    let word = &mut bitmap[bit / 64];
    *word = *word & !(1 << (bit % 64)) | u64::from(value) << (bit % 64);
}

/// Sets each bit that is set in `bits`, `first` places further on.
#[inline]
pub(crate) fn set_from(bitmap: &mut [u64], first: usize, bits: &[u64]) {
    let mut carried = 0;
    for (word, &bits) in bitmap[first / 64..].iter_mut().zip(bits.iter().chain(&[0])) {
        let shifted = u128::from(bits) << (first % 64);
        *word |= shifted as u64 | carried;
        carried = (shifted >> 64) as u64;
    }
}

/// Writes up to 64 answers a word, clearing the unused bits.
#[inline]
pub(crate) fn collect<T>(items: &[T], bitmap: &mut [u64], mut answer: impl FnMut(&T) -> bool) {
    for (items, word) in items.chunks(64).zip(bitmap) {
        let answers = items.iter().enumerate();
        *word = answers.fold(0, |word, (bit, item)| word | u64::from(answer(item)) << bit);
    }
}

/// Lets `write` fill in `bits` answers eight at a time, then clears the unused bits.
#[inline]
pub(crate) fn write_bytes(bitmap: &mut [u64], bits: usize, write: impl FnOnce(&mut [u8])) {
    let bitmap = &mut bitmap[..words(bits)];
    write(bytemuck::cast_slice_mut(bitmap));
    for word in &mut *bitmap {
        *word = u64::from_le(*word);
    }
    clear_unused(bitmap, bits);
}

#[inline]
pub(crate) fn clear_unused(bitmap: &mut [u64], bits: usize) {
    if !bits.is_multiple_of(64) {
        bitmap[bits / 64] &= (1 << (bits % 64)) - 1;
    }
}

/// Flips the first `bits` bits, and clears the rest of their last word.
#[inline]
pub fn invert(bitmap: &mut [u64], bits: usize) {
    for word in &mut bitmap[..words(bits)] {
        *word = !*word;
    }
    clear_unused(bitmap, bits);
}

/// The number of bits that are set.
#[inline]
pub fn count(bitmap: &[u64]) -> usize {
    bitmap.iter().map(|word| word.count_ones() as usize).sum()
}

/// The index of every set bit, in order.
#[inline]
pub fn ones(bitmap: &[u64]) -> impl Iterator<Item = usize> {
    bitmap.iter().enumerate().flat_map(|(index, &(mut word))| {
        core::iter::from_fn(move || {
            let bit = core::num::NonZero::new(word)?.trailing_zeros() as usize;
            word &= word - 1;
            Some(index * 64 + bit)
        })
    })
}

/// Calls `each` with the index of every set bit, in order.
#[inline]
pub(crate) fn for_each_one(bitmap: &[u64], each: impl FnMut(usize)) {
    ones(bitmap).for_each(each);
}

/// Replaces the `i`th set bit of `selected` with bit `i` of `answers`.
pub(crate) fn deposit(answers: &[u64], selected: &mut [u64]) {
    let mut next = 0;
    for word in selected {
        let mut left = core::mem::take(word);
        while left != 0 {
            *word |= u64::from(get(answers, next)) << left.trailing_zeros();
            (left, next) = (left & (left - 1), next + 1);
        }
    }
}

pub(crate) fn to_bools(bitmap: &[u64], bools: &mut [bool]) {
    const SPREAD: [[bool; 8]; 256] = {
        let mut table = [[false; 8]; 256];
        let mut at = 0;
        while at < 256 * 8 {
            table[at / 8][at % 8] = (at / 8) >> (at % 8) & 1 != 0;
            at += 1;
        }
        table
    };
    let (whole, rest) = bools.as_chunks_mut::<64>();
    for (bools, word) in whole.iter_mut().zip(bitmap) {
        for (bools, byte) in bools.as_chunks_mut().0.iter_mut().zip(word.to_le_bytes()) {
            *bools = SPREAD[usize::from(byte)];
        }
    }
    for (bit, answer) in rest.iter_mut().enumerate() {
        *answer = get(bitmap, whole.len() * 64 + bit);
    }
}
