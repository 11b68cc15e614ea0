//! From the texts of a batch to the keys that a filter takes.

use crate::args::KeyInput;
use crate::input::{Batch, Wanted};
use crate::ranges::Range;
use crate::report::quoted;
use anyhow::{Result, bail};
use bloomline::{AnyFilter, Insert, KeyBatch, KeyRules, KeyType, Kinds, LineReader, TextRule};

/// Texts that are hashed in one call, so that starting again after a bad one costs little.
const STEP: usize = 512;

/// How a filter's keys are read.
#[derive(Clone, Copy)]
pub struct Scheme {
    reader: LineReader,
    takes_ranges: bool,
    pub wanted: Wanted,
}

impl Scheme {
    /// Takes the type from the options if the filter has none, and refuses any that contradict it.
    pub fn new(rules: KeyRules, args: &KeyInput) -> Result<Self> {
        Self::of_type(rules, args, args.key_type)
    }

    /// [`new`](Self::new) that makes exactly one key of each text, for where their number matters.
    pub fn exact(rules: KeyRules, args: &KeyInput) -> Result<Self> {
        // This names any option that contradicts the filter.
        Self::new(rules, args)?;
        let key_type = rules.type_for_lines(args.key_type);
        if key_type.is_none()
            || rules.kinds().intersects(Kinds::UNKNOWN)
            || (rules.key_type(), key_type) == (None, Some(KeyType::Domain))
        {
            bail!(
                "the filter holds {} keys, so a line could stand for several, and here each must \
                 be one: use a filter that was made with a key type",
                rules.kinds()
            );
        }
        Ok(Self { takes_ranges: false, ..Self::of_type(rules, args, key_type)? })
    }

    /// For adding to `filter`. One that forgets counts every insert, in order.
    pub fn to_add(filter: &AnyFilter, args: &KeyInput) -> Result<Self> {
        let forgets = filter.is_window() || filter.is_counting();
        if forgets {
            Self::exact(filter.key_rules(), args)
        } else {
            Self::new(filter.key_rules(), args)
        }
    }

    fn of_type(rules: KeyRules, args: &KeyInput, key_type: Option<KeyType>) -> Result<Self> {
        let (reader, stored) = (rules.lines(key_type)?, rules.text_rule());
        let asked = text_rule(args, reader.key_type());
        for (option, asked, stored) in [
            ("--ignore-case", asked.ignore_case, stored.ignore_case),
            ("--trim", asked.trim, stored.trim),
        ] {
            if asked && !stored {
                bail!("the filter was built without {option}: drop it, or rebuild with it");
            }
        }
        let wanted = Wanted { key_type: reader.key_type(), trims: stored.trim, parents: false };
        Ok(Self { reader, takes_ranges: true, wanted })
    }

    /// Overwrites `keys` with a row for each text, up to the first fault that is not skipped.
    pub fn read_probes(self, batch: &mut Batch, keys: &mut KeyBatch) {
        let extend = |keys: &mut _, texts: &_| self.reader.extend_probe(keys, texts);
        let by_parents = |name: &[u8]| (self.wanted.parents && has_parent(name)).then_some(Ok(()));
        read(batch, keys, extend, by_parents);
    }

    /// As [`read_probes`](Self::read_probes), for an [`exact`](Self::exact) scheme's inserts.
    pub fn read_exact(self, batch: &mut Batch, keys: &mut KeyBatch) {
        let extend = |keys: &mut _, texts: &_| self.reader.extend_insert(keys, texts);
        read(batch, keys, extend, |text| self.range(text).map(|range| range.map(drop)));
    }

    /// `None` if the text is not written as a range of addresses.
    fn range(self, text: &[u8]) -> Option<Result<Range, String>> {
        let range = Range::parse(text).filter(|_| self.wanted.key_type == Some(KeyType::Ip))?;
        let refusal =
            || format!("{} is a range, and here each key must be one address", quoted(text));
        Some(if self.takes_ranges { range } else { Err(refusal()) })
    }

    /// Overwrites `inserts`.
    pub fn read_inserts(self, batch: &mut Batch, inserts: &mut Inserts) {
        let Inserts { keys, ranges, count } = inserts;
        ranges.clear();
        let extend = |keys: &mut _, texts: &_| self.reader.extend_insert(keys, texts);
        let as_range = |text: &[u8]| Some(self.range(text)?.map(|range| ranges.push(range)));
        *count = read(batch, keys, extend, as_range);
        *count += ranges.iter().map(|range| range.address_count()).sum::<usize>();
    }

    /// Overwrites only the count of `inserts`, where that is less work.
    pub fn count_inserts(self, batch: &mut Batch, inserts: &mut Inserts) {
        match self.wanted.key_type {
            Some(KeyType::Text) => inserts.count = batch.texts.len(),
            _ => self.read_inserts(batch, inserts),
        }
    }
}

/// The other types already ignore case and white space.
pub fn text_rule(args: &KeyInput, key_type: Option<KeyType>) -> TextRule {
    let is_text = matches!(key_type, None | Some(KeyType::Text));
    TextRule { ignore_case: is_text && args.ignore_case, trim: is_text && args.trim }
}

/// Says whether text that is no domain name, such as `*.ads.example`, is still a name under a
/// parent, and not a URL or a row of fields. The parent is a text of its own.
fn has_parent(name: &[u8]) -> bool {
    let name = name.trim_ascii();
    name.split_last().is_some_and(|(_, rest)| rest.contains(&b'.'))
        && !name.iter().any(|byte| b" \t,;:/|\"@".contains(byte))
}

/// Says how many texts were keys. One that is not may be taken, or refused, by `otherwise`.
fn read<'a>(
    batch: &mut Batch<'a>,
    keys: &mut KeyBatch,
    extend: impl Fn(&mut KeyBatch, &[&'a [u8]]) -> bloomline::Result<()>,
    mut otherwise: impl FnMut(&[u8]) -> Option<Result<(), String>>,
) -> usize {
    let (texts, mut absent) = (batch.texts, 0);
    keys.clear();
    while keys.len() < texts.len() {
        let step = &texts[keys.len()..texts.len().min(keys.len() + STEP)];
        let Err(error) = extend(keys, step) else { continue };
        let outcome = otherwise(texts[keys.len()]).unwrap_or_else(|| Err(error.to_string()));
        if outcome.is_err_and(|message| batch.reject(keys.len(), message).is_break()) {
            break;
        }
        keys.push_absent();
        absent += 1;
    }
    keys.len() - absent
}

/// The keys of a batch, on their way into a filter.
#[derive(Default)]
pub struct Inserts {
    keys: KeyBatch,
    ranges: Vec<Range>,
    /// With each address of a range.
    pub count: usize,
}

impl Inserts {
    pub fn insert_into(&self, filter: &mut impl Insert) -> bloomline::Result<()> {
        self.keys.insert_into(filter)?;
        self.ranges.iter().try_for_each(|range| range.insert_into(filter))
    }
}
