//! The public filters. [`Filter`] writes each call once, and a *core* supplies the bits.

mod algebra;
mod atomic;
mod builder;
mod collector;
mod fixed;
mod growth;
mod hashing;
mod insert;
mod inspect;
pub(crate) mod kind;
#[cfg(feature = "rayon")]
mod parallel;
mod probe;
pub(crate) mod staged;
pub(crate) mod traits;

pub use builder::Builder;
pub use collector::{Collected, Collector};
pub(crate) use growth::{Growth, MAX_STAGES};

use crate::error::Result;
use crate::memory::Memory;
use crate::simd::{Backend, Cpu};
use fixed::Fixed;
use staged::Staged;
use traits::Probe;

/// The calls that all filters share. Name it through an alias, such as [`BloomFilter`].
///
/// Batch calls are several times faster than single ones, and allocate nothing. In a *bitmap*, key
/// `i` is bit `i % 64` of word `i / 64`, and the last word's unused bits are cleared.
#[derive(Clone)]
pub struct Filter<C> {
    pub(crate) core: C,
}

/// A Bloom filter that keeps all of a key's bits in one 512-bit block, or in 2 or 3 with
/// [`Layout::Compact`](crate::Layout::Compact).
///
/// ```
/// use bloomline::BloomFilter;
///
/// let mut filter = BloomFilter::new(1000, 0.01)?;
/// assert!(filter.insert("alice"));
/// assert!(filter.contains("alice") && !filter.contains("bob"));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type BloomFilter = Filter<Fixed<Memory, kind::Blocked>>;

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
pub type ClassicFilter = Filter<Fixed<Memory, kind::Classic>>;

/// A filter of any fixed size and layout, probed in borrowed bytes. They need not be aligned.
///
/// ```
/// use bloomline::{BloomFilter, BloomView};
///
/// let mut filter = BloomFilter::new(1000, 0.01)?;
/// filter.insert("alice");
/// let bytes = filter.to_bytes();
/// assert!(BloomView::from_bytes(&bytes)?.contains("alice"));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type BloomView<'a> = Filter<Fixed<&'a [u8], kind::FixedSize>>;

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
pub type BloomInPlace<'a> = Filter<Fixed<&'a mut [u8], kind::FixedSize>>;

/// A filter that holds its rate however many keys come, by adding ever larger and stricter stages.
///
/// Its capacity is only where it starts. If a new stage cannot be allocated, keys go into the last
/// one: none is lost, and [`current_rate`](Filter::current_rate) rises.
///
/// ```
/// use bloomline::GrowingFilter;
///
/// let mut filter = GrowingFilter::new(100, 0.01)?;
/// filter.extend(0..50_000);
/// assert!(filter.contains(&7) && filter.current_rate() < 0.01);
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type GrowingFilter = Filter<Staged<Memory, kind::Growing>>;

/// A filter of any kind, which also applies a [`TextRule`](crate::TextRule). It opens every stored
/// filter.
///
/// ```
/// use bloomline::{AnyFilter, ClassicFilter};
///
/// let mut classic = ClassicFilter::new(1000, 0.01)?;
/// classic.insert("alice");
/// assert!(AnyFilter::from_bytes(&classic.to_bytes())?.contains("alice"));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type AnyFilter = Filter<Staged<Memory, kind::Any>>;

/// [`AnyFilter`] in borrowed bytes, which need not be aligned.
///
/// ```
/// use bloomline::{AnyView, GrowingFilter};
///
/// let mut filter = GrowingFilter::new(10, 0.01)?;
/// filter.extend(0..1000);
/// let bytes = filter.to_bytes();
/// assert!(AnyView::from_bytes(&bytes)?.contains(&999));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type AnyView<'a> = Filter<Staged<&'a [u8], kind::Any>>;

/// A [`BloomFilter`] that threads insert into and probe at once, without locks.
///
/// A probe finds every key whose insert happened before it. When threads race to insert one key,
/// more than one may be told that it is new.
///
/// ```
/// use bloomline::{AtomicBloomFilter, BloomFilter};
///
/// let shared = AtomicBloomFilter::new(1000, 0.01)?;
/// std::thread::scope(|scope| {
///     scope.spawn(|| shared.insert("alice"));
///     scope.spawn(|| shared.insert_batch(&[1, 2, 3]));
/// });
/// let filter = BloomFilter::from(shared);
/// assert!(filter.contains("alice") && filter.contains(&3));
/// # Ok::<(), bloomline::Error>(())
/// ```
pub type AtomicBloomFilter = Filter<atomic::Atomic>;

impl<C: Probe> Filter<C> {
    /// The bytes that hold the filter's bits.
    pub fn size_in_bytes(&self) -> usize {
        self.core.size_in_bytes()
    }

    /// The instruction set that this filter's calls run on.
    pub fn backend(&self) -> Backend {
        self.core.cpu().backend()
    }

    /// Forces a back end, to compare or test it.
    ///
    /// # Errors
    /// If this CPU cannot run it.
    pub fn set_backend(&mut self, backend: Backend) -> Result<()> {
        self.core.set_cpu(Cpu::new(backend)?);
        Ok(())
    }
}
