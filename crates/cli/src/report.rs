//! Words and figures for people.

use indicatif::HumanCount;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

/// grep's status for an error. 0 and 1 are answers.
pub const TROUBLE: u8 = 2;

/// Writes to standard error. Unlike `eprintln!`, it survives a closed pipe.
pub fn note(message: impl Display) {
    _ = writeln!(io::stderr(), "bloomline: {message}");
}

/// A note of success, which scripts are spared.
pub fn note_on_terminal(message: impl Display) {
    if io::stderr().is_terminal() {
        note(message);
    }
}

/// The start of a value from the input, safe to print.
pub fn quoted(bytes: &[u8]) -> String {
    const SHOWN: usize = 64;
    let more = if bytes.len() > SHOWN { "..." } else { "" };
    format!("{:?}{more}", String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN)]))
}

/// Such as "1 row" or "2,000 rows".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// A rate to three significant digits, in a form that `--rate` takes.
pub fn rate(rate: f64) -> String {
    let rounded: f64 = format!("{rate:.2e}").parse().unwrap_or(rate);
    if rounded > 0.0 && rounded < 1e-4 { format!("{rounded:e}") } else { rounded.to_string() }
}
