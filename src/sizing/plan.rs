//! A filter's parameters.

use super::model;
use crate::error::{Error, Result, check_same};
use crate::key::{HashVersion, KeyRules, KeyType, Kinds, TextRule};
use crate::simd::BLOCK_BYTES;
use core::fmt;

/// Where a key's bits lie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// All in one 512-bit block. The fastest.
    #[default]
    Blocked,
    /// In 2 or 3 blocks. Smaller than `Blocked` at rates of about 1e-4 and below.
    Compact,
    /// Anywhere in the filter. The smallest, and the slowest.
    Classic,
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Blocked => "blocked",
            Self::Compact => "compact",
            Self::Classic => "classic",
        })
    }
}

/// A filter's parameters, without its bits. [`Builder::plan`](crate::Builder::plan) makes one
/// without allocating.
///
/// ```
/// use bloomline::BloomFilter;
///
/// let plan = BloomFilter::builder().capacity(10_000_000_000).rate(0.01).plan()?;
/// assert_eq!((plan.k(), plan.size_in_bytes() >> 30), (8, 11));
/// assert!(plan.rate_at(plan.capacity()) <= 0.01);
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    pub(crate) layout: Layout,
    /// Bits that a key sets in each segment.
    pub(crate) segment_k: u8,
    /// Independent parts, which all hold every key. Only the compact layout has more than one.
    pub(crate) segments: u8,
    /// Blocks in each segment.
    pub(crate) blocks: u32,
    pub(crate) version: HashVersion,
    pub(crate) key_type: Option<KeyType>,
    pub(crate) seed: u64,
    pub(crate) capacity: u64,
    pub(crate) rate: f64,
}

impl Plan {
    /// The length of [`to_bytes`](Self::to_bytes).
    pub const BYTES: usize = 32;
    pub(crate) const MAX_SEGMENTS: usize = 3;
    pub(crate) const BLOCKED_KS: [u8; 3] = [4, 8, 16];
    pub(crate) const MAX_CLASSIC_K: u8 = crate::layout::classic::MAX_K;

    /// Where a key's bits lie.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The bits that each key sets.
    pub fn k(&self) -> u32 {
        u32::from(self.segment_k) * u32::from(self.segments)
    }

    /// The seed that is mixed into every hash.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The number of distinct keys that the filter is sized for.
    pub fn capacity(&self) -> usize {
        self.capacity.try_into().unwrap_or(usize::MAX)
    }

    /// The declared type of the keys.
    pub fn key_type(&self) -> Option<KeyType> {
        self.key_type
    }

    /// The false-positive rate that the filter stays within up to its capacity.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// The expected false-positive rate with this many distinct keys. It does not apply to a
    /// window, whose blocks are shared among its generations.
    pub fn rate_at(&self, keys: usize) -> f64 {
        model::rate(self, keys as u64)
    }

    /// The bytes of the filter's blocks.
    #[inline]
    pub fn size_in_bytes(&self) -> u64 {
        u64::from(self.blocks) * u64::from(self.segments) * BLOCK_BYTES as u64
    }

    /// The bits for each key at capacity.
    pub fn bits_per_key(&self) -> f64 {
        self.size_in_bytes() as f64 * 8.0 / self.capacity.max(1) as f64
    }

    /// The stored form, for callers who keep a filter's blocks without a header. It has no checksum.
    pub fn to_bytes(&self) -> [u8; Self::BYTES] {
        let [a, b, c, d] = self.blocks.to_le_bytes();
        let keys = self.version as u8 | self.key_type.map_or(0, |key_type| key_type as u8) << 4;
        bytemuck::cast([
            [self.layout as u8, self.segment_k, self.segments, keys, a, b, c, d],
            self.seed.to_le_bytes(),
            self.capacity.to_le_bytes(),
            self.rate.to_le_bytes(),
        ])
    }

    /// Reads [`to_bytes`](Self::to_bytes).
    ///
    /// # Errors
    /// If the bytes describe no valid filter.
    #[inline(always)]
    pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> Result<Self> {
        let [[layout, segment_k, segments, keys, blocks @ ..], seed, capacity, rate]: [[u8; 8]; 4] =
            bytemuck::cast(*bytes);
        let (blocks, rate) = (u32::from_le_bytes(blocks), f64::from_le_bytes(rate));
        let has_blocked_k = Self::BLOCKED_KS.contains(&segment_k);
        let known = match (layout, segments) {
            (0, 1) if has_blocked_k => Some(Layout::Blocked),
            (1, 2 | 3) if has_blocked_k => Some(Layout::Compact),
            (2, 1) if (1..=Self::MAX_CLASSIC_K).contains(&segment_k) => Some(Layout::Classic),
            _ => None,
        };
        let version = HashVersion::ALL.get(usize::from(keys & 0xf));
        let is_valid =
            blocks > 0 && rate > 0.0 && rate <= 1.0 && usize::from(keys >> 4) <= KeyType::ALL.len();
        let (Some(layout), Some(&version), true) = (known, version, is_valid) else {
            return Err(no_such_plan([layout, segment_k, segments, keys], blocks, rate));
        };
        let (seed, capacity) = (u64::from_le_bytes(seed), u64::from_le_bytes(capacity));
        let key_type = (keys >> 4).checked_sub(1).map(|index| KeyType::ALL[usize::from(index)]);
        let key_type = key_type.map(KeyType::check_built_in).transpose()?;
        Ok(Self { layout, segment_k, segments, blocks, version, key_type, seed, capacity, rate })
    }

    /// The rules of a filter with this plan.
    #[inline(always)]
    pub(crate) fn key_rules(&self, text_rule: TextRule, held: Kinds) -> KeyRules {
        KeyRules { text_rule, key_type: self.key_type, version: self.version, held }
    }

    /// Refuses a plan under which a key has other bits, even after folding.
    pub(crate) fn check_same_bits(&self, other: &Self) -> Result<()> {
        check_same("layout", self.layout, other.layout)?;
        check_same("k", self.k(), other.k())?;
        check_same("seed", self.seed, other.seed)?;
        check_same("blocks per key", self.segments, other.segments)
    }
}

#[cold]
fn no_such_plan([layout, k, segments, keys]: [u8; 4], blocks: u32, rate: f64) -> Error {
    Error::malformed(format_args!(
        "no filter has layout {layout}, k {k}, {segments} segments, flags {keys}, {blocks} blocks and rate {rate:?}"
    ))
}
