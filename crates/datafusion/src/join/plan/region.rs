//! A join, and all the operators under it that a filter can pass.

use super::operator::{Operator, may_leave_unread};
use crate::join::exec::Plan;
use datafusion::common::Result;
use std::ops::{Deref, Range};

pub(super) type NodeId = usize;

pub(super) struct Node {
    pub plan: Plan,
    pub operator: Operator,
    /// None for an opaque operator, whose inputs lie outside the region.
    pub children: Vec<NodeId>,
    /// This node and all those under it.
    pub subtree: Range<NodeId>,
    pub may_stop_early: bool,
}

/// Parents come before their children.
pub(super) struct Region(Vec<Node>);

impl Region {
    pub const ROOT: NodeId = 0;

    pub fn new(root: &Plan, may_stop_early: bool) -> Result<Self> {
        let mut region = Self(Vec::new());
        region.add(root, may_stop_early)?;
        Ok(region)
    }

    fn add(&mut self, plan: &Plan, may_stop_early: bool) -> Result<NodeId> {
        let (id, operator) = (self.len(), Operator::of(plan)?);
        let inputs =
            if matches!(operator, Operator::Opaque) { Vec::new() } else { plan.children() };
        let children = Vec::new();
        self.0.push(Node {
            plan: plan.clone(),
            operator,
            children,
            subtree: id..id,
            may_stop_early,
        });
        for (index, input) in inputs.into_iter().enumerate() {
            let child = self.add(input, may_leave_unread(plan, index, may_stop_early))?;
            self.0[id].children.push(child);
        }
        self.0[id].subtree.end = self.len();
        Ok(id)
    }
}

impl Deref for Region {
    type Target = [Node];

    fn deref(&self) -> &[Node] {
        &self.0
    }
}
