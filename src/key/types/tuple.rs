//! Tuples as keys.

use super::simple::{read_as, same_key_as, simple_key};
use crate::key::hash::{Key, KeyHash};
use crate::key::kinds::Kinds;
use crate::key::wyhash::Domain;

simple_key!((), TUPLE, |_empty| Domain::Tuple.tag());

impl<A: Key> Key for (A,) {
    same_key_as!(|tuple| tuple.0);
}

/// Implements the tuple of all these parts, then the one without the first, and so on.
macro_rules! tuple_keys {
    ($last:ident) => {};
    ($first:ident $($part:ident)+) => {
        #[allow(non_snake_case)]
        impl<$first: Key, $($part: Key),+> Key for ($first, $($part),+) {
            read_as!(
                |tuple, reading| hash: {
                    let ($first, $($part),+) = tuple;
                    reading.hash_part($first)$(.then(reading.hash_part($part)))+
                },
                kinds: {
                    let ($first, $($part),+) = tuple;
                    Kinds::of_row([$first.key_kinds(), $($part.key_kinds()),+])
                }
            );
        }
        tuple_keys!($($part)+);
    };
}
tuple_keys!(A B C D E F G H I J K L);

/// A tuple whose length is known only at run time.
///
/// ```
/// use bloomline::{Key, KeyHash, Row};
///
/// let parts: [&dyn Key; 2] = [&7, &"bo"];
/// assert_eq!(KeyHash::of(&Row(&parts)), KeyHash::of(&(7, "bo")));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Row<'a, K>(pub &'a [K]);

impl<K: Key> Key for Row<'_, K> {
    read_as!(
        |row, reading| hash: match row.0 {
            [only] => only.key_hash_with(reading),
            parts => {
                let parts = parts.iter().map(|part| reading.hash_part(part));
                parts.reduce(KeyHash::then).unwrap_or(KeyHash::of(&()))
            }
        },
        kinds: Kinds::of_row(row.0.iter().map(K::key_kinds))
    );

    #[inline]
    fn bytes_hint(&self) -> Option<&[u8]> {
        if let [only] = self.0 { only.bytes_hint() } else { None }
    }
}
