//! Builds blocked and classic filters, and prints their speed, size and measured rate.
//!
//! `cargo run --release --example side_by_side [FILE]` takes the lines of FILE as keys, or else
//! generates 10 million integers.

use bloomline::{AnyFilter, Backend, Key, Layout};
use std::collections::HashSet;
use std::error::Error;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

const RATE: f64 = 0.01;

/// The best of a few runs, in nanoseconds a key.
fn time(keys: usize, mut work: impl FnMut()) -> f64 {
    let timed = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64() * 1e9 / keys as f64
    };
    (0..3).map(timed).fold(f64::INFINITY, f64::min)
}

fn compare<K: Key>(keys: &[K], absent: &[K]) -> Result<(), Box<dyn Error>> {
    println!("{} distinct keys, target rate {RATE}, {} back end\n", keys.len(), Backend::best());
    println!("layout       bytes  bits/key  insert ns  hit ns  miss ns  found  measured rate");
    let mut bitmap = vec![0; keys.len().max(absent.len()).div_ceil(64)];
    for layout in [Layout::Blocked, Layout::Classic] {
        let builder = AnyFilter::builder().layout(layout).capacity(keys.len()).rate(RATE);
        let (mut filter, mut found, mut wrong) = (builder.build()?, 0, 0);
        let insert = time(keys.len(), || filter.insert_batch(keys));
        let hit = time(keys.len(), || found = filter.contains_batch_into(keys, &mut bitmap));
        let miss = time(absent.len(), || wrong = filter.contains_batch_into(absent, &mut bitmap));

        let (bytes, bits) = (filter.size_in_bytes(), builder.plan()?.bits_per_key());
        let (found, rate) = (100 * found / keys.len(), wrong as f64 / absent.len() as f64);
        print!("{layout:7} {bytes:10} {bits:9.2} ");
        println!("{insert:10.2} {hit:7.2} {miss:8.2} {found:5}% {rate:14.5}");
    }
    Ok(())
}

fn compare_lines(path: &Path) -> Result<(), Box<dyn Error>> {
    let (file, mut text) = (std::fs::File::open(path)?, Vec::new());
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    decoder.utf8_passthru(true).strip_bom(true).build(file).read_to_end(&mut text)?;
    let mut seen = HashSet::new();
    let lines = text.split(|byte| b"\r\n".contains(byte));
    let keys: Vec<&[u8]> = lines.filter(|line| !line.is_empty() && seen.insert(*line)).collect();
    if keys.is_empty() {
        return Err("it has no keys".into());
    }
    // No line holds a line feed, so these are certainly absent.
    let absent = |(index, key): (u32, &&[u8])| {
        [&key[..key.len().min(64)], b"\n", &index.to_le_bytes()[..3]].concat()
    };
    let absent: Vec<Vec<u8>> = (0..1_000_000).zip(keys.iter().cycle()).map(absent).collect();
    compare(&keys, &Vec::from_iter(absent.iter().map(Vec::as_slice)))
}

fn main() -> ExitCode {
    let result = match std::env::args_os().nth(1).map(PathBuf::from) {
        Some(path) => {
            compare_lines(&path).map_err(|error| format!("{}: {error}", path.display()).into())
        }
        None => {
            compare::<u64>(&Vec::from_iter(0..10_000_000), &Vec::from_iter(10_000_000..20_000_000))
        }
    };
    if let Err(error) = result {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
