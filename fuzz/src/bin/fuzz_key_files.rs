//! The command's readers of lines, fields, CSV, JSON, comments and each type of key.
#![no_main]

use bloomline::{BloomFilter, KeyBatch};
use bloomline_cli::args::{Cli, Command};
use bloomline_cli::input::{Batch, Flow, Input, Wanted};
use bloomline_cli::keys::{Inserts, Scheme};
use clap::Parser;

/// The texts of the keys, or `None` if the file is refused. Each is also read as a key.
fn read(file: &[u8], options: &str) -> Option<Vec<Vec<u8>>> {
    let saved = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&saved, file).unwrap();
    let line = format!("bloomline query unused {} {options}", saved.path().display());
    let Command::Query(query) = Cli::parse_from(line.split_whitespace()).command else {
        unreachable!()
    };

    // With no type and no keys, a filter has its lines tried as many kinds.
    let rules = BloomFilter::new(1, 0.01).unwrap().key_rules();
    let scheme = Scheme::new(rules, &query.keys).unwrap();
    let wanted = Wanted { parents: query.subdomains, ..scheme.wanted };
    let (mut input, mut found) = (Input::to_insert(&query.keys, wanted).unwrap(), Vec::new());
    input.hide_progress();
    let work = |batch: &mut Batch, (probes, inserts): &mut (KeyBatch, Inserts)| {
        scheme.read_inserts(batch, inserts);
        scheme.read_probes(batch, probes);
        Ok(())
    };
    let scanned = input.scan("", work, |batch, _| {
        found.extend(batch.texts.iter().map(|text| text.to_vec()));
        Ok(Flow::Continue(()))
    });
    scanned.ok().map(|_| found)
}

const OPTIONS: [&str; 11] = [
    "",
    "--column key",
    "--column key --comment #; --skip-bad-lines",
    "--column key --delimiter space --type ip --skip-bad-lines",
    "--delimiter : --field 2 --type hex",
    "--type int32",
    "--type int64",
    "--type ip --skip-bad-lines",
    "--type time --encoding utf-16le",
    "--type domain --subdomains --skip-bad-lines",
    "--json-field a.b --skip-bad-lines",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((choice, text)) = bytes.split_first() else { return };
    // A first line keeps the text from being taken for gzip or UTF-16.
    let file = [b"key,other\n", text].concat();
    let has = |part: &[u8]| text.windows(part.len()).any(|window| window == part);
    match choice % 16 {
        // The peers keep a byte-order mark within a file, and spaces outside quotes.
        0 | 1 if has("\u{feff}".as_bytes()) || has(b" \"") || has(b"\" ") => {}
        0 => {
            // Only a tar archive is known by bytes past the first line.
            let Some(ours) = read(&file, "--type text --encoding bytes") else {
                return assert!(has(b"ustar"));
            };
            let lines = file.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
            assert_eq!(ours, Vec::from_iter(lines));
        }
        1 => {
            let Some(ours) = read(&file, "--column key --encoding bytes") else { return };
            let mut peer = csv::ReaderBuilder::new().flexible(true).from_reader(&file[..]);
            let theirs = peer.byte_records().map(|record| record.unwrap()[0].to_vec());
            // The peer keeps blank cells.
            assert!(ours.into_iter().eq(theirs.filter(|key| !key.trim_ascii().is_empty())));
        }
        other => _ = read(text, OPTIONS[usize::from(other - 2) % OPTIONS.len()]),
    }
});
