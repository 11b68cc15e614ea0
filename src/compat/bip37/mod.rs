//! Bitcoin's BIP37 filter, as the `filterload` and `filteradd` messages carry it.
//!
//! **It gives next to no privacy.** The node that receives a filter can test every address on the
//! chain against it, and tell the wallet's own from the false positives with little doubt. Send one
//! only to a node that you trust with the wallet's whole history.

mod kernel;
#[cfg(feature = "bitcoin")]
mod matching;
mod shape;

pub use kernel::MAX_K;
pub use shape::{MAX_BYTES, Shape, Update};

use super::foreign::Foreign;
use super::format::{Format, Hashes, Unreadable};
use super::keys::TypedKey;
use super::methods::{filter_calls, standard_traits, view_calls};
use crate::error::{Error, Result};
use crate::memory::Memory;
use alloc::{format, vec::Vec};
use kernel::Bip37;
use shape::{read_length, write_length};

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
pub struct Bip37Filter {
    core: Foreign<Shape, Memory, [u8]>,
}

impl Bip37Filter {
    /// An empty filter of the size that Bitcoin Core chooses. `tweak` should be random.
    ///
    /// # Errors
    /// As [`Shape::new`].
    pub fn new(capacity: usize, rate: f64, tweak: u32, update: Update) -> Result<Self> {
        Self::with_shape(Shape { tweak, flags: update as u8, ..Shape::new(capacity, rate)? })
    }

    filter_calls!(Bip37View<'v> where K: TypedKey<[u8]>, Bip37: Hashes<K::Value>);

    /// Borrows the bits.
    pub fn view(&self) -> Bip37View<'_> {
        self.into()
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

standard_traits!([] Bip37Filter, Bip37View<'v> where K: TypedKey<[u8]>, Bip37: Hashes<K::Value>);

/// [`Bip37Filter`] in borrowed bytes.
pub struct Bip37View<'a> {
    core: Foreign<Shape, &'a [u8], [u8]>,
}

impl<'a> Bip37View<'a> {
    view_calls!(where K: TypedKey<[u8]>, Bip37: Hashes<K::Value>);
}

standard_traits!(['a] Bip37View<'a>, Bip37View<'v>);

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
