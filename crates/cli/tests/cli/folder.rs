//! A scratch folder to run the command in.

use bloomline::AnyFilter;
use flate2::{Compression, write::GzEncoder};
use serde_json::Value;
use std::fmt::Display;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_bloomline");

pub struct Folder(tempfile::TempDir);

pub struct Outcome {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn load(&self, name: &str) -> AnyFilter {
        AnyFilter::load(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `args` is split at each space, so two in a row give an empty argument.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(args.split(' ')).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn spawn(&self, args: &str) -> Child {
        self.command(args).spawn().unwrap()
    }

    pub fn run(&self, args: &str) -> Outcome {
        Outcome::of(self.spawn(args))
    }

    pub fn pipe(&self, input: impl AsRef<[u8]>, args: &str) -> Outcome {
        let (mut child, input) = (self.spawn(args), input.as_ref());
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            // The command may stop reading early.
            scope.spawn(move || _ = stdin.write_all(input));
            Outcome::of(child)
        })
    }

    /// Builds `f` from a file and from a pipe, and compares it with the filter of just these keys.
    /// The options start with the type.
    #[track_caller]
    pub fn holds_exactly(
        &self,
        content: impl AsRef<[u8]>,
        options: &str,
        keys: impl IntoIterator<Item: Display>,
    ) {
        let (build, key_type) = ("build --force -r 1e-9 -o", options.split(' ').nth(1).unwrap());
        let mut exact = self.command(&format!("{build} exact -t {key_type}"));
        Outcome::of(
            exact.args(keys.into_iter().map(|key| format!("--key={key}"))).spawn().unwrap(),
        )
        .ok();
        self.write("list", &content);
        self.run(&format!("{build} f list {options}")).ok();
        self.pipe(content, &format!("{build} piped {options}")).ok();
        assert_eq!(self.load("f"), self.load("exact"), "{options}");
        assert_eq!(self.load("piped"), self.load("exact"), "{options}");
    }

    /// Runs a shell script with the command on its path.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Outcome {
        let bin = std::path::Path::new(PROGRAM).parent().unwrap();
        let mut shell = Command::new("bash");
        shell.args(["-ec", script]).current_dir(self.0.path());
        shell.env("PATH", format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()));
        Outcome::of(
            shell
                .stdin(Stdio::null())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        )
    }
}

impl Outcome {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        Self { status: output.status.code().unwrap(), stdout: output.stdout, stderr }
    }

    /// The output of a run that had this status, and no message.
    #[track_caller]
    pub fn exits(self, status: i32) -> String {
        assert_eq!((self.status, &*self.stderr), (status, ""));
        String::from_utf8(self.stdout).unwrap()
    }

    #[track_caller]
    pub fn ok(self) -> String {
        self.exits(0)
    }

    /// The output of a run that succeeded, and remarked on something.
    #[track_caller]
    pub fn notes(self, message: &str) -> String {
        assert!(self.stderr.contains(message), "no {message:?} in {:?}", self.stderr);
        Self { stderr: String::new(), ..self }.ok()
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    pub fn fails(self, message: &str) -> Self {
        assert!(self.stderr.contains(message), "no {message:?} in {:?}", self.stderr);
        assert_eq!(self.status, 2);
        self
    }
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn lines(keys: impl IntoIterator<Item: Display>) -> String {
    keys.into_iter().map(|key| format!("{key}\n")).collect()
}
