//! The keys that one line may stand for, in a filter that holds several kinds.

use super::batch::KeyBatch;
use crate::error::{Error, Result};
use crate::key::parse::{self, MAX_NUMBER_BYTES, Number};
use crate::key::{Key, KeyHash, KeyRules, KeyType, Kinds, Reading, Text, TimeSpan, UuidBytes};

/// `false` only if the line is no UUID, address or instant, at a glance.
#[inline]
pub(super) fn may_be_id_or_instant(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    let Some(start) = line.first_chunk::<6>() else { return line.contains(&b':') };
    let is_uuid = matches!(line.len(), 36 | 38) && line[8..10].contains(&b'-');
    let has = |bytes: &[u8], wanted| bytes.iter().fold(false, |any, &byte| any | (byte == wanted));
    is_uuid
        | has(start, b':')
        | (start[0].is_ascii_digit() & has(&start[..4], b'.'))
        | (start[4] == b'-')
}

/// One row, while it gathers the hashes that its line may stand for.
pub(super) struct Line<'a> {
    rules: KeyRules,
    batch: &'a mut KeyBatch,
    start: usize,
    inserts: bool,
}

impl<'a> Line<'a> {
    pub fn new(rules: KeyRules, batch: &'a mut KeyBatch, inserts: bool) -> Self {
        Self { rules, start: batch.hashes().len(), batch, inserts }
    }

    /// Adds each of the `kinds` that the line spells.
    pub fn read(&mut self, line: &[u8], kinds: Kinds) -> Result<()> {
        if kinds.intersects(Kinds::TEXT) {
            self.add_key(&Text(line));
        }
        if kinds.intersects(Kinds::NUMBERS) {
            self.add_numbers(line, kinds);
        }
        if let Some(uuid) = kinds.intersects(Kinds::UUID).then(|| parse::uuid(line)).flatten() {
            self.add_key(&UuidBytes(uuid));
        } else if kinds.intersects(Kinds::UUID)
            && self.rules.held.intersects(Kinds::UUID)
            && line.trim_ascii().len() == 32
        {
            const_hex::decode_to_array(line.trim_ascii())
                .into_iter()
                .for_each(|uuid| self.add_key(&UuidBytes(uuid)));
        }
        if kinds.intersects(Kinds::ADDRESS) {
            self.add_parsed(KeyType::Ip, line);
        }
        // Without a separator, a date would be any number of eight digits.
        if kinds.intersects(Kinds::INSTANT)
            && (kinds == Kinds::INSTANT || line.trim_ascii().get(4) == Some(&b'-'))
        {
            self.add_parsed(KeyType::Time, line);
        }
        if let Some(nanos) = kinds.intersects(Kinds::SPAN).then(|| parse::span(line)).flatten() {
            self.add_key(&TimeSpan::from_nanos(nanos));
        }
        if !self.is_empty() {
            return Ok(());
        }
        // Times are spelled in many ways, and a long line may be a number.
        if kinds.intersects(Kinds::INSTANT | Kinds::SPAN)
            || line.len() > MAX_NUMBER_BYTES && kinds.intersects(Kinds::NUMBERS)
        {
            return Err(Error::unreadable_key(format_args!(
                "the filter holds {kinds} keys, and the text {} is not one: write an instant in \
                 ISO 8601, a span as H:MM:SS, and a number in at most {} characters",
                parse::quoted(line),
                MAX_NUMBER_BYTES
            )));
        }
        if self.inserts {
            self.add_key(&Text(line));
        }
        Ok(())
    }

    fn add_numbers(&mut self, line: &[u8], kinds: Kinds) {
        let Some(number) = Number::read(line) else {
            let truth = [false, true].into_iter().zip(["false", "true"]);
            let mut spelled =
                truth.filter(|(_, word)| line.trim_ascii().eq_ignore_ascii_case(word.as_bytes()));
            if let Some((value, _)) = spelled.next().filter(|_| kinds.intersects(Kinds::BOOL)) {
                self.add_key(&value);
            }
            return;
        };
        if let Some(exact) =
            number.exact.filter(|_| kinds.intersects(Kinds::NUMBERS.without(Kinds::FLOATS)))
        {
            let kind = if number.is_integer { Kinds::INTEGER } else { Kinds::DECIMAL };
            self.batch.add_distinct(self.start, exact, kind);
        }
        // A whole number is taken for the nearest float only where floats are known to be held, and
        // a first fraction goes in as both a decimal and a float.
        let is_first_fraction = self.inserts && !kinds.intersects(Kinds::FLOATS | Kinds::DECIMAL);
        let floats = match number.is_integer {
            true => self.rules.held,
            false if is_first_fraction => Kinds::FLOAT64,
            false => kinds,
        };
        if floats.intersects(Kinds::FLOAT64) {
            number.float::<f64>().inspect(|float| self.add_key(float));
        }
        if floats.intersects(Kinds::FLOAT32) {
            number.float::<f32>().inspect(|float| self.add_key(float));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.batch.hashes().len() == self.start
    }

    fn add_key<K: Key>(&mut self, key: &K) {
        self.add(key.key_kinds(), &|reading| Some(key.key_hash_with(reading)));
    }

    pub fn add_parsed(&mut self, key_type: KeyType, line: &[u8]) {
        self.add(key_type.parsed(), &|reading| {
            reading.parse(key_type, line).map(KeyHash::from_raw)
        });
    }

    pub fn add_hex_twice(&mut self, line: &[u8]) {
        self.add(Kinds::BYTES, &|reading| reading.parse_hex_twice(line).map(KeyHash::from_raw));
    }

    #[inline(never)]
    fn add(&mut self, kinds: Kinds, hash: &dyn Fn(Reading) -> Option<KeyHash>) {
        let is_single = self.inserts || self.rules.is_plain(kinds);
        for reading in self.rules.all_readings(kinds) {
            let Some(hash) = hash(reading) else { return };
            self.batch.add_distinct(self.start, hash, kinds);
            if is_single {
                return;
            }
        }
    }
}
