//! Probing a file without loading it.

use super::header::Header;
use super::seal::{self, CHECKSUM_BYTES, CHUNK_BYTES};
use super::stream::read_header;
use crate::array::Array;
use crate::error::{Error, Result};
use crate::key::{Key, TextRule};
use crate::simd::scattered::is_set;
use crate::sizing::Plan;
use alloc::{vec, vec::Vec};
use core::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};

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
pub struct FilterFile {
    #[cfg(unix)]
    file: File,
    #[cfg(not(unix))]
    file: std::sync::Mutex<File>,
    path: PathBuf,
    header: Header,
    header_bytes: Vec<u8>,
    metadata: Vec<u8>,
}

impl FilterFile {
    /// Opens a file, and verifies its header, length and metadata.
    ///
    /// # Errors
    /// If those are wrong, or the file is not a regular one or cannot be read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let open = |path: &Path| {
            let mut file = File::open(path)?;
            let metadata = file.metadata()?;
            if !metadata.is_file() {
                return Err(Error::parameter("look-ups need a regular file"));
            }
            let (header, header_bytes) = read_header(&mut file)?;
            header.check_total_len(metadata.len())?;
            #[cfg(not(unix))]
            let file = std::sync::Mutex::new(file);
            let mut opened =
                Self { file, path: path.into(), header, header_bytes, metadata: Vec::new() };
            if opened.header.metadata_len > 0 {
                opened.metadata = opened.read_chunk(opened.header.plans.len(), 0)?;
            }
            Ok(opened)
        };
        open(path.as_ref()).map_err(|error| error.in_file(path.as_ref()))
    }

    /// Says whether the key may have been inserted, after applying the file's text rule.
    ///
    /// # Errors
    /// If a chunk that the answer needs is damaged or cannot be read.
    pub fn contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool> {
        let hash = key.key_hash(self.header.rule).to_raw();
        for stage in (0..self.header.plans.len()).rev() {
            if self.stage_contains(stage, hash).map_err(|error| error.in_file(&self.path))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The parameters of each stage. Only a growing filter has more than one.
    pub fn plans(&self) -> impl ExactSizeIterator<Item = Plan> {
        self.header.plans.iter().copied()
    }

    /// What the filter does to text before hashing.
    pub fn text_rule(&self) -> TextRule {
        self.header.rule
    }

    /// The caller's bytes that are stored with the filter.
    pub fn metadata(&self) -> &[u8] {
        &self.metadata
    }

    fn stage_contains(&self, stage: usize, hash: u64) -> Result<bool> {
        const CHUNK_BITS: u64 = CHUNK_BYTES as u64 * 8;
        let mut positions = Vec::new();
        Array::new(self.header.plans[stage], ())
            .for_each_position(hash, |position| positions.push(position));
        positions.sort_unstable();
        for positions in positions.chunk_by(|a, b| a / CHUNK_BITS == b / CHUNK_BITS) {
            let chunk = self.read_chunk(stage, positions[0] / CHUNK_BITS)?;
            if !positions.iter().all(|position| is_set(&chunk, position % CHUNK_BITS)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn read_chunk(&self, section: usize, chunk: u64) -> Result<Vec<u8>> {
        const CHUNK: u64 = CHUNK_BYTES as u64;
        let earlier = || self.header.sections().take(section);
        let start = self.header.len() as u64 + earlier().sum::<u64>() + chunk * CHUNK;
        let index = earlier().map(|len| len.div_ceil(CHUNK)).sum::<u64>() + chunk;
        let left = self.header.sections().nth(section).unwrap_or(0) - chunk * CHUNK;

        let (mut bytes, mut checksum) = (vec![0; left.min(CHUNK) as usize], [0; CHECKSUM_BYTES]);
        self.read_at(&mut bytes, start)?;
        self.read_at(&mut checksum, self.header.body_end() + index * CHECKSUM_BYTES as u64)?;
        if seal::checksum(&self.header_bytes, index, &bytes) != checksum {
            return Err(seal::damaged_chunk(index));
        }
        Ok(bytes)
    }

    #[cfg(unix)]
    fn read_at(&self, bytes: &mut [u8], offset: u64) -> std::io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(&self.file, bytes, offset)
    }

    #[cfg(not(unix))]
    fn read_at(&self, bytes: &mut [u8], offset: u64) -> std::io::Result<()> {
        use std::io::{Read, Seek, SeekFrom};
        let mut file = self.file.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(bytes)
    }
}

impl fmt::Debug for FilterFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FilterFile").field(&self.path).finish()
    }
}
