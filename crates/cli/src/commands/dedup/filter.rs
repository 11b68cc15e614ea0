//! The filter that the options ask for, and whether a stored one is it.

use crate::args::Dedup;
use crate::keys;
use crate::report;
use anyhow::{Error, Result, anyhow, bail};
use bloomline::{AnyFilter, KeyType, Layout};
use indicatif::HumanCount;

/// A false positive drops a line.
const DEFAULT_RATE: f64 = 1e-9;

/// Where a growing filter starts. Each stage costs every key a probe, and this one takes 2 MB.
const FIRST_CAPACITY: usize = 250_000;

pub fn empty(args: &Dedup) -> Result<AnyFilter> {
    let (key_type, size) =
        (args.keys.key_type.unwrap_or(KeyType::Text), args.capacity.or(args.window));
    let builder = AnyFilter::builder()
        .layout(Layout::Compact)
        .rate(args.rate.unwrap_or(DEFAULT_RATE))
        .capacity(size.unwrap_or(FIRST_CAPACITY))
        .growing(size.is_none())
        .window(args.window.is_some())
        .key_type(key_type)
        .text_rule(keys::text_rule(&args.keys, Some(key_type)));
    Ok(builder.build()?)
}

/// Refuses a stored filter that cannot be a state, or is not what the options ask for.
pub fn check(filter: &AnyFilter, args: &Dedup) -> Result<()> {
    if filter.is_counting() {
        bail!("this is a counting filter, which dedup cannot keep right: start a new state");
    }
    let (capacity, is_fixed) = (filter.capacity(), !filter.is_growing() && !filter.is_window());
    let is_by_count = filter.is_window() && filter.periods().is_none();
    let size = match filter.periods() {
        Some(_) => "is a window by time".into(),
        None if is_by_count => format!("has --window {capacity}"),
        None if is_fixed => format!("has --capacity {capacity}"),
        None => "grows".into(),
    };
    for (option, asked, has_it) in
        [("--capacity", args.capacity, is_fixed), ("--window", args.window, is_by_count)]
    {
        if let Some(asked) = asked.filter(|&asked| !has_it || asked != capacity) {
            bail!("the state {size}: drop {option} {asked}, or start a new state");
        }
    }
    if args.rate.is_some_and(|rate| rate != filter.rate()) {
        bail!("the state has --rate {:e}: drop --rate, or start a new state", filter.rate());
    }
    Ok(())
}

/// Speaks up about a filter that was made for another use, such as `build`'s at 1%.
pub fn note_high_rate(filter: &AnyFilter, args: &Dedup) {
    if args.rate.is_none() && filter.rate() > 1e-6 {
        let rate = report::rate(filter.rate());
        report::note(format_args!(
            "the state's rate is {rate}, so that share of new lines may be dropped"
        ));
    }
}

/// How many more new keys a filter takes.
pub struct Room {
    pub keys: usize,
    capacity: usize,
    is_by_time: bool,
}

impl Room {
    /// A file holds no count of its keys, so that is estimated from its bits.
    pub fn of(filter: &AnyFilter) -> Self {
        let (capacity, is_by_time) = (filter.capacity(), filter.periods().is_some());
        let is_fixed = !filter.is_growing() && !filter.is_window();
        let keys = if is_fixed && filter.is_empty() { capacity } else { filter.room() };
        Self { keys, capacity, is_by_time }
    }

    pub fn exhausted(&self) -> Error {
        if self.is_by_time {
            return anyhow!(
                "stopped: the state's period is full, and more keys would drop new lines. Advance \
                 it from Rust, Python or C"
            );
        }
        anyhow!(
            "stopped: there are more distinct keys than the capacity of {}, and a fuller filter \
             would drop new lines. Start again, on a new --state if you keep one, with a larger \
             --capacity, or with none, so that it grows",
            HumanCount(self.capacity as u64)
        )
    }
}
