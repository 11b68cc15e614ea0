//! Which rows of a batch have which keys, and which are to be printed.

use super::filter::Room;
use crate::input::Batch;
use crate::keys::Scheme;
use bloomline::{KeyBatch, KeyHash, Kinds, bitmap};
use std::ops::Range;

/// The hashes of a batch's keys, in order. A row that could not be read has none.
#[derive(Default)]
pub struct Rows {
    keys: KeyBatch,
    /// Each row has one key, so that the next two fields are not needed.
    is_one_each: bool,
    hashes: Vec<KeyHash>,
    row_of_hash: Vec<usize>,
    /// A bitmap of the rows whose key is empty or absent.
    keyless: Vec<u64>,
}

impl Rows {
    pub fn read(&mut self, scheme: Scheme, batch: &mut Batch) {
        scheme.read_exact(batch, &mut self.keys);
        self.keyless.clear();
        self.keyless.resize(bitmap::words(batch.lines.len()), 0);
        self.is_one_each = batch.rows.is_none() && batch.dropped.is_empty();
        if !self.is_one_each {
            self.list(batch);
        }
    }

    fn list(&mut self, batch: &Batch) {
        let row_of = |text: usize| batch.rows.map_or(text, |rows| rows[text]);
        let mut is_dropped = self.keyless.clone();
        batch.dropped.iter().for_each(|&row| bitmap::set(&mut is_dropped, row));
        self.keyless.copy_from_slice(&is_dropped);
        (0..batch.texts.len()).for_each(|text| bitmap::set(&mut self.keyless, row_of(text)));
        bitmap::invert(&mut self.keyless, batch.lines.len());

        let mut is_key = vec![0; bitmap::words(self.keys.len())];
        self.keys.spread(&vec![u64::MAX; is_key.len()], &mut is_key);
        self.hashes.clear();
        self.row_of_hash.clear();
        for (&hash, row) in self.keys.hashes().iter().zip(bitmap::ones(&is_key).map(row_of)) {
            if !bitmap::get(&is_dropped, row) {
                self.hashes.push(hash);
                self.row_of_hash.push(row);
            }
        }
    }

    pub fn hashes(&self) -> &[KeyHash] {
        if self.is_one_each { self.keys.hashes() } else { &self.hashes }
    }

    pub fn kinds(&self) -> Kinds {
        self.keys.kinds()
    }

    pub fn row_of(&self, hash: usize) -> usize {
        if self.is_one_each { hash } else { self.row_of_hash[hash] }
    }

    /// How many hashes the rows before `row` have.
    pub fn hashes_before(&self, row: usize) -> usize {
        if self.is_one_each { row } else { self.row_of_hash.partition_point(|&of| of < row) }
    }
}

/// The rows to print: those with a new key, and those with none, which repeat nothing.
#[derive(Default)]
pub struct Selection(Vec<u64>);

impl Selection {
    pub fn start(&mut self, rows: &Rows) {
        self.0.clone_from(&rows.keyless);
    }

    /// Selects the rows of those `hashes` that `new` marks. Gives the first row that finds no room.
    pub fn add(
        &mut self,
        rows: &Rows,
        hashes: Range<usize>,
        new: &[u64],
        room: &mut Room,
    ) -> Option<usize> {
        let new_rows = || bitmap::ones(new).map(|index| rows.row_of(hashes.start + index));
        if rows.is_one_each && hashes.start == 0 {
            self.0[..new.len()].copy_from_slice(new);
        } else {
            new_rows().for_each(|row| bitmap::set(&mut self.0, row));
        }
        match room.keys.checked_sub(bitmap::count(new)) {
            Some(left) => room.keys = left,
            None => return new_rows().nth(room.keys),
        }
        None
    }

    pub fn within(&self, rows: Range<usize>) -> impl Iterator<Item = usize> {
        let first = rows.start / 64;
        let near = bitmap::ones(&self.0[first..bitmap::words(rows.end)]);
        near.map(move |row| first * 64 + row).filter(move |row| rows.contains(row))
    }
}
