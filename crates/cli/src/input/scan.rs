//! Reading one source on several threads.
//!
//! Each thread reads a block, works on it while it is in that core's cache, and then waits for its
//! turn to commit. Reads and commits are each one at a time and in order; the work overlaps both.

use super::batch::{Batch, Selector};
use super::blocks::{BLOCK_BYTES, Blocks, Buffer};
use super::source::Source;
use super::table::Column;
use super::{Flow, Input, lines};
use anyhow::{Context, Result, anyhow};
use bumpalo::Bump;
use indicatif::ProgressBar;
use std::sync::{Condvar, Mutex};

const NO_PANIC: &str = "a panic ends the process";

/// What commits share.
struct Turn<C> {
    block: u64,
    /// The number of the block's first line.
    line: u64,
    commit: C,
    outcome: Option<Result<Flow>>,
}

pub fn scan<T: Default>(
    input: &Input,
    source: &Source,
    progress: &ProgressBar,
    work: &(impl Fn(&Batch, &mut T) -> Result<()> + Sync),
    commit: &mut (impl FnMut(&Batch, &T) -> Result<Flow> + Send),
) -> Result<Flow> {
    let at = |line: u64| format!("{}:{line}", source.name);
    let mut blocks = Blocks::new(source.open(progress).with_context(|| source.name.clone())?);
    let mut line = 1;
    let selector = selector(input, &mut blocks, &mut line).with_context(|| at(line))?;

    let reader = Mutex::new((blocks, 0));
    let turn = Mutex::new(Turn { block: 0, line, commit, outcome: None });
    let turn_changed = Condvar::new();
    let worker = || {
        // Memory that is freed after each block comes back as page faults.
        let (mut buffer, mut arena, mut output) = (Buffer::default(), Bump::new(), T::default());
        loop {
            arena.reset();
            let (block, text) = {
                let (blocks, count) = &mut *reader.lock().expect(NO_PANIC);
                *count += 1;
                (*count - 1, blocks.next(&mut buffer, selector.quoting()))
            };
            let worked = text.map(|text| {
                let (rows, lines) = lines::split(text, selector.quoting(), &arena);
                let (batch, fault) = Batch::parse(rows, &selector, input.scheme, &arena);
                (text, lines, work(&batch, &mut output), batch, fault)
            });

            let is_waiting = |turn: &mut Turn<_>| turn.outcome.is_none() && turn.block != block;
            let mut turn =
                turn_changed.wait_while(turn.lock().expect(NO_PANIC), is_waiting).expect(NO_PANIC);
            if turn.outcome.is_some() {
                return;
            }
            let finish = || {
                let (text, lines, result, batch, fault) = worked.with_context(|| at(turn.line))?;
                let flow = result.and_then(|()| (turn.commit)(&batch, &output))?;
                if let Some(fault) = fault.filter(|_| flow.is_continue()) {
                    let line = turn.line + lines::before(text, fault.row);
                    return Err(anyhow!(fault.message).context(at(line)));
                }
                turn.line += lines;
                Ok((flow.is_break() || text.is_empty()).then_some(flow))
            };
            turn.outcome = finish().transpose();
            turn.block += 1;
            let is_over = turn.outcome.is_some();
            drop(turn);
            turn_changed.notify_all();
            if is_over {
                return;
            }
        }
    };

    // A pipe gets one thread: a second, waiting for input, would hold up an error or `--quiet`.
    let is_large_file = source.len().is_some_and(|len| len > BLOCK_BYTES as u64);
    std::thread::scope(|scope| {
        for _ in 1..if is_large_file { input.threads() } else { 1 } {
            // If the system refuses a thread, the others do its share.
            _ = std::thread::Builder::new().spawn_scoped(scope, worker);
        }
        worker();
    });
    turn.into_inner().expect(NO_PANIC).outcome.expect("workers stop only at an outcome")
}

fn selector(input: &Input, blocks: &mut Blocks, line: &mut u64) -> Result<Selector> {
    let args = input.args;
    Ok(match (&args.column, args.delimiter, args.field) {
        (Some(name), delimiter, _) => {
            Column::find(blocks, name, delimiter, line)?.map_or(Selector::Line, Selector::Column)
        }
        (None, None, None) => Selector::Line,
        (None, delimiter, field) => Selector::Field {
            delimiter: delimiter.unwrap_or(b'\t'),
            index: field.map_or(0, |field| field.get() - 1),
        },
    })
}
