//! Python's objects as hashes, under a native filter's rules.

use super::chunk::{BRIEF, Chunk, Encoder, Sink};
use super::mask::Shape;
use super::read::read;
use crate::error::OrRaise;
use crate::key::plain::{self, with_plain};
use crate::key::{self, Value};
use crate::memory;
use bloomline::{Key, KeyBatch, KeyHash, KeyRules, KeyType, Kinds, Reading};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyList;
use std::cell::Cell;

/// What keys are hashed for. They are constants, so that each use gets a loop of its own.
pub const PROBE: u8 = 0;
pub const INSERT: u8 = 1;
pub const REMOVE: u8 = 2;

/// One pass over a batch.
///
/// A filter may need to probe a key under several readings. A column of a frame has room for only
/// one hash a row, so such a frame is read once for each.
pub struct Pass {
    rules: KeyRules,
    reading: usize,
    needs_another: Cell<bool>,
    /// Whether an object was the missing value.
    pub met_missing: Cell<bool>,
}

impl Pass {
    /// The only pass of an insert or a removal.
    pub fn first(rules: KeyRules) -> Self {
        Self { rules, reading: 0, needs_another: false.into(), met_missing: false.into() }
    }

    pub fn next(self) -> Option<Self> {
        self.needs_another
            .get()
            .then(|| Self { reading: self.reading + 1, ..Self::first(self.rules) })
    }

    /// Feeds `sink` the batch.
    pub fn read_batch<const USE: u8>(&self, batch: &Bound<PyAny>, sink: Sink) -> PyResult<Shape> {
        static CHECK: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let (held, is_declared) =
            (self.rules.kinds(), self.rules.key_type() == Some(KeyType::Int64));
        let held = held | held.of_parts();
        let mut may_round = is_declared
            || held.contains(Kinds::INTEGER) && !held.intersects(Kinds::FLOAT64 | Kinds::UNKNOWN);
        read(batch, &mut self.hasher::<USE>(), &mut |chunk| {
            if may_round && chunk.has_large_floats() {
                may_round = false;
                CHECK
                    .import(batch.py(), "bloomline._batches", "check_unrounded")?
                    .call1((batch, is_declared))?;
            }
            sink(chunk)
        })
    }

    fn hasher<const USE: u8>(&self) -> Hasher<'_, USE> {
        let plain = Kinds::TEXT | Kinds::BYTES | Kinds::INTEGER | Kinds::FLOAT64 | Kinds::BOOL;
        let is_plain = self.rules.is_plain(plain | Kinds::TUPLE);
        Hasher { pass: self, batch: KeyBatch::default(), is_plain }
    }

    #[inline(always)]
    fn read<'a>(&self, key: &'a Bound<PyAny>, slot: &mut Value<'a>) -> PyResult<()> {
        key::read(key, slot)?;
        self.met_missing.update(|met| met || slot.key_kinds() == Kinds::MISSING);
        Ok(())
    }

    fn reading_of_part(&self, kinds: Kinds) -> PyResult<Reading> {
        let row = Kinds::of_row([kinds, Kinds::NONE]);
        let readings = self.rules.readings(row).or_raise()?;
        if readings.clone().count() > self.reading + 1 {
            self.needs_another.set(true);
        }
        Ok(readings.take(self.reading + 1).last().expect("every key has a reading"))
    }
}

/// Hashes whole keys.
struct Hasher<'a, const USE: u8> {
    pass: &'a Pass,
    batch: KeyBatch,
    /// Whether the rules leave every plain key, and every tuple of them, as it is.
    is_plain: bool,
}

impl<const USE: u8> Hasher<'_, USE> {
    #[inline(always)]
    fn push_plain<K: Key + ?Sized>(&mut self, key: &K) -> PyResult<()> {
        // Constant rules leave the usual loop nothing to check.
        match self.is_plain {
            true => self.push_key(KeyRules::default(), key),
            false => self.push_key(self.pass.rules, key),
        }
    }

    #[inline(always)]
    fn push_key<K: Key + ?Sized>(&mut self, rules: KeyRules, key: &K) -> PyResult<()> {
        match USE {
            PROBE => self.batch.push_probe(rules, key),
            INSERT => self.batch.push_insert(rules, key),
            _ => self.batch.push_remove(rules, key),
        }
        .or_raise()
    }

    #[inline(never)]
    fn push_rarer(&mut self, key: &Bound<PyAny>) -> PyResult<()> {
        if let Some(pushed) = plain::with_tuple(key, |tuple| self.push_plain(tuple)) {
            return pushed;
        }
        let mut value = Value::UNREAD;
        self.pass.read(key, &mut value)?;
        self.push_key(self.pass.rules, value.inserted(|| self.pass.rules))?;
        if USE == PROBE
            && let Some(other) = value.alternative()
        {
            self.push_key(self.pass.rules, &other)?;
            self.batch.join_last_rows();
        }
        Ok(())
    }
}

impl<'a, const USE: u8> Encoder for Hasher<'a, USE> {
    type Part = PartHasher<'a>;

    fn part(&self) -> Self::Part {
        PartHasher::new(self.pass)
    }

    /// A `KeyBatch` checks and records each row, which for an `int` costs as much as reading it.
    fn plain_run(&self, list: &Bound<PyList>, start: usize) -> PyResult<Option<Chunk>> {
        let (rules, mut kinds) = (self.pass.rules, Kinds::NONE);
        plain::for_each_in(list, start..start + 1, |key| kinds = key.key_kinds());
        if kinds.is_empty() || !rules.is_plain(kinds) {
            return Ok(None);
        }
        let (mut hashes, mut count) = (memory::zeros(BRIEF.min(list.len() - start))?, 0);
        let slots: &mut [KeyHash] = &mut hashes;
        plain::for_each_in(
            list,
            start..start + slots.len(),
            #[inline(always)]
            |key| {
                with_plain!(key, |key| {
                    slots[count] = KeyHash::of(key);
                    kinds |= key.key_kinds();
                });
                count += 1;
            },
        );
        hashes.truncate(count);
        Ok(rules.is_plain(kinds).then_some(Chunk::Plain(hashes, kinds)))
    }

    fn reserve(&mut self, keys: usize) -> PyResult<()> {
        self.batch.reserve(keys).or_raise()
    }

    #[inline(always)]
    fn push(&mut self, key: &Bound<PyAny>) -> PyResult<()> {
        match plain::read(key) {
            Some(plain) => with_plain!(plain, |key| self.push_plain(key)),
            None => self.push_rarer(key),
        }
    }

    fn finish(&mut self) -> Chunk {
        Chunk::Hashed(std::mem::take(&mut self.batch))
    }
}

/// Hashes one part of each row.
struct PartHasher<'a> {
    pass: &'a Pass,
    hashes: Vec<u64>,
    kinds: Kinds,
    /// The last key's kinds and reading, which are nearly always the next one's.
    last: Option<(Kinds, Reading)>,
}

impl<'a> PartHasher<'a> {
    fn new(pass: &'a Pass) -> Self {
        Self { pass, hashes: Vec::new(), kinds: Kinds::NONE, last: None }
    }

    #[inline(always)]
    fn push_key<K: Key + ?Sized>(&mut self, key: &K) -> PyResult<()> {
        let kinds = key.key_kinds();
        let reading = match self.last {
            Some((last, reading)) if last == kinds => reading,
            _ => self.last.insert((kinds, self.pass.reading_of_part(kinds)?)).1,
        };
        self.hashes.push(reading.hash_part(key).to_raw());
        self.kinds |= kinds;
        Ok(())
    }
}

impl Encoder for PartHasher<'_> {
    type Part = Self;

    fn part(&self) -> Self {
        Self::new(self.pass)
    }

    fn reserve(&mut self, keys: usize) -> PyResult<()> {
        self.hashes.reserve(keys);
        Ok(())
    }

    #[inline(always)]
    fn push(&mut self, key: &Bound<PyAny>) -> PyResult<()> {
        match plain::read(key) {
            Some(plain) => with_plain!(plain, |key| self.push_key(key)),
            None => {
                let mut value = Value::UNREAD;
                self.pass.read(key, &mut value)?;
                self.push_key(&value)
            }
        }
    }

    fn finish(&mut self) -> Chunk {
        let (hashes, kinds) = (std::mem::take(&mut self.hashes), std::mem::take(&mut self.kinds));
        Chunk::Column(bloomline_arrow::Hashes::new(hashes.into(), kinds).into_array())
    }
}
