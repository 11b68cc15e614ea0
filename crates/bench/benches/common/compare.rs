//! Times bloomline and its peers in turn, and prints CSV rows.
//!
//! | argument | default | |
//! |---|---|---|
//! | `bytes=20K,10M` | `20K` | the blocked filter's sizes, which take turns too |
//! | `fill=371000,2000000` | | in place of `bytes`: filters for this many keys, all in each pass |
//! | `only=NAME,...` | all | contenders, and `bare-read` |
//! | `calls=...` | `single,batch` | also `answered`, `inserter`, `batch8`, `parallel`, `independent` |
//! | `rate=`, `hits=` | `0.01`, `50` | the target rate, and the percentage of probes that are present |
//! | `pass=` | by size | keys in a pass |
//! | `lengths=`, `place=` | `8-40`, `ordered` | for text; also `cached` and `shuffled` |
//! | `rounds=` | `9` | turns for each row |
//! | `boost=`, `native=` | | the programs of the peers that run apart |

use super::arguments::{Size, list, one};
use super::bare_read::BareRead;
use super::contenders::{self, Call, Contender, PEERS, calls_of};
use super::keys::BenchKey;
use super::remote::Remote;
use super::timing::{Spread, nanos_per_item, nanos_per_item_of, spreads_in_turn};
use super::workload::{Case, Workload};
use bloomline::{Backend, BloomFilter};
use std::hint::black_box;
use std::process::Command;

enum Runner<K> {
    Local(Box<dyn Contender<K>>),
    Remote(usize),
    BareRead(Box<BareRead>),
}

struct Entrant<K> {
    runner: Runner<K>,
    name: String,
    calls: Vec<Call>,
    bytes: usize,
    rate: f64,
}

#[derive(Clone, Copy)]
struct Task {
    entrant: usize,
    operation: &'static str,
    call: Call,
}

/// Everyone who runs one case.
struct Contest<K> {
    workload: Workload<K>,
    entrants: Vec<Entrant<K>>,
    remotes: Vec<Remote>,
}

/// Each program's prefix for names, its calls, and itself.
fn start_remotes(case: Case, only: &[String]) -> Vec<(&'static str, Vec<Call>, Remote)> {
    let Case { bytes, rate, hit_percent, pass, .. } = case;
    let mut remotes = Vec::new();
    if let Some(program) = list::<String>("boost", "").pop() {
        let case = format!("{} {rate} {pass} {hit_percent}", case.capacity());
        let remote = Remote::start(Command::new(program).args(case.split(' ')));
        remotes.push(("boost", vec![Call::Single, Call::Batch], remote));
    }
    if let Some(program) = list::<String>("native", "").pop() {
        // fastbloom with SipHash stands for what its users get, so it has only the default build.
        let is_tuned = |name: &&str| PEERS.contains(name) && *name != "fastbloom-siphash";
        let peers = only.iter().map(String::as_str).filter(is_tuned);
        let peers = Vec::from_iter(peers).join(",");
        let case =
            format!("serve=true only={peers} bytes={bytes} pass={pass} fill= boost= native=");
        let mut command = Command::new(program);
        command.args(std::env::args().skip(1)).args(case.split(' '));
        // Huge pages, as bloomline gets by default.
        command.env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
        remotes.push(("native", vec![Call::Single], Remote::start(&mut command)));
    }
    remotes
}

impl<K: BenchKey> Contest<K> {
    fn new(case: Case) -> Self {
        let mut known = contenders::names();
        known.push("bare-read".into());
        let mut only: Vec<String> = list("only", &known.join(","));
        // A back end that this CPU lacks is left out.
        only.retain(|name| known.contains(name));
        // These start first, so that they fill their filters while we fill ours.
        let started = start_remotes(case, &only);
        let (workload, calls) = (Workload::<K>::new(case), list("calls", "single,batch"));
        let enter = |name: String| {
            if name == "bare-read" {
                let runner = Runner::BareRead(Box::new(BareRead::new(case.bytes, case.pass)));
                let (calls, bytes) = (vec![Call::Batch], case.bytes as usize);
                return Entrant { runner, name, calls, bytes, rate: f64::NAN };
            }
            let (mut contender, absent) = (contenders::build(&name, &workload), &workload.absent);
            let rate = contender.probe(absent, Call::Batch) as f64 / absent.len() as f64;
            let (calls, bytes) = (calls_of(&name, &calls), contender.bytes());
            Entrant { runner: Runner::Local(contender), name, calls, bytes, rate }
        };
        let (mut entrants, mut remotes) = (Vec::from_iter(only.into_iter().map(enter)), Vec::new());
        for (prefix, calls, mut remote) in started {
            while let Some((name, bytes, rate)) = remote.next_filter() {
                let (runner, name) = (Runner::Remote(remotes.len()), format!("{prefix}:{name}"));
                entrants.push(Entrant { runner, name, calls: calls.clone(), bytes, rate });
            }
            remotes.push(remote);
        }
        Self { workload, entrants, remotes }
    }

    fn tasks(&self) -> Vec<Task> {
        let mut tasks = Vec::new();
        for operation in ["insert", "probe"] {
            for (entrant, Entrant { runner, calls, .. }) in self.entrants.iter().enumerate() {
                let inserts = !matches!(runner, Runner::BareRead(_));
                let able =
                    |call: &&Call| if operation == "probe" { call.probes() } else { inserts };
                tasks.extend(calls.iter().filter(able).map(|&call| Task {
                    entrant,
                    operation,
                    call,
                }));
            }
        }
        tasks
    }

    fn request(&self, Task { entrant, operation, call }: Task) -> String {
        let name = self.entrants[entrant].name.rsplit(':').next().unwrap();
        format!("{name} {operation} {call}")
    }

    fn time(&mut self, task: Task) -> f64 {
        let request = self.request(task);
        let Workload { case, inserts, probes, .. } = &self.workload;
        match &mut self.entrants[task.entrant].runner {
            Runner::Remote(index) => self.remotes[*index].time(&request),
            Runner::BareRead(bare) => nanos_per_item(case.pass, || _ = black_box(bare.run())),
            Runner::Local(contender) => nanos_per_item_of(case.pass, || match task.operation {
                "insert" => case.time(inserts, |keys| contender.insert(keys, task.call)),
                _ => case.time(probes, |keys| _ = black_box(contender.probe(keys, task.call))),
            }),
        }
    }

    /// Answers another copy of this benchmark.
    fn serve(&mut self) {
        for Entrant { name, bytes, rate, .. } in &self.entrants {
            println!("{name} {bytes} {rate}");
        }
        println!("ready");
        for request in std::io::stdin().lines().map(Result::unwrap) {
            let task = self.tasks().into_iter().find(|&task| self.request(task) == request);
            println!("{}", self.time(task.unwrap()));
        }
    }
}

fn cases(default_lengths: &str) -> Vec<Case> {
    let rate = one("rate", "0.01");
    let filled = |keys: usize| {
        let plan = BloomFilter::builder().capacity(keys).rate(rate).plan().unwrap();
        Case { pass: keys, ..Case::new(plan.size_in_bytes(), rate) }
    };
    let mut cases = Vec::from_iter(list("fill", "").into_iter().map(filled));
    let sizes = list("bytes", if cases.is_empty() { "20K" } else { "" });
    cases.extend(sizes.into_iter().map(|Size(bytes)| Case::new(bytes, rate)));
    for case in &mut cases {
        case.pass = one("pass", &case.pass.to_string());
        case.hit_percent = one("hits", "50");
        case.lengths = one("lengths", default_lengths);
        case.place = one("place", "ordered");
    }
    cases
}

/// Runs the cases that the arguments ask for.
pub fn compare<K: BenchKey>(key_type: &str, default_lengths: &str) {
    let mut contests = Vec::from_iter(cases(default_lengths).into_iter().map(Contest::<K>::new));
    if one("serve", "false") {
        return contests[0].serve();
    }
    let tasks_of =
        |index: usize| contests[index].tasks().into_iter().map(move |task| (index, task));
    let rows = Vec::from_iter((0..contests.len()).flat_map(tasks_of));
    let time = |row: usize| contests[rows[row].0].time(rows[row].1);
    let spreads = spreads_in_turn(rows.len(), one("rounds", "9"), time);

    println!(
        "keys,lengths,place,pass,rate,hit_percent,size,filter,operation,call,\
         ns_per_key,best,lower_quartile,upper_quartile,bytes,measured_rate,best_backend"
    );
    for ((index, Task { entrant, operation, call }), spread) in rows.into_iter().zip(spreads) {
        let Case { bytes: size, rate, hit_percent, pass, lengths, place } =
            contests[index].workload.case;
        let Entrant { name, bytes, rate: measured, .. } = &contests[index].entrants[entrant];
        let Spread { best, lower_quartile, median, upper_quartile } = spread;
        println!(
            "{key_type},{lengths},{},{pass},{rate},{hit_percent},{size},{name},{operation},{call},\
             {median:.3},{best:.3},{lower_quartile:.3},{upper_quartile:.3},{bytes},{measured:.3e},{}",
            place.name(),
            Backend::best()
        );
    }
}
