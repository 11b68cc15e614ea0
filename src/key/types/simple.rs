//! Writing the parts of a `Key` that are alike for many types.

/// A key of one kind, whose hash is the same in every filter.
macro_rules! simple_key {
    ($type:ty, $kind:ident, |$value:ident| $hash:expr $(, { $($more:tt)* })?) => {
        impl $crate::key::hash::Key for $type {
            #[inline(always)]
            fn key_hash(&self, _: $crate::key::text_rule::TextRule) -> KeyHash {
                let $value = self;
                KeyHash($hash)
            }

            #[inline(always)]
            fn key_hash_with(&self, _: $crate::key::reading::Reading) -> KeyHash {
                KeyHash::of(self)
            }

            #[inline(always)]
            fn key_kinds(&self) -> $crate::key::kinds::Kinds {
                $crate::key::kinds::Kinds::$kind
            }

            $($($more)*)?
        }
    };
}

/// The hash and kinds of a key whose hash depends on how the filter reads it.
macro_rules! read_as {
    (|$value:ident, $reading:ident| hash: $hash:expr, kinds: $kinds:expr) => {
        #[inline(always)]
        fn key_hash(&self, rule: $crate::key::text_rule::TextRule) -> KeyHash {
            self.key_hash_with(rule.into())
        }

        #[inline(always)]
        fn key_hash_with(&self, $reading: $crate::key::reading::Reading) -> KeyHash {
            let $value = self;
            $hash
        }

        #[inline(always)]
        fn key_kinds(&self) -> $crate::key::kinds::Kinds {
            #[allow(unused_variables)]
            let $value = self;
            $kinds
        }
    };
}

/// The body of a key that is the same key as a value in it.
macro_rules! same_key_as {
    (|$value:ident| $inner:expr) => {
        $crate::key::types::simple::read_as!(
            |$value, reading| hash: $inner.key_hash_with(reading), kinds: $inner.key_kinds()
        );

        #[inline(always)]
        fn bytes_hint(&self) -> Option<&[u8]> {
            let $value = self;
            $inner.bytes_hint()
        }
    };
}

pub(super) use {read_as, same_key_as, simple_key};
