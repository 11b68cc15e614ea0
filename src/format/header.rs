//! The header, and where it puts everything else.

use super::model::{Forgetting, Growth, Holds, Kind, MAX_STAGES, Stored};
use super::seal::{CHECKSUM_BYTES, CHUNK_BYTES, DIGEST_BYTES};
use crate::array::{Array, Counts};
use crate::error::{Error, Result};
use crate::key::{HASH_CHECK, KeyRules, KeyType, Kinds, TextRule};
use crate::layout::blocked::{PLANES, Spill};
use crate::simd::BLOCK_BYTES;
use crate::sizing::{Layout, Plan, Window};
use alloc::vec::Vec;
use core::ops::Deref;
use twox_hash::XxHash3_64;

/// The high byte and the line ending show up a transfer in text mode.
const MAGIC: [u8; 8] = *b"\x89BLOOM\r\n";
const VERSION: u16 = 2;

/// The fields that every header starts with, and that give its length.
pub(super) const PREFIX_BYTES: usize = 24;
/// What every kind but the fixed one has after its plans.
const STATE_BYTES: usize = 16;
/// Where a plan keeps its hash version and key type.
const PLAN_KEYS_AT: usize = 3;

pub(crate) struct Header {
    pub first: Plan,
    pub later: Vec<Plan>,
    pub growth: Option<Growth>,
    pub window: Option<Window>,
    /// The entries in a counting filter's spill.
    pub spilled: Option<u64>,
    pub text_rule: TextRule,
    pub held: Kinds,
    pub metadata_len: u16,
    is_version_1: bool,
}

#[inline]
fn len_for(stages: usize, has_state: bool) -> usize {
    let fields = PREFIX_BYTES + stages * Plan::BYTES + usize::from(has_state) * STATE_BYTES;
    (fields + CHECKSUM_BYTES).next_multiple_of(BLOCK_BYTES)
}

#[inline(always)]
fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    *bytes[at..].first_chunk().expect("the header's length has been checked")
}

#[cold]
pub(super) fn cut_short(found: u64, needed: u64) -> Error {
    Error::malformed(format_args!(
        "the filter is cut short: it has {found} bytes, and needs at least {needed}"
    ))
}

fn declared_in(metadata: &[u8]) -> Option<KeyType> {
    let name = metadata.strip_prefix(b"type=")?;
    let types = [KeyType::Text, KeyType::Int32, KeyType::Int64, KeyType::Hex];
    types.into_iter().find(|key_type| key_type.name().as_bytes() == name)
}

fn not_allowed() -> Error {
    Error::malformed(
        "the filter's header has a text rule, kind, rate or reserved byte that the format does not allow",
    )
}

impl Header {
    /// `plans` has at least one.
    pub fn new(
        mut plans: impl Iterator<Item = Plan>,
        growth: Option<Growth>,
        KeyRules { text_rule, held, .. }: KeyRules,
        metadata: &[u8],
    ) -> Self {
        let (first, later) = (plans.next().expect("a filter has a stage"), plans.collect());
        let metadata_len = metadata.len() as u16;
        let (window, spilled, is_version_1) = (None, None, false);
        Self { first, later, growth, window, spilled, text_rule, held, metadata_len, is_version_1 }
    }

    #[inline(always)]
    pub fn kind(&self) -> Kind {
        Kind::of(self.growth, self.window, self.spilled.is_some())
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.len());
        bytes.extend(MAGIC);
        bytes.extend(VERSION.to_le_bytes());
        bytes.push(u8::from(self.text_rule.ignore_case) | u8::from(self.text_rule.trim) << 1);
        bytes.push(self.kind() as u8);
        bytes.extend((self.later.len() as u16 + 1).to_le_bytes());
        bytes.extend(self.metadata_len.to_le_bytes());
        bytes.extend((HASH_CHECK as u32).to_le_bytes());
        bytes.extend(self.held.to_bits().to_le_bytes());
        bytes.extend(self.plans().flat_map(|plan| plan.to_bytes()));
        if let Some(growth) = self.growth {
            bytes.extend(growth.rate.to_le_bytes());
            bytes.extend(growth.room.to_le_bytes());
        }
        if let Some(window) = self.window {
            bytes.extend(u32::from(window.generations).to_le_bytes());
            bytes.extend(u32::from(window.current).to_le_bytes());
            bytes.extend(window.room.unwrap_or(0).to_le_bytes());
        }
        bytes.extend(self.spilled.into_iter().flat_map(u64::to_le_bytes));
        bytes.resize(self.len() - CHECKSUM_BYTES, 0);
        bytes.extend(XxHash3_64::oneshot(&bytes).to_le_bytes());
        bytes
    }

    /// The length of the header that `bytes` starts, from its first [`PREFIX_BYTES`].
    #[inline(always)]
    pub(super) fn len_from(bytes: &[u8]) -> Result<usize> {
        let Some(prefix) = bytes.first_chunk::<PREFIX_BYTES>().filter(|it| it.starts_with(&MAGIC))
        else {
            let has_magic = MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]);
            return Err(if has_magic {
                cut_short(bytes.len() as u64, PREFIX_BYTES as u64)
            } else {
                Error::not_a_filter()
            });
        };
        let version = u16::from_le_bytes(field(prefix, 8));
        if !(1..=VERSION).contains(&version) {
            return Err(Error::mismatch(format_args!(
                "the filter has format version {version}, but this release reads versions 1 to {VERSION}"
            )));
        }
        match (prefix[11], usize::from(u16::from_le_bytes(field(prefix, 12)))) {
            (0, 1) => Ok(len_for(1, false)),
            (1, stages @ 1..=MAX_STAGES) => Ok(len_for(stages, true)),
            (2..=4, 1) if version > 1 => Ok(len_for(1, true)),
            (kind, stages) => Err(Error::malformed(format_args!(
                "the filter is damaged: its header gives kind {kind} and {stages} stages"
            ))),
        }
    }

    /// Reads and verifies the header at the start of `bytes`.
    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        let len = Self::len_from(bytes)?;
        let bytes = bytes.get(..len).ok_or_else(|| cut_short(bytes.len() as u64, len as u64))?;
        if len == BLOCK_BYTES { Self::parse_whole(bytes) } else { Self::parse_with_state(bytes) }
    }

    /// The header of a fixed filter with no text rule, if `bytes` are one whole. With no stages to
    /// allow for and no error to word, its fields stay in registers.
    #[inline(always)]
    pub(super) fn parse_fixed(bytes: &[u8]) -> Option<Self> {
        let header = bytes.first_chunk::<BLOCK_BYTES>()?;
        (Self::len_from(header).ok()? == BLOCK_BYTES).then_some(())?;
        let header = Self::parse_whole(header).ok()?;
        (header.total_len() == bytes.len() as u64 && header.text_rule == TextRule::NONE)
            .then_some(header)
    }

    #[inline(never)]
    fn parse_with_state(bytes: &[u8]) -> Result<Self> {
        let mut header = Self::parse_whole(bytes)?;
        let stages = usize::from(u16::from_le_bytes(field(bytes, 12)));
        let (plans, rest) =
            bytes[PREFIX_BYTES..bytes.len() - CHECKSUM_BYTES].split_at(stages * Plan::BYTES);
        let plans = plans.as_chunks().0;
        header.later = plans[1..].iter().map(Plan::from_bytes).collect::<Result<_>>()?;
        let is_allowed = header.read_state(bytes[11], field(rest, 0))
            && plans.iter().all(|plan| plan[PLAN_KEYS_AT] == plans[0][PLAN_KEYS_AT])
            && rest[STATE_BYTES..].iter().all(|&byte| byte == 0);
        if is_allowed { Ok(header) } else { Err(not_allowed()) }
    }

    /// Says whether the format allows this state.
    fn read_state(&mut self, kind: u8, state: [u8; STATE_BYTES]) -> bool {
        let ([word, room], plan) =
            ([0, 8].map(|at| u64::from_le_bytes(field(&state, at))), self.first);
        if kind == Kind::Growing as u8 {
            let rate = f64::from_bits(word);
            self.growth = Some(Growth { rate, room });
            return rate > 0.0 && rate < 1.0;
        }
        let is_allowed = if kind == Kind::Counting as u8 {
            self.spilled = Some(word);
            word <= plan.size_in_bytes() * 8
        } else {
            let [generations, current] =
                [word as u32, (word >> 32) as u32].map(|it| it.try_into().unwrap_or(u16::MAX));
            let blocks = plan.blocks / u32::from(generations).max(1);
            let room = (kind == Kind::ByCount as u8).then_some(room);
            self.window.insert(Window { generations, current, blocks, room }).suits(&plan)
        };
        is_allowed && plan.layout != Layout::Classic && (room == 0 || kind == Kind::ByCount as u8)
    }

    /// Verifies the header, and reads all that a fixed filter has.
    #[inline(always)]
    fn parse_whole(bytes: &[u8]) -> Result<Self> {
        let (fields, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
        if XxHash3_64::oneshot(fields).to_le_bytes() != checksum {
            return Err(Error::malformed(
                "the filter is damaged: its header does not match its checksum",
            ));
        }
        // Version 2 keeps the kinds where version 1 has the check's upper half.
        let (word, is_version_1) = (u64::from_le_bytes(field(bytes, 16)), bytes[8] == 1);
        let [check, expected] =
            [word, HASH_CHECK].map(|check| if is_version_1 { check } else { check & 0xffff_ffff });
        if check != expected {
            return Err(Error::mismatch(format_args!(
                "the filter was built with another hash function: its check value is {check:#x}, not {expected:#x}"
            )));
        }
        let held = match is_version_1 {
            true => (bytes[PREFIX_BYTES + PLAN_KEYS_AT] == 0).then_some(Kinds::UNKNOWN),
            false => Kinds::from_bits((word >> 32) as u32),
        };
        Ok(Self {
            held: held.filter(|_| bytes[10] < 4).ok_or_else(not_allowed)?,
            first: Plan::from_bytes(&field(bytes, PREFIX_BYTES))?,
            later: Vec::new(),
            growth: None,
            window: None,
            spilled: None,
            text_rule: TextRule { ignore_case: bytes[10] & 1 != 0, trim: bytes[10] & 2 != 0 },
            metadata_len: u16::from_le_bytes(field(bytes, 14)),
            is_version_1,
        })
    }

    /// Version 1 has the declared type as its metadata. This moves it to the plans, and returns what
    /// is the caller's.
    #[inline(always)]
    pub(super) fn migrate<'a>(&mut self, metadata: &'a [u8]) -> &'a [u8] {
        let Some(key_type) = self.is_version_1.then(|| declared_in(metadata)).flatten() else {
            return metadata;
        };
        self.first.key_type = Some(key_type);
        self.later.iter_mut().for_each(|plan| plan.key_type = Some(key_type));
        &[]
    }

    #[inline]
    pub fn plans(&self) -> impl ExactSizeIterator<Item = Plan> {
        let plan = |index: usize| index.checked_sub(1).map_or(self.first, |at| self.later[at]);
        (0..self.later.len() + 1).map(plan)
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        len_for(self.later.len() + 1, self.kind() != Kind::Fixed)
    }

    /// The lengths of a counting filter's planes and spill.
    #[inline(always)]
    fn counts_lens(&self) -> Option<[u64; 2]> {
        let planes = self.first.size_in_bytes() * PLANES as u64;
        self.spilled.map(|entries| [planes, entries * Spill::ENTRY_BYTES])
    }

    /// The length of each section of the body: the stages, any counts, then the metadata.
    #[cfg(feature = "std")]
    pub(super) fn sections(&self) -> impl Iterator<Item = u64> {
        let counts = self.counts_lens().into_iter().flatten();
        self.plans()
            .map(|plan| plan.size_in_bytes())
            .chain(counts)
            .chain([self.metadata_len.into()])
    }

    /// Where the checksums start, and how many there are.
    #[inline(always)]
    pub(super) fn checksums(&self) -> (u64, u64) {
        let (mut start, mut count) = (self.len() as u64, 0);
        let mut add =
            |len: u64| (start, count) = (start + len, count + len.div_ceil(CHUNK_BYTES as u64));
        add(self.first.size_in_bytes());
        self.later.iter().for_each(|plan| add(plan.size_in_bytes()));
        if let Some([planes, spill]) = self.counts_lens() {
            add(planes);
            add(spill);
        }
        add(self.metadata_len.into());
        (start, count)
    }

    #[inline(always)]
    pub fn total_len(&self) -> u64 {
        let (start, count) = self.checksums();
        start + count * CHECKSUM_BYTES as u64 + DIGEST_BYTES as u64
    }

    #[inline(always)]
    pub(super) fn check_total_len(&self, found: u64) -> Result<()> {
        match self.total_len() {
            needed if found < needed => Err(cut_short(found, needed)),
            needed if found > needed => Err(Error::malformed(format_args!(
                "the filter takes {needed} bytes, but {} more follow it",
                found - needed
            ))),
            _ => Ok(()),
        }
    }

    /// Takes each section in turn from `section`, which is told its length. The wrong type of filter
    /// is refused before the first.
    pub(super) fn assemble<M: Deref<Target = [u8]>>(
        mut self,
        holds: &Holds,
        mut section: impl FnMut(u64) -> Result<M>,
    ) -> Result<Stored<M>> {
        let Self { growth, text_rule, held, .. } = self;
        holds.check(self.first.layout, self.kind(), text_rule)?;
        let first = section(self.first.size_in_bytes())?;
        let later = self.later.iter().map(|plan| section(plan.size_in_bytes()));
        let later: Vec<M> = later.collect::<Result<_>>()?;
        let forgetting = match self.counts_lens() {
            Some([planes, spill]) => Forgetting::Counts(Counts {
                planes: section(planes)?,
                spill: Spill::from_bytes(&section(spill)?, self.first.size_in_bytes())?,
            }),
            None => self.window.map_or(Forgetting::Never, Forgetting::Window),
        };
        let metadata = self.migrate(&section(self.metadata_len.into())?).to_vec();
        let later =
            self.later.iter().zip(later).map(|(&plan, blocks)| Array::new(plan, blocks)).collect();
        let first = Array::new(self.first, first);
        let fixed = Stored::fixed(first, held, metadata);
        Ok(Stored { later, growth, forgetting, text_rule, ..fixed }.admitting())
    }
}
