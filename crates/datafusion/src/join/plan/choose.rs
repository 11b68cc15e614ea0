//! Picks, among the sound filters, those that should pay.
//!
//! Sources are taken from the smallest up, so that each is thinned by those before it. Once a node is
//! a source, no filter is added under it. A source thus waits only for earlier ones, and nothing can
//! deadlock.

use super::estimate::Estimates;
use super::operator::Operator;
use super::region::{NodeId, Region};
use super::trace::{Place, Reach, ordered_floats, reaches};
use crate::join::spec::{Keyed, Mode, ProbeSpec, SourceSpec};
use datafusion::common::Result;
use datafusion::physical_expr::PhysicalExprRef;
use std::cmp::Reverse;

/// A smaller table is filtered only on the way to a larger one.
const MIN_TARGET_ROWS: f64 = 32_768.0;

/// A whole table often has every key that is asked for, so it must be this much the smaller.
const WHOLE_TABLE_HANDICAP: f64 = 8.0;

/// A source's place in the order also counts this share of the rows that it scans. A small table then
/// goes before a large one that only seems to be thinned more, and can still prune the large one's scan.
const SCAN_WEIGHT: f64 = 0.05;

/// Pass rates above which a filter stands aside: when it saves only a comparison or a look-up, and
/// when it saves more.
const MAX_PASS_RATE_FOR_LITTLE: f64 = 0.25;
const MAX_PASS_RATE: f64 = 0.65;

/// The operators to put above one node, from the lowest up.
#[derive(Default)]
pub(super) struct Additions {
    pub before: Vec<ProbeSpec>,
    pub source: Option<SourceSpec>,
    pub after: Vec<ProbeSpec>,
}

/// One direction of one join.
struct Transfer {
    sources: Vec<Reach>,
    targets: Vec<Reach>,
    keeps_nulls: bool,
    /// It goes to the side that a hash table is built of.
    thins_build_side: bool,
}

#[derive(Clone, Copy)]
struct Filter<'a> {
    transfer: &'a Transfer,
    source: &'a Reach,
    target: &'a Reach,
    /// The target is a source already, and its rows are filtered as they leave its buffer.
    is_late: bool,
}

struct Chooser<'a> {
    region: &'a Region,
    estimates: Estimates,
    is_forced: bool,
    is_source: Vec<bool>,
    /// It takes no more filters, as when it lies under a source.
    is_sealed: Vec<bool>,
}

/// Each node's additions.
pub(super) fn filters(region: &Region, is_forced: bool) -> Result<Vec<Additions>> {
    let transfers = transfers(region)?;
    let (is_source, is_sealed) = (vec![false; region.len()], ordered_floats(region)?);
    let estimates = Estimates::new(region)?;
    let mut chooser = Chooser { region, estimates, is_forced, is_source, is_sealed };
    let mut chosen = Vec::new();
    while let Some(filters) = chooser.take_next_source(&transfers) {
        chosen.extend(filters);
    }
    let mut additions = Vec::from_iter(region.iter().map(|_| Additions::default()));
    let mut count = 0;
    for filter in chooser.leading_to_large_tables(chosen) {
        chooser.add(filter, &mut count, &mut additions);
    }
    Ok(additions)
}

fn transfers(region: &Region) -> Result<Vec<Transfer>> {
    let mut transfers = Vec::new();
    for node in region.iter() {
        let Operator::Join(join) = &node.operator else { continue };
        let mut types = Vec::new();
        for pair in 0..join.keys[0].len() {
            let [left, right] = [0, 1].map(|side| {
                join.keys[side][pair].data_type(&region[node.children[side]].plan.schema())
            });
            let (left, right) = (left?, right?);
            types.push(
                (left == right && bloomline_arrow::check_key_type(&left).is_ok()).then_some(left),
            );
        }
        // DataFusion can join structs that have null fields.
        let keeps_nulls = join.nulls_match || types.iter().flatten().any(|key| key.is_nested());
        let side = |side: usize| {
            let keys = join.keys[side].iter().zip(&types);
            let keys = keys.map(|(key, hashed)| hashed.as_ref().map(|_| key.clone())).collect();
            reaches(region, Place { node: node.children[side], keys })
        };
        for (from, to) in [(0, 1), (1, 0)] {
            // Under a limit, reading a side to its end could cost more than the whole query.
            if join.drops_unmatched[to] && !region[node.children[from]].may_stop_early {
                let mut sources = side(from)?;
                sources.retain(|reach| can_be_source(region, reach));
                // Operators fill whole batches, so a thinned stream would be read further.
                let mut targets = side(to)?;
                targets.retain(|reach| !region[reach.place.node].may_stop_early);
                let thins_build_side = join.builds_left && to == 0;
                transfers.push(Transfer { sources, targets, keeps_nulls, thins_build_side });
            }
        }
    }
    Ok(transfers)
}

fn can_be_source(region: &Region, reach: &Reach) -> bool {
    let has_better_neighbour = reach.next_filter.is_some()
        || match region[reach.place.node].operator {
            Operator::Map { .. } => !reach.is_end,
            Operator::Grouping { is_partial, .. } => is_partial,
            _ => false,
        };
    !reach.is_in_union && !has_better_neighbour
}

impl Chooser<'_> {
    fn take_next_source<'t>(&mut self, transfers: &'t [Transfer]) -> Option<Vec<Filter<'t>>> {
        let mut order = Vec::from_iter((0..self.region.len()).map(|node| (self.cost(node), node)));
        // Ties go in the order in which the plan would run: inputs first, and left before right.
        let turn = |node: NodeId| (self.region[node].subtree.end, Reverse(node));
        order.sort_by(|a, b| a.0.total_cmp(&b.0).then(turn(a.1).cmp(&turn(b.1))));
        order.into_iter().find_map(|(_, node)| self.take_source(node, transfers))
    }

    fn cost(&self, node: NodeId) -> f64 {
        let handicap = if self.is_thinned(node) { 1.0 } else { WHOLE_TABLE_HANDICAP };
        let scanned =
            self.region[node].subtree.clone().map(|under| self.estimates.full_rows[under]);
        handicap * self.estimates.rows(node) + SCAN_WEIGHT * scanned.fold(0.0, f64::max)
    }

    fn is_thinned(&self, node: NodeId) -> bool {
        self.estimates.causes(node) & self.estimates.selective != 0
    }

    /// Takes every filter from `node` that should pay, if there is one.
    fn take_source<'t>(
        &mut self,
        node: NodeId,
        transfers: &'t [Transfer],
    ) -> Option<Vec<Filter<'t>>> {
        if self.is_source[node] {
            return None;
        }
        let mut filters = Vec::new();
        for transfer in transfers {
            for source in transfer.sources.iter().filter(|source| source.place.node == node) {
                for target in &transfer.targets {
                    let is_late = self.is_source[target.place.node];
                    let filter = Filter { transfer, source, target, is_late };
                    let is_open = !self.is_sealed[target.place.node] && (is_late || target.is_end);
                    if is_open && !filter.columns(&source.place).is_empty() && self.pays(filter) {
                        self.estimates.add_filter(self.region, node, target.place.node);
                        filters.push(filter);
                    }
                }
            }
        }
        filters.first()?;
        self.is_source[node] = true;
        self.is_sealed[node + 1..self.region[node].subtree.end].fill(true);
        Some(filters)
    }

    fn pays(&self, filter: Filter) -> bool {
        let (source, target) = (filter.source.place.node, filter.target.place.node);
        let estimates = &self.estimates;
        let news = estimates.causes(source) & !estimates.causes(target);
        if self.is_forced || news == 0 {
            return self.is_forced;
        }
        let ratio = estimates.rows(source) / estimates.rows(target);
        if news & estimates.unsized_tables != 0 && !filter.is_late {
            // It gives up as it runs, if it turns out to be large.
            true
        } else if !self.is_thinned(source) {
            let joined = filter.target.next_filter.as_ref().map_or(target, |place| place.node);
            !filter.is_late
                && estimates.rows(source) * WHOLE_TABLE_HANDICAP <= estimates.rows(joined)
        } else if filter.is_late {
            news & estimates.selective != 0 && ratio <= 1.0 && filter.saves_work()
        } else {
            news & estimates.selective != 0 && ratio <= 2.0
        }
    }

    fn leading_to_large_tables<'t>(&self, chosen: Vec<Filter<'t>>) -> Vec<Filter<'t>> {
        let mut kept = Vec::<Filter>::new();
        for filter in chosen.into_iter().rev() {
            let target = filter.target.place.node;
            let feeds =
                |later: &Filter| self.region[later.source.place.node].subtree.contains(&target);
            let is_large = self.estimates.full_rows[target] >= MIN_TARGET_ROWS;
            if self.is_forced || is_large || kept.iter().any(feeds) {
                kept.push(filter);
            }
        }
        kept.reverse();
        kept
    }

    fn add(&self, filter: Filter, count: &mut usize, additions: &mut [Additions]) {
        let Filter { transfer, source, target, is_late } = filter;
        let spec = additions[source.place.node].source.get_or_insert_default();
        let target_rows = self.estimates.full_rows[target.place.node].max(MIN_TARGET_ROWS);
        spec.max_rows =
            spec.max_rows.max(if self.is_forced { usize::MAX } else { target_rows as usize / 2 });
        let columns = filter.columns(&source.place);
        let built =
            spec.filters.iter().find(|built| built.columns == columns).map(|built| built.filter);
        let id = built.unwrap_or_else(|| {
            *count += 1;
            spec.filters.push(Keyed { filter: *count, columns });
            *count
        });

        let thin = |saves_work| Mode::Thin {
            max_pass_rate: match (self.is_forced, saves_work) {
                (true, _) => 1.0,
                (false, true) => MAX_PASS_RATE,
                (false, false) => MAX_PASS_RATE_FOR_LITTLE,
            },
        };
        let mut apply = |place: &Place, is_late: bool, mode| {
            let key = Keyed { filter: id, columns: filter.columns(place) };
            let probe = ProbeSpec { key, keeps_nulls: transfer.keeps_nulls, mode };
            let Additions { before, after, .. } = &mut additions[place.node];
            let probes = if is_late { after } else { before };
            if !probes.contains(&probe) {
                probes.push(probe);
            }
        };
        // A filter that drops most rows goes before a `WHERE` clause, and a weaker one after it.
        apply(&target.place, is_late, thin(filter.saves_work() && target.next_filter.is_none()));
        if let Some(place) = target.next_filter.as_ref().filter(|_| filter.saves_work()) {
            apply(place, false, thin(true));
        }
        target.groupings.iter().for_each(|place| apply(place, false, Mode::Guard));
    }
}

impl Filter<'_> {
    /// The keys that both ends have, as they are at `place`.
    fn columns(&self, place: &Place) -> Vec<PhysicalExprRef> {
        let ends = self.source.place.keys.iter().zip(&self.target.place.keys);
        let shared =
            place.keys.iter().zip(ends).filter(|(_, (from, to))| from.is_some() && to.is_some());
        shared.filter_map(|(key, _)| key.clone()).collect()
    }

    fn saves_work(&self) -> bool {
        self.target.saves_work || self.transfer.thins_build_side
    }
}
