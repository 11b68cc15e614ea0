//! Times the column kernels beside the core's slice call, the `parquet` crate's `Sbbf`, and for text
//! a loop over sbbf-rs on bloomline's hash. It prints CSV. An argument keeps
//! only the cases whose `column,keys` contains it.

mod common;
#[allow(dead_code, reason = "each benchmark uses a part")]
#[path = "../../bench/benches/common/timing.rs"]
mod timing;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::*;
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::DataType;
use bloomline::{BloomFilter, KeyHash};
use common::{BATCH_ROWS, RATE, sbbf_hash, scramble};
use parquet::bloom_filter::Sbbf;
use sbbf_rs_safe::Filter as SbbfRs;
use std::hint::black_box;
use std::sync::Arc;

const ROWS: usize = 128 * BATCH_ROWS;

/// `Sbbf` takes only powers of two, so the keys are counted to bring those to a rate of 1%.
const SBBF_BYTES: [usize; 3] = [16 << 10, 512 << 10, 32 << 20];
const SBBF_BITS_PER_KEY: f64 = 10.5;

type MakeColumn = fn(&[u64]) -> ArrayRef;

const COLUMNS: &[(&str, MakeColumn)] = &[
    ("int64", |ids| Arc::new(int64(ids))),
    ("int64 with nulls", |ids| {
        let nulls = NullBuffer::from_iter(ids.iter().map(|&id| !scramble(!id).is_multiple_of(10)));
        Arc::new(Int64Array::new(int64(ids).into_parts().1, Some(nulls)))
    }),
    ("int32", |ids| Arc::new(int32(ids))),
    ("utf8 of 18 bytes", |ids| Arc::new(StringArray::from_iter_values(ids.iter().map(name)))),
    ("utf8 of 7 to 36 bytes", |ids| Arc::new(StringArray::from_iter_values(ids.iter().map(text)))),
    ("view of 10 bytes", |ids| {
        Arc::new(StringViewArray::from_iter_values(ids.iter().map(|id| format!("{id:010}"))))
    }),
    ("view of 18 bytes", |ids| Arc::new(StringViewArray::from_iter_values(ids.iter().map(name)))),
    ("view of 7 to 36 bytes", |ids| {
        Arc::new(StringViewArray::from_iter_values(ids.iter().map(text)))
    }),
    ("fixed of 16 bytes", |ids| {
        let uuids =
            ids.iter().map(|&id| (u128::from(scramble(id)) << 64 | u128::from(id)).to_le_bytes());
        Arc::new(FixedSizeBinaryArray::try_from_iter(uuids).unwrap())
    }),
    ("timestamp", |ids| {
        let micros = ids.iter().map(|&id| (scramble(id) >> 13) as i64);
        Arc::new(TimestampMicrosecondArray::from_iter_values(micros))
    }),
    ("float64 whole", |ids| float64(ids, |id| id as f64)),
    ("float64 price", |ids| float64(ids, |id| id as f64 / 100.0)),
    ("float64 arbitrary", |ids| float64(ids, |id| (scramble(id) as f64).sqrt())),
    ("float32 price", |ids| {
        Arc::new(Float32Array::from_iter_values(ids.iter().map(|&id| id as f32 / 100.0)))
    }),
    ("decimal128 whole", |ids| decimal128(ids, 0, i128::from)),
    ("decimal128 price", |ids| decimal128(ids, 2, i128::from)),
    ("decimal128 arbitrary", |ids| decimal128(ids, 18, |id| i128::from(scramble(id)) * 1_000_003)),
];

fn float64(ids: &[u64], value: fn(u64) -> f64) -> ArrayRef {
    Arc::new(Float64Array::from_iter_values(ids.iter().copied().map(value)))
}

fn decimal128(ids: &[u64], scale: i8, unscaled: fn(u64) -> i128) -> ArrayRef {
    let column = Decimal128Array::from_iter_values(ids.iter().copied().map(unscaled));
    Arc::new(column.with_precision_and_scale(38, scale).unwrap())
}

fn int64(ids: &[u64]) -> Int64Array {
    ids.iter().map(|&id| scramble(id) as i64).collect()
}

fn int32(ids: &[u64]) -> Int32Array {
    ids.iter().map(|&id| id as i32).collect()
}

fn name(id: &u64) -> String {
    format!("Customer#{id:09}")
}

fn text(id: &u64) -> String {
    format!("{id:07}{}", &"abcdefghijklmnopqrstuvwxyz012"[..scramble(*id) as usize % 30])
}

/// Runs `$work` with `$value` as a function from a row to its bytes, compiled for the column's type.
macro_rules! with_bytes {
    ($column:expr, |$value:ident| $work:expr) => {{
        let (column, data) = ($column, $column.to_data());
        macro_rules! fixed {
            ($width:literal) => {{
                let values = data.buffers()[0].as_chunks::<$width>().0;
                let $value = |row: usize| &values[row][..];
                $work
            }};
        }
        match (column.data_type(), column.data_type().primitive_width()) {
            (_, Some(4)) => fixed!(4),
            (_, Some(8)) => fixed!(8),
            (_, Some(16)) | (DataType::FixedSizeBinary(16), _) => fixed!(16),
            (DataType::Utf8, _) => {
                let column = column.as_string::<i32>();
                let $value = |row: usize| column.value(row).as_bytes();
                $work
            }
            _ => {
                let column = column.as_string_view();
                let $value = |row: usize| column.value(row).as_bytes();
                $work
            }
        }
    }};
}

fn sbbf_insert(sbbf: &mut Sbbf, column: &ArrayRef) {
    with_bytes!(column, |value| match column.nulls() {
        None => (0..column.len()).for_each(|row| sbbf.insert(value(row))),
        Some(nulls) => nulls.valid_indices().for_each(|row| sbbf.insert(value(row))),
    });
}

fn sbbf_check(sbbf: &Sbbf, column: &ArrayRef) -> BooleanArray {
    let found = with_bytes!(column, |value| {
        BooleanBuffer::collect_bool(column.len(), |row| sbbf.check(value(row)))
    });
    BooleanArray::new(found, column.nulls().cloned())
}

fn sbbf_check_hashes(sbbf: &Sbbf, column: &ArrayRef) -> BooleanArray {
    let hashes: Vec<u64> =
        with_bytes!(column, |value| (0..column.len()).map(|row| sbbf_hash(value(row))).collect());
    BooleanArray::new(sbbf.check_hashes(&hashes), column.nulls().cloned())
}

fn sbbf_rs_insert(filter: &mut SbbfRs, column: &ArrayRef) {
    with_bytes!(column, |value| for row in 0..column.len() {
        filter.insert_hash(KeyHash::of(value(row)).to_raw());
    });
}

fn sbbf_rs_contains(filter: &SbbfRs, column: &ArrayRef) -> BooleanArray {
    with_bytes!(column, |value| BooleanBuffer::collect_bool(column.len(), |row| {
        filter.contains_hash(KeyHash::of(value(row)).to_raw())
    }))
    .into()
}

/// The core's call on the column's buffer, for the types that are slices of keys.
fn slice_call(filter: &BloomFilter, column: &ArrayRef, bitmap: &mut [u64]) -> Option<usize> {
    if let Some(column) = column.as_primitive_opt::<Int64Type>() {
        return Some(filter.contains_batch_into(column.values(), bitmap));
    }
    Some(filter.contains_batch_into(column.as_primitive_opt::<Int32Type>()?.values(), bitmap))
}

/// Checks that every inserted key is found, and returns the share of the others that are.
fn measured_rate(
    ids: &[u64],
    present: u64,
    batches: &[ArrayRef],
    probe: impl Fn(&ArrayRef) -> BooleanArray,
) -> f64 {
    let answers = batches.iter().flat_map(|batch| probe(batch).iter().collect::<Vec<_>>());
    let (mut absent, mut found) = (0, 0);
    for (&id, answer) in ids.iter().zip(answers) {
        if id < present {
            assert_ne!(answer, Some(false));
        } else if let Some(answer) = answer {
            (absent, found) = (absent + 1, found + u32::from(answer));
        }
    }
    f64::from(found) / f64::from(absent)
}

fn compare(name: &str, make: MakeColumn, filters: (BloomFilter, Sbbf, SbbfRs), present: u64) {
    let (mut ours, mut sbbf, mut sbbf_rs) = filters;
    let keys = make(&Vec::from_iter(0..present)).into_data();
    let keys = make_array(keys.into_builder().nulls(None).build().unwrap());
    bloomline_arrow::insert(&mut ours, &keys).unwrap();
    sbbf_insert(&mut sbbf, &keys);
    sbbf_rs_insert(&mut sbbf_rs, &keys);

    // Half of the rows are present.
    let id = |row| match scramble(row) {
        coin if coin % 2 == 0 => coin / 2 % present,
        _ => present + row,
    };
    let ids: Vec<u64> = (0..ROWS as u64).map(id).collect();
    let batches: Vec<ArrayRef> = ids.chunks(BATCH_ROWS).map(make).collect();
    let contains = |batch: &ArrayRef| bloomline_arrow::contains(&ours, batch).unwrap();
    let our_rate = measured_rate(&ids, present, &batches, contains);
    let sbbf_rate = measured_rate(&ids, present, &batches, |batch| sbbf_check_hashes(&sbbf, batch));

    let mut bitmap = [0; BATCH_ROWS / 64];
    let has_slice_call = slice_call(&ours, &batches[0], &mut bitmap).is_some();
    let (mut our_copy, mut sbbf_copy) = (ours.clone(), sbbf.clone());
    let (is_text, mut sbbf_rs_copy) = (!keys.data_type().is_primitive(), sbbf_rs.clone());
    let mut calls: [&mut dyn FnMut(&ArrayRef); 8] = [
        &mut |batch| _ = black_box(contains(batch)),
        &mut |batch| _ = black_box(sbbf_check(&sbbf, batch)),
        &mut |batch| _ = black_box(sbbf_check_hashes(&sbbf, batch)),
        &mut |batch| bloomline_arrow::insert(&mut our_copy, batch).unwrap(),
        &mut |batch| sbbf_insert(&mut sbbf_copy, batch),
        &mut |batch| _ = black_box(slice_call(&ours, batch, &mut bitmap)),
        &mut |batch| _ = black_box(sbbf_rs_contains(&sbbf_rs, batch)),
        &mut |batch| sbbf_rs_insert(&mut sbbf_rs_copy, batch),
    ];
    let applies = [true, true, true, true, true, has_slice_call, is_text, is_text];
    let nanos = timing::medians_in_turn(calls.len(), 5, |call| {
        if !applies[call] {
            return 0.0;
        }
        timing::nanos_per_item(ROWS, || batches.iter().for_each(&mut calls[call]))
    });
    let cell = |call: usize| if applies[call] { format!("{:.2}", nanos[call]) } else { "".into() };
    let sbbf_rs_rate = is_text.then(|| {
        format!(
            "{:.4}",
            measured_rate(&ids, present, &batches, |batch| sbbf_rs_contains(&sbbf_rs, batch))
        )
    });
    println!(
        "{name},{},{},{our_rate:.4},{},{sbbf_rate:.4},{:.2},{},{:.2},{:.2},{:.2},{:.2},{:.2},{:.2},{},{},{}",
        ours.capacity(),
        ours.size_in_bytes(),
        sbbf.num_blocks() * 32,
        nanos[0],
        cell(5),
        nanos[1],
        nanos[2],
        nanos[1].min(nanos[2]) / nanos[0],
        nanos[3],
        nanos[4],
        nanos[4] / nanos[3],
        sbbf_rs_rate.unwrap_or_default(),
        cell(6),
        cell(7),
    );
}

fn main() {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    println!(
        "column,keys,bytes,rate,sbbf_bytes,sbbf_rate,probe_ns,slice_probe_ns,sbbf_check_ns,\
         sbbf_check_hashes_ns,probe_speedup,insert_ns,sbbf_insert_ns,insert_speedup,\
         sbbf_rs_rate,sbbf_rs_probe_ns,sbbf_rs_insert_ns"
    );
    for bytes in SBBF_BYTES {
        let keys = (bytes as f64 * 8.0 / SBBF_BITS_PER_KEY) as usize;
        let mut ours = BloomFilter::new(keys, RATE).unwrap();
        let mut sbbf = Sbbf::new_with_num_of_bytes(bytes);
        let mut sbbf_rs = SbbfRs::new(1, bytes * 8);
        // Keys that are never probed only fill the filters, so they need not be of the column's type.
        let present = keys.min(ROWS / 2) as u64;
        let filler = || (present..keys as u64).map(|id| scramble(id + (1 << 40)));
        ours.extend(filler());
        filler().for_each(|hash| sbbf.insert_hash(hash));
        filler().for_each(|hash| _ = sbbf_rs.insert_hash(hash));
        for &(name, make) in COLUMNS {
            if wanted.as_ref().is_none_or(|wanted| format!("{name},{keys}").contains(wanted)) {
                compare(name, make, (ours.clone(), sbbf.clone(), sbbf_rs.clone()), present);
            }
        }
    }
}
