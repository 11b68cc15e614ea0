#![no_main]

bloomline_fuzz::foreign_target!(
    bloomline::compat::guava::GuavaFilter<i64>,
    Vec::from_iter(-4..5i64)
);
