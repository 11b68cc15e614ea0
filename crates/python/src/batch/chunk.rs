//! The form in which filters take a batch.

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use bloomline::{KeyBatch, KeyHash, Kinds};
use pyo3::prelude::*;
use pyo3::types::PyList;
use std::ops::Range;

/// Up to this many keys take a few microseconds, and keep the GIL.
pub const BRIEF: usize = 4096;

/// A run of a batch's rows.
pub enum Chunk {
    Column(ArrayRef),
    /// Objects that were hashed under a native filter's rules.
    Hashed(KeyBatch),
    /// Objects of these kinds, which the rules leave as they are: each has one hash.
    Plain(Vec<KeyHash>, Kinds),
}

impl Chunk {
    pub fn len(&self) -> usize {
        match self {
            Self::Column(column) => column.len(),
            Self::Hashed(keys) => keys.len(),
            Self::Plain(hashes, _) => hashes.len(),
        }
    }

    /// Says whether it is a column with a null in a row, or in a row's part.
    pub fn has_nulls(&self) -> bool {
        self.any_part(|column| column.null_count() > 0)
    }

    /// Says whether it is a column with a float to which a 64-bit integer may have been rounded.
    pub fn has_large_floats(&self) -> bool {
        const INEXACT: Range<f64> = (1u64 << f64::MANTISSA_DIGITS) as f64..u64::MAX as f64;
        self.any_part(|column| {
            let floats = column.as_primitive_opt::<Float64Type>();
            floats.is_some_and(|floats| floats.iter().flatten().any(|x| INEXACT.contains(&x.abs())))
        })
    }

    fn any_part(&self, test: fn(&ArrayRef) -> bool) -> bool {
        fn any(column: &ArrayRef, test: fn(&ArrayRef) -> bool) -> bool {
            let parts = column.as_struct_opt().map_or(&[][..], |rows| rows.columns());
            test(column) || parts.iter().any(|part| any(part, test))
        }
        matches!(self, Self::Column(column) if any(column, test))
    }

    pub fn column(&self) -> &ArrayRef {
        let Self::Column(column) = self else { unreachable!("only `Hasher` gives hashed chunks") };
        column
    }
}

/// Takes a batch's chunks, in order.
pub type Sink<'a> = &'a mut dyn FnMut(Chunk) -> PyResult<()>;

/// Turns Python's objects into chunks.
pub trait Encoder {
    /// Encodes one column of a frame. Its chunks are columns.
    type Part: Encoder;

    fn part(&self) -> Self::Part;
    /// Up to [`BRIEF`] keys of the list from `start` on, if it has a quicker way for those.
    fn plain_run(&self, _list: &Bound<PyList>, _start: usize) -> PyResult<Option<Chunk>> {
        Ok(None)
    }
    fn reserve(&mut self, _keys: usize) -> PyResult<()> {
        Ok(())
    }
    fn push(&mut self, key: &Bound<PyAny>) -> PyResult<()>;
    /// Takes the keys pushed since the last call.
    fn finish(&mut self) -> Chunk;
}
