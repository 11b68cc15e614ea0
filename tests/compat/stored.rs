//! Saving, loading, and input that is not a filter.

use crate::support::Outcome;
use bloomline::ErrorKind;
use bloomline::compat::bip37::{Bip37Filter, Update};
use bloomline::compat::{GuavaFilter, ParquetFilter, SparkFilter};
use rand::{Rng, SeedableRng, rngs::SmallRng};

macro_rules! stored_tests {
    ($($format:ident: $filter:ty = $empty:expr, $huge:literal;)+) => {$(
        mod $format {
            use super::*;

            fn sample() -> bloomline::Result<$filter> {
                let mut filter = $empty?;
                filter.insert_batch(&["", "alice"]);
                Ok(filter)
            }

            /// The kind of error, on which every way of reading a whole input agrees.
            fn refusal(bytes: &[u8]) -> Option<ErrorKind> {
                let file = tempfile::NamedTempFile::new().unwrap();
                std::fs::write(&file, bytes).unwrap();
                let kind = <$filter>::from_bytes(bytes).err().map(|error| error.kind());
                for other in [<$filter>::from_buffer(bytes.to_vec()), <$filter>::load(&file)] {
                    assert_eq!(other.err().map(|error| error.kind()), kind);
                }
                kind
            }

            #[test]
            fn comes_back_from_a_file_a_buffer_and_a_stream() -> Outcome {
                let (filter, file) = (sample()?, tempfile::NamedTempFile::new()?);
                filter.save(&file)?;
                assert_eq!(<$filter>::load(&file)?, filter);
                assert_eq!(file.path().metadata()?.len(), filter.stored_len() as u64);

                let mut shared = <$filter>::from_buffer(filter.to_bytes())?;
                assert!(shared.insert("bob") && shared.contains(""));

                let two = [filter.to_bytes(), shared.to_bytes()].concat();
                let mut stream = &two[..];
                assert_eq!([<$filter>::read_from(&mut stream)?, <$filter>::read_from(&mut stream)?], [filter, shared]);
                assert!(stream.is_empty());
                Ok(())
            }

            #[test]
            fn any_other_length_is_refused() -> Outcome {
                let bytes = sample()?.to_bytes();
                for len in 0..bytes.len() {
                    assert_eq!(refusal(&bytes[..len]), Some(ErrorKind::Malformed));
                    assert_eq!(<$filter>::read_from(&bytes[..len]).unwrap_err().kind(), ErrorKind::Malformed);
                }
                assert_eq!(refusal(&[&bytes[..], &[0]].concat()), Some(ErrorKind::Malformed));
                Ok(())
            }

            #[test]
            fn a_header_that_claims_the_most_is_refused_for_its_length() -> Outcome {
                let bytes = hex::decode($huge)?;
                assert_eq!(refusal(&bytes), Some(ErrorKind::Malformed));
                let message = <$filter>::read_from(&bytes[..]).unwrap_err().to_string();
                assert!(message.ends_with(&format!("bytes in all, but there are {}", bytes.len())), "{message}");
                Ok(())
            }

            #[test]
            fn altered_bytes_are_refused_or_make_a_filter_that_works() -> Outcome {
                let (stored, mut random) = (sample()?.to_bytes(), SmallRng::seed_from_u64(1));
                for _ in 0..20_000 {
                    let mut bytes = stored.clone();
                    for _ in 0..random.random_range(1..4) {
                        bytes[random.random_range(0..stored.len())] = random.random();
                    }
                    match <$filter>::from_bytes(&bytes) {
                        Ok(mut filter) => {
                            filter.insert("bob");
                            assert!(filter.contains("bob"));
                        }
                        Err(error) => assert_eq!(error.kind(), ErrorKind::Malformed),
                    }
                }
                Ok(())
            }
        }
    )+};
}

stored_tests! {
    parquet: ParquetFilter<str> = ParquetFilter::new(10, 0.01), "15c0ffffff0f1c1c00001c1c00001c1c000000ff";
    guava: GuavaFilter<str> = GuavaFilter::new(10, 0.01), "01077fffffffff";
    spark: SparkFilter<str> = SparkFilter::new(10, 0.01), "00000001000000077fffffffff";
    bip37: Bip37Filter = Bip37Filter::new(10, 0.01, 7, Update::All), "fda08cff";
}

#[test]
fn errors_name_the_cause() {
    let message = |bytes: &str| {
        SparkFilter::<i64>::from_bytes(&hex::decode(bytes).unwrap()).unwrap_err().to_string()
    };
    assert_eq!(
        message("00000003"),
        "not a valid Spark filter: the version is 3, but must be 1 or 2"
    );
    assert_eq!(
        message("000000"),
        "not a valid Spark filter: it ends within its header, after 3 bytes"
    );
    assert_eq!(
        message("000000017fffffff00000001ffffffffffffffff"),
        "not a valid Spark filter: k is 2147483647, but must be 1 to 64"
    );
    assert_eq!(
        GuavaFilter::<i64>::from_bytes(&[0xac, 0xed, 0, 5]).unwrap_err().to_string(),
        "not a valid Guava filter: it is a Java object; save it with writeTo"
    );
    let error = GuavaFilter::<i64>::load("Cargo.toml").unwrap_err().to_string();
    assert!(error.starts_with("Cargo.toml: not a valid Guava filter: the strategy is"), "{error}");
}

#[test]
fn a_whole_parquet_file_and_a_native_filter_are_named() -> Outcome {
    let native = bloomline::BloomFilter::new(10, 0.01)?.to_bytes();
    let file = tempfile::NamedTempFile::new()?;
    for (bytes, name) in [
        (&b"PAR1\x15\x04 ... PAR1"[..], "it is a whole Parquet file"),
        (b"PARE ... PARE", "it is a whole Parquet file"),
        (&native, "it is in bloomline's own format"),
        (b"PARIS", "not a valid"),
    ] {
        std::fs::write(&file, bytes)?;
        for error in [
            ParquetFilter::<i64>::from_bytes(bytes).unwrap_err(),
            ParquetFilter::<i64>::read_from(bytes).unwrap_err(),
            ParquetFilter::<i64>::load(&file).unwrap_err(),
            GuavaFilter::<i64>::load(&file).unwrap_err(),
            SparkFilter::<i64>::load(&file).unwrap_err(),
        ] {
            assert!(error.to_string().contains(name), "{error}");
            assert_eq!(error.to_string().contains("whole"), name.contains("whole"));
        }
    }
    Ok(())
}
