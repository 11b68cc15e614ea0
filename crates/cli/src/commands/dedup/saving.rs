//! Taking rows into a filter that may be saved at any moment.
//!
//! A key cannot be taken out again, so it goes in only after its line is written. A probe finds the
//! new keys beforehand, and a set of its own finds their repeats.

use super::filter::Room;
use super::output::Output;
use super::rows::{Rows, Selection};
use super::state::State;
use crate::input::{Batch, Flow};
use anyhow::Result;
use bloomline::{KeyHash, Probe, bitmap};
use std::ops::Range;

pub struct Saving<'a> {
    state: &'a State,
    room: Room,
    /// A repeat renews its key, so it is inserted too.
    is_window: bool,
    selection: Selection,
    /// A bitmap of the step's hashes.
    new: Vec<u64>,
    /// The step's keys that the filter lacks.
    absent: foldhash::HashSet<KeyHash>,
    /// Those keys, in order.
    fresh: Vec<KeyHash>,
}

impl<'a> Saving<'a> {
    pub fn new(state: &'a State) -> Self {
        let (room, is_window) = state.with_filter(|filter| (Room::of(filter), filter.is_window()));
        let (selection, new, absent, fresh) = Default::default();
        Self { state, room, is_window, selection, new, absent, fresh }
    }

    /// Works in steps within which a window forgets nothing, so that one probe answers for each.
    pub fn take(&mut self, batch: &Batch, rows: &Rows, output: &mut Output) -> Result<Flow> {
        self.selection.start(rows);
        let mut waiting = 0..0;
        while waiting.end < batch.lines.len() {
            let first = rows.hashes_before(waiting.end);
            let most = self.state.with_filter(|filter| filter.expire())?;
            // A row's keys stay together.
            waiting.end = match first.saturating_add(most) {
                end if end < rows.hashes().len() => rows.row_of(end - 1) + 1,
                _ => batch.lines.len(),
            };
            let step = first..rows.hashes_before(waiting.end);
            self.find_new(&rows.hashes()[step.clone()]);
            let full_at = self.selection.add(rows, step, &self.new, &mut self.room);
            waiting.end = full_at.unwrap_or(waiting.end);
            if self.print_and_insert(batch, rows, output, &mut waiting)?.is_break() {
                return Ok(Flow::Break(()));
            }
            if full_at.is_some() {
                return Err(self.room.exhausted());
            }
        }
        Ok(Flow::Continue(()))
    }

    fn find_new(&mut self, hashes: &[KeyHash]) {
        let Self { new, absent, fresh, .. } = self;
        new.resize(bitmap::words(hashes.len()), 0);
        self.state.with_filter(|filter| filter.contains_hashes(hashes, new));
        bitmap::invert(new, hashes.len());
        absent.clear();
        fresh.clear();
        for (word, hashes) in new.iter_mut().zip(hashes.chunks(64)) {
            for bit in bitmap::ones(&[*word]) {
                if absent.insert(hashes[bit]) {
                    fresh.push(hashes[bit]);
                } else {
                    *word &= !(1 << bit);
                }
            }
        }
    }

    fn print_and_insert(
        &self,
        batch: &Batch,
        rows: &Rows,
        output: &mut Output,
        waiting: &mut Range<usize>,
    ) -> Result<Flow> {
        let first = rows.hashes_before(waiting.start);
        let mut new = bitmap::ones(&self.new).map(|index| first + index).peekable();
        let mut fresh = &self.fresh[..];
        while !Range::is_empty(waiting) {
            if !self.state.start_writing() {
                return Ok(Flow::Break(()));
            }
            let start = rows.hashes_before(waiting.start);
            let printed = output.print(batch, &self.selection, waiting);
            let end = rows.hashes_before(waiting.start);
            let written = if self.is_window {
                &rows.hashes()[start..end]
            } else {
                let count = std::iter::from_fn(|| new.next_if(|&hash| hash < end)).count();
                fresh.split_off(..count).expect("each new hash is a fresh key")
            };
            self.state.finish_writing(written, rows.kinds())?;
            if printed?.is_break() {
                return Ok(Flow::Break(()));
            }
        }
        Ok(Flow::Continue(()))
    }
}
