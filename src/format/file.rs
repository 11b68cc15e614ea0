//! Saving, loading and mapping files.

use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::filter::traits::{Native, Store};
use crate::memory::Memory;
use std::fs::File;
use std::io::Read;
use std::path::Path;

impl<C: Store> Filter<C> {
    /// Writes the filter to a file, atomically and durably: after a crash or a full disk, the path
    /// holds the whole old file or the whole new one.
    ///
    /// A replaced file keeps its permissions, and a symbolic link is followed. A killed process may
    /// leave a `.bloomline-*.tmp` file in the same folder.
    ///
    /// # Errors
    /// If writing fails, or the path names something other than a regular file.
    ///
    /// ```
    /// use bloomline::BloomFilter;
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("keys.bloom");
    /// let filter = BloomFilter::new(100, 0.01)?;
    /// filter.save(&path)?;
    /// assert_eq!(BloomFilter::load(&path)?, filter);
    /// # Ok::<(), bloomline::Error>(())
    /// ```
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        crate::PendingFile::create(path)?.commit_with(|file| self.write_to(file))
    }

    /// [`save`](Self::save) that fails if the file exists.
    pub fn save_new(&self, path: impl AsRef<Path>) -> Result<()> {
        crate::PendingFile::create_new(path)?.commit_with(|file| self.write_to(file))
    }
}

impl<C: Native<Memory = Memory>> Filter<C> {
    /// Reads a file that [`save`](Self::save) wrote, and verifies every byte.
    ///
    /// # Errors
    /// As [`from_bytes`](Self::from_bytes), or if reading fails. The message names the file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let load = || {
            let mut file = File::open(&path)?;
            let metadata = file.metadata()?;
            let filter = Self::read_known(&file, metadata.is_file().then_some(metadata.len()))?;
            match file.read(&mut [0])? {
                0 => Ok(filter),
                _ => Err(Error::malformed("more bytes follow the filter")),
            }
        };
        load().map_err(|error| error.in_file(path.as_ref()))
    }
}

#[cfg(feature = "mmap")]
#[allow(unsafe_code)]
mod mapped {
    use super::super::read::Verify;
    use super::*;

    impl<C: Native<Memory = Memory>> Filter<C> {
        /// Maps a file read-only, so that processes share its pages, and verifies every byte. The
        /// first write makes a private copy, and never changes the file.
        ///
        /// # Safety
        /// Nothing may change or truncate the file while this filter or a clone lives.
        /// [`save`](Self::save) to the same path is fine, since it puts a new file there.
        ///
        /// # Errors
        /// As [`load`](Self::load).
        pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
            // SAFETY: the caller's promise is the same as ours.
            unsafe { Self::map_with(path.as_ref(), Verify::All) }
        }

        /// [`map`](Self::map) that verifies only the header and the length, and so opens at once.
        /// Damaged blocks lose keys.
        ///
        /// # Safety
        /// As [`map`](Self::map).
        pub unsafe fn map_unverified(path: impl AsRef<Path>) -> Result<Self> {
            // SAFETY: the caller's promise is the same as ours.
            unsafe { Self::map_with(path.as_ref(), Verify::Header) }
        }

        /// # Safety
        /// As [`map`](Self::map).
        unsafe fn map_with(path: &Path, verify: Verify) -> Result<Self> {
            // SAFETY: the caller promises that the file stays as it is.
            let map = File::open(path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
            let filter = map
                .map_err(Error::from)
                .and_then(|map| Self::sharing(Memory::sharing(map), verify));
            filter.map_err(|error| error.in_file(path))
        }
    }
}
