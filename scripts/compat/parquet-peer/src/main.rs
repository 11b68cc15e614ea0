//! Times `Sbbf` for the compat benchmark, which describes the requests.
//!
//! usage: parquet-peer single|batch long|string EMPTY FULL KEYS PROBES

use parquet::bloom_filter::Sbbf;
use parquet::data_type::AsBytes;
use std::error::Error;
use std::hint::black_box;
use std::time::Instant;
use std::{env, fs, io};
use twox_hash::XxHash64;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn in_batches<K: AsBytes>(keys: &[K], mut each: impl FnMut(&[u64])) {
    let mut hashes = Vec::new();
    for keys in keys.chunks(1024) {
        hashes.clear();
        hashes.extend(keys.iter().map(|key| XxHash64::oneshot(0, key.as_bytes())));
        each(&hashes);
    }
}

fn serve<K: AsBytes>(
    batch: bool,
    [empty, full]: [&str; 2],
    keys: &[K],
    probes: &[K],
) -> Result<()> {
    let (empty, full) = (fs::read(empty)?, Sbbf::from_bytes(&fs::read(full)?)?);
    for request in io::stdin().lines() {
        let mut target = (request? == "insert").then(|| Sbbf::from_bytes(&empty)).transpose()?;
        let (start, mut hits) = (Instant::now(), 0);
        match (&mut target, batch) {
            (Some(target), false) => keys.iter().for_each(|key| target.insert(key)),
            (Some(target), true) => {
                in_batches(keys, |hashes| hashes.iter().for_each(|&hash| target.insert_hash(hash)));
            }
            (None, false) => hits = probes.iter().filter(|&key| full.check(key)).count(),
            (None, true) => {
                in_batches(probes, |hashes| hits += full.check_hashes(hashes).count_set_bits());
            }
        }
        black_box(&target);
        println!("{} {hits}", start.elapsed().as_nanos());
    }
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().collect();
    let [_, call, key_type, empty, full, keys, probes] = &arguments[..] else {
        return Err("expected six arguments".into());
    };
    let (keys, probes) = (fs::read_to_string(keys)?, fs::read_to_string(probes)?);
    if key_type == "string" {
        let [keys, probes] = [&keys, &probes].map(|text| text.lines().collect::<Vec<_>>());
        return serve(call == "batch", [empty, full], &keys, &probes);
    }
    let [keys, probes] = [keys, probes]
        .map(|text| text.lines().map(str::parse).collect::<std::result::Result<Vec<i64>, _>>());
    serve(call == "batch", [empty, full], &keys?, &probes?)
}
