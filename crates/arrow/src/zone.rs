//! Arrow's time zones.

/// Whether a zone's clock is always UTC's, so that a time with no zone means the same in it.
pub(crate) fn is_utc(zone: &str) -> bool {
    matches!(zone, "UTC" | "Etc/UTC" | "GMT" | "Z" | "+00" | "+0000" | "+00:00" | "-00:00")
}
