//! `dedup`.

mod filter;
mod output;
mod rows;
mod saving;
mod state;

use crate::args::Dedup;
use crate::input::{Batch, Flow, Input};
use crate::keys::Scheme;
use anyhow::Result;
use bloomline::{Insert, bitmap};
use filter::Room;
use output::Output;
use rows::{Rows, Selection};
use saving::Saving;
use state::State;
use std::path::Path;

pub fn dedup(args: &Dedup) -> Result<()> {
    match &args.state {
        Some(path) => with_state(args, path),
        None => without_state(args),
    }
}

/// Nothing outlives the process, so the insert itself says which keys are new.
fn without_state(args: &Dedup) -> Result<()> {
    let mut filter = filter::empty(args)?;
    let (scheme, mut room) = (Scheme::exact(filter.key_rules(), &args.keys)?, Room::of(&filter));
    let (mut new, mut selection) = (Vec::new(), Selection::default());
    scan(args, scheme, Output::new()?, |batch, rows, output| {
        new.resize(bitmap::words(rows.hashes().len()), 0);
        filter.insert_hashes(rows.hashes(), rows.kinds(), Some(&mut new))?;
        selection.start(rows);
        let end = selection.add(rows, 0..rows.hashes().len(), &new, &mut room);
        let mut waiting = 0..end.unwrap_or(batch.lines.len());
        while !waiting.is_empty() {
            if output.print(batch, &selection, &mut waiting)?.is_break() {
                return Ok(Flow::Break(()));
            }
        }
        end.map_or(Ok(Flow::Continue(())), |_| Err(room.exhausted()))
    })
}

fn with_state(args: &Dedup, path: &Path) -> Result<()> {
    let (state, scheme) = State::open(args, path)?;
    state.keep_saved(args.save_every, |state| {
        let (mut saving, output) = (Saving::new(state), Output::new()?.in_whole_lines());
        scan(args, scheme, output, |batch, rows, output| saving.take(batch, rows, output))
    })
}

/// Hands `take` the hashed rows of each batch, in order.
fn scan(
    args: &Dedup,
    scheme: Scheme,
    mut output: Output,
    mut take: impl FnMut(&Batch, &Rows, &mut Output) -> Result<Flow> + Send,
) -> Result<()> {
    let mut input = Input::new(&args.keys, scheme.wanted)?;
    // Lines may be on their way to the terminal, unless they go to a file.
    if !output.is_file() {
        input.hide_progress();
    }
    let read = |batch: &mut Batch, rows: &mut Rows| {
        rows.read(scheme, batch);
        Ok(())
    };
    let mut owes_header = args.header;
    let tally = input.scan("reading", read, |batch, rows| {
        if let Some(header) = batch.header.filter(|_| std::mem::take(&mut owes_header))
            && output.print_line(header)?.is_break()
        {
            return Ok(Flow::Break(()));
        }
        take(batch, rows, &mut output)
    })?;
    tally.report()
}
