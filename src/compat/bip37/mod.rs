//! Bitcoin's BIP37 filter, as the `filterload` and `filteradd` messages carry it.
//!
//! **It gives next to no privacy.** The node that receives a filter can test every address on the
//! chain against it, and tell the wallet's own from the false positives with little doubt. Send one
//! only to a node that you trust with the wallet's whole history.

mod kernel;
#[cfg(feature = "bitcoin")]
mod matching;

use super::foreign::{Foreign, Format, Unreadable, take};
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::memory::Memory;
use crate::sizing::{check_rate, check_same};
use alloc::{format, string::String, vec, vec::Vec};
use core::f64::consts::LN_2;

/// The largest filter that a node accepts, in bytes.
pub const MAX_BYTES: u32 = 36_000;
/// The most hashes for each key that a node accepts.
pub const MAX_K: u32 = 50;
/// The longest key that `filteradd` carries.
pub const MAX_FILTERADD_BYTES: usize = 520;

/// A BIP37 filter. Its stored form is the payload of `filterload`.
///
/// Keys are bytes: a script's data push, a txid in its internal order (the reverse of how it is
/// shown), or an outpoint as it is serialized.
///
/// ```
/// use bloomline::compat::bip37::{Bip37Filter, Update, filteradd};
///
/// let mut wallet = Bip37Filter::new(100, 0.001, 0x5eed, Update::All)?;
/// wallet.insert(&[0xab; 20]);
///
/// let mut node = Bip37Filter::from_bytes(&wallet.to_bytes())?;
/// node.apply_filteradd(&filteradd(&[0xcd; 20])?)?;
/// assert!(node.contains(&[0xab; 20]) && node.contains(&[0xcd; 20]));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type Bip37Filter = Filter<Foreign<Shape, Memory, [u8]>>;

impl Bip37Filter {
    /// An empty filter of the size that Bitcoin Core chooses. `tweak` should be random.
    ///
    /// # Errors
    /// As [`Shape::new`].
    pub fn new(capacity: u64, rate: f64, tweak: u32, update: Update) -> Result<Self> {
        Self::with_shape(Shape { tweak, flags: update as u8, ..Shape::new(capacity, rate)? })
    }

    /// Inserts the key that a `filteradd` payload carries.
    ///
    /// # Errors
    /// If the payload is not one key of at most 520 bytes. A node drops a peer that sends such a
    /// payload, or any before its `filterload`.
    pub fn apply_filteradd(&mut self, mut payload: &[u8]) -> Result<()> {
        let reason = match read_length(&mut payload, MAX_FILTERADD_BYTES as u32) {
            Ok(len) if len as usize == payload.len() => {
                self.insert(payload);
                return Ok(());
            }
            Ok(len) => format!("its key should have {len} bytes, but has {}", payload.len()),
            Err(Unreadable::CutShort) => "it ends within its length".into(),
            Err(Unreadable::Invalid(reason)) => reason,
        };
        Err(Error::malformed(format_args!("not a valid filteradd payload: {reason}")))
    }
}

/// The payload of a `filteradd` message.
///
/// # Errors
/// If `key` has over 520 bytes.
pub fn filteradd(key: &[u8]) -> Result<Vec<u8>> {
    if key.len() > MAX_FILTERADD_BYTES {
        return Err(Error::parameter(format_args!(
            "the key has {} bytes, but filteradd carries at most {MAX_FILTERADD_BYTES}",
            key.len()
        )));
    }
    Ok([&write_length(key.len() as u16), key].concat())
}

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

/// The parameters of a [`Bip37Filter`]. With no bytes, or a k of 0, it matches everything.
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
    pub fn new(capacity: u64, rate: f64) -> Result<Self> {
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
    pub fn as_bitcoin_core(capacity: u64, rate: f64) -> Result<Self> {
        Ok(Self::with_core_k(capacity, core_bytes(capacity, rate)?.min(MAX_BYTES.into())))
    }

    fn with_core_k(capacity: u64, bytes: u64) -> Self {
        let k = ((bytes * 8 / capacity.max(1)) as f64 * LN_2) as u32;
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
}

fn core_bytes(capacity: u64, rate: f64) -> Result<u64> {
    const LN_2_SQUARED: f64 = 0.480_453_013_918_201_4;
    Ok((-1.0 / LN_2_SQUARED * capacity.max(1) as f64 * libm::log(check_rate(rate)?)) as u64 / 8)
}

/// The first byte of a CompactSize that goes on for two more. Longer ones are past every limit here.
const TWO_BYTES_FOLLOW: u8 = 0xfd;

fn write_length(len: u16) -> Vec<u8> {
    match len.to_le_bytes() {
        [low @ ..TWO_BYTES_FOLLOW, 0] => vec![low],
        [low, high] => vec![TWO_BYTES_FOLLOW, low, high],
    }
}

fn read_length(input: &mut &[u8], limit: u32) -> Result<u32, Unreadable> {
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
    const NAME: &str = "BIP37";
    const TRAILER_BYTES: usize = 9;

    fn size_in_bytes(self) -> u64 {
        self.bytes.into()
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
