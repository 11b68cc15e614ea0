//! Runs each query of a SQL file on a folder of Parquet files, without join filters and with them.
//! It checks that the rows agree, and prints the times as CSV.

mod timing;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    timing::compare(|builder| Ok(bloomline_datafusion::with_join_filters(builder).build())).await
}
