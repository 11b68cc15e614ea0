//! Refusing to write a filter that has too many keys.

use crate::report;
use anyhow::{Result, bail};
use bloomline::AnyFilter;
use indicatif::HumanCount;

/// The multiple of its target that a filter's rate may reach.
pub const RATE_LIMIT: f64 = 2.0;

pub fn is_overfull(filter: &AnyFilter) -> bool {
    filter.exceeds_rate(RATE_LIMIT * filter.rate())
}

/// Refuses an overfull filter, and names the `way_out`.
pub fn check(filter: &AnyFilter, way_out: &str) -> Result<()> {
    if !is_overfull(filter) {
        return Ok(());
    }
    let (rate, keys) = (filter.current_rate(), filter.estimated_keys());
    Overfull { rate, target: filter.rate(), keys, capacity: filter.capacity() }.refuse(way_out)
}

/// A filter's state, beside what it was sized for.
pub struct Overfull {
    pub rate: f64,
    pub target: f64,
    pub keys: f64,
    pub capacity: usize,
}

impl Overfull {
    pub fn refuse(&self, way_out: &str) -> Result<()> {
        let keys = match self.keys {
            keys if keys.is_finite() => format!("about {}", HumanCount(keys.round() as u64)),
            _ => "so many".into(),
        };
        bail!(
            "nothing was written: {keys} keys in a filter sized for {} would take its \
             false-positive rate to {}, past twice the target of {}. {way_out}, or pass \
             --overfill to accept that rate",
            HumanCount(self.capacity as u64),
            report::rate(self.rate),
            report::rate(self.target),
        )
    }
}
