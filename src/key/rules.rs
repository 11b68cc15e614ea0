//! How a filter reads keys. Every interface asks here, and none has rules of its own.

use super::hash::Key;
use super::key_type::KeyType;
use super::kinds::Kinds;
use super::reading::{Conversion, Quirks, Reading};
use super::text_rule::TextRule;
use crate::error::{Error, Result, check_same};
use alloc::format;

/// The two versions of the format hash nested tuples apart, and UUIDs and addresses under a text
/// rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum HashVersion {
    First,
    #[default]
    Second,
    /// Keys go in as in the first, and a probe tries both.
    Either,
}

impl HashVersion {
    pub const ALL: [Self; 3] = [Self::First, Self::Second, Self::Either];
}

/// How a filter reads keys: its text rule, its declared type, and the kinds that it holds.
///
/// A filter's own calls apply these rules. Code that hashes keys itself, and passes them to
/// [`Probe`](crate::Probe) or [`Insert`](crate::Insert), takes its [`Reading`]s from here.
///
/// ```
/// use bloomline::{BloomFilter, Kinds};
///
/// let mut filter = BloomFilter::new(100, 0.01)?;
/// filter.insert("42");
/// assert!(filter.key_rules().check_comparable(Kinds::BYTES).is_ok());
/// assert!(filter.key_rules().check_comparable(Kinds::INTEGER).is_err());
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KeyRules {
    pub(crate) text_rule: TextRule,
    pub(crate) key_type: Option<KeyType>,
    pub(crate) version: HashVersion,
    pub(crate) held: Kinds,
}

/// Kinds that no declared type refuses.
const NEUTRAL: Kinds = Kinds::MISSING.or(Kinds::UNKNOWN).or(Kinds::HAND_WRITTEN);
/// Kinds that have one obvious text.
const SPELLED: Kinds = Kinds::NUMBERS.or(Kinds::IDS);
const WITH_IDS: Kinds = Kinds::IDS.or(Kinds::ID_PART);
const WITH_BYTES: Kinds = Kinds::BYTES.or(Kinds::BYTES_PART);

impl KeyRules {
    /// What the filter does to text before hashing.
    pub fn text_rule(self) -> TextRule {
        self.text_rule
    }

    /// The filter's declared type.
    pub fn key_type(self) -> Option<KeyType> {
        self.key_type
    }

    /// The kinds of key that the filter has been given.
    pub fn kinds(self) -> Kinds {
        self.held.without(Kinds::HAND_WRITTEN)
    }

    /// Says whether keys of these kinds are accepted, with [`KeyHash::of`](crate::KeyHash::of) as
    /// their one hash.
    #[inline]
    pub fn is_plain(self, kinds: Kinds) -> bool {
        self.plain().contains(kinds)
    }

    /// How to hash keys of these kinds for an insert.
    ///
    /// # Errors
    /// If the declared type does not take them.
    #[inline]
    pub fn reading(self, kinds: Kinds) -> Result<Reading> {
        self.check(kinds).map(|()| self.main_reading(kinds))
    }

    /// How to hash keys of these kinds for a probe. There is usually one way. Where there are more,
    /// a key may be present if it is found under any.
    ///
    /// # Errors
    /// If the declared type does not take them.
    #[inline]
    pub fn readings(self, kinds: Kinds) -> Result<impl Iterator<Item = Reading> + Clone> {
        self.check(kinds).map(|()| self.all_readings(kinds))
    }

    /// How to hash keys of these kinds for a removal: as an insert does, and in no other way, since a
    /// hit under another reading may be a false positive.
    ///
    /// # Errors
    /// If the declared type does not take them, or the filter can hold them only in another form.
    #[inline]
    pub fn removal_reading(self, kinds: Kinds) -> Result<Reading> {
        let reading = self.reading(kinds)?;
        let is_parsed = reading.conversion != Conversion::None && !self.are_digests(kinds);
        let has_one = || self.refusing_digits(kinds).all_readings(kinds).nth(1).is_none();
        if self.held.contains(kinds) || is_parsed || has_one() {
            return Ok(reading);
        }
        Err(Error::key_type(format_args!(
            "the filter has held no {kinds} keys, but may hold equal keys of another kind under \
             other hashes: remove a key in the form that it was inserted in"
        )))
    }

    /// The one way to hash keys of these kinds, for hashes that are kept apart from their keys.
    ///
    /// # Errors
    /// If the declared type does not take them, or a probe would try more than one.
    #[inline]
    pub fn only_reading(self, kinds: Kinds) -> Result<Reading> {
        let rules = self.refusing_digits(kinds);
        match rules.readings(kinds)?.nth(1) {
            None => Ok(rules.main_reading(kinds)),
            Some(_) => Err(Error::key_type(
                "the filter may hold such a key under more than one hash: pass the key itself",
            )),
        }
    }

    #[inline]
    fn are_digests(self, kinds: Kinds) -> bool {
        self.key_type == Some(KeyType::Hex)
            && (KeyType::Hex.values() | Kinds::MISSING).contains(kinds)
    }

    /// The rules under which digests have one hash, since those that are hex digits are refused.
    #[inline]
    fn refusing_digits(self, kinds: Kinds) -> Self {
        let unknown = if self.are_digests(kinds) { Kinds::UNKNOWN } else { Kinds::NONE };
        Self { held: self.held.without(unknown), ..self }
    }

    /// For joins: also refuses keys of a family that the filter has never held, unless it is empty.
    /// An engine would cast them to compare them, so a probe would drop rows that match.
    ///
    /// # Errors
    /// The message names both kinds.
    pub fn check_comparable(self, kinds: Kinds) -> Result<()> {
        self.check(kinds)?;
        let (held, kinds) = (self.held.without(Kinds::MISSING), kinds.without(Kinds::MISSING));
        if self.key_type.is_some() || held.is_empty() || (held | kinds).intersects(Kinds::UNKNOWN) {
            return Ok(());
        }
        // Each kind, and those that can equal it.
        let matches = [
            (Kinds::TEXT, Kinds::TEXT | Kinds::BYTES),
            (Kinds::BYTES, Kinds::STRINGS),
            (Kinds::IDS, Kinds::IDS | Kinds::BYTES),
            (Kinds::NUMBERS, Kinds::NUMBERS),
            (Kinds::INSTANT, Kinds::INSTANT),
            (Kinds::SPAN, Kinds::SPAN),
            (Kinds::TUPLE, Kinds::TUPLE),
        ];
        if matches.iter().any(|&(kind, equals)| kinds.intersects(kind) && !held.intersects(equals))
        {
            return Err(Error::key_type(format_args!(
                "the filter holds {held} keys, so it would miss {kinds} keys: cast them to what it \
                 holds, or build it from keys that are cast to theirs"
            )));
        }
        kinds.unlike_part(held).map_or(Ok(()), |(part, ours, theirs)| {
            Err(Error::key_type(format_args!(
                "part {} of the filter's keys{} is {theirs}, so it would miss keys where that part is \
                 {ours}: cast one to the other",
                part + 1,
 if part == 2 { ", or a later one," } else { "" }
            )))
        })
    }

    /// The declared type, unless the filter may hold anything all the same.
    #[inline]
    pub(crate) fn strict_type(self) -> Option<KeyType> {
        self.key_type.filter(|_| !self.held.intersects(Kinds::UNKNOWN))
    }

    #[inline]
    pub(crate) fn accepts(self, kinds: Kinds) -> bool {
        self.strict_type().is_none_or(|to| (to.values() | to.spellings() | NEUTRAL).contains(kinds))
    }

    #[inline]
    pub(crate) fn check(self, kinds: Kinds) -> Result<()> {
        if self.accepts(kinds) { Ok(()) } else { Err(self.refusal(kinds)) }
    }

    #[cold]
    fn refusal(self, kinds: Kinds) -> Error {
        let declared = self.key_type.unwrap_or(KeyType::Text);
        let kinds = kinds.without(declared.values() | declared.spellings() | NEUTRAL);
        let rebuilt = match KeyType::suiting(kinds) {
            Some(other) => format!("with the key type {other} (--type {other} in the command)"),
            None => "in Rust or Python, with no key type".into(),
        };
        let forms = match declared {
            KeyType::Text | KeyType::Domain => "text",
            KeyType::Int32 | KeyType::Int64 => "text or as numbers",
            KeyType::Hex => "text or as bytes",
            KeyType::Time => "text or as dates or instants",
            KeyType::Ip => "text or as addresses (IpAddr, ipaddress.ip_address)",
        };
        Error::key_type(format_args!(
            "the filter's key type is {declared}, so it would miss {kinds} keys: give them as \
             {forms}, or build the filter {rebuilt}"
        ))
    }

    /// The kinds for which [`is_plain`](Self::is_plain) holds.
    #[inline]
    pub(crate) fn plain(self) -> Kinds {
        let mut plain = match (self.key_type, self.strict_type()) {
            (None, _) => Kinds::ALL,
            (_, Some(key_type)) => key_type.values() | NEUTRAL,
            (Some(KeyType::Text), None) => Kinds::ALL.without(SPELLED),
            (Some(key_type), None) => Kinds::ALL.without(key_type.spellings()),
        };
        if self.key_type == Some(KeyType::Hex) {
            let is_strict = self.strict_type().is_some();
            plain = plain.without(if is_strict { Kinds::BYTES } else { KeyType::Hex.values() });
        }
        if self.text_rule != TextRule::NONE {
            let with_text = Kinds::STRINGS | Kinds::TUPLE | Kinds::SEQUENCE | Kinds::HAND_WRITTEN;
            plain = plain.without(with_text);
        }
        if self.key_type.is_some_and(|key_type| key_type != KeyType::Text) {
            plain = plain.without(Kinds::HAND_WRITTEN);
        }
        if self.version != HashVersion::Second {
            plain = plain.without(Kinds::NESTED | Kinds::HAND_WRITTEN);
        }
        plain
    }

    /// The reading under which keys go in.
    #[inline]
    pub(crate) fn main_reading(self, kinds: Kinds) -> Reading {
        let conversion = match self.key_type {
            None | Some(KeyType::Text) => Conversion::None,
            Some(key_type) if kinds.intersects(key_type.inspected() | Kinds::HAND_WRITTEN) => {
                Conversion::Parse { key_type, is_strict: self.strict_type().is_some() }
            }
            Some(_) => Conversion::None,
        };
        let is_old = self.version != HashVersion::Second && kinds.intersects(self.hashed_apart());
        let quirks = if is_old { Quirks::VERSION_1 } else { Quirks::NONE };
        Reading { text_rule: self.text_rule, quirks, conversion }
    }

    /// The kinds whose hashes may depend on the version.
    #[inline]
    fn hashed_apart(self) -> Kinds {
        let ruled = if self.text_rule == TextRule::NONE { Kinds::NONE } else { WITH_IDS };
        Kinds::NESTED | Kinds::HAND_WRITTEN | ruled
    }

    #[inline]
    pub(crate) fn all_readings(self, kinds: Kinds) -> impl Iterator<Item = Reading> + Clone {
        let main = self.main_reading(kinds);
        let converted = |conversion| Reading { conversion, ..main };
        let with = |quirks| Reading { quirks, ..main };
        let is_unknown = self.held.intersects(Kinds::UNKNOWN);
        let is_spelled = is_unknown && self.key_type == Some(KeyType::Text);
        // A UUID equals its bytes, though a text rule changes only the bytes.
        let is_ruled = self.text_rule != TextRule::NONE && self.version != HashVersion::First;
        let meets =
            |ours, theirs| is_ruled && kinds.intersects(ours) && self.held.intersects(theirs);
        let is_hex = self.key_type == Some(KeyType::Hex);
        let others = [
            (is_unknown && main.conversion != Conversion::None, main.of_parts()),
            (
                is_unknown && is_hex && kinds.intersects(Kinds::TEXT | Kinds::UUID),
                converted(Conversion::HexTwice),
            ),
            (
                is_spelled && kinds.intersects(SPELLED),
                converted(Conversion::Spell { is_signed: true }),
            ),
            (
                is_spelled && kinds.intersects(Kinds::NUMBERS),
                converted(Conversion::Spell { is_signed: false }),
            ),
            (
                self.version == HashVersion::Either && main.quirks != Quirks::NONE,
                with(Quirks::NONE),
            ),
            (meets(WITH_IDS, WITH_BYTES), with(Quirks { rules_ids: true, ..main.quirks })),
            (meets(WITH_BYTES, WITH_IDS), with(Quirks { spares_ids: true, ..main.quirks })),
        ];
        let others = others.into_iter().filter_map(|(applies, reading)| applies.then_some(reading));
        core::iter::once(main).chain(others)
    }

    /// The hash of text that is not parsed. Whatever else the rules say, it has no other.
    #[inline(always)]
    pub(crate) fn text_hash<K: Key + ?Sized>(self, key: &K) -> Option<u64> {
        let is_text = key.key_kinds() == Kinds::TEXT;
        (is_text && matches!(self.key_type, None | Some(KeyType::Text)))
            .then(|| key.key_hash_with(Reading { text_rule: self.text_rule, ..Reading::PLAIN }).0)
    }

    /// A key's hash, where it is quick to see that the key has one, and no other.
    #[inline(always)]
    pub(crate) fn only_hash<K: Key + ?Sized>(self, key: &K) -> Option<u64> {
        if let Some(hash) = self.text_hash(key) {
            return Some(hash);
        }
        let kinds = key.key_kinds();
        let is_simple = self.version != HashVersion::Either
            && self.key_type == self.strict_type()
            && (self.text_rule == TextRule::NONE || !(kinds | self.held).intersects(WITH_IDS));
        (is_simple && self.accepts(kinds)).then(|| self.main_reading(kinds).read(key).ok())?
    }

    /// The hash that an insert would have given the key.
    #[inline(always)]
    pub(crate) fn removal_hash<K: Key + ?Sized>(self, key: &K) -> Result<u64> {
        #[inline(never)]
        fn by_rules<K: Key + ?Sized>(rules: KeyRules, key: &K) -> Result<u64> {
            Ok(rules.removal_reading(key.key_kinds())?.hash(key)?.0)
        }
        if self.is_plain(key.key_kinds()) {
            return Ok(key.key_hash_with(Reading::PLAIN).0);
        }
        self.text_hash(key).map_or_else(|| by_rules(self, key), Ok)
    }

    /// The hash under which a key goes in, and the kinds to record. A key that the declared type
    /// does not take goes in as it is, and makes the kinds unknown.
    #[inline]
    pub(crate) fn admit<K: Key + ?Sized>(self, key: &K) -> (u64, Kinds) {
        let (kinds, reading) = (key.key_kinds(), self.main_reading(key.key_kinds()));
        match reading.read(key) {
            Ok(hash) if self.accepts(kinds) => (hash, reading.stored_kinds(kinds)),
            Ok(hash) | Err(hash) => (hash, kinds | Kinds::UNKNOWN),
        }
    }

    /// The rules of a filter that has the keys of both.
    pub(crate) fn merged(self, other: Self) -> Result<Self> {
        check_same("text rule", self.text_rule, other.text_rule)?;
        let mut held = self.held | other.held;
        for (ours, theirs) in [(self, other), (other, self)] {
            let Some(declared) = ours.key_type else { continue };
            let suits = (declared.values() | NEUTRAL).contains(theirs.held);
            match theirs.key_type {
                Some(theirs) if theirs == declared => {}
                Some(theirs) => {
                    return Err(Error::mismatch(format_args!(
                        "the filters differ in key type: {declared} and {theirs}. Build both with one type"
                    )));
                }
                None if suits || held.intersects(Kinds::UNKNOWN) => {}
                None if ours.held.is_empty() => held |= Kinds::UNKNOWN,
                None => {
                    return Err(Error::mismatch(format_args!(
                        "one filter's key type is {declared}, and the other holds {} keys with no \
                         key type, which would be missed: build both with one key type",
                        theirs.held
                    )));
                }
            }
        }
        let key_type = self.key_type.or(other.key_type);
        Ok(Self { key_type, held, version: self.merged_version(other)?, ..self })
    }

    fn merged_version(self, other: Self) -> Result<HashVersion> {
        let (new, old) = match (self.version, other.version) {
            (ours, theirs) if ours == theirs => return Ok(ours),
            (HashVersion::Either, _) | (_, HashVersion::Either) => return Ok(HashVersion::Either),
            (HashVersion::Second, _) => (self, other),
            _ => (other, self),
        };
        if new.kinds().intersects(new.hashed_apart()) {
            return Err(Error::mismatch(
                "one filter hashes as format version 1 did, and the other holds nested tuples, or \
                 UUIDs or addresses under a text rule, which now hash another way: put those keys \
                 in an empty filter like the old one",
            ));
        }
        // Keys that came as hashes may be of those kinds too.
        Ok(if new.held.intersects(Kinds::UNKNOWN) { HashVersion::Either } else { old.version })
    }
}
