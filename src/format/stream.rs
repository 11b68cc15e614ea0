//! Reading a filter from a stream or a file.

use super::header::{Header, PREFIX_BYTES, cut_short};
use super::model::{Holds, Stored};
use super::seal::{CHUNK_BYTES, Seal};
use crate::error::{Error, Result};
use crate::memory::Memory;
use alloc::vec::Vec;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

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

impl Stored<Memory> {
    #[inline]
    pub(crate) fn loading(path: &Path, holds: &Holds) -> Result<Self> {
        let load = || {
            let mut file = File::open(path)?;
            let metadata = file.metadata()?;
            let filter =
                Self::reading(&mut file, metadata.is_file().then_some(metadata.len()), holds)?;
            match file.read(&mut [0])? {
                0 => Ok(filter),
                _ => Err(Error::malformed("more bytes follow the filter")),
            }
        };
        load().map_err(|error| error.in_file(path))
    }

    #[inline]
    pub(crate) fn reading(
        mut reader: &mut dyn Read,
        input_len: Option<u64>,
        holds: &Holds,
    ) -> Result<Self> {
        let (header, header_bytes) = read_header(&mut reader)?;
        input_len.map_or(Ok(()), |len| header.check_total_len(len))?;
        let (mut seal, body_end, total) =
            (Seal::new(header_bytes), header.checksums().0, header.total_len());
        let first = input_len.unwrap_or(CHUNK_BYTES as u64);
        let stored = header.assemble(holds, |len| read_section(&mut reader, len, first, &mut seal));
        let stored = stored.map_err(|error| match error.io_kind() {
            Some(ErrorKind::UnexpectedEof) => {
                Error::malformed(format_args!("the filter is cut short: it needs {total} bytes"))
            }
            _ => error,
        })?;
        let mut trailer = Vec::new();
        append(&mut reader, total - body_end, &mut trailer)?;
        match body_end + trailer.len() as u64 {
            found if found < total => Err(cut_short(found, total)),
            _ => seal.verify(&trailer).map(|()| stored),
        }
    }
}
