//! Opening a file or standard input as text.

use anyhow::{Context, Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use indicatif::ProgressBar;
use same_file::Handle;
use std::fs::{self, File};
use std::io::{self, BufReader, Cursor, IsTerminal, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

const DECODER_BUFFER_BYTES: usize = 256 << 10;
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// Files whose bytes would pass for lines, and make a filter of nonsense.
const NOT_TEXT: [(&[u8], &str); 7] = [
    (b"\x28\xb5\x2f\xfd", "compressed with zstd: pipe it through zstdcat"),
    (b"\xfd7zXZ\0", "compressed with xz: pipe it through xzcat"),
    (b"BZh91AY&SY", "compressed with bzip2: pipe it through bzcat"),
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive: pipe it through 7z e -so"),
    (b"PK\x03\x04", "a zip archive or a workbook: unpack it, or save it as CSV"),
    (b"PAR1\x15", "a Parquet file: export the column as text"),
    (b"\x89BLOOM\r", "a filter, where keys were expected"),
];

pub type Reader = Box<dyn Read + Send>;

pub struct Source {
    pub name: String,
    place: Place,
    /// Only a regular file has one.
    len: Option<u64>,
}

enum Place {
    /// Opened when its turn comes, since there may be thousands.
    Path(PathBuf),
    /// With the position where a regular file's keys start.
    Open(File, Option<u64>),
}

impl Source {
    pub fn new(path: &Path) -> Result<Self> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "standard input".into() } else { path.display().to_string() };
        let locate = || {
            if !is_stdin {
                return Ok((fs::metadata(path)?, Place::Path(path.into())));
            }
            let mut file = as_file(io::stdin())?;
            let metadata = file.metadata()?;
            let start = metadata.is_file().then(|| file.stream_position()).transpose()?;
            io::Result::Ok((metadata, Place::Open(file, start)))
        };
        let (metadata, place) = locate().with_context(|| name.clone())?;
        if metadata.is_dir() {
            bail!("{name}: this is a folder; name the files in it");
        }
        Ok(Self { name, place, len: metadata.is_file().then_some(metadata.len()) })
    }

    pub fn len(&self) -> Option<u64> {
        self.len
    }

    pub fn is_terminal(&self) -> bool {
        matches!(&self.place, Place::Open(file, _) if file.is_terminal())
    }

    pub fn is_same_file(&self, other: &Handle) -> bool {
        // Opening a pipe twice could lose its content.
        self.len.is_some()
            && self.file().and_then(Handle::from_file).is_ok_and(|ours| ours == *other)
    }

    /// Drains a pipe into a temporary file with no name.
    pub fn make_rereadable(&mut self) -> Result<()> {
        if self.len.is_none() {
            let spool = || {
                let mut copy = tempfile::tempfile()?;
                io::copy(&mut self.file()?, &mut copy).map(|len| (copy, len))
            };
            let (copy, len) = spool().with_context(|| {
                format!("{}: cannot keep a copy to count the keys; give --capacity", self.name)
            })?;
            (self.place, self.len) = (Place::Open(copy, Some(0)), Some(len));
        }
        Ok(())
    }

    /// Reads from the start, unpacking gzip and following a byte-order mark.
    pub fn open(&self, progress: &ProgressBar) -> Result<Reader> {
        let file = self.file()?;
        // A roomier pipe lets its writer run on while we work. Anything else refuses this.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&file, 1 << 20);
        let mut raw = progress.wrap_read(file);
        let head = read_head(&mut raw)?;
        if let Some((_, what)) = NOT_TEXT.iter().find(|(magic, _)| head.starts_with(magic)) {
            bail!("this is {what}");
        }
        let (is_gzip, is_too_short_for_bom) = (head.starts_with(GZIP_MAGIC), head.len() < 3);
        let mut reader: Reader = Box::new(Cursor::new(head).chain(raw));
        if is_gzip {
            let buffered = BufReader::with_capacity(DECODER_BUFFER_BYTES, reader);
            reader = Box::new(MultiGzDecoder::new(buffered));
        } else if is_too_short_for_bom {
            // The decoder would hold back this line's answer until a third byte came.
            return Ok(reader);
        }
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.utf8_passthru(true).strip_bom(true);
        Ok(Box::new(decoder.build_with_buffer(reader, vec![0; DECODER_BUFFER_BYTES])?))
    }

    fn file(&self) -> io::Result<File> {
        match &self.place {
            Place::Path(path) => File::open(path),
            Place::Open(file, start) => {
                let mut file = file.try_clone()?;
                start.map(|start| file.seek(SeekFrom::Start(start))).transpose()?;
                Ok(file)
            }
        }
    }
}

/// Reads enough for any magic number, but never waits for a second line.
fn read_head(reader: &mut impl Read) -> io::Result<Vec<u8>> {
    let (mut head, mut len) = ([0; 16], 0);
    while len < head.len() && !head[..len].iter().any(|&byte| super::lines::is_end(byte)) {
        match reader.read(&mut head[len..])? {
            0 => break,
            read => len += read,
        }
    }
    Ok(head[..len].to_vec())
}

/// A standard stream, unbuffered.
#[cfg(unix)]
pub fn as_file(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
pub fn as_file(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}
