//! Times bloomline and its peers in turn on one case, and prints CSV rows.
//!
//! `cargo bench --bench compare -- bytes=20480 [keys=u64] [rate=0.01] [hits=50] [batch=N]
//! [rounds=9] [only=NAME,...] [boost=PROGRAM]`

mod common;

use common::contenders::{BareRead, Call, entries, measured_rate};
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

/// The program built from scripts/boost_peer.cpp.
struct Boost {
    process: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Boost {
    fn start(program: &str, arguments: [String; 4]) -> Self {
        let mut process = Command::new(program)
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap()).lines();
        Self { process, replies }
    }

    fn reply(&mut self) -> String {
        self.replies.next().expect("the Boost program ended").unwrap()
    }

    fn time(&mut self, row: &Row) -> f64 {
        let layout = row.name.trim_start_matches("boost:");
        writeln!(
            self.process.stdin.as_ref().unwrap(),
            "{layout} {} {}",
            row.operation,
            row.call.name()
        )
        .unwrap();
        self.reply().parse().unwrap()
    }
}

#[derive(Clone, Copy)]
enum Runner {
    Rust(usize),
    Boost,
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

fn compare<K: BenchKey>(key_type: &str) {
    let bytes = argument("bytes").unwrap_or(20 << 10);
    let (rate, hits) = (argument("rate").unwrap_or(0.01), argument("hits").unwrap_or(50));
    let (capacity, len) = (workload::capacity(bytes, rate).max(1), workload::pass_len(bytes));
    let len = if key_type == "1KiB" { len.min(1 << 16) } else { len };
    let batch = argument("batch").unwrap_or(len);
    let only = argument::<String>("only");
    let wanted =
        |name: &str| only.as_ref().is_none_or(|only| only.split(',').any(|wanted| wanted == name));

    let mut rows = Vec::new();
    let mut add = |runner, name: &str, calls: &[Call], bytes, rate| {
        for operation in ["insert", "probe"] {
            rows.extend(calls.iter().map(|&call| Row {
                runner,
                name: name.into(),
                operation,
                call,
                bytes,
                rate,
            }));
        }
    };
    let mut contenders = Vec::new();
    for entry in entries::<K>().into_iter().filter(|entry| wanted(&entry.name)) {
        let mut contender = entry.build(capacity, rate);
        let rate = measured_rate(&mut *contender, capacity, 1 << 22);
        add(Runner::Rust(contenders.len()), &entry.name, entry.calls, contender.bytes(), rate);
        contenders.push(contender);
    }
    let mut boost = argument::<String>("boost").map(|program| {
        let mut boost = Boost::start(
            &program,
            [capacity.to_string(), rate.to_string(), len.to_string(), hits.to_string()],
        );
        while let [layout, bytes, rate] = boost.reply().split(' ').collect::<Vec<_>>()[..] {
            add(
                Runner::Boost,
                &format!("boost:{layout}"),
                &[Call::Single, Call::Batch],
                bytes.parse().unwrap(),
                rate.parse().unwrap(),
            );
        }
        boost
    });
    let bare = wanted("bare-read").then(|| BareRead::new(bytes, len));
    if bare.is_some() {
        let (name, bytes) = ("bare-read".into(), bytes as usize);
        rows.push(Row {
            runner: Runner::BareRead,
            name,
            operation: "probe",
            call: Call::Batch,
            bytes,
            rate: f64::NAN,
        });
    }

    let (inserts, probes) =
        (workload::sample::<K>(capacity, len, 100), workload::sample::<K>(capacity, len, hits));
    let times =
        medians_in_turn(rows.len(), argument("rounds").unwrap_or(9), |row| match &rows[row] {
            row @ Row { runner: Runner::Boost, .. } => boost.as_mut().unwrap().time(row),
            Row { runner: Runner::BareRead, .. } => {
                nanos_per_item(len, || _ = black_box(bare.as_ref().unwrap().run()))
            }
            &Row { runner: Runner::Rust(index), operation: "insert", call, .. } => {
                nanos_per_item(len, || {
                    inserts.chunks(batch).for_each(|keys| contenders[index].insert(keys, call))
                })
            }
            &Row { runner: Runner::Rust(index), call, .. } => nanos_per_item(len, || {
                probes
                    .chunks(batch)
                    .for_each(|keys| _ = black_box(contenders[index].probe(keys, call)))
            }),
        });
    println!(
        "keys,size,rate,hit_percent,batch,filter,operation,call,ns_per_key,bytes,measured_rate"
    );
    for (Row { name, operation, call, bytes: used, rate: measured, .. }, time) in
        rows.iter().zip(times)
    {
        let call = call.name();
        println!(
            "{key_type},{bytes},{rate},{hits},{batch},{name},{operation},{call},{time:.3},{used},{measured:.3e}"
        );
    }
    if let Some(mut boost) = boost {
        boost.process.wait().unwrap();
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
