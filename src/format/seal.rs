//! The trailer: a checksum for each chunk of the body, then a digest of the header and those.

use crate::error::{Error, Result};
use alloc::vec::Vec;
use twox_hash::{XxHash3_64, XxHash3_128};

/// Small enough that one look-up verifies it in microseconds, and that it stays in cache between
/// being copied and being hashed.
pub(super) const CHUNK_BYTES: usize = 64 << 10;
pub(super) const CHECKSUM_BYTES: usize = 8;
pub(super) const DIGEST_BYTES: usize = 16;

/// Seeded, so that a chunk is valid only at its own place, under its own header.
pub(super) fn checksum(header: &[u8], index: u64, chunk: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let header_checksum = header.last_chunk().copied().map_or(0, u64::from_le_bytes);
    XxHash3_64::oneshot_with_seed(header_checksum.wrapping_add(index), chunk).to_le_bytes()
}

pub(super) fn damaged_chunk(index: u64) -> Error {
    Error::malformed(format_args!(
        "the filter is damaged: chunk {index} does not match its checksum"
    ))
}

/// Works out the trailer while the body passes by.
pub(super) struct Seal {
    /// The header, then the checksums so far.
    bytes: Vec<u8>,
    header_len: usize,
}

impl Seal {
    pub fn new(header: Vec<u8>) -> Self {
        Self { header_len: header.len(), bytes: header }
    }

    /// `body` is a section, or a part of one that starts at a chunk.
    pub fn add(&mut self, body: &[u8]) {
        for chunk in body.chunks(CHUNK_BYTES) {
            let (header, checksums) = self.bytes.split_at(self.header_len);
            self.bytes.extend(checksum(header, (checksums.len() / CHECKSUM_BYTES) as u64, chunk));
        }
    }

    pub fn digest(&self) -> u128 {
        XxHash3_128::oneshot(&self.bytes)
    }

    pub fn into_trailer(mut self) -> Vec<u8> {
        self.bytes.extend(self.digest().to_le_bytes());
        self.bytes.split_off(self.header_len)
    }

    /// `stored` is as long as the trailer.
    pub fn verify(self, stored: &[u8]) -> Result<()> {
        match self.into_trailer().iter().zip(stored).position(|(ours, stored)| ours != stored) {
            None => Ok(()),
            Some(at) if at + DIGEST_BYTES < stored.len() => {
                Err(damaged_chunk((at / CHECKSUM_BYTES) as u64))
            }
            Some(_) => Err(Error::malformed(
                "the filter is damaged: its content does not match its digest",
            )),
        }
    }
}
