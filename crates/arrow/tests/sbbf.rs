//! The `parquet` crate reads the core's Parquet filters. These tests are here so that the core's
//! need not compile that crate.
#![cfg(feature = "parquet")]

use bloomline::compat::parquet::{ParquetFilter, int96};
use parquet::bloom_filter::Sbbf;
use parquet::data_type::Int96;

type Outcome = Result<(), Box<dyn std::error::Error>>;

#[test]
fn a_float_is_stored_as_its_own_bits() -> Outcome {
    macro_rules! check {
        ($($float:ty),+) => {$(
            for stored in [0.0, -0.0, 2.5] {
                let mut filter = ParquetFilter::<$float>::new(100, 0.01)?;
                filter.insert_batch(&[stored, 1.5]);
                let theirs = Sbbf::from_bytes(&filter.to_bytes())?;
                assert!(theirs.check(&stored) && !theirs.check(&-stored));
            }
        )+};
    }
    check!(f32, f64);
    Ok(())
}

#[test]
fn an_int96_is_its_nanoseconds_and_then_its_day() -> Outcome {
    let mut filter = ParquetFilter::<[u8; 12]>::new(10, 0.001)?;
    filter.insert(&int96(2_440_588, 5 << 32 | 7));
    assert!(Sbbf::from_bytes(&filter.to_bytes())?.check(&Int96::from(vec![7, 5, 2_440_588])));
    Ok(())
}
