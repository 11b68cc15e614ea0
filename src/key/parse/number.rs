//! Numbers of any form, for filters that hold them with no declared type.

use super::integer::integer;
use crate::key::hash::KeyHash;
use crate::key::types::BigDecimal;
use alloc::vec;

/// Longer text is never taken for a number, since converting it takes quadratic time.
pub(crate) const MAX_NUMBER_BYTES: usize = 1024;

/// Text that reads as a number.
pub(crate) struct Number<'a> {
    text: &'a [u8],
    /// The hash of its exact value. An infinity or NaN has none.
    pub exact: Option<KeyHash>,
    pub is_integer: bool,
}

impl<'a> Number<'a> {
    /// `false` only if the text is no number, judged by its start.
    #[inline(always)]
    pub fn may_be(text: &[u8]) -> bool {
        // A number has at most one point, and no letter but its exponent's.
        const ODDNESS: [u8; 256] = {
            let (mut table, mut byte) = ([2; 256], 0);
            while byte < 128u8 {
                table[byte as usize] = match byte {
                    b'0'..=b'9' | b'+' | b'-' | b'e' | b'E' | b' ' | b'\t'..=b'\r' => 0,
                    b'.' => 1,
                    _ => 2,
                };
                byte += 1;
            }
            table
        };
        let oddness =
            |bytes: &[u8]| bytes.iter().map(|&byte| ODDNESS[usize::from(byte)]).sum::<u8>();
        let is_plain =
            text.first_chunk::<8>().map_or_else(|| oddness(text), |start| oddness(start)) < 2;
        let ([b'+' | b'-', word @ ..] | word) = text.trim_ascii();
        is_plain
            || ["inf", "nan", "infinity"].iter().any(|it| word.eq_ignore_ascii_case(it.as_bytes()))
    }

    #[inline]
    pub fn read(text: &'a [u8]) -> Option<Self> {
        let text = text.trim_ascii();
        if let Some(integer) = integer::<i128>(text) {
            return Some(Self { text, exact: Some(KeyHash::of(&integer)), is_integer: true });
        }
        let is_numeric = |byte: &u8| matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'.' | b'e' | b'E');
        let may_be_float = text.len() <= "-infinity".len()
            || text.len() <= MAX_NUMBER_BYTES && text.iter().all(is_numeric);
        let decimal = may_be_float.then(|| str::from_utf8(text).ok())??;
        decimal.parse::<f64>().ok()?;
        Some(Self { text, exact: decimal_hash(decimal), is_integer: false })
    }

    /// The nearest float. A number past the largest is not infinity.
    pub fn float<F: core::str::FromStr + Into<f64> + Copy>(&self) -> Option<F> {
        let float: F = str::from_utf8(self.text).ok()?.parse().ok()?;
        (self.exact.is_none() || float.into().is_finite()).then_some(float)
    }
}

/// The exact value of text that parses as a float.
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
