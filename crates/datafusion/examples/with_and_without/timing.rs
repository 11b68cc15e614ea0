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

const ROWS_DIFFER: &str = "two runs gave different rows. A sum of floats can do that, as can now(), and a \
LIMIT with no ORDER BY or with ties";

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
        let path = entry?.path();
        if let Err(error) = register(&sessions, &path, is_in_memory).await {
            eprintln!("skipped {}: {error}", path.display());
        }
    }

    writeln!(stdout(), "{header}")?;
    let mut doubts = 0;
    for (statement, number) in statements.iter().zip(1..) {
        let doubt = match time(&sessions, statement, rounds).await {
            Ok(Timed { rows, seconds, is_same }) => {
                let times = Vec::from_iter(seconds.iter().map(|time| format!("{:.1}", time * 1e3)));
                writeln!(stdout(), "{number},{rows},{}", times.join(","))?;
                (!is_same).then(|| ROWS_DIFFER.to_string())
            }
            Err(error) => Some(error.to_string()),
        };
        if let Some(doubt) = doubt {
            eprintln!("query {number}: {doubt}");
            doubts += 1;
        }
    }
    if doubts == 0 {
        Ok(())
    } else {
        Err(format!("{doubts} failed, or gave differing rows").into())
    }
}

fn usage() -> ! {
    eprintln!("{USAGE}");
    std::process::exit(2)
}

async fn register(sessions: &[SessionContext], path: &Path, is_in_memory: bool) -> Result<()> {
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = file_name.split('.').next().unwrap_or_default().to_lowercase();
    if name.is_empty() || !(path.is_dir() || file_name.ends_with(".parquet")) {
        return Ok(());
    }
    // Unlike `register_parquet`, this finds the columns that folders' names give.
    let location =
        path.to_string_lossy().replace('\'', "''") + if path.is_dir() { "/" } else { "" };
    let create =
        format!("CREATE EXTERNAL TABLE \"{name}\" STORED AS PARQUET LOCATION '{location}'");
    for session in sessions {
        session.sql(&create).await?;
    }
    if is_in_memory {
        let table = sessions[0].table(&name).await?;
        let schema = table.schema().inner().clone();
        let table = Arc::new(MemTable::try_new(schema, table.collect_partitioned().await?)?);
        for session in sessions {
            session.deregister_table(&name)?;
            session.register_table(&name, table.clone())?;
        }
    }
    Ok(())
}

struct Timed {
    rows: usize,
    /// Each session's least time, with planning.
    seconds: Vec<f64>,
    /// Every run gave the same rows.
    is_same: bool,
}

/// What is not a query, such as `CREATE VIEW`, runs once.
async fn time(sessions: &[SessionContext], statement: &Statement, rounds: u32) -> Result<Timed> {
    use datafusion::sql::sqlparser::ast::Statement::Query;
    let is_query = matches!(statement, Statement::Statement(inner) if matches!(**inner, Query(_)));
    let (mut seconds, mut first, mut is_same) = (vec![f64::INFINITY; sessions.len()], None, true);
    for _ in 0..if is_query { rounds } else { 1 } {
        for (session, least) in sessions.iter().zip(&mut seconds) {
            let start = Instant::now();
            let plan = session.state().statement_to_plan(statement.clone()).await?;
            let batches = session.execute_logical_plan(plan).await?.collect().await?;
            *least = least.min(start.elapsed().as_secs_f64());
            let rows = sorted_rows(&batches)?;
            is_same &= !is_query || *first.get_or_insert_with(|| rows.clone()) == rows;
        }
    }
    Ok(Timed { rows: first.map_or(0, |rows| rows.len()), seconds, is_same })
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
