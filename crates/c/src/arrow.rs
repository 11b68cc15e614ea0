//! Arrow columns. Every build exports these calls, so that there is one header and one interface.

use crate::batch::{contains, insert, select};
use crate::filter::Filter;
use crate::status::Status;
use std::mem::MaybeUninit;

#[cfg(feature = "arrow")]
use crate::column::{ArrowArray, ArrowSchema, borrow};
#[cfg(not(feature = "arrow"))]
use left_out::{ArrowArray, ArrowSchema, borrow};

/// cbindgen:ignore
#[cfg(not(feature = "arrow"))]
mod left_out {
    use crate::status::{Failure, Result, Status};

    pub(super) use std::ffi::{c_void as ArrowArray, c_void as ArrowSchema};

    pub(super) unsafe fn borrow(
        _: Option<&ArrowArray>,
        _: Option<&ArrowSchema>,
        _: bool,
    ) -> Result<&'static [u64]> {
        let message = "this library was built without Arrow: install it with --features arrow";
        Err(Failure::new(Status::UNSUPPORTED, message))
    }
}

/// Adds the rows of a column that comes through the Arrow C data interface. It may hold numbers,
/// decimals, text, bytes, UUIDs, times, a dictionary, or a struct, which is one key of several
/// parts. The column is only borrowed: you release it.
///
/// A null row is skipped, and is never a hit, as in a SQL join. With `nulls_are_keys` it is a key
/// like any other, the same as Python's `None`.
///
/// The Arrow calls give `BLOOMLINE_UNSUPPORTED` unless the library was installed with
/// `--features arrow`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_insert_arrow(
    filter: Option<&mut Filter>,
    array: Option<&ArrowArray>,
    schema: Option<&ArrowSchema>,
    nulls_are_keys: bool,
) -> Status {
    // SAFETY: the caller follows the Arrow C data interface.
    insert(filter, unsafe { borrow(array, schema, nulls_are_keys) })
}

/// `bloomline_contains_u64_batch` for the rows of a column, as `bloomline_insert_arrow` takes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_contains_arrow(
    filter: Option<&Filter>,
    array: Option<&ArrowArray>,
    schema: Option<&ArrowSchema>,
    nulls_are_keys: bool,
    bitmap: *mut u64,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: as above, and the header's rule for arrays.
    unsafe { contains(filter, borrow(array, schema, nulls_are_keys), bitmap, hits) }
}

/// `bloomline_select_u64_batch` for the rows of a column, as `bloomline_insert_arrow` takes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_select_arrow(
    filter: Option<&Filter>,
    array: Option<&ArrowArray>,
    schema: Option<&ArrowSchema>,
    nulls_are_keys: bool,
    selection: *mut u32,
    hits: Option<&mut MaybeUninit<usize>>,
) -> Status {
    // SAFETY: as above, and the header's rule for arrays.
    unsafe { select(filter, borrow(array, schema, nulls_are_keys), selection, hits) }
}
