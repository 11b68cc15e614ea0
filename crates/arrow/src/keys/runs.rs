//! A column's hashes, a run of rows at a time.

use super::source::{RUN, Rows, Source};
use crate::error::{Result, external};
use arrow_buffer::NullBuffer;
use bloomline::KeyHash;
use std::ops::Range;

/// A column's keys under one reading. A null row's hash is arbitrary.
pub(crate) struct Keys<'a> {
    pub len: usize,
    pub nulls: Option<NullBuffer>,
    /// Text is read as a type, so whatever lies under a null must be left unread.
    pub(super) can_fail: bool,
    pub(super) source: Source<'a>,
}

impl<'a> Keys<'a> {
    /// Every row's hash, if they lie ready.
    #[inline]
    pub fn ready(&self) -> Option<&[KeyHash]> {
        match &self.source {
            Source::Ready(hashes) => Some(hashes),
            Source::Computed(_) => None,
        }
    }

    pub fn hash(&self, rows: Rows, hashes: &mut [KeyHash]) -> bloomline::Result<()> {
        match (&self.source, &self.nulls) {
            (Source::Ready(all), _) => rows.map(all, hashes, |hash| hash),
            (Source::Computed(hash_rows), Some(nulls)) if self.can_fail => {
                let is_valid = |&slot: &usize| nulls.is_valid(rows.get(slot));
                let slots = Vec::from_iter((0..hashes.len()).filter(is_valid));
                let valid_rows = Vec::from_iter(slots.iter().map(|&slot| rows.get(slot)));
                hash_rows(Rows::At(&valid_rows), &mut hashes[..slots.len()])?;
                // Backwards, so that no hash is overwritten before it has moved.
                slots.iter().enumerate().rev().for_each(|(from, &to)| hashes[to] = hashes[from]);
            }
            (Source::Computed(hash_rows), _) => hash_rows(rows, hashes)?,
        }
        Ok(())
    }

    pub fn hash_all(&self) -> Result<Vec<KeyHash>> {
        let mut all = Vec::with_capacity(self.len);
        self.for_each_run(0..self.len, |_, hashes| {
            all.extend_from_slice(hashes);
            Ok(())
        })?;
        Ok(all)
    }

    /// Hashes now whatever may be refused, so that an insert does not stop half way.
    #[inline]
    pub fn check(&mut self) -> Result<()> {
        if self.can_fail {
            (self.source, self.can_fail) = (Source::Ready(self.hash_all()?.into()), false);
        }
        Ok(())
    }

    /// Passes each hash through `change`.
    pub(super) fn map(
        self,
        change: impl Fn(KeyHash) -> bloomline::Result<KeyHash> + Sync + 'a,
    ) -> Self {
        let (len, nulls, can_fail) = (self.len, self.nulls.clone(), self.can_fail);
        let source = Source::computed(move |rows, hashes| {
            self.hash(rows, hashes)?;
            hashes.iter_mut().try_for_each(|hash| change(*hash).map(|changed| *hash = changed))
        });
        Self { len, nulls, can_fail, source }
    }

    /// Gives the null rows a key.
    pub(super) fn with_nulls_as(self, missing: KeyHash) -> Self {
        let Some(is_null) = self.nulls.as_ref().map(|nulls| !nulls.inner()) else { return self };
        let (len, can_fail) = (self.len, self.can_fail);
        let source = Source::computed(move |rows, hashes| {
            self.hash(rows, hashes)?;
            match rows {
                Rows::From(start) => {
                    let is_null = is_null.slice(start, hashes.len());
                    is_null.set_indices().for_each(|slot| hashes[slot] = missing);
                }
                Rows::At(rows) => {
                    let slots = hashes.iter_mut().zip(rows);
                    slots
                        .filter(|&(_, &row)| is_null.value(row))
                        .for_each(|(hash, _)| *hash = missing);
                }
            }
            Ok(())
        });
        Self { len, nulls: None, can_fail, source }
    }

    /// Calls `each` with a run's first row and its hashes, null rows included.
    pub fn for_each_run(
        &self,
        rows: Range<usize>,
        mut each: impl FnMut(usize, &[KeyHash]) -> bloomline::Result<()>,
    ) -> Result<()> {
        if let Some(hashes) = self.ready() {
            return each(rows.start, &hashes[rows]).map_err(external);
        }
        let mut hashes = vec![KeyHash::default(); rows.len().min(RUN)];
        let hash_run = |start: usize| {
            let hashes = &mut hashes[..RUN.min(rows.end - start)];
            self.hash(Rows::From(start), hashes)?;
            each(start, hashes)
        };
        rows.clone().step_by(RUN).try_for_each(hash_run).map_err(external)
    }

    /// Calls `each` with runs of the rows that are not null, and their hashes.
    pub fn for_each_valid_run(
        &self,
        rows: Range<usize>,
        mut each: impl FnMut(Rows, &[KeyHash]) -> bloomline::Result<()>,
    ) -> Result<()> {
        let Some(nulls) = &self.nulls else {
            return self.for_each_run(rows, |start, hashes| each(Rows::From(start), hashes));
        };
        let validity = nulls.inner().slice(rows.start, rows.len());
        let (mut run, mut hashes, mut count) = ([0; RUN], [KeyHash::default(); RUN], 0);
        let mut flush = |run: &[usize]| {
            let hashes = &mut hashes[..run.len()];
            self.hash(Rows::At(run), hashes)
                .and_then(|()| each(Rows::At(run), hashes))
                .map_err(external)
        };
        for (first, mut word) in rows.step_by(64).zip(validity.bit_chunks().iter_padded()) {
            if count + 64 > RUN {
                flush(&run[..std::mem::take(&mut count)])?;
            }
            while word != 0 {
                run[count] = first + word.trailing_zeros() as usize;
                (count, word) = (count + 1, word & (word - 1));
            }
        }
        flush(&run[..count])
    }
}
