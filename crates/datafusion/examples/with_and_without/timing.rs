//! Times queries in plain DataFusion and in a session with something added, turn by turn.

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::util::display::array_value_to_string;
use datafusion::datasource::MemTable;
use datafusion::error::Result;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::prelude::{SessionConfig, SessionContext};
use datafusion::sql::parser::{DFParser, Statement};
use std::error::Error;
use std::io::{Write, stdout};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

/// DataFusion's guide recommends it, and large hash joins gain the most.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const USAGE: &str =
    "usage: with_and_without QUERIES.sql FOLDER [--in-memory | --pushdown] [--rounds=N]

Each NAME.parquet in FOLDER, and each folder of such files, is the table NAME.
  --in-memory  loads the tables first
  --pushdown   also times both with DataFusion's pushdown_filters and reorder_filters
  --rounds=N   takes the least of N times (default: 3)";

pub async fn compare(
    add: impl Fn(SessionStateBuilder) -> Result<SessionState>,
) -> Result<(), Box<dyn Error>> {
    let (flags, paths): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|argument| argument.starts_with("--"));
    let (mut is_in_memory, mut pushdowns, mut rounds) = (false, vec![false], 3);
    for flag in &flags {
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("--in-memory", "") => is_in_memory = true,
            ("--pushdown", "") => pushdowns = vec![false, true],
            ("--rounds", count) => rounds = count.parse::<std::num::NonZeroU32>()?.get(),
            _ => usage(),
        }
    }
    let [queries, folder] = &paths[..] else { usage() };
    let text = std::fs::read_to_string(queries).map_err(|error| format!("{queries}: {error}"))?;
    let statements = DFParser::parse_sql(text.trim_start_matches('\u{feff}'))?;

    let (mut sessions, mut header) = (Vec::new(), String::from("query,rows"));
    for pushdown in pushdowns {
        let mut config = SessionConfig::from_env()?;
        let parquet = &mut config.options_mut().execution.parquet;
        parquet.pushdown_filters |= pushdown;
        parquet.reorder_filters |= pushdown;
        let builder =
            || SessionStateBuilder::new().with_config(config.clone()).with_default_features();
        sessions.extend([builder().build(), add(builder())?].map(SessionContext::from));
        let suffix = if pushdown { "_pushdown_ms" } else { "_ms" };
        header += &format!(",without{suffix},with{suffix}");
    }
    for entry in std::fs::read_dir(folder).map_err(|error| format!("{folder}: {error}"))? {
        register(&sessions, &entry?.path(), is_in_memory).await?;
    }

    writeln!(stdout(), "{header}")?;
    for (statement, number) in statements.iter().zip(1..) {
        let (rows, times) = time(&sessions, statement, rounds)
            .await
            .map_err(|error| format!("query {number}: {error}"))?;
        let times: Vec<_> = times.iter().map(|seconds| format!("{:.1}", seconds * 1e3)).collect();
        writeln!(stdout(), "{number},{rows},{}", times.join(","))?;
    }
    Ok(())
}

fn usage() -> ! {
    eprintln!("{USAGE}");
    std::process::exit(2)
}

async fn register(sessions: &[SessionContext], path: &Path, is_in_memory: bool) -> Result<()> {
    if !path.is_dir() && path.extension() != Some("parquet".as_ref()) {
        return Ok(());
    }
    let (name, path) =
        (path.file_stem().unwrap_or_default().to_string_lossy(), path.to_string_lossy());
    if is_in_memory {
        let table = sessions[0].read_parquet(&*path, Default::default()).await?;
        let schema = table.schema().inner().clone();
        let table = Arc::new(MemTable::try_new(schema, table.collect_partitioned().await?)?);
        return sessions
            .iter()
            .try_for_each(|session| session.register_table(&*name, table.clone()).map(drop));
    }
    for session in sessions {
        session.register_parquet(&*name, &path, Default::default()).await?;
    }
    Ok(())
}

/// The number of rows, and each session's least time, with planning. What is not a query, such as
/// `CREATE VIEW`, runs once.
async fn time(
    sessions: &[SessionContext],
    statement: &Statement,
    rounds: u32,
) -> Result<(usize, Vec<f64>), Box<dyn Error>> {
    use datafusion::sql::sqlparser::ast::Statement::Query;
    let is_query = matches!(statement, Statement::Statement(inner) if matches!(**inner, Query(_)));
    let (mut least, mut expected) = (vec![f64::INFINITY; sessions.len()], None);
    for _ in 0..if is_query { rounds } else { 1 } {
        for (session, least) in sessions.iter().zip(&mut least) {
            let start = Instant::now();
            let plan = session.state().statement_to_plan(statement.clone()).await?;
            let batches = session.execute_logical_plan(plan).await?.collect().await?;
            *least = least.min(start.elapsed().as_secs_f64());
            let rows = sorted_rows(&batches)?;
            if is_query && *expected.get_or_insert_with(|| rows.clone()) != rows {
                return Err(
                    "two runs gave different rows. A sum of floats can do that, and so can a \
                            LIMIT whose ORDER BY has ties"
                        .into(),
                );
            }
        }
    }
    Ok((expected.map_or(0, |rows| rows.len()), least))
}

fn sorted_rows(batches: &[RecordBatch]) -> Result<Vec<Vec<String>>> {
    let mut rows = Vec::new();
    for batch in batches {
        for row in 0..batch.num_rows() {
            let values = batch.columns().iter().map(|column| array_value_to_string(column, row));
            rows.push(values.collect::<Result<Vec<_>, _>>()?);
        }
    }
    rows.sort();
    Ok(rows)
}
