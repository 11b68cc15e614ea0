//! What each of DataFusion's operators lets a filter do. One that is not listed allows nothing.

use crate::join::exec::Plan;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{JoinSide, JoinType, NullEquality, Result};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr_common::physical_expr::is_volatile;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateOutputMode};
use datafusion::physical_plan::buffer::BufferExec;
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::coop::CooperativeExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::utils::build_join_schema;
use datafusion::physical_plan::joins::{HashJoinExec, SortMergeJoinExec};
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::sorts::sort_preserving_merge::SortPreservingMergeExec;
use datafusion::physical_plan::union::{InterleaveExec, UnionExec};
use datafusion::physical_plan::windows::{BoundedWindowAggExec, WindowAggExec};
use datafusion::physical_plan::{Partitioning, WindowExpr};
use std::sync::Arc;

/// For each output column, what it is in terms of one input, if a filter on it may move there.
pub(super) type Columns = Vec<Option<Origin>>;

#[derive(Clone)]
pub(super) struct Origin {
    pub expression: PhysicalExprRef,
    /// It only compares equal to the column, as 0.0 does to -0.0.
    pub is_only_equal: bool,
}

pub(super) enum Operator {
    /// A scan, or anything that a filter must not pass.
    Opaque,
    /// Gives one row for each of its input's.
    Map {
        columns: Columns,
        is_costly: bool,
    },
    Filter(Columns),
    /// Computes over all the rows that share a key. `is_partial` if another one finishes its work.
    Grouping {
        columns: Columns,
        is_partial: bool,
    },
    Union(Columns),
    Join(Join),
}

pub(super) struct Join {
    pub kind: JoinType,
    /// The keys of the left side, and those of the right.
    pub keys: [Vec<PhysicalExprRef>; 2],
    pub columns: [Columns; 2],
    /// Whether a side's rows that match nothing have no effect on the result.
    pub drops_unmatched: [bool; 2],
    pub nulls_match: bool,
    /// It reads all of its left side before any of the right.
    pub builds_left: bool,
    /// Whether it relies on the order of a side's keys: to merge, or to prune a scan by their range.
    pub orders_keys: [bool; 2],
}

impl Operator {
    pub fn of(plan: &Plan) -> Result<Self> {
        // With fewer rows coming in, a volatile expression would give other values to the rest.
        let mut has_volatile = false;
        plan.apply_expressions(&mut |expression| {
            has_volatile |= is_volatile(expression);
            Ok(TreeNodeRecursion::Continue)
        })?;
        if has_volatile {
            return Ok(Self::Opaque);
        }
        if let Some(mut join) = Join::of(plan) {
            if plan.fetch().is_some() {
                join.columns.iter_mut().for_each(|columns| columns.fill(None));
            }
            return Ok(Self::Join(join));
        }
        Ok(if plan.fetch().is_some() { Self::Opaque } else { Self::without_limit(plan) })
    }

    fn without_limit(plan: &Plan) -> Self {
        let Some(&input) = plan.children().first() else { return Self::Opaque };
        let width = plan.schema().fields().len();
        let same = |index| Some(Origin { expression: column(input, index), is_only_equal: false });
        let unchanged = || (0..width).map(same).collect();
        if let Some(projection) = plan.downcast_ref::<ProjectionExec>() {
            let origins = projection.expr().iter().map(|projected| {
                Some(Origin { expression: projected.expr.clone(), is_only_equal: false })
            });
            Self::Map { columns: origins.collect(), is_costly: false }
        } else if let Some(filter) = plan.downcast_ref::<FilterExec>() {
            let kept = filter.projection().as_ref();
            Self::Filter(
                kept.map_or_else(unchanged, |kept| kept.iter().copied().map(same).collect()),
            )
        } else if let Some(aggregate) = plan.downcast_ref::<AggregateExec>() {
            let groups = aggregate.group_expr();
            if groups.has_grouping_set() || aggregate.limit_options().is_some() {
                return Self::Opaque;
            }
            let columns =
                (0..width).map(|index| groups.expr().get(index).map(|(key, _)| equal(key)));
            let is_partial = aggregate.mode().output_mode() == AggregateOutputMode::Partial;
            Self::Grouping { columns: columns.collect(), is_partial }
        } else if let Some(windows) = windows(plan) {
            let input_width = input.schema().fields().len();
            let columns = (0..width).map(|index| {
                let key = (index < input_width).then(|| column(input, index))?;
                windows
                    .iter()
                    .all(|window| window.partition_by().contains(&key))
                    .then(|| equal(&key))
            });
            Self::Grouping { columns: columns.collect(), is_partial: false }
        } else if plan.is::<UnionExec>() || plan.is::<InterleaveExec>() {
            Self::Union(unchanged())
        } else if let Some(repartition) = plan.downcast_ref::<RepartitionExec>() {
            let is_costly = !matches!(repartition.partitioning(), Partitioning::RoundRobinBatch(_));
            Self::Map { columns: unchanged(), is_costly }
        } else if plan.is::<SortExec>() || plan.is::<SortPreservingMergeExec>() {
            Self::Map { columns: unchanged(), is_costly: true }
        } else if plan.is::<CoalescePartitionsExec>()
            || plan.is::<CooperativeExec>()
            || plan.is::<BufferExec>()
        {
            Self::Map { columns: unchanged(), is_costly: false }
        } else {
            Self::Opaque
        }
    }

    /// How the output's columns lie in one of the inputs.
    pub fn columns(&self, input: usize) -> &[Option<Origin>] {
        match self {
            Self::Opaque => &[],
            Self::Join(join) => &join.columns[input],
            Self::Map { columns, .. }
            | Self::Filter(columns)
            | Self::Grouping { columns, .. }
            | Self::Union(columns) => columns,
        }
    }
}

impl Join {
    fn of(plan: &Plan) -> Option<Self> {
        if let Some(join) = plan.downcast_ref::<HashJoinExec>() {
            let projection = join.projection.as_deref();
            let found = Self::new(plan, join.join_type, &join.on, projection, join.null_equality);
            // `NOT IN` also asks whether a side is empty, and whether it has a null.
            let drops_unmatched = found.drops_unmatched.map(|drops| drops && !join.null_aware);
            let orders_keys = [!plan.dynamic_expressions_produced().is_empty(), false];
            return Some(Self { drops_unmatched, builds_left: true, orders_keys, ..found });
        }
        let join = plan.downcast_ref::<SortMergeJoinExec>()?;
        Some(Self::new(
            plan,
            join.join_type,
            &join.on,
            join.projection.as_deref(),
            join.null_equality,
        ))
    }

    fn new(
        plan: &Plan,
        kind: JoinType,
        on: &[(PhysicalExprRef, PhysicalExprRef)],
        projection: Option<&[usize]>,
        nulls: NullEquality,
    ) -> Self {
        use JoinType::*;
        let inputs = plan.children();
        let keys: [Vec<_>; 2] = <(Vec<_>, Vec<_>)>::from_iter(on.iter().cloned()).into();
        // A side that is padded with nulls takes no filter from above: with fewer of its rows, the
        // join would make padded rows that the query doesn't have.
        let (drops_unmatched, takes_filters) = match kind {
            Inner | LeftSemi | RightSemi => ([true, true], [true, true]),
            Left | LeftAnti | LeftMark => ([false, true], [true, false]),
            Right | RightAnti | RightMark => ([true, false], [false, true]),
            Full => ([false, false], [false, false]),
        };
        let (_, all) = build_join_schema(&inputs[0].schema(), &inputs[1].schema(), &kind);
        let output =
            projection.map_or(all.clone(), |kept| kept.iter().map(|&at| all[at].clone()).collect());
        let origin = |side: usize, from: JoinSide, index: usize| {
            let from = [JoinSide::Left, JoinSide::Right].iter().position(|&side| side == from)?;
            let expression = column(inputs[from], index);
            if !takes_filters[side] || !takes_filters[from] {
                None
            } else if from == side {
                Some(Origin { expression, is_only_equal: false })
            } else {
                Some(equal(&keys[side][keys[from].iter().position(|key| key == &expression)?]))
            }
        };
        let columns =
            [0, 1].map(|side| output.iter().map(|at| origin(side, at.side, at.index)).collect());
        let nulls_match = nulls == NullEquality::NullEqualsNull;
        Self {
            kind,
            keys,
            columns,
            drops_unmatched,
            nulls_match,
            builds_left: false,
            orders_keys: [true; 2],
        }
    }
}

/// Whether some rows of an input may go unread, given whether some of `plan`'s own may.
pub(super) fn may_leave_unread(plan: &Plan, input: usize, may_stop_early: bool) -> bool {
    let reads_all = plan.is::<SortExec>()
        || plan.downcast_ref::<AggregateExec>().is_some_and(|plan| plan.limit_options().is_none())
        || (plan.is::<HashJoinExec>() && input == 0);
    !reads_all && (may_stop_early || plan.fetch().is_some())
}

fn windows(plan: &Plan) -> Option<&[Arc<dyn WindowExpr>]> {
    let bounded = plan.downcast_ref::<BoundedWindowAggExec>().map(|plan| plan.window_expr());
    bounded.or_else(|| Some(plan.downcast_ref::<WindowAggExec>()?.window_expr()))
}

fn column(plan: &Plan, index: usize) -> PhysicalExprRef {
    Arc::new(Column::new(plan.schema().field(index).name(), index))
}

fn equal(expression: &PhysicalExprRef) -> Origin {
    Origin { expression: expression.clone(), is_only_equal: true }
}
