//! Columns give their kinds, and are read as a filter's key type says.

use arrow_array::types::Int32Type;
use arrow_array::*;
use arrow_schema::{ArrowError, DataType, Field};
use bloomline::{
    AnyFilter, AtomicBloomFilter, BloomFilter, ErrorKind, Key, KeyHash, KeyType, Kinds, TextRule,
};
use bloomline_arrow::*;
use std::net::Ipv4Addr;
use std::sync::Arc;

fn empty() -> AnyFilter {
    AnyFilter::builder().capacity(5000).rate(1e-9).build().unwrap()
}

fn declared(key_type: KeyType) -> AnyFilter {
    AnyFilter::builder().capacity(5000).rate(1e-9).key_type(key_type).build().unwrap()
}

fn holding(column: &(impl Column + ?Sized)) -> AnyFilter {
    let mut filter = empty();
    insert(&mut filter, column).unwrap();
    filter
}

fn texts(rows: &[&str]) -> ArrayRef {
    Arc::new(StringArray::from(rows.to_vec()))
}

fn integers(rows: &[Option<i64>]) -> ArrayRef {
    Arc::new(Int64Array::from(rows.to_vec()))
}

fn row(parts: &[ArrayRef]) -> ArrayRef {
    Arc::new(tuple(parts).unwrap())
}

fn uuids() -> ArrayRef {
    let field = Field::new("id", DataType::FixedSizeBinary(16), true)
        .with_metadata([("ARROW:extension:name", "arrow.uuid")]);
    with_field(Arc::new(FixedSizeBinaryArray::try_from_iter([[7; 16]].iter()).unwrap()), &field)
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind) {
    let ArrowError::ExternalError(error) = result.unwrap_err() else { panic!("not the core's") };
    assert_eq!(error.downcast::<bloomline::Error>().unwrap().kind(), kind);
}

#[test]
fn each_column_gives_its_own_kinds() {
    let one = integers(&[Some(1)]);
    let cases: [(&dyn Array, Kinds); 15] = [
        (&texts(&["a"]), Kinds::TEXT),
        (&StringViewArray::from(vec!["a"]), Kinds::TEXT),
        (&DictionaryArray::<Int32Type>::from_iter(["a"]), Kinds::TEXT),
        (&BinaryArray::from_vec(vec![b"a"]), Kinds::BYTES),
        (&uuids(), Kinds::UUID),
        (&BooleanArray::from(vec![true]), Kinds::BOOL),
        (&UInt64Array::from(vec![1]), Kinds::INTEGER),
        (&Float32Array::from(vec![1.0]), Kinds::FLOAT32),
        (&Float64Array::from(vec![1.0]), Kinds::FLOAT64),
        (&Decimal128Array::from(vec![1]), Kinds::DECIMAL),
        (&Date32Array::from(vec![1]), Kinds::INSTANT),
        (&DurationSecondArray::from(vec![1]), Kinds::SPAN),
        (&integers(&[None]), Kinds::NONE),
        (&row(&[one.clone(), texts(&["a"])]), (1, "a").key_kinds()),
        (&row(&[one.clone(), row(&[texts(&["a"]), one])]), (1, ("a", 1)).key_kinds()),
    ];
    for (column, kinds) in cases {
        assert_eq!(holding(column).kinds(), kinds, "{}", column.data_type());
    }
}

#[test]
fn text_is_read_as_the_declared_type() {
    let cases: [(KeyType, &str, &dyn Key, Kinds); 3] = [
        (KeyType::Int64, "101", &101, Kinds::INTEGER),
        (KeyType::Hex, "BEef", &[0xbe_u8, 0xef], Kinds::BYTES),
        (KeyType::Ip, "10.0.0.1", &Ipv4Addr::new(10, 0, 0, 1), Kinds::ADDRESS),
    ];
    for (key_type, text, key, kinds) in cases {
        // Neither a null row nor an unused value is read. The lengths reach each dictionary path.
        let under_null = StringArray::from(vec!["?", text]).into_parts();
        let under_null =
            StringArray::new(under_null.0, under_null.1, Some(vec![false, true].into()));
        let dictionary = |values: usize, rows: usize| -> ArrayRef {
            let indices = (0..rows).map(|row| (row > 0).then_some(1));
            let values = Vec::from_iter((0..values).map(|at| if at == 1 { text } else { "?" }));
            Arc::new(DictionaryArray::new(Int32Array::from_iter(indices), texts(&values)))
        };
        let view: ArrayRef = Arc::new(StringViewArray::from(vec![None, Some(text)]));
        for column in [
            Arc::new(under_null) as ArrayRef,
            view,
            dictionary(3, 2),
            dictionary(3, 99),
            dictionary(99, 2),
        ] {
            let (mut filter, mut expected) = (declared(key_type), declared(key_type));
            insert(&mut filter, &column).unwrap();
            expected.insert(key);
            assert_eq!((&filter, filter.kinds()), (&expected, kinds));

            assert_eq!(contains(&filter, &column).unwrap().true_count(), column.len() - 1);
            assert_eq!(refine_selection(&filter, &column, &[0, 1]).unwrap().values(), &[1]);
            assert_eq!(hash_for(&filter, &column).unwrap().values()[1], KeyHash::of(key));
            assert_eq!(insert_new(&mut declared(key_type), &column).unwrap().true_count(), 1);
        }
    }
}

#[test]
fn hex_digits_in_a_binary_column_are_refused() {
    let columns = |value: &[u8]| -> [ArrayRef; 3] {
        [
            Arc::new(BinaryArray::from(vec![value; 100])),
            Arc::new(BinaryViewArray::from(vec![value; 100])),
            Arc::new(FixedSizeBinaryArray::try_from_iter([value; 100].iter()).unwrap()),
        ]
    };
    for len in [16, 24, 32] {
        let mut filter = declared(KeyType::Hex);
        filter.insert(&"ab".repeat(len));
        for digests in columns(&vec![0xab; len]) {
            assert_eq!(contains(&filter, &digests).unwrap().true_count(), 100);
        }
        for digits in columns("ab".repeat(len).as_bytes()) {
            assert!(contains(&filter, &digits).unwrap_err().to_string().contains("are hex digits"));
            assert!(insert(&mut filter, &digits).is_err());
        }
    }
}

#[test]
fn a_refused_column_changes_nothing() {
    let last_is_bad = (0..3000).map(|row| if row < 2999 { row.to_string() } else { "x".into() });
    let last_is_bad: ArrayRef = Arc::new(StringArray::from_iter_values(last_is_bad));
    for (key_type, column, kind) in [
        (KeyType::Text, integers(&[Some(1)]), ErrorKind::KeyType),
        (KeyType::Text, uuids(), ErrorKind::KeyType),
        (KeyType::Int64, last_is_bad.clone(), ErrorKind::UnreadableKey),
    ] {
        let mut filter = declared(key_type);
        assert_refused(insert(&mut filter, &column), kind);
        assert_refused(insert_new(&mut filter, &column), kind);
        assert_refused(contains(&filter, &column), kind);
        assert_refused(hash_for(&filter, &column), kind);
        assert!(filter.is_empty() && filter.kinds().is_empty());
    }
    assert!(refine_selection(&declared(KeyType::Int64), &last_is_bad, &[5]).unwrap().is_empty());
    assert!(insert(&mut declared(KeyType::Text), &integers(&[None])).is_ok());
}

#[test]
fn hashes_are_told_from_integers() {
    let hashes = hash(&texts(&["a", "b"]), TextRule::NONE).unwrap();
    assert_eq!(holding(&hashes).kinds(), Kinds::UNKNOWN);
    assert_eq!(holding(hashes.as_raw()).kinds(), Kinds::INTEGER);

    let mut filter = declared(KeyType::Text);
    filter.insert("b");
    assert_eq!(may_join(&filter, &hashes).unwrap(), vec![false, true].into());
    assert_eq!(
        contains(&filter, &hashes.clone().into_array().slice(1, 1)).unwrap().true_count(),
        1
    );

    let part = Hashes::new(hashes.as_raw().clone(), Kinds::TEXT).into_array();
    let filter = holding(&row(&[integers(&[Some(1), Some(2)]), part]));
    assert!(filter.contains(&(2, "b")));
    assert_eq!(filter.kinds(), (2, "b").key_kinds());
}

#[test]
fn nulls_can_be_keys() {
    const MISSING: Option<()> = None;
    let plain = integers(&[Some(1), None, None]);
    let encoded = |indices: Vec<Option<i32>>| -> ArrayRef {
        Arc::new(DictionaryArray::new(Int32Array::from(indices), plain.clone()))
    };
    let short = encoded(vec![Some(0), None, Some(1)]);
    let long = encoded([Some(0), None, Some(1)].repeat(9));
    for column in [plain.clone(), short, long].map(nulls_as_keys) {
        let mut filter = empty();
        filter.insert(&1);
        let found = contains(&filter, &column).unwrap();
        assert_eq!(found.slice(0, 3), vec![true, false, false].into());
        let new = insert_new(&mut filter, &column).unwrap();
        assert_eq!(new.slice(0, 3), vec![false, true, false].into());
        assert_eq!(contains(&filter, &column).unwrap().true_count(), column.len());
        assert_eq!(refine_selection(&filter, &column, &[2]).unwrap().values(), &[2]);
        assert!(filter.contains(&MISSING) && filter == holding(&column));
        assert_eq!(holding(&column).kinds(), Kinds::INTEGER | Kinds::MISSING);
    }

    let (fields, parts, _) = tuple(&[texts(&["a", "b", "c"]), plain.clone()]).unwrap().into_parts();
    let inner = Arc::new(StructArray::new(fields, parts, Some(vec![true, true, false].into())));
    let rows = hash(&nulls_as_keys(row(&[plain, inner])), TextRule::NONE).unwrap();
    let expected: [&dyn Key; 3] = [&(1, ("a", 1)), &(MISSING, ("b", MISSING)), &(MISSING, MISSING)];
    assert_eq!(Vec::from_iter(rows.iter()), expected.map(|key| Some(KeyHash::of(key))));
}

#[test]
fn threads_insert_columns_into_an_atomic_filter() {
    let filter = AtomicBloomFilter::from(BloomFilter::new(100, 1e-9).unwrap());
    std::thread::scope(|scope| {
        for text in ["a", "b"] {
            let mut filter = &filter;
            scope.spawn(move || insert(&mut filter, &texts(&[text])).unwrap());
        }
    });
    assert_eq!(
        contains(&filter, &texts(&["a", "b", "c"])).unwrap(),
        vec![true, true, false].into()
    );
    assert_eq!(filter.kinds(), Kinds::TEXT);
}

#[test]
fn a_version_1_filter_hashes_nested_structs_its_own_way() {
    let old = AnyFilter::from_bytes(include_bytes!("../../../tests/vectors/v1-k8.bloom")).unwrap();
    let column = row(&[texts(&["a"]), row(&[texts(&["b"]), integers(&[Some(443)])])]);
    let (mut filter, mut expected) = (old.empty_like().unwrap(), old.empty_like().unwrap());
    insert(&mut filter, &column).unwrap();
    expected.insert(&("a", ("b", 443)));
    assert_eq!(filter, expected);
    assert!(contains(&expected, &column).unwrap().value(0));

    let flattened = KeyHash::of("a").then(KeyHash::of(&("b", 443)));
    assert_eq!(hash_for(&old, &column).unwrap().values(), [flattened]);
}

#[test]
fn a_filter_that_may_hold_anything_is_probed_under_each_reading() {
    let mut text = declared(KeyType::Text);
    text.insert_batch(&[KeyHash::of("-5"), KeyHash::of(&6)]);
    let mut numbers = declared(KeyType::Int64);
    numbers.insert_batch(&[KeyHash::of(&-5), KeyHash::of("six")]);
    assert_refused(hash_for(&numbers, &texts(&["-5"])), ErrorKind::KeyType);
    for (filter, column) in [
        (&text, integers(&[Some(-5), Some(6), Some(7)])),
        (&text, Arc::new(Float64Array::from(vec![-5.0, 6.0, 7.0]))),
        (&numbers, texts(&["-5", "six", "7"])),
    ] {
        assert_eq!(contains(filter, &column).unwrap(), vec![true, true, false].into());
        assert_eq!(refine_selection(filter, &column, &[2, 1, 0]).unwrap().values(), &[1, 0]);
    }
}
