//! What the operators of one execution share. They find it through their task context.

use super::memory::Budget;
use super::source::Source;
use crate::join::exec::Plan;
use crate::join::spec::{ProbeSpec, SourceSpec};
use datafusion::common::{Result, exec_datafusion_err, internal_datafusion_err};
use datafusion::execution::TaskContext;
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, Weak};

pub(in crate::join) struct Run {
    budget: Arc<Budget>,
    /// By the number of each of their filters.
    sources: HashMap<usize, Arc<Source>>,
    /// Each probe's input with the filters pushed into it, by the address of the probe's specs.
    inputs: Mutex<HashMap<usize, Arc<OnceLock<Plan>>>>,
}

impl Run {
    pub fn new(max_bytes: usize, context: &TaskContext) -> Self {
        let budget = Budget::new(max_bytes, context.memory_pool());
        Self { budget, sources: HashMap::new(), inputs: Mutex::default() }
    }

    pub fn add_source(
        &mut self,
        spec: &Arc<SourceSpec>,
        input: &Plan,
        metrics: &ExecutionPlanMetricsSet,
    ) {
        let source =
            Arc::new(Source::new(spec.clone(), input.clone(), self.budget.clone(), metrics));
        self.sources.extend(spec.filters.iter().map(|keyed| (keyed.filter, source.clone())));
    }

    /// A context for the operators of this run. A run owns tasks that hold their context, so a strong
    /// link back would keep them from ever being cancelled.
    pub(super) fn context(self: &Arc<Self>, outer: &TaskContext) -> Arc<TaskContext> {
        Arc::new(TaskContext::new(
            outer.task_id(),
            outer.session_id(),
            outer.session_config().clone().with_extension(Arc::new(Arc::downgrade(self))),
            outer.scalar_functions().clone(),
            outer.higher_order_functions().clone(),
            outer.aggregate_functions().clone(),
            outer.window_functions().clone(),
            outer.runtime_env(),
        ))
    }

    pub fn of(context: &TaskContext) -> Result<Option<Arc<Self>>> {
        let link = context.session_config().get_extension::<Weak<Self>>();
        let run = link.map(|link| {
            link.upgrade().ok_or_else(|| exec_datafusion_err!("the query was cancelled"))
        });
        run.transpose()
    }

    pub fn source(&self, filter: usize) -> Result<Arc<Source>> {
        let source = self.sources.get(&filter).cloned();
        source.ok_or_else(|| {
            internal_datafusion_err!("join filter #{filter} has lost its BloomBuildExec")
        })
    }

    /// The partitions of a scan share out its files, so they must all run one copy of it.
    pub(super) fn input_of(&self, probe: &Arc<[ProbeSpec]>) -> Arc<OnceLock<Plan>> {
        let mut inputs = self.inputs.lock().expect("nothing panics under this lock");
        inputs.entry(Arc::as_ptr(probe).addr()).or_default().clone()
    }
}
