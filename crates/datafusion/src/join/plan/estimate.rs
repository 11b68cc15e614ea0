//! Guesses at how many rows each node gives. They decide only which filters are worth adding.

use super::operator::Operator;
use super::region::{NodeId, Region};
use crate::join::exec::Plan;
use datafusion::common::{JoinType, Result};
use datafusion::datasource::physical_plan::FileScanConfig;
use datafusion::datasource::source::DataSourceExec;
use datafusion::physical_expr::expressions::DynamicFilterPhysicalExpr;
use datafusion::physical_expr::split_conjunction;
use datafusion::physical_plan::statistics::{StatisticsArgs, StatisticsContext};

const UNKNOWN_ROWS: f64 = 1e6;
const UNKNOWN_SELECTIVITY: f64 = 0.2;
const ROWS_IN_A_GROUP: f64 = 4.0;

/// A set of nodes that thin rows, such as `WHERE` clauses. Filters carry their effect to other
/// tables, and a set counts each once, by whatever ways it arrives. In a very large plan, some
/// share a bit.
pub(super) type Causes = u128;

pub(super) struct Estimates {
    /// Each node's rows if nothing were thinned.
    pub full_rows: Vec<f64>,
    /// What each node adds to its inputs' causes, by itself or through its filters.
    own: Vec<Causes>,
    causes: Vec<Causes>,
    /// The share of rows that each cause keeps.
    selectivities: Vec<f64>,
    /// The causes that are expected to drop rows. The others are whole tables, which only might.
    pub selective: Causes,
    /// The tables whose size is not known.
    pub unsized_tables: Causes,
}

impl Estimates {
    pub fn new(region: &Region) -> Result<Self> {
        let statistics = StatisticsContext::new();
        let rows = |plan: &Plan| -> Result<Option<f64>> {
            let found = statistics.compute_arc(plan, &StatisticsArgs::new())?;
            Ok(found.num_rows.get_value().map(|&rows| rows.max(1) as f64))
        };
        let mut new = Self {
            full_rows: vec![0.0; region.len()],
            own: vec![0; region.len()],
            causes: vec![0; region.len()],
            selectivities: Vec::new(),
            selective: 0,
            unsized_tables: 0,
        };
        for (id, node) in region.iter().enumerate().rev() {
            let inputs = thinning_inputs(region, id).iter().map(|&child| new.full_rows[child]);
            let (largest, total) = (inputs.clone().fold(1.0, f64::max), inputs.sum());
            let (full_rows, selectivity) = match &node.operator {
                Operator::Opaque => match rows(&node.plan)? {
                    None => {
                        new.unsized_tables |= new.next_cause();
                        (UNKNOWN_ROWS, Some(0.5))
                    }
                    Some(rows) if filters_itself(region, id) => (rows, Some(UNKNOWN_SELECTIVITY)),
                    Some(rows) => (rows, Some(1.0)),
                },
                Operator::Filter(_) => {
                    let known = rows(&node.plan)?.zip(rows(&region[node.children[0]].plan)?);
                    // DataFusion expects every row to pass a range on a column of unknown bounds.
                    let share = known.map(|(kept, all)| kept / all).filter(|&share| share < 1.0);
                    (largest, Some(share.unwrap_or(UNKNOWN_SELECTIVITY)))
                }
                Operator::Grouping { is_partial: false, .. } => (largest / ROWS_IN_A_GROUP, None),
                Operator::Union(_) => (total, None),
                _ => (largest, None),
            };
            new.full_rows[id] = full_rows;
            new.own[id] = selectivity.map_or(0, |selectivity| new.add_cause(selectivity));
        }
        new.spread(region);
        Ok(new)
    }

    fn next_cause(&self) -> Causes {
        Causes::rotate_left(1, self.selectivities.len() as u32)
    }

    fn add_cause(&mut self, selectivity: f64) -> Causes {
        let cause = self.next_cause();
        self.selectivities.push(selectivity);
        self.selective |= if selectivity < 1.0 { cause } else { 0 };
        cause
    }

    fn spread(&mut self, region: &Region) {
        for (id, node) in region.iter().enumerate().rev() {
            let inputs = match &node.operator {
                Operator::Join(join) if join.drops_unmatched == [true; 2] => &node.children,
                _ => thinning_inputs(region, id),
            };
            self.causes[id] =
                inputs.iter().fold(self.own[id], |all, &input| all | self.causes[input]);
        }
    }

    /// Records a filter from `source` on the rows of `target`.
    pub fn add_filter(&mut self, region: &Region, source: NodeId, target: NodeId) {
        self.own[target] |= self.causes[source];
        self.spread(region);
    }

    pub fn causes(&self, node: NodeId) -> Causes {
        self.causes[node]
    }

    pub fn rows(&self, node: NodeId) -> f64 {
        let shares = self.selectivities.iter().zip(0..Causes::BITS);
        let applied = shares.filter(|&(_, bit)| self.causes[node] >> bit & 1 == 1);
        applied.fold(self.full_rows[node], |rows, (share, _)| rows * share).max(1.0)
    }
}

/// The inputs whose size the node's own follows.
fn thinning_inputs(region: &Region, id: NodeId) -> &[NodeId] {
    use JoinType::*;
    let children = &region[id].children;
    match &region[id].operator {
        Operator::Join(join) if matches!(join.kind, LeftSemi | LeftAnti | LeftMark) => {
            &children[..1]
        }
        Operator::Join(join) if matches!(join.kind, RightSemi | RightAnti | RightMark) => {
            &children[1..]
        }
        _ => children,
    }
}

/// Whether a scan has taken over a `WHERE` clause, which its statistics don't show.
fn filters_itself(region: &Region, id: NodeId) -> bool {
    let mut above = region[..id].iter().rev().take_while(|node| node.subtree.contains(&id));
    let consumer = above.find(|node| !matches!(node.operator, Operator::Map { .. }));
    let predicate = (region[id].plan.downcast_ref::<DataSourceExec>()).and_then(|scan| {
        scan.data_source().downcast_ref::<FileScanConfig>()?.file_source().filter()
    });
    !consumer.is_some_and(|node| matches!(node.operator, Operator::Filter(_)))
        && predicate.is_some_and(|predicate| {
            split_conjunction(&predicate).iter().any(|part| !part.is::<DynamicFilterPhysicalExpr>())
        })
}
