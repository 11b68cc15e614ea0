//! Keys that are bytes, and wyhash.

use super::{Key, KeyHash};
use crate::error::{Error, Result};
use crate::kernel::prefetch;
use alloc::{string::String, vec::Vec};
use core::fmt;
use wide::u8x16;

/// The default secret of wyhash final3, pinned.
const SECRET: [u64; 4] =
    [0xa076_1d64_78bd_642f, 0xe703_7ed1_a0b4_28db, 0x8ebc_6af0_9c88_c6e3, 0x5899_65cc_7537_4cc3];

/// Keeps apart unlike values that encode to the same bytes.
#[derive(Clone, Copy)]
pub(super) enum Domain {
    Bytes,
    Positive,
    Negative,
    NotFinite,
    Instant,
    Span,
    Tuple,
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
pub(super) fn wyhash(bytes: &[u8], domain: Domain) -> KeyHash {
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
    KeyHash(product(SECRET[1] ^ len as u64, state))
}

#[inline]
fn wyhash_from_crate(bytes: &[u8], domain: Domain) -> KeyHash {
    KeyHash(wyhash::final3::wyhash(bytes, domain.tag(), SECRET))
}

/// What [`check_hash_function`] must find. Every stored filter holds it.
pub(crate) const HASH_CHECK: u64 = 0x2b99_0f4d_7c64_3050;

/// Any crate in a build can turn on wyhash's `mum32bit` feature, which changes every hash.
pub(crate) fn check_hash_function() -> Result<()> {
    let bytes: [u8; 70] = core::array::from_fn(|index| index as u8);
    // One length for each of wyhash's paths.
    let found = [3, 11, 35, 70]
        .iter()
        .fold(0, |check, &len| check ^ wyhash_from_crate(&bytes[..len], Domain::Bytes).0);
    if found == HASH_CHECK {
        return Ok(());
    }
    Err(Error::mismatch(format_args!(
        "wyhash gives the check value {found:#x} in this build, not {HASH_CHECK:#x}, so keys would \
         be missed: turn off its `mum32bit` feature (`cargo tree -e features -i wyhash` shows who sets it)"
    )))
}

/// What is done to text and bytes before they are hashed. It is stored with the filter.
///
/// [`AnyFilter`](crate::AnyFilter), [`AnyView`](crate::AnyView) and `FilterFile` apply a stored
/// rule. The other filters refuse to open a file that has one.
///
/// ```
/// use bloomline::{AnyFilter, TextRule};
///
/// let rule = TextRule { ignore_case: true, trim: true };
/// let mut filter = AnyFilter::builder().capacity(100).text_rule(rule).build()?;
/// filter.insert(" Alice\n");
/// assert!(filter.contains("ALICE"));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TextRule {
    /// `A` to `Z` count as `a` to `z`.
    pub ignore_case: bool,
    /// Spaces, tabs, line feeds, form feeds and carriage returns are dropped from both ends.
    pub trim: bool,
}

impl TextRule {
    /// Keys are taken as they are.
    pub const NONE: Self = Self { ignore_case: false, trim: false };

    fn hash(self, bytes: &[u8]) -> KeyHash {
        let bytes = if self.trim { bytes.trim_ascii() } else { bytes };
        if !self.ignore_case {
            return wyhash(bytes, Domain::Bytes);
        }
        let mut buffer = [0; 128];
        let Some(lower) = buffer.get_mut(..bytes.len()) else {
            return wyhash(&bytes.to_ascii_lowercase(), Domain::Bytes);
        };
        for (lower, byte) in lower.iter_mut().zip(bytes) {
            *lower = byte.to_ascii_lowercase();
        }
        wyhash(lower, Domain::Bytes)
    }
}

impl fmt::Display for TextRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match (self.ignore_case, self.trim) {
            (false, false) => "none",
            (true, false) => "ignore case",
            (false, true) => "trim",
            (true, true) => "ignore case and trim",
        })
    }
}

macro_rules! byte_keys {
    ($([$($generics:tt)*] $bytes:ty),+) => {$(
        impl<$($generics)*> Key for $bytes {
            #[inline(always)]
            fn key_hash(&self, rule: TextRule) -> KeyHash {
                let bytes: &[u8] = self.as_ref();
                if rule == TextRule::NONE { wyhash(bytes, Domain::Bytes) } else { rule.hash(bytes) }
            }

            #[inline]
            fn bytes_hint(&self) -> Option<&[u8]> {
                Some(self.as_ref())
            }
        }
    )+};
}
byte_keys!([] [u8], [] Vec<u8>, [] str, [] String, [const N: usize] [u8; N]);

impl Key for char {
    #[inline]
    fn key_hash(&self, rule: TextRule) -> KeyHash {
        self.encode_utf8(&mut [0; 4]).key_hash(rule)
    }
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
