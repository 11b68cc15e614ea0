//! Arguments of the form `name=value` and `name=value,value`.

use std::str::FromStr;

/// The values given for `name`, or else those in `default`.
pub fn list<T: FromStr>(name: &str, default: &str) -> Vec<T> {
    let given = std::env::args()
        .filter_map(|argument| Some(argument.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
        .next_back();
    let parse = |value: &str| value.parse().unwrap_or_else(|_| panic!("bad {name}={value}"));
    given.as_deref().unwrap_or(default).split_terminator(',').map(parse).collect()
}

pub fn one<T: FromStr>(name: &str, default: &str) -> T {
    list(name, default).pop().unwrap_or_else(|| panic!("{name}= needs a value"))
}

/// A number of bytes, which may end in `K`, `M` or `G`.
#[derive(Clone, Copy)]
pub struct Size(pub u64);

impl FromStr for Size {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let units = [('K', 10), ('M', 20), ('G', 30)].into_iter();
        let mut scaled = units.filter_map(|(unit, shift)| Some((text.strip_suffix(unit)?, shift)));
        let (digits, shift) = scaled.next().unwrap_or((text, 0));
        Ok(Self(digits.parse::<u64>()? << shift))
    }
}
