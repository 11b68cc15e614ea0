//! Choosing an instruction set at run time.

use core::fmt;
use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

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
    /// x86-64 with AVX-512 F, BW, DQ and VL: Skylake, Cascade Lake and Cooper Lake servers.
    Avx512Bw,
    /// Those, and AVX-512 VBMI: Ice Lake, Zen 4 and later.
    Avx512,
}

impl Backend {
    const ALL: [Self; 4] = [Self::Portable, Self::Avx2, Self::Avx512Bw, Self::Avx512];

    /// The back ends that this CPU can run, slowest first.
    pub fn supported() -> impl DoubleEndedIterator<Item = Self> {
        Self::ALL.into_iter().filter(|backend| backend.is_supported())
    }

    /// The fastest back end that this CPU can run.
    #[inline]
    pub fn best() -> Self {
        static BEST: AtomicU8 = AtomicU8::new(u8::MAX);
        #[cold]
        fn detect() -> Backend {
            let best = Backend::supported().next_back().unwrap_or(Backend::Portable);
            BEST.store(best as u8, Relaxed);
            best
        }
        Self::ALL.get(usize::from(BEST.load(Relaxed))).copied().unwrap_or_else(detect)
    }

    pub(super) fn is_supported(self) -> bool {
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
            Self::Avx512Bw => {
                Self::Avx2.is_supported() && has!("avx512f", "avx512bw", "avx512dq", "avx512vl")
            }
            Self::Avx512 => Self::Avx512Bw.is_supported() && has!("avx512vbmi"),
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::Avx512Bw => "avx512bw",
            Self::Avx512 => "avx512",
        })
    }
}
