//! TPC-H's `part` and `lineitem`, cut down to the columns that the join reads.

use crate::common::{BATCH_ROWS, scramble};
use arrow_array::Int64Array;
use std::path::Path;
use tpchgen::generators::{LineItemGenerator, PartGenerator};

/// The build side is the parts up to this size: half of them.
const MAX_PART_SIZE: i64 = 25;

/// A key, and a value that the join carries along.
type Row = [i64; 2];

pub struct Batch {
    pub keys: Int64Array,
    pub values: Int64Array,
}

impl Batch {
    fn new(rows: &[Row]) -> Self {
        let column = |index: usize| rows.iter().map(|row| row[index]).collect();
        Self { keys: column(0), values: column(1) }
    }
}

pub struct Tables {
    /// `p_partkey` and `p_size`.
    pub build: Batch,
    /// `l_partkey` and `l_orderkey` of the rows with no match, then of those with one.
    lineitems: [Vec<Row>; 2],
}

impl Tables {
    /// Reads the first `lineitems` rows of `lineitem`.
    pub fn new(scale_factor: f64, lineitems: usize) -> Self {
        let parts = cached(&format!("part-{scale_factor}"), || {
            let parts = PartGenerator::new(scale_factor, 1, 1).iter();
            parts.map(|part| [part.p_partkey, part.p_size.into()]).collect()
        });
        let lineitems = cached(&format!("lineitem-{scale_factor}-{lineitems}"), || {
            let items = LineItemGenerator::new(scale_factor, 1, 1).iter().take(lineitems);
            items.map(|item| [item.l_partkey, item.l_orderkey]).collect()
        });
        let is_built: Vec<bool> = parts.iter().map(|&[_, size]| size <= MAX_PART_SIZE).collect();
        // Part keys count from 1.
        let matches = |&[key, _]: &Row| is_built[key as usize - 1];
        let (matching, others) = lineitems.into_iter().partition(matches);
        let build = Batch::new(&parts.into_iter().filter(matches).collect::<Vec<_>>());
        Self { build, lineitems: [others, matching] }
    }

    /// A sample of `lineitem` in which `percent` of the rows match, and how many those are.
    pub fn probe_side(&self, rows: usize, percent: u64) -> (Vec<Batch>, usize) {
        let mut taken = [0, 0];
        let draw = |row| {
            let pool = usize::from(scramble(row) % 100 < percent);
            taken[pool] += 1;
            self.lineitems[pool][taken[pool] - 1]
        };
        let sample: Vec<Row> = (0..rows as u64).map(draw).collect();
        (sample.chunks(BATCH_ROWS).map(Batch::new).collect(), taken[1])
    }
}

/// Generating takes longer than joining, so rows are kept in Cargo's scratch directory.
fn cached(name: &str, generate: impl FnOnce() -> Vec<Row>) -> Vec<Row> {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if let Ok(bytes) = std::fs::read(&path) {
        return bytes.chunks_exact(size_of::<Row>()).map(bytemuck::pod_read_unaligned).collect();
    }
    let (rows, partial) = (generate(), path.with_extension("partial"));
    std::fs::write(&partial, bytemuck::cast_slice(&rows)).unwrap();
    std::fs::rename(partial, path).unwrap();
    rows
}
