//! A small store of sorted tables, with a filter for each. A look-up hashes its key once, and reads
//! only the tables that may hold it.
//!
//! The filters stay as stored bytes, as they would in a block cache. They are verified once, on the
//! way in, and each look-up then opens a view of them in a few nanoseconds.

use bloomline::{BloomFilter, BloomView, KeyHash};
use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Writes the rows as sorted `key<TAB>value` lines, and their filter beside them.
fn write_table(path: &Path, rows: &BTreeMap<String, String>) -> Result<()> {
    fs::write(
        path,
        String::from_iter(rows.iter().map(|(key, value)| format!("{key}\t{value}\n"))),
    )?;
    let mut filter = BloomFilter::new(rows.len(), 0.01)?;
    filter.extend(rows.keys());
    Ok(filter.save(path.with_extension("bloom"))?)
}

struct Store {
    /// Newest first.
    tables: Vec<(PathBuf, Vec<u8>)>,
    reads: usize,
    reads_saved: usize,
}

impl Store {
    fn open(paths: &[PathBuf]) -> Result<Self> {
        let open = |path: &PathBuf| {
            let filter = fs::read(path.with_extension("bloom"))?;
            BloomView::from_bytes(&filter)?;
            Ok((path.clone(), filter))
        };
        Ok(Self {
            tables: paths.iter().rev().map(open).collect::<Result<_>>()?,
            reads: 0,
            reads_saved: 0,
        })
    }

    fn get(&mut self, key: &str) -> Result<Option<String>> {
        // These filters have no text rule or key type. If they had, `filter.hash(key)?` would apply it.
        let hash = KeyHash::of(key);
        for (path, filter) in &self.tables {
            if !BloomView::from_bytes_unverified(filter)?.contains(&hash) {
                self.reads_saved += 1;
                continue;
            }
            self.reads += 1;
            let table = fs::read_to_string(path)?;
            let rows = Vec::from_iter(table.lines().filter_map(|line| line.split_once('\t')));
            if let Ok(row) = rows.binary_search_by_key(&key, |&(key, _)| key) {
                return Ok(Some(rows[row].1.into()));
            }
        }
        Ok(None)
    }
}

fn main() -> Result<()> {
    const TABLES: usize = 20;
    const USERS: usize = 10_000;
    let folder = tempfile::tempdir()?;
    let paths = Vec::from_iter((0..TABLES).map(|table| folder.path().join(format!("{table}.tsv"))));
    let row = |user| (format!("user{user}"), format!("balance {}", user * 7));
    for (table, path) in paths.iter().enumerate() {
        write_table(path, &(table..USERS).step_by(TABLES).map(row).collect())?;
    }

    let mut store = Store::open(&paths)?;
    for user in (0..2 * USERS).step_by(13) {
        let (key, value) = row(user);
        assert_eq!(store.get(&key)?, (user < USERS).then_some(value));
    }
    let Store { reads, reads_saved, .. } = store;
    println!("{reads} table reads, where {} would be needed without filters", reads + reads_saved);
    Ok(())
}
