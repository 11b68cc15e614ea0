//! Reading and writing. Every format is a header, the bits, and perhaps a trailer.

use super::foreign::Foreign;
use super::format::{Format, Unreadable};
use crate::error::{Error, Result};
use crate::memory::Memory;
use core::fmt;
use core::ops::{Deref, Range};

/// Only a Parquet header with unknown fields can be longer than 19 bytes.
const MAX_HEADER_BYTES: usize = 1024;

/// The first bytes of files that are given in place of a filter, and what to say of each.
const MISTAKEN_FILES: [(&[u8], &str); 3] = [
    (b"PAR1", WHOLE_PARQUET_FILE),
    (b"PARE", WHOLE_PARQUET_FILE),
    (b"\x89BLOOM", "it is in bloomline's own format, so open it as that"),
];
const WHOLE_PARQUET_FILE: &str = "it is a whole Parquet file, which holds a filter for each column \
    chunk: take the bytes at the chunk's bloom_filter_offset";

pub(super) fn malformed<F: Format>(reason: impl fmt::Display) -> Error {
    Error::malformed(format_args!("not a valid {} filter: {reason}", F::NAME))
}

pub(super) struct Header<F> {
    shape: F,
    len: usize,
}

impl<F: Format> Header<F> {
    /// The header that `prefix` starts with, or `None` if it needs more bytes.
    fn try_parse(prefix: &[u8]) -> Result<Option<Self>> {
        let prefix = &prefix[..prefix.len().min(MAX_HEADER_BYTES)];
        let mut rest = prefix;
        match F::read_header(&mut rest) {
            Ok(shape) => {
                shape.check().map_err(malformed::<F>)?;
                Ok(Some(Self { shape, len: prefix.len() - rest.len() }))
            }
            Err(Unreadable::CutShort) if prefix.len() < MAX_HEADER_BYTES => Ok(None),
            Err(Unreadable::CutShort) => {
                Err(malformed::<F>(format_args!("its header is over {MAX_HEADER_BYTES} bytes")))
            }
            Err(Unreadable::Invalid(reason)) => {
                let may_be =
                    |(start, _): &&(&[u8], _)| start.iter().zip(prefix).all(|(a, b)| a == b);
                match MISTAKEN_FILES.iter().find(may_be) {
                    Some((start, _)) if prefix.len() < start.len() => Ok(None),
                    Some((_, mistake)) => Err(malformed::<F>(mistake)),
                    None => Err(malformed::<F>(reason)),
                }
            }
        }
    }

    pub fn parse(prefix: &[u8]) -> Result<Self> {
        Self::try_parse(prefix)?.ok_or_else(|| {
            malformed::<F>(format_args!("it ends within its header, after {} bytes", prefix.len()))
        })
    }

    pub fn total_len(&self) -> u64 {
        (self.len + F::TRAILER_BYTES) as u64 + self.shape.bitset_len()
    }

    fn check_total_len(&self, found: u64) -> Result<()> {
        match self.total_len() {
            total if total == found => Ok(()),
            total => Err(malformed::<F>(format_args!(
                "its header calls for {total} bytes in all, but there are {found}"
            ))),
        }
    }

    fn into_shape(self, trailer: &[u8]) -> Result<F> {
        let shape = self.shape.with_trailer(trailer);
        shape.check().map_err(malformed::<F>).map(|()| shape)
    }
}

/// The shape of one whole stored filter, and where its bits are.
fn parse<F: Format>(bytes: &[u8]) -> Result<(F, Range<usize>)> {
    let header = Header::<F>::parse(bytes)?;
    header.check_total_len(bytes.len() as u64)?;
    let bits = header.len..bytes.len() - F::TRAILER_BYTES;
    Ok((header.into_shape(&bytes[bits.end..])?, bits))
}

impl<F: Format, M: Deref<Target = [u8]>, T: ?Sized> Foreign<F, M, T> {
    pub fn stored_len(&self) -> usize {
        self.shape.frame()[0].len() + self.bits.len() + F::TRAILER_BYTES
    }

    pub fn store<E>(&self, sink: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        let [header, trailer] = self.shape.frame();
        [&header, &self.bits[..], &trailer].into_iter().try_for_each(sink)
    }
}

impl<'a, F: Format, T: ?Sized> Foreign<F, &'a [u8], T> {
    pub fn borrow_from(bytes: &'a [u8]) -> Result<Self> {
        parse(bytes).map(|(shape, bits)| Self::new(shape, &bytes[bits]))
    }
}

impl<F: Format, T: ?Sized> Foreign<F, Memory, T> {
    pub fn copy_from(bytes: &[u8]) -> Result<Self> {
        let (shape, bits) = parse(bytes)?;
        Ok(Self::new(shape, Memory::copy_of(&bytes[bits])?))
    }

    pub fn from_buffer(buffer: Memory) -> Result<Self> {
        let (shape, bits) = parse(&buffer)?;
        Ok(Self::new(shape, buffer.slice(bits)?))
    }
}

#[cfg(feature = "std")]
mod streams {
    use super::*;
    use alloc::{vec, vec::Vec};
    use std::fs::File;
    use std::io::Read;
    use std::path::Path;

    /// A byte at a time, so as to read no further.
    fn read_header<F: Format>(reader: &mut impl Read) -> Result<(Header<F>, Vec<u8>)> {
        let mut bytes = Vec::new();
        while Header::<F>::try_parse(&bytes)?.is_none()
            && reader.take(1).read_to_end(&mut bytes)? > 0
        {}
        Ok((Header::parse(&bytes)?, bytes))
    }

    impl<F: Format, T: ?Sized> Foreign<F, Memory, T> {
        pub fn read_from(mut reader: impl Read) -> Result<Self> {
            let (header, mut bytes) = read_header::<F>(&mut reader)?;
            reader.take(header.total_len() - header.len as u64).read_to_end(&mut bytes)?;
            Self::copy_from(&bytes)
        }

        pub fn load(path: &Path) -> Result<Self> {
            Self::load_file(path).map_err(|error| error.in_file(path))
        }

        fn load_file(path: &Path) -> Result<Self> {
            let mut file = File::open(path)?;
            let metadata = file.metadata()?;
            if !metadata.is_file() {
                let filter = Self::read_from(&file)?;
                let ended = file.read(&mut [0])? == 0;
                return ended
                    .then_some(filter)
                    .ok_or_else(|| malformed::<F>("more bytes follow it"));
            }
            let (header, _) = read_header::<F>(&mut file)?;
            header.check_total_len(metadata.len())?;
            let mut bits = Memory::zeroed(header.shape.bitset_len())?;
            let mut trailer = vec![0; F::TRAILER_BYTES];
            file.read_exact(&mut bits)?;
            file.read_exact(&mut trailer)?;
            Ok(Self::new(header.into_shape(&trailer)?, bits))
        }
    }
}
