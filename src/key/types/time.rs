//! Instants and lengths of time as keys.

use super::simple::simple_key;
use crate::key::hash::KeyHash;
use crate::key::wyhash::{Domain, wyhash};

macro_rules! nanosecond_key {
    ($(#[$docs:meta])* $name:ident, $kind:ident, $domain:expr) => {
        $(#[$docs])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name(i128);

        impl $name {
            /// From nanoseconds.
            #[inline]
            pub const fn from_nanos(nanos: i128) -> Self {
                Self(nanos)
            }

            /// From microseconds.
            #[inline]
            pub const fn from_micros(micros: i64) -> Self {
                Self(micros as i128 * 1000)
            }

            /// From milliseconds.
            #[inline]
            pub const fn from_millis(millis: i64) -> Self {
                Self(millis as i128 * 1_000_000)
            }

            /// From seconds.
            #[inline]
            pub const fn from_secs(secs: i64) -> Self {
                Self(secs as i128 * 1_000_000_000)
            }

            /// From days of 86,400 seconds.
            #[inline]
            pub const fn from_days(days: i64) -> Self {
                Self(days as i128 * 86_400_000_000_000)
            }
        }

        simple_key!($name, $kind, |time| match i64::try_from(time.0) {
            Ok(nanos) => nanos as u64 ^ $domain.tag(),
            Err(_) => wyhash(&time.0.to_le_bytes(), $domain),
        });
    };
}

nanosecond_key! {
    /// An instant, counted from 1970-01-01 00:00 UTC. A date is its midnight, and a time with no
    /// zone counts as UTC.
    ///
    /// ```
    /// use bloomline::{KeyHash, Timestamp};
    ///
    /// assert_eq!(KeyHash::of(&Timestamp::from_days(1)), KeyHash::of(&Timestamp::from_secs(86_400)));
    /// ```
    Timestamp, INSTANT, Domain::Instant
}

nanosecond_key! {
    /// A length of time, which may be negative. A time of day is the span since midnight.
    ///
    /// ```
    /// use bloomline::{KeyHash, TimeSpan};
    /// use std::time::Duration;
    ///
    /// assert_eq!(KeyHash::of(&TimeSpan::from_millis(2000)), KeyHash::of(&Duration::from_secs(2)));
    /// ```
    TimeSpan, SPAN, Domain::Span
}

simple_key!(core::time::Duration, SPAN, |span| KeyHash::of(&TimeSpan(span.as_nanos() as i128)).0);

#[cfg(feature = "std")]
simple_key!(std::time::SystemTime, INSTANT, |time| {
    let nanos = match time.duration_since(std::time::UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i128,
        Err(before) => -(before.duration().as_nanos() as i128),
    };
    KeyHash::of(&Timestamp(nanos)).0
});
