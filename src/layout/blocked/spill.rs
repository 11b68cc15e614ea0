//! The part of a bit's count that its planes cannot hold: its *excess*.

use crate::error::{Error, Result};
use crate::memory::Memory;
use crate::mixer;
use crate::simd::BLOCK_BYTES;
use alloc::sync::Arc;
use alloc::vec::Vec;
use hashbrown::HashTable;

const BLOCK_BITS: u64 = BLOCK_BYTES as u64 * 8;
const EXCESS_BITS: u32 = 21;

/// An excess that gets here has lost count, so it stays.
const STUCK: u64 = (1 << EXCESS_BITS) - 1;

const SLOT_BITS: u32 = 7;
const MOST_IN_SLOT: u16 = (1 << SLOT_BITS) - 1;

/// Views share it.
#[derive(Clone)]
pub(crate) struct Spill(Arc<Excesses>);

/// Each excess is in its block's pocket, or else in the table. A batch can prefetch a pocket.
#[derive(Clone)]
struct Excesses {
    pockets: Memory,
    /// An entry is a bit's position above its excess, which is never 0.
    table: HashTable<u64>,
    len: usize,
}

/// Two sets of the block's 64-bit words, and then three slots. A slot is 0, or a bit's place in the
/// block above its excess.
type Pocket = [u16; 4];

/// The words that have any excess, and those that have one in the table.
fn word_sets(pocket: &Pocket) -> [u8; 2] {
    pocket[0].to_le_bytes()
}

fn set_word_sets(pocket: &mut Pocket, in_table: u8) {
    let word = |&slot: &u16| u8::from(slot != 0) << (slot >> SLOT_BITS >> 6);
    let any = pocket[1..].iter().map(word).fold(in_table, |any, word| any | word);
    pocket[0] = u16::from_le_bytes([any, in_table]);
}

/// The first slot that passes. It takes one branch, since which slot does cannot be predicted.
#[inline(always)]
fn slot_where(pocket: &Pocket, test: impl Fn(u16) -> bool) -> Option<usize> {
    let passed = (1..4).fold(0, |passed, slot| passed | u32::from(test(pocket[slot])) << slot);
    (passed != 0).then(|| passed.trailing_zeros() as usize % 4)
}

#[inline(always)]
fn slot_of(pocket: &Pocket, at: u64) -> Option<usize> {
    slot_where(pocket, |slot| (slot != 0) & (u64::from(slot >> SLOT_BITS) == at % BLOCK_BITS))
}

fn word_of(at: u64) -> u8 {
    1 << (at / 64 % 8)
}

/// The entries of one word share a hash, so that one look tells whether it has any.
fn hash(position: u64) -> u64 {
    mixer::xorshift((position / 64).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

fn position(entry: u64) -> u64 {
    entry >> EXCESS_BITS
}

fn rehash(entry: &u64) -> u64 {
    hash(position(*entry))
}

impl Excesses {
    #[inline]
    fn add(&mut self, at: u64, mut excess: u64) {
        let pockets: &mut [Pocket] = bytemuck::cast_slice_mut(&mut self.pockets);
        let pocket = &mut pockets[(at / BLOCK_BITS) as usize];
        let ([_, mut in_table], is_ours) =
            (word_sets(pocket), |&entry: &u64| position(entry) == at);
        if in_table & word_of(at) != 0
            && let Some(entry) = self.table.find_mut(hash(at), is_ours)
        {
            *entry += excess.min(STUCK - (*entry & STUCK));
            return;
        }
        match slot_of(pocket, at) {
            Some(slot) => excess += u64::from(core::mem::take(&mut pocket[slot]) & MOST_IN_SLOT),
            None => self.len += 1,
        }
        match slot_where(pocket, |slot| slot == 0).filter(|_| excess <= MOST_IN_SLOT.into()) {
            Some(slot) => pocket[slot] = ((at % BLOCK_BITS) << SLOT_BITS | excess) as u16,
            None => {
                self.table.insert_unique(hash(at), at << EXCESS_BITS | excess.min(STUCK), rehash);
                in_table |= word_of(at);
            }
        }
        set_word_sets(pocket, in_table);
    }

    #[inline]
    fn take(&mut self, at: u64) -> bool {
        let pockets: &mut [Pocket] = bytemuck::cast_slice_mut(&mut self.pockets);
        let pocket = &mut pockets[(at / BLOCK_BITS) as usize];
        let ([_, mut in_table], is_ours) =
            (word_sets(pocket), |&entry: &u64| position(entry) == at);
        if let Some(slot) = slot_of(pocket, at) {
            let is_last = pocket[slot] & MOST_IN_SLOT == 1;
            pocket[slot] = if is_last { 0 } else { pocket[slot] - 1 };
            self.len -= usize::from(is_last);
        } else if in_table & word_of(at) != 0
            && let Ok(mut found) = self.table.find_entry(hash(at), is_ours)
        {
            match *found.get() & STUCK {
                1 => {
                    found.remove();
                    self.len -= 1;
                    if self.table.find(hash(at), |&entry| position(entry) / 64 == at / 64).is_none()
                    {
                        in_table &= !word_of(at);
                    }
                }
                STUCK => {}
                _ => *found.get_mut() -= 1,
            }
        } else {
            return false;
        }
        set_word_sets(pocket, in_table);
        true
    }
}

impl Spill {
    pub const ENTRY_BYTES: u64 = 8;

    /// An empty one, for blocks of this many bytes.
    pub fn new(block_bytes: u64) -> Result<Self> {
        let bytes = block_bytes / BLOCK_BYTES as u64 * size_of::<Pocket>() as u64;
        // Memory of less than a block counts as shared, and would be checked on every write.
        let pockets = Memory::zeroed(bytes.max(BLOCK_BYTES as u64))?;
        Ok(Self(Arc::new(Excesses { pockets, table: HashTable::new(), len: 0 })))
    }

    /// The bits that have an excess.
    pub fn len(&self) -> usize {
        self.0.len
    }

    pub fn size_in_bytes(&self) -> usize {
        self.0.table.allocation_size() + self.0.pockets.len()
    }

    /// A block's pocket. Its first byte is the set of its words that have any excess.
    #[inline(always)]
    pub(super) fn pocket(&self, block: usize) -> &[u8; 8] {
        &self.0.pockets.as_chunks().0[block]
    }

    /// Copies it now if it is shared, so that no later write has to.
    pub fn unshare(&mut self) -> Result<()> {
        if Arc::strong_count(&self.0) > 1 {
            let (pockets, table) = (self.0.pockets.try_clone()?, self.0.table.clone());
            self.0 = Arc::new(Excesses { pockets, table, len: self.0.len });
        }
        Ok(())
    }

    pub fn clear(&mut self) {
        let excesses = Arc::make_mut(&mut self.0);
        (excesses.table, excesses.len) = (HashTable::new(), 0);
        excesses.pockets.fill(0);
    }

    #[inline]
    pub fn add(&mut self, at: u64, excess: u64) {
        Arc::make_mut(&mut self.0).add(at, excess);
    }

    pub fn add_all(&mut self, other: &Self) {
        let excesses = Arc::make_mut(&mut self.0);
        other.entries().for_each(|entry| excesses.add(position(entry), entry & STUCK));
    }

    /// Takes one from a bit's excess, and says whether it had any.
    #[inline]
    pub fn take(&mut self, at: u64) -> bool {
        Arc::make_mut(&mut self.0).take(at)
    }

    fn entries(&self) -> impl Iterator<Item = u64> {
        let pockets: &[Pocket] = bytemuck::cast_slice(&self.0.pockets);
        let in_pockets = (0..).zip(pockets).flat_map(|(block, pocket): (u64, _)| {
            pocket[1..].iter().filter(|&&slot| slot != 0).map(move |&slot| {
                let at = block * BLOCK_BITS + u64::from(slot >> SLOT_BITS);
                at << EXCESS_BITS | u64::from(slot & MOST_IN_SLOT)
            })
        });
        in_pockets.chain(self.0.table.iter().copied())
    }

    /// The stored form: the entries in order, each little-endian.
    pub fn to_words(&self) -> Vec<u64> {
        let mut entries = Vec::with_capacity(self.len());
        entries.extend(self.entries());
        entries.sort_unstable();
        entries.iter_mut().for_each(|entry| *entry = entry.to_le());
        entries
    }

    /// Reads the stored form, for blocks of `block_bytes`.
    pub fn from_bytes(bytes: &[u8], block_bytes: u64) -> Result<Self> {
        let (mut spill, mut next) = (Self::new(block_bytes)?, 0);
        let excesses = Arc::make_mut(&mut spill.0);
        for entry in bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes) {
            if !(next..block_bytes * 8).contains(&position(entry)) || entry & STUCK == 0 {
                return Err(Error::malformed(
                    "the filter is damaged: its large counts are out of order or out of range",
                ));
            }
            let reserved = excesses.table.try_reserve(1, rehash);
            reserved.map_err(|_| Error::out_of_memory(bytes.len() as u64))?;
            excesses.add(position(entry), entry & STUCK);
            next = position(entry) + 1;
        }
        Ok(spill)
    }
}

impl PartialEq for Spill {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.to_words() == other.to_words()
    }
}
