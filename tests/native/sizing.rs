//! Plans, and the parameters that are refused.

use crate::{LAYOUTS, assert_fails, reference};
use bloomline::{AnyFilter, BloomFilter, ClassicFilter, ErrorKind, GrowingFilter, Layout, Plan};

#[test]
fn bits_per_key_are_within_3_percent_of_the_poisson_model() {
    let table = [
        (
            Layout::Blocked,
            &[(0.1, 4.9), (0.01, 10.1), (1e-3, 15.7), (1e-4, 22.9), (1e-6, 39.0), (1e-9, 85.8)][..],
        ),
        (Layout::Compact, &[(1e-4, 20.2), (1e-6, 30.3), (1e-9, 47.2)]),
        (
            Layout::Classic,
            &[(0.1, 4.8), (0.01, 9.6), (1e-3, 14.4), (1e-4, 19.2), (1e-6, 28.8), (1e-9, 43.1)],
        ),
    ];
    for (layout, rows) in table {
        for (&(rate, expected), keys) in
            rows.iter().flat_map(|row| [100_000, 3_000_000, 1_000_000_000].map(|keys| (row, keys)))
        {
            let plan =
                AnyFilter::builder().layout(layout).capacity(keys).rate(rate).plan().unwrap();
            assert!(
                (plan.bits_per_key() / expected - 1.0).abs() <= 0.03,
                "{} for {plan:?}",
                plan.bits_per_key()
            );
            assert!(plan.rate_at(keys) <= rate);
        }
    }
}

#[test]
fn the_default_k_is_within_a_size_step_of_the_best() {
    for rate in (1..60).map(|step| 0.8f64.powi(step)) {
        let builder = BloomFilter::builder().capacity(1_000_000).rate(rate);
        let best = [4, 8, 16]
            .map(|k| builder.k(k).plan().unwrap().size_in_bytes())
            .into_iter()
            .min()
            .unwrap();
        assert!(
            builder.plan().unwrap().size_in_bytes() as f64 <= best as f64 * 1.016,
            "rate {rate}"
        );
    }
}

#[test]
fn each_way_of_sizing_meets_its_terms() {
    for layout in LAYOUTS {
        let builder = AnyFilter::builder().layout(layout);
        let by_bits = builder.capacity(100_000).bits_per_key(12.5).plan().unwrap();
        assert!((12.5..12.7).contains(&by_bits.bits_per_key()));
        assert_eq!(by_bits.rate(), by_bits.rate_at(100_000));

        let by_budget = builder.capacity(100_000).max_bytes(1_000_000).plan().unwrap();
        assert!(
            (984_000..=1_000_000).contains(&by_budget.size_in_bytes()) && by_budget.rate() < 1e-8
        );

        let filling = builder.rate(0.01).max_bytes(1_000_000).plan().unwrap();
        assert!(
            filling.rate_at(filling.capacity()) <= 0.01
                && filling.rate_at(filling.capacity() + 1) > 0.01
        );
        assert_eq!(Plan::from_bytes(&filling.to_bytes()).unwrap(), filling);
    }
}

#[test]
fn odd_but_meaningful_parameters_work() {
    for (layout, (keys, rate)) in LAYOUTS.into_iter().flat_map(|layout| {
        [(1000, 0.6), (1000, 0.99), (0, 0.01), (1, 1e-15)].map(|case| (layout, case))
    }) {
        for growing in [false, true] {
            let mut filter = AnyFilter::builder()
                .layout(layout)
                .capacity(keys)
                .rate(rate)
                .growing(growing)
                .build()
                .unwrap();
            filter.insert("a");
            assert!(AnyFilter::from_bytes(&filter.to_bytes()).unwrap().contains("a"));
        }
    }
}

#[test]
fn nonsense_is_refused_by_name() {
    for rate in [0.0, 1.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_fails(
            BloomFilter::new(10, rate),
            &format!("rate is {rate:?}, but must be above 0 and below 1"),
        );
        assert_fails(GrowingFilter::new(10, rate), &format!("rate is {rate:?}"));
    }
    let builder = BloomFilter::builder();
    for keys in [10usize.pow(18), usize::MAX] {
        assert_fails(builder.capacity(keys).plan(), &format!("cannot hold {keys} keys"));
        assert_fails(ClassicFilter::builder().capacity(keys).plan(), "the most keys at 0.01 is");
    }
    for bits in [0.0, -1.0, f64::NAN, 1e30] {
        assert_fails(builder.capacity(10).bits_per_key(bits).plan(), "must be above 0 and at most");
    }
    assert_fails(
        builder.capacity(10).k(7).plan(),
        "k is 7, but the blocked layout allows 4, 8 or 16",
    );
    assert_fails(
        builder.capacity(10).max_bytes(63).plan(),
        "the byte budget is 63, but must be at least 64",
    );
    assert_fails(
        builder.capacity(1000).rate(0.01).max_bytes(640).plan(),
        "need 1280 bytes, but the budget is 640",
    );
    assert_fails(builder.capacity(10).rate(0.1).bits_per_key(8.0).plan(), "not both");
    assert_fails(builder.plan(), "give a capacity");
    assert_fails(
        builder.capacity(10).layout(Layout::Classic).plan(),
        "BloomFilter cannot hold a filter with the classic layout",
    );
}

#[test]
fn an_unreachable_rate_names_one_that_is_reachable() {
    for layout in LAYOUTS {
        let builder = AnyFilter::builder().layout(layout).capacity(500_000_000);
        let error = builder.rate(1e-12).plan().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Parameter);
        let message = error.to_string();
        let lowest: f64 = message
            .split("for them is ")
            .nth(1)
            .unwrap()
            .split(',')
            .next()
            .unwrap()
            .parse()
            .unwrap();
        assert!((2.7e-11..2.8e-11).contains(&lowest), "{message}");
        builder.rate(lowest).plan().unwrap();
    }
}

/// The reference stands in for the kernels here, and `backends` ties them to it.
#[test]
fn a_huge_filter_is_evenly_loaded() {
    for gibibytes in [96, 127, 254] {
        let plan = BloomFilter::builder().max_bytes(gibibytes << 30).plan().unwrap();
        assert_eq!(plan.size_in_bytes(), gibibytes << 30);
        // A 32-bit selector would give some residues of the block number twice the share of others.
        let (mut quarters, mut residues) = ([0; 4], [0; 3]);
        for key in 0..120_000 {
            let block = reference::positions(&plan, key)[0] / 512;
            quarters[(block * 4 / (gibibytes << 24)) as usize] += 1;
            residues[(block % 3) as usize] += 1;
        }
        assert!(quarters.iter().all(|count| (29_300..30_700).contains(count)), "{quarters:?}");
        assert!(residues.iter().all(|count| (39_200..40_800).contains(count)), "{residues:?}");
    }
}

/// Pages that no key touches are never committed, so this takes little memory.
#[test]
#[cfg(target_pointer_width = "64")]
fn the_kernels_reach_past_32_bit_offsets() {
    let mut blocks = vec![0u8; 5 << 30];
    let keys = crate::random_keys(5, 64);
    for (layout, backend) in [Layout::Blocked, Layout::Classic]
        .into_iter()
        .flat_map(|layout| bloomline::Backend::supported().map(move |backend| (layout, backend)))
    {
        let plan = AnyFilter::builder()
            .layout(layout)
            .seed(backend as u64)
            .max_bytes(5 << 30)
            .plan()
            .unwrap();
        let mut filter = bloomline::BloomInPlace::resume_unverified(plan, &mut blocks).unwrap();
        filter.set_backend(backend).unwrap();
        filter.insert_batch(&keys);
        assert!(crate::hits(&filter, &keys) == 64 && keys.iter().all(|key| filter.contains(key)));
        let positions =
            Vec::from_iter(keys.iter().flat_map(|&key| reference::positions(&plan, key)));
        assert!(positions.iter().any(|bit| bit / 8 > 1 << 32));
        assert!(positions.iter().all(|bit| blocks[(bit / 8) as usize] >> (bit % 8) & 1 == 1));
    }
}
