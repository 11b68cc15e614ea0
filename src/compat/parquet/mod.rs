//! Parquet's split-block Bloom filter.

mod algebra;
mod header;
mod kernel;
mod shape;
mod split_block;

pub use shape::Shape;

use super::foreign::Foreign;
use super::format::{Format, Hashes};
use super::keys::TypedKey;
use super::methods::{filter_calls, key_type_calls, standard_traits, view_calls};
use super::stored::{Header, malformed};
use crate::error::Result;
use crate::memory::Memory;
use crate::sizing::check_rate;
use kernel::Parquet;
use split_block::BLOCK_BYTES;

/// The Bloom filter of a Parquet column chunk. `T` is the column's *physical* type:
///
/// | `T` | physical type | holds |
/// |---|---|---|
/// | `i32` | `INT32` | narrower integers widened, `u32` as its bits, dates, unscaled decimals |
/// | `i64` | `INT64` | `u64` as its bits, timestamps in the column's unit, unscaled decimals |
/// | `f32`, `f64` | `FLOAT`, `DOUBLE` | |
/// | `str`, `[u8]` | `BYTE_ARRAY` | |
/// | `[u8; N]`, `[u8]` | `FIXED_LEN_BYTE_ARRAY` | UUIDs; unscaled decimals, big-endian at the full width |
/// | `[u8; 12]` | `INT96` | see [`int96`] |
///
/// A probe of a float answers SQL's equality: either zero finds both, and a NaN is never ruled out.
///
/// ```
/// use bloomline::compat::ParquetFilter;
///
/// let mut filter = ParquetFilter::<f64>::new(1000, 0.01)?;
/// filter.insert_batch(&[-0.0, 1.5]);
/// assert_eq!(filter.contains_batch(&[0.0, 1.5, 2.5, f64::NAN]), [true, true, false, true]);
/// # Ok::<(), bloomline::Error>(())
/// ```
pub struct ParquetFilter<T: ?Sized> {
    core: Foreign<Shape, Memory, T>,
}

impl<T: ?Sized> ParquetFilter<T> {
    /// An empty filter that holds `capacity` distinct keys at or under `rate`.
    ///
    /// # Errors
    /// As [`Shape::new`], or if the bits cannot be allocated.
    pub fn new(capacity: usize, rate: f64) -> Result<Self> {
        let mut filter = Self::with_shape(Shape::new(capacity, rate)?)?;
        filter.core.target = rate;
        Ok(filter)
    }

    filter_calls!(ParquetView<'v, T> where K: TypedKey<T>, Parquet: Hashes<K::Value>);
    key_type_calls!(ParquetView, ParquetFilter);

    /// Halves the filter for as long as its current rate stays at or under `rate`, and loses no
    /// key. Says whether it shrank.
    ///
    /// # Errors
    /// If `rate` is not between 0 and 1, or the smaller copy cannot be allocated.
    ///
    /// ```
    /// let mut filter = bloomline::compat::ParquetFilter::<i64>::new(1_000_000, 0.01)?;
    /// filter.extend(0..1000);
    /// assert!(filter.fold_to_rate(0.01)?);
    /// assert!(filter.size_in_bytes() == 2048 && filter.contains(&999));
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn fold_to_rate(&mut self, rate: f64) -> Result<bool> {
        let (rate, before, cpu) = (check_rate(rate)?, self.shape(), self.core.cpu());
        while self.size_in_bytes().is_multiple_of(2 * BLOCK_BYTES) {
            let shape = Shape { bytes: self.shape().bytes / 2 };
            let bits = algebra::folded(cpu, self.bitset(), self.size_in_bytes() / 2)?;
            if algebra::rate_of(cpu, &bits) > rate {
                break;
            }
            self.core = Foreign::new(shape, bits);
            self.core.set_cpu(cpu);
            self.core.target = rate;
        }
        Ok(self.shape() != before)
    }
}

standard_traits!([T: ?Sized] ParquetFilter<T>, ParquetView<'v, T> where K: TypedKey<T>, Parquet: Hashes<K::Value>);

/// [`ParquetFilter`] in borrowed bytes, which need not be aligned.
///
/// ```
/// use bloomline::compat::{ParquetFilter, ParquetView};
///
/// let mut filter = ParquetFilter::<str>::new(1000, 0.01)?;
/// filter.insert("alice");
/// assert!(ParquetView::<str>::from_bytes(&filter.to_bytes())?.contains("alice"));
/// assert!(ParquetView::<str>::from_bitset(filter.bitset())?.contains("alice"));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub struct ParquetView<'a, T: ?Sized> {
    core: Foreign<Shape, &'a [u8], T>,
}

impl<'a, T: ?Sized> ParquetView<'a, T> {
    view_calls!(where K: TypedKey<T>, Parquet: Hashes<K::Value>);
    key_type_calls!(ParquetView, ParquetView<'a>);

    /// Borrows bits that have no header, such as another library has parsed.
    ///
    /// # Errors
    /// If the length is not a positive multiple of 32.
    pub fn from_bitset(bitset: &'a [u8]) -> Result<Self> {
        let shape = Shape { bytes: bitset.len() as u64 };
        shape.check().map_err(malformed::<Shape>)?;
        Ok(Self { core: Foreign::new(shape, bitset) })
    }
}

standard_traits!(['a, T: ?Sized] ParquetView<'a, T>, ParquetView<'v, T>);

/// The length, header included, of the filter that `prefix` starts with. Older writers leave it out
/// of a file's footer. Today's headers take up to 19 bytes.
///
/// # Errors
/// If `prefix` does not hold a whole, valid header.
///
/// ```
/// use bloomline::compat::parquet::{ParquetFilter, stored_len};
///
/// let bytes = ParquetFilter::<i64>::new(1000, 0.01)?.to_bytes();
/// assert_eq!(stored_len(&bytes[..19])?, bytes.len());
/// # Ok::<(), bloomline::Error>(())
/// ```
pub fn stored_len(prefix: &[u8]) -> Result<usize> {
    Ok(Header::<Shape>::parse(prefix)?.total_len() as usize)
}

/// The key for an `INT96` timestamp. 1970-01-01 is Julian day 2,440,588.
pub fn int96(julian_day: i32, nanoseconds_of_day: i64) -> [u8; 12] {
    let mut key = [0; 12];
    key[..8].copy_from_slice(&nanoseconds_of_day.to_le_bytes());
    key[8..].copy_from_slice(&julian_day.to_le_bytes());
    key
}
