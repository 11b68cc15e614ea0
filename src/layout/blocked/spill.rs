//! The part of a bit's count that its planes cannot hold.

use crate::error::{Error, Result};
use crate::mixer;
use alloc::sync::Arc;
use alloc::vec::Vec;
use hashbrown::HashTable;

const EXCESS_BITS: u32 = 21;

/// An excess that gets here has lost count, so it stays.
const STUCK: u64 = (1 << EXCESS_BITS) - 1;

/// An entry is a bit's position above its excess, which is never 0. Views share the table.
#[derive(Clone, Default)]
pub(crate) struct Spill(Arc<HashTable<u64>>);

fn hash(position: u64) -> u64 {
    mixer::xorshift(position.wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

fn position(entry: u64) -> u64 {
    entry >> EXCESS_BITS
}

fn rehash(entry: &u64) -> u64 {
    hash(position(*entry))
}

impl Spill {
    pub const ENTRY_BYTES: u64 = 8;

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn size_in_bytes(&self) -> usize {
        self.0.allocation_size()
    }

    #[inline]
    pub fn add(&mut self, at: u64, excess: u64) {
        let entry = Arc::make_mut(&mut self.0).entry(hash(at), |&it| position(it) == at, rehash);
        let entry = entry.or_insert(at << EXCESS_BITS).into_mut();
        *entry += excess.min(STUCK - (*entry & STUCK));
    }

    pub fn add_all(&mut self, other: &Self) {
        other.0.iter().for_each(|&entry| self.add(position(entry), entry & STUCK));
    }

    /// Takes one from a bit's excess, and says whether it had any.
    #[inline]
    pub fn take(&mut self, at: u64) -> bool {
        let is_ours = |&entry: &u64| position(entry) == at;
        // Most have none, and a look is cheaper than making sure that the table is not shared.
        let Some(&entry) = self.0.find(hash(at), is_ours) else { return false };
        if let Ok(mut found) = Arc::make_mut(&mut self.0).find_entry(hash(at), is_ours) {
            match entry & STUCK {
                1 => _ = found.remove(),
                STUCK => {}
                _ => *found.get_mut() -= 1,
            }
        }
        true
    }

    /// The stored form: the entries in order, each little-endian.
    pub fn to_words(&self) -> Vec<u64> {
        let mut entries: Vec<u64> = self.0.iter().copied().collect();
        entries.sort_unstable();
        entries.iter_mut().for_each(|entry| *entry = entry.to_le());
        entries
    }

    /// Reads the stored form, for a filter of this many bits.
    pub fn from_bytes(bytes: &[u8], bits: u64) -> Result<Self> {
        let (entries, mut table, mut next) = (bytes.as_chunks().0, HashTable::new(), 0);
        let reserved = table.try_reserve(entries.len(), rehash);
        reserved.map_err(|_| Error::out_of_memory(bytes.len() as u64))?;
        for entry in entries.iter().copied().map(u64::from_le_bytes) {
            if !(next..bits).contains(&position(entry)) || entry & STUCK == 0 {
                return Err(Error::malformed(
                    "the filter is damaged: its large counts are out of order or out of range",
                ));
            }
            next = position(entry) + 1;
            table.insert_unique(rehash(&entry), entry, rehash);
        }
        Ok(Self(Arc::new(table)))
    }
}

impl PartialEq for Spill {
    fn eq(&self, other: &Self) -> bool {
        let has = |entry: &u64| other.0.find(rehash(entry), |theirs| theirs == entry).is_some();
        self.len() == other.len() && self.0.iter().all(has)
    }
}
