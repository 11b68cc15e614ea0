//! The batch loop for layouts that scatter a key's bits over the whole filter.

use super::cache::{outgrows_cache, prefetch};
use super::cpu::Cpu;
use crate::bitmap;

/// Keys in flight. Their positions are all prefetched before the first is used.
const WINDOW: usize = 128;

/// A sequence of bit positions for each hash. Bit `j` has value `2^(j % 8)` in byte `j / 8`.
pub(crate) trait Scatter: Copy {
    type Hash: Copy;
    /// What one position leaves for the next.
    type State: Copy + Default;

    fn k(self) -> usize;
    fn start(self, hash: Self::Hash) -> Self::State;
    /// Must be `#[inline(always)]`, so that it runs on the back end's vectors.
    fn advance(self, state: &mut Self::State) -> u64;

    #[inline]
    fn positions(self, hash: Self::Hash) -> impl Iterator<Item = u64> {
        let mut state = self.start(hash);
        (0..self.k()).map(move |_| self.advance(&mut state))
    }

    #[cfg(any(feature = "guava", feature = "spark"))]
    #[inline]
    fn contains(self, filter: &[u8], hash: Self::Hash) -> bool {
        self.positions(hash).all(|position| is_set(filter, position))
    }

    #[inline]
    fn insert(self, filter: &mut [u8], hash: Self::Hash) -> bool {
        self.positions(hash).fold(false, |new, position| new | set(filter, position))
    }
}

#[inline(always)]
pub(crate) fn is_set(filter: &[u8], position: u64) -> bool {
    filter[(position / 8) as usize] >> (position % 8) & 1 != 0
}

/// Says whether the bit was clear.
#[inline(always)]
pub(crate) fn set(filter: &mut [u8], position: u64) -> bool {
    let (byte, bit) = (&mut filter[(position / 8) as usize], 1 << (position % 8));
    let was_clear = *byte & bit == 0;
    *byte |= bit;
    was_clear
}

#[inline(always)]
fn advance_all<S: Scatter>(
    scatter: S,
    filter: &[u8],
    states: &mut [S::State],
    positions: &mut [u64],
) {
    for (state, position) in states.iter_mut().zip(&mut *positions) {
        *position = scatter.advance(state);
    }
    if outgrows_cache(filter.len()) {
        for position in &positions[..states.len()] {
            prefetch(filter.as_ptr().wrapping_add((position / 8) as usize));
        }
    }
}

#[inline(always)]
fn start_all<S: Scatter>(scatter: S, hashes: &[S::Hash], states: &mut [S::State]) {
    for (state, &hash) in states.iter_mut().zip(hashes) {
        *state = scatter.start(hash);
    }
}

/// Tests one bit of every key still standing, round by round. So an absent key leaves early, as it
/// does in a single probe, but with no branch to mispredict.
pub(crate) fn probe<S: Scatter>(
    cpu: Cpu,
    scatter: S,
    filter: &[u8],
    hashes: &[S::Hash],
    found: &mut [u64],
) {
    found[..bitmap::words(hashes.len())].fill(0);
    cpu.vectorize(
        #[inline(always)]
        || {
            let (mut states, mut positions) = ([S::State::default(); WINDOW], [0; WINDOW]);
            for (hashes, found) in hashes.chunks(WINDOW).zip(found.chunks_mut(WINDOW / 64)) {
                let mut keys: [u8; WINDOW] = core::array::from_fn(|key| key as u8);
                let mut standing = hashes.len();
                start_all(scatter, hashes, &mut states);
                for _ in 0..scatter.k() {
                    advance_all(scatter, filter, &mut states[..standing], &mut positions);
                    let mut kept = 0;
                    for at in 0..standing {
                        states[kept % WINDOW] = states[at];
                        keys[kept % WINDOW] = keys[at];
                        kept += usize::from(is_set(filter, positions[at]));
                    }
                    standing = kept;
                }
                for &key in &keys[..standing] {
                    bitmap::set(found, key.into());
                }
            }
        },
    );
}

/// Inserts keys, and marks in `new`, if given, those that set a bit when taken in order. `filter` is
/// whole 64-bit words.
pub(crate) fn insert<S: Scatter>(
    cpu: Cpu,
    scatter: S,
    filter: &mut [u8],
    hashes: &[S::Hash],
    new: Option<&mut [u64]>,
) {
    if let Some(new) = new {
        // The probe also brings the first lines of each key into the cache.
        probe(cpu, scatter, filter, hashes, new);
        for (key, &hash) in hashes.iter().enumerate() {
            let is_new = !bitmap::get(new, key) && scatter.insert(filter, hash);
            bitmap::assign(new, key, is_new);
        }
        return;
    }
    cpu.vectorize(
        #[inline(always)]
        || {
            let (mut states, mut positions) = ([S::State::default(); WINDOW], [0; WINDOW]);
            for hashes in hashes.chunks(WINDOW) {
                start_all(scatter, hashes, &mut states);
                for _ in 0..scatter.k() {
                    advance_all(scatter, filter, &mut states[..hashes.len()], &mut positions);
                    let words = filter.as_chunks_mut::<8>().0;
                    let mut set = |&position: &u64| {
                        let word = &mut words[(position / 64) as usize];
                        *word = (u64::from_le_bytes(*word) | 1 << (position % 64)).to_le_bytes();
                    };
                    // In fours, since the loop's own steps would be a quarter of the work.
                    let (fours, rest) = positions[..hashes.len()].as_chunks::<4>();
                    fours.iter().for_each(|four| four.iter().for_each(&mut set));
                    rest.iter().for_each(set);
                }
            }
        },
    );
}
