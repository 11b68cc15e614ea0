//! The outside formats against the programs that they come from. It prints CSV, and
//! scripts/bench/record-compat runs it.
//!
//! Each peer is a child process that reads our filter and our keys. To the line `probe` or `insert`
//! it answers with the nanoseconds and the hits of one pass. Inserts go into an empty filter.

#[allow(dead_code, reason = "each benchmark uses a part")]
#[path = "common/timing.rs"]
mod timing;

use bloomline::compat::bip37::Update;
use bloomline::compat::spark::{self, Version};
use bloomline::compat::{Bip37Filter, GuavaFilter, ParquetFilter, SparkFilter};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::fmt::Display;
use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const RATE: f64 = 0.01;
const ROUNDS: usize = 7;
/// Keys that each contender handles before it is timed. The JVM compiles within the first tenth.
const WARM_UP_KEYS: usize = 2_000_000;

trait BenchKey: Display + Sized {
    const NAME: &str;
    /// A distinct key for each distinct index.
    fn column(indices: impl Iterator<Item = u64>) -> Vec<Self>;
}

impl BenchKey for i64 {
    const NAME: &str = "long";
    fn column(indices: impl Iterator<Item = u64>) -> Vec<Self> {
        indices.map(|index| index.wrapping_mul(0x9e37_79b9_7f4a_7c15) as i64).collect()
    }
}

/// 8 to 40 bytes, side by side in one buffer.
impl BenchKey for &'static str {
    const NAME: &'static str = "string";
    fn column(indices: impl Iterator<Item = u64>) -> Vec<Self> {
        let line = |index| {
            let len = SmallRng::seed_from_u64(index).random_range(8..=40);
            format!("{index:x<len$}\n")
        };
        indices.map(line).collect::<String>().leak().lines().collect()
    }
}

/// Half of them are among the first `capacity` keys, and they are too many for a predictor to learn.
fn probes<K: BenchKey>(capacity: u64) -> Vec<K> {
    let mut random = SmallRng::seed_from_u64(capacity);
    let len = capacity.clamp(1 << 16, 1 << 20);
    K::column((0..len).map(|_| random.random_range(0..2 * capacity)))
}

struct Peer {
    name: String,
    process: Child,
}

impl Peer {
    fn pass(&mut self, operation: &str) -> (Duration, usize) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{operation}").unwrap();
        let mut reply = String::new();
        BufReader::new(self.process.stdout.as_mut().unwrap()).read_line(&mut reply).unwrap();
        let (nanos, hits) = reply.trim().split_once(' ').expect("the peer failed");
        (Duration::from_nanos(nanos.parse().unwrap()), hits.parse().unwrap())
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        self.process.wait().unwrap();
    }
}

/// Each peer gets huge pages, as bloomline does.
fn peer_commands(format: &str) -> Vec<(String, Command)> {
    if format == "parquet" {
        let call = |call| {
            let mut command = Command::new(std::env::var("PARQUET_PEER").expect("PARQUET_PEER"));
            command.arg(call).env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
            (format!("parquet crate ({call})"), command)
        };
        return vec![call("single"), call("batch")];
    }
    let mut java = Command::new("java");
    java.args(["-Xms2g", "-Xmx2g", "-XX:+UseParallelGC", "-XX:+UseTransparentHugePages"]);
    java.args(["Peer", "time", format]);
    vec![("JVM".into(), java)]
}

/// The median nanoseconds for a key of each contender, whose passes take turns.
fn race(contenders: usize, keys: usize, mut pass: impl FnMut(usize) -> Duration) -> Vec<f64> {
    let mut time = |contender, total: usize| {
        let passes = total.div_ceil(keys);
        let elapsed: Duration = (0..passes).map(|_| pass(contender)).sum();
        elapsed.as_nanos() as f64 / (passes * keys) as f64
    };
    (0..contenders).for_each(|contender| _ = time(contender, WARM_UP_KEYS));
    timing::medians_in_turn(contenders, ROUNDS, |contender| time(contender, 1 << 19))
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// The calls that are timed.
trait Timed<K>: Clone {
    fn insert_all(&mut self, keys: &[K]);
    fn probe_all(&self, keys: &[K], found: &mut [u64]) -> usize;
    fn reset(&mut self);
    fn stored(&self) -> Vec<u8>;
    fn bytes(&self) -> usize;
}

macro_rules! timed_filters {
    ($($key:ty: $($filter:ty),+;)+) => {$($(
        impl Timed<$key> for $filter {
            fn insert_all(&mut self, keys: &[$key]) {
                self.insert_batch(keys);
            }
            fn probe_all(&self, keys: &[$key], found: &mut [u64]) -> usize {
                self.contains_batch_into(keys, found)
            }
            fn reset(&mut self) {
                self.clear();
            }
            fn stored(&self) -> Vec<u8> {
                self.to_bytes()
            }
            fn bytes(&self) -> usize {
                self.size_in_bytes()
            }
        }
    )+)+};
}
timed_filters! {
    i64: ParquetFilter<i64>, GuavaFilter<i64>, SparkFilter<i64>;
    &'static str: ParquetFilter<str>, GuavaFilter<str>, SparkFilter<str>, Bip37Filter;
}

/// The columns that describe a filter that holds its first `capacity` keys.
fn describe<K: BenchKey>(format: &str, capacity: u64, filter: &impl Timed<K>) -> String {
    const ABSENT: usize = 500_000;
    let absent = K::column((capacity..).take(ABSENT));
    let hits = filter.probe_all(&absent, &mut vec![0; ABSENT.div_ceil(64)]);
    let rate = hits as f64 / ABSENT as f64;
    format!("{format},{},{capacity},{},{rate:.4}", K::NAME, filter.bytes())
}

fn report(filter: &str, operation: &str, peer: &str, ours: f64, theirs: f64) {
    println!("{filter},{operation},{peer},{ours:.2},{theirs:.2},{:.2}", theirs / ours);
}

fn compare<K: BenchKey>(format: &str, capacity: u64, mut target: impl Timed<K>) {
    let mut full = target.clone();
    for start in (0..capacity).step_by(1 << 20) {
        full.insert_all(&K::column(start..capacity.min(start + (1 << 20))));
    }
    let keys = K::column(0..capacity.min(1 << 20));
    let probes = probes::<K>(capacity);

    let folder = tempfile::tempdir().unwrap();
    let lines = |keys: &[K]| keys.iter().map(|key| format!("{key}\n")).collect::<String>().into();
    let files = [target.stored(), full.stored(), lines(&keys), lines(&probes)];
    let paths = ["empty", "full", "keys", "probes"].map(|name| folder.path().join(name));
    paths.iter().zip(files).for_each(|(path, bytes)| std::fs::write(path, bytes).unwrap());
    let start = |(name, mut command): (String, Command)| {
        command.arg(K::NAME).args(&paths).stdin(Stdio::piped()).stdout(Stdio::piped());
        Peer {
            name,
            process: command.spawn().expect("run this through scripts/bench/record-compat"),
        }
    };
    let mut peers: Vec<Peer> = peer_commands(format).into_iter().map(start).collect();

    let mut found = vec![0; probes.len().div_ceil(64)];
    let hits = full.probe_all(&probes, &mut found);
    let described = describe::<K>(format, capacity, &full);
    for (operation, len, hits) in [("probe", probes.len(), hits), ("insert", keys.len(), 0)] {
        let nanos = race(peers.len() + 1, len, |contender| match peers.get_mut(contender) {
            Some(peer) => {
                let (elapsed, peer_hits) = peer.pass(operation);
                assert_eq!(peer_hits, hits, "{} answers differently", peer.name);
                elapsed
            }
            None if operation == "probe" => {
                timed(|| _ = black_box(full.probe_all(&probes, &mut found)))
            }
            None => {
                target.reset();
                timed(|| target.insert_all(&keys))
            }
        });
        for (peer, &theirs) in peers.iter().zip(&nanos) {
            report(&described, operation, &peer.name, nanos[peers.len()], theirs);
        }
    }
}

/// Against a plain loop over a library's Murmur3, which is what Bitcoin Core runs.
fn compare_bip37(capacity: u64) {
    let mut full = Bip37Filter::new(capacity as usize, RATE, 0, Update::None).unwrap();
    let (mut target, mut plain_target) = (full.clone(), full.bitset().to_vec());
    let keys = <&str>::column(0..capacity);
    full.insert_batch(&keys);
    let (probes, shape) = (probes::<&str>(capacity), full.shape());
    let position = |key: &str, index: u32| {
        let hash = mur3::murmurhash3_x86_32(key.as_bytes(), index.wrapping_mul(0xfba4_c795));
        (hash % (shape.bytes * 8)) as usize
    };
    let is_set = |bit: usize| full.bitset()[bit / 8] >> (bit % 8) & 1 != 0;
    let plain_contains = |key: &&&str| (0..shape.k).all(|index| is_set(position(key, index)));
    let described = describe::<&str>("bip37", capacity, &full);

    let (mut found, mut hits) = (vec![0; probes.len().div_ceil(64)], [0; 2]);
    let nanos = race(2, probes.len(), |contender| match contender {
        0 => timed(|| hits[0] = full.contains_batch_into(&probes, &mut found)),
        _ => timed(|| hits[1] = probes.iter().filter(plain_contains).count()),
    });
    assert_eq!(hits[0], hits[1]);
    report(&described, "probe", "loop over mur3", nanos[0], nanos[1]);

    let nanos = race(2, keys.len(), |contender| match contender {
        0 => timed(|| target.insert_batch(&keys)),
        _ => timed(|| {
            for key in &keys {
                for bit in (0..shape.k).map(|index| position(key, index)) {
                    plain_target[bit / 8] |= 1 << (bit % 8);
                }
            }
        }),
    });
    assert_eq!(target.bitset(), plain_target);
    report(&described, "insert", "loop over mur3", nanos[0], nanos[1]);
}

fn main() -> bloomline::Result<()> {
    // Arguments name formats, key types or capacities to keep to.
    let only: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let wanted = |format: &str, key: &str, capacity: u64| {
        only.iter()
            .all(|word| format.starts_with(word) || *word == capacity.to_string() || word == key)
    };
    macro_rules! compare_formats {
        ($key:ty, $key_type:ty, $capacity:expr) => {
            let v1 = spark::Shape { version: Version::V1, ..spark::Shape::new($capacity, RATE)? };
            compare_formats!($key, $capacity;
                "parquet" => ParquetFilter::<$key_type>::new($capacity, RATE),
                "guava" => GuavaFilter::<$key_type>::new($capacity, RATE),
                "spark" => SparkFilter::<$key_type>::new($capacity, RATE),
                "spark-v1" => SparkFilter::<$key_type>::with_shape(v1));
        };
        ($key:ty, $capacity:expr; $($format:literal => $filter:expr),+) => {$(
            if wanted($format, <$key>::NAME, $capacity as u64) {
                compare::<$key>($format, $capacity as u64, $filter?);
            }
        )+};
    }

    println!("format,key,capacity,bytes,measured_rate,operation,peer,bloomline_ns,peer_ns,ratio");
    // These fill Parquet's 32 KiB, 1 MiB and 64 MiB.
    for capacity in [24_000, 780_000, 50_000_000] {
        compare_formats!(i64, i64, capacity);
    }
    compare_formats!(&str, str, 780_000);
    if wanted("bip37", "string", 24_000) {
        compare_bip37(24_000);
    }
    Ok(())
}
