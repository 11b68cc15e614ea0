//! Parquet's split-block Bloom filter.

mod header;
mod kernel;

use super::algebra::BLOCK_BYTES;
use super::foreign::{Foreign, Format, KeyType, Unreadable};
use super::stored::{Header, malformed};
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::layout::mean_over_loads;
use crate::memory::Memory;
use crate::simd::Cpu;
use crate::sizing::check_rate;
use alloc::{format, string::String, vec::Vec};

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
/// So floats need their own key type, and [`Untyped`](super::Untyped) does not take them: borrow
/// the filter with `view::<f64>()`.
///
/// ```
/// use bloomline::compat::ParquetFilter;
///
/// let mut filter = ParquetFilter::<f64>::new(1000, 0.01)?;
/// filter.insert_batch(&[-0.0, 1.5]);
/// assert_eq!(filter.contains_batch(&[0.0, 1.5, 2.5, f64::NAN]), [true, true, false, true]);
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type ParquetFilter<T> = Filter<Foreign<Shape, Memory, T>>;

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
pub type ParquetView<'a, T> = Filter<Foreign<Shape, &'a [u8], T>>;

impl<T: KeyType<Shape> + ?Sized> ParquetFilter<T> {
    /// An empty filter that holds `capacity` distinct keys at or under `rate`.
    ///
    /// # Errors
    /// As [`Shape::new`], or if the bits cannot be allocated.
    pub fn new(capacity: u64, rate: f64) -> Result<Self> {
        Self::with_shape(Shape::new(capacity, rate)?)
    }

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
        let (rate, before) = (check_rate(rate)?, self.shape());
        while self.size_in_bytes().is_multiple_of(2 * BLOCK_BYTES) {
            let half = self.folded(Shape { bytes: self.shape().bytes / 2 })?;
            if half.current_rate() > rate {
                break;
            }
            *self = half;
        }
        Ok(self.shape() != before)
    }
}

impl<'a, T: KeyType<Shape> + ?Sized> ParquetView<'a, T> {
    /// Borrows bits that have no header, such as another library has parsed.
    ///
    /// # Errors
    /// If the length is not a positive multiple of 32.
    pub fn from_bitset(bitset: &'a [u8]) -> Result<Self> {
        let shape = Shape { bytes: bitset.len() as u64 };
        shape.check().map_err(malformed::<Shape>)?;
        Ok(Foreign::filter(shape, bitset, Cpu::best()))
    }
}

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

/// The parameters of a [`ParquetFilter`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The size of the bits: a positive multiple of 32, below 2 GiB. Some readers take only powers
    /// of two up to 128 MiB, and the constructors choose those.
    pub bytes: u64,
}

/// parquet-java ignores a larger filter, and Arrow C++ refuses it.
const MAX_PORTABLE_BYTES: u64 = 128 << 20;

impl Shape {
    /// The smallest power of two that holds `capacity` distinct keys at or under `rate`. Unlike the
    /// usual formula, this allows for some blocks getting more keys than others.
    ///
    /// # Errors
    /// If `rate` is not between 0 and 1, or takes more than 128 MiB.
    pub fn new(capacity: u64, rate: f64) -> Result<Self> {
        check_rate(rate)?;
        let powers = BLOCK_BYTES.ilog2()..=MAX_PORTABLE_BYTES.ilog2();
        let mut shapes = powers.map(|power| Self { bytes: 1 << power });
        shapes.find(|shape| shape.rate_at(capacity) <= rate).ok_or_else(|| {
            Error::parameter(format_args!(
                "a rate of {rate:?} is out of reach for {capacity} keys: Parquet's readers take at \
                 most 128 MiB, which gives {:.2e}",
                Self { bytes: MAX_PORTABLE_BYTES }.rate_at(capacity)
            ))
        })
    }

    /// What parquet-java 1.17 chooses under its highest size limit, for making the same bytes. It
    /// can miss `rate`.
    ///
    /// # Errors
    /// If `rate` is not between 0 and 1.
    pub fn as_parquet_java(capacity: u64, rate: f64) -> Result<Self> {
        let per_key = -8.0 / libm::log(1.0 - libm::pow(check_rate(rate)?, 0.125));
        let bits = ((capacity as f64 * per_key) as u64).min(MAX_PORTABLE_BYTES * 8);
        // It clears one bit, where rounding to a block would clear eight.
        let bytes = ((bits + 255) & !256).max(256) / 8;
        Ok(Self { bytes: bytes.next_power_of_two().min(MAX_PORTABLE_BYTES) })
    }

    /// The false-positive rate to expect with this many distinct keys.
    pub fn rate_at(self, keys: u64) -> f64 {
        let blocks = (self.bytes / BLOCK_BYTES as u64).max(1);
        mean_over_loads(blocks as f64, keys as f64, |load| {
            let word = 1.0 - libm::pow(31.0 / 32.0, load);
            // Only 32 bits of the hash choose a key's bits in its block.
            (libm::pow(word, 8.0) + load / f64::from(u32::MAX)).min(1.0)
        })
    }
}

impl Format for Shape {
    const NAME: &str = "Parquet";
    const FOLDS: bool = true;

    fn size_in_bytes(self) -> u64 {
        self.bytes
    }

    fn check(self) -> Result<(), String> {
        match self.bytes {
            bytes @ 1..0x8000_0000 if bytes.is_multiple_of(BLOCK_BYTES as u64) => Ok(()),
            bytes => Err(format!(
                "the size is {bytes} bytes, but must be a positive multiple of 32, below 2 GiB"
            )),
        }
    }

    fn check_same_bits(self, _: Self) -> Result<()> {
        Ok(())
    }

    fn frame(self) -> [Vec<u8>; 2] {
        [header::write(self.bytes), Vec::new()]
    }

    fn read_header(input: &mut &[u8]) -> Result<Self, Unreadable> {
        header::read(input).map(|bytes| Self { bytes })
    }

    fn k(self) -> u32 {
        8
    }

    fn rate_of(cpu: Cpu, bits: &[u8]) -> Option<f64> {
        let blocks = bits.as_chunks::<BLOCK_BYTES>().0;
        let passing_patterns = cpu.vectorize(
            #[inline(always)]
            || {
                let mut sum = 0;
                for block in blocks {
                    let words = block.as_chunks().0.iter();
                    let ones = words.map(|&word| u64::from(u32::from_ne_bytes(word).count_ones()));
                    sum += u128::from(ones.product::<u64>());
                }
                sum
            },
        );
        Some(passing_patterns as f64 / 32u64.pow(8) as f64 / blocks.len() as f64)
    }
}
