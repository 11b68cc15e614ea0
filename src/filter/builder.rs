//! Making an empty filter.

use crate::error::{Error, Result};
use crate::format::{Growth, Holds, Kind, Stored};
use crate::key::{KeyType, TextRule};
use crate::memory::Memory;
use crate::sizing::{Layout, Plan, Request, Window};
use core::fmt;

/// What a builder or a collector needs to know of the filter type `F`.
pub(super) struct Maker<F> {
    pub holds: &'static Holds,
    pub wrap: fn(Stored<Memory>) -> F,
    pub core: fn(&mut F) -> &mut Stored<Memory>,
}

impl<F> Clone for Maker<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Maker<F> {}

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
pub struct Builder<F> {
    pub(super) request: Request,
    pub(super) grows: bool,
    pub(super) is_window: bool,
    pub(super) periods: Option<usize>,
    pub(super) counts: bool,
    pub(super) rule: TextRule,
    pub(super) maker: Maker<F>,
}

impl<F> Clone for Builder<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Builder<F> {}

impl<F> fmt::Debug for Builder<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Builder").field(&self.request).finish_non_exhaustive()
    }
}

impl<F> Builder<F> {
    pub(super) fn new(maker: Maker<F>) -> Self {
        let request = Request { layout: maker.holds.layouts[0], ..Request::default() };
        let [grows, is_window, counts] =
            [Kind::Growing, Kind::ByCount, Kind::Counting].map(|kind| kind == maker.holds.kinds[0]);
        Self { request, grows, is_window, periods: None, counts, rule: TextRule::NONE, maker }
    }

    pub(super) fn kind(&self) -> Result<Kind> {
        match (self.grows, self.is_window || self.periods.is_some(), self.counts) {
            (false, false, false) => Ok(Kind::Fixed),
            (true, false, false) => Ok(Kind::Growing),
            (false, true, false) if self.periods.is_some() => Ok(Kind::ByTime),
            (false, true, false) => Ok(Kind::ByCount),
            (false, false, true) => Ok(Kind::Counting),
            _ => Err(Error::parameter(
                "a filter can grow, keep a window or count, but only one of them",
            )),
        }
    }

    /// The number of distinct keys to size for. A growing filter starts there, or at 4,096.
    pub fn capacity(mut self, keys: usize) -> Self {
        self.request.capacity = Some(keys as u64);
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

    /// Declares the type of the keys. Every interface then reads a text key as that type.
    pub fn key_type(mut self, key_type: KeyType) -> Self {
        self.request.key_type = Some(key_type);
        self
    }

    /// A rule would alter the bytes that hex digits spell.
    pub(super) fn rule(&self) -> TextRule {
        if matches!(self.request.key_type, None | Some(KeyType::Text)) {
            self.rule
        } else {
            TextRule::NONE
        }
    }

    /// Works out the parameters, and allocates nothing. A growing filter's are its first stage's,
    /// and a counting filter's leave out its counts.
    ///
    /// # Errors
    /// If a value is out of range, two conflict, or no filter can meet them.
    pub fn plan(&self) -> Result<Plan> {
        let (kind, request) = (self.kind()?, &self.request);
        self.maker.holds.check(request.layout, kind, self.rule)?;
        request.key_type.map(KeyType::check_built_in).transpose()?;
        let has_size = request.bits_per_key.is_some() || request.max_bytes.is_some();
        match kind {
            Kind::Fixed => request.plan(),
            Kind::Growing => Growth::first_plan(request),
            _ if request.layout == Layout::Classic => Err(Error::parameter(
                "a window or a counting filter takes the blocked or the compact layout, not the classic",
            )),
            _ if has_size || request.capacity.is_none() => Err(Error::parameter(
                "a window or a counting filter is sized by its capacity and its rate: it needs a \
                 capacity, and takes no bits per key or byte budget",
            )),
            Kind::Counting => request.plan(),
            Kind::ByCount | Kind::ByTime => {
                request.window_plan(Window::generations_for(self.periods)?)
            }
        }
    }

    /// Makes the empty filter.
    ///
    /// # Errors
    /// As [`plan`](Self::plan), or if memory runs out.
    pub fn build(&self) -> Result<F> {
        let (plan, rate) = (self.plan()?, self.request.rate()?);
        let generations = Window::generations_for(self.periods)?;
        let window = matches!(self.kind()?, Kind::ByCount | Kind::ByTime)
            .then(|| Window::new(&plan, generations, self.periods.is_some()));
        let core = Stored::empty(plan, self.grows.then_some(rate), self.rule())?;
        core.forgetting(window, self.counts).map(self.maker.wrap)
    }
}
