//! Each column call agrees with the core's single-key calls, at every length and offset.

use arrow_array::types::Int32Type;
use arrow_array::*;
use arrow_buffer::NullBuffer;
use bloomline::{AnyFilter, AnyView, Decimal, KeyHash, Layout, TextRule};
use bloomline_arrow::*;
use std::sync::Arc;

const RULE: TextRule = TextRule { ignore_case: true, trim: true };

/// A fixed scramble, so that the tests need no generator.
fn scramble(row: usize) -> usize {
    ((row as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize
}

/// Columns with repeats, each beside the keys that its rows hold under [`RULE`].
fn cases(len: usize, with_nulls: bool) -> Vec<(ArrayRef, Vec<Option<KeyHash>>)> {
    const OFFSET: usize = 5;
    let ids: Vec<i32> = (0..OFFSET + len).map(|row| (scramble(row) % (len + 1)) as i32).collect();
    let is_valid = |row: usize| !with_nulls || !scramble(3 * row).is_multiple_of(5);
    let nulls = with_nulls.then(|| NullBuffer::from_iter((0..ids.len()).map(is_valid)));
    let name = |id: i32| format!(" Key {id}{}", "x".repeat(id as usize % 40));
    let names = || ids.iter().enumerate().map(|(row, &id)| is_valid(row).then(|| name(id)));
    let plain_name = |id: i32| name(id).trim().to_lowercase();

    let narrow = Int32Array::new(ids.clone().into(), nulls);
    let words = Arc::new(narrow.unary::<_, types::Int64Type>(i64::from));
    let views = Arc::new(StringViewArray::from_iter(names()));
    let dictionary = StringArray::from_iter_values((0..=len as i32).map(name));
    let dictionary = DictionaryArray::<Int32Type>::new(narrow.clone(), Arc::new(dictionary));
    let case = |column: ArrayRef, key: &dyn Fn(i32) -> KeyHash| {
        let keys = (OFFSET..ids.len()).map(|row| is_valid(row).then(|| key(ids[row])));
        (column.slice(OFFSET, len), keys.collect())
    };
    let prices = narrow.unary::<_, types::Float64Type>(|id| f64::from(id) / 100.0);
    let cents = narrow.unary::<_, types::Decimal128Type>(i128::from).with_precision_and_scale(9, 2);
    vec![
        case(Arc::new(prices), &|id| KeyHash::of(&(f64::from(id) / 100.0))),
        case(Arc::new(cents.unwrap()), &|id| KeyHash::of(&Decimal::new(id.into(), 2))),
        case(words.clone(), &|id| KeyHash::of(&id)),
        case(Arc::new(narrow), &|id| KeyHash::of(&id)),
        case(Arc::new(StringArray::from_iter(names())), &|id| KeyHash::of(&plain_name(id))),
        case(views.clone(), &|id| KeyHash::of(&plain_name(id))),
        case(Arc::new(dictionary), &|id| KeyHash::of(&plain_name(id))),
        case(Arc::new(tuple(&[words, views]).unwrap()), &|id| KeyHash::of(&(id, plain_name(id)))),
    ]
}

fn empty_filter(capacity: usize) -> AnyFilter {
    AnyFilter::builder().capacity(capacity).text_rule(RULE).build().unwrap()
}

fn for_each_case(check: impl Fn(&ArrayRef, &[Option<KeyHash>])) {
    for len in [0, 1, 7, 63, 64, 65, 255, 257, 1023, 1024, 1025, 3000] {
        for (column, keys) in [cases(len, false), cases(len, true)].concat() {
            check(&column, &keys);
        }
    }
}

fn half_filled(keys: &[Option<KeyHash>]) -> AnyFilter {
    let mut filter = empty_filter(keys.len());
    filter.extend(keys[..keys.len() / 2].iter().flatten());
    filter
}

fn one_by_one(filter: &AnyFilter, keys: &[Option<KeyHash>]) -> BooleanArray {
    keys.iter().map(|key| key.map(|key| filter.contains(&key))).collect()
}

#[test]
fn insert_sets_the_bits_of_the_valid_rows_and_no_others() {
    for_each_case(|column, keys| {
        let (mut filter, mut expected) = (empty_filter(keys.len()), empty_filter(keys.len()));
        insert(&mut filter, column).unwrap();
        expected.extend(keys.iter().flatten());
        assert_eq!(filter, expected, "{} rows of {}", keys.len(), column.data_type());

        let mut collector = AnyFilter::builder().text_rule(RULE).collector().unwrap();
        collect(&mut collector, column).unwrap();
        let collected = collector.finish().unwrap().filter;
        assert!(keys.iter().flatten().all(|key| collected.contains(key)));
    });
}

#[test]
fn insert_new_answers_as_single_inserts_do() {
    let builder = AnyFilter::builder().text_rule(RULE).capacity(500);
    for builder in
        [builder, builder.growing(true), builder.layout(Layout::Classic), builder.window(true)]
    {
        for_each_case(|column, keys| {
            let (mut filter, mut single) = (builder.build().unwrap(), builder.build().unwrap());
            let expected: BooleanArray =
                keys.iter().map(|key| key.map(|key| single.insert(&key))).collect();
            let new = insert_new(&mut filter, column).unwrap();
            assert_eq!(new.values().count_set_bits(), expected.true_count());
            assert_eq!((new, filter), (expected, single));
        });
    }
}

#[test]
fn a_filter_that_counts_repeats_gets_each_row_once_and_in_order() {
    let builder = AnyFilter::builder().text_rule(RULE).capacity(500);
    for builder in [builder.window(true), builder.counting(true)] {
        for_each_case(|column, keys| {
            let [mut filter, mut expected] = [(); 2].map(|()| builder.build().unwrap());
            insert(&mut filter, column).unwrap();
            expected.extend(keys.iter().flatten());
            assert_eq!(filter, expected, "{} rows of {}", keys.len(), column.data_type());
            assert_eq!(contains(&filter, column).unwrap(), one_by_one(&filter, keys));

            // `insert_new` takes the rows one by one.
            insert(&mut filter, &nulls_as_keys(column.clone())).unwrap();
            insert_new(&mut expected, &nulls_as_keys(column.clone())).unwrap();
            assert_eq!(filter, expected);
        });
    }
}

#[test]
fn remove_answers_as_single_removals_do() {
    for_each_case(|column, keys| {
        let builder = AnyFilter::builder().text_rule(RULE).counting(true);
        let mut filter = builder.capacity(keys.len()).build().unwrap();
        filter.extend(keys[keys.len() / 2..].iter().flatten());
        let mut single = filter.clone();
        let expected: BooleanArray =
            keys.iter().map(|key| key.map(|key| single.try_remove(&key).unwrap())).collect();
        assert_eq!((remove(&mut filter, column).unwrap(), filter), (expected, single));
    });
}

#[test]
fn a_refused_removal_changes_nothing() {
    let builder = AnyFilter::builder().capacity(5000).key_type(bloomline::KeyType::Int64);
    let rows = (0..5000).map(|row| row.to_string()).chain(["many".into()]);
    let column = StringArray::from_iter_values(rows);
    for (counts, rows, cause) in [(true, 5001, "many"), (false, 5000, "only a counting filter")] {
        let mut filter = builder.counting(counts).build().unwrap();
        filter.extend(0..5000);
        let before = filter.clone();
        let error = remove(&mut filter, &column.slice(0, rows)).unwrap_err();
        assert!(error.to_string().contains(cause) && filter == before, "{error}");
    }
}

#[test]
fn contains_answers_as_single_probes_do() {
    for_each_case(|column, keys| {
        let filter = half_filled(keys);
        let (bytes, expected) = (filter.to_bytes(), one_by_one(&filter, keys));
        let found = contains(&AnyView::from_bytes(&bytes).unwrap(), column).unwrap();
        assert_eq!(found, expected, "{} rows of {}", keys.len(), column.data_type());
        assert_eq!(found.values().count_set_bits(), expected.true_count(), "a null's bit is set");
        assert_eq!(contains(&filter, &hash(column, RULE).unwrap()).unwrap(), expected);
    });
}

#[test]
fn selections_list_the_hits() {
    for_each_case(|column, keys| {
        let filter = half_filled(keys);
        let is_hit = |&row: &u32| keys[row as usize].is_some_and(|key| filter.contains(&key));
        let rows = 0..keys.len() as u32;
        let expected: UInt32Array = rows.clone().filter(is_hit).collect();
        assert_eq!(select(&filter, column).unwrap(), expected);

        let some: Vec<u32> = rows.rev().step_by(2).collect();
        let expected: UInt32Array = some.iter().copied().filter(is_hit).collect();
        assert_eq!(refine_selection(&filter, column, &some).unwrap(), expected);
    });
}

#[test]
fn a_selection_outside_the_column_is_refused() {
    let error = refine_selection(&empty_filter(1), &Int8Array::from(vec![1, 2]), &[0, 2]);
    assert!(error.unwrap_err().to_string().ends_with("holds row 2, but the column has 2 rows"));
}

#[cfg(feature = "rayon")]
#[test]
fn parallel_calls_agree_with_serial_ones() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let mut columns = [cases(100, true), cases(70_001, false), cases(70_001, true)].concat();
    // Long enough for a second round.
    let ids = || (0..600_000).map(|id| (id % 7 != 0).then_some(id));
    let keys = ids().map(|id| id.map(|id| KeyHash::of(&id))).collect();
    columns.push((Arc::new(Int32Array::from_iter(ids())), keys));
    for (column, keys) in columns {
        let (mut filter, mut expected) = (empty_filter(keys.len()), empty_filter(keys.len()));
        pool.install(|| par_insert(&mut filter, &column)).unwrap();
        expected.extend(keys.iter().flatten());
        assert_eq!(filter, expected, "{}", column.data_type());

        let counting = AnyFilter::builder().text_rule(RULE).counting(true).capacity(keys.len());
        let mut counted = counting.build().unwrap();
        pool.install(|| par_insert(&mut counted, &column)).unwrap();
        let removed = remove(&mut counted, &column).unwrap();
        assert!(removed.false_count() == 0 && counted.is_empty(), "{}", column.data_type());

        let filter = half_filled(&keys);
        let found = pool.install(|| par_contains(&filter, &column)).unwrap();
        assert_eq!(found, one_by_one(&filter, &keys), "{}", column.data_type());
    }
}
