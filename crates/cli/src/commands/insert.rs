//! Passes over the input, for the commands that insert.

use crate::input::{Batch, Flow, Input, Tally};
use crate::keys::{Inserts, Scheme};
use anyhow::{Result, bail};
use bloomline::Insert;

/// What one reading of the input found.
pub struct Pass {
    pub keys: usize,
    pub tally: Tally,
}

impl Pass {
    /// Runs `work` on each batch, and `commit` on its output, which says how many keys it had.
    pub fn over<T: Default>(
        input: &Input,
        activity: &'static str,
        work: impl Fn(&mut Batch, &mut T) + Sync,
        mut commit: impl FnMut(&T) -> Result<usize> + Send,
    ) -> Result<Self> {
        let mut keys = 0usize;
        let tally = input.scan(
            activity,
            |batch, output| {
                work(batch, output);
                Ok(())
            },
            |_, output| {
                keys = keys.saturating_add(commit(output)?);
                Ok(Flow::Continue(()))
            },
        )?;
        Ok(Self { keys, tally })
    }

    /// Refuses input that is not what an earlier pass `counted`.
    pub fn check_unchanged(&self, input: &Input, counted: usize) -> Result<()> {
        let changed = input.changed_file().or((self.keys != counted).then_some("the input"));
        let Some(name) = changed else { return Ok(()) };
        bail!(
            "nothing was written: {name} changed between counting its keys and inserting them. \
             Wait until it is complete, or give --capacity to read it only once"
        )
    }
}

pub fn insert(filter: &mut (impl Insert + Send), input: &Input, scheme: Scheme) -> Result<Pass> {
    let read = |batch: &mut Batch, inserts: &mut _| scheme.read_inserts(batch, inserts);
    Pass::over(input, "inserting", read, |inserts: &Inserts| {
        inserts.insert_into(filter)?;
        Ok(inserts.count)
    })
}

/// Counts the keys, and leaves them to be read again.
pub fn count<T: Default>(
    input: &mut Input,
    work: impl Fn(&mut Batch, &mut T) + Sync,
    count: fn(&T) -> usize,
) -> Result<usize> {
    input.make_rereadable()?;
    Ok(Pass::over(input, "counting", work, |output| Ok(count(output)))?.keys)
}
