//! Times a hash join of TPC-H's `part` and `lineitem` with no filter, with `Sbbf` and with ours, as
//! the share of matching rows rises. It prints CSV, and fails if the joins' rows differ.
//!
//! Arguments: the scale factor, then the percentages of matching rows. With no percentages it only
//! generates the data.

#[path = "../common/mod.rs"]
mod common;
mod data;

use arrow_array::Int64Array;
use arrow_buffer::BooleanBuffer;
use bloomline_arrow::JoinFilter;
use common::{BATCH_ROWS, RATE, sbbf_hash, scramble};
use data::{Batch, Tables};
use parquet::bloom_filter::Sbbf;
use std::collections::HashMap;
use std::time::Instant;

/// TPC-H has 30 line items for each part. The probe side is a sample, read `PASSES` times over.
const PROBES_PER_BUILD_ROW: usize = 30;
const PASSES: usize = 15;
const BATCHES_PER_TURN: usize = 128;

/// A Swiss table with a fast hash, as DataFusion joins with.
struct HashJoin<'a> {
    rows_by_key: HashMap<i64, u32, foldhash::fast::FixedState>,
    values: &'a [i64],
}

/// The joined rows, as a count and a digest that depends on their order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Output {
    rows: usize,
    digest: i64,
}

impl<'a> HashJoin<'a> {
    fn new(build: &'a Batch) -> Self {
        let rows_by_key = build.keys.values().iter().copied().zip(0..).collect();
        Self { rows_by_key, values: build.values.values() }
    }

    /// Finds the matches first and fetches their values after, as a vectorised engine does.
    fn probe(&self, batch: &Batch, mask: Option<BooleanBuffer>, output: &mut Output) {
        let (keys, values) = (batch.keys.values(), batch.values.values());
        let mut pairs = Vec::with_capacity(keys.len());
        let look_up = |row: usize| {
            if let Some(&build_row) = self.rows_by_key.get(&keys[row]) {
                pairs.push((row as u32, build_row));
            }
        };
        match mask {
            Some(mask) => Vec::from_iter(mask.set_indices()).into_iter().for_each(look_up),
            None => (0..keys.len()).for_each(look_up),
        }
        output.rows += pairs.len();
        for (row, build_row) in pairs {
            let joined = values[row as usize] << 8 | self.values[build_row as usize];
            output.digest = output.digest.wrapping_mul(31).wrapping_add(joined);
        }
    }
}

#[derive(Clone)]
enum Prefilter {
    None,
    Sbbf(Sbbf),
    Ours(JoinFilter),
}

impl Prefilter {
    /// It is told the number of keys.
    fn sbbf(keys: &Int64Array) -> Self {
        let mut sbbf = Sbbf::new_with_ndv_fpp(keys.len() as u64, RATE).unwrap();
        keys.values().iter().for_each(|key| sbbf.insert(key));
        Self::Sbbf(sbbf)
    }

    /// It takes the keys in batches, without knowing how many will come.
    fn ours(keys: &Int64Array) -> JoinFilter {
        let mut builder = JoinFilter::builder(RATE, 512 << 20).unwrap();
        for start in (0..keys.len()).step_by(BATCH_ROWS) {
            builder.insert(&keys.slice(start, BATCH_ROWS.min(keys.len() - start))).unwrap();
        }
        builder.finish().unwrap()
    }

    fn mask(&mut self, keys: &Int64Array) -> Option<BooleanBuffer> {
        match self {
            Self::None => None,
            Self::Sbbf(sbbf) => {
                let hashes = keys.values().iter().map(|key| sbbf_hash(&key.to_le_bytes()));
                Some(sbbf.check_hashes(&Vec::from_iter(hashes)))
            }
            Self::Ours(filter) => filter.probe(keys).unwrap().map(|found| found.into_parts().0),
        }
    }

    fn size_in_bytes(&self) -> usize {
        match self {
            Self::None => 0,
            Self::Sbbf(sbbf) => sbbf.num_blocks() * 32,
            Self::Ours(filter) => filter.filter().size_in_bytes(),
        }
    }

    /// The share that passes of rows with no match.
    fn measured_rate(mut self, unmatched: &[Batch]) -> f64 {
        let rows: usize = unmatched.iter().map(|batch| batch.keys.len()).sum();
        let passed = |batch: &Batch| {
            self.mask(&batch.keys).map_or(batch.keys.len(), |mask| mask.count_set_bits())
        };
        unmatched.iter().map(passed).sum::<usize>() as f64 / rows as f64
    }
}

/// What `work` makes, and the milliseconds that it takes.
fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64() * 1000.0)
}

/// [`timed`] for the middle one of three runs.
fn median_of_three<T>(work: impl Fn() -> T) -> (T, f64) {
    let mut runs = [(); 3].map(|()| timed(&work));
    runs.sort_by(|a, b| a.1.total_cmp(&b.1));
    let [_, median, _] = runs;
    median
}

fn main() {
    let mut arguments = std::env::args().skip(1).filter(|argument| !argument.starts_with('-'));
    let Some(scale_factor) = arguments.next() else {
        return eprintln!("give a scale factor and percentages, such as: 1 5 50 100");
    };
    let scale_factor: f64 = scale_factor.parse().expect("a scale factor is a number");
    let percents: Vec<u64> = arguments.map(|text| text.parse().expect("a percentage")).collect();

    // Half of the 200,000 parts for each unit of scale are built, and half of the items match.
    let sample_rows = (scale_factor * 100_000.0) as usize * PROBES_PER_BUILD_ROW / PASSES;
    let tables = Tables::new(scale_factor, sample_rows * 5 / 2);
    if percents.is_empty() {
        return;
    }
    let (keys, unmatched) = (&tables.build.keys, tables.probe_side(sample_rows / 4, 0).0);
    let (join, table_ms) = median_of_three(|| HashJoin::new(&tables.build));
    let (ours, our_ms) = median_of_three(|| Prefilter::ours(keys));
    let contenders = [
        ("none", (Prefilter::None, 0.0)),
        ("sbbf", median_of_three(|| Prefilter::sbbf(keys))),
        ("bloomline", (Prefilter::Ours(ours.clone()), our_ms)),
        ("bloomline always on", (Prefilter::Ours(ours.with_max_pass_rate(1.0)), our_ms)),
    ];
    let rates =
        contenders.each_ref().map(|(_, (filter, _))| filter.clone().measured_rate(&unmatched));

    println!(
        "scale_factor,build_rows,probe_rows,percent_matching,filter,filter_bytes,rate,joined_rows,\
         table_build_ms,filter_build_ms,probe_ms,probe_speedup,speedup"
    );
    for percent in percents {
        let (batches, matching) = tables.probe_side(sample_rows, percent);
        let mut runs =
            contenders.each_ref().map(|(_, (filter, _))| (filter.clone(), Output::default(), 0.0));
        // In short, shuffled turns, so that a noisy moment favours none. Each takes a different
        // part, so that none warms the cache for another.
        let parts = Vec::from_iter(batches.chunks(BATCHES_PER_TURN));
        for turn in 0..PASSES * parts.len() {
            let mut order = [0, 1, 2, 3];
            order.sort_by_key(|&index| scramble((4 * turn + index) as u64));
            for index in order {
                let ((filter, total, probe_ms), mut output) = (&mut runs[index], Output::default());
                let part = parts[(turn + index * parts.len() / 4) % parts.len()];
                let probe =
                    |batch: &Batch| join.probe(batch, filter.mask(&batch.keys), &mut output);
                *probe_ms += timed(|| part.iter().for_each(probe)).1;
                total.rows += output.rows;
                total.digest = total.digest.wrapping_add(output.digest);
            }
        }
        let (_, plain, plain_ms) = runs[0];
        assert_eq!(plain.rows, matching * PASSES);
        for (index, (filter, output, probe_ms)) in runs.iter().enumerate() {
            let (name, (_, build_ms)) = contenders[index];
            assert_eq!(*output, plain, "the rows differ with {name}");
            println!(
                "{scale_factor},{},{},{percent},{name},{},{:.4},{},{table_ms:.1},{build_ms:.1},\
                 {probe_ms:.1},{:.3},{:.3}",
                keys.len(),
                sample_rows * PASSES,
                filter.size_in_bytes(),
                rates[index],
                output.rows,
                plain_ms / probe_ms,
                (table_ms + plain_ms) / (table_ms + build_ms + probe_ms),
            );
        }
    }
}
