//! Union, intersection and folding.

use crate::{SHAPES, assert_fails, empty, hits, holding, random_keys};
use bloomline::{AnyFilter, AnyView, BloomFilter, BloomInPlace, Layout, TextRule};

#[test]
fn a_union_of_shards_is_one_build_byte_for_byte() {
    let keys = random_keys(1, 5000);
    for shape in SHAPES {
        let mut union = empty(shape, 5000);
        for shard in keys.chunks(777).rev() {
            union
                .union_with(&AnyView::from_bytes(&holding(shape, 5000, shard).to_bytes()).unwrap())
                .unwrap();
        }
        assert!(union.to_bytes() == holding(shape, 5000, &keys).to_bytes(), "{shape:?}");
    }
}

#[test]
fn a_larger_filter_folds_into_a_smaller_while_the_rate_holds() {
    let keys = random_keys(2, 20_000);
    for (layout, rate) in SHAPES {
        let build = |bytes, keys: &[u64]| {
            let mut filter =
                AnyFilter::builder().layout(layout).rate(rate).max_bytes(bytes).build().unwrap();
            filter.insert_batch(keys);
            filter
        };
        let mut small = build(3840, &keys[..400]);
        small.union_with(&build(3 * 3840, &keys[400..800])).unwrap();
        assert_eq!(small, build(3840, &keys[..800]));

        let full = build(3 * 3840, &keys[..3 * small.capacity()]);
        assert_fails(small.union_with(&full), "past the target");
        assert_eq!(small, build(3840, &keys[..800]));
    }
}

#[test]
fn a_union_never_shrinks_its_receiver() {
    let (mut large, mut small) = (empty(SHAPES[1], 1_000_000), empty(SHAPES[1], 100));
    large.extend(0..1_000_000);
    let before = large.clone();
    large.union_with(&small).unwrap();
    small.insert("a");
    assert_fails(large.union_with(&small), "with empty_like() or --like");
    assert_eq!(large, before);
}

#[test]
fn a_union_into_an_empty_like_always_succeeds() {
    let rule = TextRule { ignore_case: true, trim: false };
    for ((layout, rate), grows) in SHAPES.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let builder = AnyFilter::builder().layout(layout).rate(rate).seed(3).capacity(50);
        let mut filter = builder.growing(grows).text_rule(rule).build().unwrap();
        filter.extend((0..5000).map(|id| id.to_string()));
        let bytes = filter.to_bytes();
        for like in [filter.empty_like(), AnyView::from_bytes(&bytes).unwrap().empty_like()] {
            let mut like = like.unwrap();
            assert!(like.is_empty() && !filter.is_empty());
            like.union_with(&filter).unwrap();
            assert!(like.to_bytes() == bytes);
        }
    }
}

#[test]
fn an_intersection_keeps_the_common_keys_and_drops_most_others() {
    let keys = random_keys(3, 3000);
    for shape in SHAPES {
        let mut both = holding(shape, 2000, &keys[..2000]);
        both.intersect_with(&holding(shape, 2000, &keys[1000..])).unwrap();
        assert_eq!(hits(&both, &keys[1000..2000]), 1000);
        assert!(hits(&both, &keys[..1000]) < 150);
    }
}

#[test]
fn folding_loses_no_key_and_meets_the_rate() {
    for (shape @ (_, rate), count) in
        SHAPES.into_iter().flat_map(|shape| [0, 1, 300, 20_000].map(|count| (shape, count)))
    {
        let keys = random_keys(4, count);
        let mut filter = holding(shape, 200_000, &keys);
        assert!(filter.fold_to_rate(rate).unwrap());
        assert_eq!(hits(&filter, &keys), count);
        assert!(filter.current_rate() <= rate);
        assert!(
            filter.size_in_bytes() <= 3 * empty(shape, count).size_in_bytes(),
            "{filter:?} for {count}"
        );
        assert_eq!(AnyFilter::from_bytes(&filter.to_bytes()).unwrap(), filter);
    }
    let mut full = holding(SHAPES[1], 10_000, &random_keys(4, 10_000));
    assert!(!full.fold_to_rate(0.01).unwrap());
    assert_fails(full.fold_to_rate(2.0), "rate is 2.0");
}

#[test]
fn unlike_filters_are_refused_with_the_difference_named() {
    let base = AnyFilter::builder().capacity(1000);
    let others = [
        (base.seed(1), "seed: 0 and 1"),
        (base.k(16), "k: 8 and 16"),
        (base.layout(Layout::Compact), "layout: blocked and compact"),
        (base.capacity(700), "size: 1280 and 896 bytes"),
        (base.growing(true), "kind: fixed and growing"),
        (
            base.text_rule(TextRule { ignore_case: true, trim: false }),
            "text rule: none and ignore case",
        ),
    ];
    let mut filter = base.build().unwrap();
    filter.insert("a");
    let before = filter.clone();
    for (other, difference) in others {
        assert_fails(filter.union_with(&other.build().unwrap()), difference);
        assert_fails(filter.intersect_with(&other.build().unwrap()), difference);
        assert_eq!(filter, before);
    }
}

#[test]
fn a_filter_in_the_callers_memory_takes_a_union_but_cannot_shrink() {
    let sized = |bytes| BloomFilter::builder().max_bytes(bytes).build().unwrap();
    let (mut larger, mut blocks) = (sized(1280), [0; 640]);
    larger.insert("a");
    let mut filter = BloomInPlace::new(sized(640).plan(), &mut blocks).unwrap();
    filter.union_with(&larger).unwrap();
    assert!(filter.contains("a"));
    let mut smaller = sized(320);
    smaller.insert("b");
    assert_fails(filter.union_with(&smaller), "cannot go into a larger");
}
