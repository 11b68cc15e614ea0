//! The filter that stays in its file.

use super::keys;
use super::owned::AnyFilter;
use crate::error::Result;
use crate::format::{Lookup, Stored};
use crate::key::{Key, KeyHash, KeyRules, TextRule};
use crate::sizing::Plan;
use core::fmt;
use std::path::Path;

/// Answers a few keys from a stored filter of any kind and size, without loading it.
///
/// A look-up reads and verifies only the 64 KiB chunks that hold the key's bits, so it never
/// answers from damaged bytes. For more keys than the file has chunks, load the filter instead.
///
/// ```
/// use bloomline::{BloomFilter, FilterFile};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("keys.bloom");
/// let mut filter = BloomFilter::new(1000, 0.01)?;
/// filter.insert("alice");
/// filter.save(&path)?;
/// assert!(FilterFile::open(&path)?.contains("alice")?);
/// # Ok::<(), bloomline::Error>(())
/// ```
pub struct FilterFile(Lookup);

impl FilterFile {
    /// Opens a file, and verifies its header, length and metadata.
    ///
    /// # Errors
    /// If those are wrong, or the file is not a regular one or cannot be read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Lookup::open(path.as_ref()).map(Self).map_err(|error| error.in_file(path.as_ref()))
    }

    /// Says whether the key may have been inserted. `false` is certain.
    ///
    /// # Errors
    /// If the filter's declared type does not take the key, or a chunk that the answer needs is
    /// damaged or cannot be read.
    pub fn contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool> {
        keys::try_contains(self.key_rules(), key, |hash| {
            self.0.contains(hash).map_err(|error| error.in_file(&self.0.path))
        })
    }

    /// The hash under which the filter holds a key.
    pub fn hash<K: Key + ?Sized>(&self, key: &K) -> KeyHash {
        KeyHash(self.key_rules().admit(key).0)
    }

    /// An empty filter with the same parameters, which merges with this one.
    ///
    /// # Errors
    /// If memory runs out.
    #[inline]
    pub fn empty_like(&self) -> Result<AnyFilter> {
        Stored::empty_under(&self.0.header).map(|core| AnyFilter { core })
    }

    /// Says whether the filter keeps only its latest keys.
    #[inline]
    pub fn is_window(&self) -> bool {
        self.0.header.window.is_some()
    }

    /// Says whether the filter counts its keys.
    #[inline]
    pub fn is_counting(&self) -> bool {
        self.0.header.spilled.is_some()
    }

    /// The parameters of each stage. Only a growing filter has more than one.
    #[inline]
    pub fn plans(&self) -> impl ExactSizeIterator<Item = Plan> {
        self.0.header.plans()
    }

    /// How the filter reads keys.
    #[inline]
    pub fn key_rules(&self) -> KeyRules {
        let header = &self.0.header;
        header.first.key_rules(header.text_rule, header.held)
    }

    /// What the filter does to text before hashing.
    #[inline]
    pub fn text_rule(&self) -> TextRule {
        self.0.header.text_rule
    }

    /// The caller's bytes that are stored with the filter.
    #[inline]
    pub fn metadata(&self) -> &[u8] {
        &self.0.metadata
    }
}

impl fmt::Debug for FilterFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FilterFile").field(&self.0.path).finish()
    }
}
