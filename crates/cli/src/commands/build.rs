//! `build`.

use super::{insert, sized};
use crate::args::{Build, Size};
use crate::destination::{Destination, check_rate};
use crate::input::{Flow, Input};
use crate::keys::Scheme;
use anyhow::{Context, Result, bail};
use bloomline::generic::Owned;
use bloomline::{AnyFilter, Builder, Filter};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// With more keys than this, 128 MiB of hashes, files are read twice instead.
const MAX_COLLECTED_KEYS: u64 = 16 << 20;

pub fn build(args: &Build) -> Result<()> {
    let scheme = Scheme::new(&args.keys);
    let mut input = Input::new(&args.keys, scheme)?;
    if input.includes(&args.output) {
        bail!("{} is an input: give -o another name", args.output.display());
    }
    let destination = Destination::create(&args.output, args.force)?;
    let builder = sized(AnyFilter::builder(), &args.size)
        .layout(args.layout.unwrap_or_default())
        .seed(args.seed.unwrap_or_default())
        .growing(args.grow)
        .text_rule(scheme.rule);
    // A bad option is reported before a long count.
    builder.capacity(args.size.capacity.unwrap_or(1)).plan()?;

    let fill = |builder: Builder<_>, input: &Input| {
        let mut filter = builder.build()?;
        if insert(&mut filter, input, scheme)? > filter.capacity() && !args.overfill {
            check_rate(&filter, filter.rate(), "Raise --capacity, leave it out, or use --grow")?;
        }
        anyhow::Ok(filter)
    };
    let mut filter = match args.size {
        Size { capacity: Some(_), .. } => fill(builder, &input)?,
        _ if args.grow && !input.can_reread() => fill(builder, &input)?,
        Size { bits_per_key: None, max_bytes: None, .. } if !args.grow => {
            match collect(builder, &input, scheme)? {
                Collected::Filter(filter) => filter,
                Collected::Count(count) => {
                    let mut filter = fill(builder.capacity(count), &input)?;
                    // Repeated keys leave room to spare.
                    filter.fold_to_rate(filter.rate())?;
                    filter
                }
            }
        }
        _ => fill(builder.capacity(input.count()?), &input)?,
    };
    filter.set_metadata(&scheme.to_metadata())?;
    destination.save(&filter)
}

enum Collected<C> {
    Filter(Filter<C>),
    /// There were too many keys to hold, and they can be read again.
    Count(u64),
}

/// Reads the input once, and sizes the filter for its distinct keys.
fn collect<C: Owned + Send>(
    builder: Builder<C>,
    input: &Input,
    scheme: Scheme,
) -> Result<Collected<C>> {
    let limit = if input.can_reread() { MAX_COLLECTED_KEYS } else { u64::MAX };
    let (mut collector, count) = (Some(builder.collector()?), AtomicU64::new(0));
    input.scan(
        "reading",
        |batch, hashes| {
            if count.load(Relaxed) <= limit {
                scheme.hash(batch.keys, hashes);
            }
            Ok(())
        },
        |batch, hashes| {
            count.fetch_add(batch.lines.len() as u64, Relaxed);
            match &mut collector {
                Some(collector) if count.load(Relaxed) <= limit => collector
                    .insert_batch(&hashes.rows)
                    .context("too many keys to hold before sizing the filter; give --capacity")?,
                _ => collector = None,
            }
            Ok(Flow::Continue(()))
        },
    )?;
    Ok(match collector {
        Some(collector) => Collected::Filter(collector.finish()?.filter),
        None => Collected::Count(count.into_inner()),
    })
}
