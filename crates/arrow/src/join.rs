//! A filter that is built from one side of a join, and thins the other while that pays.

use crate::casts::{join_metadata, may_join};
use crate::column::Column;
use crate::error::{Result, external};
use crate::insert::insert;
use arrow_array::BooleanArray;
use bloomline::{AnyFilter, BloomFilter, Collector};
use std::sync::Arc;

/// Rows probed before the pass rate is judged.
const SAMPLE_ROWS: u64 = 8192;

/// The first rest. Each sample that fails doubles it.
const MIN_REST_ROWS: u64 = 4 * SAMPLE_ROWS;

/// The longest rest: sampling then costs 1/64 of filtering, and a change in the data is seen within
/// half a million rows.
const MAX_REST_ROWS: u64 = 63 * SAMPLE_ROWS;

/// About where filtering stops paying in the join benchmark.
const DEFAULT_MAX_PASS_RATE: f64 = 0.65;

/// The build side of a [`JoinFilter`]. Each worker fills a clone, and the clones merge.
///
/// It is a [`Collector`], so it needs no estimate of the keys to come. Use `From` for a seed or a
/// layout of your own.
#[derive(Clone, Debug)]
pub struct JoinFilterBuilder {
    collector: Collector,
    /// The [`join_metadata`] of the first batch that had any.
    metadata: Vec<u8>,
}

impl From<Collector> for JoinFilterBuilder {
    fn from(collector: Collector) -> Self {
        Self { collector, metadata: Vec::new() }
    }
}

impl JoinFilterBuilder {
    /// Adds a batch's keys.
    ///
    /// # Errors
    /// If the column is [refused](crate#refused-columns), or memory runs out.
    pub fn insert(&mut self, column: &(impl Column + ?Sized)) -> Result<()> {
        insert(&mut self.collector, column)?;
        if self.metadata.is_empty() {
            self.metadata = join_metadata(column.as_array().data_type());
        }
        Ok(())
    }

    /// Adds another worker's keys.
    ///
    /// # Errors
    /// If the two were started with different parameters, or memory runs out.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.collector.merge(&other.collector).map_err(external)?;
        if self.metadata.is_empty() {
            self.metadata.clone_from(&other.metadata);
        }
        Ok(())
    }

    /// The memory that it holds now, which stays within its cap.
    pub fn size_in_bytes(&self) -> usize {
        self.collector.size_in_bytes()
    }

    /// Makes a filter that is sized for the distinct keys seen.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn finish(self) -> Result<JoinFilter> {
        let mut filter = self.collector.finish().map_err(external)?.filter;
        filter.set_metadata(&self.metadata).map_err(external)?;
        Ok(filter.into())
    }
}

/// A runtime join filter. It watches how many rows pass, stands aside when most do, and samples
/// again later.
///
/// Give each probing worker a clone. Clones share the bits, and each watches its own rows.
///
/// ```
/// use arrow_array::Int64Array;
/// use bloomline_arrow::JoinFilter;
///
/// let mut builder = JoinFilter::builder(0.001, 16 << 20)?; // rate, memory cap
/// builder.insert(&Int64Array::from(vec![1, 2, 3]))?;
/// let mut filter = builder.finish()?;
///
/// let mask = filter.probe(&Int64Array::from(vec![3, 4]))?.expect("the first batch is probed");
/// assert!(mask.value(0));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
#[derive(Clone, Debug)]
pub struct JoinFilter {
    filter: Arc<AnyFilter>,
    max_pass_rate: f64,
    stats: JoinFilterStats,
    /// `stats` as the current sample began.
    sample_start: JoinFilterStats,
    rest_left: u64,
    next_rest: u64,
}

/// The rows that one [`JoinFilter`] has seen, for an engine's metrics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct JoinFilterStats {
    /// Rows that were probed, null ones included.
    pub probed: u64,
    /// Probed rows that may match.
    pub passed: u64,
    /// Rows that went by while the filter stood aside.
    pub skipped: u64,
}

/// Takes a filter built elsewhere, such as one read from another node's bytes.
impl<F: Into<AnyFilter>> From<F> for JoinFilter {
    fn from(filter: F) -> Self {
        Self {
            filter: Arc::new(filter.into()),
            max_pass_rate: DEFAULT_MAX_PASS_RATE,
            stats: JoinFilterStats::default(),
            sample_start: JoinFilterStats::default(),
            rest_left: 0,
            next_rest: MIN_REST_ROWS,
        }
    }
}

impl JoinFilter {
    /// Starts the build side, which holds at most `max_bytes`. If the keys outgrow that, the
    /// filter's [`rate`](AnyFilter::rate) rises, and no key is lost.
    ///
    /// # Errors
    /// If `rate` is not between 0 and 1, or the cap is too small for any filter.
    pub fn builder(rate: f64, max_bytes: u64) -> Result<JoinFilterBuilder> {
        let collector = BloomFilter::builder().rate(rate).max_bytes(max_bytes).collector();
        collector.map(JoinFilterBuilder::from).map_err(external)
    }

    /// Sets the share of passing rows above which it stands aside. The default is 0.65. Raise it
    /// when a row costs more than a hash table lookup: at 1 it always filters.
    #[must_use]
    pub fn with_max_pass_rate(self, max_pass_rate: f64) -> Self {
        Self { max_pass_rate, ..self }
    }

    /// [`may_join`], or `None` while it stands aside: then keep every row.
    ///
    /// # Errors
    /// If the column is probed, and [`may_join`] refuses it.
    pub fn probe(&mut self, column: &(impl Column + ?Sized)) -> Result<Option<BooleanArray>> {
        let rows = column.as_array().len() as u64;
        if self.rest_left > 0 {
            self.rest_left = self.rest_left.saturating_sub(rows);
            self.stats.skipped += rows;
            return Ok(None);
        }
        let found = may_join(&self.filter, column)?;
        self.stats.probed += rows;
        self.stats.passed += found.values().count_set_bits() as u64;
        self.judge_sample();
        Ok(Some(found))
    }

    fn judge_sample(&mut self) {
        let probed = self.stats.probed - self.sample_start.probed;
        if probed < SAMPLE_ROWS {
            return;
        }
        let passed = self.stats.passed - self.sample_start.passed;
        self.sample_start = self.stats;
        if passed as f64 > self.max_pass_rate * probed as f64 {
            self.rest_left = self.next_rest;
            self.next_rest = MAX_REST_ROWS.min(2 * self.next_rest);
        } else {
            self.next_rest = MIN_REST_ROWS;
        }
    }

    /// The rows seen so far.
    pub fn stats(&self) -> JoinFilterStats {
        self.stats
    }

    /// The filter itself, to inspect or to store.
    pub fn filter(&self) -> &AnyFilter {
        &self.filter
    }
}
