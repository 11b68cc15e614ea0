//! `build`.

use super::{insert, sized};
use crate::args::{Build, Size};
use crate::destination::{Destination, Fullness};
use crate::foreign::{ForeignFilter, Format};
use crate::input::{Flow, Input};
use crate::keys::Scheme;
use crate::report;
use anyhow::{Context, Result, bail};
use bloomline::generic::Owned;
use bloomline::{AnyFilter, Builder, Filter};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const DEFAULT_RATE: f64 = 0.01;

/// What a failed export leaves. With `--capacity`, an empty filter is more likely meant.
const NO_KEYS: &str = "the input has no keys, so the filter is empty";

/// With more keys than this, 128 MiB of hashes, files are read twice instead.
const MAX_COLLECTED_KEYS: u64 = 16 << 20;

pub fn build(args: &Build) -> Result<()> {
    let scheme =
        args.format.map_or(Ok(Scheme::new(&args.keys)), |format| format.scheme(&args.keys))?;
    let input = Input::new(&args.keys, scheme)?;
    if input.includes(&args.output) {
        bail!("{} is an input: give -o another name", args.output.display());
    }
    let destination = Destination::create(&args.output, args.force)?;
    match args.format {
        Some(format) => build_foreign(args, format, input)?.save(destination),
        None => destination.save(&build_native(args, scheme, input, MAX_COLLECTED_KEYS)?),
    }
}

fn build_foreign(args: &Build, format: Format, mut input: Input) -> Result<ForeignFilter> {
    format.check(args)?;
    let rate = args.size.rate.unwrap_or(DEFAULT_RATE);
    let capacity = args.size.capacity.map_or_else(|| input.count(), Ok)?.max(1);
    let mut filter = ForeignFilter::new(format, capacity, rate, args)?;
    let count = input.for_each("inserting", |keys| filter.insert(keys))?;
    if args.size.capacity.is_none() && count == 0 {
        report::note(NO_KEYS);
    }
    if count > capacity && !args.overfill {
        filter.fullness(capacity, rate).check("Raise --capacity or leave it out")?;
    }
    Ok(filter)
}

fn build_native(
    args: &Build,
    scheme: Scheme,
    mut input: Input,
    max_collected: u64,
) -> Result<AnyFilter> {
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
            Fullness::of(&filter).check("Raise --capacity, leave it out, or use --grow")?;
        }
        anyhow::Ok(filter)
    };
    let mut filter = match args.size {
        Size { capacity: Some(_), .. } => fill(builder, &input)?,
        _ if args.grow && !input.can_reread() => fill(builder, &input)?,
        Size { bits_per_key: None, max_bytes: None, .. } if !args.grow => {
            match collect(builder, &input, scheme, max_collected)? {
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
    if args.size.capacity.is_none() && filter.capacity() == 0 {
        report::note(NO_KEYS);
    }
    filter.set_metadata(&scheme.to_metadata())?;
    Ok(filter)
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
    max_collected: u64,
) -> Result<Collected<C>> {
    let limit = if input.can_reread() { max_collected } else { u64::MAX };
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::args::{Cli, Command};
    use clap::Parser;

    fn build_from(keys: impl Iterator<Item = u32>, max_collected: u64) -> AnyFilter {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, keys.map(|key| format!("{key:020}\n")).collect::<String>()).unwrap();
        let cli =
            Cli::parse_from(["bloomline", "build", file.path().to_str().unwrap(), "-o", "unused"]);
        let Command::Build(args) = cli.command else { unreachable!() };
        let scheme = Scheme::new(&args.keys);
        build_native(&args, scheme, Input::new(&args.keys, scheme).unwrap(), max_collected).unwrap()
    }

    #[test]
    fn a_file_read_twice_gives_the_same_filter() {
        assert_eq!(build_from(0..40_000, 20_000), build_from(0..40_000, MAX_COLLECTED_KEYS));
    }

    #[test]
    fn a_file_read_twice_is_not_sized_for_its_repeats() {
        let filter = build_from((0..40_000).map(|key| key % 1000), 20_000);
        assert!(filter.capacity() < 4000 && filter.current_rate() <= 0.01);
        assert!((0..1000).all(|key| filter.contains(&format!("{key:020}"))));
    }
}
