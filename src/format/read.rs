//! Reading a filter from bytes in memory.

use super::header::Header;
use super::model::{Holds, Stored};
use super::seal::{CHUNK_BYTES, Seal};
use crate::error::Result;
use crate::key::Kinds;
use crate::memory::Memory;
use crate::simd::BLOCK_BYTES;
use crate::sizing::Plan;
use core::ops::{Deref, Range};

/// The `digest` that stored bytes claim, in constant time: a key for a cache of verified filters.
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

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verify {
    All,
    Header,
}

/// `section` gives the memory for a range of `bytes`, and shows its content to the seal.
fn open<M: Deref<Target = [u8]>>(
    bytes: &[u8],
    holds: &Holds,
    verify: Verify,
    mut section: impl FnMut(Range<usize>, Option<&mut Seal>) -> Result<M>,
) -> Result<Stored<M>> {
    let header = Header::parse(bytes)?;
    header.check_total_len(bytes.len() as u64)?;
    let mut end = header.len();
    let mut seal = (verify == Verify::All).then(|| Seal::new(bytes[..end].to_vec()));
    let stored = header.assemble(holds, |len| {
        let start = end;
        end += len as usize;
        section(start..end, seal.as_mut())
    })?;
    seal.map_or(Ok(()), |seal| seal.verify(&bytes[end..]))?;
    Ok(stored)
}

impl<'a> Stored<&'a [u8]> {
    /// The plan, kinds, blocks and metadata of a fixed filter with no text rule. Only the header and
    /// the length are verified.
    #[inline(always)]
    pub(crate) fn fixed_parts(bytes: &'a [u8]) -> Option<(Plan, Kinds, &'a [u8], &'a [u8])> {
        let mut header = Header::parse_fixed(bytes)?;
        let (blocks, rest) = bytes[BLOCK_BYTES..].split_at(header.first.size_in_bytes() as usize);
        let metadata = header.migrate(&rest[..header.metadata_len.into()]);
        Some((header.first, header.held, blocks, metadata))
    }

    #[inline]
    pub(crate) fn borrowing(bytes: &'a [u8], holds: &Holds, verify: Verify) -> Result<Self> {
        open(bytes, holds, verify, |range, seal| {
            seal.into_iter().for_each(|seal| seal.add(&bytes[range.clone()]));
            Ok(&bytes[range])
        })
    }
}

impl Stored<Memory> {
    /// Hashes each chunk while its copy is in cache.
    #[inline]
    pub(crate) fn copying(bytes: &[u8], holds: &Holds, verify: Verify) -> Result<Self> {
        open(bytes, holds, verify, |range, mut seal| {
            let mut memory = Memory::zeroed(range.len() as u64)?;
            for (copy, chunk) in
                memory.chunks_mut(CHUNK_BYTES).zip(bytes[range].chunks(CHUNK_BYTES))
            {
                copy.copy_from_slice(chunk);
                seal.iter_mut().for_each(|seal| seal.add(copy));
            }
            Ok(memory)
        })
    }

    #[inline]
    pub(crate) fn sharing(buffer: &Memory, holds: &Holds, verify: Verify) -> Result<Self> {
        open(buffer, holds, verify, |range, seal| {
            seal.into_iter().for_each(|seal| seal.add(&buffer[range.clone()]));
            buffer.slice(range)
        })
    }

    /// # Safety
    /// Nothing changes or truncates the file while the filter or a clone lives.
    #[cfg(feature = "mmap")]
    #[allow(unsafe_code)]
    #[inline]
    pub(crate) unsafe fn mapping(
        path: &std::path::Path,
        holds: &Holds,
        verify: Verify,
    ) -> Result<Self> {
        // SAFETY: the caller promises that the file stays as it is.
        let map = std::fs::File::open(path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
        let open = || Self::sharing(&Memory::sharing(map?), holds, verify);
        open().map_err(|error| error.in_file(path))
    }
}
