//! Writing a filter out.

use super::header::Header;
use super::seal::{CHUNK_BYTES, Seal};
use crate::filter::Filter;
use crate::filter::traits::{Native, Store};
use alloc::vec::Vec;
use core::convert::Infallible;

fn sections(core: &impl Native) -> impl Iterator<Item = &[u8]> {
    core.stages().iter().map(|stage| &stage.memory[..]).chain([core.metadata()])
}

impl<C: Native> Store for C {
    fn stored_len(&self) -> usize {
        Header::of(self).total_len() as usize
    }

    fn store<E>(&self, mut sink: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        let header = Header::of(self).to_bytes();
        sink(&header)?;
        let mut seal = Seal::new(header);
        for part in sections(self).flat_map(|section| section.chunks(4 * CHUNK_BYTES)) {
            seal.add(part);
            sink(part)?;
        }
        sink(&seal.into_trailer())
    }
}

impl<C: Store> Filter<C> {
    /// The filter in its stored format.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.stored_len());
        let Ok(()) = self.core.store::<Infallible>(|part| {
            bytes.extend_from_slice(part);
            Ok(())
        });
        bytes
    }

    /// The length of [`to_bytes`](Self::to_bytes).
    pub fn stored_len(&self) -> usize {
        self.core.stored_len()
    }
}

impl<C: Native> Filter<C> {
    /// A 128-bit digest of all that is stored. It is not cryptographic. This reads the whole filter,
    /// where [`stored_digest`](crate::formatd_digest) takes the same value from stored bytes at once.
    pub fn digest(&self) -> u128 {
        let mut seal = Seal::new(Header::of(&self.core).to_bytes());
        sections(&self.core).for_each(|section| seal.add(section));
        seal.digest()
    }
}
