//! The values that options take.

use bloomline::{KeyType, Layout};
use clap::ValueEnum;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use std::time::Duration;

pub const LAYOUTS: [Layout; 3] = [Layout::Blocked, Layout::Compact, Layout::Classic];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// What Guava's BloomFilter.writeTo writes
    Guava,
    /// What Spark's df.stat.bloomFilter makes
    Spark,
    /// A Parquet split-block filter, with its header
    Parquet,
    /// The payload of Bitcoin's filterload message
    Bip37,
}

#[derive(Clone, Copy)]
pub enum Encoding {
    /// Whatever the file holds, unchecked.
    Bytes,
    Named(&'static encoding_rs::Encoding),
}

pub fn encoding(name: &str) -> Result<Encoding, &'static str> {
    if name == "bytes" {
        return Ok(Encoding::Bytes);
    }
    let encoding = encoding_rs::Encoding::for_label_no_replacement(name.as_bytes());
    encoding.map(Encoding::Named).ok_or(
        "an encoding has its web name, such as windows-1252, latin1, shift_jis or utf-16le, or is \
         bytes",
    )
}

pub fn key_count(text: &str) -> Result<usize, String> {
    const FORMS: &str = "a number of keys is written as 5000, 1,000,000, 500M, 2B or 1e9";
    let text = without_separators(text).ok_or(FORMS)?;
    // To the parser of sizes, B is a byte.
    let text = match text.strip_suffix(['b', 'B']) {
        Some(size) if size.ends_with(char::is_alphabetic) => {
            return Err(format!("{FORMS}; for a size in bytes, give --max-bytes"));
        }
        Some(billions) => format!("{billions}G"),
        None => text,
    };
    let count = parse_size::parse_size(text).or(Err(FORMS))?;
    count.try_into().map_err(|_| "that is more keys than this machine can count".into())
}

pub fn window(text: &str) -> Result<usize, String> {
    Some(key_count(text)?).filter(|&keys| keys > 0).ok_or("a window has at least one key".into())
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.ok_or("a time is a number of seconds, such as 60 or 0.5")
}

pub fn byte_count(text: &str) -> Result<u64, &'static str> {
    let bytes = without_separators(text).and_then(|text| parse_size::parse_size(text).ok());
    bytes.ok_or("a size is written as 4096, 1,000,000, 500MB or 2GiB")
}

/// `None` unless commas part thousands: `1,5M` is one and a half million in much of the world.
fn without_separators(text: &str) -> Option<String> {
    let is_thousands = |group: &str| group.bytes().take_while(u8::is_ascii_digit).count() == 3;
    text.split(',').skip(1).all(is_thousands).then(|| text.replace(',', ""))
}

pub fn rate(text: &str) -> Result<f64, &'static str> {
    // Moving the exponent gives the nearest float, which dividing by 100 may not.
    match text.replace('%', "e-2").parse() {
        Ok(rate) if rate > 0.0 && rate < 1.0 => Ok(rate),
        _ => Err("a rate is above 0 and below 1, such as 0.001, 1e-6 or 1%"),
    }
}

pub fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"\\t" | b"tab" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] if !b"\r\n".contains(&byte) => Ok(byte),
        _ => Err("a delimiter is one ASCII character other than a line end, or \\t"),
    }
}

pub fn comment_marks(text: &str) -> Result<String, &'static str> {
    let is_valid = text.chars().all(|mark| mark.is_ascii_punctuation() && mark != '"');
    is_valid.then(|| text.into()).ok_or("a comment starts with ASCII punctuation, such as # or ;")
}

/// It may start with a dot, as in jq.
pub fn json_path(text: &str) -> Result<String, &'static str> {
    let path = text.strip_prefix('.').unwrap_or(text);
    let is_valid = !path.split('.').any(str::is_empty);
    is_valid.then(|| path.into()).ok_or("a path is names with dots between, such as query.name")
}

pub fn layout() -> impl TypedValueParser<Value = Layout> {
    PossibleValuesParser::new(["blocked", "compact", "classic"]).try_map(|name| {
        LAYOUTS.into_iter().find(|layout| layout.to_string() == name).ok_or("no such layout")
    })
}

pub fn key_type() -> impl TypedValueParser<Value = KeyType> {
    let types = [
        (KeyType::Text, "The bytes as they are"),
        (KeyType::Int32, "A 32-bit integer"),
        (KeyType::Int64, "A 64-bit integer, signed or not"),
        (KeyType::Hex, "The bytes that hex digits or a UUID spell"),
        (KeyType::Time, "An ISO 8601 date or instant"),
        (KeyType::Ip, "An IP address; to build and add, also a CIDR range"),
        (KeyType::Domain, "A domain name, or the names on a line of a hosts file"),
    ];
    let values = types.map(|(key_type, help)| PossibleValue::new(key_type.name()).help(help));
    PossibleValuesParser::new(values).try_map(|name| name.parse::<KeyType>())
}
