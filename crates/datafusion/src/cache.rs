//! Verified filters, so that a batch does not pay for reading one again.

use bloomline::{AnyFilter, Result, stored_digest};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// Past this it starts afresh, so it holds this much or one filter, whichever is more.
const MAX_BYTES: usize = 256 << 20;

/// About what a filter takes beside its stored bytes.
const ENTRY_BYTES: usize = 512;

#[derive(Default)]
pub(crate) struct Cache(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    by_digest: HashMap<u128, Arc<AnyFilter>>,
    bytes: usize,
}

impl Cache {
    /// Answers come from the verified copy, so damaged bytes that claim a known digest lose no key.
    pub fn open(&self, stored: &[u8]) -> Result<Arc<AnyFilter>> {
        let digest = stored_digest(stored)?;
        // Held while verifying, so that partitions which start together share one copy.
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(filter) = entries.by_digest.get(&digest) {
            return Ok(filter.clone());
        }
        let bytes = stored.len() + ENTRY_BYTES;
        if entries.bytes + bytes > MAX_BYTES {
            *entries = Entries::default();
        }
        let filter = Arc::new(AnyFilter::from_bytes(stored)?);
        entries.by_digest.insert(digest, filter.clone());
        entries.bytes += bytes;
        Ok(filter)
    }
}

impl std::fmt::Debug for Cache {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Cache").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use bloomline::BloomFilter;

    fn stored(key: &str) -> Vec<u8> {
        let mut filter = BloomFilter::new(1000, 1e-6).unwrap();
        filter.insert(key);
        filter.to_bytes()
    }

    #[test]
    fn a_filter_is_known_by_its_content() {
        let (cache, mut buffer) = (Cache::default(), stored("alice"));
        let alice = cache.open(&buffer).unwrap();
        assert!(Arc::ptr_eq(&alice, &cache.open(&stored("alice")).unwrap()));

        // The same address and length.
        buffer.copy_from_slice(&stored("bob"));
        assert!(cache.open(&buffer).unwrap().contains("bob"));
    }

    #[test]
    fn damaged_bytes_lose_no_key() {
        let (cache, mut damaged) = (Cache::default(), stored("alice"));
        let end = damaged.len() - 64;
        damaged[256..end].fill(0);
        damaged[256] = 0xff;
        assert!(cache.open(&damaged).is_err());
        cache.open(&stored("alice")).unwrap();
        assert!(cache.open(&damaged).unwrap().contains("alice"));
    }

    #[test]
    fn a_full_cache_starts_afresh() {
        let cache = Cache::default();
        let alice = cache.open(&stored("alice")).unwrap();
        cache.0.lock().unwrap().bytes = MAX_BYTES;
        cache.open(&stored("bob")).unwrap();
        assert_eq!(Arc::strong_count(&alice), 1);
    }
}
