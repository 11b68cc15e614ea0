//! The filter in memory that the caller owns.

use super::methods::{
    fixed_calls, insert_traits, inspect_calls, more_insert_calls, probe_traits, try_probe_calls,
};
use super::view::{AsView, stored_traits};
use crate::calls::{insert_calls, probe_calls, write_calls};
use crate::error::{Error, Result};
use crate::format::Stored;
use crate::key::Key;
use crate::sizing::Plan;
use core::ops::{Deref, DerefMut};

/// A filter built in memory that the caller owns.
///
/// ```
/// use bloomline::{BloomFilter, BloomInPlace, BloomView};
///
/// let plan = BloomFilter::builder().capacity(1000).plan()?;
/// let mut blocks = vec![0; plan.size_in_bytes() as usize];
/// BloomInPlace::new(plan, &mut blocks)?.insert("alice");
/// assert!(BloomView::from_blocks_unverified(plan, &blocks)?.contains("alice"));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub struct BloomInPlace<'a> {
    core: Stored<Lent<'a>>,
}

struct Lent<'a>(&'a mut [u8]);

impl Deref for Lent<'_> {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        self.0
    }
}

impl DerefMut for Lent<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        self.0
    }
}

impl TryFrom<Plan> for Lent<'_> {
    type Error = Error;

    fn try_from(_: Plan) -> Result<Self> {
        Err(Error::full("a filter in the caller's memory cannot grow"))
    }
}

fn never_shared(_: &mut Stored<Lent>) -> Result<()> {
    Ok(())
}

impl<'a> BloomInPlace<'a> {
    /// Clears `blocks` and makes them an empty filter. It is fastest if they are 64-byte aligned.
    ///
    /// # Errors
    /// If `blocks` is not of the plan's size.
    #[inline]
    pub fn new(plan: Plan, blocks: &'a mut [u8]) -> Result<Self> {
        let mut filter = Self::resume_unverified(plan, blocks)?;
        filter.clear();
        Ok(filter)
    }

    /// Goes on with blocks that were filled under the same plan. Nothing checks that they were.
    ///
    /// # Errors
    /// If `blocks` is not of the plan's size.
    #[inline]
    pub fn resume_unverified(plan: Plan, blocks: &'a mut [u8]) -> Result<Self> {
        Ok(Self { core: Stored::over(plan, Lent(blocks))? })
    }

    insert_calls!(where K: Key);
    probe_calls!(where K: Key);
    more_insert_calls!(never_shared);
    try_probe_calls!();

    /// Adds every key of `other`.
    ///
    /// # Errors
    /// As [`BloomFilter::union_with`](crate::BloomFilter::union_with), or if the result would need
    /// another plan than the one that you keep with these blocks.
    pub fn union_with(&mut self, other: &impl AsView) -> Result<()> {
        let other = other.as_view().core;
        let (ours, both) = (self.core.rules(), self.core.combined_rules(&other)?);
        if (ours.key_type, ours.version) != (both.key_type, both.version) {
            return Err(Error::mismatch(
                "the other filter has a key type, or hashes as format version 1 did, and this plan \
                 does not: start from that filter's plan",
            ));
        }
        self.core.union_fixed(&other, both)
    }

    fixed_calls!();
    inspect_calls!();
    write_calls!();
}

stored_traits!(BloomInPlace<'_>, "BloomInPlace");
insert_traits!(BloomInPlace<'_>, never_shared);
