//! `Read` and `Write`.

use super::header::{Header, PREFIX_BYTES, cut_short};
use super::seal::{CHUNK_BYTES, Seal};
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::filter::traits::{Native, Store};
use crate::memory::Memory;
use alloc::vec::Vec;
use std::io::{ErrorKind, Read, Write};

/// Appends up to `len` bytes, and fewer only at the end of the input.
fn append(reader: &mut impl Read, len: u64, bytes: &mut Vec<u8>) -> Result<()> {
    reader.take(len).read_to_end(bytes)?;
    Ok(())
}

/// Reads a header and no further. Returns its bytes too.
pub(super) fn read_header(reader: &mut impl Read) -> Result<(Header, Vec<u8>)> {
    let mut bytes = Vec::new();
    append(reader, PREFIX_BYTES as u64, &mut bytes)?;
    append(reader, (Header::len_from(&bytes)? - PREFIX_BYTES) as u64, &mut bytes)?;
    Ok((Header::parse(&bytes)?, bytes))
}

/// Reads a section into memory of the `first` size, doubling it as it fills.
fn read_section(reader: &mut impl Read, len: u64, first: u64, seal: &mut Seal) -> Result<Memory> {
    let (mut memory, mut filled) = (Memory::zeroed(first.min(len))?, 0);
    loop {
        for chunk in memory[filled..].chunks_mut(CHUNK_BYTES) {
            reader.read_exact(chunk)?;
            seal.add(chunk);
        }
        filled = memory.len();
        if filled as u64 == len {
            return Ok(memory);
        }
        // The sizes are halvings of `len`, so the last copy is of only half the section.
        let halvings = ((len - 1) / filled as u64).ilog2();
        let size = len.div_ceil(1 << halvings).next_multiple_of(CHUNK_BYTES as u64).min(len);
        let mut larger = Memory::zeroed(size)?;
        larger[..filled].copy_from_slice(&memory);
        memory = larger;
    }
}

impl<C: Native<Memory = Memory>> Filter<C> {
    /// Reads one filter from a stream, verifies it, and leaves what follows unread.
    ///
    /// Memory grows with the bytes that arrive, never on the header's word, and peaks at 1.5 times
    /// the filter. [`load`](Self::load) needs only the filter's own size.
    ///
    /// # Errors
    /// As [`from_bytes`](Self::from_bytes), or if reading fails.
    ///
    /// ```
    /// use bloomline::BloomFilter;
    ///
    /// let (filter, mut stream) = (BloomFilter::new(100, 0.01)?, Vec::new());
    /// filter.write_to(&mut stream)?;
    /// assert_eq!(BloomFilter::read_from(&stream[..])?, filter);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn read_from(reader: impl Read) -> Result<Self> {
        Self::read_known(reader, None)
    }

    pub(super) fn read_known(mut reader: impl Read, input_len: Option<u64>) -> Result<Self> {
        let (header, header_bytes) = read_header(&mut reader)?;
        input_len.map_or(Ok(()), |len| header.check_total_len(len))?;
        header.check_kind::<C>()?;
        let (mut seal, total) = (Seal::new(header_bytes), header.total_len());
        let first = input_len.unwrap_or(CHUNK_BYTES as u64);
        let stored = header.assemble(|len| read_section(&mut reader, len, first, &mut seal));
        let stored = stored.map_err(|error| match error.io_kind() {
            Some(ErrorKind::UnexpectedEof) => {
                Error::malformed(format_args!("the filter is cut short: it needs {total} bytes"))
            }
            _ => error,
        })?;
        let mut trailer = Vec::new();
        append(&mut reader, total - header.body_end(), &mut trailer)?;
        match header.body_end() + trailer.len() as u64 {
            found if found < total => Err(cut_short(found, total)),
            _ => seal.verify(&trailer).and_then(|()| stored.into_filter()),
        }
    }
}

impl<C: Store> Filter<C> {
    /// Writes [`to_bytes`](Self::to_bytes) to a stream, without building them in memory, and flushes.
    ///
    /// # Errors
    /// If writing fails.
    pub fn write_to(&self, mut writer: impl Write) -> Result<()> {
        self.core.store(|part| writer.write_all(part))?;
        Ok(writer.flush()?)
    }
}
