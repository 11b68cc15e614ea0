//! Every back end against the scalar reference.

use crate::reference::Reference;
use crate::{SHAPES, bits, random_keys};
use bloomline::{AnyFilter, Backend, BloomInPlace};

/// Around a group, a short batch, the prefetch distance, the ring, a window and a chunk.
fn lengths() -> impl Iterator<Item = usize> {
    (0..=18).chain(
        [32, 56, 64, 96, 104, 128, 160, 256, 264, 1024, 2048]
            .into_iter()
            .flat_map(|edge| edge - 1..=edge + 1),
    )
}

fn check(backend: Backend, plan: bloomline::Plan, misalignment: usize, lengths: &[usize]) {
    let size = plan.size_in_bytes() as usize;
    let mut buffer = vec![0xa5u8; size + 256];
    let start = buffer.as_ptr().addr().wrapping_neg() % 64 + 64 + misalignment;
    for (round, &len) in lengths.iter().enumerate() {
        let case = format!("{backend}, {len} keys, {plan:?}");
        let mut reference = Reference::new(plan);
        let mut filter = BloomInPlace::new(plan, &mut buffer[start..start + size]).unwrap();
        filter.set_backend(backend).unwrap();

        // A third of them repeat an earlier key.
        let pool = random_keys(round as u64, 3 * len);
        let keys = Vec::from_iter(
            (0..len).map(|index| pool[if index % 3 == 2 { index / 2 } else { index }]),
        );
        let expected_new = Vec::from_iter(keys.iter().map(|&key| reference.insert(key)));
        let mut bitmap = vec![u64::MAX; len.div_ceil(64)];
        filter.insert_batch_into(&keys, &mut bitmap);
        assert_eq!(bits(&bitmap, len), expected_new, "{case}");
        assert!(filter.blocks() == reference.blocks, "{case}");
        filter.clear();
        assert_eq!(
            Vec::from_iter(keys.iter().map(|key| filter.insert(key))),
            expected_new,
            "{case}"
        );
        assert!(filter.blocks() == reference.blocks, "{case}");
        filter.clear();
        filter.insert_batch(&keys);
        assert!(filter.blocks() == reference.blocks, "{case}");

        let probes = Vec::from_iter(pool.iter().copied().step_by(3));
        let expected = Vec::from_iter(probes.iter().map(|&key| reference.contains(key)));
        bitmap.fill(u64::MAX);
        let hits = filter.contains_batch_into(&probes, &mut bitmap);
        assert_eq!(bits(&bitmap, len), expected, "{case}");
        assert_eq!(hits, expected.iter().filter(|&&hit| hit).count(), "{case}");
        assert_eq!(
            Vec::from_iter(probes.iter().map(|key| filter.contains(key))),
            expected,
            "{case}"
        );
    }
    assert!(buffer[..start].iter().chain(&buffer[start + size..]).all(|&byte| byte == 0xa5));
}

#[test]
fn every_back_end_agrees_with_the_reference() {
    for (backend, (layout, rate)) in
        Backend::supported().flat_map(|backend| SHAPES.map(|shape| (backend, shape)))
    {
        let builder = AnyFilter::builder().layout(layout).rate(rate).seed(rate.to_bits());
        // Overfull at the longer lengths, so that near misses are common.
        check(backend, builder.capacity(700).plan().unwrap(), 0, &Vec::from_iter(lengths()));
        // Large enough for the loops that prefetch, aligned and not.
        let large = builder.max_bytes(2560 << 10).plan().unwrap();
        check(backend, large, 0, &[9, 65, 137, 1025]);
        check(backend, large, 1, &[9, 65, 137, 1025]);
    }
}

/// The emulated runs set this, so that they cannot pass on the wrong back end.
#[test]
fn a_filter_starts_on_the_best_back_end() {
    let backend = AnyFilter::new(1, 0.5).unwrap().backend();
    assert_eq!(Some(backend), Backend::supported().last());
    if let Ok(expected) = std::env::var("BLOOMLINE_EXPECT_BACKEND") {
        assert_eq!(backend.to_string(), expected);
    }
}

#[test]
fn only_a_supported_back_end_can_be_forced() {
    let mut filter = AnyFilter::new(1, 0.5).unwrap();
    for backend in [Backend::Portable, Backend::Avx2, Backend::Avx512Bw, Backend::Avx512] {
        let supported = Backend::supported().any(|other| other == backend);
        assert_eq!(filter.set_backend(backend).is_ok(), supported);
        assert_eq!(filter.backend() == backend, supported);
    }
}
