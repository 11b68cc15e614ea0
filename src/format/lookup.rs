//! Probing a file without loading it.

use super::header::Header;
use super::seal::{self, CHECKSUM_BYTES, CHUNK_BYTES};
use super::stream::read_header;
use crate::array::Array;
use crate::error::{Error, Result};
use crate::simd::BLOCK_BYTES;
use crate::simd::scattered::is_set;
use crate::sizing::Plan;
use alloc::{vec, vec::Vec};
use std::fs::File;
use std::path::{Path, PathBuf};

pub(crate) struct Lookup {
    #[cfg(unix)]
    file: File,
    #[cfg(not(unix))]
    file: std::sync::Mutex<File>,
    pub path: PathBuf,
    pub header: Header,
    header_bytes: Vec<u8>,
    pub metadata: Vec<u8>,
}

impl Lookup {
    pub fn open(path: &Path) -> Result<Self> {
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
            let metadata = opened.read_chunk(opened.header.sections().count() - 1, 0)?;
            opened.metadata = opened.header.migrate(&metadata).to_vec();
        }
        Ok(opened)
    }

    pub fn contains(&self, hash: u64) -> Result<bool> {
        for (stage, plan) in self.header.plans().enumerate() {
            if self.stage_contains(stage, plan, hash)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn stage_contains(&self, stage: usize, plan: Plan, hash: u64) -> Result<bool> {
        const CHUNK_BITS: u64 = CHUNK_BYTES as u64 * 8;
        const BLOCK_BITS: u64 = BLOCK_BYTES as u64 * 8;
        // Any other stage is read as a window of one generation.
        let (plan, generations) = match self.header.window {
            Some(window) => (Plan { blocks: window.blocks, ..plan }, window.generations.into()),
            None => (plan, 1),
        };
        let mut positions = Vec::new();
        Array::new(plan, ()).for_each_position(hash, |position| positions.push(position));
        positions.sort_unstable();
        let mut chunk = (u64::MAX, Vec::new());
        'blocks: for bits in positions.chunk_by(|a, b| a / BLOCK_BITS == b / BLOCK_BITS) {
            for generation in 0..generations {
                let start = (bits[0] / BLOCK_BITS * generations + generation) * BLOCK_BITS;
                if chunk.0 != start / CHUNK_BITS {
                    chunk = (start / CHUNK_BITS, self.read_chunk(stage, start / CHUNK_BITS)?);
                }
                if bits.iter().all(|bit| is_set(&chunk.1, start % CHUNK_BITS + bit % BLOCK_BITS)) {
                    continue 'blocks;
                }
            }
            return Ok(false);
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
        self.read_at(&mut checksum, self.header.checksums().0 + index * CHECKSUM_BYTES as u64)?;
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
