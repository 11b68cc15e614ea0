//! The Parquet, Guava, Spark and BIP37 filters.

mod any;
mod bip37;
mod golden;
mod laws;
mod parquet;
mod peers;
mod stored;
mod support;
