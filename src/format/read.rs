//! Reading a filter from bytes in memory.

use super::header::Header;
use super::seal::{CHUNK_BYTES, Seal};
use crate::array::Blocks;
use crate::error::Result;
use crate::filter::Filter;
use crate::filter::kind::Kind;
use crate::filter::traits::Native;
use crate::memory::Memory;
use core::ops::Range;

/// The [`digest`](Filter::digest) that stored bytes claim, in constant time: a key for a cache of
/// verified filters.
///
/// # Errors
/// If the header is not valid, or the length is wrong. The rest is not verified.
///
/// ```
/// let filter = bloomline::BloomFilter::new(100, 0.01)?;
/// assert_eq!(bloomline::stored_digest(&filter.to_bytes())?, filter.digest());
/// # Ok::<(), bloomline::Error>(())
/// ```
pub fn stored_digest(bytes: &[u8]) -> Result<u128> {
    Header::parse(bytes)?.check_total_len(bytes.len() as u64)?;
    Ok(bytes.last_chunk().copied().map_or(0, u128::from_le_bytes))
}

/// Memory that can be copied or borrowed from stored bytes.
pub trait FromBytes<'a>: Blocks + Sized {
    /// Shows `inspect` the section in parts, each while it is in cache.
    fn take(section: &'a [u8], inspect: impl FnMut(&[u8])) -> Result<Self>;
}

impl<'a> FromBytes<'a> for &'a [u8] {
    fn take(section: &'a [u8], mut inspect: impl FnMut(&[u8])) -> Result<Self> {
        inspect(section);
        Ok(section)
    }
}

impl FromBytes<'_> for Memory {
    fn take(section: &[u8], mut inspect: impl FnMut(&[u8])) -> Result<Self> {
        let mut memory = Self::zeroed(section.len() as u64)?;
        for (copy, chunk) in memory.chunks_mut(CHUNK_BYTES).zip(section.chunks(CHUNK_BYTES)) {
            copy.copy_from_slice(chunk);
            inspect(copy);
        }
        Ok(memory)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verify {
    All,
    Header,
}

impl Header {
    /// Refuses the wrong type before the body is read.
    pub(super) fn check_kind<C: Native>(&self) -> Result<()> {
        C::Kind::check(self.plans[0].layout, self.growth.is_some(), self.rule)
    }
}

/// `section` gives the memory for a range of `bytes`, and shows its content to the callback.
fn open<C: Native>(
    bytes: &[u8],
    verify: Verify,
    mut section: impl FnMut(Range<usize>, &mut dyn FnMut(&[u8])) -> Result<C::Memory>,
) -> Result<Filter<C>> {
    let header = Header::parse(bytes)?;
    header.check_total_len(bytes.len() as u64)?;
    header.check_kind::<C>()?;
    let mut end = header.len();
    let mut seal = (verify == Verify::All).then(|| Seal::new(bytes[..end].to_vec()));
    let stored = header.assemble(|len| {
        let start = end;
        end += len as usize;
        section(start..end, &mut |part| seal.iter_mut().for_each(|seal| seal.add(part)))
    })?;
    seal.map_or(Ok(()), |seal| seal.verify(&bytes[end..]))?;
    stored.into_filter()
}

impl<C: Native> Filter<C> {
    /// Reads what [`to_bytes`](Self::to_bytes) wrote, and verifies every byte. A view borrows the
    /// bytes, and any other filter copies them.
    ///
    /// # Errors
    /// If the bytes are damaged, cut short or followed by more, or hold a kind of filter that this
    /// type cannot.
    pub fn from_bytes<'a>(bytes: &'a [u8]) -> Result<Self>
    where
        C::Memory: FromBytes<'a>,
    {
        open(bytes, Verify::All, |range, inspect| FromBytes::take(&bytes[range], inspect))
    }

    /// [`from_bytes`](Self::from_bytes) that verifies only the header and the length. Damaged blocks
    /// lose keys, but are memory safe.
    pub fn from_bytes_unverified<'a>(bytes: &'a [u8]) -> Result<Self>
    where
        C::Memory: FromBytes<'a>,
    {
        open(bytes, Verify::Header, |range, inspect| FromBytes::take(&bytes[range], inspect))
    }
}

impl<C: Native<Memory = Memory>> Filter<C> {
    /// [`from_bytes`](Self::from_bytes) that keeps the buffer and copies nothing. Clones share it,
    /// and the first write makes a private copy.
    ///
    /// ```
    /// use bloomline::BloomFilter;
    ///
    /// let bytes: Vec<u8> = BloomFilter::new(100, 0.01)?.to_bytes();
    /// assert!(!BloomFilter::from_buffer(bytes)?.contains("alice"));
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn from_buffer(buffer: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        Self::sharing(Memory::sharing(buffer), Verify::All)
    }

    pub(super) fn sharing(buffer: Memory, verify: Verify) -> Result<Self> {
        open(&buffer, verify, |range, inspect| {
            inspect(&buffer[range.clone()]);
            buffer.slice(range)
        })
    }
}
