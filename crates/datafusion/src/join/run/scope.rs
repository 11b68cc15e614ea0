//! Starts a run, and keeps it for as long as any of its partitions needs it.

use super::state::Run;
use crate::join::exec::Plan;
use datafusion::common::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::ExecutionPlanProperties;
use datafusion::physical_plan::execution_plan::reset_plan_states;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use futures::{StreamExt, stream};
use std::collections::HashSet;
use std::fmt;
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub(in crate::join) struct Scope(Mutex<State>);

#[derive(Default)]
struct State {
    has_run: bool,
    /// A run that not every partition has joined yet.
    open: Option<Open>,
}

struct Open {
    plan: Plan,
    run: Arc<Run>,
    joined: HashSet<usize>,
}

impl Scope {
    pub fn execute(
        &self,
        input: &Plan,
        partition: usize,
        context: &TaskContext,
        new_run: impl FnOnce(&Plan) -> Run,
    ) -> Result<SendableRecordBatchStream> {
        let (plan, run) = self.join(input, partition, new_run)?;
        let batches = plan.execute(partition, run.context(context))?;
        let batches = stream::unfold((batches, run), |(mut batches, run)| async {
            Some((batches.next().await?, (batches, run)))
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(plan.schema(), batches.fuse())))
    }

    /// A partition that is asked for a second time starts a new run.
    fn join(
        &self,
        input: &Plan,
        partition: usize,
        new_run: impl FnOnce(&Plan) -> Run,
    ) -> Result<(Plan, Arc<Run>)> {
        let mut state = self.0.lock().expect("nothing panics under this lock");
        let mut open = match state.open.take().filter(|open| !open.joined.contains(&partition)) {
            Some(open) => open,
            None => {
                // A hash join keeps its table, which the last run's filters have thinned.
                let plan =
                    if state.has_run { reset_plan_states(input.clone())? } else { input.clone() };
                Open { run: Arc::new(new_run(&plan)), plan, joined: HashSet::new() }
            }
        };
        open.joined.insert(partition);
        let joined = (open.plan.clone(), open.run.clone());
        let is_full = open.joined.len() == input.output_partitioning().partition_count();
        *state = State { has_run: true, open: (!is_full).then_some(open) };
        Ok(joined)
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}
