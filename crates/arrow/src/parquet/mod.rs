//! Skips the row groups that a Parquet file's own Bloom filters rule out.
//!
//! Values are converted to what the column stores, so they need only be of its kind:
//!
//! | column | values |
//! |---|---|
//! | integers, decimals | integers and decimals of any width and scale |
//! | floats | floats and integers; either zero finds both, and a NaN prunes nothing |
//! | timestamps, dates | timestamps of any unit, dates |
//! | `INT96` timestamps | the same, but only nanoseconds prune: engines cut these to coarser units |
//! | times | times and durations of any unit |
//! | text, binary | text and binary in any form |
//! | UUIDs | their 16 bytes, or their text |
//!
//! Values may be a dictionary. A null matches no row, as in SQL's `IN`. Nothing is pruned where the
//! stored bytes are not certain: booleans, half floats, intervals, decimals of varying length, times
//! that the file holds as bare integers, times in a zone other than UTC against a column with no
//! zone, and the 16 bytes of a UUID against a column of text.

mod physical;
mod positioned;
mod values;

use arrow_array::Array;
use arrow_schema::ArrowError;
use bloomline::compat::parquet::stored_len;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaDataReader};
use parquet::file::reader::ChunkReader;
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor};
use physical::Physical;
use positioned::Positioned;

/// Today's headers take up to 19 bytes. This leaves room for fields to come.
const HEADER_BYTES: u64 = 256;

/// The row groups that may hold any of `values`, in order. A missing or unreadable filter never
/// prunes. A field of a struct is named by its path, such as `address.city`.
///
/// A `File` is read by position, so threads may share one.
///
/// # Errors
/// If the footer cannot be read, `column` does not name one column, or the values are not of its
/// [kind](self).
pub fn row_groups(
    file: &(impl ChunkReader + 'static),
    column: &str,
    values: &dyn Array,
) -> Result<Vec<usize>, ArrowError> {
    let metadata = ParquetMetaDataReader::new()
        .parse_and_finish(&Positioned(file))
        .map_err(|error| ArrowError::ExternalError(Box::new(error)))?;
    let schema = metadata.file_metadata().schema_descr();
    let index = column_index(schema, column)?;
    let pruner = Pruner::new(&schema.column(index), values)?;
    let keeps = |&group: &usize| pruner.keeps_chunk(file, metadata.row_group(group).column(index));
    Ok((0..metadata.num_row_groups()).filter(keeps).collect())
}

fn column_index(schema: &SchemaDescriptor, name: &str) -> Result<usize, ArrowError> {
    let paths: Vec<String> = schema.columns().iter().map(|column| column.path().string()).collect();
    let named: Vec<usize> = (0..paths.len()).filter(|&index| paths[index] == name).collect();
    let [index] = named[..] else {
        return Err(ArrowError::SchemaError(format!(
            "{} of the file's columns are named {name:?}: it has {paths:?}",
            named.len()
        )));
    };
    Ok(index)
}

/// Values as one column stores them, for an engine that has read the footer already, or that
/// fetches bytes itself. It serves every file in which the column has the same type.
#[derive(Clone, Debug)]
pub struct Pruner(Physical);

impl Pruner {
    /// Converts the values once.
    ///
    /// # Errors
    /// If they are not of the column's [kind](self).
    pub fn new(column: &ColumnDescriptor, values: &dyn Array) -> Result<Self, ArrowError> {
        Physical::new(column, values).map(Self).ok_or_else(|| {
            let logical = column.logical_type_ref().map(|logical| format!(" ({logical:?})"));
            ArrowError::InvalidArgumentError(format!(
                "values of type {} cannot be looked up in the {}{} column {}: cast them to its type",
                values.data_type(),
                column.physical_type(),
                logical.unwrap_or_default(),
                column.path(),
            ))
        })
    }

    /// Says whether a chunk may hold any of the values, given its filter's header and bits. Bytes
    /// that are no filter keep the chunk.
    pub fn keeps(&self, stored_filter: &[u8]) -> bool {
        self.0.may_be_in(stored_filter).unwrap_or(true)
    }

    /// [`keeps`](Self::keeps) that reads the filter from the file. Threads may share a `File`.
    pub fn keeps_chunk(
        &self,
        file: &(impl ChunkReader + 'static),
        chunk: &ColumnChunkMetaData,
    ) -> bool {
        matches!(self.0, Physical::Uncertain)
            || read_filter(&Positioned(file), chunk)
                .is_none_or(|stored| self.keeps(stored.as_ref()))
    }
}

fn read_filter(file: &impl ChunkReader, chunk: &ColumnChunkMetaData) -> Option<impl AsRef<[u8]>> {
    // A chunk with a path lies in another file.
    let offset = chunk.bloom_filter_offset().filter(|_| chunk.file_path().is_none())?;
    let offset = u64::try_from(offset).ok()?;
    let available = file.len().checked_sub(offset)?;
    let len = match chunk.bloom_filter_length() {
        Some(len) => usize::try_from(len).ok()?,
        None => {
            stored_len(&file.get_bytes(offset, available.min(HEADER_BYTES) as usize).ok()?).ok()?
        }
    };
    (len as u64 <= available).then(|| file.get_bytes(offset, len).ok())?
}
