//! What holds for every format.

use crate::support::Outcome;
use bloomline::compat::bip37::{Bip37Filter, Update};
use bloomline::compat::guava::{self, GuavaFilter, Strategy};
use bloomline::compat::spark::{self, Null, SparkFilter, SparkJoinFilter, Version};
use bloomline::compat::{ParquetFilter, Untyped, parquet};
use bloomline::{Backend, ErrorKind};

/// On and around the lane count, the prefetch distance and each chunk length.
const LENGTHS: [usize; 14] = [0, 1, 7, 8, 9, 63, 64, 65, 127, 128, 129, 1024, 1025, 4200];

macro_rules! check_batches {
    ($empty:expr, $nth:expr) => {{
        let empty = $empty;
        let keys = Vec::from_iter((0..4200i64).map(|index| index * 7919 - 10_000).map($nth));
        for len in LENGTHS {
            let (keys, mut single) = (&keys[..len], empty.clone());
            single.set_backend(Backend::Portable).unwrap();
            keys[..len / 2].iter().for_each(|key| _ = single.insert(key));
            let answers: Vec<bool> = keys.iter().map(|key| single.contains(key)).collect();
            assert!(!answers[..len / 2].contains(&false));
            for backend in Backend::supported() {
                let mut batch = empty.clone();
                batch.set_backend(backend).unwrap();
                batch.insert_batch(&keys[..len / 2]);
                assert!(batch.to_bytes() == single.to_bytes(), "{len} keys on {backend}");
                assert_eq!(batch.contains_batch(keys), answers, "{len} keys on {backend}");
                assert_eq!(Vec::from_iter(batch.contains_iter(keys)), answers);
                let mut selection: Vec<u32> = (0..len as u32).collect();
                let hits = batch.refine_selection(keys, &mut selection);
                assert_eq!(hits, answers.iter().filter(|&&hit| hit).count());
            }
        }
    }};
}

#[test]
fn batches_equal_single_calls() -> Outcome {
    let text = |index: i64| index.to_string().repeat(index.rem_euclid(9) as usize);
    // The larger filters are prefetched.
    for capacity in [5, 1000, 300_000] {
        check_batches!(ParquetFilter::<i64>::new(capacity, 0.01)?, |key| key);
        check_batches!(ParquetFilter::<i32>::new(capacity, 0.01)?, |key| key as i32);
        check_batches!(ParquetFilter::<f64>::new(capacity, 0.01)?, |key| key as f64);
        check_batches!(ParquetFilter::<str>::new(capacity, 0.01)?, text);
        for strategy in [Strategy::Mitz32, Strategy::Mitz64] {
            let shape = guava::Shape { strategy, ..guava::Shape::new(capacity, 0.01)? };
            check_batches!(GuavaFilter::<i64>::with_shape(shape)?, |key| key);
        }
        for version in [Version::V1, Version::V2] {
            let shape = spark::Shape { version, ..spark::Shape::new(capacity, 0.01)? };
            check_batches!(SparkFilter::<i64>::with_shape(shape)?, |key| key);
        }
    }
    check_batches!(Bip37Filter::new(1000, 1e-5, 7, Update::None)?, text);
    Ok(())
}

#[test]
#[cfg(target_pointer_width = "64")]
fn every_quarter_of_a_filter_of_over_2_to_the_33_bits_is_used() -> Outcome {
    const WORDS: u32 = (1 << 27) + 12;
    let keys = Vec::from_iter(0..128i64);
    macro_rules! check {
        ($($empty:expr),+) => {$({
            let mut filter = $empty?;
            filter.insert_batch(&keys);
            assert!(keys.iter().all(|key| filter.contains(key)));
            assert_eq!(filter.contains_batch(&keys), [true; 128]);
            for quarter in filter.bitset().chunks(filter.size_in_bytes() / 4) {
                let used = quarter.chunks(1 << 12).filter(|page| *page != &[0; 1 << 12][..page.len()]);
                assert!((16..=48).contains(&used.count()));
            }
        })+};
    }
    check!(
        ParquetFilter::<i64>::with_shape(parquet::Shape { bytes: u64::from(WORDS) * 8 }),
        GuavaFilter::<i64>::with_shape(guava::Shape {
            strategy: Strategy::Mitz64,
            k: 1,
            words: WORDS
        }),
        SparkFilter::<i64>::with_shape(spark::Shape {
            version: Version::V2,
            k: 1,
            seed: 0,
            words: WORDS
        })
    );
    Ok(())
}

#[test]
fn an_untyped_filter_hashes_each_key_as_its_typed_filter_does() -> Outcome {
    macro_rules! retyped {
        (SparkJoinFilter, $filter:expr) => {
            $filter.with_key_type().into()
        };
        ($other:ident, $filter:expr) => {
            $filter.with_key_type()
        };
    }
    macro_rules! check {
        ($($filter:ident),+) => {$(
            let mut untyped = $filter::<Untyped>::new(1000, 0.001)?;
            let (ints, longs): (Vec<i32>, Vec<i64>) = ((-50..0).collect(), (-150..-100).collect());
            untyped.insert_batch(&ints);
            untyped.insert_batch(&longs);
            untyped.insert("");

            let mut typed = $filter::<i32>::new(1000, 0.001)?;
            typed.insert_batch(&ints);
            let mut typed: $filter<i64> = retyped!($filter, typed);
            typed.insert_batch(&longs);
            let mut typed: $filter<[u8]> = retyped!($filter, typed);
            typed.insert(b"");
            assert_eq!(untyped.to_bytes(), typed.to_bytes());
        )+};
    }
    check!(ParquetFilter, GuavaFilter, SparkFilter, SparkJoinFilter);
    Ok(())
}

#[test]
fn a_union_of_parts_equals_one_build_and_an_intersection_keeps_common_keys() -> Outcome {
    macro_rules! check {
        ($($empty:expr),+) => {$(
            let build = |keys: std::ops::Range<u32>| {
                $empty.map(|mut filter| {
                    filter.extend(keys.map(u32::to_le_bytes));
                    filter
                })
            };
            let (mut union, mut common) = (build(0..600)?, build(0..600)?);
            union.union_with(&build(400..1000)?.view())?;
            assert_eq!(union, build(0..1000)?);
            assert!((950.0..1050.0).contains(&union.estimated_keys()));
            common.intersect_with(&build(400..1000)?)?;
            assert!((400..600u32).all(|key| common.contains(&key.to_le_bytes())));
            assert!(common.fill() < build(0..600)?.fill());
            assert!(build(0..20_000)?.current_rate() > 0.9);
        )+};
    }
    check!(
        ParquetFilter::<[u8]>::new(1000, 0.01),
        GuavaFilter::<[u8]>::new(1000, 0.01),
        SparkFilter::<[u8]>::new(1000, 0.01),
        Bip37Filter::new(1000, 0.01, 7, Update::All)
    );
    Ok(())
}

#[test]
fn unlike_filters_do_not_merge() -> Outcome {
    macro_rules! check {
        ($filter:ty, $shape:expr, $($field:ident = $value:expr => $message:literal),+) => {$(
            let (mut ours, mut shape) = (<$filter>::with_shape($shape)?, $shape);
            shape.$field = $value;
            let theirs = <$filter>::with_shape(shape)?;
            for error in [ours.union_with(&theirs), ours.intersect_with(&theirs)] {
                assert_eq!(error.unwrap_err().to_string(), concat!("the filters differ in ", $message));
            }
        )+};
    }
    check!(GuavaFilter<i64>, guava::Shape::new(1000, 0.01)?,
        strategy = Strategy::Mitz32 => "strategy: MURMUR128_MITZ_64 and MURMUR128_MITZ_32",
        k = 3 => "k: 7 and 3",
        words = 300 => "bytes: 1200 and 2400");
    check!(SparkFilter<i64>, spark::Shape::new(1000, 0.01)?,
        version = Version::V1 => "version: V2 and V1",
        k = 3 => "k: 7 and 3",
        seed = -1 => "seed: 0 and -1");
    check!(Bip37Filter, bloomline::compat::bip37::Shape::new(1000, 0.01)?,
        k = 3 => "k: 6 and 3",
        tweak = 1 => "tweak: 0 and 1");
    Ok(())
}

#[test]
fn nonsense_parameters_are_errors() {
    let attempts = |capacity, rate| {
        [
            ParquetFilter::<i64>::new(capacity, rate).err(),
            GuavaFilter::<i64>::new(capacity, rate).err(),
            Bip37Filter::new(capacity, rate, 0, Update::None).err(),
            SparkFilter::<i64>::new(capacity, rate).err(),
        ]
        .map(|error| error.map(|error| error.kind()))
    };
    for (capacity, rate) in [
        (1000, 0.0),
        (1000, 1.0),
        (1000, -1.0),
        (1000, f64::NAN),
        (usize::MAX / 18, 0.01),
        (usize::MAX, 1e-300),
    ] {
        assert_eq!(
            attempts(capacity, rate),
            [Some(ErrorKind::Parameter); 4],
            "{capacity} at {rate}"
        );
    }
    assert_eq!([attempts(1000, 0.6), attempts(1000, 0.99)], [[None; 4]; 2]);
    // Spark refuses a capacity of 0 too.
    assert_eq!(attempts(0, 0.01), [None, None, None, Some(ErrorKind::Parameter)]);

    let seeded_v1 = spark::Shape { version: Version::V1, k: 3, seed: 1, words: 1 };
    let error = SparkFilter::<i64>::with_shape(seeded_v1).unwrap_err();
    assert_eq!(error.to_string(), "the seed is 1, but V1 has only 0");
}

#[test]
fn a_join_filter_is_a_filter_of_xxhash64s_with_one_zero_and_one_nan() -> Outcome {
    let mut filter = SparkJoinFilter::<f32>::new(100, 1e-6)?;
    filter.insert_batch(&[-0.0, f32::from_bits(0xffc0_0001)]);
    filter.insert(&Null);
    assert_eq!(filter.contains_batch(&[0.0, f32::NAN, 1.0]), [true, true, false]);
    assert_eq!(
        filter.view::<i64>().contains_batch(&[spark::xxhash64(&0f32), 42, 0]),
        [true, true, false]
    );
    for (unscaled, shortest) in
        [(0, &[0][..]), (-1, &[255]), (128, &[0, 128]), (-128, &[128]), (-129, &[255, 127])]
    {
        assert_eq!(spark::xxhash64::<i128>(&unscaled), spark::xxhash64(shortest));
    }
    Ok(())
}
