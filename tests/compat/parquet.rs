//! What is particular to Parquet: floats, sizing, folding and the Thrift header.

use crate::support::Outcome;
use bloomline::Backend;
use bloomline::compat::parquet::{ParquetFilter, ParquetView, Shape, stored_len};

fn filled(shape: Shape, keys: std::ops::Range<i64>) -> ParquetFilter<i64> {
    let mut filter = ParquetFilter::with_shape(shape).unwrap();
    filter.extend(keys);
    filter
}

#[test]
fn either_zero_finds_both_and_nan_is_never_ruled_out() -> Outcome {
    macro_rules! check {
        ($($float:ident),+) => {$(
            let probes = [0.0, -0.0, $float::NAN, -$float::NAN, $float::INFINITY, $float::from_bits(1), 1.5].repeat(30);
            for (stored, zero) in [(0.0, true), (-0.0, true), (2.5, false)] {
                let mut filter = ParquetFilter::<$float>::new(100, 0.01)?;
                filter.insert_batch(&[stored, 1.5]);
                let expected = [zero, zero, true, true, false, false, true].repeat(30);
                for backend in Backend::supported() {
                    filter.set_backend(backend)?;
                    assert_eq!(filter.contains_batch(&probes), expected);
                    assert!(probes.iter().map(|probe| filter.contains(probe)).eq(expected.clone()));
                    assert!(filter.contains_iter(&probes).eq(expected.clone()));
                }
            }
        )+};
    }
    check!(f32, f64);
    Ok(())
}

#[test]
fn a_full_filter_meets_its_rate_and_knows_it() -> Outcome {
    let shape = Shape { bytes: 1 << 16 };
    for rate in [0.1, 0.01, 0.001] {
        let capacities: Vec<usize> = (0..200_000).collect();
        let capacity = capacities
            .partition_point(|&keys| Shape::new(keys, rate).unwrap().bytes <= shape.bytes)
            - 1;
        let filter = filled(shape, 0..capacity as i64);
        let measured = filter.contains_iter(-2_000_000..0).filter(|&hit| hit).count() as f64 / 2e6;
        assert!((0.9..1.1).contains(&(measured / rate)), "{measured} for {rate}");
        assert!((0.9..1.1).contains(&(measured / filter.current_rate())));
    }
    Ok(())
}

#[test]
fn tiny_filters_meet_their_rate_on_average() -> Outcome {
    for capacity in [1, 2, 10, 26, 100] {
        let shape = Shape::new(capacity as usize, 0.01)?;
        let rates =
            (0..500).map(|set| filled(shape, set * 100..set * 100 + capacity).current_rate());
        assert!(rates.sum::<f64>() / 500.0 <= 0.0105, "{capacity} keys");
    }
    Ok(())
}

#[test]
fn a_rate_out_of_reach_is_an_error_with_the_lowest_there_is() {
    let message = Shape::new(100_000_000, 0.001).unwrap_err().to_string();
    assert!(message.starts_with("a rate of 0.001 is out of reach for 100000000 keys"), "{message}");
    assert!(message.contains("128 MiB, which gives 9."), "{message}");
}

#[test]
fn folding_gives_the_filter_that_the_smaller_size_would_have() -> Outcome {
    let mut filter = filled(Shape { bytes: 1 << 20 }, 0..1000);
    assert!(filter.fold_to_rate(0.01)? && !filter.fold_to_rate(0.01)?);
    assert_eq!(filter, filled(Shape { bytes: 2048 }, 0..1000));

    // Three blocks cannot be halved.
    let mut filter = filled(Shape { bytes: 384 }, 0..2);
    assert!(filter.fold_to_rate(0.5)?);
    assert_eq!(filter, filled(Shape { bytes: 96 }, 0..2));
    Ok(())
}

#[test]
fn a_union_takes_in_a_larger_filter_and_never_shrinks() -> Outcome {
    let mut small = filled(Shape { bytes: 1024 }, 0..100);
    let mut large = filled(Shape { bytes: 3072 }, 100..200);
    let message = large.union_with(&small).unwrap_err().to_string();
    assert!(message.contains("3072 and 1024 bytes, and a smaller filter's keys"), "{message}");
    large.union_with(&small.empty_like()?)?;
    assert_eq!(large, filled(Shape { bytes: 3072 }, 100..200));

    small.union_with(&large)?;
    assert_eq!(small, filled(Shape { bytes: 1024 }, 0..200));
    assert!(small.union_with(&filled(Shape { bytes: 1536 }, 0..1)).is_err());
    Ok(())
}

#[test]
fn a_union_that_would_pass_the_receivers_rate_is_refused() -> Outcome {
    let large = |keys| filled(Shape { bytes: 1 << 20 }, 0..keys);
    let mut strict = ParquetFilter::<i64>::new(1000, 1e-6)?;
    let error = strict.union_with(&large(3000)).unwrap_err();
    assert!(error.to_string().contains("which is over 1e-6"), "{error}");
    assert_eq!((error.kind(), strict.count_ones()), (bloomline::ErrorKind::Mismatch, 0));
    strict.union_with(&large(500))?;

    // A filter that was read is held to 1%.
    let mut read = ParquetFilter::<i64>::from_bytes(&strict.to_bytes())?;
    read.union_with(&large(3000))?;
    assert!(read.union_with(&large(100_000)).is_err());
    assert_eq!(read, filled(strict.shape(), 0..3000));
    Ok(())
}

#[test]
fn a_view_need_not_be_aligned() -> Outcome {
    let (filter, probes) = (filled(Shape { bytes: 1 << 19 }, 0..500), Vec::from_iter(0..1000));
    for shift in [1, 7, 33] {
        let bytes = [&vec![0; shift], filter.bitset()].concat();
        let view = ParquetView::<i64>::from_bitset(&bytes[shift..])?;
        assert_eq!(view.contains_batch(&probes), filter.contains_batch(&probes));
    }
    for len in [0, 31, 48] {
        assert!(ParquetView::<i64>::from_bitset(&vec![0; len]).is_err());
    }
    Ok(())
}

#[test]
fn the_header_is_read_as_thrift() {
    let read = |header: &str| {
        let header = hex::decode(header.replace(' ', "")).unwrap();
        stored_len(&header).map(|len| len - header.len()).map_err(|error| error.to_string())
    };
    let unions = "1c1c0000 1c1c0000 1c1c0000";
    assert_eq!(read(&format!("1540 {unions} 00")), Ok(32));
    // The size last, with its field number in full.
    assert_eq!(read("2c1c0000 1c1c0000 1c1c0000 050240 00"), Ok(32));
    // Unknown fields: true, an i64, a double, text, two booleans in a list, a map, a struct.
    let unknown = "11 16ff01 170000000000000000 18026869 19210102 1b0158020161 1c130500";
    assert_eq!(read(&format!("1540 {unions} {unknown} 00")), Ok(32));

    for (header, reason) in [
        (
            "1540 1c1c0000 1c2c0000 1c1c0000 00".into(),
            "its hash is number 2, and only number 1 is known",
        ),
        ("1540 1c1c0000 1c1c0000 00".into(), "its header lacks the compression"),
        ("1540 1c00 1c1c0000 1c1c0000 00".into(), "its header lacks the algorithm"),
        (format!("153f {unions} 00"), "the size is -32 bytes"),
        (
            format!("1542 {unions} 00"),
            "the size is 33 bytes, but must be a positive multiple of 32, below 2 GiB",
        ),
        (format!("1540 {unions} {}", "1c".repeat(100)), "its header nests over 32 deep"),
        (
            format!("1540 {unions} 19f3ffffffffffffffff7f {}", "00".repeat(2000)),
            "its header is over 1024 bytes",
        ),
    ] {
        assert_eq!(read(&header), Err(format!("not a valid Parquet filter: {reason}")));
    }
}
