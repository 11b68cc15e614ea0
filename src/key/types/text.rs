//! Text as a key.

use super::simple::read_as;
use crate::key::hash::{Key, KeyHash};
use crate::key::kinds::Kinds;
use alloc::string::String;

/// Text that may not be UTF-8, such as a line of a file. It is the same key as its bytes, but a
/// filter with a [`KeyType`](crate::KeyType) parses it, as it does a `str`.
///
/// ```
/// use bloomline::{BloomFilter, KeyType, Text};
///
/// let mut ids = BloomFilter::builder().capacity(100).key_type(KeyType::Int64).build()?;
/// ids.try_insert(&Text(b"42"))?;
/// assert!(ids.contains(&42));
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Text<'a>(pub &'a [u8]);

macro_rules! text_keys {
    ($($type:ty: |$text:ident| $bytes:expr),+) => {$(
        impl Key for $type {
            read_as!(|$text, reading| hash: KeyHash(reading.hash_text($bytes)), kinds: Kinds::TEXT);

            #[inline(always)]
            fn bytes_hint(&self) -> Option<&[u8]> {
                let $text = self;
                Some($bytes)
            }
        }
    )+};
}
text_keys!(str: |text| text.as_bytes(), String: |text| text.as_bytes(), Text<'_>: |text| text.0);
#[cfg(feature = "std")]
text_keys!(
    std::ffi::OsStr: |text| text.as_encoded_bytes(),
    std::ffi::OsString: |text| text.as_encoded_bytes()
);

impl Key for char {
    read_as!(
        |letter, reading| hash: letter.encode_utf8(&mut [0; 4]).key_hash_with(reading),
        kinds: Kinds::TEXT
    );
}
