//! From a file's bytes to its text.

use super::search::is_line_end;
use crate::args::Encoding;
use anyhow::{Result, bail};
use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::GzDecoder;
use std::io::{self, BufRead, BufReader, Cursor, Read};

pub type Reader = Box<dyn Read + Send>;

const DECODER_BUFFER_BYTES: usize = 256 << 10;
const HEAD_BYTES: usize = 4096;
const MAX_GZIP_LAYERS: usize = 4;

/// Unpacks gzip, and decodes to UTF-8 by the byte-order mark or else the `encoding`.
pub fn text(mut reader: Reader, encoding: Option<Encoding>) -> Result<Reader> {
    for _ in 0..=MAX_GZIP_LAYERS {
        let head = read_head(&mut reader)?;
        reader = Box::new(Cursor::new(head.clone()).chain(reader));
        if head.starts_with(b"\x1f\x8b") {
            let buffered = BufReader::with_capacity(DECODER_BUFFER_BYTES, reader);
            reader = Box::new(Gzip(Some(GzDecoder::new(buffered))));
            continue;
        }
        if let Some(what) = known_format(&head) {
            bail!("this is {what}");
        }
        let encoding = match encoding {
            Some(Encoding::Named(encoding)) => Some(encoding),
            None if is_binary(&head) => bail!(
                "this is not text. Unpack it, or give its --encoding, such as utf-16le; \
                 --encoding bytes takes its lines as they are"
            ),
            _ => None,
        };
        // The decoder would hold back a short line's answer until a third byte came.
        if encoding.is_none() && head.len() < 3 {
            return Ok(reader);
        }
        let mut decoder = DecodeReaderBytesBuilder::new();
        let encoding =
            encoding.filter(|&encoding| encoding != UTF_8 && !has_byte_order_mark(&head));
        decoder.encoding(encoding).utf8_passthru(true).strip_bom(true);
        return Ok(Box::new(decoder.build_with_buffer(reader, vec![0; DECODER_BUFFER_BYTES])?));
    }
    bail!("this is gzip within gzip, more than {MAX_GZIP_LAYERS} times: unpack it first")
}

/// Reads enough to tell what a file is, but never waits for a second line.
fn read_head(reader: &mut impl Read) -> io::Result<Vec<u8>> {
    let (mut head, mut len) = ([0; HEAD_BYTES], 0);
    while len < head.len() && !head[..len].iter().copied().any(is_line_end) {
        match reader.read(&mut head[len..])? {
            0 => break,
            read => len += read,
        }
    }
    Ok(head[..len].to_vec())
}

/// Files whose bytes would pass for lines, and make a filter of nonsense.
///
/// Libraries of such signatures also match text: to them `BMW` starts a bitmap.
fn known_format(head: &[u8]) -> Option<&'static str> {
    Some(match head {
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            "compressed with zstd: pipe it through zstdcat"
        }
        [0x04, 0x22, 0x4d, 0x18, ..] | [0x02, 0x21, 0x4c, 0x18, ..] => {
            "compressed with LZ4: pipe it through lz4cat"
        }
        [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..]
            if rest.starts_with(b"1AY&SY") || rest.starts_with(b"\x17rE8P\x90") =>
        {
            "compressed with bzip2: pipe it through bzcat"
        }
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            "UTF-32: pipe it through iconv -f UTF-32 -t UTF-8"
        }
        _ if matches!(head.get(257..263), Some(b"ustar\0" | b"ustar ")) && head.contains(&0) => {
            "a tar archive: pipe it through tar -xO, or tar -xzO if it is compressed"
        }
        _ => return SIGNATURES.iter().find(|(magic, _)| head.starts_with(magic)).map(|it| it.1),
    })
}

const SIGNATURES: &[(&[u8], &str)] = &[
    (b"\xfd7zXZ\0", "compressed with xz: pipe it through xzcat"),
    (b"\x5d\0\0", "compressed with LZMA: pipe it through xzcat"),
    (b"\x1f\x9d", "compressed with compress: pipe it through zcat"),
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive: pipe it through 7z e -so"),
    (b"Rar!\x1a\x07", "a RAR archive: unpack it"),
    (b"PK\x03\x04", "a zip archive or a workbook: unpack it, or save it as CSV"),
    (b"\xd0\xcf\x11\xe0", "an Office file: save it as CSV"),
    (b"PAR1\x15", "a Parquet file: export the column as text"),
    (b"ARROW1\0", "a Feather or Arrow file: export the column as text"),
    (b"FEA1\0", "a Feather file: export the column as text"),
    (b"\x93NUMPY", "a NumPy array: export it as text"),
    (b"SQLite format 3\0", "an SQLite database: export the column as text"),
    (b"\x89BLOOM\r", "a filter, where keys were expected"),
];

fn has_byte_order_mark(head: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(head).is_some()
}

/// A key may hold any byte, so a few odd ones prove nothing. Binary files have several zeros before
/// their first line end, and a tenth of compressed data is control characters.
fn is_binary(head: &[u8]) -> bool {
    let first_line = head.iter().take_while(|&&byte| !is_line_end(byte));
    let is_control = |byte: &&u8| matches!(byte, 0 | 2..=8 | 0x0e..=0x1a);
    !has_byte_order_mark(head)
        && (first_line.filter(|&&byte| byte == 0).count() > 2
            || head.contains(&0) && head.iter().filter(is_control).count() > 8 + head.len() / 20)
}

/// Gzip members, with the zeros that tapes and some tools put after one. `None` at the end.
struct Gzip(Option<GzDecoder<BufReader<Reader>>>);

impl Read for Gzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let read = member.read(buffer)?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }
            let rest = member.get_mut();
            while let zeros @ 1.. = rest.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                rest.consume(zeros);
            }
            let has_more = !rest.fill_buf()?.is_empty();
            let member = self.0.take().filter(|_| has_more);
            self.0 = member.map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}
