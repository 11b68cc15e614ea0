//! What became of the rows that gave no key.

use crate::report::{self, counted};
use anyhow::{Result, bail};

#[derive(Default)]
#[must_use = "rows without a key are to be reported"]
pub struct Tally {
    /// The rows that gave a key.
    pub(super) read: u64,
    pub(super) missing: u64,
    pub(super) skipped: u64,
    /// The place of the first line that was skipped, and what is wrong with it.
    pub(super) first_skipped: Option<String>,
}

impl Tally {
    /// Tells of the rows without a key. If no row has one, the wrong field was named.
    pub fn report(&self) -> Result<()> {
        if let Some(first) = &self.first_skipped {
            let lines = counted(self.skipped, "bad line");
            report::note(format_args!("skipped {lines}; the first is {first}"));
        }
        match (self.missing, self.read) {
            (0, _) => {}
            (_, 0) => bail!(
                "the key is empty or absent in every row: check --column, --field or --json-field"
            ),
            (missing, _) => report::note(format_args!(
                "{} had no key: the field is empty or absent",
                counted(missing, "row")
            )),
        }
        Ok(())
    }

    /// As `report`, and it spares a filter from being made of nothing but bad lines.
    pub fn report_inserts(&self) -> Result<()> {
        self.report()?;
        if self.skipped > 0 && self.read == 0 {
            bail!("nothing was written: no line could be read");
        }
        Ok(())
    }
}
