//! The operators. Each has one input, and keeps its schema, partitions and order.

use super::run::{Probes, Run, Scope};
use super::spec::{Keyed, ProbeSpec, SourceSpec};
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::utils::take_function_args;
use datafusion::common::{Result, Statistics};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::execution_plan::CardinalityEffect;
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, MetricsSet};
use datafusion::physical_plan::statistics::{ChildStats, StatisticsArgs};
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties, apply_expression_roots,
};
use std::fmt;
use std::sync::Arc;

pub(super) type Plan = Arc<dyn ExecutionPlan>;

#[derive(Clone, Debug)]
pub(super) enum Role {
    /// Stands above a group of joins, and owns their filters while they run.
    Scope {
        max_bytes: usize,
    },
    Source(Arc<SourceSpec>),
    Probe(Arc<[ProbeSpec]>),
}

#[derive(Debug)]
pub(super) struct JoinFilterExec {
    role: Role,
    input: Plan,
    metrics: ExecutionPlanMetricsSet,
    scope: Scope,
}

impl JoinFilterExec {
    pub fn above(input: Plan, role: Role) -> Plan {
        Arc::new(Self { role, input, metrics: Default::default(), scope: Scope::default() })
    }

    /// Tells `run` of this plan's operators, but not of those in a scope of their own.
    fn enrol(plan: &Plan, run: &mut Run) {
        if let Some(exec) = plan.downcast_ref::<Self>() {
            match &exec.role {
                Role::Scope { .. } => return,
                Role::Source(spec) => run.add_source(spec, &exec.input, &exec.metrics),
                Role::Probe(_) => {}
            }
        }
        plan.children().into_iter().for_each(|child| Self::enrol(child, run));
    }

    fn keys(&self) -> Vec<&Keyed> {
        match &self.role {
            Role::Scope { .. } => Vec::new(),
            Role::Source(spec) => spec.filters.iter().collect(),
            Role::Probe(specs) => specs.iter().map(|spec| &spec.key).collect(),
        }
    }
}

impl DisplayAs for JoinFilterExec {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        if format != DisplayFormatType::TreeRender {
            write!(f, "{}: ", self.name())?;
        }
        if let Role::Scope { max_bytes } = self.role {
            return write!(f, "max_bytes={max_bytes}");
        }
        let keys: Vec<String> = self.keys().iter().map(ToString::to_string).collect();
        write!(f, "filters=[{}]", keys.join(", "))
    }
}

impl ExecutionPlan for JoinFilterExec {
    fn name(&self) -> &str {
        match self.role {
            Role::Scope { .. } => "BloomScopeExec",
            Role::Source(_) => "BloomBuildExec",
            Role::Probe(_) => "BloomProbeExec",
        }
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.input.properties()
    }

    fn maintains_input_order(&self) -> Vec<bool> {
        vec![true]
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false]
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&PhysicalExprRef) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        apply_expression_roots(self.keys().into_iter().flat_map(|key| key.columns.clone()), visit)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Plan>) -> Result<Plan> {
        let [input] = take_function_args(self.name(), children)?;
        Ok(Self::above(input, self.role.clone()))
    }

    fn execute(
        &self,
        partition: usize,
        context: Arc<TaskContext>,
    ) -> Result<SendableRecordBatchStream> {
        if let Role::Scope { max_bytes } = self.role {
            return self.scope.execute(&self.input, partition, &context, |plan| {
                let mut run = Run::new(max_bytes, &context);
                Self::enrol(plan, &mut run);
                run
            });
        }
        match (&self.role, Run::of(&context)?) {
            (Role::Source(spec), Some(run)) => {
                run.source(spec.filters[0].filter)?.replay(partition, &context)
            }
            (Role::Probe(specs), Some(run)) => {
                Probes::new(specs, &run, &self.metrics, partition)?.thin(&self.input, context)
            }
            // An engine that splits plans may run this part away from its scope.
            _ => self.input.execute(partition, context),
        }
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }

    fn child_stats_requests(&self, partition: Option<usize>) -> Vec<ChildStats> {
        vec![ChildStats::At(partition)]
    }

    fn statistics_from_inputs(
        &self,
        inputs: &[Arc<Statistics>],
        _: &StatisticsArgs,
    ) -> Result<Arc<Statistics>> {
        Ok(Arc::new(Statistics::clone(&inputs[0]).to_inexact()))
    }

    fn cardinality_effect(&self) -> CardinalityEffect {
        CardinalityEffect::LowerEqual
    }
}
