//! Reading lines of text as the keys that a filter holds.

use super::batch::KeyBatch;
use super::line::{Line, may_be_id_or_instant};
use super::typed::{RUN, hash_lines};
use crate::error::{Error, Result};
use crate::key::parse::{self, Number};
use crate::key::{KeyRules, KeyType, Kinds};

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
    /// A line that is not of `key_type` is an error in a probe, as it always is in an insert.
    is_strict: bool,
    /// The other kinds that a line is tried as.
    probed: Kinds,
    inserted: Kinds,
}

/// What a filter of unknown kinds is taken to hold.
const LIKELY: Kinds = Kinds::TEXT.or(Kinds::INTEGER).or(Kinds::FLOAT64).or(Kinds::DECIMAL);
const READABLE: Kinds =
    Kinds::TEXT.or(Kinds::IDS).or(Kinds::NUMBERS).or(Kinds::INSTANT).or(Kinds::SPAN);
/// Held kinds that give a whole number one reading, and other text no more than `LIKELY` does.
const ORDINARY: Kinds =
    Kinds::UNKNOWN.or(Kinds::MISSING).or(Kinds::TEXT).or(Kinds::BYTES).or(Kinds::INTEGER);

impl KeyRules {
    /// The type to declare for a filter of lines that is to merge with this one. `None` if no one
    /// type suits what it holds, such as fractions, or text beside numbers.
    pub fn type_for_lines(self, asked: Option<KeyType>) -> Option<KeyType> {
        let held = self.held.without(Kinds::MISSING);
        let usual = match held {
            Kinds::NONE
            | Kinds::TEXT
            | Kinds::INTEGER
            | Kinds::UUID
            | Kinds::INSTANT
            | Kinds::ADDRESS => KeyType::suiting(held),
            _ => None,
        };
        let suits = |it: &KeyType| it.values().contains(held) || held.intersects(Kinds::UNKNOWN);
        self.key_type.or(asked.or(usual).filter(suits))
    }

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
        let has_one_hash = |kinds| inserts || self.rules.all_readings(kinds).count() == 1;
        match (self.key_type, others) {
            (None, Kinds::TEXT) if has_one_hash(Kinds::TEXT) => {
                self.extend_as(KeyType::Text, batch, lines)
            }
            (Some(key_type), Kinds::NONE) if has_one_hash(key_type.parsed()) => {
                self.extend_as(key_type, batch, lines)
            }
            _ if ORDINARY.contains(self.rules.held) && has_one_hash(Kinds::BYTES) => {
                lines.chunks(RUN).try_for_each(|run| self.extend_ordinary(batch, run, inserts))
            }
            _ => lines.iter().try_for_each(|line| self.push_every_reading(batch, line, inserts)),
        }
    }

    /// Each line is one key of this type.
    fn extend_as(self, key_type: KeyType, batch: &mut KeyBatch, lines: &[&[u8]]) -> Result<()> {
        let reading = self.rules.main_reading(key_type.parsed());
        let fill = |hashes: &mut [u64]| hash_lines(key_type, reading, lines, hashes);
        let read = batch.push_rows(lines.len(), key_type.parsed(), fill);
        lines.get(read).map_or(Ok(()), |line| Err(parse::unreadable(key_type, line)))
    }

    /// Most lines are plainly only text, or text and one value. This gives them the rows that
    /// `push_every_reading` would, at a fraction of its cost.
    fn extend_ordinary(self, batch: &mut KeyBatch, lines: &[&[u8]], inserts: bool) -> Result<()> {
        let others = if inserts { self.inserted } else { self.probed };
        let (mut texts, mut decoded, mut decoded_count) = ([0; RUN], [0; RUN], 0);
        let hash_as = |key_type: KeyType, hashes: &mut [u64]| {
            let reading = self.rules.main_reading(key_type.parsed());
            hash_lines(key_type, reading, lines, &mut hashes[..lines.len()])
        };
        let reads_text = others.intersects(Kinds::TEXT);
        if reads_text {
            hash_as(KeyType::Text, &mut texts);
        }
        let (reads_integers, is_free) = match self.key_type {
            None | Some(KeyType::Text) => (others.intersects(Kinds::INTEGER), reads_text),
            Some(KeyType::Int32 | KeyType::Int64) => (others.intersects(Kinds::INTEGER), false),
            Some(key_type) => {
                decoded_count = if reads_text { hash_as(key_type, &mut decoded) } else { 0 };
                (false, false)
            }
        };
        let reads_ids = others.intersects(Kinds::IDS | Kinds::INSTANT);
        for (index, line) in lines.iter().enumerate() {
            let (text, may_be_number) = (texts[index], Number::may_be(line));
            let integer = (reads_integers && may_be_number).then(|| parse::int64(line)).flatten();
            match integer.map(i64::cast_unsigned) {
                Some(integer) if reads_text => {
                    batch.push_hashes([integer, text], Kinds::INTEGER | Kinds::TEXT)
                }
                Some(integer) => batch.push_hashes([integer], Kinds::INTEGER),
                None if may_be_number || reads_ids && may_be_id_or_instant(line) => {
                    self.push_every_reading(batch, line, inserts)?;
                }
                None if is_free => batch.push_hashes([text], Kinds::TEXT),
                None if index < decoded_count
                    && decoded[index] != text
                    && !self.may_spell_digits(line) =>
                {
                    batch.push_hashes([decoded[index], text], Kinds::TEXT)
                }
                None => self.push_every_reading(batch, line, inserts)?,
            }
        }
        Ok(())
    }

    /// `false` unless the line may spell bytes that went in as the hex digits that they are.
    #[inline]
    fn may_spell_digits(self, line: &[u8]) -> bool {
        self.key_type == Some(KeyType::Hex)
            && self.rules.held.intersects(Kinds::UNKNOWN)
            && parse::may_spell_digits(line)
    }

    #[inline(never)]
    fn push_every_reading(self, batch: &mut KeyBatch, text: &[u8], inserts: bool) -> Result<()> {
        batch.push_row(|batch, _| {
            let mut line = Line::new(self.rules, batch, inserts);
            if let Some(key_type) = self.key_type {
                line.add_parsed(key_type, text);
                if (self.is_strict || inserts) && line.is_empty() {
                    return Err(parse::unreadable(key_type, text));
                }
                if !inserts && self.may_spell_digits(text) {
                    line.add_hex_twice(text);
                }
            }
            line.read(text, if inserts { self.inserted } else { self.probed })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{KeyHash, TextRule};
    use alloc::vec::Vec;

    const LINES: &str = "alice| Bob |42|-7.0| 007|18446744073709551615|18446744073709551616|3000000000|\
        0.1|1e3|-inf| NaN|+Infinity|.5|1.2.3|beef|0xBEEF|12345678e9|1234|10.0.0.1|192.168.0.1|::1|[fe80::1]|\
        abcd::1|2024-01-02|2024-01-02 03:04|123e4567-e89b-12d3-a456-426614174000|true||\
        {123e4567-e89b-12d3-a456-426614174000}|5baa61e4c9b93f3f0682250b6cf8331b7ee68fd8";

    fn sorted(batch: &KeyBatch) -> Vec<u64> {
        let mut hashes = bytemuck::cast_slice::<KeyHash, u64>(batch.hashes()).to_vec();
        hashes.sort_unstable();
        hashes
    }

    #[test]
    fn every_shortcut_gives_the_rows_of_the_plain_way() {
        let types = || KeyType::ALL.into_iter().filter(|it| it.check_built_in().is_ok()).map(Some);
        let kinds =
            [Kinds::NONE, Kinds::UNKNOWN, Kinds::INTEGER, Kinds::TEXT | Kinds::INTEGER, ORDINARY];
        let long = "ab".repeat(100);
        for (key_type, held) in types().chain([None]).flat_map(|it| kinds.map(|held| (it, held))) {
            for (asked, inserts) in types().chain([None]).flat_map(|it| [(it, false), (it, true)]) {
                let text_rule = TextRule { ignore_case: inserts, trim: false };
                let rules = KeyRules { key_type, held, text_rule, ..KeyRules::default() };
                let Ok(reader) = rules.lines(asked) else { continue };
                let (mut all, mut good) = (KeyBatch::default(), Vec::new());
                for line in LINES.split('|').chain([&*long]).map(str::as_bytes).cycle().take(150) {
                    let is_read = reader.push_every_reading(&mut all, line, inserts).is_ok();
                    good.extend(is_read.then_some(line));
                    assert_eq!(
                        reader.extend(&mut KeyBatch::default(), &[line], inserts).is_ok(),
                        is_read
                    );
                }
                let mut quick = KeyBatch::default();
                reader.extend(&mut quick, &good, inserts).unwrap();
                assert_eq!((quick.len(), sorted(&quick)), (all.len(), sorted(&all)), "{reader:?}");
                assert!(!inserts || quick.kinds() == all.kinds(), "{reader:?}");
            }
        }
    }
}
