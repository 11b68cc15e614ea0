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
    is_not_a_filter: bool,
    #[cfg(feature = "std")]
    io: Option<(std::io::ErrorKind, Option<i32>)>,
    #[cfg(feature = "std")]
    path: Option<std::path::PathBuf>,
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
    /// A key is of a kind that the filter would miss.
    KeyType,
    /// A text key does not spell a value of the filter's type.
    UnreadableKey,
    /// A growing filter has as many stages as it can.
    Full,
}

impl Error {
    #[cold]
    fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.to_string(),
            #[cfg(feature = "std")]
            io: None,
            #[cfg(feature = "std")]
            path: None,
            is_not_a_filter: false,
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

    pub(crate) fn key_type(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::KeyType, message)
    }

    pub(crate) fn unreadable_key(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::UnreadableKey, message)
    }

    pub(crate) fn full(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Full, message)
    }

    pub(crate) fn not_a_filter() -> Self {
        let mut error = Self::malformed(
            "this is not a bloomline filter: it does not start with the format's signature",
        );
        error.0.is_not_a_filter = true;
        error
    }

    pub(crate) fn out_of_memory(bytes: u64) -> Self {
        let message = format_args!(
            "could not allocate {bytes} bytes: that is more than this process can have"
        );
        Self::new(ErrorKind::OutOfMemory, message)
    }

    /// Replaces the system's message, and keeps its code.
    #[cfg(feature = "std")]
    pub(crate) fn worded(mut self, message: &str) -> Self {
        self.0.message = message.into();
        self
    }

    /// Names the file that the error is about.
    #[cfg(feature = "std")]
    pub(crate) fn in_file(mut self, path: &std::path::Path) -> Self {
        self.0.message = alloc::format!("{}: {}", path.display(), self.0.message);
        self.0.path = Some(path.into());
        self
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The class of the operating system's error, when [`kind`](Self::kind) is [`ErrorKind::Io`].
    #[cfg(feature = "std")]
    pub fn io_kind(&self) -> Option<std::io::ErrorKind> {
        self.0.io.map(|(kind, _)| kind)
    }

    /// The operating system's own code for the error, such as `errno`.
    #[cfg(feature = "std")]
    pub fn raw_os_error(&self) -> Option<i32> {
        self.0.io?.1
    }

    /// The file that the error is about.
    #[cfg(feature = "std")]
    pub fn path(&self) -> Option<&std::path::Path> {
        self.0.path.as_deref()
    }

    /// Says whether the bytes were refused because they do not start as a bloomline filter does.
    pub fn is_not_a_filter(&self) -> bool {
        self.0.is_not_a_filter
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
        error.0.io = Some((cause.kind(), cause.raw_os_error()));
        error
    }
}

/// Refuses to combine filters that differ in `what`.
pub(crate) fn check_same<T: PartialEq + fmt::Display>(
    what: &str,
    ours: T,
    theirs: T,
) -> Result<()> {
    if ours == theirs {
        return Ok(());
    }
    Err(Error::mismatch(format_args!("the filters differ in {what}: {ours} and {theirs}")))
}
