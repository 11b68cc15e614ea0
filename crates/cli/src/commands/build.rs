//! `build`.

use super::foreign::Foreign;
use super::insert::{Pass, count, insert};
use crate::args::{Build, Size};
use crate::destination::Destination;
use crate::input::{Batch, Input, Wanted};
use crate::keys::{self, Inserts, Scheme};
use crate::{fullness, report};
use anyhow::{Context, Result, bail};
use bloomline::{AnyFilter, Builder, FilterFile, KeyType};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// With more keys than this, 128 MiB of hashes, files are read twice instead.
const MAX_COLLECTED_KEYS: usize = 16 << 20;

pub fn build(args: &Build) -> Result<()> {
    if let Some(format) = args.format {
        let foreign = Foreign::new(format, &args.keys)?;
        let (input, destination) = open(args, foreign.wanted)?;
        let (filter, pass) = foreign.build(args, input)?;
        conclude(args, &pass)?;
        return destination.write(|file| filter.write_to(file));
    }
    if let Some(model) = &args.like {
        return build_like(args, model);
    }
    let (builder, scheme) = configure(args)?;
    let (input, destination) = open(args, scheme.wanted)?;
    let (filter, pass) = size_and_fill(&args.size, builder, scheme, input, MAX_COLLECTED_KEYS)?;
    conclude(args, &pass)?;
    if pass.keys > filter.capacity() && !args.overfill {
        fullness::check(&filter, "Raise --capacity, leave it out, or use --grow")?;
    }
    destination.save(&filter)
}

fn build_like(args: &Build, path: &Path) -> Result<()> {
    let model = FilterFile::open(path)?;
    let name = || path.display().to_string();
    // With no one type, the kinds that the model holds say how to read lines.
    let mut scheme = Scheme::new(model.key_rules(), &args.keys).with_context(name)?;
    let mut filter = model.empty_like()?;
    if let Some(key_type) = model.key_rules().type_for_lines(args.keys.key_type) {
        filter.declare(key_type)?;
        scheme = Scheme::to_add(&filter, &args.keys)?;
    } else if model.is_window() || model.is_counting() {
        scheme = Scheme::exact(model.key_rules(), &args.keys).with_context(name)?;
    }
    let (input, destination) = open(args, scheme.wanted)?;
    let pass = insert(&mut filter, &input, scheme)?;
    conclude(args, &pass)?;
    if !args.overfill {
        fullness::check(&filter, "Build the first part with a larger --capacity")?;
    }
    destination.save(&filter)
}

fn open(args: &Build, wanted: Wanted) -> Result<(Input<'_>, Destination<'_>)> {
    let input = Input::to_insert(&args.keys, wanted)?;
    if input.includes(&args.output) {
        bail!("{} is an input: give -o another name", args.output.display());
    }
    Ok((input, Destination::create(&args.output, args.force)?))
}

fn conclude(args: &Build, pass: &Pass) -> Result<()> {
    pass.tally.report_inserts()?;
    // What a failed export leaves. With a size given, an empty filter is more likely meant.
    if pass.keys == 0 && args.size.capacity.is_none() && args.like.is_none() {
        report::note("the input has no keys, so the filter is empty");
    }
    Ok(())
}

/// A bad option is reported here, before a long count.
fn configure(args: &Build) -> Result<(Builder<AnyFilter>, Scheme)> {
    let key_type = args.keys.key_type.unwrap_or(KeyType::Text);
    let text_rule = keys::text_rule(&args.keys, Some(key_type));
    let with_rules = |builder: Builder<AnyFilter>| builder.key_type(key_type).text_rule(text_rule);
    let builder = with_rules(args.size.builder())
        .layout(args.layout.unwrap_or_default())
        .seed(args.seed.unwrap_or_default());
    builder.capacity(args.size.capacity.unwrap_or(1)).plan()?;
    let rules = with_rules(AnyFilter::builder()).capacity(0).build()?.key_rules();
    Ok((builder, Scheme::new(rules, &args.keys)?))
}

fn size_and_fill(
    size: &Size,
    builder: Builder<AnyFilter>,
    scheme: Scheme,
    mut input: Input,
    max_collected: usize,
) -> Result<(AnyFilter, Pass)> {
    let fill = |builder: Builder<AnyFilter>, input: &Input| {
        let mut filter = builder.build()?;
        insert(&mut filter, input, scheme).map(|pass| (filter, pass))
    };
    if size.capacity.is_some() || size.grow && !input.can_reread() {
        return fill(builder, &input);
    }
    let is_sized_by_rate = !size.grow && size.bits_per_key.is_none() && size.max_bytes.is_none();
    let counted = if is_sized_by_rate {
        // A few lines of ranges may be more addresses than memory holds.
        if scheme.wanted.key_type == Some(KeyType::Ip) {
            input.make_rereadable()?;
        }
        match collect(builder, &input, scheme, max_collected)? {
            (Some(filter), pass) => return Ok((filter, pass)),
            (None, pass) => pass.keys,
        }
    } else {
        count(&mut input, |batch, inserts| scheme.count_inserts(batch, inserts), |it| it.count)?
    };
    let (mut filter, pass) = fill(builder.capacity(counted), &input)?;
    pass.check_unchanged(&input, counted)?;
    if is_sized_by_rate {
        // Repeated keys leave room to spare.
        filter.fold_to_rate(filter.rate())?;
    }
    Ok((filter, pass))
}

/// Reads the input once, and sizes a filter for its distinct keys. There is none if they were too
/// many to hold, and can be read again.
fn collect(
    builder: Builder<AnyFilter>,
    input: &Input,
    scheme: Scheme,
    max_collected: usize,
) -> Result<(Option<AnyFilter>, Pass)> {
    let limit = if input.can_reread() { max_collected } else { usize::MAX };
    let (mut collector, count) = (Some(builder.collector()?), AtomicUsize::new(0));
    let read = |batch: &mut Batch, inserts: &mut Inserts| match count.load(Relaxed) <= limit {
        true => scheme.read_inserts(batch, inserts),
        false => scheme.count_inserts(batch, inserts),
    };
    let pass = Pass::over(input, "reading", read, |inserts| {
        count.fetch_add(inserts.count, Relaxed);
        match &mut collector {
            Some(collector) if count.load(Relaxed) <= limit => inserts
                .insert_into(collector)
                .context("too many keys to hold before sizing the filter; give --capacity")?,
            _ => collector = None,
        }
        Ok(inserts.count)
    })?;
    let collected = collector.map(|collector| collector.finish()).transpose()?;
    Ok((collected.map(|collected| collected.filter), pass))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::args::{Cli, Command};
    use clap::Parser;

    fn build_from(keys: impl Iterator<Item = u32>, max_collected: usize) -> AnyFilter {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, keys.map(|key| format!("{key:020}\n")).collect::<String>()).unwrap();
        let cli =
            Cli::parse_from(["bloomline", "build", file.path().to_str().unwrap(), "-o", "unused"]);
        let Command::Build(args) = cli.command else { unreachable!() };
        let (builder, scheme) = configure(&args).unwrap();
        let input = Input::new(&args.keys, scheme.wanted).unwrap();
        size_and_fill(&args.size, builder, scheme, input, max_collected).unwrap().0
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
