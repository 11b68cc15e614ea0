//! What each instruction set provides.

use super::backend::Backend;

/// Keys that go through each step together.
pub(crate) const GROUP: usize = 8;

/// An instruction set. Holding a value proves that the CPU has it, so a layout that is handed one
/// picks its own code by the constants.
pub(crate) trait Isa: Copy {
    type Lanes: Lanes + Into<[u64; GROUP]>;

    /// AVX2, BMI2 and POPCNT.
    const HAS_AVX2: bool = false;
    /// AVX-512 F, BW, DQ and VL.
    const HAS_AVX512: bool = false;
    const HAS_VBMI: bool = false;

    fn lanes(self, values: [u64; GROUP]) -> Self::Lanes;

    /// Says whether any bit is set.
    #[inline(always)]
    fn any(self, bits: Self::Lanes) -> bool {
        bits.into().into_iter().fold(0, |any, word| any | word) != 0
    }

    /// Copies the values in `first..=last` to the front of `kept`, and counts them.
    #[cfg(feature = "rayon")]
    #[inline(always)]
    fn keep_between(
        self,
        values: Self::Lanes,
        first: u64,
        last: u64,
        kept: &mut [u64; GROUP],
    ) -> usize {
        values.into().into_iter().fold(0, |count, value| {
            kept[count % GROUP] = value;
            count + usize::from(value.wrapping_sub(first) <= last - first)
        })
    }
}

/// Work that is compiled once for each instruction set. `run` must be `#[inline(always)]`.
pub(crate) trait Task {
    type Output;
    /// The last back end that it is compiled for. Later ones run that code.
    const BEST: Backend = Backend::Avx512Bw;

    fn run<I: Isa>(self, isa: I) -> Self::Output;
}

/// One `u64`, or several side by side. All arithmetic wraps.
pub(crate) trait Lanes: Copy {
    fn splat(self, value: u64) -> Self;
    fn xor(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn add(self, other: Self) -> Self;
    fn shl(self, bits: u32) -> Self;
    fn shr(self, bits: u32) -> Self;
    fn mul(self, factor: u64) -> Self;
    /// The full product of each lane's low 32 bits and `factor`.
    fn mul_low_half(self, factor: u32) -> Self;

    /// `self * count / 2^64`: an even choice below `count` that all 64 bits take part in.
    #[inline(always)]
    fn scale(self, count: u32) -> Self {
        scale_by_halves(self, count)
    }
}

/// [`Lanes::scale`] from 32-bit products, which a loop over `u64`s can vectorise.
#[inline(always)]
pub(crate) fn scale_by_halves<V: Lanes>(value: V, count: u32) -> V {
    let carry = value.mul_low_half(count).shr(32);
    value.shr(32).mul_low_half(count).add(carry).shr(32)
}

impl Lanes for u64 {
    #[inline(always)]
    fn splat(self, value: u64) -> Self {
        value
    }
    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        self ^ other
    }
    #[inline(always)]
    fn and(self, other: Self) -> Self {
        self & other
    }
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.wrapping_add(other)
    }
    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        self << bits
    }
    #[inline(always)]
    fn shr(self, bits: u32) -> Self {
        self >> bits
    }
    #[inline(always)]
    fn mul(self, factor: u64) -> Self {
        self.wrapping_mul(factor)
    }
    #[inline(always)]
    fn mul_low_half(self, factor: u32) -> Self {
        u64::from(self as u32) * u64::from(factor)
    }
    #[inline(always)]
    fn scale(self, count: u32) -> Self {
        opaque(((u128::from(self) * u128::from(count)) >> 64) as u64)
    }
}

/// Reads memory just as written. The compiler would extract a lane from its vector, which costs more.
#[inline(always)]
pub(crate) fn load<T: Copy>(value: &T) -> T {
    // SAFETY: it is a reference.
    unsafe { core::ptr::read_volatile(value) }
}

/// [`GROUP`], as the bound of a loop that is not worth the build time of unrolling.
#[inline(always)]
pub(crate) fn rolled() -> usize {
    opaque(GROUP as u64) as usize
}

/// Hides a value's origin, at no cost. LLVM would merge the shift that follows a 128-bit product
/// into `shld`, which is slow on AMD.
#[inline(always)]
pub(crate) fn opaque(#[allow(unused_mut)] mut value: u64) -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: there is no instruction.
    unsafe {
        core::arch::asm!("/* {} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags));
    }
    value
}
