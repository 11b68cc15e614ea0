//! Keys that are bytes, and the one call to wyhash.

use super::{Key, KeyHash};
use crate::error::{Error, Result};
use alloc::{string::String, vec::Vec};
use core::fmt;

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

#[inline]
pub(super) fn wyhash(bytes: &[u8], domain: Domain) -> KeyHash {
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
        .fold(0, |check, &len| check ^ wyhash(&bytes[..len], Domain::Bytes).0);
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
            #[inline]
            fn key_hash(&self, rule: TextRule) -> KeyHash {
                let bytes: &[u8] = self.as_ref();
                if rule == TextRule::NONE { wyhash(bytes, Domain::Bytes) } else { rule.hash(bytes) }
            }

            #[inline]
            fn byte_len(&self) -> Option<usize> {
                Some(self.len())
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
    len: impl Fn(&K) -> usize,
    hash: impl Fn(&K) -> H,
) {
    const RUN: usize = 256;
    const CLASSES: usize = 8;
    let class = |key| ((len(key) + 15) / 16).min(CLASSES - 1) * usize::from(len(key) >= 4);

    for (keys, hashes) in keys.chunks(RUN).zip(hashes.chunks_mut(RUN)) {
        let sample = &keys[..keys.len().min(16)];
        let changes = sample.windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count();
        if changes < 4 || keys.len() < 64 {
            hashes.iter_mut().zip(keys).for_each(|(slot, key)| *slot = hash(key));
            continue;
        }
        let (mut members, mut counts) = ([[0u8; RUN]; CLASSES], [0; CLASSES]);
        for (index, key) in keys.iter().enumerate() {
            let class = class(key);
            members[class][counts[class] % RUN] = index as u8;
            counts[class] += 1;
        }
        for (members, count) in members.iter().zip(counts) {
            for &index in &members[..count] {
                hashes[usize::from(index)] = hash(&keys[usize::from(index)]);
            }
        }
    }
}
