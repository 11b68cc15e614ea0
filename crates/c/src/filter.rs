//! Making, merging and freeing filters.

use crate::pointers::{offer, required, string};
use crate::status::{Failure, Result, Status, guard};
use bloomline::{AnyFilter, Layout, TextRule};
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// A filter of any of bloomline's own kinds.
pub struct Filter(AnyFilter);

#[inline(always)]
pub(crate) fn reading(filter: Option<&Filter>) -> Result<&AnyFilter> {
    Ok(&required("filter", filter)?.0)
}

#[inline(always)]
pub(crate) fn writing(filter: Option<&mut Filter>) -> Result<&mut AnyFilter> {
    Ok(&mut required("filter", filter)?.0)
}

/// Gives the caller a new filter, or null.
pub(crate) fn hand_over(
    out: Option<&mut MaybeUninit<*mut Filter>>,
    make: impl FnOnce() -> Result<AnyFilter>,
) -> Status {
    guard(|| {
        let out = required("out", out)?.write(std::ptr::null_mut());
        *out = Box::into_raw(Box::new(Filter(make()?)));
        Ok(())
    })
}

/// The choices for a new filter. Start from all zeros: 0 or null leaves a choice at its default.
///
/// Give `capacity` with one of `rate`, `bits_per_key` and `max_bytes`, or `rate` with `max_bytes`.
#[repr(C)]
pub struct Options {
    /// The number of distinct keys to size for. A growing filter starts there.
    pub capacity: usize,
    /// The false-positive rate at capacity. The default is 0.01.
    pub rate: f64,
    /// The size for each key, in place of a rate.
    pub bits_per_key: f64,
    /// A budget for the filter's bits.
    pub max_bytes: u64,
    /// Mixed into every hash. Only filters with one seed merge.
    pub seed: u64,
    /// "text", "int32", "int64", "hex", "time", "ip" or "domain". The default is none.
    pub key_type: *const c_char,
    /// "blocked", the default and the fastest; or "compact" or "classic", which are smaller.
    pub layout: *const c_char,
    /// The bits that each key sets. The default suits the rate.
    pub k: u32,
    /// It is a window by time: it holds `capacity` keys over this many periods, from 1 to 1023,
    /// and `bloomline_advance` ends each.
    pub periods: u32,
    /// It adds stages as keys come, and so holds its rate past its capacity.
    pub grows: bool,
    /// It finds the keys of its last `capacity` inserts, and forgets older ones.
    pub window: bool,
    /// It counts its keys, so that they can be removed.
    pub counting: bool,
    /// In text and bytes, A to Z count as a to z.
    pub ignore_case: bool,
    /// White space is dropped from both ends of text and bytes.
    pub trim: bool,
}

fn layout_named(name: &str) -> Result<Layout> {
    let layouts = [Layout::Blocked, Layout::Compact, Layout::Classic];
    layouts.into_iter().find(|layout| layout.to_string() == name).ok_or_else(|| {
        Failure::argument(format_args!(
            "the layout is {name:?}, but must be one of blocked, compact, classic"
        ))
    })
}

impl Options {
    /// # Safety
    /// Its pointers are null, or strings.
    unsafe fn build(&self) -> Result<AnyFilter> {
        let rule = TextRule { ignore_case: self.ignore_case, trim: self.trim };
        let mut builder = AnyFilter::builder().seed(self.seed).growing(self.grows).text_rule(rule);
        builder = builder.window(self.window).counting(self.counting);
        if self.periods != 0 {
            builder = builder.periods(self.periods as usize);
        }
        // With nothing else to size it by, a capacity of 0 is meant as it stands.
        if self.capacity != 0 || (self.max_bytes == 0 && !self.grows) {
            builder = builder.capacity(self.capacity);
        }
        if self.rate != 0.0 {
            builder = builder.rate(self.rate);
        }
        if self.bits_per_key != 0.0 {
            builder = builder.bits_per_key(self.bits_per_key);
        }
        if self.max_bytes != 0 {
            builder = builder.max_bytes(self.max_bytes);
        }
        if self.k != 0 {
            builder = builder.k(self.k);
        }
        // SAFETY: the caller's promise is the same as ours.
        let (key_type, layout) = unsafe { (string(self.key_type), string(self.layout)) };
        if let Some(name) = key_type {
            builder = builder.key_type(name.to_string_lossy().parse()?);
        }
        if let Some(name) = layout {
            builder = builder.layout(layout_named(&name.to_string_lossy())?);
        }
        Ok(builder.build()?)
    }
}

/// Makes an empty filter whose false-positive rate stays at or under `rate` up to `capacity`
/// distinct keys.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_new(
    capacity: usize,
    rate: f64,
    out: Option<&mut MaybeUninit<*mut Filter>>,
) -> Status {
    hand_over(out, || Ok(AnyFilter::new(capacity, rate)?))
}

/// `bloomline_new` with more choices.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_new_with(
    options: Option<&Options>,
    out: Option<&mut MaybeUninit<*mut Filter>>,
) -> Status {
    // SAFETY: the header's rule for strings.
    hand_over(out, || unsafe { required("options", options)?.build() })
}

/// Makes an empty filter with the same parameters, for a shard or a thread.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_empty_like(
    filter: Option<&Filter>,
    out: Option<&mut MaybeUninit<*mut Filter>>,
) -> Status {
    hand_over(out, || Ok(reading(filter)?.empty_like()?))
}

/// Makes a copy. It has its own memory, even if `filter` is a view or is mapped.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_clone(
    filter: Option<&Filter>,
    out: Option<&mut MaybeUninit<*mut Filter>>,
) -> Status {
    hand_over(out, || {
        let mut copy = reading(filter)?.try_clone()?;
        copy.unshare()?;
        Ok(copy)
    })
}

/// Frees a filter. Null is allowed, and does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_free(filter: Option<Box<Filter>>) {
    drop(filter);
}

/// Removes every key.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_clear(filter: Option<&mut Filter>) -> Status {
    guard(|| {
        let filter = writing(filter)?;
        // Left to `clear`, the copy would abort if memory ran out.
        filter.unshare()?;
        filter.clear();
        Ok(())
    })
}

/// # Safety
/// Each pointer is null or a filter. They may be equal.
unsafe fn combine(
    filter: *mut Filter,
    other: *const Filter,
    operation: fn(&mut AnyFilter, &AnyFilter) -> bloomline::Result<()>,
) -> Status {
    guard(|| {
        // SAFETY: the caller vouches for it, and the borrow ends here if it is `filter` too.
        let theirs = &required("other", unsafe { other.as_ref() })?.0;
        let copy;
        let theirs = if std::ptr::eq(filter, other) {
            copy = theirs.try_clone()?;
            &copy
        } else {
            theirs
        };
        // SAFETY: the caller vouches for it, and `theirs` is another filter.
        Ok(operation(writing(unsafe { filter.as_mut() })?, theirs)?)
    })
}

/// Adds every key of `other`. Filters that differ in their parameters, or whose union would shrink
/// `filter` or move its target rate, are a `BLOOMLINE_MISMATCH`. Parts that start from
/// `bloomline_empty_like` of one fixed filter always merge.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_union(filter: *mut Filter, other: *const Filter) -> Status {
    // SAFETY: the header's rule for filters.
    unsafe { combine(filter, other, |filter, other| filter.union_with(other)) }
}

/// Keeps the bits that `other` has too, and so every key that both hold. They must be of one fixed
/// size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_intersect(filter: *mut Filter, other: *const Filter) -> Status {
    // SAFETY: the header's rule for filters.
    unsafe { combine(filter, other, |filter, other| filter.intersect_with(other)) }
}

/// Shrinks a fixed filter as far as leaves its current rate at or under `rate`, and loses no key.
/// `shrank` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_fold_to_rate(
    filter: Option<&mut Filter>,
    rate: f64,
    shrank: Option<&mut MaybeUninit<bool>>,
) -> Status {
    guard(|| {
        offer(shrank, writing(filter)?.fold_to_rate(rate)?);
        Ok(())
    })
}
