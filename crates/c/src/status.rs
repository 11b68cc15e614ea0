//! Turning errors and panics into a status, and a message for the thread.

use bloomline::ErrorKind;
use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How a call ended. After any but `BLOOMLINE_OK`, `bloomline_last_error` has the details.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
#[allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "they are C's names")]
pub enum Status {
    /// It succeeded.
    OK = 0,
    /// A pointer is null, or a value is outside its range.
    INVALID_ARGUMENT = 1,
    /// Memory could not be allocated.
    OUT_OF_MEMORY = 2,
    /// Stored bytes are damaged, cut short, or not a filter.
    MALFORMED = 3,
    /// Two filters differ, or the filter is not of a sort that the call takes.
    MISMATCH = 4,
    /// Reading or writing a file failed.
    IO = 5,
    /// A key is of a kind that the filter's key type does not take.
    KEY_TYPE = 6,
    /// A text key does not spell a value of the filter's key type.
    UNREADABLE_KEY = 7,
    /// A growing filter has as many stages as it can.
    FULL = 8,
    /// The library was built without this call's feature.
    #[cfg_attr(feature = "arrow", allow(dead_code))]
    UNSUPPORTED = 9,
    /// A bug in bloomline, which is also printed to standard error. Free a filter that the call was
    /// changing.
    INTERNAL = 10,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

/// Boxed, so that a result fits in registers.
pub(crate) struct Failure(Box<(Status, String)>);

impl Failure {
    #[cold]
    pub(crate) fn new(status: Status, message: impl Display) -> Self {
        Self(Box::new((status, message.to_string())))
    }

    pub(crate) fn argument(message: impl Display) -> Self {
        Self::new(Status::INVALID_ARGUMENT, message)
    }

    #[cold]
    fn of_panic(payload: Box<dyn Any + Send>) -> Self {
        let owned = payload.downcast_ref::<String>().map(String::as_str);
        let cause = owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Self::new(Status::INTERNAL, format_args!("internal error: {cause}"))
    }

    #[cold]
    fn record(self) -> Status {
        let (status, message) = *self.0;
        let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
        // A thread that is exiting may have lost its slot, and then has only the status.
        _ = LAST_ERROR.try_with(|slot| slot.replace(Some(message)));
        status
    }
}

impl From<&bloomline::Error> for Failure {
    #[cold]
    fn from(error: &bloomline::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::OutOfMemory => Status::OUT_OF_MEMORY,
            ErrorKind::Malformed => Status::MALFORMED,
            ErrorKind::Mismatch => Status::MISMATCH,
            ErrorKind::Io => Status::IO,
            ErrorKind::KeyType => Status::KEY_TYPE,
            ErrorKind::UnreadableKey => Status::UNREADABLE_KEY,
            ErrorKind::Full => Status::FULL,
            _ => Status::INVALID_ARGUMENT,
        };
        Self::new(status, error)
    }
}

impl From<bloomline::Error> for Failure {
    #[cold]
    fn from(error: bloomline::Error) -> Self {
        Self::from(&error)
    }
}

thread_local! {
    static LAST_ERROR: RefCell<Option<CString>> = const { RefCell::new(None) };
}

/// Makes a failure of a panic.
#[inline(always)]
pub(crate) fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(Failure::of_panic(payload)))
}

/// Runs the body of a call that returns a status.
#[inline(always)]
pub(crate) fn guard(work: impl FnOnce() -> Result) -> Status {
    caught(work).map_or_else(Failure::record, |()| Status::OK)
}

/// Runs the body of a probe that has no status. A failure must not pass for an absent key.
#[inline(always)]
pub(crate) fn or_maybe(probe: impl FnOnce() -> Result<bool>) -> bool {
    caught(probe).map_err(Failure::record).unwrap_or(true)
}

/// The message of this thread's last failure, or "" if it has had none. A success leaves it as it
/// is. The library owns it, until the thread fails again or ends.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_last_error() -> *const c_char {
    let message = LAST_ERROR.try_with(|slot| slot.borrow().as_deref().map(CStr::as_ptr));
    message.ok().flatten().unwrap_or(c"".as_ptr())
}

/// The library's version, such as "0.2.0". The string lives for ever.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[test]
fn a_panic_becomes_a_status_or_a_maybe() {
    assert!(guard(|| panic!("key {}", 7)) == Status::INTERNAL);
    assert_eq!(LAST_ERROR.take().as_deref(), Some(c"internal error: key 7"));
    assert!(or_maybe(|| panic!("a\0b")));
    assert_eq!(LAST_ERROR.take().as_deref(), Some(c"internal error: a\\0b"));
}
