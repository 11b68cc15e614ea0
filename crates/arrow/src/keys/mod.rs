//! From a column to its rows' hashes, a run at a time.

mod flat;
mod nested;

use crate::Result;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, StructArray, UInt64Array, new_empty_array};
use arrow_buffer::NullBuffer;
use arrow_schema::{ArrowError, DataType, Field};
use bloomline::{KeyHash, TextRule};
use std::ops::Range;

/// Rows hashed at a time: their hashes stay in the nearest cache. It is a multiple of 64.
pub(crate) const RUN: usize = 1024;

/// Which rows to hash. There is one for each slot of the output, and at most [`RUN`].
#[derive(Clone, Copy)]
pub(crate) enum Rows<'a> {
    From(usize),
    At(&'a [usize]),
}

impl Rows<'_> {
    pub fn get(self, index: usize) -> usize {
        match self {
            Self::From(start) => start + index,
            Self::At(rows) => rows[index],
        }
    }

    /// Fills `slots` from these rows of `values`.
    #[inline(always)]
    fn map<T: Copy, S>(self, values: &[T], slots: &mut [S], convert: impl Fn(T) -> S) {
        let slots = slots.iter_mut();
        match self {
            Self::From(start) => {
                slots.zip(&values[start..]).for_each(|(slot, &value)| *slot = convert(value));
            }
            Self::At(rows) => slots.zip(rows).for_each(|(slot, &row)| *slot = convert(values[row])),
        }
    }
}

type HashRows<'a> = Box<dyn Fn(Rows, &mut [KeyHash]) + Sync + 'a>;

enum Source<'a> {
    /// 64-bit integers are their own hashes.
    InPlace(&'a [KeyHash]),
    Computed(HashRows<'a>),
}

/// A column as keys. A null row's hash is arbitrary.
pub(crate) struct Keys<'a> {
    pub len: usize,
    pub nulls: Option<NullBuffer>,
    source: Source<'a>,
}

impl<'a> Keys<'a> {
    pub fn new(column: &'a dyn Array, rule: TextRule) -> Result<Self> {
        let (source, nulls) = match column.data_type() {
            DataType::Dictionary(..) => nested::dictionary(column, rule)?,
            DataType::Struct(_) => nested::tuple(column.as_struct(), rule)?,
            _ => (flat::source(column, rule)?, column.logical_nulls()),
        };
        Ok(Self { len: column.len(), nulls: nulls.filter(|nulls| nulls.null_count() > 0), source })
    }

    /// The same keys in any order, without the repeats that a dictionary shows.
    pub fn unordered(column: &'a dyn Array, rule: TextRule) -> Result<Self> {
        nested::used_values(column, rule)?.map_or_else(|| Self::new(column, rule), Ok)
    }

    /// Every row's hash, if they lie ready in Arrow's buffer.
    pub fn in_place(&self) -> Option<&'a [KeyHash]> {
        match self.source {
            Source::InPlace(hashes) => Some(hashes),
            Source::Computed(_) => None,
        }
    }

    pub fn hash(&self, rows: Rows, hashes: &mut [KeyHash]) {
        match &self.source {
            Source::InPlace(all) => rows.map(all, hashes, |hash| hash),
            Source::Computed(hash_rows) => hash_rows(rows, hashes),
        }
    }

    /// Calls `each` with a run's first row and its hashes, null rows included.
    pub fn for_each_run(&self, rows: Range<usize>, mut each: impl FnMut(usize, &[KeyHash])) {
        if let Some(hashes) = self.in_place() {
            return each(rows.start, &hashes[rows]);
        }
        let mut hashes = vec![KeyHash::default(); rows.len().min(RUN)];
        for start in rows.clone().step_by(RUN) {
            let hashes = &mut hashes[..RUN.min(rows.end - start)];
            self.hash(Rows::From(start), hashes);
            each(start, hashes);
        }
    }

    /// Calls `each` with runs of the rows that are not null, and their hashes.
    pub fn for_each_valid_run(&self, rows: Range<usize>, mut each: impl FnMut(Rows, &[KeyHash])) {
        let Some(nulls) = &self.nulls else {
            return self.for_each_run(rows, |start, hashes| each(Rows::From(start), hashes));
        };
        let validity = nulls.inner().slice(rows.start, rows.len());
        let (mut run, mut hashes, mut count) = ([0; RUN], [KeyHash::default(); RUN], 0);
        let mut flush = |run: &[usize]| {
            self.hash(Rows::At(run), &mut hashes[..run.len()]);
            each(Rows::At(run), &hashes[..run.len()]);
        };
        for (first, mut word) in rows.step_by(64).zip(validity.bit_chunks().iter_padded()) {
            if count + 64 > RUN {
                flush(&run[..std::mem::take(&mut count)]);
            }
            while word != 0 {
                run[count] = first + word.trailing_zeros() as usize;
                (count, word) = (count + 1, word & (word - 1));
            }
        }
        flush(&run[..count]);
    }
}

/// Makes one key of several columns, and copies none. A row is null if any of its parts is.
///
/// # Errors
/// If there are no columns, or their lengths differ.
///
/// ```
/// use arrow_array::{Int32Array, StringArray};
/// use std::sync::Arc;
///
/// let (banks, names) = (Int32Array::from(vec![7]), StringArray::from(vec!["bo"]));
/// let accounts = bloomline_arrow::tuple(&[Arc::new(banks), Arc::new(names)])?;
/// let mut filter = bloomline::BloomFilter::new(100, 0.01)?;
/// bloomline_arrow::insert(&mut filter, &accounts)?;
/// assert!(filter.contains(&(7, "bo")));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn tuple(columns: &[ArrayRef]) -> Result<StructArray> {
    let lengths: Vec<usize> = columns.iter().map(|column| column.len()).collect();
    if lengths.is_empty() || lengths.iter().any(|&len| len != lengths[0]) {
        return Err(ArrowError::InvalidArgumentError(format!(
            "a key needs one or more columns of one length, but their lengths are {lengths:?}"
        )));
    }
    let field = |(index, column): (usize, &ArrayRef)| {
        Field::new(index.to_string(), column.data_type().clone(), true)
    };
    StructArray::try_new(columns.iter().enumerate().map(field).collect(), columns.to_vec(), None)
}

/// Hashes a column once. The result holds the same keys for every filter that has this `rule`,
/// whatever its size and seed, and is probed in place.
///
/// # Errors
/// If the column's type is not a [key type](crate#key-types).
///
/// ```
/// use arrow_array::StringArray;
/// use bloomline::{KeyHash, TextRule};
///
/// let hashes = bloomline_arrow::hash(&StringArray::from(vec!["alice"]), TextRule::NONE)?;
/// assert_eq!(hashes.value(0), KeyHash::of("alice").to_raw());
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn hash(column: &dyn Array, rule: TextRule) -> Result<UInt64Array> {
    let keys = Keys::new(column, rule)?;
    let mut hashes: Vec<u64> = Vec::with_capacity(keys.len);
    keys.for_each_run(0..keys.len, |_, run| hashes.extend_from_slice(bytemuck::cast_slice(run)));
    Ok(UInt64Array::new(hashes.into(), keys.nulls))
}

/// Checks at planning time that a type is a [key type](crate#key-types).
///
/// # Errors
/// The one that a column of this type would get.
///
/// ```
/// use arrow_schema::DataType;
///
/// assert!(bloomline_arrow::check_key_type(&DataType::Utf8View).is_ok());
/// assert!(bloomline_arrow::check_key_type(&DataType::new_list(DataType::Int8, true)).is_err());
/// ```
pub fn check_key_type(data_type: &DataType) -> Result<()> {
    Keys::new(&new_empty_array(data_type), TextRule::NONE).map(drop)
}
