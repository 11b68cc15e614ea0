//! `query`.

use super::scheme_of;
use crate::args::Query;
use crate::foreign::ForeignFilter;
use crate::input::{Batch, Flow, Input, as_file};
use crate::keys::{Hashes, Keys, Scheme};
use anyhow::{Context, Result, anyhow, bail};
use bloomline::{AnyFilter, FilterFile, KeyHash};
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// A look-up in the file costs less than loading this much of it.
const BYTES_PER_LOOKUP: u64 = 256 << 10;

/// Says whether any line was selected.
pub fn query(args: &Query) -> Result<bool> {
    if let Some(format) = args.format {
        let (scheme, filter) =
            (format.scheme(&args.keys)?, ForeignFilter::load(format, &args.filter)?);
        return select(args, scheme, |keys, answers| {
            filter.probe(keys, &mut answers.selected);
            Ok(())
        });
    }
    let filter = LazyFilter::open(&args.filter).map_err(suggest_format)?;
    let scheme = filter
        .scheme
        .with_options(&args.keys)
        .with_context(|| args.filter.display().to_string())?;
    select(args, scheme, |keys, Answers { hashes, selected, .. }| {
        scheme.hash(keys, hashes);
        filter.probe(&hashes.rows, selected)?;
        let mut numbers = vec![0; hashes.numbers.len().div_ceil(64)];
        filter.probe(&hashes.numbers, &mut numbers)?;
        for_each_one(&numbers, |number| set(selected, hashes.number_rows[number]));
        Ok(())
    })
}

fn suggest_format(error: bloomline::Error) -> anyhow::Error {
    if error.to_string().contains("not a bloomline filter") {
        return anyhow!("{error}. For another program's filter, give --format and --type");
    }
    error.into()
}

/// What is worked out for a batch.
#[derive(Default)]
struct Answers {
    hashes: Hashes,
    /// A bitmap of its rows.
    selected: Vec<u64>,
    text: Vec<u8>,
}

/// Prints what the options ask for. `probe` selects the keys that may be present.
fn select(
    args: &Query,
    scheme: Scheme,
    probe: impl Fn(Keys, &mut Answers) -> Result<()> + Sync,
) -> Result<bool> {
    let prints_lines = !args.count && !args.quiet;
    let mut input = Input::new(&args.keys, scheme)?;
    // Lines may be on their way to the terminal, unless they go to a file.
    if args.quiet || prints_lines && !as_file(io::stdout())?.metadata()?.is_file() {
        input.hide_progress();
    }
    let work = |batch: &Batch, answers: &mut Answers| {
        answers.selected.clear();
        answers.selected.resize(batch.lines.len().div_ceil(64), 0);
        probe(batch.keys, answers)?;
        let Answers { selected, text, .. } = answers;
        if args.invert_match {
            invert(selected, batch.lines.len());
        }
        if prints_lines {
            text.clear();
            for_each_one(selected, |row| {
                text.extend_from_slice(batch.lines[row]);
                text.push(b'\n');
            });
        }
        Ok(())
    };
    let (mut total, mut owes_header) = (0, args.header && prints_lines);
    input.scan("querying", work, |batch, answers| {
        if let Some(header) = batch.header.filter(|_| owes_header) {
            print(&[header, b"\n"].concat())?;
            owes_header = false;
        }
        print(&answers.text)?;
        total += answers.selected.iter().map(|word| u64::from(word.count_ones())).sum::<u64>();
        Ok(if args.quiet && total > 0 { Flow::Break(()) } else { Flow::Continue(()) })
    })?;
    if args.count && !args.quiet {
        print(format!("{total}\n").as_bytes())?;
    }
    Ok(total > 0)
}

/// Standard output holds back nothing that ends in a newline.
fn print(lines: &[u8]) -> Result<()> {
    io::stdout().write_all(lines).context("standard output")
}

/// Answers the first keys from the file, and loads it once that is the quicker way.
struct LazyFilter<'a> {
    path: &'a Path,
    scheme: Scheme,
    /// `None` for a pipe, which is loaded at once.
    file: Option<FilterFile>,
    lookups_left: AtomicU64,
    loaded: OnceLock<Result<AnyFilter>>,
}

impl<'a> LazyFilter<'a> {
    fn open(path: &'a Path) -> bloomline::Result<Self> {
        let len = path.metadata().ok().filter(|file| file.is_file()).map_or(0, |file| file.len());
        let lookups_left = AtomicU64::new(len / BYTES_PER_LOOKUP);
        if len < BYTES_PER_LOOKUP {
            let filter = AnyFilter::load(path)?;
            let scheme = scheme_of(&filter);
            return Ok(Self { path, scheme, file: None, lookups_left, loaded: Ok(filter).into() });
        }
        let file = FilterFile::open(path)?;
        let scheme = Scheme::stored(file.metadata(), file.text_rule());
        Ok(Self { path, scheme, file: Some(file), lookups_left, loaded: OnceLock::new() })
    }

    /// Marks the hits in a bitmap that is clear.
    fn probe(&self, hashes: &[KeyHash], found: &mut [u64]) -> Result<()> {
        let spend = |left: u64| left.checked_sub(hashes.len() as u64);
        if let (Some(file), None) = (&self.file, self.loaded.get())
            && self.lookups_left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend).is_ok()
        {
            for (row, hash) in hashes.iter().enumerate() {
                if file.contains(hash)? {
                    set(found, row);
                }
            }
        } else {
            let loaded = self.loaded.get_or_init(|| self.load());
            loaded.as_ref().map_err(|error| anyhow!("{error}"))?.contains_batch_into(hashes, found);
        }
        Ok(())
    }

    fn load(&self) -> Result<AnyFilter> {
        let filter = AnyFilter::load(self.path)?;
        if scheme_of(&filter) != self.scheme {
            bail!("{} was replaced by a filter that reads keys differently", self.path.display());
        }
        Ok(filter)
    }
}

fn set(bitmap: &mut [u64], index: usize) {
    bitmap[index / 64] |= 1 << (index % 64);
}

fn invert(bitmap: &mut [u64], len: usize) {
    for (index, word) in bitmap.iter_mut().enumerate() {
        *word ^= u64::MAX >> 64usize.saturating_sub(len - index * 64);
    }
}

fn for_each_one(bitmap: &[u64], mut each: impl FnMut(usize)) {
    for (index, mut word) in bitmap.iter().copied().enumerate() {
        while word != 0 {
            each(index * 64 + word.trailing_zeros() as usize);
            word &= word - 1;
        }
    }
}
