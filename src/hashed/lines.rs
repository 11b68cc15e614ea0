//! Reading lines of text as the keys that a filter holds.

use super::batch::KeyBatch;
use crate::error::{Error, Result};
use crate::key::parse::{self, MAX_NUMBER_BYTES, Number};
use crate::key::{Key, KeyHash, KeyRules, KeyType, Kinds, Reading, Text, TimeSpan, UuidBytes};
use crate::simd::Cpu;

/// Reads text as the keys that a filter holds, as the command does. Under a declared type, that is
/// the type. Otherwise a line is tried as each kind held that it spells: `0.1` may be a float and a
/// decimal.
///
/// ```
/// use bloomline::{BloomFilter, KeyBatch};
///
/// let mut filter = BloomFilter::new(100, 0.001)?;
/// filter.insert(&0.1);
///
/// let (reader, mut batch) = (filter.key_rules().lines(None)?, KeyBatch::default());
/// reader.push_probe(&mut batch, b"0.1")?;
/// assert_eq!(batch.contains(&filter, &mut [0]), 1);
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineReader {
    /// With no declared type, since the reader converts lines itself.
    rules: KeyRules,
    key_type: Option<KeyType>,
    /// A line that is not of `key_type` is an error.
    is_strict: bool,
    /// The other kinds that a line is tried as.
    probed: Kinds,
    inserted: Kinds,
}

/// What a filter of unknown kinds is taken to hold.
const LIKELY: Kinds = Kinds::TEXT.or(Kinds::INTEGER).or(Kinds::FLOAT64).or(Kinds::DECIMAL);
const READABLE: Kinds =
    Kinds::TEXT.or(Kinds::IDS).or(Kinds::NUMBERS).or(Kinds::INSTANT).or(Kinds::SPAN);

impl KeyRules {
    /// A reader of lines for this filter. `asked` is the type that the user says they are.
    ///
    /// # Errors
    /// If `asked` would miss what the filter holds. Without it, if the filter holds bytes, which
    /// may be text or digests, or only keys that no line can spell.
    pub fn lines(self, asked: Option<KeyType>) -> Result<LineReader> {
        let key_type = self.key_type.or(asked).map(KeyType::check_built_in).transpose()?;
        let (held, is_unknown) =
            (self.held.without(Kinds::MISSING), self.held.intersects(Kinds::UNKNOWN));
        let is_open = is_unknown || held.is_empty();
        let missed = |held: &dyn core::fmt::Display, asked| {
            Err(Error::key_type(format_args!(
                "the filter holds {held} keys, so --type {asked} would miss them: leave it out"
            )))
        };
        let (probed, inserted) = match (self.key_type, asked) {
            (Some(declared), Some(asked)) if declared != asked => return missed(&declared, asked),
            (None, Some(asked))
                if !is_open && !held.intersects(asked.values() | asked.parsed()) =>
            {
                return missed(&held, asked);
            }
            // Its names were not put in any one form.
            (None, Some(KeyType::Domain)) => (Kinds::TEXT, Kinds::TEXT),
            (Some(_), None) if is_unknown => (held.and(READABLE) | LIKELY, Kinds::NONE),
            (Some(_), _) | (_, Some(_)) => (Kinds::NONE, Kinds::NONE),
            _ if is_open => (
                held.and(READABLE) | LIKELY | Kinds::IDS | Kinds::INSTANT,
                held.and(READABLE) | LIKELY,
            ),
            _ if held.intersects(Kinds::BYTES) => {
                return Err(Error::key_type(
                    "the filter holds bytes, which may be text or digests: give --type text or --type hex",
                ));
            }
            _ if !held.intersects(READABLE) => {
                return Err(Error::key_type(format_args!(
                    "the filter holds {held} keys, which a line of text cannot spell: use it from Rust or Python"
                )));
            }
            _ => (held.and(READABLE), held.and(READABLE)),
        };
        if held.intersects(Kinds::INSTANT) && key_type.is_none() {
            KeyType::Time.check_built_in()?;
        }
        let is_strict = asked.is_some() || self.strict_type().is_some();
        Ok(LineReader {
            rules: Self { key_type: None, ..self },
            key_type,
            is_strict,
            probed,
            inserted,
        })
    }
}

impl LineReader {
    /// The type that the filter declares, or else the one that was asked for.
    pub fn key_type(self) -> Option<KeyType> {
        self.key_type
    }

    /// Adds a row for a line that is to be probed.
    ///
    /// # Errors
    /// If it cannot be read as what the filter holds. The batch is then unchanged.
    pub fn push_probe(self, batch: &mut KeyBatch, line: &[u8]) -> Result<()> {
        self.extend(batch, &[line], false)
    }

    /// Adds a row for a line that is to be inserted.
    ///
    /// # Errors
    /// As [`push_probe`](Self::push_probe).
    pub fn push_insert(self, batch: &mut KeyBatch, line: &[u8]) -> Result<()> {
        self.extend(batch, &[line], true)
    }

    /// [`push_probe`](Self::push_probe) for each line, faster.
    ///
    /// # Errors
    /// At the first line that cannot be read. The batch has the rows before it.
    pub fn extend_probe(self, batch: &mut KeyBatch, lines: &[&[u8]]) -> Result<()> {
        self.extend(batch, lines, false)
    }

    /// [`push_insert`](Self::push_insert) for each line, faster.
    ///
    /// # Errors
    /// As [`extend_probe`](Self::extend_probe).
    pub fn extend_insert(self, batch: &mut KeyBatch, lines: &[&[u8]]) -> Result<()> {
        self.extend(batch, lines, true)
    }

    fn extend(self, batch: &mut KeyBatch, lines: &[&[u8]], inserts: bool) -> Result<()> {
        let others = if inserts { self.inserted } else { self.probed };
        let only_type = match (self.key_type, others) {
            (None, Kinds::TEXT) => Some(KeyType::Text),
            (Some(key_type), Kinds::NONE) if self.is_strict => Some(key_type),
            _ => None,
        };
        let has_one_hash =
            |only: &KeyType| inserts || self.rules.all_readings(only.parsed()).count() == 1;
        let Some(key_type) = only_type.filter(has_one_hash) else {
            let push = |line| {
                batch.push_row(|batch, start| {
                    Line { reader: self, batch, start, inserts }.read(line, others)
                })
            };
            return lines.iter().copied().try_for_each(push);
        };
        let reading = self.rules.main_reading(key_type.parsed());
        let read = batch.push_rows(lines.len(), key_type.parsed(), |hashes| {
            if key_type == KeyType::Text {
                Key::hash_all(lines, reading, Cpu::best(), hashes);
                return lines.len();
            }
            let parsed = lines.iter().map_while(|line| reading.parse(key_type, line));
            hashes.iter_mut().zip(parsed).map(|(slot, hash)| *slot = hash).count()
        });
        lines.get(read).map_or(Ok(()), |line| Err(parse::unreadable(key_type, line)))
    }
}

/// One row, while it gathers the hashes that its line may stand for.
struct Line<'a> {
    reader: LineReader,
    batch: &'a mut KeyBatch,
    start: usize,
    inserts: bool,
}

impl Line<'_> {
    fn read(&mut self, line: &[u8], kinds: Kinds) -> Result<()> {
        if let Some(key_type) = self.reader.key_type {
            self.add_parsed(key_type, line);
            if self.reader.is_strict && self.is_empty() {
                return Err(parse::unreadable(key_type, line));
            }
        }
        if kinds.intersects(Kinds::TEXT) {
            self.add_key(&Text(line));
        }
        if kinds.intersects(Kinds::NUMBERS) {
            self.add_numbers(line, kinds);
        }
        if let Some(uuid) = kinds.intersects(Kinds::UUID).then(|| parse::uuid(line)).flatten() {
            self.add_key(&UuidBytes(uuid));
        } else if kinds.intersects(Kinds::UUID)
            && self.reader.rules.held.intersects(Kinds::UUID)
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
            true => self.reader.rules.held,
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

    fn is_empty(&self) -> bool {
        self.batch.hashes().len() == self.start
    }

    fn add_key<K: Key>(&mut self, key: &K) {
        self.add(key.key_kinds(), |reading| Some(key.key_hash_with(reading)));
    }

    fn add_parsed(&mut self, key_type: KeyType, line: &[u8]) {
        self.add(key_type.parsed(), |reading| reading.parse(key_type, line).map(KeyHash::from_raw));
    }

    #[inline(always)]
    fn add(&mut self, kinds: Kinds, hash: impl Fn(Reading) -> Option<KeyHash>) {
        let rules = self.reader.rules;
        let mut add =
            |reading| hash(reading).map(|hash| self.batch.add_distinct(self.start, hash, kinds));
        if self.inserts || rules.is_plain(kinds) {
            add(rules.main_reading(kinds));
        } else {
            rules.all_readings(kinds).try_for_each(add);
        }
    }
}
