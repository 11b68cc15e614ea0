//! Reading and writing. Every format is a header, the bits, and perhaps a trailer.

use super::foreign::{Foreign, Format, KeyType, Unreadable};
use crate::array::Blocks;
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::filter::traits::Store;
use crate::memory::Memory;
use crate::simd::Cpu;
use core::fmt;
use core::ops::Range;

/// Only a Parquet header with unknown fields can be longer than 19 bytes.
const MAX_HEADER_BYTES: usize = 1024;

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
            Err(Unreadable::Invalid(reason)) => Err(malformed::<F>(reason)),
        }
    }

    pub fn parse(prefix: &[u8]) -> Result<Self> {
        Self::try_parse(prefix)?.ok_or_else(|| {
            malformed::<F>(format_args!("it ends within its header, after {} bytes", prefix.len()))
        })
    }

    pub fn total_len(&self) -> u64 {
        (self.len + F::TRAILER_BYTES) as u64 + self.shape.size_in_bytes()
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

impl<F: Format, M: Blocks, T: KeyType<F> + ?Sized> Store for Foreign<F, M, T> {
    fn stored_len(&self) -> usize {
        self.shape.frame()[0].len() + self.bits.len() + F::TRAILER_BYTES
    }

    fn store<E>(&self, sink: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        let [header, trailer] = self.shape.frame();
        [&header, &self.bits[..], &trailer].into_iter().try_for_each(sink)
    }
}

impl<'a, F: Format, T: KeyType<F> + ?Sized> Filter<Foreign<F, &'a [u8], T>> {
    /// Borrows one stored filter, without copying. The bytes need not be aligned.
    ///
    /// # Errors
    /// If the header is not valid, or `bytes` is not of the length that it calls for.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self> {
        parse(bytes).map(|(shape, bits)| Foreign::filter(shape, &bytes[bits], Cpu::best()))
    }
}

impl<F: Format, T: KeyType<F> + ?Sized> Filter<Foreign<F, Memory, T>> {
    /// Copies one stored filter. These formats have no checksum, so damaged bits go unnoticed.
    ///
    /// # Errors
    /// If the header is not valid, or `bytes` is not of the length that it calls for.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (shape, bits) = parse(bytes)?;
        Ok(Foreign::filter(shape, Memory::copy_of(&bytes[bits])?, Cpu::best()))
    }

    /// [`from_bytes`](Self::from_bytes) that keeps the buffer, and copies only at the first write.
    pub fn from_buffer(buffer: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        let buffer = Memory::sharing(buffer);
        let (shape, bits) = parse(&buffer)?;
        Ok(Foreign::filter(shape, buffer.slice(bits)?, Cpu::best()))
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

    impl<F: Format, T: KeyType<F> + ?Sized> Filter<Foreign<F, Memory, T>> {
        /// Reads one filter from a stream, and leaves what follows unread.
        ///
        /// Memory grows with the bytes that arrive, never on the header's word, and they are then
        /// copied once. [`load`](Self::load) needs only the filter's own size.
        ///
        /// # Errors
        /// If the header is not valid, the stream ends early, or reading fails.
        pub fn read_from(mut reader: impl Read) -> Result<Self> {
            let (header, mut bytes) = read_header::<F>(&mut reader)?;
            reader.take(header.total_len() - header.len as u64).read_to_end(&mut bytes)?;
            Self::from_bytes(&bytes)
        }

        /// Reads a file that holds one filter and nothing else.
        ///
        /// # Errors
        /// As [`from_bytes`](Self::from_bytes), or if reading fails. The message names the file.
        pub fn load(path: impl AsRef<Path>) -> Result<Self> {
            let path = path.as_ref();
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
            let mut bits = Memory::zeroed(header.shape.size_in_bytes())?;
            let mut trailer = vec![0; F::TRAILER_BYTES];
            file.read_exact(&mut bits)?;
            file.read_exact(&mut trailer)?;
            Ok(Foreign::filter(header.into_shape(&trailer)?, bits, Cpu::best()))
        }
    }
}
