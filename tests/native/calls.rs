//! Every form of a call gives the answers of the single-key one.

use crate::{SHAPES, bits, empty, random_keys};
use bloomline::{BloomFilter, Error, Key};

fn check_all_forms<K: Key + Sync>(keys: &[K]) {
    for shape in SHAPES {
        let (inserted, mut filter) = (&keys[..keys.len() / 2], empty(shape, 1000));
        let (mut batched, mut extended) = (filter.clone(), filter.clone());
        inserted.iter().for_each(|key| _ = filter.insert(key));
        batched.insert_batch(inserted);
        extended.extend(inserted.iter().filter(|_| true));
        let mut others = [(); 3].map(|()| filter.empty_like().unwrap());
        let mut inserter = others[0].inserter();
        let (pushed, rest) = inserted.split_at(inserted.len() / 2);
        pushed.iter().for_each(|key| inserter.push(key));
        inserter.extend(rest);
        drop(inserter);
        others[1].try_insert_batch(inserted).unwrap();
        others[2].par_extend(inserted);
        for other in others.iter().chain([&batched, &extended]) {
            assert!(other.to_bytes() == filter.to_bytes());
        }

        let expected = Vec::from_iter(keys.iter().map(|key| filter.contains(key)));
        let rows = Vec::from_iter((0..keys.len() as u32).filter(|&row| expected[row as usize]));
        assert!(expected[..inserted.len()].iter().all(|&hit| hit));
        assert_eq!(filter.contains_batch(keys), expected);
        assert_eq!(Vec::from_iter(filter.contains_iter(keys)), expected);

        let mut bitmap = vec![u64::MAX; keys.len().div_ceil(64) + 1];
        assert_eq!(filter.contains_iter_into(keys, &mut bitmap), rows.len());
        assert_eq!((bits(&bitmap, keys.len()), bitmap.pop()), (expected.clone(), Some(u64::MAX)));
        assert_eq!(filter.contains_iter_into(keys, &mut bitmap), rows.len());

        let mut selection = vec![0; keys.len()];
        let hits = filter.select_into(keys, &mut selection);
        assert_eq!(selection[..hits], rows);
        let mut odd = Vec::from_iter((1..keys.len() as u32).step_by(2));
        let hits = filter.refine_selection(keys, &mut odd);
        assert_eq!(odd[..hits], Vec::from_iter(rows.into_iter().filter(|row| row % 2 == 1)));
    }
}

#[test]
fn all_forms_agree() {
    for len in [0, 1, 7, 8, 127, 128, 129, 256, 1024, 1025, 4096, 4097] {
        let keys = random_keys(len as u64, len);
        check_all_forms(&keys);
        check_all_forms(&Vec::from_iter(
            keys.iter().map(|&key| (key % 3 > 0).then_some((key, "a"))),
        ));
        check_all_forms(&Vec::from_iter(
            keys.iter().map(|key| key.to_string().repeat(8)[..(key % 140) as usize].to_owned()),
        ));
    }
}

#[test]
#[should_panic(expected = "65 keys need a bitmap of 2 words, but it has 1")]
fn a_short_bitmap_is_named() {
    BloomFilter::new(10, 0.01).unwrap().contains_batch_into(&[0; 65], &mut [0]);
}

#[test]
fn clear_clone_equality_and_debug() {
    let mut filter = BloomFilter::new(1000, 0.01).unwrap();
    let fresh = filter.clone();
    assert!(filter.insert("") && !filter.insert("") && filter.contains(""));
    assert!(filter != fresh && !fresh.contains(""));
    assert_eq!(filter.clone().blocks().as_ptr().addr() % 64, 0);
    filter.clear();
    assert_eq!(filter, fresh);
    assert_eq!(
        format!("{filter:?}"),
        "BloomFilter { layout: Blocked, capacity: 1000, rate: 0.01, bytes: 1280, .. }"
    );
}

#[test]
fn an_error_is_one_word() {
    assert_eq!(size_of::<Result<(), Error>>(), size_of::<usize>());
}

#[test]
fn it_collects_and_starts_from_a_plan() {
    let fitted: BloomFilter = (0..3000).map(|id| id % 1000).collect();
    assert!(fitted.capacity() == 1000 && fitted.contains_iter(0..1000).all(|hit| hit));
    let grown: bloomline::GrowingFilter = (0..50_000).filter(|id| id % 2 == 0).collect();
    assert!(grown.contains(&49_998) && grown.current_rate() < 0.01);

    let mut planned = BloomFilter::from_plan(fitted.plan()).unwrap();
    assert!(planned.is_empty());
    planned.extend(0..1000);
    assert_eq!(planned, fitted);
    crate::assert_fails(bloomline::ClassicFilter::from_plan(fitted.plan()), "blocked layout");
}

#[test]
fn a_filter_is_overfull_only_past_its_capacity() {
    for (shape, capacity) in SHAPES.into_iter().flat_map(|it| [(it, 10), (it, 1000)]) {
        for seed in 0..200 {
            let mut filter = empty(shape, capacity);
            filter.insert_batch(&random_keys(seed, capacity));
            assert!(!filter.is_overfull(), "{filter:?}");
            filter.insert_batch(&random_keys(!seed, filter.room() + capacity / 2 + 100));
            assert!(filter.is_overfull() && filter.room() == 0, "{filter:?}");
        }
    }
}
