#![no_main]

bloomline_fuzz::foreign_target!(
    bloomline::compat::spark::SparkFilter<i64>,
    Vec::from_iter(-4..5i64)
);
