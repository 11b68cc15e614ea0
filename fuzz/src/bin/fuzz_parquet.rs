#![no_main]

bloomline_fuzz::foreign_target!(
    bloomline::compat::parquet::ParquetFilter<i64>,
    Vec::from_iter(-4..5i64)
);
