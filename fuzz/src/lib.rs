//! What must hold of any filter that a parser accepts.

/// Batches agree with single calls, and an inserted key is found.
#[macro_export]
macro_rules! exercise {
    ($filter:ident, $keys:expr) => {
        let keys = &$keys;
        let singles = Vec::from_iter(keys.iter().map(|key| $filter.contains(key)));
        assert_eq!($filter.contains_batch(keys), singles);
        $filter.insert_batch(keys);
        assert!(keys.iter().all(|key| $filter.contains(key)));
    };
}

/// Defines the target for an outside format.
#[macro_export]
macro_rules! foreign_target {
    ($filter:ty, $keys:expr $(, $more:expr)?) => {
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
            let streamed = <$filter>::read_from(bytes);
            let Ok(mut filter) = <$filter>::from_bytes(bytes) else { return };
            assert_eq!(streamed.unwrap(), filter);
            $(($more)(&mut filter);)?
            $crate::exercise!(filter, $keys);
            assert_eq!(<$filter>::from_bytes(&filter.to_bytes()).unwrap(), filter);
        });
    };
}
