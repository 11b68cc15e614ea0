//! The one error type.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use core::fmt;

/// The result of a call that can fail with an [`Error`].
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// What went wrong. The message names the value at fault, and what was expected.
///
/// ```
/// use bloomline::{BloomFilter, ErrorKind};
///
/// let error = BloomFilter::new(1000, 1.5).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Parameter);
/// assert_eq!(error.to_string(), "rate is 1.5, but must be above 0 and below 1");
/// ```
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    message: String,
    #[cfg(feature = "std")]
    io: Option<std::io::ErrorKind>,
}

/// The class of an [`Error`], for programs that react to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument is outside its allowed range.
    Parameter,
    /// Memory could not be allocated.
    OutOfMemory,
    /// Stored bytes are damaged, cut short, or not a filter.
    Malformed,
    /// Two filters differ, or a stored filter does not suit this type, release or build.
    Mismatch,
    /// Reading or writing failed.
    Io,
}

impl Error {
    #[cold]
    fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.to_string(),
            #[cfg(feature = "std")]
            io: None,
        }))
    }

    pub(crate) fn parameter(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Parameter, message)
    }

    pub(crate) fn malformed(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Malformed, message)
    }

    pub(crate) fn mismatch(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Mismatch, message)
    }

    pub(crate) fn out_of_memory(bytes: u64) -> Self {
        let message = format_args!(
            "could not allocate {bytes} bytes: that is more than this process can have"
        );
        Self::new(ErrorKind::OutOfMemory, message)
    }

    /// Names the file that the error is about.
    #[cfg(feature = "std")]
    pub(crate) fn in_file(mut self, path: &std::path::Path) -> Self {
        self.0.message = alloc::format!("{}: {}", path.display(), self.0.message);
        self
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The class of the operating system's error, when [`kind`](Self::kind) is [`ErrorKind::Io`].
    #[cfg(feature = "std")]
    pub fn io_kind(&self) -> Option<std::io::ErrorKind> {
        self.0.io
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.0.kind, self.0.message)
    }
}

impl core::error::Error for Error {}

#[cfg(feature = "std")]
impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        let mut error = Self::new(ErrorKind::Io, &cause);
        error.0.io = Some(cause.kind());
        error
    }
}
