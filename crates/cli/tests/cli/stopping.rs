//! However `dedup` stops, its state holds no key whose line was not written.

use crate::folder::{Folder, Outcome, lines};
use rustix::process::{Pid, Signal, kill_process};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::time::Duration;

const COUNT: usize = 100_000;
const SIZES: [&str; 3] = ["-r 1e-9", "-n 200k", "--window 200k"];

fn with_input() -> Folder {
    let folder = Folder::new();
    folder.write("in", lines(0..COUNT));
    folder
}

/// How many keys the state holds, which must be the input's first.
#[track_caller]
fn held(folder: &Folder) -> usize {
    let found = String::from_utf8(folder.run("query s in").stdout).unwrap();
    let count = found.lines().count();
    assert!(found == lines(0..count));
    count
}

fn wait_until(is_so: impl Fn() -> bool) {
    for _ in 0..3000 {
        if is_so() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it never happened");
}

/// Keeps its pipes open meanwhile.
#[track_caller]
fn stop(child: &mut Child, signal: Signal) {
    let _input = child.stdin.take();
    kill_process(Pid::from_child(child), signal).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
}

#[test]
fn a_signal_saves_it_while_it_waits_for_input() {
    for signal in [Signal::INT, Signal::TERM] {
        let folder = with_input();
        let mut child = folder.spawn("dedup --state s --save-every 1000");
        child.stdin.as_ref().unwrap().write_all(b"0\n1\n2").unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0; 4]).unwrap();
        stop(&mut child, signal);
        assert_eq!(held(&folder), 2);
        assert_eq!(folder.names(), ["in", "s"]);
    }
}

#[test]
fn a_signal_saves_exactly_the_lines_that_a_stalled_reader_was_sent() {
    for size in SIZES {
        let folder = with_input();
        let mut child = folder.spawn(&format!("dedup in --state s --save-every 1000 {size}"));
        let mut stdout = child.stdout.take().unwrap();
        wait_until(|| rustix::io::ioctl_fionread(&stdout).unwrap() > 0);
        std::thread::sleep(Duration::from_millis(100));
        stop(&mut child, Signal::TERM);
        let mut printed = String::new();
        stdout.read_to_string(&mut printed).unwrap();
        assert!(printed == lines(0..held(&folder)) && held(&folder) < COUNT);
        assert!(printed + &folder.run("dedup in --state s").ok() == lines(0..COUNT));
    }
}

#[test]
fn a_long_stream_is_saved_on_the_way_and_a_kill_loses_no_line() {
    let folder = with_input();
    let mut child = folder.spawn("dedup in --state s --save-every 0.05");
    wait_until(|| folder.path("s").exists() && held(&folder) > 0);
    stop(&mut child, Signal::KILL);
    let printed = std::io::read_to_string(child.stdout.take().unwrap()).unwrap();
    assert!(printed.starts_with(&lines(0..held(&folder))) && printed.ends_with('\n'));
}

#[test]
fn a_reader_that_leaves_ends_it_quietly() {
    let folder = with_input();
    for args in ["dedup in", "dedup in --state s"] {
        let mut child = folder.spawn(args);
        let first = BufReader::new(child.stdout.take().unwrap()).lines().next();
        assert_eq!(first.unwrap().unwrap(), "0");
        Outcome::of(child).ok();
    }
    assert!((1..COUNT).contains(&held(&folder)));

    let (folder, (reader, writer)) = (with_input(), std::io::pipe().unwrap());
    drop(reader);
    Outcome::of(folder.command("dedup in --state s").stdout(writer).spawn().unwrap()).ok();
    assert!(held(&folder) == 0);
}

#[test]
fn a_full_disk_under_the_output_keeps_just_the_whole_lines() {
    for size in ["-n 50k", "--window 50k"] {
        let folder = with_input();
        folder.shell("bloomline dedup in >/dev/full").fails("standard output: No space left");
        // The state fits under the limit, which comes in the middle of a line.
        folder.write("out", vec![b'\n'; (2 << 20) - 1001]);
        let script =
            format!("trap '' XFSZ; ulimit -f 2048; bloomline dedup in --state s {size} >>out");
        folder.shell(&script).fails("standard output: File too large");
        let printed = String::from_utf8(folder.read("out")).unwrap();
        let (whole, cut) = printed.trim_start().rsplit_once('\n').unwrap();
        assert!(!cut.is_empty() && format!("{whole}\n") == lines(0..held(&folder)));
    }
}

#[test]
fn a_full_disk_under_the_state_is_an_error_that_leaves_the_old_one() {
    let folder = with_input();
    let limited = "trap '' XFSZ; ulimit -f 8; bloomline dedup --state s";
    assert!(folder.shell(&format!("{limited} -k 0")).fails("s: File too large").stdout.is_empty());
    folder.run("dedup --state s -k 0").ok();
    folder.shell(&format!("{limited} -k 1")).fails("the state was not saved");
    // A stream that never ends must not go on unsaved.
    let endless = format!("mkfifo fifo; exec 3<>fifo; echo 1 >&3; {limited} --save-every 0 <fifo");
    folder.shell(&endless).fails("the state was not saved");
    assert_eq!(held(&folder), 1);
}
