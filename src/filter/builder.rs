//! Making an empty filter.

use super::kind::{self, Kind};
use super::staged::Stored;
use super::traits::Native;
use super::{Filter, Growth};
use crate::array::Array;
use crate::error::Result;
use crate::key::{TextRule, check_hash_function};
use crate::memory::Memory;
use crate::sizing::{Layout, Plan, Request};
use alloc::{vec, vec::Vec};
use core::fmt;
use core::marker::PhantomData;

/// Chooses a filter's parameters. `builder()` on the filter's type starts one.
///
/// | give | and get |
/// |---|---|
/// | `capacity`, `rate` | the smallest filter that holds the rate |
/// | `capacity`, `bits_per_key` | that size, rounded up by at most 1.6% or to a block |
/// | `capacity`, `max_bytes` | the lowest rate within the budget |
/// | `rate`, `max_bytes` | the most capacity within the budget |
///
/// ```
/// use bloomline::{BloomFilter, Layout};
///
/// let builder = BloomFilter::builder().capacity(100_000).rate(1e-6);
/// let compact = builder.layout(Layout::Compact).seed(7).build()?;
/// assert!(compact.plan().bits_per_key() < 0.8 * builder.plan()?.bits_per_key());
/// # Ok::<(), bloomline::Error>(())
/// ```
#[must_use]
pub struct Builder<C> {
    pub(super) request: Request,
    pub(super) grows: bool,
    pub(super) rule: TextRule,
    core: PhantomData<fn() -> C>,
}

impl<C> Clone for Builder<C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for Builder<C> {}

impl<C> fmt::Debug for Builder<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Builder").field(&self.request).finish_non_exhaustive()
    }
}

impl<C: Native<Memory = Memory>> Filter<C> {
    /// An empty filter whose false-positive rate stays at or under `rate` up to `capacity` distinct
    /// keys.
    ///
    /// # Errors
    /// If `rate` is not between 0 and 1, no filter can reach it, or memory runs out.
    pub fn new(capacity: usize, rate: f64) -> Result<Self> {
        Self::builder().capacity(capacity as u64).rate(rate).build()
    }

    /// Starts a [`Builder`], for more choices than [`new`](Self::new) has.
    pub fn builder() -> Builder<C> {
        let request = Request { layout: C::Kind::LAYOUTS[0], ..Request::default() };
        Builder {
            request,
            grows: C::Kind::GROWS == Some(true),
            rule: TextRule::NONE,
            core: PhantomData,
        }
    }
}

impl<C: Native<Memory = Memory>> Builder<C> {
    /// The number of distinct keys to size for. A growing filter starts there, or at 4,096.
    pub fn capacity(mut self, keys: u64) -> Self {
        self.request.capacity = Some(keys);
        self
    }

    /// The false-positive rate at capacity. The default is 0.01.
    pub fn rate(mut self, rate: f64) -> Self {
        self.request.rate = Some(rate);
        self
    }

    /// The size for each key, in place of a rate.
    pub fn bits_per_key(mut self, bits: f64) -> Self {
        self.request.bits_per_key = Some(bits);
        self
    }

    /// A budget for the filter's blocks, or for all that a [`collector`](Self::collector) holds.
    pub fn max_bytes(mut self, bytes: u64) -> Self {
        self.request.max_bytes = Some(bytes);
        self
    }

    /// The bits that each key sets: 4, 8 or 16 when blocked, 2 or 3 times those when compact, and 1
    /// to 64 when classic. The default suits the rate.
    pub fn k(mut self, k: u32) -> Self {
        self.request.k = Some(k);
        self
    }

    /// Mixed into every hash. Only filters with one seed merge, and the default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.request.seed = seed;
        self
    }

    /// Where a key's bits lie.
    pub fn layout(mut self, layout: Layout) -> Self {
        self.request.layout = layout;
        self
    }

    /// Works out the parameters, and allocates nothing. A growing filter's are its first stage's.
    ///
    /// # Errors
    /// If a value is out of range, two conflict, or no filter can meet them.
    pub fn plan(&self) -> Result<Plan> {
        C::Kind::check(self.request.layout, self.grows, self.rule)?;
        if self.grows { Growth::first_plan(&self.request) } else { self.request.plan() }
    }

    /// Makes the empty filter.
    ///
    /// # Errors
    /// As [`plan`](Self::plan), or if memory runs out.
    pub fn build(&self) -> Result<Filter<C>> {
        check_hash_function()?;
        let plan = self.plan()?;
        let growth = self.grows.then_some(Growth::new(self.request.rate()?, &plan));
        Stored { stages: vec![Array::empty(plan)?], growth, rule: self.rule, metadata: Vec::new() }
            .into_filter()
    }
}

impl<C: Native<Kind = kind::Any>> Builder<C> {
    /// Makes it grow as a [`GrowingFilter`](crate::GrowingFilter) does.
    pub fn growing(mut self, grows: bool) -> Self {
        self.grows = grows;
        self
    }

    /// What to do to text before it is hashed.
    pub fn text_rule(mut self, rule: TextRule) -> Self {
        self.rule = rule;
        self
    }
}
