//! The steps of MurmurHash3 x86_32. Spark puts them together in a way of its own, and BIP37 runs
//! many seeds side by side.

#[inline(always)]
pub(super) fn scramble(word: u32) -> u32 {
    word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593)
}

#[inline(always)]
pub(super) fn round(state: u32, scrambled: u32) -> u32 {
    (state ^ scrambled).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
}

#[inline(always)]
pub(super) fn finish(state: u32, len: usize) -> u32 {
    let state = state ^ len as u32;
    let state = (state ^ state >> 16).wrapping_mul(0x85eb_ca6b);
    let state = (state ^ state >> 13).wrapping_mul(0xc2b2_ae35);
    state ^ state >> 16
}
