//! Keys as text, and the exam that every filter with known bytes and answers takes.

use bloomline::compat::guava::Utf16;
use std::path::Path;

pub type Outcome = Result<(), Box<dyn std::error::Error>>;

/// An empty line is the empty key.
pub fn lines(path: impl AsRef<Path>) -> Vec<String> {
    std::fs::read_to_string(path).unwrap().split_terminator('\n').map(String::from).collect()
}

pub fn digits(answers: impl IntoIterator<Item = bool>) -> String {
    answers.into_iter().map(|answer| if answer { '1' } else { '0' }).collect()
}

pub trait FromLine: Sized {
    fn from_line(line: &str) -> Self;

    fn from_lines(lines: &[String]) -> Vec<Self> {
        lines.iter().map(|line| Self::from_line(line)).collect()
    }
}

macro_rules! from_line {
    ($($($type:ty),+ => |$line:ident| $key:expr;)+) => {$($(
        impl FromLine for $type {
            fn from_line($line: &str) -> Self {
                $key
            }
        }
    )+)+};
}
from_line! {
    // A decimal's digits are its unscaled value.
    bool, i8, i16, i32, i64, i128 => |line| line.replace('.', "").parse().unwrap();
    f32 => |line| f32::from_bits(u32::from_str_radix(line, 16).unwrap());
    f64 => |line| f64::from_bits(u64::from_str_radix(line, 16).unwrap());
    String => |line| line.into();
    Utf16 => |line| Utf16(line.into());
    Vec<u8> => |line| hex::decode(line).unwrap();
}

/// Runs `$body` with `$key` as the owned key, and `$key_type` as the filter's type, for a type's name.
macro_rules! with_key_type {
    ($name:expr, |$key:ident, $key_type:ident| $body:expr $(, $more:pat => $more_type:ty)*) => {
        with_key_type!(@match $name, $key, $key_type, $body,
            "int" => i32, i32; "long" => i64, i64; "string" => String, str; "bytes" => Vec<u8>, [u8]
            $(; $more => $more_type, $more_type)*)
    };
    (@match $name:expr, $key:ident, $key_type:ident, $body:expr, $($pattern:pat => $owned:ty, $type:ty);+) => {
        match $name {
            $($pattern => {
                type $key = $owned;
                type $key_type = $type;
                $body
            })+
            other => panic!("unknown key type {other}"),
        }
    };
}
pub(crate) use with_key_type;

/// What a real program made of some keys.
pub struct Known {
    pub keys: Vec<String>,
    pub stored: Vec<u8>,
    /// What each insert returned, where the program tells.
    pub changed: Option<String>,
    pub probes: Vec<String>,
    pub answers: String,
}

/// Checks single and batch calls on every back end. `$read` is our reading of the stored bytes.
macro_rules! check_known {
    ($known:expr, $key:ty, $empty:expr, $read:expr) => {{
        use $crate::support::digits;
        let (known, empty, mut read) = (&$known, $empty, $read);
        let [keys, probes] = [&known.keys, &known.probes].map(|lines| <$key>::from_lines(lines));
        for backend in bloomline::Backend::supported() {
            let mut single = empty.clone();
            single.set_backend(backend).unwrap();
            let (mut batch, mut reporting) = (single.clone(), single.clone());

            let changed = digits(keys.iter().map(|key| single.insert(key)));
            batch.insert_batch(&keys);
            let mut new = vec![0; keys.len().div_ceil(64)];
            reporting.insert_batch_into(&keys, &mut new);
            for built in [&single, &batch, &reporting, &read] {
                assert!(built.to_bytes() == known.stored, "the bytes differ on {backend}");
            }
            assert_eq!(
                digits((0..keys.len()).map(|key| new[key / 64] >> (key % 64) & 1 == 1)),
                changed
            );
            assert_eq!(known.changed.as_ref().unwrap_or(&changed), &changed);

            read.set_backend(backend).unwrap();
            assert_eq!(digits(probes.iter().map(|key| read.contains(key))), known.answers);
            assert_eq!(digits(read.contains_batch(&probes)), known.answers);
            assert!(!read.contains_batch(&keys).contains(&false));
        }
    }};
}
pub(crate) use check_known;
