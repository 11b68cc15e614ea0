//! Whole numbers, from text.

/// A whole number from -2^31 to 2^31 - 1.
#[inline(always)]
pub fn int32(text: &[u8]) -> Option<i32> {
    integer(text)
}

/// A whole number from -2^63 to 2^64 - 1. An unsigned value keeps its bits, as in Parquet.
#[inline(always)]
pub fn int64(text: &[u8]) -> Option<i64> {
    match integer(text) {
        None => above_int64(text),
        signed => signed,
    }
}

#[inline(never)]
fn above_int64(text: &[u8]) -> Option<i64> {
    integer(text).map(u64::cast_signed)
}

/// It may end in `.0` or `.00`, as pandas and spreadsheets write it. `1.000` could be a thousand.
#[inline(always)]
pub(super) fn integer<T: atoi_simd::Parse>(text: &[u8]) -> Option<T> {
    let text = match text.trim_ascii() {
        text @ [b'+', b'0'..=b'9', ..] => &text[1..],
        text => text,
    };
    let (value, len) = atoi_simd::parse_prefix::<T, true, false>(text).ok()?;
    matches!(&text[len..], b"" | b".0" | b".00").then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    #[test]
    fn integers_are_read_as_the_standard_library_reads_them() {
        let mut random = SmallRng::seed_from_u64(6);
        for _ in 0..20_000 {
            let sign = ["", "-", "+"][random.random_range(0..3)];
            let magnitude = random.random::<u64>() >> random.random_range(0..64);
            let text =
                alloc::format!("{sign}{magnitude:0width$}", width = random.random_range(0..40));
            assert_eq!(int32(text.as_bytes()), text.parse().ok(), "{text}");
            let expected = text.parse().ok().or(text.parse().ok().map(u64::cast_signed));
            assert_eq!(int64(text.as_bytes()), expected, "{text}");
        }
    }

    #[test]
    fn only_a_fraction_that_is_plainly_zero_is_taken() {
        for text in ["7.0", " 7.00\t", "+7"] {
            assert_eq!(int64(text.as_bytes()), Some(7), "{text}");
        }
        for text in ["", "-", ".0", "7.", "7.5", "1.000", "1,000", "1e3", "+-1", "7 7"] {
            assert_eq!(int64(text.as_bytes()), None, "{text}");
        }
    }
}
