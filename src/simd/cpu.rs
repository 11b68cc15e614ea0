//! Running code on the instruction set that was chosen.

use super::backend::Backend;
use super::isa::{Isa, Task};
use crate::error::{Error, Result};

/// A back end that this CPU is known to support.
#[derive(Clone, Copy, Debug)]
pub struct Cpu(Backend);

impl Cpu {
    #[inline]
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
    pub(crate) fn has_avx2(self) -> bool {
        self.0 != Backend::Portable
    }

    /// AVX-512 F, BW, DQ and VL.
    #[inline]
    pub(crate) fn has_avx512(self) -> bool {
        matches!(self.0, Backend::Avx512Bw | Backend::Avx512)
    }

    #[inline(always)]
    pub(crate) fn run<T: Task>(self, task: T) -> T::Output {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        // SAFETY: both constructors checked that the CPU supports `self.0`, and so each before it.
        unsafe {
            if const { matches!(T::BEST, Backend::Avx512) } && self.0 == Backend::Avx512 {
                return super::avx512::run_with_vbmi(task);
            } else if const { !matches!(T::BEST, Backend::Avx2) } && self.has_avx512() {
                return super::avx512::run(task);
            } else if self.has_avx2() {
                return super::avx2::run(task);
            }
        }
        super::portable::run(task)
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
