//! A column's shape, nulls and kinds, which a filter needs before it can say how to hash the rows.

use super::dictionary::{self, Indices};
use super::mark::Mark;
use super::runs::Keys;
use super::source::Source;
use super::{flat, row};
use crate::error::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{Array, StructArray, new_empty_array};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;
use bloomline::{Key, KeyHash, Kinds, Reading};

const NUMBERS: [Kinds; 5] =
    [Kinds::BOOL, Kinds::INTEGER, Kinds::FLOAT32, Kinds::FLOAT64, Kinds::DECIMAL];

pub(crate) struct KeyColumn<'a> {
    pub len: usize,
    /// The rows that hold no value.
    pub nulls: Option<NullBuffer>,
    /// Those rows hold the missing key.
    nulls_are_keys: bool,
    /// The kinds of the other rows.
    value_kinds: Kinds,
    pub form: Form<'a>,
}

pub(crate) enum Form<'a> {
    Flat(&'a dyn Array),
    Hashed(&'a [u64]),
    Dictionary(&'a dyn Indices, Box<KeyColumn<'a>>),
    Row(Vec<KeyColumn<'a>>),
}

impl<'a> KeyColumn<'a> {
    pub fn new(column: &'a dyn Array) -> Result<Self> {
        Self::marked(column, None, false)
    }

    fn marked(column: &'a dyn Array, mark: Option<Mark>, nulls_are_keys: bool) -> Result<Self> {
        let nulls_are_keys = nulls_are_keys || mark == Some(Mark::NullsAsKeys);
        let (form, value_kinds, nulls) = if let Some(column) = column.as_struct_opt() {
            return Self::of_struct(column, nulls_are_keys);
        } else if let Some((indices, values)) = dictionary::split(column) {
            let values = Self::marked(values, mark, nulls_are_keys)?;
            let by_value = values.nulls.as_ref().map(|nulls| indices.bits(nulls.inner()).into());
            let (kinds, nulls) =
                (values.value_kinds, NullBuffer::union(column.nulls(), by_value.as_ref()));
            (Form::Dictionary(indices, values.into()), kinds, nulls)
        } else if let Some(Mark::Hashes(kinds)) = mark
            && let Some(hashes) = column.as_primitive_opt::<UInt64Type>()
        {
            (Form::Hashed(hashes.values()), kinds, column.logical_nulls())
        } else {
            let kinds = flat::kinds(column.data_type(), mark == Some(Mark::Uuid))?;
            (Form::Flat(column), kinds, column.logical_nulls())
        };
        Ok(Self::of_form(form, column.len(), nulls, nulls_are_keys, value_kinds))
    }

    fn of_struct(column: &'a StructArray, nulls_are_keys: bool) -> Result<Self> {
        let parts = column.columns().iter().zip(column.fields());
        let parts = parts.map(|(part, field)| Self::marked(part, Mark::of(field), nulls_are_keys));
        let parts = match <[Self; 1]>::try_from(parts.collect::<Result<Vec<_>>>()?) {
            Ok([Self { len, nulls, nulls_are_keys, value_kinds, form }]) => {
                let nulls = NullBuffer::union(nulls.as_ref(), column.nulls());
                return Ok(Self::of_form(form, len, nulls, nulls_are_keys, value_kinds));
            }
            Err(parts) => parts,
        };
        let of_parts =
            parts.iter().map(|part| part.nulls.as_ref().filter(|_| !part.nulls_are_keys));
        let nulls = NullBuffer::union_many(of_parts.chain([column.nulls()]));
        let value_kinds = if parts.is_empty() {
            ().key_kinds()
        } else {
            Kinds::of_row(parts.iter().map(Self::kinds))
        };
        Ok(Self::of_form(Form::Row(parts), column.len(), nulls, nulls_are_keys, value_kinds))
    }

    /// A column with no values has no kinds, so no filter refuses it.
    #[inline(always)]
    fn of_form(
        form: Form<'a>,
        len: usize,
        nulls: Option<NullBuffer>,
        nulls_are_keys: bool,
        kinds: Kinds,
    ) -> Self {
        let null_count = nulls.as_ref().map_or(0, NullBuffer::null_count);
        let value_kinds = if null_count == len { Kinds::NONE } else { kinds };
        Self { len, nulls: nulls.filter(|_| null_count > 0), nulls_are_keys, value_kinds, form }
    }

    #[inline]
    fn has_missing_key(&self) -> bool {
        self.nulls_are_keys && self.nulls.is_some()
    }

    #[inline]
    pub fn kinds(&self) -> Kinds {
        if self.has_missing_key() { self.value_kinds | Kinds::MISSING } else { self.value_kinds }
    }

    /// The hash of the null rows, if there are any and they are keys.
    #[inline]
    pub fn missing_key(&self) -> Option<KeyHash> {
        self.has_missing_key().then(|| KeyHash::of(&None::<()>))
    }

    /// Every row's key, the missing one included.
    pub fn keys(&self, reading: Reading) -> Keys<'a> {
        self.with_missing_key(self.values(reading))
    }

    fn with_missing_key(&self, values: Keys<'a>) -> Keys<'a> {
        match self.missing_key() {
            Some(missing) => values.with_nulls_as(missing),
            None => values,
        }
    }

    /// The keys of the rows that hold a value.
    pub fn values(&self, reading: Reading) -> Keys<'a> {
        let converts = reading != reading.of_parts();
        let (source, can_fail) = match &self.form {
            // Any number is the same key as the integer that is its hash.
            Form::Flat(_) if converts && NUMBERS.contains(&self.value_kinds) => {
                return self
                    .values(reading.of_parts())
                    .map(move |hash| reading.hash(&hash.to_raw()));
            }
            &Form::Flat(column) => (flat::source(column, self.value_kinds, reading), converts),
            Form::Hashed(hashes) => (Source::in_place(hashes), false),
            Form::Dictionary(indices, values) => {
                let values = values.values(reading);
                let can_fail = values.can_fail;
                (dictionary::source(*indices, self.nulls.as_ref(), values), can_fail)
            }
            Form::Row(parts) => {
                let parts = Vec::from_iter(parts.iter().map(|part| part.as_part(reading)));
                let can_fail = parts.iter().any(|part| part.can_fail);
                (row::source(parts), can_fail)
            }
        };
        Keys { len: self.len, nulls: self.nulls.clone(), can_fail, source }
    }

    /// [`values`](Self::values) in any order, without the repeats that a dictionary shows.
    pub fn unordered_values(&self, reading: Reading) -> Keys<'a> {
        match &self.form {
            Form::Dictionary(indices, values)
                if dictionary::is_worth_a_pass(*indices, values.len) =>
            {
                dictionary::only_used(*indices, self.nulls.as_ref(), values.values(reading))
            }
            _ => self.values(reading),
        }
    }

    fn as_part(&self, of_row: Reading) -> Keys<'a> {
        let mut values = self.values(of_row.of_parts());
        if self.is_row() {
            let kinds = self.value_kinds;
            values = values.map(move |hash| Ok(of_row.part(hash, kinds)));
        }
        self.with_missing_key(values)
    }

    fn is_row(&self) -> bool {
        match &self.form {
            Form::Row(_) => true,
            Form::Dictionary(_, values) => values.is_row(),
            Form::Flat(_) | Form::Hashed(_) => false,
        }
    }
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
    KeyColumn::new(&new_empty_array(data_type)).map(drop)
}
