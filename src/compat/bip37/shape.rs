//! BIP37's parameters, Bitcoin Core's sizing, and the fields around the bits.

use super::kernel::{Bip37, MAX_K};
use crate::compat::format::{Format, Unreadable, take};
use crate::compat::modulus::Modulus;
use crate::error::{Error, Result, check_same};
use crate::sizing::check_rate;
use alloc::{format, string::String, vec, vec::Vec};
use core::f64::consts::LN_2;

/// The largest filter that a node accepts, in bytes.
pub const MAX_BYTES: u32 = 36_000;

/// Which matched outputs a node adds to the filter, so that their spends match too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Update {
    /// None of them.
    None = 0,
    /// All of them.
    All = 1,
    /// Those that pay to a bare public key or a bare multisig script.
    PubkeyOnly = 2,
}

/// The parameters of a [`Bip37Filter`](super::Bip37Filter). With no bytes, or a k of 0, it matches everything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The size of the bits: at most [`MAX_BYTES`].
    pub bytes: u32,
    /// The bits that a key sets: at most [`MAX_K`].
    pub k: u32,
    /// Is added to each hash's seed.
    pub tweak: u32,
    /// An [`Update`] in the low two bits. Any value is accepted, and kept.
    pub flags: u8,
}

impl Shape {
    /// [`as_bitcoin_core`](Self::as_bitcoin_core), but never a filter that matches everything or is
    /// cut down to the size limit.
    ///
    /// # Errors
    /// If `rate` is not between 0 and 1, or takes over 36,000 bytes.
    pub fn new(capacity: usize, rate: f64) -> Result<Self> {
        let bytes = core_bytes(capacity, rate)?;
        if bytes > MAX_BYTES.into() {
            return Err(Error::parameter(format_args!(
                "a rate of {rate:?} is out of reach for {capacity} keys: a BIP37 filter has at \
                 most {MAX_BYTES} bytes, which gives {:.2e}",
                libm::exp(-LN_2 * LN_2 * f64::from(MAX_BYTES * 8) / capacity as f64)
            )));
        }
        let shape = Self::with_core_k(capacity, bytes.max(1));
        Ok(Self { k: shape.k.max(1), ..shape })
    }

    /// What Bitcoin Core chooses, with a tweak and flags of 0. It rounds down, so it can miss `rate`,
    /// and for a very small or large capacity it matches everything. A capacity of 0 counts as 1.
    ///
    /// # Errors
    /// If `rate` is not between 0 and 1.
    pub fn as_bitcoin_core(capacity: usize, rate: f64) -> Result<Self> {
        Ok(Self::with_core_k(capacity, core_bytes(capacity, rate)?.min(MAX_BYTES.into())))
    }

    fn with_core_k(capacity: usize, bytes: u64) -> Self {
        let k = ((bytes * 8 / capacity.max(1) as u64) as f64 * LN_2) as u32;
        Self { bytes: bytes as u32, k: k.min(MAX_K), tweak: 0, flags: 0 }
    }

    /// What the flags ask for.
    pub fn update(self) -> Update {
        match self.flags & 3 {
            1 => Update::All,
            2 => Update::PubkeyOnly,
            _ => Update::None,
        }
    }

    /// The bytes that hold the bits.
    pub fn size_in_bytes(self) -> u64 {
        self.bytes.into()
    }
}

fn core_bytes(capacity: usize, rate: f64) -> Result<u64> {
    const LN_2_SQUARED: f64 = 0.480_453_013_918_201_4;
    Ok((-1.0 / LN_2_SQUARED * capacity.max(1) as f64 * libm::log(check_rate(rate)?)) as u64 / 8)
}

/// The first byte of a CompactSize that goes on for two more. Longer ones are past every limit here.
const TWO_BYTES_FOLLOW: u8 = 0xfd;

pub(super) fn write_length(len: u16) -> Vec<u8> {
    match len.to_le_bytes() {
        [low @ ..TWO_BYTES_FOLLOW, 0] => vec![low],
        [low, high] => vec![TWO_BYTES_FOLLOW, low, high],
    }
}

pub(super) fn read_length(input: &mut &[u8], limit: u32) -> Result<u32, Unreadable> {
    let (len, least) = match take(input)? {
        [len @ ..TWO_BYTES_FOLLOW] => (len.into(), 0),
        [TWO_BYTES_FOLLOW] => (u16::from_le_bytes(take(input)?).into(), TWO_BYTES_FOLLOW.into()),
        _ => (u32::MAX, 0),
    };
    if len > limit {
        return Err(Unreadable::Invalid(format!("its length is over the limit of {limit} bytes")));
    }
    if len < least {
        return Err(Unreadable::Invalid(format!("its length, {len}, is not in the shortest form")));
    }
    Ok(len)
}

impl Format for Shape {
    type Kernel = Bip37;

    const NAME: &str = "BIP37";
    const TRAILER_BYTES: usize = 9;

    fn bitset_len(self) -> u64 {
        self.size_in_bytes()
    }

    fn check(self) -> Result<(), String> {
        if self.bytes > MAX_BYTES {
            return Err(format!("the size is {} bytes, but must be 0 to {MAX_BYTES}", self.bytes));
        }
        if self.k > MAX_K {
            return Err(format!("k is {}, but must be 0 to {MAX_K}", self.k));
        }
        Ok(())
    }

    fn check_same_bits(self, other: Self) -> Result<()> {
        check_same("k", self.k, other.k)?;
        check_same("tweak", self.tweak, other.tweak)
    }

    fn frame(self) -> [Vec<u8>; 2] {
        let trailer = [&self.k.to_le_bytes()[..], &self.tweak.to_le_bytes(), &[self.flags]];
        [write_length(self.bytes as u16), trailer.concat()]
    }

    fn read_header(input: &mut &[u8]) -> Result<Self, Unreadable> {
        Ok(Self { bytes: read_length(input, MAX_BYTES)?, k: 0, tweak: 0, flags: 0 })
    }

    fn with_trailer(self, trailer: &[u8]) -> Self {
        let field = |index: usize| u32::from_le_bytes(trailer.as_chunks().0[index]);
        Self { k: field(0), tweak: field(1), flags: trailer[8], ..self }
    }

    fn k(self) -> u32 {
        self.k
    }
}

impl From<Shape> for Bip37 {
    fn from(Shape { bytes, k, tweak, .. }: Shape) -> Self {
        // With no bytes, a key has no bits to set or test, so it matches.
        let k = if bytes == 0 { 0 } else { k as usize };
        Self { bits: Modulus::new(u64::from(bytes.max(1)) * 8), k, tweak }
    }
}
