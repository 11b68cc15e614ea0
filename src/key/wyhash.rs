//! wyhash, which hashes every key that is not a 64-bit number.

use crate::error::{Error, Result};
use crate::simd::{Cpu, prefetch};
use wide::u8x16;

/// The default secret of wyhash final3, pinned.
const SECRET: [u64; 4] =
    [0xa076_1d64_78bd_642f, 0xe703_7ed1_a0b4_28db, 0x8ebc_6af0_9c88_c6e3, 0x5899_65cc_7537_4cc3];

/// Keeps apart unlike values that encode to the same bytes.
#[derive(Clone, Copy)]
#[allow(dead_code)]
pub(super) enum Domain {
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
    Variant,
}

impl Domain {
    #[inline]
    pub const fn tag(self) -> u64 {
        (self as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

/// wyhash final3. The crate's function cannot be inlined, and the call costs more than hashing a
/// short key, so the usual lengths are worked out here. A test holds the two equal.
#[inline(always)]
pub(super) fn wyhash(bytes: &[u8], domain: Domain) -> u64 {
    let product = |a: u64, b: u64| {
        let wide = u128::from(a) * u128::from(b);
        wide as u64 ^ (wide >> 64) as u64
    };
    let absorb = |state: u64, [a, b]: [u64; 2]| product(a ^ SECRET[1], b ^ state);
    let words =
        |at: usize| bytemuck::pod_read_unaligned::<[u64; 2]>(&bytes[at..at + 16]).map(u64::from_le);
    let half =
        |at: usize| u64::from(u32::from_le(bytemuck::pod_read_unaligned(&bytes[at..at + 4])));

    let (len, start) = (bytes.len(), domain.tag() ^ SECRET[0]);
    let state = match len {
        4..=16 => {
            let inset = len / 8 * 4;
            absorb(
                start,
                [half(0) << 32 | half(inset), half(len - 4) << 32 | half(len - 4 - inset)],
            )
        }
        17..=32 => absorb(absorb(start, words(0)), words(len - 16)),
        33..=48 => absorb(absorb(absorb(start, words(0)), words(16)), words(len - 16)),
        _ => return wyhash_from_crate(bytes, domain),
    };
    product(SECRET[1] ^ len as u64, state)
}

#[inline]
fn wyhash_from_crate(bytes: &[u8], domain: Domain) -> u64 {
    wyhash::final3::wyhash(bytes, domain.tag(), SECRET)
}

/// What [`check_hash_function`] must find. Every stored filter holds it.
pub(crate) const HASH_CHECK: u64 = 0x2b99_0f4d_7c64_3050;

/// Any crate in a build can turn on wyhash's `mum32bit` feature, which changes every hash.
pub(crate) fn check_hash_function() -> Result<()> {
    let bytes: [u8; 70] = core::array::from_fn(|index| index as u8);
    // One length for each of wyhash's paths.
    let found = [3, 11, 35, 70]
        .iter()
        .fold(0, |check, &len| check ^ wyhash_from_crate(&bytes[..len], Domain::Bytes));
    if found == HASH_CHECK {
        return Ok(());
    }
    Err(Error::mismatch(format_args!(
        "wyhash gives the check value {found:#x} in this build, not {HASH_CHECK:#x}, so keys would \
         be missed: turn off its `mum32bit` feature (`cargo tree -e features -i wyhash` shows who sets it)"
    )))
}

/// Writes the hash of each key's bytes to `hashes`, which is as long as `keys`.
#[inline]
#[allow(dead_code)]
pub(super) fn hash_all<K>(cpu: Cpu, keys: &[K], bytes: impl Fn(&K) -> &[u8], hashes: &mut [u64]) {
    cpu.vectorize(
        #[inline(always)]
        || {
            hash_by_length(
                keys,
                hashes,
                &bytes,
                #[inline(always)]
                |key| wyhash(bytes(key), Domain::Bytes),
            )
        },
    );
}

/// Hashes keys of like length together: a hash function branches on length, and mixed lengths cost
/// it more in mispredictions than the hashing itself.
#[inline(always)]
pub(crate) fn hash_by_length<K, H>(
    keys: &[K],
    hashes: &mut [H],
    bytes: impl Fn(&K) -> &[u8],
    hash: impl Fn(&K) -> H,
) {
    // Lengths under 4 are one class, and each further 16 bytes another.
    let class_of = |len: u8| if len < 4 { 0 } else { len.wrapping_add(15) / 16 };
    let short_len = |key| bytes(key).len().min(128) as u8;
    let mut later = keys.chunks(64).skip(1);
    for (keys, hashes) in keys.chunks(64).zip(hashes.chunks_mut(64)) {
        let next = later.next().unwrap_or_default();
        let first = class_of(short_len(&keys[0]));
        if keys.len() < 16 || keys[1..5].iter().all(|key| class_of(short_len(key)) == first) {
            for (slot, key) in hashes.iter_mut().zip(keys) {
                *slot = hash(key);
            }
            continue;
        }
        let mut lengths = [0; 64];
        lengths.iter_mut().zip(keys).for_each(|(slot, key)| *slot = short_len(key));
        // The hardware cannot foresee reads out of order. Short keys share lines, and don't need it to.
        if lengths.iter().fold(0, |any, len| any | len) >= 64 {
            for bytes in next.iter().map(&bytes) {
                prefetch(bytes.as_ptr());
                prefetch(bytes.as_ptr_range().end.wrapping_sub(1));
            }
        }
        let classes = lengths.map(class_of);
        let members = |class| {
            let parts = classes.as_chunks().0.iter().rev();
            let matching =
                |&part| u8x16::from_array(part).simd_eq(u8x16::splat(class)).to_bitmask();
            parts.fold(0, |members, part| members << 16 | u64::from(matching(part)))
        };
        let mut left = u64::MAX >> (64 - keys.len());
        while left != 0 {
            let mut class = members(classes[left.trailing_zeros() as usize]) & left;
            left ^= class;
            while class != 0 {
                let index = class.trailing_zeros() as usize;
                hashes[index] = hash(&keys[index]);
                class &= class - 1;
            }
        }
    }
}

#[test]
fn the_inlined_lengths_agree_with_the_crate() {
    let bytes: [u8; 300] = core::array::from_fn(|index| (index * 37) as u8);
    for (len, domain) in (0..=300).flat_map(|len| [(len, Domain::Bytes), (len, Domain::Span)]) {
        assert_eq!(wyhash(&bytes[..len], domain), wyhash_from_crate(&bytes[..len], domain));
    }
}
