//! The header, and where it puts everything else.

use super::seal::{CHECKSUM_BYTES, CHUNK_BYTES, DIGEST_BYTES};
use crate::array::Array;
use crate::error::{Error, Result};
use crate::filter::staged::Stored;
use crate::filter::traits::Native;
use crate::filter::{Growth, MAX_STAGES};
use crate::key::{HASH_CHECK, TextRule, check_hash_function};
use crate::simd::BLOCK_BYTES;
use crate::sizing::Plan;
use alloc::vec::Vec;
use twox_hash::XxHash3_64;

/// The high byte and the line ending show up a transfer in text mode.
const MAGIC: [u8; 8] = *b"\x89BLOOM\r\n";
const VERSION: u16 = 1;

/// The fields that every header starts with, and that give its length.
pub(super) const PREFIX_BYTES: usize = 24;
const GROWTH_BYTES: usize = 16;

pub(super) struct Header {
    pub plans: Vec<Plan>,
    pub growth: Option<Growth>,
    pub rule: TextRule,
    pub metadata_len: u16,
}

fn len_for(stages: usize, grows: bool) -> usize {
    let fields = PREFIX_BYTES + stages * Plan::BYTES + usize::from(grows) * GROWTH_BYTES;
    (fields + CHECKSUM_BYTES).next_multiple_of(BLOCK_BYTES)
}

fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    core::array::from_fn(|index| bytes[at + index])
}

pub(super) fn cut_short(found: u64, needed: u64) -> Error {
    Error::malformed(format_args!(
        "the filter is cut short: it has {found} bytes, and needs at least {needed}"
    ))
}

impl Header {
    pub fn of(core: &impl Native) -> Self {
        let plans = core.stages().iter().map(|stage| stage.plan).collect();
        Self {
            plans,
            growth: core.growth(),
            rule: core.hasher(),
            metadata_len: core.metadata().len() as u16,
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.len());
        bytes.extend(MAGIC);
        bytes.extend(VERSION.to_le_bytes());
        bytes.push(u8::from(self.rule.ignore_case) | u8::from(self.rule.trim) << 1);
        bytes.push(self.growth.is_some().into());
        bytes.extend((self.plans.len() as u16).to_le_bytes());
        bytes.extend(self.metadata_len.to_le_bytes());
        bytes.extend(HASH_CHECK.to_le_bytes());
        bytes.extend(self.plans.iter().flat_map(Plan::to_bytes));
        if let Some(growth) = self.growth {
            bytes.extend(growth.rate.to_le_bytes());
            bytes.extend(growth.room.to_le_bytes());
        }
        bytes.resize(self.len() - CHECKSUM_BYTES, 0);
        bytes.extend(XxHash3_64::oneshot(&bytes).to_le_bytes());
        bytes
    }

    /// The length of the header that `bytes` starts, from its first [`PREFIX_BYTES`].
    pub fn len_from(bytes: &[u8]) -> Result<usize> {
        if !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) {
            return Err(Error::malformed(
                "this is not a bloomline filter: it does not start with the format's signature",
            ));
        }
        if bytes.len() < PREFIX_BYTES {
            return Err(cut_short(bytes.len() as u64, PREFIX_BYTES as u64));
        }
        let version = u16::from_le_bytes(field(bytes, 8));
        if version != VERSION {
            return Err(Error::mismatch(format_args!(
                "the filter has format version {version}, but this release reads version {VERSION}"
            )));
        }
        match (bytes[11], usize::from(u16::from_le_bytes(field(bytes, 12)))) {
            (grows @ 0, stages @ 1) | (grows @ 1, stages @ 1..=MAX_STAGES) => {
                Ok(len_for(stages, grows == 1))
            }
            (grows, stages) => Err(Error::malformed(format_args!(
                "the filter is damaged: its header gives kind {grows} and {stages} stages"
            ))),
        }
    }

    /// Reads and verifies the header at the start of `bytes`.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let len = Self::len_from(bytes)?;
        let bytes = bytes.get(..len).ok_or_else(|| cut_short(bytes.len() as u64, len as u64))?;
        let (fields, checksum) = bytes.split_at(len - CHECKSUM_BYTES);
        if XxHash3_64::oneshot(fields).to_le_bytes() != checksum {
            return Err(Error::malformed(
                "the filter is damaged: its header does not match its checksum",
            ));
        }
        check_hash_function()?;
        let check = u64::from_le_bytes(field(bytes, 16));
        if check != HASH_CHECK {
            return Err(Error::mismatch(format_args!(
                "the filter was built with another hash function: its check value is {check:#x}, not {HASH_CHECK:#x}"
            )));
        }
        let stages = usize::from(u16::from_le_bytes(field(bytes, 12)));
        let plans = bytes[PREFIX_BYTES..].as_chunks().0[..stages].iter().map(Plan::from_bytes);
        let after_plans = PREFIX_BYTES + stages * Plan::BYTES;
        let header = Self {
            plans: plans.collect::<Result<_>>()?,
            growth: (bytes[11] == 1).then(|| Growth {
                rate: f64::from_le_bytes(field(bytes, after_plans)),
                room: u64::from_le_bytes(field(bytes, after_plans + 8)),
            }),
            rule: TextRule { ignore_case: bytes[10] & 1 != 0, trim: bytes[10] & 2 != 0 },
            metadata_len: u16::from_le_bytes(field(bytes, 14)),
        };
        // Writing it again notices any flag or padding that this release would ignore.
        if header.to_bytes() != bytes
            || header.growth.is_some_and(|growth| !(growth.rate > 0.0 && growth.rate < 1.0))
        {
            return Err(Error::malformed(
                "the filter's header has a text rule, rate or reserved byte that the format does not allow",
            ));
        }
        Ok(header)
    }

    pub fn len(&self) -> usize {
        len_for(self.plans.len(), self.growth.is_some())
    }

    /// The length of each section of the body: the stages, then the metadata.
    pub fn sections(&self) -> impl Iterator<Item = u64> {
        self.plans.iter().map(Plan::size_in_bytes).chain([self.metadata_len.into()])
    }

    /// Where the checksums start.
    pub fn body_end(&self) -> u64 {
        self.len() as u64 + self.sections().sum::<u64>()
    }

    pub fn total_len(&self) -> u64 {
        let chunks: u64 = self.sections().map(|len| len.div_ceil(CHUNK_BYTES as u64)).sum();
        self.body_end() + chunks * CHECKSUM_BYTES as u64 + DIGEST_BYTES as u64
    }

    pub fn check_total_len(&self, found: u64) -> Result<()> {
        match self.total_len() {
            needed if found < needed => Err(cut_short(found, needed)),
            needed if found > needed => Err(Error::malformed(format_args!(
                "the filter takes {needed} bytes, but {} more follow it",
                found - needed
            ))),
            _ => Ok(()),
        }
    }

    /// Takes each section in turn from `section`, which is told its length.
    pub fn assemble<M: core::ops::Deref<Target = [u8]>>(
        &self,
        mut section: impl FnMut(u64) -> Result<M>,
    ) -> Result<Stored<M>> {
        let stages =
            self.plans.iter().map(|&plan| Ok(Array::new(plan, section(plan.size_in_bytes())?)));
        let stages = stages.collect::<Result<_>>()?;
        let metadata = section(self.metadata_len.into())?.to_vec();
        Ok(Stored { stages, growth: self.growth, rule: self.rule, metadata })
    }
}
