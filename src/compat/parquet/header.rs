//! `BloomFilterHeader`, in Thrift's compact protocol.

use crate::compat::format::{Unreadable, take};
use alloc::{format, vec, vec::Vec};

type Result<T> = core::result::Result<T, Unreadable>;

const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
const I32: u8 = 5;
const I64: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
const LIST: u8 = 9;
const SET: u8 = 10;
const MAP: u8 = 11;
const STRUCT: u8 = 12;
const UUID: u8 = 13;

const STOP: u8 = 0;
/// The high half of a field's first byte is how far its number is past the last field's.
const NEXT_FIELD: u8 = 0x10;
const MAX_DEPTH: u32 = 32;

/// Fields 2 to 4. Each is a union in which only member 1, an empty struct, is defined.
const UNIONS: [&str; 3] = ["algorithm", "hash", "compression"];

pub(super) fn write(num_bytes: u64) -> Vec<u8> {
    let (mut header, mut zigzag) = (vec![NEXT_FIELD | I32], 2 * num_bytes);
    while zigzag >= 0x80 {
        header.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    header.push(zigzag as u8);
    header.extend([NEXT_FIELD | STRUCT, NEXT_FIELD | STRUCT, STOP, STOP].repeat(UNIONS.len()));
    header.push(STOP);
    header
}

/// Takes a header off the front of `input`, and returns its `numBytes`.
pub(super) fn read(input: &mut &[u8]) -> Result<u64> {
    let (mut num_bytes, mut known) = (None, [false; UNIONS.len()]);
    for_each_field(input, |input, number, kind| {
        match (number, kind) {
            (1, I32) => num_bytes = Some(signed(input)?),
            (2..=4, STRUCT) => {
                let union = number as usize - 2;
                known[union] = has_first_member(input, UNIONS[union])?;
            }
            _ => skip_field(input, kind, 0)?,
        }
        Ok(())
    })?;
    let lacks = |field| Unreadable::Invalid(format!("its header lacks the {field}"));
    let num_bytes = num_bytes.ok_or_else(|| lacks("size"))?;
    if let Some(union) = known.iter().position(|known| !known) {
        return Err(lacks(UNIONS[union]));
    }
    num_bytes.try_into().map_err(|_| Unreadable::Invalid(format!("the size is {num_bytes} bytes")))
}

fn has_first_member(input: &mut &[u8], union: &str) -> Result<bool> {
    let mut found = false;
    for_each_field(input, |input, number, kind| {
        if (number, kind) != (1, STRUCT) {
            let reason = format!("its {union} is number {number}, and only number 1 is known");
            return Err(Unreadable::Invalid(reason));
        }
        found = true;
        skip_field(input, kind, 0)
    })?;
    Ok(found)
}

/// Reads a struct. `each` gets a field's number and kind, and takes its value off the input.
fn for_each_field(
    input: &mut &[u8],
    mut each: impl FnMut(&mut &[u8], i16, u8) -> Result<()>,
) -> Result<()> {
    let mut number = 0i16;
    loop {
        let [first] = take(input)?;
        number = match first {
            STOP => return Ok(()),
            1..NEXT_FIELD => signed(input)? as i16,
            _ => number.wrapping_add((first >> 4).into()),
        };
        each(input, number, first & 15)?;
    }
}

fn unsigned(input: &mut &[u8]) -> Result<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let [byte] = take(input)?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(value);
        }
    }
    Err(Unreadable::Invalid("its header has a number of over 64 bits".into()))
}

fn signed(input: &mut &[u8]) -> Result<i64> {
    unsigned(input).map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
}

/// A boolean field's value is its kind.
fn skip_field(input: &mut &[u8], kind: u8, depth: u32) -> Result<()> {
    if kind == TRUE || kind == FALSE { Ok(()) } else { skip_value(input, kind, depth) }
}

/// Takes at least one byte, so a false count ends with the input.
fn skip_value(input: &mut &[u8], kind: u8, depth: u32) -> Result<()> {
    if depth == MAX_DEPTH {
        return Err(Unreadable::Invalid(format!("its header nests over {MAX_DEPTH} deep")));
    }
    let skip_items = |input: &mut &[u8], count: u64, kinds: &[u8]| {
        let mut kinds = (0..count).flat_map(|_| kinds);
        kinds.try_for_each(|&kind| skip_value(input, kind, depth + 1))
    };
    match kind {
        TRUE | FALSE | BYTE => take::<1>(input).map(drop),
        I16 | I32 | I64 => unsigned(input).map(drop),
        DOUBLE => take::<8>(input).map(drop),
        UUID => take::<16>(input).map(drop),
        BINARY => (0..unsigned(input)?).try_for_each(|_| take::<1>(input).map(drop)),
        LIST | SET => {
            let [first] = take(input)?;
            let count = if first >> 4 == 15 { unsigned(input)? } else { (first >> 4).into() };
            skip_items(input, count, &[first & 15])
        }
        MAP => match unsigned(input)? {
            0 => Ok(()),
            count => {
                let [kinds] = take(input)?;
                skip_items(input, count, &[kinds >> 4, kinds & 15])
            }
        },
        STRUCT => for_each_field(input, |input, _, kind| skip_field(input, kind, depth + 1)),
        _ => Err(Unreadable::Invalid(format!("its header has the unknown Thrift type {kind}"))),
    }
}
