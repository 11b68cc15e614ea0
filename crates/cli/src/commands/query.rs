//! `query`.

use super::foreign::Foreign;
use super::lazy::LazyFilter;
use crate::args::Query;
use crate::input::{Batch, Flow, Input, Wanted, as_file};
use crate::keys::Scheme;
use anyhow::{Context, Result, anyhow, bail};
use bloomline::{KeyBatch, KeyType, bitmap};
use std::io::{self, ErrorKind, Write};

/// Says whether any line was selected.
pub fn query(args: &Query) -> Result<bool> {
    if let Some(format) = args.format {
        let foreign = Foreign::new(format, &args.keys)?;
        let filter = foreign.load(&args.filter)?;
        return select(args, foreign.wanted, |batch, values, found| {
            foreign.probe(&filter, batch, values, found)
        });
    }
    let filter = LazyFilter::open(&args.filter).map_err(suggest_format)?;
    let name = || args.filter.display().to_string();
    let mut scheme = Scheme::new(filter.rules, &args.keys).with_context(name)?;
    scheme.wanted.parents = args.subdomains;
    select(args, scheme.wanted, |batch, keys: &mut KeyBatch, found| {
        scheme.read_probes(batch, keys);
        filter.probe(keys, found)
    })
}

fn suggest_format(error: bloomline::Error) -> anyhow::Error {
    if error.is_not_a_filter() {
        return anyhow!("{error}. For another program's filter, give --format and --type");
    }
    error.into()
}

/// What is worked out for a batch.
#[derive(Default)]
struct Answers<K> {
    keys: K,
    /// A bitmap of its texts.
    found: Vec<u64>,
    /// A bitmap of its rows.
    selected: Vec<u64>,
    printed: Vec<u8>,
}

impl<K> Answers<K> {
    /// A row is found if any of its texts is.
    fn select_rows(&mut self, batch: &Batch, inverts: bool) {
        let Self { found, selected, .. } = self;
        match batch.rows {
            None => std::mem::swap(found, selected),
            Some(rows) => {
                clear(selected, batch.lines.len());
                bitmap::ones(found).for_each(|text| bitmap::set(selected, rows[text]));
            }
        }
        if inverts {
            bitmap::invert(selected, batch.lines.len());
        }
        for row in &batch.dropped {
            selected[row / 64] &= !(1 << (row % 64));
        }
    }
}

fn clear(bits: &mut Vec<u64>, len: usize) {
    bits.clear();
    bits.resize(bitmap::words(len), 0);
}

/// Prints what the options ask for. `probe` marks the texts whose keys may be present.
fn select<K: Default>(
    args: &Query,
    wanted: Wanted,
    probe: impl Fn(&mut Batch, &mut K, &mut [u64]) -> Result<()> + Sync,
) -> Result<bool> {
    if args.subdomains && wanted.key_type != Some(KeyType::Domain) {
        bail!("--subdomains needs a filter that was built with --type domain");
    }
    let prints_lines = !args.count && !args.quiet;
    let mut input = Input::new(&args.keys, wanted)?;
    // Lines may be on their way to the terminal, unless they go to a file.
    if args.quiet || prints_lines && !as_file(io::stdout())?.metadata()?.is_file() {
        input.hide_progress();
    }
    let work = |batch: &mut Batch, answers: &mut Answers<K>| {
        clear(&mut answers.found, batch.texts.len());
        probe(batch, &mut answers.keys, &mut answers.found)?;
        answers.select_rows(batch, args.invert_match);
        if prints_lines {
            answers.printed.clear();
            bitmap::ones(&answers.selected).for_each(|row| {
                answers.printed.extend_from_slice(batch.lines[row]);
                answers.printed.push(b'\n');
            });
        }
        Ok(())
    };
    let (mut total, mut owes_header) = (0, args.header && prints_lines);
    let tally = input.scan("querying", work, |batch, answers| {
        total += bitmap::count(&answers.selected) as u64;
        if let Some(header) = batch.header.filter(|_| owes_header) {
            // If nobody reads it, the status still depends on the rows to come.
            _ = print(&[header, b"\n"].concat())?;
            owes_header = false;
        }
        if args.quiet && total > 0 { Ok(Flow::Break(())) } else { print(&answers.printed) }
    })?;
    tally.report()?;
    if args.count && !args.quiet {
        _ = print(format!("{total}\n").as_bytes())?;
    }
    Ok(total > 0)
}

/// Says whether anyone still reads. Standard output holds back nothing that ends in a newline.
fn print(lines: &[u8]) -> Result<Flow> {
    match io::stdout().write_all(lines) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(Flow::Break(())),
        written => written.map(Flow::Continue).context("standard output"),
    }
}
