//! From the text of a key to the value that a filter hashes.

use crate::args::KeyInput;
use crate::report::quoted;
use anyhow::{Result, bail};
use bloomline::{BigDecimal, KeyHash, TextRule};
use bumpalo::Bump;
use clap::ValueEnum;
use std::fmt;

/// Longer text is never taken for a number, since converting it takes quadratic time.
const MAX_NUMBER_BYTES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum KeyType {
    /// The bytes as they are
    Text,
    /// A 32-bit integer
    Int32,
    /// A 64-bit integer, signed or not
    Int64,
    /// The bytes that hex digits or a UUID spell
    Hex,
}

impl KeyType {
    fn to_metadata(self) -> Vec<u8> {
        format!("type={self}").into_bytes()
    }

    /// `None` if the filter doesn't say.
    fn from_metadata(metadata: &[u8]) -> Option<Self> {
        Self::value_variants().iter().copied().find(|key_type| key_type.to_metadata() == metadata)
    }
}

impl fmt::Display for KeyType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().expect("no variant is skipped").get_name())
    }
}

/// One value for each row of a batch.
#[derive(Clone, Copy)]
pub enum Keys<'a> {
    Bytes(&'a [&'a [u8]]),
    Int32(&'a [i32]),
    Int64(&'a [i64]),
}

/// Evaluates `$body` with the slice of keys, whatever their type.
macro_rules! with_keys {
    ($keys:expr, |$values:ident| $body:expr) => {
        match $keys {
            $crate::keys::Keys::Bytes($values) => $body,
            $crate::keys::Keys::Int32($values) => $body,
            $crate::keys::Keys::Int64($values) => $body,
        }
    };
}

pub(crate) use with_keys;

/// How a filter's keys are read.
#[derive(Clone, Copy, PartialEq)]
pub struct Scheme {
    /// With `None`, a key is text, and also a number if it reads as one.
    pub key_type: Option<KeyType>,
    pub rule: TextRule,
}

/// The hashes of a batch.
#[derive(Default)]
pub struct Hashes {
    /// One for each row.
    pub rows: Vec<KeyHash>,
    /// Further readings of keys that have no type.
    pub numbers: Vec<KeyHash>,
    /// The row that each of `numbers` came from.
    pub number_rows: Vec<usize>,
}

impl Scheme {
    /// The scheme of a new filter.
    pub fn new(args: &KeyInput) -> Self {
        let key_type = Some(args.key_type.unwrap_or(KeyType::Text));
        Self { key_type, rule: asked_rule(args, key_type) }
    }

    pub fn stored(metadata: &[u8], rule: TextRule) -> Self {
        Self { key_type: KeyType::from_metadata(metadata), rule }
    }

    pub fn to_metadata(self) -> Vec<u8> {
        self.key_type.map(KeyType::to_metadata).unwrap_or_default()
    }

    /// Takes the type from the options if the filter has none, and refuses any that contradict it.
    pub fn with_options(self, args: &KeyInput) -> Result<Self> {
        if let (Some(stored), Some(asked)) = (self.key_type, args.key_type)
            && stored != asked
        {
            bail!("the filter holds {stored} keys, so --type {asked} would miss them");
        }
        let key_type = self.key_type.or(args.key_type);
        let asked = asked_rule(args, key_type);
        for (option, asked, stored) in [
            ("--ignore-case", asked.ignore_case, self.rule.ignore_case),
            ("--trim", asked.trim, self.rule.trim),
        ] {
            if asked && !stored {
                bail!("the filter was built without {option}: drop it, or rebuild with it");
            }
        }
        Ok(Self { key_type, ..self })
    }

    /// Says whether white space can be part of a key.
    pub fn keeps_white_space(self) -> bool {
        is_text(self.key_type) && !self.rule.trim
    }

    /// Overwrites `hashes`.
    pub fn hash(self, keys: Keys, hashes: &mut Hashes) {
        with_keys!(keys, |keys| {
            hashes.rows.resize(keys.len(), KeyHash::default());
            KeyHash::of_batch(keys, self.rule, &mut hashes.rows);
        });
        hashes.numbers.clear();
        hashes.number_rows.clear();
        if let (None, Keys::Bytes(keys)) = (self.key_type, keys) {
            for (row, key) in keys.iter().enumerate() {
                push_number_hashes(key.trim_ascii(), &mut hashes.numbers);
                hashes.number_rows.resize(hashes.numbers.len(), row);
            }
        }
    }
}

fn is_text(key_type: Option<KeyType>) -> bool {
    matches!(key_type, None | Some(KeyType::Text))
}

/// Parsing a number or hex already ignores case and white space. A rule would alter decoded bytes.
fn asked_rule(args: &KeyInput, key_type: Option<KeyType>) -> TextRule {
    let text = is_text(key_type);
    TextRule { ignore_case: text && args.ignore_case, trim: text && args.trim }
}

#[inline]
pub fn parse_int32(text: &[u8]) -> Result<i32, String> {
    parse_integer(text)
        .ok_or_else(|| unreadable(text, "an int32: a whole number from -2^31 to 2^31 - 1"))
}

/// An unsigned value keeps its bits, as it does in the library and in Parquet.
#[inline]
pub fn parse_int64(text: &[u8]) -> Result<i64, String> {
    parse_integer(text)
        .or_else(|| parse_integer(text).map(u64::cast_signed))
        .ok_or_else(|| unreadable(text, "an int64: a whole number from -2^63 to 2^64 - 1"))
}

/// It may end in `.0` or `.00`, as pandas and spreadsheets write it. `1.000` could be a thousand.
#[inline]
fn parse_integer<T: atoi_simd::Parse>(text: &[u8]) -> Option<T> {
    let text = match text.trim_ascii() {
        text @ [b'+', b'0'..=b'9', ..] => &text[1..],
        text => text,
    };
    let (value, len) = atoi_simd::parse_prefix::<T, true, false>(text).ok()?;
    match &text[len..] {
        b"" | b".0" | b".00" => Some(value),
        _ => None,
    }
}

#[inline]
pub fn parse_hex<'a>(text: &[u8], arena: &'a Bump) -> Result<&'a [u8], String> {
    let mut digits = text.trim_ascii();
    if digits.len() == 36 && [8, 13, 18, 23].iter().all(|&at| digits[at] == b'-') {
        let groups = [0..8, 9..13, 14..18, 19..23, 24..36];
        digits = arena.alloc_slice_copy(&groups.map(|group| &digits[group]).concat());
    }
    let prefix = if digits.starts_with(b"0x") { 2 } else { 0 };
    let bytes = arena.alloc_slice_fill_copy((digits.len() - prefix) / 2, 0);
    match const_hex::decode_to_slice(digits, bytes) {
        Ok(()) => Ok(bytes),
        Err(_) => Err(unreadable(text, "hex: pairs of digits from 0 to f")),
    }
}

#[cold]
fn unreadable(text: &[u8], expected: &str) -> String {
    format!("{} is not {expected}", quoted(text))
}

/// Pushes the hash of each number that the text may stand for: 0.1 is a decimal or a float.
fn push_number_hashes(text: &[u8], hashes: &mut Vec<KeyHash>) {
    if let Ok(integer) = atoi_simd::parse::<i128, true, true>(text) {
        return hashes.push(KeyHash::of(&integer));
    }
    let may_be_float = text.len() <= "-infinity".len()
        || text.len() <= MAX_NUMBER_BYTES
            && text
                .iter()
                .all(|byte| matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'.' | b'e' | b'E'));
    let Some(Ok(text)) = may_be_float.then(|| str::from_utf8(text)) else { return };
    let Ok(float) = text.parse::<f64>() else { return };
    let decimal = decimal_hash(text);
    hashes.extend(decimal);
    if decimal.is_none_or(|decimal| float.is_finite() && decimal != KeyHash::of(&float)) {
        hashes.push(KeyHash::of(&float));
    }
}

/// The exact value of text that parses as a float. `None` for an infinity or NaN.
fn decimal_hash(text: &str) -> Option<KeyHash> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let unsigned = mantissa.trim_start_matches(['+', '-']);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let mut magnitude = vec![0u8; unsigned.len() / 2 + 1];
    for digit in whole.chars().chain(fraction.chars()) {
        let mut carry = digit.to_digit(10)?;
        for byte in &mut magnitude {
            carry += u32::from(*byte) * 10;
            (*byte, carry) = (carry as u8, carry >> 8);
        }
    }
    let scale = fraction.len() as i64 - i64::from(exponent.parse::<i32>().ok()?);
    Some(KeyHash::of(&BigDecimal::new(text.starts_with('-'), &magnitude, scale)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_parse_as_the_standard_library_parses_them() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..20_000 {
            let sign = ["", "-", "+"][random.usize(..3)];
            let (magnitude, width) = (random.u64(..) >> random.u32(..64), random.usize(..40));
            let text = format!("{sign}{magnitude:0width$}");
            assert_eq!(parse_int32(text.as_bytes()).ok(), text.parse().ok(), "{text}");
            let expected = text.parse().ok().or(text.parse().ok().map(u64::cast_signed));
            assert_eq!(parse_int64(text.as_bytes()).ok(), expected, "{text}");
        }
    }
}
