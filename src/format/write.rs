//! Writing a filter out.

use super::header::Header;
use super::model::Stored;
use super::seal::{CHUNK_BYTES, Seal};
use crate::error::Result;
use core::convert::Infallible;
use core::ops::Deref;

/// Bytes that are still in cache when the sink gets them.
pub(crate) const PART_BYTES: usize = 4 * CHUNK_BYTES;

/// Hands stored bytes to a sink, and works out their trailer on the way.
pub(crate) struct Writer<S> {
    seal: Seal,
    sink: S,
}

impl<E, S: FnMut(&[u8]) -> Result<(), E>> Writer<S> {
    pub fn start(header: &Header, mut sink: S) -> Result<Self, E> {
        let header = header.to_bytes();
        sink(&header)?;
        Ok(Self { seal: Seal::new(header), sink })
    }

    /// Takes a section, or the next [`PART_BYTES`] of one.
    pub fn write(&mut self, body: &[u8]) -> Result<(), E> {
        body.chunks(PART_BYTES).try_for_each(|part| {
            self.seal.add(part);
            (self.sink)(part)
        })
    }

    /// Returns the digest.
    pub fn finish(mut self, metadata: &[u8]) -> Result<u128, E> {
        self.write(metadata)?;
        let digest = self.seal.digest();
        (self.sink)(&self.seal.into_trailer()).map(|()| digest)
    }
}

impl<M: Deref<Target = [u8]>> Stored<M> {
    pub(crate) fn header(&self) -> Header {
        let mut header = Header::new(self.plans(), self.growth, self.rules(), &self.metadata);
        header.window = self.window();
        header.spilled = self.counts().map(|counts| counts.spill.len() as u64);
        header
    }

    pub(crate) fn stored_len(&self) -> usize {
        self.header().total_len() as usize
    }

    pub(crate) fn store<E>(&self, sink: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        self.write(sink).map(drop)
    }

    pub(crate) fn digest(&self) -> u128 {
        let Ok(digest) = self.write::<Infallible>(|_| Ok(()));
        digest
    }

    fn write<E>(&self, sink: impl FnMut(&[u8]) -> Result<(), E>) -> Result<u128, E> {
        let mut writer = Writer::start(&self.header(), sink)?;
        self.stages().try_for_each(|stage| writer.write(&stage.memory))?;
        if let Some(counts) = self.counts() {
            writer.write(&counts.planes)?;
            writer.write(bytemuck::cast_slice(&counts.spill.to_words()))?;
        }
        writer.finish(&self.metadata)
    }
}
