//! The command's readers of lines, fields, CSV and JSON, and the reading of text as each key type.
#![no_main]

use bloomline::AnyFilter;
use bloomline_cli::args::{Cli, Command};
use bloomline_cli::input::{Batch, Flow, Input};
use bloomline_cli::keys::{Inserts, Scheme};
use clap::Parser;

/// The keys' texts, or `None` if the file is refused.
fn read(file: &[u8], options: &str) -> Option<Vec<Vec<u8>>> {
    let saved = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&saved, file).unwrap();
    let line = format!("bloomline add unused {} {options}", saved.path().display());
    let Command::Add(add) = Cli::parse_from(line.split_whitespace()).command else {
        unreachable!()
    };

    let scheme = Scheme::new(AnyFilter::new(1, 0.5).unwrap().key_rules(), &add.keys).unwrap();
    let (mut input, mut texts) = (Input::new(&add.keys, scheme.wanted).unwrap(), Vec::new());
    input.hide_progress();
    let work = |batch: &mut Batch, inserts: &mut Inserts| {
        scheme.read_inserts(batch, inserts);
        Ok(())
    };
    let collect = |batch: &Batch, _: &Inserts| {
        texts.extend(batch.texts.iter().map(|text| text.to_vec()));
        Ok(Flow::Continue(()))
    };
    input.scan("", work, collect).ok().map(|_| texts)
}

/// These are checked only for panics and memory faults.
const OTHER_OPTIONS: [&str; 10] = [
    "--column key --comment #",
    "--column key --encoding windows-1252",
    "--json-field a.b --skip-bad-lines",
    "--delimiter : --field 2 --type hex",
    "--type int32",
    "--type int64 --skip-bad-lines",
    "--type ip --skip-bad-lines",
    "--type time --skip-bad-lines",
    "--type domain --skip-bad-lines",
    "--field 1",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, text)) = bytes.split_first() else { return };
    // A first line keeps the text from being taken for gzip or UTF-16.
    let file = [b"key,other\n", text].concat();
    // The command drops byte-order marks, and the peers below do not.
    let has_mark = text.windows(3).any(|bytes| bytes == "\u{feff}".as_bytes());
    let is_filled = |key: &Vec<u8>| !key.trim_ascii().is_empty();
    match usize::from(choice) % (OTHER_OPTIONS.len() + 2) {
        0 => {
            let Some(ours) = read(&file, "").filter(|_| !has_mark) else { return };
            let lines = file.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
            assert_eq!(ours, Vec::from_iter(lines));
        }
        1 => {
            let Some(ours) = read(&file, "--column key") else { return };
            // Only the command takes a quote that follows blanks to open a field.
            if has_mark || text.windows(2).any(|pair| matches!(pair, [b' ' | b'\t', b'"'])) {
                return;
            }
            let mut peer = csv::ReaderBuilder::new().flexible(true).from_reader(&file[..]);
            let theirs = peer.byte_records().map(|record| record.unwrap()[0].to_vec());
            // The peer keeps blank rows.
            assert!(ours.into_iter().filter(is_filled).eq(theirs.filter(is_filled)));
        }
        other => _ = read(text, OTHER_OPTIONS[other - 2]),
    }
});
