//! Where the hashes of some of a column's rows come from.

use bloomline::{Key, KeyHash, Reading};
use std::borrow::Cow;
use std::convert::identity;

/// Rows hashed at a time: their hashes stay in the nearest cache. It is a multiple of 64.
pub(crate) const RUN: usize = 1024;

/// Which rows to hash. There is one for each slot of the output, and at most [`RUN`].
#[derive(Clone, Copy)]
pub(crate) enum Rows<'a> {
    From(usize),
    At(&'a [usize]),
}

impl Rows<'_> {
    #[inline]
    pub fn get(self, index: usize) -> usize {
        match self {
            Self::From(start) => start + index,
            Self::At(rows) => rows[index],
        }
    }

    /// The rows after the first `count`.
    #[inline]
    pub(super) fn skip(self, count: usize) -> Self {
        match self {
            Self::From(start) => Self::From(start + count),
            Self::At(rows) => Self::At(&rows[count..]),
        }
    }

    /// Fills `slots` from these rows of `values`.
    #[inline(always)]
    pub(super) fn map_refs<'v, T, S>(
        self,
        values: &'v [T],
        slots: &mut [S],
        convert: impl Fn(&'v T) -> S,
    ) {
        let slots = slots.iter_mut();
        match self {
            Self::From(start) => {
                slots.zip(&values[start..]).for_each(|(slot, value)| *slot = convert(value));
            }
            Self::At(rows) => {
                slots.zip(rows).for_each(|(slot, &row)| *slot = convert(&values[row]))
            }
        }
    }

    /// [`map_refs`](Self::map_refs) by value.
    #[inline(always)]
    pub(super) fn map<T: Copy, S>(self, values: &[T], slots: &mut [S], convert: impl Fn(T) -> S) {
        self.map_refs(values, slots, |&value| convert(value));
    }

    /// Fills `slots` with each row's `value`.
    #[inline(always)]
    pub(super) fn fill<S>(self, slots: &mut [S], value: impl Fn(usize) -> S) {
        let slots = slots.iter_mut();
        match self {
            Self::From(start) => slots.zip(start..).for_each(|(slot, row)| *slot = value(row)),
            Self::At(rows) => slots.zip(rows).for_each(|(slot, &row)| *slot = value(row)),
        }
    }
}

type HashRows<'a> = Box<dyn Fn(Rows, &mut [KeyHash]) -> bloomline::Result<()> + Sync + 'a>;

pub(super) enum Source<'a> {
    /// 64-bit integers are their own hashes, so they are borrowed from Arrow's buffer.
    Ready(Cow<'a, [KeyHash]>),
    Computed(HashRows<'a>),
}

impl<'a> Source<'a> {
    pub fn in_place<T: bytemuck::Pod>(words: &'a [T]) -> Self {
        Self::Ready(bytemuck::cast_slice(words).into())
    }

    pub fn computed(
        hash_rows: impl Fn(Rows, &mut [KeyHash]) -> bloomline::Result<()> + Sync + 'a,
    ) -> Self {
        Self::Computed(Box::new(hash_rows))
    }

    /// Values that are keys as they lie.
    pub fn of_keys<K: Key + Copy + Default + Sync>(keys: &'a [K], reading: Reading) -> Self {
        Self::computed(move |rows, hashes| match rows {
            Rows::From(start) => reading.hash_batch(&keys[start..][..hashes.len()], hashes),
            Rows::At(_) => hash_listed(reading, rows, hashes, K::default(), |rows, listed| {
                rows.map(keys, listed, identity)
            }),
        })
    }

    /// Values of which `key` makes keys.
    pub fn converted<T: Copy + Default + Sync, K: Key + Copy>(
        values: &'a [T],
        key: impl Fn(T) -> K + Sync + 'a,
        reading: Reading,
    ) -> Self {
        Self::computed(move |rows, hashes| {
            hash_listed(reading, rows, hashes, key(T::default()), |rows, listed| {
                rows.map(values, listed, &key)
            })
        })
    }

    pub fn infallible(hash_rows: impl Fn(Rows, &mut [KeyHash]) + Sync + 'a) -> Self {
        Self::computed(move |rows, hashes| {
            hash_rows(rows, hashes);
            Ok(())
        })
    }
}

/// Lists the rows' keys a few at a time, since the core hashes a batch faster than its keys one by
/// one. `list` fills the slots for the given rows.
#[inline(always)]
pub(super) fn hash_listed<K: Key + Copy>(
    reading: Reading,
    rows: Rows,
    hashes: &mut [KeyHash],
    blank: K,
    list: impl Fn(Rows, &mut [K]),
) -> bloomline::Result<()> {
    const LISTED: usize = 256;
    // A short batch must not pay for clearing a long list.
    const SHORT: usize = 32;
    let (mut short, mut long);
    let keys: &mut [K] = if hashes.len() <= SHORT {
        short = [blank; SHORT];
        &mut short
    } else {
        long = [blank; LISTED];
        &mut long
    };
    hashes.chunks_mut(LISTED).enumerate().try_for_each(|(part, hashes)| {
        let keys = &mut keys[..hashes.len()];
        list(rows.skip(part * LISTED), keys);
        reading.hash_batch(keys, hashes)
    })
}
