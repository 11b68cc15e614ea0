//! Instants and lengths of time as keys.

use super::wyhash::{Domain, wyhash};
use super::{Key, KeyHash, TextRule};

macro_rules! nanosecond_key {
    ($(#[$docs:meta])* $name:ident, $domain:expr) => {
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

        impl Key for $name {
            #[inline]
            fn key_hash(&self, _: TextRule) -> KeyHash {
                match i64::try_from(self.0) {
                    Ok(nanos) => KeyHash(nanos as u64 ^ $domain.tag()),
                    Err(_) => KeyHash(wyhash(&self.0.to_le_bytes(), $domain)),
                }
            }
        }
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
    Timestamp, Domain::Instant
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
    TimeSpan, Domain::Span
}

impl Key for core::time::Duration {
    #[inline]
    fn key_hash(&self, rule: TextRule) -> KeyHash {
        TimeSpan(self.as_nanos() as i128).key_hash(rule)
    }
}

#[cfg(feature = "std")]
impl Key for std::time::SystemTime {
    fn key_hash(&self, rule: TextRule) -> KeyHash {
        let nanos = match self.duration_since(Self::UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i128,
            Err(before) => -(before.duration().as_nanos() as i128),
        };
        Timestamp(nanos).key_hash(rule)
    }
}
