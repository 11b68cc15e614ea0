use bloomline_datafusion::with_join_filters;
use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::arrow::util::display::{ArrayFormatter, FormatOptions};
use datafusion::datasource::MemTable;
use datafusion::error::Result;
use datafusion::execution::SessionStateBuilder;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::file::properties::WriterProperties;
use datafusion::physical_plan::{ExecutionPlan, collect, displayable};
use datafusion::prelude::{SessionConfig, SessionContext};
use std::path::Path;
use std::sync::Arc;

pub type Plan = Arc<dyn ExecutionPlan>;

/// Two sessions that differ only in their join filters.
pub struct Pair {
    pub plain: SessionContext,
    pub filtered: SessionContext,
}

impl Pair {
    pub fn new(config: SessionConfig) -> Self {
        Self::from_builder(|| SessionStateBuilder::new().with_config(config.clone()))
    }

    pub fn from_builder(builder: impl Fn() -> SessionStateBuilder) -> Self {
        let builder = || builder().with_default_features();
        Self {
            plain: builder().build().into(),
            filtered: with_join_filters(builder()).build().into(),
        }
    }

    pub fn of(partitions: usize) -> Self {
        Self::new(SessionConfig::new().with_target_partitions(partitions))
    }

    pub async fn forced(self) -> Self {
        self.filtered.sql("SET bloomline.force_join_filters = true").await.unwrap();
        self
    }

    pub fn sessions(&self) -> [&SessionContext; 2] {
        [&self.plain, &self.filtered]
    }

    pub async fn define(&self, sql: &str) {
        for session in self.sessions() {
            session.sql(sql).await.unwrap().collect().await.unwrap();
        }
    }

    pub fn add_table(&self, name: &str, rows: &RecordBatch, partitions: usize) {
        let end = |part| rows.num_rows() * part / partitions;
        let parts =
            (0..partitions).map(|part| vec![rows.slice(end(part), end(part + 1) - end(part))]);
        let table = Arc::new(MemTable::try_new(rows.schema(), parts.collect()).unwrap());
        for session in self.sessions() {
            session.register_table(name, table.clone()).unwrap();
        }
    }

    pub async fn add_file(&self, name: &str, rows: &RecordBatch, folder: &Path, group_rows: usize) {
        let path = folder.join(format!("{name}.parquet"));
        let groups = WriterProperties::builder().set_max_row_group_row_count(Some(group_rows));
        let file = std::fs::File::create(&path).unwrap();
        let mut writer = ArrowWriter::try_new(file, rows.schema(), Some(groups.build())).unwrap();
        writer.write(rows).unwrap();
        writer.close().unwrap();
        for session in self.sessions() {
            session
                .register_parquet(name, path.to_str().unwrap(), Default::default())
                .await
                .unwrap();
        }
    }

    /// Checks that both give the same rows. Returns those, and the filtered plan that has run.
    pub async fn agree(&self, sql: &str) -> (Vec<String>, Plan) {
        let expected = run(&self.plain, &plan(&self.plain, sql).await).await.unwrap();
        let filtered = plan(&self.filtered, sql).await;
        let found = run(&self.filtered, &filtered).await.unwrap();
        assert!(found == expected, "{sql}\n{found:?}\n{expected:?}\n{}", text(&filtered));
        (found, filtered)
    }
}

pub fn batch<const N: usize>(columns: [(&str, ArrayRef); N]) -> RecordBatch {
    RecordBatch::try_from_iter_with_nullable(columns.map(|(name, values)| (name, values, true)))
        .unwrap()
}

pub async fn plan(session: &SessionContext, sql: &str) -> Plan {
    session.sql(sql).await.unwrap().create_physical_plan().await.unwrap()
}

pub async fn run(session: &SessionContext, plan: &Plan) -> Result<Vec<String>> {
    Ok(sorted_rows(&collect(plan.clone(), session.task_ctx()).await?))
}

pub fn sorted_rows(batches: &[RecordBatch]) -> Vec<String> {
    let (mut rows, options) = (Vec::new(), FormatOptions::new().with_null("NULL"));
    for batch in batches {
        let columns =
            batch.columns().iter().map(|column| ArrayFormatter::try_new(column, &options).unwrap());
        let columns = Vec::from_iter(columns);
        let row = |row| {
            Vec::from_iter(columns.iter().map(|column| column.value(row).to_string())).join("|")
        };
        rows.extend((0..batch.num_rows()).map(row));
    }
    rows.sort();
    rows
}

pub fn text(plan: &Plan) -> String {
    displayable(plan.as_ref()).indent(true).to_string()
}

/// A metric's sum over every operator of that name.
pub fn total(plan: &Plan, operator: &str, metric: &str) -> usize {
    let own = plan.metrics().filter(|_| plan.name() == operator).unwrap_or_default();
    let own = own
        .iter()
        .filter(|found| found.value().name() == metric)
        .map(|found| found.value().as_usize());
    own.sum::<usize>()
        + plan.children().iter().map(|child| total(child, operator, metric)).sum::<usize>()
}

pub fn dropped(plan: &Plan) -> usize {
    total(plan, "BloomProbeExec", "input_rows") - total(plan, "BloomProbeExec", "output_rows")
}
