//! Dates and instants, from text.

use crate::key::types::Timestamp;
use jiff::civil::{self, Time};
use jiff::fmt::temporal::Pieces;

/// An ISO 8601 date or instant. A date is its midnight, and a time with no offset is in UTC.
pub fn time(text: &[u8]) -> Option<Timestamp> {
    let text = text.trim_ascii();
    // As Polars and BigQuery print it.
    let pieces = Pieces::parse(text.strip_suffix(b" UTC").unwrap_or(text)).ok()?;
    // A zone's rules change, and a key must not.
    if pieces.time_zone_annotation().is_some() && pieces.offset().is_none() {
        return None;
    }
    // jiff's own instants end a day before 9999-12-31, which databases use for "never".
    let local = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
    let nanos = local.duration_since(civil::date(1970, 1, 1).at(0, 0, 0, 0)).as_nanos();
    let offset = pieces.to_numeric_offset().map_or(0, |offset| offset.seconds());
    Some(Timestamp::from_nanos(nanos - i128::from(offset) * 1_000_000_000))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instants_are_read_as_programs_print_them() {
        let noon = 1_709_208_000_000_000_000;
        for (nanos, spellings) in [
            (noon, &["2024-02-29T12:00:00", "2024-02-29 12:00", " 2024-02-29t12:00:00z "][..]),
            (
                noon,
                &["2024-02-29 12:00:00.000000000Z", "2024-02-29 12:00:00 UTC", "20240229T120000Z"],
            ),
            (
                noon,
                &[
                    "2024-02-29 07:00:00-05:00",
                    "2024-02-29 07:00:00-05",
                    "2024-02-29 17:30:00+0530",
                ],
            ),
            (noon, &["2024-02-29 07:03:58-04:56:02", "2024-02-29T13:00+01:00[Europe/Paris]"]),
            (
                noon + 123_456_789,
                &["2024-02-29 12:00:00.123456789", "2024-02-29 12:00:00,123456789"],
            ),
            (0, &["1970-01-01", "19700101", "1970-01-01 00:00:00+00:00"]),
            (-500_000_000, &["1969-12-31 23:59:59.5"]),
            (-62_135_596_800_000_000_000, &["0001-01-01"]),
            (253_402_300_799_999_999_000, &["9999-12-31 23:59:59.999999"]),
        ] {
            for text in spellings {
                assert_eq!(time(text.as_bytes()), Some(Timestamp::from_nanos(nanos)), "{text}");
            }
        }
    }

    #[test]
    fn text_that_leaves_the_instant_open_is_refused() {
        for text in [
            "",
            "01/02/2024",
            "2023-02-29",
            "2024-02",
            "12:00:00",
            "1709208000",
            "2024-02-29 12:00:00 CST",
            "2024-02-29T12:00[Europe/Paris]",
        ] {
            assert_eq!(time(text.as_bytes()), None, "{text}");
        }
    }
}
