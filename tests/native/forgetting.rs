//! What windows and counting filters share: every way in, every way to store, and the types that
//! do not forget.

use crate::{SHAPES, assert_fails, hits, random_keys};
use bloomline::{
    AnyFilter, AnyView, BloomFilter, BloomView, Builder, ClassicFilter, CountingFilter, FilterFile,
    GrowingFilter, Insert, KeyHash, Kinds, Layout, WindowFilter,
};

pub fn builders() -> [Builder<AnyFilter>; 3] {
    let builder = AnyFilter::builder();
    [builder.window(true), builder.periods(4), builder.counting(true)]
}

fn each(capacity: usize) -> impl Iterator<Item = AnyFilter> {
    SHAPES[..5].iter().flat_map(move |&(layout, rate)| {
        builders().map(|it| it.layout(layout).rate(rate).capacity(capacity).build().unwrap())
    })
}

#[test]
fn every_way_in_counts_each_key_once() {
    let keys = Vec::from_iter(random_keys(1, 150_001).iter().map(|key| (key % 90_000) as u32));
    for empty in each(40_000) {
        let filled = |fill: &dyn Fn(&mut AnyFilter)| {
            let mut filter = empty.clone();
            fill(&mut filter);
            filter
        };
        let expected = filled(&|filter| keys.iter().for_each(|key| _ = filter.insert(key)));
        let hashes = Vec::from_iter(keys.iter().map(KeyHash::of));
        assert!(expected.counts_repeats());
        assert_eq!(expected, filled(&|it| it.extend(&keys)));
        assert_eq!(expected, filled(&|it| it.inserter().extend(&keys)));
        assert_eq!(expected, filled(&|it| it.try_insert_batch(&keys).unwrap()));
        assert_eq!(expected, filled(&|it| keys.iter().for_each(|key| _ = it.try_insert(key))));
        assert_eq!(expected, filled(&|it| it.par_insert_hashes(&hashes, Kinds::INTEGER).unwrap()));
        #[cfg(feature = "rayon")]
        assert_eq!(expected, filled(&|it| it.par_insert_batch(&keys)));

        let mut cleared = expected.clone();
        cleared.clear();
        assert!(cleared == empty && expected.empty_like().unwrap() == empty);
    }
}

#[test]
fn every_reader_answers_alike_and_a_loaded_filter_goes_on_alike() {
    let (folder, keys) = (tempfile::tempdir().unwrap(), random_keys(2, 200_000));
    let (path, asked) = (folder.path().join("f"), Vec::from_iter(keys.iter().step_by(500)));
    for mut filter in each(60_000) {
        filter.insert_batch(&keys[..50_000]);
        _ = filter.advance();
        filter.insert_batch(&keys[50_000..100_007]);
        filter.set_metadata(b"ours").unwrap();
        let (bytes, expected) = (filter.to_bytes(), filter.contains_batch(&asked));
        std::fs::write(&path, &bytes).unwrap();
        assert_eq!(bytes.len(), filter.stored_len());

        let file = FilterFile::open(&path).unwrap();
        assert!(asked.iter().map(|key| file.contains(key).unwrap()).eq(expected.iter().copied()));
        assert_eq!(
            (file.is_window(), file.is_counting()),
            (filter.is_window(), filter.is_counting())
        );
        assert_eq!(file.metadata(), b"ours");
        assert_eq!(file.empty_like().unwrap(), filter.empty_like().unwrap());

        let unaligned = [&[0], &bytes[..]].concat();
        let view = AnyView::from_bytes(&unaligned[1..]).unwrap();
        assert!(view.contains_batch(&asked) == expected && view.to_bytes() == bytes);
        assert!(view.contains_iter(&asked).eq(expected.iter().copied()));

        let shared = AnyFilter::from_buffer(bytes.clone()).unwrap();
        let go_on = |mut filter: AnyFilter| {
            _ = filter.try_remove_batch_into(&keys[..9000], &mut [0; 141]);
            _ = filter.advance();
            filter.insert_batch(&keys[100_007..]);
            filter
        };
        let after = go_on(filter);
        assert!(go_on(AnyFilter::load(&path).unwrap()) == after && go_on(shared.clone()) == after);
        assert!(shared.to_bytes() == bytes);
    }
}

#[test]
fn a_type_that_would_change_it_wrongly_refuses_it() {
    let keys = random_keys(3, 100);
    for builder in builders() {
        let mut filter = builder.capacity(100).build().unwrap();
        filter.insert_batch(&keys);
        let bytes = filter.to_bytes();
        let own = if filter.is_window() { "; WindowFilter, " } else { "; CountingFilter, " };
        assert_fails(BloomFilter::from_bytes(&bytes), own);
        assert_fails(ClassicFilter::from_bytes(&bytes), own);
        assert_fails(GrowingFilter::from_bytes(&bytes), own);
        assert_fails(BloomView::from_bytes_unverified(&bytes), own);
        if filter.is_window() {
            assert_eq!(WindowFilter::from_bytes(&bytes).unwrap(), filter);
            assert_fails(CountingFilter::from_bytes(&bytes), own);
            assert_fails(BloomView::from_bytes(&bytes), own);
            let mut same_size = AnyFilter::from_plan(filter.plans().next().unwrap()).unwrap();
            assert_fails(same_size.union_with(&filter), "differ in kind");
            assert_fails(same_size.intersect_with(&filter), "differ in kind");
        } else {
            assert_eq!(CountingFilter::from_bytes(&bytes).unwrap(), filter);
            assert_fails(WindowFilter::from_bytes(&bytes), own);
            assert_eq!(hits(&BloomView::from_bytes(&bytes).unwrap(), &keys), 100);
        }
        assert_fails(filter.fold_to_rate(0.9), "cannot be folded");
        assert_fails(filter.intersect_with(&filter.clone()), "cannot be intersected");
        assert!(filter.to_bytes() == bytes);

        assert_fails(builder.collector(), "window or counts");
        assert_fails(builder.build(), "needs a capacity");
        assert_fails(builder.capacity(9).max_bytes(999).build(), "no bits per key or byte budget");
        assert_fails(builder.capacity(9).layout(Layout::Classic).build(), "not the classic");
        assert_fails(builder.capacity(9).growing(true).build(), "only one of them");
    }
}

#[test]
fn a_well_sealed_state_is_still_checked() {
    let [by_count, by_time, counting] = builders().map(|builder| {
        let mut filter = builder.capacity(10).build().unwrap();
        filter.extend([7; 5]);
        filter.to_bytes()
    });
    let edits: [(&[u8], usize, &[u8], &str); 14] = [
        (&by_count, 8, &[1], "kind 2"),
        (&by_count, 11, &[5], "kind 5"),
        (&by_count, 24, &[2], "does not allow"),
        (&by_count, 56, &[0], "does not allow"),
        (&by_count, 56, &[1], "does not allow"),
        (&by_count, 56, &[2], "does not allow"),
        (&by_count, 58, &[1], "does not allow"),
        (&by_count, 60, &[3], "does not allow"),
        (&by_count, 64, &[6], "does not allow"),
        (&by_time, 64, &[1], "does not allow"),
        (&counting, 63, &[0xff], "does not allow"),
        // The spill's first entry: no excess, then out of range, then the second out of order.
        (&counting, 128 + 192, &[0], "large counts"),
        (&counting, 128 + 192 + 7, &[1], "large counts"),
        (&counting, 128 + 192 + 10, &[0, 0], "large counts"),
    ];
    for (bytes, at, value, cause) in edits {
        let mut bytes = bytes.to_vec();
        bytes[at..at + value.len()].copy_from_slice(value);
        let checksum = twox_hash::XxHash3_64::oneshot(&bytes[..120]);
        bytes[120..128].copy_from_slice(&checksum.to_le_bytes());
        assert_fails(AnyFilter::from_bytes_unverified(&bytes), cause);
    }
}
