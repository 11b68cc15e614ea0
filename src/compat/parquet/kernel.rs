//! How each physical type reaches the split-block kernel.

use super::Shape;
use crate::bitmap;
use crate::compat::algebra::BLOCK_BYTES;
use crate::compat::foreign::{Kernel, KeyType, key_types};
use crate::compat::keys::{Hashes, Untyped};
use crate::simd::Cpu;
use crate::simd::split_block::{HASHED, SplitBlock};
use twox_hash::XxHash64;

/// Numbers of `WIDTH` bytes go to the kernel as their bits, and it hashes them on vectors. Other
/// keys are [`HASHED`] first.
#[derive(Clone, Copy)]
pub struct Values<const WIDTH: u64, const FLOAT: bool = false>(SplitBlock<WIDTH>);

key_types!(Shape => Values<4>: i32);
key_types!(Shape => Values<8>: i64);
key_types!(Shape => Values<4, true>: f32);
key_types!(Shape => Values<8, true>: f64);
key_types!(Shape => Values<HASHED>: str, [u8], Untyped);

impl<const N: usize> KeyType<Shape> for [u8; N] {
    type Kernel = Values<HASHED>;
    type Keys = Self;
}

macro_rules! hashes {
    ($($kernel:ty: |$value:ident: $type:ty| $hash:expr;)+) => {$(
        impl Hashes<$type> for $kernel {
            #[inline(always)]
            fn hash(self, _: Cpu, $value: &$type) -> u64 {
                $hash
            }
        }
    )+};
}
hashes! {
    Values<4>: |value: i32| value.cast_unsigned().into();
    Values<8>: |value: i64| value.cast_unsigned();
    Values<4, true>: |value: f32| value.to_bits().into();
    Values<8, true>: |value: f64| value.to_bits();
    Values<HASHED>: |value: i32| XxHash64::oneshot(0, &value.to_le_bytes());
    Values<HASHED>: |value: i64| XxHash64::oneshot(0, &value.to_le_bytes());
    Values<HASHED>: |bytes: [u8]| XxHash64::oneshot(0, bytes);
}

impl<const WIDTH: u64, const FLOAT: bool> From<Shape> for Values<WIDTH, FLOAT> {
    fn from(shape: Shape) -> Self {
        Self(SplitBlock::new((shape.bytes / BLOCK_BYTES as u64) as u32))
    }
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
}

impl<const WIDTH: u64, const FLOAT: bool> Kernel for Values<WIDTH, FLOAT> {
    type Hash = u64;

    #[inline(always)]
    fn in_place(words: &[u64]) -> Option<&[u64]> {
        (WIDTH == 8).then_some(words)
    }

    #[inline(always)]
    fn probe_one(self, cpu: Cpu, bits: &[u8], &value: &u64) -> bool {
        if Self::has_twins(value) {
            return value & !Self::MINUS_ZERO != 0 || self.may_hold_a_zero(cpu, bits);
        }
        self.0.contains(cpu, bits, value)
    }

    fn probe(self, cpu: Cpu, bits: &[u8], values: &[u64], found: &mut [u64]) {
        self.0.probe(cpu, bits, values, found);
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
    fn insert_one(self, cpu: Cpu, bits: &mut [u8], &value: &u64) -> bool {
        self.0.insert_one(cpu, bits, value)
    }

    fn insert(self, cpu: Cpu, bits: &mut [u8], values: &[u64], new: Option<&mut [u64]>) {
        self.0.insert(cpu, bits, values, new);
    }
}
