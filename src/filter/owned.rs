//! The filters that own their blocks.

use super::builder::{Builder, Maker};
use super::inserter::Inserter;
use super::methods::{
    fixed_calls, insert_traits, inspect_calls, kind_calls, more_insert_calls, probe_traits,
    try_probe_calls,
};
use super::owned_methods::{owned_calls, owned_traits};
use super::view::{AnyView, AsView, BloomView, stored_traits};
use crate::calls::{insert_calls, probe_calls, write_calls};
use crate::error::Result;
use crate::format::{Holds, Kind, Stored, Verify};
use crate::key::{Key, TextRule};
use crate::memory::Memory;
use crate::sizing::{Layout, Plan};

/// A Bloom filter that keeps all of a key's bits in one 512-bit block, or in 2 or 3 with
/// [`Layout::Compact`].
///
/// ```
/// use bloomline::BloomFilter;
///
/// let mut filter = BloomFilter::new(1000, 0.001)?; // keys, false-positive rate
/// assert!(filter.insert("alice"));
/// assert!(filter.contains("alice") && !filter.contains("bob"));
///
/// // Batches are several times faster.
/// filter.insert_batch(&[10, 30, 40]);
/// assert_eq!(filter.contains_batch(&[10, 20]), [true, false]);
///
/// // Parts that start alike always merge.
/// let mut shard = filter.empty_like()?;
/// shard.extend(100..200);
/// filter.union_with(&shard)?;
///
/// let copy = BloomFilter::from_bytes(&filter.to_bytes())?;
/// assert!(copy == filter && copy.contains(&199));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone)]
pub struct BloomFilter {
    pub(super) core: Stored<Memory>,
}

/// The textbook Bloom filter, with k positions anywhere in its bits. It is smaller than
/// [`BloomFilter`], and slower.
///
/// ```
/// use bloomline::ClassicFilter;
///
/// let mut filter = ClassicFilter::new(1000, 0.01)?;
/// filter.insert_batch(&[1, 2, 3]);
/// assert_eq!(filter.contains_batch(&[3, 4]), [true, false]);
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone)]
pub struct ClassicFilter {
    core: Stored<Memory>,
}

/// A filter that holds its rate however many keys come, by adding ever larger and stricter stages.
///
/// Its capacity is only where it starts. Once 64-bit hashes allow no stricter stage, it grows on at
/// the lowest rate that they do allow.
///
/// If a stage cannot be allocated, [`try_insert`](Self::try_insert) and
/// [`try_insert_batch`](Self::try_insert_batch) fail. The calls that cannot fail put keys in the last
/// stage: none is lost, and the filter [is overfull](Self::is_overfull).
///
/// ```
/// use bloomline::GrowingFilter;
///
/// let mut filter = GrowingFilter::new(100, 0.01)?;
/// filter.extend(0..50_000);
/// assert!(filter.contains(&7) && filter.current_rate() < 0.01);
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone)]
pub struct GrowingFilter {
    pub(super) core: Stored<Memory>,
}

/// A filter of the latest keys of a stream. It never grows, and holds its rate for ever.
///
/// Every insert counts, a repeat too, and renews its key. With a capacity of n, a key is certain to
/// be found for the next n inserts. After 3 × ⌈n / 2⌉ it is gone: found only as a false positive.
///
/// ```
/// use bloomline::WindowFilter;
///
/// let mut recent = WindowFilter::new(1000, 0.001)?;
/// recent.extend(0..5000);
/// assert!((4000..5000).all(|id| recent.contains(&id)) && !recent.contains(&0));
/// # Ok::<(), bloomline::Error>(())
/// ```
///
/// With [`periods`](Builder::periods), keys expire only by [`advance`](Self::advance). A period that
/// gets too many keys keeps them all, and the filter [is overfull](Self::is_overfull) until they expire.
///
/// ```
/// let mut recent = bloomline::WindowFilter::builder().capacity(1000).periods(1).build()?;
/// recent.insert("alice");
/// recent.advance()?;
/// assert!(recent.contains("alice"));
/// recent.advance()?;
/// assert!(!recent.contains("alice"));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone)]
pub struct WindowFilter {
    pub(super) core: Stored<Memory>,
}

/// A filter that can [`remove`](Self::remove) keys. It probes as fast as a [`BloomFilter`], and takes
/// a little over three times the bytes.
///
/// A key that was inserted twice needs two removals. Removing a key that was not inserted can lose
/// others, if it is a false positive.
///
/// Counts over 4 go in a table, which grows as a `Vec` does. So a key that is held many times over
/// takes about 100 bytes more. A count that reaches 2,097,155 stays there, and its keys stay found.
///
/// ```
/// use bloomline::CountingFilter;
///
/// let mut live = CountingFilter::new(1000, 0.001)?;
/// live.insert_batch(&["alice", "bob", "bob"]);
/// assert_eq!(live.remove_batch(&["alice", "bob", "carol"]), 2);
/// assert!(!live.contains("alice") && live.contains("bob"));
///
/// let shipped = live.live_filter()?;
/// assert!(shipped.contains("bob"));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone)]
pub struct CountingFilter {
    pub(super) core: Stored<Memory>,
}

/// A filter of any kind, which also applies a [`TextRule`]. It opens every stored filter.
///
/// ```
/// use bloomline::{AnyFilter, ClassicFilter};
///
/// let mut classic = ClassicFilter::new(1000, 0.01)?;
/// classic.insert("alice");
/// assert!(AnyFilter::from_bytes(&classic.to_bytes())?.contains("alice"));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone)]
pub struct AnyFilter {
    pub(super) core: Stored<Memory>,
}

macro_rules! from_plan_call {
    () => {
        /// An empty filter of a fixed size, with a plan that was worked out or stored before.
        ///
        /// # Errors
        /// If this type cannot have the plan's layout, or memory runs out.
        #[inline]
        pub fn from_plan(plan: Plan) -> Result<Self> {
            Self::HOLDS.check(plan.layout, Kind::Fixed, TextRule::NONE)?;
            Stored::empty(plan, None, TextRule::NONE).map(Self::wrap)
        }
    };
}

impl BloomFilter {
    owned_calls!();
    from_plan_call!();
    fixed_calls!();
}

impl ClassicFilter {
    owned_calls!(insert_classic, contains_classic);
    from_plan_call!();
    fixed_calls!();
}

impl GrowingFilter {
    owned_calls!();
}

impl WindowFilter {
    owned_calls!();
}

impl CountingFilter {
    owned_calls!();
    fixed_calls!();
}

impl AnyFilter {
    owned_calls!();
    from_plan_call!();
}

const FIXED: Holds = Holds::only(&[Kind::Fixed]);
owned_traits!(BloomFilter, Holds { layouts: &[Layout::Blocked, Layout::Compact], ..FIXED });
owned_traits!(ClassicFilter, Holds { layouts: &[Layout::Classic], ..FIXED });
owned_traits!(GrowingFilter, Holds::only(&[Kind::Growing]));
owned_traits!(WindowFilter, Holds::only(&[Kind::ByCount, Kind::ByTime]));
owned_traits!(CountingFilter, Holds::only(&[Kind::Counting]));
owned_traits!(AnyFilter, Holds::ANY);

macro_rules! into_any {
    ($($filter:ty),+) => {$(
        impl From<$filter> for AnyFilter {
            #[inline]
            fn from(filter: $filter) -> Self {
                filter.into_any()
            }
        }
    )+};
}
into_any!(BloomFilter, ClassicFilter, GrowingFilter, WindowFilter, CountingFilter);

macro_rules! empty_like_a_view {
    ($($view:ty),+) => {$(
        impl $view {
            /// An empty filter with the same parameters. A union of this one into it always succeeds.
            ///
            /// # Errors
            /// If memory runs out.
            #[inline]
            pub fn empty_like(&self) -> Result<AnyFilter> {
                self.as_view().core.empty_like().map(AnyFilter::wrap)
            }
        }
    )+};
}
empty_like_a_view!(BloomView<'_>, AnyView<'_>);

impl AnyFilter {
    /// Declares the type of an empty filter's keys.
    ///
    /// # Errors
    /// If it already has another type, or holds keys with none.
    pub fn declare(&mut self, key_type: crate::KeyType) -> Result<()> {
        let rules = self.key_rules();
        if rules.key_type == Some(key_type) {
            return Ok(());
        }
        if rules.key_type.is_some() || !self.is_empty() {
            return Err(crate::Error::key_type(
                "only an empty filter with no key type can be given one",
            ));
        }
        let key_type = Some(key_type.check_built_in()?);
        self.core.set_rules(crate::KeyRules { key_type, held: crate::Kinds::NONE, ..rules });
        Ok(())
    }
}

impl Builder<AnyFilter> {
    /// Makes it grow as a [`GrowingFilter`] does.
    pub fn growing(mut self, grows: bool) -> Self {
        self.grows = grows;
        self
    }

    /// What to do to text before it is hashed. A declared type other than text has its own way of
    /// reading it, and takes no rule.
    pub fn text_rule(mut self, rule: TextRule) -> Self {
        self.rule = rule;
        self
    }
}
