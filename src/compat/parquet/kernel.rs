//! How each physical type reaches the split-block kernel.

use super::split_block::{HASHED, SplitBlock};
use crate::bitmap;
use crate::compat::format::{Hashes, runs_on};
use crate::simd::{Cpu, pipeline};
use twox_hash::XxHash64;

#[derive(Clone, Copy)]
pub struct Parquet {
    pub(super) blocks: u32,
}

/// Numbers of `WIDTH` bytes go to the kernel as their bits, and it hashes them on vectors. Other
/// keys are [`HASHED`] first.
#[derive(Clone, Copy)]
struct Values<const WIDTH: u64, const FLOAT: bool>(SplitBlock<WIDTH>);

macro_rules! hashes {
    ($($width:tt, $float:tt: |$value:ident: $type:ty| $hash:expr;)+) => {$(
        impl Hashes<$type> for Parquet {
            runs_on!(u64, |Self { blocks }| Values::<$width, $float>(SplitBlock::new(blocks)));

            #[inline(always)]
            fn hash(self, _: Cpu, $value: &$type) -> u64 {
                $hash
            }

            #[inline(always)]
            fn in_place(words: &[u64]) -> Option<&[u64]> {
                ($width == 8).then_some(words)
            }
        }
    )+};
}
hashes! {
    4, false: |value: i32| value.cast_unsigned().into();
    8, false: |value: i64| value.cast_unsigned();
    4, true: |value: f32| value.to_bits().into();
    8, true: |value: f64| value.to_bits();
    HASHED, false: |bytes: [u8]| XxHash64::oneshot(0, bytes);
}

impl<const WIDTH: u64, const FLOAT: bool> Values<WIDTH, FLOAT> {
    /// The bits of -0.0, which are the sign's alone.
    const MINUS_ZERO: u64 = if WIDTH == 4 { 1 << 31 } else { 1 << 63 };
    const INFINITY: u64 =
        if WIDTH == 4 { f32::INFINITY.to_bits() as u64 } else { f64::INFINITY.to_bits() };

    /// Says whether a float equals others that have different bits.
    #[inline(always)]
    fn has_twins(value: u64) -> bool {
        let magnitude = value & !Self::MINUS_ZERO;
        FLOAT && (magnitude == 0 || magnitude > Self::INFINITY)
    }

    fn may_hold_a_zero(self, cpu: Cpu, bits: &[u8]) -> bool {
        self.0.contains(cpu, bits, 0) || self.0.contains(cpu, bits, Self::MINUS_ZERO)
    }

    #[inline(always)]
    fn probe_one(self, cpu: Cpu, bits: &[u8], value: u64) -> bool {
        if Self::has_twins(value) {
            return value & !Self::MINUS_ZERO != 0 || self.may_hold_a_zero(cpu, bits);
        }
        self.0.contains(cpu, bits, value)
    }

    fn probe(self, cpu: Cpu, bits: &[u8], values: &[u64], found: &mut [u64]) {
        pipeline::probe(cpu, self.0, bits, values, found);
        if !FLOAT {
            return;
        }
        let zero = self.may_hold_a_zero(cpu, bits);
        cpu.vectorize(
            #[inline(always)]
            || {
                for (values, found) in values.chunks(64).zip(found) {
                    if values.iter().fold(false, |any, &value| any | Self::has_twins(value)) {
                        let mut twins = [0];
                        bitmap::collect(values, &mut twins, |&value| {
                            Self::has_twins(value) & (zero | (value & !Self::MINUS_ZERO != 0))
                        });
                        *found |= twins[0];
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn insert_one(self, cpu: Cpu, bits: &mut [u8], value: u64) -> bool {
        self.0.insert_one(cpu, bits, value)
    }

    fn insert(self, cpu: Cpu, bits: &mut [u8], values: &[u64], new: Option<&mut [u64]>) {
        pipeline::insert(cpu, self.0, bits, values, new);
    }
}
