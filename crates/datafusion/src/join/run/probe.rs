//! Drops the rows of one partition that its filters rule out.

use super::key_set::{KeySet, as_one, evaluate, kept};
use super::scan;
use super::source::Source;
use super::state::Run;
use crate::join::exec::Plan;
use crate::join::spec::{Mode, ProbeSpec};
use bloomline_arrow::JoinFilter;
use datafusion::arrow::array::{AsArray, BooleanArray, RecordBatch, UInt32Array};
use datafusion::arrow::buffer::BooleanBuffer;
use datafusion::arrow::compute::{BatchCoalescer, take_arrays};
use datafusion::common::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{PhysicalExprRef, conjunction_opt};
use datafusion::physical_plan::metrics::{
    BaselineMetrics, Count, ExecutionPlanMetricsSet, MetricBuilder, MetricType, RecordOutput,
};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use futures::future::join_all;
use futures::{StreamExt, TryStreamExt, stream};
use std::sync::{Arc, OnceLock};

/// The filters of one place, before they are made.
pub(in crate::join) struct Probes {
    specs: Arc<[ProbeSpec]>,
    sources: Vec<Arc<Source>>,
    shared_input: Arc<OnceLock<Plan>>,
    partition: usize,
    input_rows: Count,
    metrics: BaselineMetrics,
}

struct Probe {
    spec: ProbeSpec,
    filter: JoinFilter,
    /// A guard also drops what a scan may have skipped by the keys' range.
    in_range: Option<PhysicalExprRef>,
}

struct Thinning {
    input: Option<SendableRecordBatchStream>,
    probes: Vec<Probe>,
    output: BatchCoalescer,
    input_rows: Count,
    metrics: BaselineMetrics,
}

impl Probes {
    pub fn new(
        specs: &Arc<[ProbeSpec]>,
        run: &Run,
        metrics: &ExecutionPlanMetricsSet,
        partition: usize,
    ) -> Result<Self> {
        Ok(Self {
            specs: specs.clone(),
            sources: specs.iter().map(|spec| run.source(spec.key.filter)).collect::<Result<_>>()?,
            shared_input: run.input_of(specs),
            partition,
            input_rows: MetricBuilder::new(metrics)
                .with_type(MetricType::Summary)
                .counter("input_rows", partition),
            metrics: BaselineMetrics::new(metrics, partition),
        })
    }

    /// The input starts only once the filters are made, so that a scan can use them.
    pub fn thin(
        self,
        input: &Plan,
        context: Arc<TaskContext>,
    ) -> Result<SendableRecordBatchStream> {
        let thinned = stream::once(self.start(input.clone(), context))
            .map_ok(|thinning| stream::try_unfold(thinning, Thinning::next))
            .try_flatten();
        Ok(Box::pin(RecordBatchStreamAdapter::new(input.schema(), thinned)))
    }

    async fn start(self, input: Plan, context: Arc<TaskContext>) -> Result<Thinning> {
        let waits = self.specs.iter().zip(&self.sources).map(|(spec, source)| {
            let context = &context;
            async move { Some((spec, source.key_set(spec.key.filter, context).await?)) }
        });
        let made = Vec::from_iter(join_all(waits).await.into_iter().flatten());
        let options = context.session_config().options();
        let input = self
            .shared_input
            .get_or_init(|| scan::narrowed(&input, &made, options).unwrap_or(input));
        let batch_size = context.session_config().batch_size();
        Ok(Thinning {
            output: BatchCoalescer::new(input.schema(), batch_size)
                .with_biggest_coalesce_batch_size(Some(batch_size / 2)),
            input: Some(input.execute(self.partition, context.clone())?),
            probes: made.iter().map(|(spec, key_set)| Probe::new(spec, key_set)).collect(),
            input_rows: self.input_rows,
            metrics: self.metrics,
        })
    }
}

impl Thinning {
    async fn next(mut self) -> Result<Option<(RecordBatch, Self)>> {
        loop {
            if let Some(batch) = self.output.next_completed_batch() {
                return Ok(Some((batch.record_output(&self.metrics), self)));
            }
            let Some(input) = &mut self.input else { return Ok(None) };
            if let Some(batch) = input.next().await {
                self.push(batch?)?;
            } else {
                self.input = None;
                self.output.finish_buffered_batch()?;
            }
        }
    }

    fn push(&mut self, batch: RecordBatch) -> Result<()> {
        let _timer = self.metrics.elapsed_compute().timer();
        self.input_rows.add(batch.num_rows());
        // The strongest goes first, and each of the others sees only the rows that are left.
        self.probes.sort_by(|a, b| a.pass_rate().total_cmp(&b.pass_rate()));
        let mut left: Option<UInt32Array> = None;
        for probe in &mut self.probes {
            // A key may fail on a row that the join would never read, so that is no error.
            let Ok(Some(kept)) = probe.ask(&batch, left.as_ref()) else { continue };
            let mut rows = Vec::with_capacity(kept.count_set_bits());
            match &left {
                None => rows.extend(kept.set_indices_u32()),
                Some(left) => rows.extend(kept.set_indices().map(|index| left.value(index))),
            }
            left = Some(rows.into());
        }
        match left {
            Some(rows) if rows.len() < batch.num_rows() => {
                self.output.push_batch_with_indices(batch, &rows)?
            }
            _ => self.output.push_batch(batch)?,
        }
        Ok(())
    }
}

impl Probe {
    fn new(spec: &ProbeSpec, key_set: &KeySet) -> Self {
        let (max_pass_rate, in_range) = match spec.mode {
            Mode::Thin { max_pass_rate } => (max_pass_rate, None),
            Mode::Guard if spec.keeps_nulls => (1.0, None),
            Mode::Guard => {
                let ranges = spec.key.columns.iter().zip(&key_set.ranges);
                (
                    1.0,
                    conjunction_opt(
                        ranges
                            .filter_map(|(column, range)| Some(range.as_ref()?.condition(column))),
                    ),
                )
            }
        };
        Self {
            spec: spec.clone(),
            filter: key_set.filter.clone().with_max_pass_rate(max_pass_rate),
            in_range,
        }
    }

    fn pass_rate(&self) -> f64 {
        let stats = self.filter.stats();
        stats.passed as f64 / (stats.probed + 1) as f64
    }

    /// Which of `rows` to keep, or `None` while it stands aside.
    fn ask(
        &mut self,
        batch: &RecordBatch,
        rows: Option<&UInt32Array>,
    ) -> Result<Option<BooleanBuffer>> {
        let at_rows = |columns: &[PhysicalExprRef]| -> Result<_> {
            let arrays = evaluate(columns, batch)?;
            Ok(if let Some(rows) = rows { take_arrays(&arrays, rows, None)? } else { arrays })
        };
        let Some(found) = self.filter.probe(&as_one(&at_rows(&self.spec.key.columns)?)?)? else {
            return Ok(None);
        };
        let mut kept = kept(&found, self.spec.keeps_nulls);
        for in_range in at_rows(self.in_range.as_slice())? {
            kept &= BooleanArray::values(in_range.as_boolean());
        }
        Ok(Some(kept))
    }
}
