//! Parquet's one parameter, and its sizing.

use super::kernel::Parquet;
use super::split_block::BLOCK_BYTES;
use super::{algebra, header};
use crate::compat::format::{Format, Unreadable};
use crate::error::{Error, Result};
use crate::layout::mean_over_loads;
use crate::simd::Cpu;
use crate::sizing::check_rate;
use alloc::{format, string::String, vec::Vec};

/// The parameters of a [`ParquetFilter`](super::ParquetFilter).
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
    pub fn new(capacity: usize, rate: f64) -> Result<Self> {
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
    pub fn as_parquet_java(capacity: usize, rate: f64) -> Result<Self> {
        let per_key = -8.0 / libm::log(1.0 - libm::pow(check_rate(rate)?, 0.125));
        let bits = ((capacity as f64 * per_key) as u64).min(MAX_PORTABLE_BYTES * 8);
        // It clears one bit, where rounding to a block would clear eight.
        let bytes = ((bits + 255) & !256).max(256) / 8;
        Ok(Self { bytes: bytes.next_power_of_two().min(MAX_PORTABLE_BYTES) })
    }

    /// The false-positive rate to expect with this many distinct keys.
    pub fn rate_at(self, keys: usize) -> f64 {
        let blocks = (self.bytes / BLOCK_BYTES as u64).max(1);
        mean_over_loads(blocks as f64, keys as f64, [31.0 / 32.0], |load, [clear]| {
            // Only 32 bits of the hash choose a key's bits in its block.
            (libm::pow(1.0 - clear, 8.0) + load / f64::from(u32::MAX)).min(1.0)
        })
    }

    /// The bytes that hold the bits.
    pub fn size_in_bytes(self) -> u64 {
        self.bytes
    }
}

impl Format for Shape {
    type Kernel = Parquet;

    const NAME: &str = "Parquet";

    fn bitset_len(self) -> u64 {
        self.size_in_bytes()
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
        Some(algebra::rate_of(cpu, bits))
    }

    fn union_of_unequal(
        cpu: Cpu,
        ours: &mut [u8],
        theirs: &[u8],
        target: f64,
    ) -> Option<Result<()>> {
        Some(algebra::union_of_unequal(cpu, ours, theirs, target))
    }
}

impl From<Shape> for Parquet {
    fn from(shape: Shape) -> Self {
        Self { blocks: (shape.bytes / BLOCK_BYTES as u64) as u32 }
    }
}
