//! A peer in a process of its own: boost_peer.cpp, which describes the requests, or a copy of this
//! benchmark that was built for this CPU.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

pub struct Remote {
    process: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Remote {
    pub fn start(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap()).lines();
        Self { process, replies }
    }

    fn reply(&mut self) -> String {
        self.replies.next().expect("the peer's program ended").unwrap()
    }

    /// The name, bytes and measured rate of its next filter, until it is ready.
    pub fn next_filter(&mut self) -> Option<(String, usize, f64)> {
        let reply = self.reply();
        let [name, bytes, rate] = reply.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some((name.into(), bytes.parse().unwrap(), rate.parse().unwrap()))
    }

    pub fn send(&mut self, keys: &[u64]) {
        let bytes = Vec::from_iter(keys.iter().flat_map(|key| key.to_ne_bytes()));
        self.process.stdin.as_ref().unwrap().write_all(&bytes).unwrap();
    }

    pub fn time(&mut self, request: &str) -> f64 {
        writeln!(self.process.stdin.as_ref().unwrap(), "{request}").unwrap();
        self.reply().parse().unwrap()
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.process.wait().unwrap();
    }
}
