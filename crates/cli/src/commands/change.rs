//! `add`, `merge` and `shrink`. Each locks the file that it writes before it reads any.

use super::insert::insert;
use crate::args::{Add, Merge, Shrink};
use crate::destination::Destination;
use crate::input::Input;
use crate::keys::Scheme;
use crate::{fullness, report};
use anyhow::{Context, Result};
use bloomline::{AnyFilter, KeyType};

pub fn add(args: &Add) -> Result<()> {
    let name = || args.filter.display().to_string();
    let destination = Destination::update(&args.filter)?;
    let mut filter = AnyFilter::load(&args.filter)?;
    if filter.key_type().is_none() && filter.is_empty() {
        // Nothing says what its lines are, and a guess would be missed from other programs.
        filter.declare(args.keys.key_type.unwrap_or(KeyType::Text))?;
    }
    let scheme = Scheme::to_add(&filter, &args.keys).with_context(name)?;
    let input = Input::to_insert(&args.keys, scheme.wanted)?;
    insert(&mut filter, &input, scheme)?.tally.report_inserts()?;
    if !args.overfill {
        let way_out = match filter.periods() {
            Some(_) => "Advance it from Rust, Python or C",
            None if filter.is_counting() => "Remove keys from Rust, Python or C",
            None => "Build it again from all its keys with a larger --capacity or with --grow",
        };
        fullness::check(&filter, way_out).with_context(name)?;
    }
    destination.save(&filter)
}

pub fn merge(args: &Merge) -> Result<()> {
    let destination = Destination::create(&args.output, args.force)?;
    let (first, others) = args.filters.split_first().context("no filter was named")?;
    let mut merged = AnyFilter::load(first)?;
    for path in others {
        let mut other = AnyFilter::load(path)?;
        if is_better_receiver(&other, &merged) {
            std::mem::swap(&mut merged, &mut other);
        }
        merged
            .union_with(&other)
            .with_context(|| format!("cannot merge {} and {}", first.display(), path.display()))?;
    }
    if !args.overfill {
        let way_out = "Give the first part a --capacity that covers them all, and build the others \
            --like it";
        fullness::check(&merged, way_out)?;
    }
    destination.save(&merged)
}

/// A larger filter folds into a smaller one, and never the other way. An empty one has no say.
fn is_better_receiver(filter: &AnyFilter, other: &AnyFilter) -> bool {
    let (size, other_size) = (filter.size_in_bytes(), other.size_in_bytes());
    !filter.is_growing()
        && size != other_size
        && (filter.is_empty(), size) < (other.is_empty(), other_size)
}

pub fn shrink(args: &Shrink) -> Result<()> {
    let name = args.filter.display();
    let destination = match &args.output {
        Some(output) => Destination::create(output, args.force)?,
        None => Destination::update(&args.filter)?,
    };
    let mut filter = AnyFilter::load(&args.filter)?;
    let rate = args.rate.unwrap_or(filter.rate());
    if !filter.fold_to_rate(rate).with_context(|| name.to_string())? {
        report::note(format_args!(
            "{name} has no smaller size within a rate of {}",
            report::rate(rate)
        ));
        if args.output.is_none() {
            return Ok(());
        }
    }
    destination.save(&filter)
}
