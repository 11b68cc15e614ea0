//! One key at a time.

use bytemuck::pod_read_unaligned;

/// The default secret of wyhash final3, pinned.
pub(crate) const SECRET: [u64; 4] =
    [0xa076_1d64_78bd_642f, 0xe703_7ed1_a0b4_28db, 0x8ebc_6af0_9c88_c6e3, 0x5899_65cc_7537_4cc3];

/// Keeps apart unlike values that encode to the same bytes.
#[derive(Clone, Copy)]
pub(crate) enum Domain {
    Bytes,
    Positive,
    Negative,
    NotFinite,
    Instant,
    Span,
    Tuple,
    Nested,
    Missing,
    Sequence,
}

impl Domain {
    #[inline]
    pub const fn tag(self) -> u64 {
        (self as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

#[inline(always)]
pub(crate) fn wyhash(bytes: &[u8], domain: Domain) -> u64 {
    let (len, start) = (bytes.len(), domain.tag() ^ SECRET[0]);
    let state = match len {
        4..=16 => {
            // Two halves from each end, which overlap in all but the longest.
            let inset = len / 8 * 4;
            let (head, tail) = (&bytes[..inset + 4], &bytes[len - (inset + 4)..]);
            let (a, b) =
                (half(head, 0) << 32 | half(head, inset), half(tail, inset) << 32 | half(tail, 0));
            absorb(start, [a, b])
        }
        17..=32 => absorb(absorb(start, words(bytes, 0)), words(bytes, len - 16)),
        33..=48 => {
            absorb(absorb(absorb(start, words(bytes, 0)), words(bytes, 16)), words(bytes, len - 16))
        }
        1..4 => {
            let spread = u32::from_le_bytes([bytes[len - 1], bytes[len / 2], bytes[0], 0]);
            absorb(start, [spread.into(), 0])
        }
        0 => absorb(start, [0, 0]),
        _ => absorb_long(start, bytes),
    };
    finish(len, state)
}

/// More than 48 bytes go through three chains side by side.
#[inline]
fn absorb_long(start: u64, bytes: &[u8]) -> u64 {
    let (mut chains, mut rest) = ([start; 3], bytes);
    while rest.len() > 48 {
        for (index, chain) in chains.iter_mut().enumerate() {
            let [a, b] = words(rest, 16 * index);
            *chain = product(a ^ SECRET[index + 1], b ^ *chain);
        }
        rest = &rest[48..];
    }
    let mut state = chains[0] ^ chains[1] ^ chains[2];
    for at in [0, 16] {
        if rest.len() > at + 16 {
            state = absorb(state, words(rest, at));
        }
    }
    absorb(state, words(bytes, bytes.len() - 16))
}

#[inline(always)]
fn words(bytes: &[u8], at: usize) -> [u64; 2] {
    let [a, b]: [u64; 2] = pod_read_unaligned(&bytes[at..at + 16]);
    [u64::from_le(a), u64::from_le(b)]
}

#[inline(always)]
fn half(bytes: &[u8], at: usize) -> u64 {
    u32::from_le(pod_read_unaligned(&bytes[at..at + 4])).into()
}

#[inline(always)]
fn absorb(state: u64, [a, b]: [u64; 2]) -> u64 {
    product(a ^ SECRET[1], b ^ state)
}

#[inline(always)]
fn finish(len: usize, state: u64) -> u64 {
    product(SECRET[1] ^ len as u64, state)
}

#[inline(always)]
fn product(a: u64, b: u64) -> u64 {
    let wide = u128::from(a) * u128::from(b);
    wide as u64 ^ (wide >> 64) as u64
}

#[test]
fn every_length_agrees_with_the_crate() {
    let bytes: [u8; 300] = core::array::from_fn(|index| (index * 37 + 11) as u8);
    for (len, domain) in (0..=300).flat_map(|len| [(len, Domain::Bytes), (len, Domain::Span)]) {
        let expected = ::wyhash::final3::wyhash(&bytes[..len], domain.tag(), SECRET);
        assert_eq!(wyhash(&bytes[..len], domain), expected, "{len} bytes");
    }
}
