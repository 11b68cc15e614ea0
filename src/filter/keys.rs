//! From keys to a filter's hashes, under its rules. The filter comes as closures over hashes.

use crate::bitmap;
use crate::calls::runs::{for_each_run, with_scratch};
use crate::error::Result;
use crate::key::{Key, KeyRules, Kinds, Reading};
use crate::simd::Cpu;

/// For most types of key, this is a constant.
#[inline(always)]
pub(super) fn kinds_of<K: Key>(keys: &[K]) -> Kinds {
    let first = keys.first().map_or(Kinds::NONE, K::key_kinds);
    if keys.iter().all(|key| key.key_kinds() == first) {
        return first;
    }
    keys.iter().fold(first, |kinds, key| kinds | key.key_kinds())
}

#[inline(always)]
pub(super) fn plain_hash<K: Key + ?Sized>(key: &K) -> u64 {
    key.key_hash_with(Reading::PLAIN).0
}

/// A key that the filter's declared type does not take may be present.
#[inline(always)]
pub(super) fn contains<K: Key + ?Sized>(
    rules: KeyRules,
    key: &K,
    probe: impl Fn(u64) -> bool,
) -> bool {
    let kinds = key.key_kinds();
    if let Some(hash) = rules.only_hash(key) {
        return probe(hash);
    }
    !rules.accepts(kinds)
        || rules.all_readings(kinds).any(|reading| reading.read(key).map_or(true, &probe))
}

#[inline(never)]
pub(super) fn try_contains<K: Key + ?Sized>(
    rules: KeyRules,
    key: &K,
    probe: impl Fn(u64) -> Result<bool>,
) -> Result<bool> {
    if let Some(hash) = rules.only_hash(key) {
        return probe(hash);
    }
    if let Some(hash) = rules.text_hash(key) {
        return probe(hash);
    }
    for reading in rules.readings(key.key_kinds())? {
        if probe(reading.hash(key)?.0)? {
            return Ok(true);
        }
    }
    Ok(false)
}

#[inline(always)]
pub(super) fn detached_hash<K: Key + ?Sized>(rules: KeyRules, key: &K) -> Result<u64> {
    if rules.is_plain(key.key_kinds()) {
        return Ok(plain_hash(key));
    }
    Ok(rules.only_reading(key.key_kinds())?.hash(key)?.0)
}

/// Refuses a batch that has a key which the declared type does not take.
#[inline]
pub(super) fn check<K: Key>(rules: KeyRules, keys: &[K]) -> Result<()> {
    rules.reading(kinds_of(keys))?.check_readable(keys)
}

/// Fills `found`, which has just the words for `keys`, and counts the hits.
#[inline]
pub(super) fn contains_batch<K: Key>(
    (rules, cpu): (KeyRules, Cpu),
    keys: &[K],
    found: &mut [u64],
    probe: impl Fn(&[u64], &mut [u64]),
    contains_one: impl Fn(&K) -> bool,
) -> usize {
    let kinds = kinds_of(keys);
    if !rules.is_plain(kinds) {
        contains_batch_by_rules((rules, cpu), kinds, keys, found, &probe, &contains_one);
    } else if let Some(hashes) = K::as_hashes(keys) {
        probe(hashes, found);
    } else {
        for_each_run(keys, |start, keys, hashes| {
            K::hash_all(keys, Reading::PLAIN, cpu, hashes);
            probe(hashes, &mut found[start / 64..]);
        });
    }
    bitmap::count(found)
}

#[inline(never)]
fn contains_batch_by_rules<K: Key>(
    (rules, cpu): (KeyRules, Cpu),
    kinds: Kinds,
    keys: &[K],
    found: &mut [u64],
    probe: &dyn Fn(&[u64], &mut [u64]),
    contains_one: &dyn Fn(&K) -> bool,
) {
    found.fill(0);
    for_each_run(keys, |start, keys, hashes| {
        let (found, mut here) = (&mut found[start / 64..], [0; crate::array::CHUNK / 64]);
        for reading in rules.all_readings(kinds) {
            if !rules.accepts(kinds) || !reading.read_all(cpu, keys, hashes) {
                return bitmap::collect(keys, found, contains_one);
            }
            probe(hashes, &mut here);
            let here = &here[..bitmap::words(keys.len())];
            found.iter_mut().zip(here).for_each(|(found, here)| *found |= here);
        }
    });
}

/// The kinds to record for keys that were read, or not all read, under their main reading.
#[inline]
pub(super) fn recorded(rules: KeyRules, kinds: Kinds, all_read: bool) -> Kinds {
    let stored = rules.main_reading(kinds).stored_kinds(kinds);
    if all_read && rules.accepts(kinds) { stored } else { stored | kinds | Kinds::UNKNOWN }
}

/// Hands `insert` runs of hashes, the kinds to record, and the part of `new` for them.
#[inline]
pub(super) fn insert_batch<K: Key>(
    (rules, cpu): (KeyRules, Cpu),
    keys: &[K],
    mut new: Option<&mut [u64]>,
    mut insert: impl FnMut(&[u64], Kinds, Option<&mut [u64]>) -> Result<()>,
) -> Result<()> {
    let kinds = kinds_of(keys);
    if let Some(hashes) = K::as_hashes(keys) {
        return insert(hashes, recorded(rules, kinds, true), new);
    }
    let (reading, mut result) = (rules.main_reading(kinds), Ok(()));
    for_each_run(keys, |start, keys, hashes| {
        if result.is_ok() {
            let kinds = recorded(rules, kinds, reading.read_all(cpu, keys, hashes));
            result = insert(hashes, kinds, new.as_mut().map(|new| &mut new[start / 64..]));
        }
    });
    result
}

/// A key's hash and the kinds to record, quickly if it is of one of the rules' `plain` kinds.
#[inline(always)]
pub(super) fn admit<K: Key + ?Sized>(rules: KeyRules, plain: Kinds, key: &K) -> (u64, Kinds) {
    match key.key_kinds() {
        kinds if plain.contains(kinds) => (plain_hash(key), kinds),
        kinds => {
            rules.text_hash(key).map_or_else(|| admit_by_rules(rules, key), |hash| (hash, kinds))
        }
    }
}

#[inline(never)]
fn admit_by_rules<K: Key + ?Sized>(rules: KeyRules, key: &K) -> (u64, Kinds) {
    rules.admit(key)
}

/// Hands `insert` runs of the keys' hashes, and the kinds to record.
#[inline(always)]
pub(super) fn insert_iter<K: Key>(
    rules: KeyRules,
    mut keys: impl Iterator<Item = K>,
    mut insert: impl FnMut(&[u64], Kinds),
) {
    let plain = rules.plain();
    with_scratch(keys.size_hint().1.unwrap_or(usize::MAX), |hashes: &mut [u64]| {
        loop {
            let (mut count, mut kinds) = (0, Kinds::NONE);
            for (slot, key) in hashes.iter_mut().zip(&mut keys) {
                let (hash, kind) = admit(rules, plain, &key);
                (*slot, count, kinds) = (hash, count + 1, kinds | kind);
            }
            insert(&hashes[..count], kinds);
            if count < hashes.len() {
                return;
            }
        }
    });
}
