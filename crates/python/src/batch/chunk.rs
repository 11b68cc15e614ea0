//! The form in which filters take a batch.

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use bloomline::KeyBatch;
use pyo3::prelude::*;

/// Up to this many keys take a few microseconds, and keep the GIL.
pub const BRIEF: usize = 4096;

/// A run of a batch's rows.
pub enum Chunk {
    Column(ArrayRef),
    /// Objects that were hashed under a native filter's rules.
    Hashed(KeyBatch),
}

impl Chunk {
    pub fn len(&self) -> usize {
        match self {
            Self::Column(column) => column.len(),
            Self::Hashed(keys) => keys.len(),
        }
    }

    /// Says whether it is a column with a null in a row, or in a row's part.
    pub fn has_nulls(&self) -> bool {
        fn has_nulls(column: &ArrayRef) -> bool {
            column.null_count() > 0
                || column.as_struct_opt().is_some_and(|rows| rows.columns().iter().any(has_nulls))
        }
        matches!(self, Self::Column(column) if has_nulls(column))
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
    fn reserve(&mut self, _keys: usize) -> PyResult<()> {
        Ok(())
    }
    fn push(&mut self, key: &Bound<PyAny>) -> PyResult<()>;
    /// Takes the keys pushed since the last call.
    fn finish(&mut self) -> Chunk;
}
