//! What a filter does to text before it hashes it.

use super::wyhash::{self, Domain, wyhash};
use crate::simd::Cpu;
use core::fmt;

/// What is done to text and bytes before they are hashed. It is stored with the filter. UUIDs
/// and addresses are not text, and are left alone.
///
/// [`AnyFilter`](crate::AnyFilter), [`AnyView`](crate::AnyView) and `FilterFile` apply a stored
/// rule. The other filters refuse to open a file that has one.
///
/// ```
/// use bloomline::{AnyFilter, TextRule};
///
/// let rule = TextRule { ignore_case: true, trim: true };
/// let mut filter = AnyFilter::builder().capacity(100).text_rule(rule).build()?;
/// filter.insert(" Alice\n");
/// assert!(filter.contains("ALICE"));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TextRule {
    /// `A` to `Z` count as `a` to `z`.
    pub ignore_case: bool,
    /// Spaces, tabs, line feeds, form feeds and carriage returns are dropped from both ends.
    pub trim: bool,
}

/// Keys that a rule changes together.
const LISTED: usize = 128;

impl TextRule {
    /// Keys are taken as they are.
    pub const NONE: Self = Self { ignore_case: false, trim: false };

    #[inline(always)]
    pub(super) fn hash(self, bytes: &[u8]) -> u64 {
        if self == Self::NONE { wyhash(bytes, Domain::Bytes) } else { self.hash_changed(bytes) }
    }

    /// [`hash`](Self::hash) of each key's bytes. `hashes` is as long as `keys`.
    pub(super) fn hash_all<K>(
        self,
        cpu: Cpu,
        keys: &[K],
        bytes: impl Fn(&K) -> &[u8],
        hashes: &mut [u64],
    ) {
        let mut list: [&[u8]; LISTED] = [&[]; _];
        for (keys, hashes) in keys.chunks(LISTED).zip(hashes.chunks_mut(LISTED)) {
            list.iter_mut().zip(keys).for_each(|(slot, key)| *slot = self.trimmed(bytes(key)));
            self.hash_trimmed(cpu, &list[..keys.len()], hashes);
        }
    }

    fn hash_trimmed(self, cpu: Cpu, keys: &[&[u8]], hashes: &mut [u64]) {
        const ROOM: usize = 128 * LISTED;
        if !self.ignore_case {
            return wyhash::hash_listed(cpu, keys, hashes);
        }
        if keys.len() < LISTED / 2
            || keys.iter().map(|key| key.len().min(ROOM + 1)).sum::<usize>() > ROOM
        {
            return hashes.iter_mut().zip(keys).for_each(|(hash, key)| *hash = self.hash(key));
        }
        // End to end, the keys take one pass to put in lower case.
        let (mut text, mut offsets, mut end) = ([0; ROOM], [0; LISTED + 1], 0);
        for (key, offset) in keys.iter().zip(&mut offsets[1..]) {
            text[end..][..key.len()].copy_from_slice(key);
            end += key.len();
            *offset = end as i32;
        }
        text[..end].make_ascii_lowercase();
        wyhash::hash_packed(cpu, &text, &offsets[..=keys.len()], hashes);
    }

    #[inline]
    fn trimmed(self, bytes: &[u8]) -> &[u8] {
        if self.trim { bytes.trim_ascii() } else { bytes }
    }

    fn hash_changed(self, bytes: &[u8]) -> u64 {
        let bytes = self.trimmed(bytes);
        if !self.ignore_case {
            return wyhash(bytes, Domain::Bytes);
        }
        with_buffer(bytes.len(), |lower| {
            lower
                .iter_mut()
                .zip(bytes)
                .for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
            wyhash(lower, Domain::Bytes)
        })
    }
}

/// Lends `len` bytes, from the stack if they are few.
#[inline(always)]
pub(super) fn with_buffer<R>(len: usize, work: impl FnOnce(&mut [u8]) -> R) -> R {
    let (mut short, mut long) = ([0; 128], alloc::vec::Vec::new());
    work(short.get_mut(..len).unwrap_or_else(|| {
        long.resize(len, 0);
        &mut long
    }))
}

impl fmt::Display for TextRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match (self.ignore_case, self.trim) {
            (false, false) => "none",
            (true, false) => "ignore case",
            (false, true) => "trim",
            (true, true) => "ignore case and trim",
        })
    }
}

#[test]
fn a_batch_agrees_with_one_key_at_a_time() {
    use alloc::{vec, vec::Vec};
    let text = b" \tAlice\xc3\x89 Z@[`{ \r\n".repeat(20);
    for (count, longest) in [(5, 30), (40, 30), (300, 3), (300, 50), (300, 128), (300, 300)] {
        let keys = Vec::from_iter((0..count).map(|at| &text[at % 23..][..at * 7 % longest]));
        for (ignore_case, trim) in [(true, false), (false, true), (true, true)] {
            let (rule, mut hashes) = (TextRule { ignore_case, trim }, vec![0; count]);
            rule.hash_all(Cpu::best(), &keys, |key| key, &mut hashes);
            assert_eq!(hashes, Vec::from_iter(keys.iter().map(|key| rule.hash(key))));
        }
    }
}
