//! What the planner tells the operators.

use datafusion::physical_expr::PhysicalExprRef;
use std::fmt;

/// An operator whose rows are read ahead of their use, to make filters of their keys.
#[derive(Debug, Default)]
pub(super) struct SourceSpec {
    pub filters: Vec<Keyed>,
    /// With more rows than this, the filters would cost more than they save.
    pub max_rows: usize,
}

/// One filter's key, as expressions over the rows at hand.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Keyed {
    /// Unique within its scope.
    pub filter: usize,
    pub columns: Vec<PhysicalExprRef>,
}

/// One filter, applied at one place.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct ProbeSpec {
    pub key: Keyed,
    /// The join can match a key that has a null in it, so such rows always pass.
    pub keeps_nulls: bool,
    pub mode: Mode,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mode {
    /// Stands aside while a larger share of the rows passes.
    Thin { max_pass_rate: f64 },
    /// Drops every row that the same filter may have dropped further down. A filter that stands
    /// aside leaves parts of groups, and an expression could fail on their wrong totals.
    Guard,
}

impl fmt::Display for Keyed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns: Vec<String> = self.columns.iter().map(ToString::to_string).collect();
        write!(f, "#{}({})", self.filter, columns.join(", "))
    }
}
