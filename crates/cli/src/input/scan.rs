//! Reading one source on several threads.
//!
//! Each thread reads a block, works on it while it is in that core's cache, and then waits for its
//! turn to commit. Reads and commits are each one at a time and in order; the work overlaps both.

use super::batch::{Batch, Flow};
use super::blocks::{Blocks, Buffer, LineTooLong};
use super::lines;
use super::select::Selector;
use super::survey::Survey;
use super::tally::Tally;
use anyhow::{Context, Error, Result, bail};
use bumpalo::Bump;
use std::sync::{Condvar, Mutex};

const NO_PANIC: &str = "a panic ends the process";

/// How far a source has been committed.
pub struct Position<'a> {
    pub name: &'a str,
    /// The number of the next block's first line.
    pub line: u64,
    pub skips_bad_lines: bool,
    pub survey: Survey,
    pub tally: &'a mut Tally,
}

impl Position<'_> {
    /// Counts a batch's rows, once it is committed.
    fn count(&mut self, block: &[u8], batch: &Batch) -> Result<()> {
        self.tally.missing += batch.missing;
        let without_key = batch.missing + batch.dropped.len() as u64;
        self.tally.read += (batch.lines.len() as u64).saturating_sub(without_key);
        let Some((row, message)) = &batch.faults.first else { return Ok(()) };
        self.skip(batch.faults.count, self.line + lines::before(block, row), message)
    }

    /// Counts bad lines, or fails at the first.
    fn skip(&mut self, count: u64, line: u64, message: &str) -> Result<()> {
        let fault = format!("{}:{line}: {message}", self.name);
        if !self.skips_bad_lines {
            bail!("{fault}. --skip-bad-lines goes on past such lines");
        }
        self.tally.skipped += count;
        self.tally.first_skipped.get_or_insert(fault);
        Ok(())
    }

    fn lose_block(&mut self, error: Error) -> Result<()> {
        if !error.is::<LineTooLong>() {
            return Err(error.context(format!("{}:{}", self.name, self.line)));
        }
        self.line += 1;
        self.skip(1, self.line - 1, &error.to_string())
    }
}

/// What commits share.
struct Turn<'a, C> {
    block: u64,
    position: Position<'a>,
    commit: C,
    outcome: Option<Result<Flow>>,
}

pub fn scan<T: Default>(
    blocks: Blocks,
    selector: &Selector,
    position: Position,
    threads: usize,
    work: &(impl Fn(&mut Batch, &mut T) -> Result<()> + Sync),
    commit: &mut (impl FnMut(&Batch, &T) -> Result<Flow> + Send),
) -> Result<Flow> {
    let reader = Mutex::new((blocks, 0));
    let turn = Mutex::new(Turn { block: 0, position, commit, outcome: None });
    let turn_changed = Condvar::new();
    let worker = || {
        // Memory that is freed after each block comes back as page faults.
        let (mut buffer, mut arena, mut output) = (Buffer::default(), Bump::new(), T::default());
        loop {
            arena.reset();
            let (block, text) = {
                let (blocks, count) = &mut *reader.lock().expect(NO_PANIC);
                *count += 1;
                (*count - 1, blocks.next(&mut buffer, selector.row_quoting()))
            };
            let worked = text.map(|text| {
                let (rows, lines) = lines::split(text, selector.row_quoting(), &arena);
                let mut batch = selector.read(text, rows, &arena);
                (text, lines, work(&mut batch, &mut output), batch)
            });

            let is_waiting = |turn: &mut Turn<_>| turn.outcome.is_none() && turn.block != block;
            let mut turn =
                turn_changed.wait_while(turn.lock().expect(NO_PANIC), is_waiting).expect(NO_PANIC);
            if turn.outcome.is_some() {
                return;
            }
            let Turn { position, commit, .. } = &mut *turn;
            let finish = || {
                let (text, lines, result, batch) = match worked {
                    Ok(worked) => worked,
                    Err(error) => return position.lose_block(error).map(|()| None),
                };
                position.survey.look(&batch, text.is_empty()).context(position.name.to_owned())?;
                let flow = result.and_then(|()| commit(&batch, &output))?;
                if flow.is_continue() {
                    position.count(text, &batch)?;
                }
                position.line += lines;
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

    std::thread::scope(|scope| {
        for _ in 1..threads {
            // If the system refuses a thread, the others do its share.
            _ = std::thread::Builder::new().spawn_scoped(scope, worker);
        }
        worker();
    });
    turn.into_inner().expect(NO_PANIC).outcome.expect("workers stop only at an outcome")
}
