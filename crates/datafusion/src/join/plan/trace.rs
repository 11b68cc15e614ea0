//! Follows a join's keys down one of its sides.
//!
//! Every row of the side takes its key from a row of each place that is reached. So the keys at such
//! a place cover the side's, and a row dropped there costs the side only rows with that key.

use super::operator::{Operator, Origin};
use super::region::{NodeId, Region};
use datafusion::arrow::datatypes::{DataType, Schema};
use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::utils::collect_columns;

/// The output of one node.
#[derive(Clone)]
pub(super) struct Place {
    pub node: NodeId,
    /// Each of the join's keys, if it can be computed here.
    pub keys: Vec<Option<PhysicalExprRef>>,
}

#[derive(Clone)]
pub(super) struct Reach {
    pub place: Place,
    /// No key can be followed further.
    pub is_end: bool,
    /// It is one input of a union, so it has only some of the side's keys.
    pub is_in_union: bool,
    /// Costly work lies between here and the join.
    pub saves_work: bool,
    /// The `WHERE` clause that these rows go to next.
    pub next_filter: Option<Place>,
    /// The aggregates and windows on the way.
    pub groupings: Vec<Place>,
}

pub(super) fn reaches(region: &Region, start: Place) -> Result<Vec<Reach>> {
    let mut found = vec![Reach {
        place: start,
        is_end: true,
        is_in_union: false,
        saves_work: false,
        next_filter: None,
        groupings: Vec::new(),
    }];
    let mut next = 0;
    while let Some(reach) = found.get(next) {
        let below = step_down(region, reach)?;
        found[next].is_end = below.is_empty();
        found.extend(below);
        next += 1;
    }
    Ok(found)
}

fn step_down(region: &Region, from: &Reach) -> Result<Vec<Reach>> {
    let node = &region[from.place.node];
    let mut passed = Reach { next_filter: None, ..from.clone() };
    match node.operator {
        Operator::Opaque => return Ok(Vec::new()),
        Operator::Map { is_costly, .. } => {
            passed.saves_work |= is_costly;
            passed.next_filter.clone_from(&from.next_filter);
        }
        Operator::Filter(_) => passed.next_filter = Some(from.place.clone()),
        Operator::Grouping { is_partial, .. } => {
            passed.saves_work = true;
            passed.groupings.extend((!is_partial).then(|| from.place.clone()));
        }
        Operator::Union(_) => passed.is_in_union = true,
        Operator::Join(_) => passed.saves_work = true,
    }
    let schema = node.plan.schema();
    let mut below = Vec::new();
    for (input, &child) in node.children.iter().enumerate() {
        let keys = from.place.keys.iter().map(|key| match key {
            Some(key) => in_terms_of(key, node.operator.columns(input), &schema),
            None => Ok(None),
        });
        let keys = keys.collect::<Result<Vec<_>>>()?;
        if keys.iter().any(Option::is_some) {
            below.push(Reach { place: Place { node: child, keys }, ..passed.clone() });
        }
    }
    Ok(below)
}

/// Rewrites a key over an operator's output as one over its input.
fn in_terms_of(
    key: &PhysicalExprRef,
    columns: &[Option<Origin>],
    output: &Schema,
) -> Result<Option<PhysicalExprRef>> {
    let mut is_sound = true;
    let rewritten = key.clone().transform_up(|part| {
        let Some(column) = part.downcast_ref::<Column>() else { return Ok(Transformed::no(part)) };
        // Equal values are one key, but a function of them may tell them apart.
        let origin = columns[column.index()].as_ref().filter(|origin| {
            !origin.is_only_equal
                || key.is::<Column>()
                || equal_means_same(output.field(column.index()).data_type())
        });
        is_sound &= origin.is_some();
        Ok(Transformed::yes(origin.map_or(part, |origin| origin.expression.clone())))
    })?;
    // A constant comes from no row below. An aggregate of no rows, for one, still has it.
    Ok(Some(rewritten.data).filter(|key| is_sound && !collect_columns(key).is_empty()))
}

/// Marks the nodes under a join that relies on the order of float keys. DataFusion's answer there
/// can depend on rows that match nothing: a merge tells -0.0 from 0.0 only in its sort, and Parquet's
/// statistics leave NaN out.
pub(super) fn ordered_floats(region: &Region) -> Result<Vec<bool>> {
    let mut marked = vec![false; region.len()];
    for node in region.iter() {
        let Operator::Join(join) = &node.operator else { continue };
        for side in (0..2).filter(|&side| join.orders_keys[side]) {
            let input = &region[node.children[side]];
            for key in &join.keys[side] {
                if has_floats(&key.data_type(&input.plan.schema())?) {
                    marked[input.subtree.clone()].fill(true);
                }
            }
        }
    }
    Ok(marked)
}

fn has_floats(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(_, values) => has_floats(values),
        DataType::Struct(fields) => fields.iter().any(|field| has_floats(field.data_type())),
        plain => plain.is_floating(),
    }
}

/// Whether values of this type are ordered, and equal only if they are the same.
pub(in crate::join) fn equal_means_same(data_type: &DataType) -> bool {
    let is_exact = data_type.is_integer() || data_type.is_decimal() || data_type.is_string();
    is_exact || (data_type.is_temporal() && !matches!(data_type, DataType::Interval(_)))
}
