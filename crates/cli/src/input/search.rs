//! Finding bytes that lie close together, where starting `memchr` anew for each would cost more
//! than the search.

use wide::u8x16;

pub const LINE_ENDS: [u8; 2] = *b"\n\r";

pub fn is_line_end(byte: u8) -> bool {
    LINE_ENDS.contains(&byte)
}

/// The positions of any of the `wanted` bytes, none of which is zero.
#[inline(always)]
pub fn positions<const N: usize>(text: &[u8], wanted: [u8; N]) -> impl Iterator<Item = usize> {
    const WINDOW: usize = 64;
    let (mut searched, mut found) = (0, 0u64);
    std::iter::from_fn(
        #[inline(always)]
        move || {
            while found == 0 {
                let rest = text.get(searched..)?;
                let window: [u8; WINDOW] =
                    rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
                for (lane, &bytes) in window.as_chunks().0.iter().enumerate() {
                    found |= u64::from(matches(bytes, wanted)) << (16 * lane);
                }
                searched += WINDOW;
            }
            let position = searched - WINDOW + found.trailing_zeros() as usize;
            found &= found - 1;
            Some(position)
        },
    )
}

/// The position of the first `wanted` byte.
#[inline(always)]
pub fn find(text: &[u8], wanted: u8) -> Option<usize> {
    find_any(text, [wanted])
}

#[inline(always)]
pub fn find_any<const N: usize>(text: &[u8], wanted: [u8; N]) -> Option<usize> {
    let Some(last) = text.len().checked_sub(16) else {
        return text.iter().position(|byte| wanted.contains(byte));
    };
    // The last step overlaps the one before it.
    let mut start = 0;
    loop {
        match matches(*text[start..].first_chunk()?, wanted) {
            0 if start == last => return None,
            0 => start = last.min(start + 16),
            found => return Some(start + found.trailing_zeros() as usize),
        }
    }
}

#[inline(always)]
fn matches<const N: usize>(bytes: [u8; 16], wanted: [u8; N]) -> u32 {
    let bytes = u8x16::from_array(bytes);
    let any = |found, byte| found | bytes.simd_eq(u8x16::splat(byte));
    wanted.into_iter().fold(u8x16::splat(0), any).to_bitmask()
}

#[cold]
fn padded<const LEN: usize>(text: &[u8]) -> [u8; LEN] {
    let mut window = [0; LEN];
    window[..text.len()].copy_from_slice(text);
    window
}
