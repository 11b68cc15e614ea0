//! A filter that is not loaded for the sake of a few keys.

use anyhow::{Result, anyhow, bail};
use bloomline::{AnyFilter, FilterFile, KeyBatch, KeyRules, bitmap};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// A look-up in the file costs less than loading this much of it.
const BYTES_PER_LOOKUP: u64 = 256 << 10;

/// Answers the first keys from the file, and loads it once that is the quicker way.
pub struct LazyFilter<'a> {
    path: &'a Path,
    pub rules: KeyRules,
    /// `None` for a pipe, which is loaded at once.
    file: Option<FilterFile>,
    lookups_left: AtomicU64,
    loaded: OnceLock<Result<AnyFilter>>,
}

impl<'a> LazyFilter<'a> {
    pub fn open(path: &'a Path) -> bloomline::Result<Self> {
        let len = path.metadata().ok().filter(|file| file.is_file()).map_or(0, |file| file.len());
        let lookups_left = AtomicU64::new(len / BYTES_PER_LOOKUP);
        if len < BYTES_PER_LOOKUP {
            let filter = AnyFilter::load(path)?;
            let rules = filter.key_rules();
            return Ok(Self { path, rules, file: None, lookups_left, loaded: Ok(filter).into() });
        }
        let file = FilterFile::open(path)?;
        let rules = file.key_rules();
        Ok(Self { path, rules, file: Some(file), lookups_left, loaded: OnceLock::new() })
    }

    /// Marks the rows that are found, in a bitmap that is clear.
    pub fn probe(&self, keys: &KeyBatch, found: &mut [u64]) -> Result<()> {
        let hashes = keys.hashes();
        let spend = |left: u64| left.checked_sub(hashes.len() as u64);
        if let (Some(file), None) = (&self.file, self.loaded.get())
            && self.lookups_left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend).is_ok()
        {
            let mut hits = vec![0; bitmap::words(hashes.len())];
            for (index, hash) in hashes.iter().enumerate() {
                if file.contains(hash)? {
                    bitmap::set(&mut hits, index);
                }
            }
            keys.spread(&hits, found);
        } else {
            let loaded = self.loaded.get_or_init(|| self.load());
            keys.contains(loaded.as_ref().map_err(|error| anyhow!("{error}"))?, found);
        }
        Ok(())
    }

    fn load(&self) -> Result<AnyFilter> {
        let filter = AnyFilter::load(self.path)?;
        let rules = filter.key_rules();
        // Under a declared type, the first keys that are added change the kinds, and nothing else.
        let is_alike = rules.key_type().is_some()
            && self.rules.kinds().is_empty()
            && (rules.key_type(), rules.text_rule())
                == (self.rules.key_type(), self.rules.text_rule());
        if rules != self.rules && !is_alike {
            bail!("{} was replaced by a filter that reads keys differently", self.path.display());
        }
        Ok(filter)
    }
}
