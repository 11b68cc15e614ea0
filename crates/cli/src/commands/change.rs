//! `add`, `merge` and `shrink`. Each locks the file that it writes before it reads any.

use super::{insert, scheme_of};
use crate::args::{Add, Merge, Shrink};
use crate::destination::{Destination, Fullness};
use crate::input::Input;
use crate::keys::KeyType;
use crate::report;
use anyhow::{Context, Result, bail};
use bloomline::AnyFilter;

pub fn add(args: &Add) -> Result<()> {
    let name = || args.filter.display().to_string();
    let destination = Destination::update(&args.filter)?;
    let mut filter = AnyFilter::load(&args.filter)?;
    let scheme = scheme_of(&filter).with_options(&args.keys).with_context(name)?;
    insert(&mut filter, &Input::new(&args.keys, scheme)?, scheme)?;
    if !args.overfill {
        let way_out = "Build it again from all its keys with a larger --capacity or with --grow";
        Fullness::of(&filter).check(way_out).with_context(name)?;
    }
    destination.save(&filter)
}

pub fn merge(args: &Merge) -> Result<()> {
    let destination = Destination::create(&args.output, args.force)?;
    let (first, others) = args.filters.split_first().context("no filter was named")?;
    let mut merged = AnyFilter::load(first)?;
    let mut target = merged.rate();
    for path in others {
        let other = AnyFilter::load(path)?;
        union(&mut merged, &other)
            .with_context(|| format!("cannot merge {} and {}", first.display(), path.display()))?;
        target = target.max(other.rate());
    }
    if !args.overfill {
        Fullness { target, ..Fullness::of(&merged) }
            .check("Build each part with a --capacity that covers them all")?;
    }
    destination.save(&merged)
}

fn union(merged: &mut AnyFilter, other: &AnyFilter) -> Result<()> {
    let (ours, theirs) = (scheme_of(merged).key_type, scheme_of(other).key_type);
    if ours != theirs {
        let name =
            |key_type: Option<KeyType>| key_type.map_or("not stored".into(), |it| it.to_string());
        bail!("the filters differ in key type: {} and {}", name(ours), name(theirs));
    }
    merged.union_with(other).or_else(|error| match error.kind() {
        bloomline::ErrorKind::Mismatch => {
            bail!("{error}. Build the parts with the same options, --capacity among them")
        }
        _ => Err(error.into()),
    })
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
