//! Reads a `File` by position. The `parquet` crate seeks and then reads, so threads that share a
//! file would get each other's bytes.

use bytes::{Buf, Bytes, buf::Reader};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};
use std::any::Any;
use std::fs::File;
use std::io::{self, Read};

/// Any other reader is asked as it is.
pub(super) struct Positioned<'a, R>(pub &'a R);

impl<R: Length> Length for Positioned<'_, R> {
    fn len(&self) -> u64 {
        self.0.len()
    }
}

impl<R: ChunkReader + 'static> ChunkReader for Positioned<'_, R> {
    type T = Reader<Bytes>;

    /// Only the footer's last bytes are read this way.
    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(self.get_bytes(start, self.len().saturating_sub(start).try_into()?)?.reader())
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        let Some(file) = (self.0 as &dyn Any).downcast_ref::<File>() else {
            return self.0.get_bytes(start, length);
        };
        if length as u64 > self.len().saturating_sub(start) {
            return Err(ParquetError::EOF(format!("the file has no {length} bytes at {start}")));
        }
        let mut bytes = vec![0; length];
        FileAt { file, offset: start }.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

struct FileAt<'a> {
    file: &'a File,
    offset: u64,
}

impl Read for FileAt<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = read_at(self.file, bytes, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}

fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, bytes, offset);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, bytes, offset);
    #[cfg(not(any(unix, windows)))]
    return file.get_read(offset)?.read(bytes);
}
