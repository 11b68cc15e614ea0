//! Choosing an instruction set at run time.

use super::{Isa, portable::Portable};
use crate::error::{Error, Result};
use core::fmt;

/// The instruction set that a filter's calls run on. Every back end sets the same bits.
///
/// A filter starts on [`Backend::best`]. With `std` the CPU is asked at run time; without it, the
/// target's compile-time features decide.
///
/// ```
/// use bloomline::{Backend, BloomFilter};
///
/// let mut filter = BloomFilter::new(1000, 0.01)?;
/// assert_eq!(filter.backend(), Backend::best());
/// filter.set_backend(Backend::Portable)?;
/// assert_eq!(filter.backend(), Backend::Portable);
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Any CPU, through the `wide` crate: SSE2 on x86-64, NEON on Arm.
    Portable,
    /// x86-64 with AVX2, BMI2 and POPCNT: Haswell, Zen and later.
    Avx2,
    /// x86-64 with AVX-512 F, BW, DQ, VL and VBMI: Ice Lake, Zen 4 and later.
    Avx512,
}

impl Backend {
    /// The back ends that this CPU can run, slowest first.
    pub fn supported() -> impl DoubleEndedIterator<Item = Self> {
        let all = [Self::Portable, Self::Avx2, Self::Avx512];
        all.into_iter().filter(|backend| backend.is_supported())
    }

    /// The fastest back end that this CPU can run.
    pub fn best() -> Self {
        Self::supported().next_back().unwrap_or(Self::Portable)
    }

    fn is_supported(self) -> bool {
        macro_rules! has {
            ($($feature:tt),+) => {{
                #[cfg(all(feature = "std", target_arch = "x86_64"))]
                let found = $(std::is_x86_feature_detected!($feature))&&+;
                #[cfg(not(all(feature = "std", target_arch = "x86_64")))]
                let found = cfg!(all($(target_feature = $feature),+));
                found && cfg!(all(target_arch = "x86_64", target_feature = "sse2"))
            }};
        }
        match self {
            Self::Portable => true,
            Self::Avx2 => has!("avx2", "bmi1", "bmi2", "popcnt"),
            Self::Avx512 => {
                Self::Avx2.is_supported()
                    && has!("avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vbmi")
            }
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        })
    }
}

/// Work that is compiled once for each instruction set. `run` must be `#[inline(always)]`.
pub(crate) trait Task {
    type Output;
    fn run<I: Isa>(self, isa: I) -> Self::Output;
}

/// A back end that this CPU is known to support.
#[derive(Clone, Copy, Debug)]
pub struct Cpu(Backend);

impl Cpu {
    pub(crate) fn best() -> Self {
        Self(Backend::best())
    }

    pub(crate) fn new(backend: Backend) -> Result<Self> {
        if backend.is_supported() {
            return Ok(Self(backend));
        }
        Err(Error::parameter(format_args!(
            "this CPU cannot run the {backend} back end; its best is {}",
            Backend::best()
        )))
    }

    #[inline]
    pub(crate) fn backend(self) -> Backend {
        self.0
    }

    #[inline]
    pub(crate) fn run<T: Task>(self, task: T) -> T::Output {
        match self.0 {
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            // SAFETY: both constructors checked that the CPU supports `self.0`.
            Backend::Avx512 => unsafe { super::avx512::run(task) },
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            // SAFETY: as above.
            Backend::Avx2 => unsafe { super::avx2::run(task) },
            _ => task.run(Portable),
        }
    }

    /// Lets the compiler use this back end's instructions in an `#[inline(always)]` closure.
    #[inline]
    pub(crate) fn vectorize<R>(self, work: impl FnOnce() -> R) -> R {
        struct Plain<F>(F);
        impl<R, F: FnOnce() -> R> Task for Plain<F> {
            type Output = R;
            #[inline(always)]
            fn run<I: Isa>(self, _: I) -> R {
                (self.0)()
            }
        }
        self.run(Plain(work))
    }
}
