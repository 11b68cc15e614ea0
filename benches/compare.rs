//! Times bloomline and its peers in turn on one case, and prints CSV rows.
//!
//! `cargo bench --bench compare -- bytes=20480 [keys=u64] [rate=0.01] [hits=50] [batch=N]
//! [rounds=9] [only=NAME,...] [boost=PROGRAM] [native=PROGRAM]`

mod common;

use common::contenders::{BareRead, Call, PEERS, entries, measured_rate};
use common::timing::{medians_in_turn, nanos_per_item};
use common::workload::{self, BenchKey, Kibibyte, Text, Url, Uuid};
use std::hint::black_box;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::str::FromStr;

fn argument<T: FromStr>(name: &str) -> Option<T> {
    let value = std::env::args()
        .find_map(|argument| Some(argument.strip_prefix(name)?.strip_prefix('=')?.to_owned()))?;
    Some(value.parse().unwrap_or_else(|_| panic!("{name}={value} does not parse")))
}

/// A peer in a process of its own: scripts/bench/boost_peer.cpp, which describes the requests, or a copy
/// of this benchmark that was built for this CPU.
struct Remote {
    process: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Remote {
    fn start(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap()).lines();
        Self { process, replies }
    }

    fn reply(&mut self) -> String {
        self.replies.next().expect("the peer's program ended").unwrap()
    }

    fn time(&mut self, row: &Row) -> f64 {
        let (_, filter) = row.name.split_once(':').unwrap();
        writeln!(self.process.stdin.as_ref().unwrap(), "{filter} {}", row.task()).unwrap();
        self.reply().parse().unwrap()
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.process.wait().unwrap();
    }
}

#[derive(Clone, Copy)]
enum Runner {
    Local(usize),
    Remote(usize),
    BareRead,
}

struct Row {
    runner: Runner,
    name: String,
    operation: &'static str,
    call: Call,
    bytes: usize,
    rate: f64,
}

impl Row {
    fn task(&self) -> String {
        format!("{} {}", self.operation, self.call.name())
    }
}

fn rows_for(runner: Runner, name: &str, calls: &[Call], bytes: usize, rate: f64) -> Vec<Row> {
    let row = |operation, call| Row { runner, name: name.into(), operation, call, bytes, rate };
    let both = ["insert", "probe"].into_iter();
    both.flat_map(|operation| calls.iter().map(move |&call| row(operation, call))).collect()
}

/// Answers another copy of this benchmark.
fn serve(rows: &[Row], mut time: impl FnMut(&Row) -> f64) {
    for row in rows.iter().filter(|row| row.operation == "probe") {
        println!("{} {} {}", row.name, row.bytes, row.rate);
    }
    println!("ready");
    for request in std::io::stdin().lines().map(Result::unwrap) {
        let row = rows.iter().find(|row| request == format!("{} {}", row.name, row.task()));
        println!("{}", time(row.unwrap()));
    }
}

fn compare<K: BenchKey>(key_type: &str) {
    let size = argument("bytes").unwrap_or(20 << 10);
    let (rate, hits) = (argument("rate").unwrap_or(0.01), argument("hits").unwrap_or(50));
    let (capacity, len) = (workload::capacity(size, rate).max(1), workload::pass_len(size));
    let len = if key_type == "1KiB" { len.min(1 << 16) } else { len };
    let batch = argument("batch").unwrap_or(len);
    let only = argument::<String>("only");
    let wanted =
        |name: &str| only.as_ref().is_none_or(|only| only.split(',').any(|wanted| wanted == name));

    // These start first, so that they fill their filters while we fill ours.
    let mut remotes = Vec::new();
    if let Some(program) = argument::<String>("boost") {
        let case = [capacity.to_string(), rate.to_string(), len.to_string(), hits.to_string()];
        let calls = &[Call::Single, Call::Batch][..];
        remotes.push(("boost", calls, Remote::start(Command::new(program).args(case))));
    }
    if let Some(program) = argument::<String>("native") {
        let peers = Vec::from_iter(PEERS.into_iter().filter(|peer| wanted(peer))).join(",");
        let case = format!(
            "serve=true only={peers} keys={key_type} bytes={size} rate={rate} hits={hits} batch={batch}"
        );
        // Huge pages, as bloomline gets by default.
        let mut command = Command::new(program);
        command.args(case.split(' ')).env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
        let remote = Remote::start(&mut command);
        remotes.push(("native", &[Call::Single], remote));
    }

    let (mut rows, mut contenders) = (Vec::new(), Vec::new());
    for entry in entries::<K>().into_iter().filter(|entry| wanted(&entry.name)) {
        let (runner, mut contender) =
            (Runner::Local(contenders.len()), entry.build(capacity, rate));
        let rate = measured_rate(&mut *contender, capacity, 1 << 22);
        rows.extend(rows_for(runner, &entry.name, entry.calls, contender.bytes(), rate));
        contenders.push(contender);
    }
    for (index, (prefix, calls, remote)) in remotes.iter_mut().enumerate() {
        while let [filter, bytes, rate] = remote.reply().split(' ').collect::<Vec<_>>()[..] {
            let (runner, name) = (Runner::Remote(index), format!("{prefix}:{filter}"));
            rows.extend(rows_for(
                runner,
                &name,
                calls,
                bytes.parse().unwrap(),
                rate.parse().unwrap(),
            ));
        }
    }
    let bare = wanted("bare-read").then(|| BareRead::new(size, len));
    if bare.is_some() {
        let both = rows_for(Runner::BareRead, "bare-read", &[Call::Batch], size as usize, f64::NAN);
        rows.extend(both.into_iter().filter(|row| row.operation == "probe"));
    }

    let [inserts, probes] = [100, hits].map(|hits| workload::sample::<K>(capacity, len, hits));
    let mut time = |row: &Row| match row.runner {
        Runner::Remote(index) => remotes[index].2.time(row),
        Runner::BareRead => nanos_per_item(len, || _ = black_box(bare.as_ref().unwrap().run())),
        Runner::Local(index) if row.operation == "insert" => {
            nanos_per_item(len, || contenders[index].insert(&inserts, batch, row.call))
        }
        Runner::Local(index) => {
            nanos_per_item(len, || _ = black_box(contenders[index].probe(&probes, batch, row.call)))
        }
    };
    if argument("serve") == Some(true) {
        return serve(&rows, time);
    }
    let rounds = argument("rounds").unwrap_or(9);
    let times = medians_in_turn(rows.len(), rounds, |index| time(&rows[index]));
    println!(
        "keys,size,rate,hit_percent,batch,filter,operation,call,ns_per_key,bytes,measured_rate"
    );
    for (Row { name, operation, call, bytes, rate: measured, .. }, time) in rows.iter().zip(times) {
        let call = call.name();
        println!(
            "{key_type},{size},{rate},{hits},{batch},{name},{operation},{call},{time:.3},{bytes},{measured:.3e}"
        );
    }
}

fn main() {
    match argument::<String>("keys").as_deref().unwrap_or("u64") {
        name @ "u64" => compare::<u64>(name),
        name @ "u32" => compare::<u32>(name),
        name @ "text" => compare::<Text>(name),
        name @ "url" => compare::<Url>(name),
        name @ "uuid" => compare::<Uuid>(name),
        name @ "1KiB" => compare::<Kibibyte>(name),
        other => panic!("keys={other} is not u64, u32, text, url, uuid or 1KiB"),
    }
}
