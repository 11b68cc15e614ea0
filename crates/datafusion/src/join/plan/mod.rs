//! The optimizer rule. `operator` and `trace` say where a filter is sound, `estimate` and `choose`
//! say where it pays, and this file puts it there.

mod choose;
mod estimate;
mod operator;
mod region;
mod trace;

use super::exec::{JoinFilterExec, Plan, Role};
use super::options::JoinFilterOptions;
use choose::Additions;
use datafusion::common::Result;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::TreeNode;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlanProperties;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use datafusion::physical_plan::recursive_query::RecursiveQueryExec;
use operator::Operator;
use region::{NodeId, Region};
pub(super) use trace::equal_means_same;

#[derive(Debug)]
pub(super) struct PlaceJoinFilters;

impl PhysicalOptimizerRule for PlaceJoinFilters {
    fn optimize(&self, plan: Plan, config: &ConfigOptions) -> Result<Plan> {
        let options = JoinFilterOptions::of(config);
        if options.join_filters { place(plan, false, &options) } else { Ok(plan) }
    }

    fn name(&self) -> &str {
        "bloomline_join_filters"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

/// `may_stop_early` says that a limit above may leave some of `plan`'s rows unread.
fn place(plan: Plan, may_stop_early: bool, options: &JoinFilterOptions) -> Result<Plan> {
    if plan.is::<RecursiveQueryExec>() || plan.is::<JoinFilterExec>() {
        return Ok(plan);
    }
    if !matches!(Operator::of(&plan)?, Operator::Join(_)) || may_never_end(&plan)? {
        return place_below(plan, may_stop_early, options);
    }
    let region = Region::new(&plan, may_stop_early)?;
    let mut additions = choose::filters(&region, options.force_join_filters)?;
    let has_filters = additions.iter().any(|added| added.source.is_some());
    let plan = rebuild(&region, Region::ROOT, &mut additions, options)?;
    let scope = Role::Scope { max_bytes: options.join_filter_memory };
    Ok(if has_filters { JoinFilterExec::above(plan, scope) } else { plan })
}

fn place_below(plan: Plan, may_stop_early: bool, options: &JoinFilterOptions) -> Result<Plan> {
    let children = plan.children().into_iter().enumerate().map(|(index, child)| {
        place(child.clone(), operator::may_leave_unread(&plan, index, may_stop_early), options)
    });
    let children = children.collect::<Result<_>>()?;
    replace_children_if_necessary(plan, children)
}

/// A filter waits for the last of its keys.
fn may_never_end(plan: &Plan) -> Result<bool> {
    plan.exists(|plan| Ok(plan.boundedness().is_unbounded() || plan.is::<RecursiveQueryExec>()))
}

fn rebuild(
    region: &Region,
    id: NodeId,
    additions: &mut [Additions],
    options: &JoinFilterOptions,
) -> Result<Plan> {
    let node = &region[id];
    let mut plan = if node.children.is_empty() {
        place_below(node.plan.clone(), node.may_stop_early, options)?
    } else {
        let children =
            node.children.iter().map(|&child| rebuild(region, child, additions, options));
        replace_children_if_necessary(node.plan.clone(), children.collect::<Result<_>>()?)?
    };
    let Additions { before, source, after } = std::mem::take(&mut additions[id]);
    let probe = |specs: Vec<_>| (!specs.is_empty()).then(|| Role::Probe(specs.into()));
    let source = source.map(|spec| Role::Source(spec.into()));
    for role in [probe(before), source, probe(after)].into_iter().flatten() {
        plan = JoinFilterExec::above(plan, role);
    }
    Ok(plan)
}
