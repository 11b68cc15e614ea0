//! What a filter is, and how full.

use crate::filter::{Filter, reading, writing};
use crate::pointers::{bytes, required};
use crate::status::{Status, guard};
use std::ffi::{c_char, c_void};
use std::fmt::Display;
use std::mem::MaybeUninit;

/// A filter's parameters. Each name is a terminated string.
#[repr(C)]
pub struct Info {
    /// The distinct keys that it is sized for. A growing filter counts its stages so far.
    pub capacity: usize,
    /// The false-positive rate that it is sized for.
    pub rate: f64,
    /// The bytes that hold its bits.
    pub size_in_bytes: usize,
    /// The seed that is mixed into every hash.
    pub seed: u64,
    /// The bits that each key sets in the first stage.
    pub k: u32,
    /// As in `bloomline_options`.
    pub periods: u32,
    /// As in `bloomline_options`.
    pub grows: bool,
    /// It is a window, by count or by time.
    pub window: bool,
    /// As in `bloomline_options`.
    pub counting: bool,
    /// As in `bloomline_options`.
    pub ignore_case: bool,
    /// As in `bloomline_options`.
    pub trim: bool,
    /// As in `bloomline_options`, or "" for none.
    pub key_type: [c_char; 16],
    /// As in `bloomline_options`.
    pub layout: [c_char; 16],
    /// The instruction set that its calls run on, such as "avx2".
    pub backend: [c_char; 16],
    /// The kinds of key that it has been given, with commas between them: "text,integer".
    pub kinds: [c_char; 160],
}

/// What a filter's bits show.
#[repr(C)]
pub struct Usage {
    /// The false-positive rate that they give now.
    pub current_rate: f64,
    /// The number of distinct keys that they suggest. It is infinite once all are set.
    pub estimated_keys: f64,
    /// The share of them that are set.
    pub fill: f64,
    /// It holds no key.
    pub is_empty: bool,
    /// It holds too many keys for its rate.
    pub is_overfull: bool,
}

fn terminated<const SIZE: usize>(name: impl Display) -> [c_char; SIZE] {
    let mut letters = [0; SIZE];
    let name = name.to_string();
    letters[..SIZE - 1]
        .iter_mut()
        .zip(name.bytes())
        .for_each(|(slot, byte)| *slot = byte as c_char);
    letters
}

/// Gives the filter's parameters, without reading its bits.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_get_info(
    filter: Option<&Filter>,
    info: Option<&mut MaybeUninit<Info>>,
) -> Status {
    guard(|| {
        let filter = reading(filter)?;
        let first = filter.plans().next().expect("every filter has a stage");
        required("info", info)?.write(Info {
            capacity: filter.capacity(),
            rate: filter.rate(),
            size_in_bytes: filter.size_in_bytes(),
            seed: first.seed(),
            k: first.k(),
            periods: filter.periods().unwrap_or(0) as u32,
            grows: filter.is_growing(),
            window: filter.is_window(),
            counting: filter.is_counting(),
            ignore_case: filter.text_rule().ignore_case,
            trim: filter.text_rule().trim,
            key_type: terminated(filter.key_type().map_or("", |key_type| key_type.name())),
            layout: terminated(filter.layout()),
            backend: terminated(filter.backend()),
            kinds: terminated(Vec::from_iter(filter.kinds().names()).join(",")),
        });
        Ok(())
    })
}

/// Measures how full the filter is. This reads all of its bits.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_get_usage(
    filter: Option<&Filter>,
    usage: Option<&mut MaybeUninit<Usage>>,
) -> Status {
    guard(|| {
        let filter = reading(filter)?;
        required("usage", usage)?.write(Usage {
            current_rate: filter.current_rate(),
            estimated_keys: filter.estimated_keys(),
            fill: filter.fill(),
            is_empty: filter.is_empty(),
            is_overfull: filter.is_overfull(),
        });
        Ok(())
    })
}

/// Says whether two filters have the same parameters, bits and metadata.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_equals(
    filter: Option<&Filter>,
    other: Option<&Filter>,
    equal: Option<&mut MaybeUninit<bool>>,
) -> Status {
    guard(|| {
        let other = reading(Some(required("other", other)?))?;
        required("equal", equal)?.write(reading(filter)? == other);
        Ok(())
    })
}

/// Points at your own bytes that are stored with the filter. The filter owns them, until it is next
/// changed or is freed.
#[unsafe(no_mangle)]
pub extern "C" fn bloomline_get_metadata(
    filter: Option<&Filter>,
    data: Option<&mut MaybeUninit<*const c_void>>,
    size: Option<&mut MaybeUninit<usize>>,
) -> Status {
    guard(|| {
        let metadata = reading(filter)?.metadata();
        let (data, size) = (required("data", data)?, required("size", size)?);
        data.write(metadata.as_ptr().cast());
        size.write(metadata.len());
        Ok(())
    })
}

/// Replaces the metadata with a copy of up to 65,535 bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bloomline_set_metadata(
    filter: Option<&mut Filter>,
    data: *const c_void,
    size: usize,
) -> Status {
    guard(|| {
        // SAFETY: the header's rule for arrays.
        let metadata = unsafe { bytes("data", data, size) }?;
        // Copied first, since it may be the filter's own. A longer one is refused unread.
        let metadata = if size <= u16::MAX.into() { &metadata.to_vec() } else { metadata };
        Ok(writing(filter)?.set_metadata(metadata)?)
    })
}
