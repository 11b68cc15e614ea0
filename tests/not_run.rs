//! Cargo is silent about a suite whose features are off, and about other crates. So a plain
//! `cargo test` lists each here, as an ignored test.
#![cfg(not(all(feature = "parquet", feature = "guava", feature = "spark", feature = "bitcoin")))]

macro_rules! left_out {
    ($($suite:ident: $command:literal,)+) => {$(
        #[test]
        #[ignore = $command]
        fn $suite() {}
    )+};
}

left_out! {
    parquet_guava_spark_and_bip37: "left out: run scripts/test",
    the_other_optional_features: "left out: run scripts/test",
    the_command: "left out: run scripts/test",
    the_second_reader_of_the_format: "left out: run scripts/test",
    arrow_and_datafusion: "left out: run scripts/test --all",
    python: "left out: run scripts/check/python",
}
