//! Noticing that a file needs options which were not given, where it would be read without an
//! error, and give keys that nobody will ask for.

use super::batch::Batch;
use super::comments::usual_mark;
use super::fields::words;
use super::names;
use anyhow::{Result, bail};
use bloomline::parse;

/// The keys that are looked at, from the start of each file.
const SAMPLE: usize = 1000;

/// A way in which lists are published.
struct Layout {
    is_like: fn(&[u8]) -> bool,
    advice: &'static str,
}

const LAYOUTS: [Layout; 7] = [
    Layout { is_like: is_hosts_entry, advice: "a hosts file: pass --type domain for its names" },
    Layout {
        is_like: is_range_or_remarked,
        advice: "a list of addresses with ranges or remarks: pass --type ip",
    },
    Layout {
        is_like: |key| key.starts_with(b"{\"") && key.trim_ascii_end().ends_with(b"}"),
        advice: "JSON Lines: name the key with --json-field",
    },
    Layout {
        is_like: is_digest_and_more,
        advice: "digests with more on each line: pass --type hex, and the --delimiter after them",
    },
    Layout {
        is_like: |key| key.starts_with(b"||") && key.contains(&b'^'),
        advice: "adblock rules: get the list as domain names or a hosts file, for --type domain",
    },
    Layout {
        is_like: |key| matches!(key.trim_ascii(), [b'"', .., b'"']),
        advice: "quoted CSV: name the key's --column, under a header row",
    },
    Layout {
        is_like: |key| words(key).nth(1) == Some(b"#"),
        advice: "keys with remarks: give their --type, or --delimiter ' ' for each first word",
    },
];

#[derive(Clone, Default)]
pub struct Survey {
    /// Keys are being added as text, only because no type was given.
    checks_layout: bool,
    /// The first field was asked for, and no delimiter given.
    checks_tabs: bool,
    keys: usize,
    /// These suit a list of ranges as well as a list of text.
    addresses: usize,
    like: [usize; LAYOUTS.len()],
}

impl Survey {
    pub fn new(checks_layout: bool, checks_tabs: bool) -> Self {
        Self { checks_layout, checks_tabs, ..Self::default() }
    }

    pub fn look(&mut self, batch: &Batch, is_last: bool) -> Result<()> {
        if self.checks_tabs {
            let has = |bytes: &[u8]| {
                let mut lines = batch.lines.iter().filter(|line| usual_mark(line).is_none());
                lines.any(|line| line.iter().any(|byte| bytes.contains(byte)))
            };
            self.checks_tabs = !has(b"\t");
            if self.checks_tabs && has(b" ,;|:") {
                bail!("fields are split at tabs, and these lines have none: give --delimiter");
            }
        }
        if !self.checks_layout {
            return Ok(());
        }
        let keys = batch.texts.iter().filter(|key| usual_mark(key.trim_ascii()).is_none());
        for key in keys.take(SAMPLE - self.keys) {
            self.keys += 1;
            self.addresses += usize::from(is_address(key));
            for (count, layout) in self.like.iter_mut().zip(&LAYOUTS) {
                *count += usize::from((layout.is_like)(key));
            }
        }
        if is_last || self.keys == SAMPLE {
            self.checks_layout = false;
            let is_most = |&count: &usize| 2 * count > self.keys - self.addresses;
            if let Some(index) = self.like.iter().position(is_most) {
                let advice = LAYOUTS[index].advice;
                bail!("this looks like {advice}. To take the text as it is, pass --type text");
            }
        }
        Ok(())
    }
}

fn is_address(text: &[u8]) -> bool {
    parse::ip(text).is_some()
}

fn is_hosts_entry(key: &[u8]) -> bool {
    let is_name = |word: &[u8]| {
        parse::domain(word, |_| ()).is_some() && word.iter().any(u8::is_ascii_alphabetic)
    };
    let first_name = names::after_address(key).and_then(|names| words(names).next());
    words(key).next().is_some_and(is_address) && first_name.is_some_and(is_name)
}

fn is_range_or_remarked(key: &[u8]) -> bool {
    let mut words = words(key);
    let mut parts = words.next().unwrap_or_default().splitn(2, |&byte| byte == b'/');
    let is_prefix = |bits: &[u8]| bits.iter().all(u8::is_ascii_digit);
    parts.next().is_some_and(is_address)
        && (parts.next().is_some_and(is_prefix) || words.next().and_then(usual_mark).is_some())
}

fn is_digest_and_more(key: &[u8]) -> bool {
    let digits = key.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
    [32, 40, 64, 128].contains(&digits)
        && matches!(key[digits..].trim_ascii_end(), [b' ' | b'\t' | b':', _, ..])
}
