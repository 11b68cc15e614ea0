//! Reads an operator's rows once, for both its filters and its parent.
//!
//! Whichever of them asks first starts a task for each partition, which reads it into a buffer. If
//! the rows are too many, the tasks stop, no filter is made, and the parent reads on from there.

use super::key_set::KeySet;
use super::memory::{Budget, Lease};
use crate::join::exec::Plan;
use crate::join::spec::SourceSpec;
use datafusion::arrow::array::RecordBatch;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::utils::memory::RecordBatchMemoryCounter;
use datafusion::common::{DataFusionError, Result, internal_datafusion_err};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::ExecutionPlanProperties;
use datafusion::physical_plan::coop::make_cooperative;
use datafusion::physical_plan::metrics::{
    BaselineMetrics, ExecutionPlanMetricsSet, MetricBuilder, MetricType, RecordOutput,
};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use futures::channel::oneshot;
use futures::future::{BoxFuture, Shared};
use futures::stream::{self, BoxStream, FuturesUnordered};
use futures::{FutureExt, StreamExt, TryStreamExt};
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

type Batches = BoxStream<'static, Result<RecordBatch>>;

/// The filters that could be made, by their numbers.
type KeySets = Arc<HashMap<usize, Arc<KeySet>>>;

pub(in crate::join) struct Source {
    reader: Arc<Reader>,
    started: OnceLock<Started>,
}

struct Started {
    partitions: Mutex<HashMap<usize, SpawnedTask<Result<Batches>>>>,
    key_sets: Shared<BoxFuture<'static, KeySets>>,
}

/// What the tasks share. It owns none of them, so dropping the source cancels them all.
struct Reader {
    spec: Arc<SourceSpec>,
    input: Plan,
    budget: Arc<Budget>,
    rows: AtomicUsize,
    has_given_up: AtomicBool,
    metrics: ExecutionPlanMetricsSet,
}

impl Source {
    pub(super) fn new(
        spec: Arc<SourceSpec>,
        input: Plan,
        budget: Arc<Budget>,
        metrics: &ExecutionPlanMetricsSet,
    ) -> Self {
        let (rows, has_given_up, metrics) = (0.into(), false.into(), metrics.clone());
        let reader = Arc::new(Reader { spec, input, budget, rows, has_given_up, metrics });
        Self { reader, started: OnceLock::new() }
    }

    /// Waits for a filter. There is none if the source gave up.
    pub(super) async fn key_set(
        &self,
        filter: usize,
        context: &Arc<TaskContext>,
    ) -> Option<Arc<KeySet>> {
        self.start(context).key_sets.clone().await.get(&filter).cloned()
    }

    /// The rows of one partition, as the input gave them.
    pub fn replay(
        self: Arc<Self>,
        partition: usize,
        context: &Arc<TaskContext>,
    ) -> Result<SendableRecordBatchStream> {
        let (schema, context) = (self.reader.input.schema(), context.clone());
        let metrics = BaselineMetrics::new(&self.reader.metrics, partition);
        let batches = stream::once(async move {
            let partitions = &self.start(&context).partitions;
            let task =
                partitions.lock().expect("nothing panics under this lock").remove(&partition);
            let task = task
                .ok_or_else(|| internal_datafusion_err!("partition {partition} was read twice"))?;
            task.join_unwind()
                .await
                .map_err(|error| DataFusionError::ExecutionJoin(error.into()))?
        });
        let batches = batches.try_flatten().map_ok(move |batch| batch.record_output(&metrics));
        Ok(make_cooperative(Box::pin(RecordBatchStreamAdapter::new(schema, batches))))
    }

    fn start(&self, context: &Arc<TaskContext>) -> &Started {
        self.started.get_or_init(|| {
            let (mut partitions, finished) = (HashMap::new(), FuturesUnordered::new());
            for partition in 0..self.reader.input.output_partitioning().partition_count() {
                let (finish, receiver) = oneshot::channel();
                let read = self.reader.clone().read(partition, context.clone(), finish);
                partitions.insert(partition, SpawnedTask::spawn(read));
                finished.push(receiver);
            }
            let build = SpawnedTask::spawn(self.reader.clone().build(finished));
            let key_sets = build.join_unwind().map(Result::unwrap_or_default).boxed().shared();
            Started { partitions: partitions.into(), key_sets }
        })
    }
}

impl Reader {
    /// Sends the partition's rows to `finish` only if it read them all.
    async fn read(
        self: Arc<Self>,
        partition: usize,
        context: Arc<TaskContext>,
        finish: oneshot::Sender<Vec<RecordBatch>>,
    ) -> Result<Batches> {
        let mut input = self.input.execute(partition, context)?;
        let (mut held, mut memory) =
            (Vec::<(RecordBatch, Lease)>::new(), RecordBatchMemoryCounter::new());
        let rest = loop {
            let Some(next) = input.next().await else {
                // The receiver is gone if another partition gave up.
                let _ = finish.send(held.iter().map(|(batch, _)| batch.clone()).collect());
                break stream::empty().boxed();
            };
            let lease = next.as_ref().ok().and_then(|batch| self.admit(batch, &mut memory));
            match (next, lease) {
                (Ok(batch), Some(lease)) => held.push((batch, lease)),
                (next, _) => {
                    self.has_given_up.store(true, Relaxed);
                    break stream::iter([next]).chain(input).boxed();
                }
            }
        };
        Ok(stream::iter(held).map(|(batch, _)| Ok(batch)).chain(rest).boxed())
    }

    fn admit(&self, batch: &RecordBatch, memory: &mut RecordBatchMemoryCounter) -> Option<Lease> {
        let rows = self.rows.fetch_add(batch.num_rows(), Relaxed) + batch.num_rows();
        if rows > self.spec.max_rows || self.has_given_up.load(Relaxed) {
            return None;
        }
        self.budget.lease(memory.count_batch(batch))
    }

    async fn build(
        self: Arc<Self>,
        finished: FuturesUnordered<oneshot::Receiver<Vec<RecordBatch>>>,
    ) -> KeySets {
        let counter = |name| {
            MetricBuilder::new(&self.metrics).with_type(MetricType::Summary).global_counter(name)
        };
        let (bytes, abandoned) = (counter("filter_bytes"), counter("filters_abandoned"));
        let mut key_sets = HashMap::new();
        if let Ok(batches) = finished.try_concat().await {
            let time = MetricBuilder::new(&self.metrics).elapsed_compute(0);
            let _timer = time.timer();
            for key in &self.spec.filters {
                let Some(key_set) = KeySet::new(&key.columns, &batches, &self.budget) else {
                    continue;
                };
                bytes.add(key_set.size_in_bytes());
                key_sets.insert(key.filter, Arc::new(key_set));
            }
        }
        abandoned.add(self.spec.filters.len() - key_sets.len());
        Arc::new(key_sets)
    }
}
