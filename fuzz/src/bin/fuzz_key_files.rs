//! The command's readers of lines, fields, CSV, numbers and hex.
#![no_main]

use bloomline::TextRule;
use bloomline_cli::args::{Cli, Command};
use bloomline_cli::input::Input;
use bloomline_cli::keys::{Hashes, Keys, Scheme};
use clap::Parser;

/// The keys that are bytes, or `None` if the file is refused. Text is also tried as a number.
fn read(file: &[u8], options: &str) -> Option<Vec<Vec<u8>>> {
    let saved = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&saved, file).unwrap();
    let line = format!("bloomline add unused {} {options}", saved.path().display());
    let Command::Add(add) = Cli::parse_from(line.split_whitespace()).command else {
        unreachable!()
    };

    let (mut input, mut found) =
        (Input::new(&add.keys, Scheme::new(&add.keys)).unwrap(), Vec::new());
    input.hide_progress();
    let collect = |keys: Keys| {
        Scheme::stored(b"", TextRule::NONE).hash(keys, &mut Hashes::default());
        if let Keys::Bytes(keys) = keys {
            found.extend(keys.iter().map(|key| key.to_vec()));
        }
    };
    input.for_each("", collect).ok().map(|_| found)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((choice, text)) = bytes.split_first() else { return };
    // A first line keeps the text from being taken for gzip or UTF-16.
    let file = [b"key,other\n", text].concat();
    match choice % 6 {
        0 => {
            let lines = file.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
            assert_eq!(read(&file, "").unwrap(), Vec::from_iter(lines));
        }
        1 => {
            let Some(ours) = read(&file, "--column key") else { return };
            let mut peer = csv::ReaderBuilder::new().flexible(true).from_reader(&file[..]);
            let theirs = peer.byte_records().map(|record| record.unwrap()[0].to_vec());
            // The peer keeps blank rows.
            let is_filled = |key: &Vec<u8>| !key.trim_ascii().is_empty();
            assert!(ours.into_iter().filter(is_filled).eq(theirs.filter(is_filled)));
        }
        2 => _ = read(text, "--column key"),
        3 => _ = read(text, "--delimiter : --field 2 --type hex"),
        4 => _ = read(text, "--type int32"),
        _ => _ = read(text, "--type int64"),
    }
});
